//! Scalar ALU and program-control instructions.

use super::{Context, Operands, PRIVATE_APERTURE, SHARED_APERTURE};
use crate::instruction::{Operand, ScalarFields};
use crate::micro::{Op, Register, Type, Val};
use crate::opcode::{Compute, Kind, ScalarForm, Signature};

pub(super) fn execute<'m>(
    context: Context<'m>,
    form: ScalarForm,
    signature: Signature,
    compute: Compute,
    fields: &ScalarFields,
) -> Option<Val<'m>> {
    if matches!(form, ScalarForm::Hint | ScalarForm::Jump | ScalarForm::End | ScalarForm::Privileged) {
        return None;
    }
    let first = match signature.sources[0] {
        Some(kind) => context.source(fields.src[0], kind),
        None => context.word(fields.immediate as i16 as u32),
    };
    let second = signature.sources[1].map_or(first, |kind| context.source(fields.src[1], kind));
    let dwords = signature.result.map_or(1, Kind::dwords);
    let mut x = Operands { destination: (fields.dst, dwords), ..Operands::new(context, [first, second, first], false) };
    match form {
        ScalarForm::Plain if signature.result.is_none() => context.write(Register::SCC, compute(&x)),
        ScalarForm::Plain => x.set_destination(compute(&x)),
        ScalarForm::SetsScc => {
            let result = compute(&x);
            x.set_destination(x.with_scc(result, result.ne(0)));
        }
        ScalarForm::CompareImmediate { signed } => {
            (x.a, x.b) = (x.destination(), if signed { first } else { first & 0xffff });
            context.write(Register::SCC, compute(&x));
        }
        ScalarForm::SaveExec | ScalarForm::WriteExec => {
            let exec = Operand(Register::EXEC_LO.0);
            x.b = context.value(exec, dwords);
            let new = compute(&x);
            x.set_destination(if form == ScalarForm::SaveExec { x.b } else { new });
            context.set(exec, x.with_scc(new, new.ne(0)));
        }
        ScalarForm::Relative(relative) => {
            let (from, to) = context.relative_offsets(relative);
            let values = [0, dwords - 1].map(|dword| context.read_relative(fields.src[0], from, dword));
            (0..dwords).zip(values).for_each(|(dword, value)| context.write_relative(fields.dst, to, dword, value));
        }
        ScalarForm::GetRegister => {
            let (number, first, count) = hardware_field(fields.immediate);
            let whole = match hardware_register(number) {
                Some(register) => context.read(register),
                None if number == SH_MEM_BASES => context.word(SHARED_APERTURE | PRIVATE_APERTURE >> 16),
                None => context.word(0),
            };
            x.set_destination(whole.bits(first, count));
        }
        ScalarForm::SetRegister { literal } => {
            let (number, first, count) = hardware_field(fields.immediate);
            let value = if literal { context.word(context.literal) } else { x.destination() };
            if let Some(register) = hardware_register(number) {
                context.write(register, context.read(register).with_bits(first, count, value));
            }
        }
        ScalarForm::SetMode(at) => {
            context.write(Register::MODE, context.read(Register::MODE).with_bits(at.into(), 4, first));
        }
        ScalarForm::Branch => return Some(compute(&x)),
        ScalarForm::Call | ScalarForm::Indirect => {
            if signature.result.is_some() {
                x.set_destination(context.next_pc());
            }
            return (form == ScalarForm::Indirect).then_some(first);
        }
        ScalarForm::Barrier => _ = context.apply(Op::Barrier, Type::Void, &[]),
        ScalarForm::Fence => context.fence(),
        ScalarForm::Hint | ScalarForm::Jump | ScalarForm::End | ScalarForm::Privileged => {}
    }
    None
}

const SH_MEM_BASES: u32 = 15;

/// The register's number, and the field's first bit and length.
pub(crate) fn hardware_field(immediate: u16) -> (u32, u32, u32) {
    let bits = u32::from(immediate);
    (bits & 63, bits >> 6 & 31, (bits >> 11) + 1)
}

/// The hardware registers that a program can set. Those that describe the chip or a trap read as zero.
fn hardware_register(number: u32) -> Option<Register> {
    match number {
        1 => Some(Register::MODE),
        20 => Some(Register::FLAT_SCRATCH_LO),
        21 => Some(Register::FLAT_SCRATCH_HI),
        _ => None,
    }
}
