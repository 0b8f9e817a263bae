//! What a handler is given: FreeBSD's `siginfo_t`, and the console's `ucontext_t`.

use std::mem::offset_of;

use setebos_abi::{GuestAddr, assert_size};
use setebos_cpu::{Gpr, Registers};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes, KnownLayout};

use super::{Signal, SignalSet};

/// A `siginfo_t`.
#[derive(Debug, Clone, Copy, Default, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct SignalInfo {
    /// The signal.
    pub signal: Signal,
    errno: i32,
    /// Why it was sent.
    pub code: i32,
    process: i32,
    user: u32,
    status: i32,
    /// The address that faulted.
    pub address: GuestAddr,
    /// The value that was queued with it.
    pub value: u64,
    reason: [u64; 5],
}

assert_size!(SignalInfo, 80);

impl SignalInfo {
    /// A title sent it.
    pub const FROM_USER: i32 = 0x1_0001;
    /// A title queued it with a value.
    pub const FROM_QUEUE: i32 = 0x1_0002;
    /// A timer sent it.
    pub const FROM_TIMER: i32 = 0x1_0003;

    pub(super) fn of_fault(signal: Signal, address: GuestAddr) -> Self {
        Self { address, ..Self::new(signal, 1, 0) }
    }

    /// A signal with a cause and a value.
    pub fn new(signal: Signal, code: i32, value: u64) -> Self {
        Self { signal, code, value, ..Self::default() }
    }
}

const ORDER: [Gpr; 15] = {
    use Gpr::*;
    [Rdi, Rsi, Rdx, Rcx, R8, R9, Rax, Rbx, Rbp, R10, R11, R12, R13, R14, R15]
};

/// FreeBSD's `mcontext_t`, 0x40 bytes in. That offset is what other emulators report; no console has confirmed it.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(super) struct UserContext {
    pub blocked: SignalSet,
    reserved: [u64; 6],
    on_stack: u64,
    gpr: [u64; 15],
    trap: u64,
    address: GuestAddr,
    context_flags: u64,
    error: u64,
    rip: GuestAddr,
    cs: u64,
    flags: u64,
    rsp: u64,
    ss: u64,
    length: u64,
    vector_format: [u64; 6],
    x87: [u64; 20],
    xmm: [[u64; 2]; 16],
    rest: [u64; 68],
}

assert_size!(UserContext, 0x500);
const _: () = assert!(offset_of!(UserContext, rip) == 0xe0 && offset_of!(UserContext, rsp) == 0xf8);

impl UserContext {
    pub fn new(registers: &Registers, blocked: SignalSet, address: GuestAddr) -> Self {
        Self {
            blocked,
            gpr: ORDER.map(|gpr| registers[gpr]),
            address,
            rip: registers.rip,
            flags: registers.flags,
            rsp: registers[Gpr::Rsp],
            length: 0x480,
            xmm: zerocopy::transmute!(registers.xmm),
            ..Self::new_zeroed()
        }
    }

    /// Takes back what the handler may have changed.
    pub fn restore(&self, registers: &mut Registers) {
        ORDER.into_iter().zip(self.gpr).for_each(|(gpr, value)| registers[gpr] = value);
        (registers.rip, registers.flags, registers[Gpr::Rsp]) = (self.rip, self.flags, self.rsp);
        registers.xmm = zerocopy::transmute!(self.xmm);
    }
}
