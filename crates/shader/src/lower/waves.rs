//! Wave operations, on either path. Afterwards only ballots, votes, shuffles and lane reads cross lanes.

use std::mem::offset_of;

use setebos_rdna2::micro::{Alu, Val, Wave};

use super::{Target, push_constant};
use crate::frontend::launch;
use crate::ir::{Builder, Input, Op, Type, Value};
use crate::layout::PushConstants;
use crate::passes::{Hazards, Independent};
use crate::{ComputeStage, Stage};

pub(super) struct Waves {
    /// Present on the fast path.
    pub independent: Option<Independent>,
    pub hazards: Hazards,
}

impl Waves {
    pub(super) fn lower<'m>(
        &self,
        builder: &'m Builder,
        target: &Target<'_>,
        value: Value,
        op: Op,
        args: &[Val<'m>],
    ) -> Option<Val<'m>> {
        let fast = self.independent.is_some();
        let compute = if let Stage::Compute(compute) = target.stage { Some(compute) } else { None };
        let lane = || match compute {
            Some(_) if fast => builder.input(Input::LocalIndex) & (target.stage.lanes() - 1),
            _ => builder.word(0).lane_id(),
        };
        let vertex = matches!(target.stage, Stage::Vertex(_));
        if vertex && matches!(op, Op::Wave(Wave::ReadLane | Wave::Shuffle(8..))) {
            target.warn("a graphics shader reads lanes that the host's wave may lack");
        }
        Some(match (op, args) {
            (Op::Input(Input::Launched), _) => launched(builder, compute?, fast),
            (Op::Input(Input::WaveInGroup), _) if compute.is_none() => builder.word(0),
            (Op::Input(Input::WaveInGroup), _) if fast => {
                builder.input(Input::LocalIndex) >> target.stage.lanes().ilog2()
            }
            (Op::Barrier, _) if compute.is_none() => builder.word(0),
            (Op::Demote, &[dropped]) if builder.function()[dropped.id].op == Op::Input(Input::Helper) => dropped,
            // What a dead or helper pixel exports goes nowhere.
            (Op::Output(..), &[_, value]) if !vertex => builder.op(op, Type::Void, &[builder.always(), value]),
            (Op::Vote, &[bit]) if self.independent.as_ref()?.quad_votes.contains(&value) => quad_vote(bit),
            (Op::Vote, &[bit]) => bit,
            (Op::QuadVote, &[bit]) => quad_vote(bit),
            (Op::Wave(Wave::LaneId), _) => lane(),
            (Op::Wave(Wave::LaneBit), &[low, high]) => (lane().ult(32).select(low, high) >> lane()).bit(0),
            (Op::Wave(Wave::Under), &[active, value]) => without_promise(builder, active, value),
            (Op::Wave(Wave::Merge), &[_, new, old]) if builder.function()[old.id].op == Op::Undef => new,
            (Op::Wave(Wave::Merge), &[active, new, old]) => active.select(new, old),
            (Op::Wave(Wave::WriteLane), &[old, new, written]) => lane().eq(written).select(new, old),
            (Op::Wave(Wave::Ballot(half)), &[bit]) if vertex => (bit & (half == 0)).number(),
            (Op::Wave(Wave::Ballot(_)), &[bit]) if fast || !builder.function()[bit.id].varying => bit.select(-1, 0),
            (Op::Wave(Wave::ReadLane | Wave::Shuffle(_)), &[value, _]) if vertex => value,
            (Op::Wave(Wave::ReadFirstLane), &[value, _]) if fast => value,
            (Op::Wave(Wave::ReadFirstLane), &[value, active]) => {
                let lowest = |half| builder.op(Op::Wave(Wave::Ballot(half)), Type::B32, &[active]).lowest_bit();
                let first = if target.stage.is_wave64() { lowest(0).umin(lowest(1) | 32) } else { lowest(0) };
                builder.op(Op::Wave(Wave::ReadLane), Type::B32, &[value, first.smax(0)])
            }
            _ => return None,
        })
    }
}

fn launched<'m>(builder: &'m Builder, compute: &ComputeStage, fast: bool) -> Val<'m> {
    let index = builder.input(Input::LocalIndex);
    let exists = if fast { builder.always() } else { index.ult(compute.thread_count()) };
    let axes = (0..3).zip(compute.local_id(index)).filter(|_| compute.partial_groups);
    axes.fold(exists, |inside, (axis, id)| {
        let limit = if compute.limit_in_memory {
            builder.op(
                Op::Fetch,
                Type::B32,
                &[push_constant(builder, offset_of!(PushConstants, launch)) + 4 * axis as u64],
            )
        } else {
            push_constant(builder, offset_of!(PushConstants, thread_limit) + 4 * axis)
        };
        inside & (launch::group_id(builder, compute, axis as u8) * compute.threads[axis] + id).ult(limit)
    })
}

fn quad_vote(bit: Val<'_>) -> Val<'_> {
    let lane = bit.lane_id();
    [1, 2].into_iter().fold(bit.number(), |any, across| any | any.shuffle(4, lane ^ across)).ne(0)
}

/// Merges have become selects by now, so this is the last chance to look through one.
fn without_promise<'m>(builder: &'m Builder, active: Val<'m>, value: Val<'m>) -> Val<'m> {
    let function = builder.function();
    match function.parts(value.id) {
        (Op::Alu(Alu::Select), &[written, new, _]) if written == active.id => Val { id: new, ..value },
        _ => value,
    }
}
