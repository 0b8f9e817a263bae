// What borders.s needs from Windows.

.text

.macro routine name
    .globl \name
\name:
.endm

.macro load_context register
    mov \register, gs:[{context_slot}]
.endm

// Unwind data for a routine that calls Rust with `size` bytes between its stack pointer and a zero. That stands for
// its return address, so a backtrace or a search for a handler ends there, and never reads the guest's stack.
.macro begin_outermost name, size
    .seh_proc \name
    .seh_stackalloc \size
    .seh_endprologue
.endm

.macro end_outermost
    .seh_endproc
.endm
