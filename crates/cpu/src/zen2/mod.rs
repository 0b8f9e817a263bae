//! The Zen 2 instructions that other processors lack.
//!
//! The patcher replaces those that it finds. One that it misses, or cannot make room for, traps and is counted.

mod sha;
mod sse4a;

use std::sync::atomic::{AtomicU64, Ordering};

use iced_x86::{Instruction, Mnemonic, OpKind, Register};
use setebos_abi::{BadAddress, GuestAddr, Ptr};

pub(crate) use self::sse4a::Field;
use crate::context::{fault_in_call, memory};
use crate::fault::decode;
use crate::{Context, Fault, Gpr, Registers, os};

bitflags::bitflags! {
    /// Groups of instructions that can be emulated.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub struct Extensions: u8 {
        /// `extrq`, `insertq`, `movntss` and `movntsd`.
        const SSE4A = 1;
        /// The SHA-1 and SHA-256 steps.
        const SHA = 2;
        /// `monitorx` and `mwaitx`.
        const MONITORX = 4;
        /// `clzero`.
        const CLZERO = 8;
        /// `rdpru`.
        const RDPRU = 16;
        /// `rdpid`.
        const RDPID = 32;
        /// `clwb` and `clflushopt`.
        const CLWB = 64;
    }
}

impl Extensions {
    /// Those that this processor lacks.
    pub fn missing() -> Self {
        os::missing_extensions()
    }

    /// The group that an instruction belongs to, or none.
    #[inline]
    pub(crate) fn of(instruction: &Instruction) -> Self {
        use Mnemonic::*;
        match instruction.mnemonic() {
            Extrq | Insertq | Movntss | Movntsd => Self::SSE4A,
            Sha1msg1 | Sha1msg2 | Sha1nexte | Sha1rnds4 | Sha256msg1 | Sha256msg2 | Sha256rnds2 => Self::SHA,
            Monitorx | Mwaitx => Self::MONITORX,
            Clzero => Self::CLZERO,
            Rdpru => Self::RDPRU,
            Rdpid => Self::RDPID,
            Clwb | Clflushopt => Self::CLWB,
            _ => Self::empty(),
        }
    }
}

static TRAPS: AtomicU64 = AtomicU64::new(0);

/// How many instructions have been emulated by a trap, at some 10 µs each.
pub fn trap_count() -> u64 {
    TRAPS.load(Ordering::Relaxed)
}

pub(crate) fn count_trap() {
    TRAPS.fetch_add(1, Ordering::Relaxed);
}

/// Runs the instruction at `rip` if it is one of ours, and steps over it.
pub(crate) fn emulate_trapped(registers: &mut Registers) -> bool {
    let mut bytes = [0; 15];
    // The instruction may end just before a gap, and then what was read is enough.
    let _ = memory().peek(registers.rip, &mut bytes);
    let instruction = decode(&bytes, registers.rip);
    if Extensions::of(&instruction).is_empty() {
        return false;
    }
    count_trap();
    emulate_patched(&instruction, registers);
    registers.rip = GuestAddr(instruction.next_ip());
    true
}

/// What a trampoline calls.
pub(crate) fn emulate_patched(instruction: &Instruction, registers: &mut Registers) {
    let Some(context) = Context::current() else { return };
    registers.rip = GuestAddr(instruction.ip());
    context.stack().stopped.set(registers);
    execute(instruction, registers, context.thread_block).unwrap_or_else(|bad| fault_in_call(Fault::BadPointer(bad.0)));
    context.stack().stopped.set(std::ptr::null());
}

fn execute(instruction: &Instruction, registers: &mut Registers, thread_block: GuestAddr) -> Result<(), BadAddress> {
    let address = |registers: &Registers, operand| {
        let address = instruction.virtual_address(operand, 0, |register, _, _| match register {
            Register::FS | Register::GS => Some(thread_block.0),
            _ if register.is_gpr() => Some(registers.gpr[register.full_register().number()]),
            _ => Some(0),
        });
        GuestAddr(address.unwrap_or(0))
    };
    let vector = |operand| instruction.op_register(operand).number();
    match instruction.mnemonic() {
        Mnemonic::Movntss => Ptr::new(address(registers, 0)).write(registers.xmm[vector(1)] as u32)?,
        Mnemonic::Movntsd => Ptr::new(address(registers, 0)).write(registers.xmm[vector(1)] as u64)?,
        Mnemonic::Extrq | Mnemonic::Insertq => registers.xmm[vector(0)] = sse4a::execute(instruction, &registers.xmm),
        // Both are hints: a wait may end at any time.
        Mnemonic::Monitorx | Mnemonic::Mwaitx => std::hint::spin_loop(),
        Mnemonic::Clwb | Mnemonic::Clflushopt => {}
        Mnemonic::Clzero => Ptr::new(GuestAddr(registers[Gpr::Rax]).align_down(64)).write([0_u64; 8])?,
        Mnemonic::Rdpru => {
            // Its two counters run at the nominal and the actual clock. We say that those are the same.
            let known = (registers[Gpr::Rcx] as u32) < 2;
            let count = if known { os::time_stamp() } else { 0 };
            (registers[Gpr::Rax], registers[Gpr::Rdx]) = (count & 0xffff_ffff, count >> 32);
            registers.flags = registers.flags & !0x8d5 | u64::from(known);
        }
        Mnemonic::Rdpid => registers.gpr[instruction.op0_register().number()] = os::processor_id().into(),
        _ => {
            let source = match instruction.op1_kind() {
                OpKind::Register => registers.xmm[vector(1)],
                _ => Ptr::new(address(registers, 1)).read()?,
            };
            registers.xmm[vector(0)] = sha::execute(instruction, registers.xmm[vector(0)], source, registers.xmm[0]);
        }
    }
    Ok(())
}
