//! The rounding and exception modes, which survive a call and so belong to a fiber.

use std::arch::asm;

use zerocopy::{FromBytes, Immutable, IntoBytes};

/// The bits of `mxcsr` that are modes. The others are flags that any arithmetic may set.
const MODES: u32 = 0xffc0;

/// `mxcsr` and the x87 control word. System functions run under the guest's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct FloatControl {
    sse: u32,
    x87: u32,
}

impl FloatControl {
    /// The calling thread's.
    #[inline]
    pub fn get() -> Self {
        let (mut sse, mut x87) = (0_u32, 0_u16);
        // SAFETY: this only stores to the two locals.
        unsafe {
            asm!("stmxcsr [{}]", "fnstcw [{}]", in(reg) &mut sse, in(reg) &mut x87, options(nostack, preserves_flags))
        };
        Self { sse: sse & MODES, x87: x87.into() }
    }

    /// Makes these the calling thread's. Do it on the way back to the guest.
    #[inline]
    pub fn set(self) {
        if self != Self::get() {
            // SAFETY: no reserved bit is set, and only guest code does arithmetic under the new modes.
            unsafe {
                asm!("ldmxcsr [{}]", "fldcw [{}]", in(reg) &(self.sse & MODES), in(reg) &self.x87, options(nostack, readonly))
            };
        }
    }
}
