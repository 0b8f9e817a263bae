//! `extrq` and `insertq`. AMD leaves the upper half of the result undefined; we clear it.

use iced_x86::{Code, Instruction};

/// A run of bits in a quadword.
#[derive(Debug, Clone, Copy)]
pub struct Field {
    pub index: u32,
    pub length: u32,
}

impl Field {
    /// A length of 0 means 64. A field that runs past the top, which is undefined, is cut there.
    fn new(length: u8, index: u8) -> Self {
        let index = u32::from(index & 63);
        Self { index, length: (u32::from(length.wrapping_sub(1) & 63) + 1).min(64 - index) }
    }

    /// The field of an instruction that has it in its immediates.
    pub fn immediate(instruction: &Instruction) -> Option<Self> {
        matches!(instruction.code(), Code::Extrq_xmm_imm8_imm8 | Code::Insertq_xmm_xmm_imm8_imm8)
            .then(|| Self::new(instruction.immediate8(), instruction.immediate8_2nd()))
    }
}

pub fn execute(instruction: &Instruction, xmm: &[u128; 16]) -> u128 {
    let [target, source] = [0, 1].map(|operand| xmm[instruction.op_register(operand).number()]);
    let extracts = matches!(instruction.code(), Code::Extrq_xmm_imm8_imm8 | Code::Extrq_xmm_xmm);
    let control = if extracts { source } else { source >> 64 };
    let field = Field::immediate(instruction).unwrap_or(Field::new(control as u8, (control >> 8) as u8));
    let (mask, target, source) = (u64::MAX >> (64 - field.length), target as u64, source as u64);
    if extracts {
        u128::from(target >> field.index & mask)
    } else {
        u128::from(target & !(mask << field.index) | (source & mask) << field.index)
    }
}
