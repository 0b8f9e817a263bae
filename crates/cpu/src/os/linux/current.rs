//! The thread-local that holds a thread's context.

use std::arch::asm;

use crate::Context;

/// The calling thread's context. It is read afresh each time, which a Rust thread-local does not promise.
#[inline(always)]
pub fn current() -> *const Context {
    let context;
    // SAFETY: this reads a thread-local that the assembly defines.
    unsafe {
        asm!(
            "mov {0}, [rip + setebos_context@gottpoff]",
            "mov {0}, fs:[{0}]",
            out(reg) context,
            options(nostack, readonly, preserves_flags),
        );
    }
    context
}

pub fn set_current(context: *const Context) {
    // SAFETY: this writes a thread-local that the assembly defines.
    unsafe {
        asm!(
            "mov {0}, [rip + setebos_context@gottpoff]",
            "mov fs:[{0}], {1}",
            out(reg) _,
            in(reg) context,
            options(nostack, preserves_flags),
        );
    }
}
