//! A guest thread's registers.

use std::ops::{Index, IndexMut};

use setebos_abi::{Frame, GuestAddr};

/// A general-purpose register.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are the architecture's")]
#[rustfmt::skip]
pub enum Gpr { Rax, Rcx, Rdx, Rbx, Rsp, Rbp, Rsi, Rdi, R8, R9, R10, R11, R12, R13, R14, R15 }

impl Gpr {
    /// All of them, in the order of their numbers.
    pub const ALL: [Self; 16] = {
        use Gpr::*;
        [Rax, Rcx, Rdx, Rbx, Rsp, Rbp, Rsi, Rdi, R8, R9, R10, R11, R12, R13, R14, R15]
    };
    /// Those that carry a function's arguments.
    pub const ARGUMENTS: [Self; 6] = [Self::Rdi, Self::Rsi, Self::Rdx, Self::Rcx, Self::R8, Self::R9];
    /// Those that survive a call.
    pub const PRESERVED: [Self; 6] = [Self::Rbx, Self::Rbp, Self::R12, Self::R13, Self::R14, Self::R15];

    /// Its name in lower case.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// The registers of a guest thread that has been stopped.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Registers {
    /// The general-purpose registers, by number.
    pub gpr: [u64; 16],
    /// The next instruction.
    pub rip: GuestAddr,
    /// `rflags`.
    pub flags: u64,
    /// `xmm0` to `xmm15`.
    pub xmm: [u128; 16],
}

impl Registers {
    /// The carry flag.
    pub const CARRY: u64 = 1;
    /// The trap flag: the next instruction of guest code ends in [`Fault::Step`](crate::Fault::Step). If it leaves
    /// the guest, the thread is interrupted on its way back instead.
    pub const STEP: u64 = 1 << 8;

    /// What is known of a thread that is in a system function, as if it had just returned to `rip`.
    pub fn of_call(frame: &Frame, rip: GuestAddr) -> Self {
        let mut registers = Self { rip, ..Self::default() };
        for (gpr, value) in Gpr::ARGUMENTS.into_iter().zip(frame.integers) {
            registers[gpr] = value;
        }
        for (gpr, value) in Gpr::PRESERVED.into_iter().zip(frame.preserved) {
            registers[gpr] = value;
        }
        registers[Gpr::Rsp] = (frame.rsp + 8).0;
        registers
    }

    /// The stack pointer.
    pub fn rsp(&self) -> GuestAddr {
        GuestAddr(self[Gpr::Rsp])
    }
}

impl Index<Gpr> for Registers {
    type Output = u64;

    fn index(&self, gpr: Gpr) -> &u64 {
        &self.gpr[gpr as usize]
    }
}

impl IndexMut<Gpr> for Registers {
    fn index_mut(&mut self, gpr: Gpr) -> &mut u64 {
        &mut self.gpr[gpr as usize]
    }
}
