// The names in braces are given in shortcuts.rs. Label 9 is each shortcut's end, where the function's stub follows.

.text

.macro shortcut name
    .p2align 2
    .globl \name
\name:
    .long 9f - 8f
8:
.endm

// Gives up unless the register points into the first TiB, where all guest memory is. Changes rax.
.macro guest_pointer register
    lea rax, [\register - {lowest}]
    shr rax, 40
    jnz 9f
.endm

// Gives up unless 32 bytes from the register are in one page. Changes rax.
.macro one_page register
    mov eax, \register
    and eax, 0xfff
    cmp eax, 0x1000 - 32
    ja 9f
.endm

// Returns a block from the thread's list, as heap/small.rs does.
.macro allocate size
    cmp \size, {largest}
    ja 9f
    lea rcx, [\size + 8 + 31]
    and ecx, -32
    mov edx, ecx
    shr edx, 1
    mov r11, gs:[{thread}]
    mov r8, [r11 + rdx + {lists} - 16]
    guest_pointer r8
    mov rax, [r8]
    mov [r11 + rdx + {lists} - 16], rax
    sub [r11 + rdx + {lists} - 8], rcx
    mov word ptr [r8 - 2], {used}
    mov rax, r8
    ret
.endm

shortcut SETEBOS_MALLOC
    allocate rdi
9:

shortcut SETEBOS_REALLOC
    test rdi, rdi
    jnz 9f
    allocate rsi
9:

shortcut SETEBOS_FREE
    test rdi, rdi
    jz 1f
    mov r11, gs:[{thread}]
    cmp byte ptr [r11 + {is_open}], 0
    je 9f
    guest_pointer rdi
    cmp word ptr [rdi - 2], {used}
    jne 9f
    movzx ecx, word ptr [rdi - 8]
    lea edx, [rcx - 32]
    and edx, ({largest} + 8 - 1) & -32
    shr edx, 1
    add rcx, [r11 + rdx + {lists} + 8]
    cmp rcx, {batch}
    ja 9f
    mov word ptr [rdi - 2], {unused}
    mov rax, [r11 + rdx + {lists}]
    mov [rdi], rax
    mov [r11 + rdx + {lists}], rdi
    mov [r11 + rdx + {lists} + 8], rcx
1:  ret
9:

// Up to 64 bytes, as two or four pieces that may overlap. All are read before any is written.
shortcut SETEBOS_MEMMOVE
    cmp rdx, 64
    ja 9f
    guest_pointer rdi
    guest_pointer rsi
    mov rax, rdi
    cmp edx, 16
    jae 4f
    cmp edx, 8
    jae 3f
    cmp edx, 4
    jae 2f
    test edx, edx
    jz 1f
    mov r8d, edx
    shr r8d, 1
    movzx ecx, byte ptr [rsi]
    movzx r9d, byte ptr [rsi + r8]
    movzx esi, byte ptr [rsi + rdx - 1]
    mov [rdi], cl
    mov [rdi + r8], r9b
    mov [rdi + rdx - 1], sil
1:  ret
2:  mov ecx, [rsi]
    mov esi, [rsi + rdx - 4]
    mov [rdi], ecx
    mov [rdi + rdx - 4], esi
    ret
3:  mov rcx, [rsi]
    mov rsi, [rsi + rdx - 8]
    mov [rdi], rcx
    mov [rdi + rdx - 8], rsi
    ret
4:  vmovdqu xmm0, [rsi]
    vmovdqu xmm1, [rsi + rdx - 16]
    cmp edx, 32
    jbe 5f
    vmovdqu xmm2, [rsi + 16]
    vmovdqu xmm3, [rsi + rdx - 32]
    vmovdqu [rdi + 16], xmm2
    vmovdqu [rdi + rdx - 32], xmm3
5:  vmovdqu [rdi], xmm0
    vmovdqu [rdi + rdx - 16], xmm1
    ret
9:

