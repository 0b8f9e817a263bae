//! The patches that fit in an instruction's own bytes.

use iced_x86::{Instruction, Mnemonic, Register};

use super::thread_block;
use crate::os;

/// What a `syscall` becomes on a host that cannot trap it: an opcode that no processor has.
pub const SYSTEM_CALL: [u8; 2] = [0x0f, 0x04];
const FS: u8 = 0x64;
const GS: u8 = 0x65;

/// Makes a system call trap, if the host would not. Returns whether the instruction is such a one.
pub fn system_call(instruction: &Instruction, bytes: &mut [u8]) -> bool {
    let is_one = !os::TRAPS_SYSTEM_CALLS && instruction.mnemonic() == Mnemonic::Syscall;
    if is_one {
        bytes.fill(0x90);
        bytes[instruction.len() - SYSTEM_CALL.len()..].copy_from_slice(&SYSTEM_CALL);
    }
    is_one
}

/// Moves an access from FS to GS. Returns whether the instruction is one that can be.
pub fn thread_access(instruction: &Instruction, bytes: &mut [u8]) -> bool {
    if !os::LENDS_A_SEGMENT {
        if !thread_block::reads_own_address(instruction) {
            return false;
        }
        thread_block::displace(bytes);
    }
    if matches!(instruction.mnemonic(), Mnemonic::Rdfsbase | Mnemonic::Wrfsbase) {
        // The GS forms are the next value of the ModRM byte's middle field.
        bytes[instruction.len() - 1] |= 0x08;
        return true;
    }
    let is_prefix =
        |byte: &&mut u8| matches!(**byte, 0x26 | 0x2e | 0x36 | 0x3e | 0x40..=0x4f | 0x64..=0x67 | 0xf0..=0xf3);
    bytes.iter_mut().take_while(is_prefix).filter(|byte| **byte == FS).for_each(|byte| *byte = GS);
    instruction.segment_prefix() == Register::FS
}

/// Replaces an instruction that has an equivalent of the same length. Returns whether it has.
pub fn in_place(instruction: &Instruction, bytes: &mut [u8]) -> bool {
    let bytes = &mut bytes[..instruction.len()];
    match instruction.mnemonic() {
        Mnemonic::Movntss | Mnemonic::Movntsd => {
            let Some(escape) = bytes.windows(2).position(|opcode| opcode == [0x0f, 0x2b]) else { return false };
            bytes[escape + 1] = 0x11; // movss or movsd
        }
        Mnemonic::Monitorx | Mnemonic::Clwb | Mnemonic::Clflushopt => bytes.fill(0x90),
        Mnemonic::Mwaitx => {
            bytes.fill(0x90);
            bytes[0] = 0xf3; // pause
        }
        _ => return false,
    }
    true
}
