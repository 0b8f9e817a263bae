// The code at the borders between the guest and the host. The names in braces are given in borders.rs.
// The macros that are not defined here are in the host's macros.s.

// Each way back to the guest ends in a tail, from `name_tail` to `name_end`, in which all of the guest's state is in
// place. An interrupt treats a tail as guest code. One that came earlier was put off, and the tail traps to take it.
.macro tail name
    routine \name\()_tail
    load_context r11
    cmp byte ptr [r11 + {attention}], 0
    je 2f
    routine \name\()_trap
    ud2
2:
.endm

// A stub jumps here with r11 pointing to the export.
.macro thunk name, floats
    .p2align 6
    routine \name
    begin_outermost \name, {unwind_end}
    load_context rax
    mov r10, [rax + {stack}]
    mov [r10 + {integers}], rdi
    mov [r10 + {integers} + 8], rsi
    mov [r10 + {integers} + 16], rdx
    mov [r10 + {integers} + 24], rcx
    mov [r10 + {integers} + 32], r8
    mov [r10 + {integers} + 40], r9
    mov [r10 + {preserved}], rbx
    mov [r10 + {preserved} + 8], rbp
    mov [r10 + {preserved} + 16], r12
    mov [r10 + {preserved} + 24], r13
    mov [r10 + {preserved} + 32], r14
    mov [r10 + {preserved} + 40], r15
    mov [r10 + {rsp}], rsp
    mov [r10 + {export}], r11
    .if \floats
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    vmovq qword ptr [r10 + {floats} + 8 * \n], xmm\n
    .endr
    .endif
    vzeroupper
    mov rsp, r10
    mov rdi, r10
    mov rsi, rax
    call {dispatch}
    bt rdx, {x87}
    jnc 1f
    fld tbyte ptr [rsp + {st0}]
1:
    .if \floats
    vmovq xmm0, qword ptr [rsp + {floats}]
    vmovq xmm1, qword ptr [rsp + {floats} + 8]
    .endif
    mov rdi, [rsp + {integers}]
    mov rsi, [rsp + {integers} + 8]
    mov rdx, [rsp + {integers} + 16]
    mov rbx, [rsp + {preserved}]
    mov rbp, [rsp + {preserved} + 8]
    mov r12, [rsp + {preserved} + 16]
    mov r13, [rsp + {preserved} + 24]
    mov r14, [rsp + {preserved} + 32]
    mov r15, [rsp + {preserved} + 40]
    mov rsp, [rsp + {rsp}]
    tail \name
    ret
    routine \name\()_end
    end_outermost
.endm

thunk setebos_thunk, 0
thunk setebos_float_thunk, 1

// (parked: rdi, entry: rsi) -> rax. The guest preserves rbx and r12, which say where to go back to.
.p2align 6
routine setebos_enter
    push rbx
    push rbp
    push r12
    push r13
    push r14
    push r15
    mov [rdi + {parked_at}], rsp
    mov rbx, rdi
    mov r12, [rsi + {entry_cookie}]
    mov r10, [rsi + {entry_function}]
    mov rax, [rsi + {entry_rsp}]
    mov rdi, [rsi + {entry_integers}]
    mov rdx, [rsi + {entry_integers} + 16]
    mov rcx, [rsi + {entry_integers} + 24]
    mov r8, [rsi + {entry_integers} + 32]
    mov r9, [rsi + {entry_integers} + 40]
    mov rsi, [rsi + {entry_integers} + 8]
    xor ebp, ebp
    mov rsp, rax
    xor eax, eax
    tail setebos_enter
    call r10
    routine setebos_enter_end
    cmp [rbx + {cookie}], r12
    je 3f
    ud2
// (parked: rdi, value: rsi) -> never
routine setebos_resume
    mov rbx, rdi
    mov rax, rsi
3:
    mov qword ptr [rbx + {cookie}], 0
    mov rsp, [rbx + {parked_at}]
    vzeroupper
    pop r15
    pop r14
    pop r13
    pop r12
    pop rbp
    pop rbx
    ret

.macro each_plain_register move
    \move rax, 0
    \move rcx, 1
    \move rdx, 2
    \move rbx, 3
    \move rbp, 5
    \move rsi, 6
    \move rdi, 7
    \move r8, 8
    \move r9, 9
    \move r12, 12
    \move r13, 13
    \move r14, 14
    \move r15, 15
.endm

.macro save register, number
    mov [r10 + 8 * \number], \register
.endm

.macro load register, number
    mov \register, [r10 + 8 * \number]
.endm

// A trampoline calls this with r11 pointing to an instruction, having stepped over the red zone and pushed r11.
// The guest's registers go on the idle host stack, followed by the upper halves of its vectors.
.p2align 6
routine setebos_emulate
    begin_outermost setebos_emulate, ({upper_halves} + 256 + {unwind_end})
    pushfq
    push r10
    load_context r10
    mov r10, [r10 + {stack}]
    sub r10, {upper_halves} + 256
    each_plain_register save
    pop qword ptr [r10 + 8 * 10]
    pop qword ptr [r10 + {flags}]
    mov rax, [rsp + 8]
    save rax, 11
    lea rax, [rsp + 16 + 128]
    save rax, 4
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    vmovdqu [r10 + {xmm} + 16 * \n], xmm\n
    vextractf128 [r10 + {upper_halves} + 16 * \n], ymm\n, 1
    .endr
    vzeroupper
    cld
    mov rbx, rsp
    mov rsp, r10
    mov rdi, r11
    mov rsi, r10
    call {emulate}
    mov r10, rsp
    mov rsp, rbx
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    vmovdqu xmm\n, [r10 + {xmm} + 16 * \n]
    vinsertf128 ymm\n, ymm\n, [r10 + {upper_halves} + 16 * \n], 1
    .endr
    load rax, 11
    mov [rsp + 8], rax
    push qword ptr [r10 + {flags}]
    each_plain_register load
    load r10, 10
    tail setebos_emulate
    popfq
    ret
    routine setebos_emulate_end
    end_outermost
