//! Scalar memory, buffer, flat, scratch and global instructions.

use super::{Context, PRIVATE_APERTURE, SHARED_APERTURE};
use crate::instruction::{BufferFields, FlatFields, Operand, ScalarMemoryFields};
use crate::micro::{Access, AccessKind, BufferAccess, BufferKind, Op, Register, Space, Special, Type, Val, Value};
use crate::opcode::{Family, ScalarMemory, Transfer, takes_two_operands};

/// Up to four dwords, or an atomic's operands or result.
pub(super) type Data<'m> = [Val<'m>; 4];

/// The type of an access's result, and how many arguments carry its data.
pub(super) fn shape(kind: AccessKind, dwords: u32) -> (Type, usize) {
    match kind {
        AccessKind::Load => (Type::Dwords, 0),
        AccessKind::Store => (Type::Void, dwords as usize),
        AccessKind::Atomic(_) => (if dwords == 2 { Type::B64 } else { Type::B32 }, 2),
    }
}

/// Applies a memory operation to some leading arguments and its data, and gives the dwords of its result.
fn perform<'m>(op: Op, kind: AccessKind, dwords: u32, leading: &[Val<'m>], data: Data<'m>) -> Data<'m> {
    let (ty, count) = shape(kind, dwords);
    let mut args = [Value(0); 12];
    args.iter_mut().zip(leading.iter().chain(&data)).for_each(|(arg, value)| *arg = value.id);
    let result = leading[0].apply(op, ty, &args[..leading.len() + count]);
    let zero = result.word(0);
    match ty {
        Type::Dwords => [0, 1, 2, 3].map(|index| if index < dwords { result.dword(index) } else { zero }),
        Type::B64 => [result.low(), result.high(), zero, zero],
        Type::B32 => [result, zero, zero, zero],
        _ => [zero; 4],
    }
}

/// Makes an access, and gives the dwords of its result.
pub fn access<'m>(access: Access, active: Val<'m>, address: Val<'m>, data: Data<'m>) -> Data<'m> {
    perform(Op::Memory(access), access.kind, u32::from(access.bytes).div_ceil(4), &[active, address], data)
}

/// Reads what a store or an atomic takes from its registers.
pub(super) fn gather<'m>(context: Context<'m>, transfer: &Transfer, first: Operand) -> Data<'m> {
    let mut data = [context.word(0); 4];
    let dwords = transfer.dwords();
    match (transfer.kind, transfer.half) {
        (Some(kind @ AccessKind::Atomic(_)), _) => {
            data[0] = context.value(first, dwords);
            let second = Operand(first.0 & 256 | (first.0 + dwords as u16) & if first.0 >= 256 { 255 } else { 127 });
            data[1] = if takes_two_operands(kind) { context.value(second, dwords) } else { data[0] };
        }
        (Some(AccessKind::Store), Some(high)) => {
            for index in 0..if transfer.formatted { transfer.size.into() } else { 1 } {
                data[index as usize] = context.dword(first, index / 2).bits(16 * (index % 2 + u32::from(high)), 16);
            }
        }
        (Some(AccessKind::Store), None) => (0..dwords).for_each(|i| data[i as usize] = context.dword(first, i)),
        _ => {}
    }
    data
}

/// Writes what a load or an atomic gives to its registers.
pub(super) fn scatter<'m>(context: Context<'m>, transfer: &Transfer, first: Operand, mut data: Data<'m>) {
    if transfer.signed {
        data[0] = data[0].signed_bits(0, 8 * u32::from(transfer.size));
    }
    let Some(high) = transfer.half else {
        return (0..transfer.dwords()).zip(data).for_each(|(index, value)| context.set_dword(first, index, value));
    };
    for (index, value) in (0..if transfer.formatted { transfer.size.into() } else { 1 }).zip(data) {
        let merged = context.dword(first, index / 2).with_bits(16 * (index % 2 + u32::from(high)), 16, value);
        context.set_dword(first, index / 2, merged);
    }
}

/// An atomic gives its result only with GLC.
fn returns(kind: AccessKind, glc: bool) -> bool {
    kind == AccessKind::Load || kind != AccessKind::Store && glc
}

