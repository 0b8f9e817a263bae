//! The exports of a primitive shader that runs whole. They go to memory, from where they are drawn.

use std::mem::offset_of;

use setebos_rdna2::execute::access as perform;
use setebos_rdna2::micro::{Access, AccessKind, Export, Space, Val};

use super::Target;
use crate::frontend::launch::{POSITION, export_address, member};
use crate::ir::{Builder, Function, Input, Op};
use crate::layout::Launch;

const PRIMITIVE: u8 = 20;

/// One bit for each position and parameter target that a function exports.
pub(super) fn vertex_exports(function: &Function) -> u64 {
    function.values().fold(0, |mask, value| match function[value].op {
        Op::Export(Export { target: target @ (12..=15 | 32..=63), .. }) => mask | 1 << target,
        _ => mask,
    })
}

pub(super) fn export<'m>(builder: &'m Builder, target: &Target<'_>, export: Export, args: &[Val<'m>]) -> Val<'m> {
    let store = |bytes| Access { kind: AccessKind::Store, space: Space::Host, bytes, coherent: false, scalar: false };
    let (active, exports) = (args[0], target.module.borrow().interface.exports);
    let (group, thread) = (builder.input(Input::GroupId(0)), builder.input(Input::LocalIndex));
    if export.target == PRIMITIVE {
        let slots = member(builder, offset_of!(Launch, primitive_slots));
        let address = member(builder, offset_of!(Launch, primitives)) + ((group * slots + thread) << 2).widen();
        perform(store(4), active & thread.ult(slots), address, [args[1]; 4]);
    } else if exports >> (export.target & 63) & 1 != 0 {
        let data = [0, 1, 2, 3].map(|n: u32| match export.enabled >> n & 1 != 0 {
            true if export.compressed => (args[1 + n as usize / 2] >> (16 * (n % 2))).f32_from_f16(),
            true => args[1 + n as usize],
            false => builder.word(0).like(f64::from(export.target == POSITION && n == 3)),
        });
        let thread = group * member(builder, offset_of!(Launch, threads)) + thread;
        perform(store(16), active, export_address(builder, exports, thread, export.target), data);
    }
    active
}
