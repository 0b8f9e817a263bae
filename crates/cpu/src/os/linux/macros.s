// What borders.s needs from Linux.

.section .tbss.setebos_context, "awT", @nobits
.p2align 3
.globl setebos_context
.hidden setebos_context
setebos_context:
    .zero 8

.text

.macro routine name
    .globl \name
    .hidden \name
\name:
.endm

.macro load_context register
    mov \register, [rip + setebos_context@gottpoff]
    mov \register, fs:[\register]
.endm

// An unwinder stops by itself at code that has no table.
.macro begin_outermost name, size
.endm

.macro end_outermost
.endm
