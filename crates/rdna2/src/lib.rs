//! The instruction set of the console's GPU, gfx1013.
//!
//! An [`Opcode`] is one row of a table, which holds its number, name, operands and meaning. [`decode`] finds the row
//! and the fields of an [`Instruction`], which prints as LLVM prints it. [`execute`] spells an instruction out in the
//! few [`micro`] operations that a [`Machine`](micro::Machine) provides: the [`interpret`]er is one such machine, and
//! the shader compiler's IR builder is another.

mod decode;
pub mod execute;
mod instruction;
pub mod interpret;
pub mod micro;
pub mod opcode;
mod print;

pub use decode::{DecodeError, DecodeFault, MAX_INSTRUCTION_DWORDS, decode};
pub use instruction::{
    BufferFields, Control, DataShareFields, ExportFields, Extension, Fields, FlatFields, ImageFields, Instruction,
    Operand, ScalarFields, ScalarMemoryFields, VectorFields,
};
pub use opcode::{Family, Opcode};

/// The MODE register that a wave starts with, from its stage's `PGM_RSRC1`.
pub fn initial_mode(rsrc1: u32) -> u32 {
    rsrc1 >> 12 & 0xff | (rsrc1 >> 21 & 1) << 8 | (rsrc1 >> 23 & 1) << 9
}

/// How many vector registers a wave has, from its stage's `PGM_RSRC1`. They are handed out in larger blocks than the
/// field counts.
pub fn vector_count(rsrc1: u32, wave64: bool) -> u32 {
    (((rsrc1 & 63) + 1) * if wave64 { 4 } else { 8 }).next_multiple_of(16).min(256)
}