pub(super) fn scalar(context: Context<'_>, meaning: ScalarMemory, fields: &ScalarMemoryFields) {
    let (kind, dwords) = match meaning {
        ScalarMemory::Pointer(kind, n) | ScalarMemory::Buffer(kind, n) | ScalarMemory::Scratch(kind, n) => (kind, n),
        ScalarMemory::Clock => {
            return context.set(fields.data, context.apply(Op::Special(Special::Clock), Type::B64, &[]));
        }
        ScalarMemory::WaveId => {
            return context.set(fields.data, context.apply(Op::Special(Special::WaveInGroup), Type::B32, &[]));
        }
        ScalarMemory::Cache => return context.fence(),
        ScalarMemory::Hint { .. } => return,
    };
    let base = [0, 1, 2, 3].map(|index| context.dword(fields.base, index));
    let scale = if matches!(meaning, ScalarMemory::Scratch(..)) { 6 } else { 0 };
    let offset = context.dword(fields.soffset, 0) << scale & !3;
    let (always, zero, coherent) = (context.always(), context.word(0), kind.is_coherent(fields.glc));
    // Every part's address is from the registers as they were, though the first part may overwrite them.
    for part in 0..dwords.div_ceil(4) {
        let bytes = 4 * dwords.min(4);
        let transfer = Transfer { kind: Some(kind), size: bytes, formatted: false, signed: false, half: None };
        let registers = Operand((fields.data.0 + 4 * u16::from(part)) & 127);
        let data = gather(context, &transfer, registers);
        let immediate = (fields.offset & !3) + 16 * i32::from(part);
        let result = if let ScalarMemory::Buffer(..) = meaning {
            let op = Op::Buffer(BufferAccess { kind, data: BufferKind::Raw(bytes), coherent, scalar: true });
            let leading = [always, base[0], base[1], base[2], base[3], zero, offset + immediate, zero];
            perform(op, kind, transfer.dwords(), &leading, data)
        } else {
            let address = (base[0] & !3).pack(base[1] & 0xffff) + offset.widen() + immediate;
            access(Access { kind, space: Space::Global, bytes, coherent, scalar: true }, always, address, data)
        };
        if returns(kind, fields.glc) {
            scatter(context, &transfer, registers, result);
        }
    }
}

pub(super) fn buffer(context: Context<'_>, transfer: &Transfer, fields: &BufferFields) {
    let Some(kind) = transfer.kind else {
        return context.fence();
    };
    let zero = context.word(0);
    let index = if fields.idxen { context.dword(fields.address, 0) } else { zero };
    let offset = if fields.offen { context.dword(fields.address, fields.idxen.into()) } else { zero };
    let (data, dwords) = if transfer.formatted {
        let d16 = transfer.half.is_some();
        (BufferKind::Formatted { components: transfer.size, format: fields.format, d16 }, transfer.size.into())
    } else {
        (BufferKind::Raw(transfer.size), transfer.dwords())
    };
    let op =
        Op::Buffer(BufferAccess { kind, data, coherent: kind.is_coherent(fields.glc || fields.dlc), scalar: false });
    let [a, b, c, d] = [0, 1, 2, 3].map(|index| context.dword(fields.resource, index));
    let leading =
        [context.exec(), a, b, c, d, index, offset + u32::from(fields.offset), context.dword(fields.soffset, 0)];
    let result = perform(op, kind, dwords, &leading, gather(context, transfer, fields.data));
    if fields.lds && kind == AccessKind::Load {
        load_into_lds(context, transfer, fields.offset.into(), result);
    } else if returns(kind, fields.glc) {
        scatter(context, transfer, fields.data, result);
        if fields.tfe {
            context.set_dword(fields.data, transfer.dwords(), zero);
        }
    }
}

fn load_into_lds<'m>(context: Context<'m>, transfer: &Transfer, offset: i32, mut data: Data<'m>) {
    if transfer.signed {
        data[0] = data[0].signed_bits(0, 8 * u32::from(transfer.size));
    }
    let address = (context.read(Register::M0) & 0xffff) + offset + (data[0].lane_id() << 2);
    let store = Access { kind: AccessKind::Store, space: Space::Lds, bytes: 4, coherent: false, scalar: false };
    access(store, context.exec(), address, data);
}

pub(super) fn flat(context: Context<'_>, family: Family, transfer: &Transfer, fields: &FlatFields) {
    let Some(kind) = transfer.kind else { return };
    let data = gather(context, transfer, fields.data);
    let active = context.exec();
    let perform = |space, active, address| {
        let coherent = kind.is_coherent(fields.glc || fields.dlc);
        access(Access { kind, space, bytes: transfer.size, coherent, scalar: false }, active, address, data)
    };
    let part = |operand: Option<Operand>, dwords| context.value(operand.unwrap_or(Operand::NULL), dwords);
    let result = match family {
        Family::Scratch => {
            perform(Space::Scratch, active, part(fields.address, 1) + part(fields.saddr, 1) + fields.offset)
        }
        Family::Global if fields.saddr.is_some() => {
            perform(Space::Global, active, part(fields.saddr, 2) + part(fields.address, 1).widen() + fields.offset)
        }
        Family::Global => perform(Space::Global, active, part(fields.address, 2) + fields.offset),
        _ => {
            let base = part(fields.address, 2);
            let (shared, private) = (base.high().eq(SHARED_APERTURE), base.high().eq(PRIVATE_APERTURE));
            let address = base + fields.offset;
            let parts = [
                perform(Space::Global, active & !shared & !private, address),
                perform(Space::Lds, active & shared, address.low()),
                perform(Space::Scratch, active & private, address.low()),
            ];
            [0, 1, 2, 3].map(|index| parts[0][index] | parts[1][index] | parts[2][index])
        }
    };
    if fields.lds && kind == AccessKind::Load {
        load_into_lds(context, transfer, fields.offset, result);
    } else if returns(kind, fields.glc) {
        scatter(context, transfer, fields.dst, result);
    }
}
