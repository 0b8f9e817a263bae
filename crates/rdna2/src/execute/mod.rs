//! Spells instructions out in micro-operations.

pub mod buffer;
mod context;
mod data_share;
pub mod float;
pub mod format;
mod image;
mod lanes;
mod memory;
mod ray;
mod rounding;
mod scalar;
mod vector;

use std::cell::Cell;

pub use context::{PRIVATE_APERTURE, SHARED_APERTURE};
pub use memory::access;

pub(crate) use scalar::hardware_field;

use crate::instruction::{Fields, Instruction, Operand};
use crate::micro::{Op, Register, Registers, Type, Val};
use crate::opcode::Meaning;
use context::Context;
use rounding::Rounding;

/// What an instruction uses that no machine provides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it needs {0}")]
pub struct Unsupported(pub &'static str);

/// Performs an instruction. For a conditional branch, gives whether it is taken; for an indirect one, its target.
pub fn execute<'m>(registers: &'m dyn Registers, instruction: &Instruction) -> Result<Option<Val<'m>>, Unsupported> {
    if instruction.opcode.is_privileged() {
        return Err(Unsupported("a trap handler, a debugger or the kernel driver"));
    }
    let context = Context::new(registers, instruction);
    match (&instruction.opcode.meaning, &instruction.fields) {
        (&Meaning::Scalar(form, signature, compute), Fields::Scalar(fields)) => {
            return Ok(scalar::execute(context, form, signature, compute, fields));
        }
        (&Meaning::Vector(form, signature, compute), Fields::Vector(fields)) => {
            vector::execute(context, form, signature, compute, fields)?;
        }
        (&Meaning::ScalarMemory(meaning), Fields::ScalarMemory(fields)) => memory::scalar(context, meaning, fields),
        (&Meaning::DataShare(meaning), Fields::DataShare(fields)) => data_share::execute(context, meaning, fields),
        (Meaning::Transfer(transfer), Fields::Buffer(fields)) => memory::buffer(context, transfer, fields),
        (Meaning::Transfer(transfer), Fields::Flat(fields)) => {
            memory::flat(context, instruction.family, transfer, fields);
        }
        (Meaning::Image(opcode), Fields::Image(fields)) => image::execute(context, opcode, fields),
        (_, Fields::Export(fields)) => {
            let active = context.exec();
            let [x, y, z, w] = fields.src.map(|source| context.dword(source, 0).id);
            active.apply(Op::Export(fields.export), Type::Void, &[active.id, x, y, z, w]);
        }
        _ => return Err(Unsupported("fields that match its opcode")),
    }
    Ok(None)
}

/// What the meaning of an ALU opcode works on.
pub struct Operands<'m> {
    pub(crate) a: Val<'m>,
    pub(crate) b: Val<'m>,
    pub(crate) c: Val<'m>,
    /// Whether integer results saturate.
    pub(crate) clamp: bool,
    pub(crate) round: Rounding<'m>,
    pub(crate) context: Context<'m>,
    /// A scalar opcode's destination and its length.
    destination: (Operand, u32),
    mask: Cell<Option<Val<'m>>>,
}

impl<'m> Operands<'m> {
    fn new(context: Context<'m>, [a, b, c]: [Val<'m>; 3], clamp: bool) -> Self {
        let round = Rounding::NEAREST;
        Self { a, b, c, clamp, round, context, destination: (Operand::NULL, 1), mask: Cell::new(None) }
    }

    pub(crate) fn scc(&self) -> Val<'m> {
        self.context.read(Register::SCC)
    }

    pub(crate) fn with_scc(&self, result: Val<'m>, scc: Val<'m>) -> Val<'m> {
        self.context.write(Register::SCC, scc);
        result
    }

    pub(crate) fn with_mask(&self, result: Val<'m>, bit: Val<'m>) -> Val<'m> {
        self.mask.set(Some(bit));
        result
    }

    pub(crate) fn destination(&self) -> Val<'m> {
        self.context.value(self.destination.0, self.destination.1)
    }

    pub(crate) fn set_destination(&self, value: Val<'m>) {
        self.context.set(self.destination.0, value);
    }
}
