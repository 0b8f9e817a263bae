//! Instructions and modifiers that move data between lanes.

use super::Context;
use crate::instruction::{Extension, VectorFields};
use crate::micro::{Op, Register, Type, Val, Wave};
use crate::opcode::VectorForm;

pub(super) fn execute(context: Context<'_>, form: VectorForm, fields: &VectorFields) {
    let source = context.whole_dword(fields.src[0], 0);
    let named_lane = || context.dword(fields.src[1], 0).first_lane(context.always()) & (context.lanes() - 1);
    match form {
        VectorForm::ReadLane => {
            context.set(fields.dst, context.apply(Op::Wave(Wave::ReadLane), Type::B32, &[source.id, named_lane().id]));
        }
        VectorForm::WriteLane => {
            let register = Register(fields.dst.0);
            let args = [context.read(register).id, source.first_lane(context.always()).id, named_lane().id];
            context.write(register, context.apply(Op::Wave(Wave::WriteLane), Type::B32, &args));
        }
        VectorForm::Permute { across } => {
            let lane = source.lane_id();
            let selects = lane.bit(3).select(context.dword(fields.src[2], 0), context.dword(fields.src[1], 0));
            let within = selects >> ((lane & 7) << 2) & 15;
            let (span, from) = if across { (32, !lane & 16 | within) } else { (16, within) };
            let valid = is_readable(context, span, from, fields.op_sel & 1 != 0);
            let otherwise = if fields.op_sel & 2 != 0 { context.word(0) } else { context.dword(fields.dst, 0) };
            context.set(fields.dst, valid.select(source.shuffle(span, from), otherwise));
        }
        _ => context.set(fields.dst, context.dword(fields.src[0], 0).first_lane(context.exec())),
    }
}

fn is_readable<'m>(context: Context<'m>, span: u32, from: Val<'m>, fetch_inactive: bool) -> Val<'m> {
    if fetch_inactive { context.always() } else { context.exec().number().shuffle(span, from).ne(0) }
}

/// A shuffle in which inactive lanes give zero.
pub(super) fn shuffle_active<'m>(context: Context<'m>, value: Val<'m>, span: u32, from: Val<'m>) -> Val<'m> {
    context.exec().select(value, 0).shuffle(span, from)
}

/// Gives the source, which is read in all lanes, as DPP moves it, and whether the lane is written.
pub(super) fn data_parallel<'m>(
    context: Context<'m>,
    fields: &VectorFields,
    source: impl Fn() -> Val<'m>,
) -> Option<(Val<'m>, Val<'m>)> {
    match fields.extension {
        Extension::Dpp8 { selects, fetch_inactive } => {
            let from = context.word(selects) >> ((context.word(0).lane_id() & 7) * 3);
            let value =
                if fetch_inactive { source().shuffle(8, from) } else { shuffle_active(context, source(), 8, from) };
            Some((value, context.always()))
        }
        Extension::Dpp16 { control, row_mask, bank_mask, bound_ctrl, fetch_inactive } => {
            let (lane, count) = (context.word(0).lane_id(), u32::from(control & 15));
            let always = context.always();
            let (span, from, inside) = match control >> 4 {
                0..=0xf => (4, quad_lane(lane, control), always),
                0x10 => (16, lane + count, (lane & 15).ult(16 - count)),
                0x11 => (16, lane - count, (lane & 15).uge(count)),
                0x12 => (16, lane - count, always),
                0x14 => (16 >> count, !lane, always),
                0x15 => (16, context.word(count), always),
                _ => (16, lane ^ count, always),
            };
            let valid = inside & is_readable(context, span, from, fetch_inactive);
            let masked =
                |mask: u8, index| if mask == 15 { always } else { (context.word(mask.into()) >> index).bit(0) };
            let enabled = masked(row_mask, lane >> 4) & masked(bank_mask, lane.bits(2, 2));
            let value = source().shuffle(span, from);
            Some(if bound_ctrl { (valid.select(value, 0), enabled) } else { (value, enabled & valid) })
        }
        _ => None,
    }
}

fn quad_lane(lane: Val<'_>, pattern: u16) -> Val<'_> {
    match pattern & 0xff {
        same @ (0x00 | 0x55 | 0xaa | 0xff) => lane.word(u32::from(same & 3)),
        pattern => lane.word(pattern.into()) >> ((lane & 3) << 1),
    }
}

/// The span and the source lane of `ds_swizzle_b32`.
pub(super) fn swizzle(lane: Val<'_>, pattern: u16) -> (u32, Val<'_>) {
    let [low, middle, high] = [0, 5, 10].map(|first| u32::from(pattern >> first & 31));
    match pattern {
        0xe000.. => {
            let reversed = (lane & 31).reverse() >> (27 + low.count_ones());
            (32, reversed | lane & low)
        }
        0xc000.. => {
            let rotated = if pattern & 0x400 != 0 { lane - middle } else { lane + middle };
            (32, lane & low | rotated & !low)
        }
        0x8000.. => (4, quad_lane(lane, pattern)),
        _ => (((!low & 31 | middle | high) + 1).next_power_of_two().max(4), (lane & low | middle) ^ high),
    }
}
