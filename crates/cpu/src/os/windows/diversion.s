// Saves all of a diverted thread's state in a Machine, which rsp points to throughout, and resumes from that.

.text

.macro diversion_plain move
    \move rax, 0
    \move rcx, 1
    \move rdx, 2
    \move rbx, 3
    \move rbp, 5
    \move rsi, 6
    \move rdi, 7
    .irp n, 8, 9, 10, 11, 12, 13, 14, 15
    \move r\n, \n
    .endr
.endm

.macro diversion_save register, number
    mov [rsp + {gpr} + 8 * \number], \register
.endm

.macro diversion_load register, number
    mov \register, [rsp + {gpr} + 8 * \number]
.endm

.globl setebos_diversion, setebos_diversion_again, setebos_diversion_resume, setebos_diversion_end
.p2align 4
.seh_proc setebos_diversion
setebos_diversion:
    .seh_stackalloc {unwind_end}
    .seh_endprologue
    diversion_plain diversion_save
    fxsave64 [rsp + {legacy}]
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    vextractf128 [rsp + {upper_halves} + 16 * \n], ymm\n, 1
    .endr
setebos_diversion_again:
    fninit
    vzeroupper
    mov rdi, rsp
    call {diverted}
// Nothing from here to the end changes the Machine, so an interrupt can send the thread back to `again`.
setebos_diversion_resume:
    mov rax, gs:[{context_slot}]
    cmp byte ptr [rax + {attention}], 0
    jne setebos_diversion_again
    fxrstor64 [rsp + {legacy}]
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    vinsertf128 ymm\n, ymm\n, [rsp + {upper_halves} + 16 * \n], 1
    .endr
    diversion_plain diversion_load
    iretq
setebos_diversion_end:
.seh_endproc
