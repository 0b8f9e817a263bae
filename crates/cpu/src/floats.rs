//! The rounding and exception modes, which survive a call and so belong to a fiber.

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::os;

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
    /// What a title starts with, as obSCEne measured it: denormal numbers are read and written as zero.
    pub const CONSOLE: Self = Self { sse: 0x9fc0, x87: 0x037f };
    /// What the host's code expects: denormal numbers are kept.
    const HOST: Self = Self { sse: 0x1f80, ..Self::CONSOLE };

    /// The calling thread's.
    #[inline]
    pub fn get() -> Self {
        let (sse, x87) = os::float_control();
        Self { sse: sse & MODES, x87: x87.into() }
    }

    /// Makes these the calling thread's. Do it on the way back to the guest.
    #[inline]
    pub fn set(self) {
        if self != Self::get() {
            os::set_float_control((self.sse & MODES) as u16, self.x87 as u16);
        }
    }

    /// Runs `work` under the host's modes. On Linux, a thread that it starts keeps them.
    pub fn as_host<T>(work: impl FnOnce() -> T) -> T {
        let guest = Self::get();
        Self::HOST.set();
        let result = work();
        guest.set();
        result
    }
}
