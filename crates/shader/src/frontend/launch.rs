//! Graphics stages that run as whole groups: how they start, and the vertex shader that draws what they exported.

use std::mem::offset_of;

use setebos_rdna2::micro::{Export, Register, Val};

use super::entry::Set;
use crate::ir::{Builder, Exit, Function, Input, Op, Type};
use crate::layout::{LAUNCH_SCALARS, LAUNCH_VECTORS, Launch, PushConstants};
use crate::{ComputeStage, IndirectUserData, Stage};

/// The export target of a vertex's position.
pub(crate) const POSITION: u8 = 12;
/// A coordinate that lies outside every viewport.
const FAR_AWAY: f64 = 1e9;

fn address(builder: &Builder) -> Val<'_> {
    builder.input(Input::PushConstant(offset_of!(PushConstants, launch) as u8))
}

/// The member of the [`Launch`] at an offset.
pub(crate) fn member(builder: &Builder, offset: usize) -> Val<'_> {
    let ty = if offset < offset_of!(Launch, input_lanes) { Type::B64 } else { Type::B32 };
    builder.op(Op::Fetch, ty, &[address(builder) + offset as u64])
}

/// The group's id along an axis of a dispatch.
pub(crate) fn group_id<'m>(builder: &'m Builder, compute: &ComputeStage, axis: u8) -> Val<'m> {
    let id = builder.input(Input::GroupId(axis));
    let first = || builder.op(Op::Fetch, Type::B32, &[address(builder) + 4 * (3 + u64::from(axis))]);
    if compute.limit_in_memory { id + first() } else { id }
}

/// Where a thread's export to `target` is kept. Threads are numbered across groups.
pub(crate) fn export_address<'m>(builder: &'m Builder, exports: u64, thread: Val<'m>, target: u8) -> Val<'m> {
    let slot = thread * exports.count_ones() + (exports & ((1 << target) - 1)).count_ones();
    member(builder, offset_of!(Launch, vertices)) + (slot << 4).widen()
}

pub(super) fn registers<'m>(builder: &'m Builder, group: &ComputeStage, stage: &Stage, set: Set<'_, 'm>) -> Val<'m> {
    let waves = group.thread_count().div_ceil(stage.lanes());
    let wave = if waves == 1 { builder.word(0) } else { builder.input(Input::WaveInGroup) };
    let start = builder.input(Input::GroupId(0)) * member(builder, offset_of!(Launch, group_bytes));
    let record = address(builder) + start.widen() + size_of::<Launch>() as u64;
    let dword = |index: Val<'m>| builder.op(Op::Fetch, Type::B32, &[record + (index << 2).widen()]);
    let (scalars, vectors) = (LAUNCH_SCALARS as u32, LAUNCH_VECTORS as u32);
    let IndirectUserData { base_vertex, start_instance, draw_index } = group.indirect;
    let patched = [base_vertex, start_instance, draw_index].map(|index| index.map(|index| 8 + u32::from(index & 31)));
    for (index, number) in (0_u32..).zip([Some(2), Some(3), Some(4)].into_iter().chain(patched)) {
        number.into_iter().for_each(|number| set(Register::scalar(number), dword(wave * scalars + index)));
    }
    set(Register::scalar(5), builder.word(0));
    let thread = builder.input(Input::LocalIndex).umin(member(builder, offset_of!(Launch, input_lanes)) - 1);
    (0..vectors).for_each(|index| set(Register::vector(index), dword(thread * vectors + (waves * scalars + index))));
    builder.always()
}

/// A vertex shader that repeats the exports of one corner of one exported primitive.
pub(crate) fn replay(exports: u64, corners: u32) -> Function {
    let builder = Builder::new(1, false, 256);
    builder.assume_single_lane();
    builder.enter(0, false);
    builder.add(Op::Undef, Type::B32, &[]);
    let index = builder.input(Input::VertexIndex);
    let slot = index.udiv(corners);
    let primitives = member(&builder, offset_of!(Launch, primitives));
    let primitive = builder.op(Op::Fetch, Type::B32, &[primitives + (slot << 2).widen()]);
    let threads = member(&builder, offset_of!(Launch, threads));
    let vertex = (primitive >> ((index - slot * corners) * 10) & 0x1ff).umin(threads - 1);
    let thread = slot.udiv(member(&builder, offset_of!(Launch, primitive_slots))) * threads + vertex;
    for target in (0..64).filter(|target| exports >> target & 1 != 0) {
        let start = export_address(&builder, exports, thread, target);
        let mut data = [0_u64, 4, 8, 12].map(|offset| builder.op(Op::Fetch, Type::B32, &[start + offset]));
        if target == POSITION {
            for (value, nowhere) in data.iter_mut().zip([FAR_AWAY, FAR_AWAY, 0.0, 1.0]) {
                *value = primitive.bit(31).select(value.like(nowhere), *value);
            }
        }
        let export = Export { target, enabled: 0xf, compressed: false, valid_mask: false };
        builder.op(Op::Export(export), Type::Void, &[builder.always(), data[0], data[1], data[2], data[3]]);
    }
    builder.exit(0, Exit::Return);
    builder.finish()
}
