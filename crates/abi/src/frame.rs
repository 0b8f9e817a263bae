//! The guest's registers at a call into a system library.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::{BadAddress, Export, GuestAddr, Ptr};

/// The guest's registers when it called a system function. It resumes from them, so changing them is a jump.
#[repr(C, align(16))]
pub struct Frame {
    /// `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`. `rdx` is also the second half of a result.
    pub integers: [u64; 6],
    /// `rbx`, `rbp`, `r12`, `r13`, `r14` and `r15`.
    pub preserved: [u64; 6],
    /// The stack pointer, which points at the return address.
    pub rsp: GuestAddr,
    /// The function that was called.
    pub export: &'static Export,
    /// The low halves of `xmm0` to `xmm7`. Saved and restored only for functions that take or return floats.
    pub floats: [u64; 8],
    /// A `long double` result.
    pub st0: [u8; 16],
}

/// What `setjmp` keeps: all that survives a call.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct SavedRegisters {
    /// Where the call returns to.
    pub rip: GuestAddr,
    /// The stack pointer once it has returned.
    pub rsp: GuestAddr,
    /// `rbx`, `rbp`, `r12`, `r13`, `r14` and `r15`.
    pub preserved: [u64; 6],
}

impl Frame {
    /// A call of `export` with every register zero.
    pub const fn new(export: &'static Export) -> Self {
        Self { integers: [0; 6], preserved: [0; 6], rsp: GuestAddr::NULL, export, floats: [0; 8], st0: [0; 16] }
    }

    /// Where the call returns to.
    #[inline]
    pub fn return_address(&self) -> Result<GuestAddr, BadAddress> {
        Ptr::new(self.rsp).read()
    }

    /// The state in which the guest will resume.
    #[inline]
    pub fn save(&self) -> Result<SavedRegisters, BadAddress> {
        Ok(SavedRegisters { rip: self.return_address()?, rsp: self.rsp + 8, preserved: self.preserved })
    }

    /// Makes this call return as the one that was saved did.
    #[inline]
    pub fn restore(&mut self, saved: &SavedRegisters) -> Result<(), BadAddress> {
        Ptr::new(saved.rsp - 8).write(saved.rip)?;
        self.rsp = saved.rsp - 8;
        self.preserved = saved.preserved;
        Ok(())
    }
}