// From 1 to 32 bytes.
shortcut SETEBOS_MEMCMP
    lea rax, [rdx - 1]
    cmp rax, 32
    jae 9f
    guest_pointer rdi
    guest_pointer rsi
    one_page edi
    one_page esi
    vmovdqu ymm0, [rdi]
    vpcmpeqb ymm0, ymm0, [rsi]
    vpmovmskb eax, ymm0
    vzeroupper
    not eax
    bzhi eax, eax, edx
    jz 1f
    tzcnt ecx, eax
    movzx eax, byte ptr [rdi + rcx]
    movzx ecx, byte ptr [rsi + rcx]
    sub eax, ecx
1:  ret
9:

// The byte is among the first 32, or there are no more than that.
shortcut SETEBOS_MEMCHR
    test rdx, rdx
    jz 1f
    guest_pointer rdi
    one_page edi
    vmovd xmm0, esi
    vpbroadcastb ymm0, xmm0
    vpcmpeqb ymm0, ymm0, [rdi]
    vpmovmskb eax, ymm0
    vzeroupper
    tzcnt eax, eax
    cmp rax, rdx
    jae 1f
    cmp eax, 32
    je 9f
    add rax, rdi
    ret
1:  xor eax, eax
    ret
9:

// Aligned loads never reach into a page that the text is not in.
shortcut SETEBOS_STRLEN
    guest_pointer rdi
    mov rdx, rdi
    and rdx, -32
    vpxor xmm0, xmm0, xmm0
    vpcmpeqb ymm1, ymm0, [rdx]
    vpmovmskb eax, ymm1
    shrx eax, eax, edi
    tzcnt eax, eax
    jnc 2f
1:  add rdx, 32
    vpcmpeqb ymm1, ymm0, [rdx]
    vpmovmskb eax, ymm1
    tzcnt eax, eax
    jc 1b
    add rax, rdx
    sub rax, rdi
2:  vzeroupper
    ret
9:

// The byte or the terminator is among the first 32.
shortcut SETEBOS_STRCHR
    guest_pointer rdi
    one_page edi
    vmovd xmm0, esi
    vpbroadcastb ymm0, xmm0
    vpxor ymm0, ymm0, [rdi]
    vpminub ymm0, ymm0, [rdi]
    vpxor xmm1, xmm1, xmm1
    vpcmpeqb ymm0, ymm0, ymm1
    vpmovmskb eax, ymm0
    vzeroupper
    tzcnt eax, eax
    jc 9f
    add rax, rdi
    xor ecx, ecx
    cmp [rax], sil
    cmovne rax, rcx
    ret
9:

// The texts differ or end within 32 bytes.
shortcut SETEBOS_STRCMP
    guest_pointer rdi
    guest_pointer rsi
    one_page edi
    one_page esi
    vmovdqu ymm0, [rdi]
    vpcmpeqb ymm1, ymm0, [rsi]
    vpand ymm0, ymm0, ymm1
    vpxor xmm1, xmm1, xmm1
    vpcmpeqb ymm0, ymm0, ymm1
    vpmovmskb eax, ymm0
    vzeroupper
    tzcnt ecx, eax
    jc 9f
    movzx eax, byte ptr [rdi + rcx]
    movzx ecx, byte ptr [rsi + rcx]
    sub eax, ecx
    ret
9:

// The buffer is a SavedRegisters.
shortcut SETEBOS_SETJMP
    guest_pointer rdi
    mov rax, [rsp]
    lea rcx, [rsp + 8]
    mov [rdi + 0], rax
    mov [rdi + 8], rcx
    mov [rdi + 16], rbx
    mov [rdi + 24], rbp
    mov [rdi + 32], r12
    mov [rdi + 40], r13
    mov [rdi + 48], r14
    mov [rdi + 56], r15
    xor eax, eax
    ret
9:

shortcut SETEBOS_LONGJMP
    guest_pointer rdi
    mov rcx, [rdi]
    mov rdx, [rdi + 8]
    guest_pointer rdx
    mov rbx, [rdi + 16]
    mov rbp, [rdi + 24]
    mov r12, [rdi + 32]
    mov r13, [rdi + 40]
    mov r14, [rdi + 48]
    mov r15, [rdi + 56]
    cmp esi, 1
    mov eax, esi
    adc eax, 0
    mov rsp, rdx
    jmp rcx
9:

.purgem shortcut
.purgem guest_pointer
.purgem one_page
.purgem allocate
