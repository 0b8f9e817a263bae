//! The ways in which guest code goes wrong.

use std::fmt;

use iced_x86::{Decoder, DecoderOptions, FastFormatter, Instruction};
use setebos_abi::GuestAddr;
use setebos_memory::Access;

/// Why the guest could not go on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// It touched memory that is not mapped, or not in the way that the mapping allows.
    Memory(GuestAddr, Access),
    /// It gave a system function an address where guest memory cannot be.
    BadPointer(GuestAddr),
    /// It ran `int` or a privileged instruction, or used a misaligned or non-canonical address.
    Trap,
    /// It ran `int3`.
    Breakpoint,
    /// It ran an instruction with the trap flag set.
    Step,
    /// It ran `ud2`, or bytes that are no instruction.
    IllegalInstruction,
    /// It divided by zero, or raised an unmasked floating-point exception.
    Arithmetic,
    /// It nested callbacks deeper than the host has stacks for.
    Nesting,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Memory(address, Access::Execute) if address < GuestAddr::LOWEST => {
                write!(f, "call through a null pointer ({address})")
            }
            Self::Memory(address, access) => {
                let verb = match access {
                    Access::Read => "read",
                    Access::Write => "write",
                    Access::Execute => "execution",
                };
                let kind = if address < GuestAddr::LOWEST { "through a null pointer" } else { "of a bad address" };
                write!(f, "{verb} {kind} ({address})")
            }
            Self::BadPointer(address) if address < GuestAddr::LOWEST => write!(f, "null pointer ({address})"),
            Self::BadPointer(address) => write!(f, "wild pointer ({address})"),
            Self::Trap => f.write_str("trap or protection fault"),
            Self::Breakpoint => f.write_str("breakpoint"),
            Self::Step => f.write_str("single-step trap"),
            Self::IllegalInstruction => f.write_str("illegal instruction"),
            Self::Arithmetic => f.write_str("arithmetic error"),
            Self::Nesting => f.write_str("callbacks are nested too deeply"),
        }
    }
}

pub(crate) fn decode(bytes: &[u8], address: GuestAddr) -> Instruction {
    Decoder::with_ip(64, bytes, address.0, DecoderOptions::AMD).decode()
}

/// The text and length of the instruction that `bytes` start with, if they start with one.
pub fn disassemble(bytes: &[u8], address: GuestAddr) -> Option<(String, usize)> {
    let instruction = decode(bytes, address);
    let (mut formatter, mut text) = (FastFormatter::new(), String::new());
    formatter.options_mut().set_use_hex_prefix(true);
    formatter.options_mut().set_uppercase_hex(false);
    formatter.options_mut().set_space_after_operand_separator(true);
    formatter.format(&instruction, &mut text);
    (!instruction.is_invalid()).then_some((text, instruction.len()))
}
