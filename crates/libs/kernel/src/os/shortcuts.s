// Each shortcut is its length and then its code. Label 9 is its end, where the function itself takes over.

.text

.macro kernel_shortcut name
    .p2align 2
    .globl \name
\name:
    .long 9f - 8f
8:
.endm

// Leaves the mutex in rcx, if it is a live one in the first 2 GiB of the system's objects.
.macro find_mutex
    cmp rdi, {lowest}
    jl 9f
    mov rcx, [rdi]
    mov rax, rcx
    shr rax, 31
    cmp rax, {objects}
    jne 9f
    cmp dword ptr [rcx], {tag}
    jne 9f
.endm

kernel_shortcut SETEBOS_MUTEX_LOCK
    find_mutex
    mov r11, gs:[{thread}]
    mov edx, [r11 + {id}]
    xor eax, eax
    lock cmpxchg [rcx + {owner}], edx
    jne 9f
    ret
9:

kernel_shortcut SETEBOS_MUTEX_UNLOCK
    find_mutex
    mov edx, [rcx + {depth}]
    test edx, edx
    jnz 9f
    mov r11, gs:[{thread}]
    mov eax, [r11 + {id}]
    lock cmpxchg [rcx + {owner}], edx
    jne 9f
    xor eax, eax
    ret
9:

kernel_shortcut SETEBOS_TLS_ADDRESS
    mov r11, gs:[{thread}]
    mov rax, [r11 + 8]
    mov rcx, [rdi]
    mov rax, [rax + 8 * rcx + 8]
    add rax, [rdi + 8]
    ret
9:
