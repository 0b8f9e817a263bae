//! Reads of any lane in a pixel shader, whose subgroup is a partly filled wave.
//!
//! A lane that the host lacks is one that the guest started without: it has no inputs and its bit of EXEC is clear,
//! but code that turns every lane on still computes in it. So whatever leads to such a read is computed again for
//! that one lane, by every invocation. Most of that folds to constants.

use rustc_hash::FxHashMap;
use setebos_rdna2::micro::{Alu, Val, Wave};
use smallvec::SmallVec;

use super::Target;
use crate::ir::{BlockId, Builder, Input, Op, Type, Value};

/// How long a chain of operations is followed, and how many results are kept for one block.
const DEPTH: u32 = 128;
const BUDGET: usize = 1 << 16;

#[derive(Default)]
pub(super) struct MissingLanes {
    /// The shuffles so far, by their results: the span, the value and the lane.
    shuffles: FxHashMap<Value, (u32, Value, Value)>,
    /// A value in one lane, which may be known to be missing. These serve only in the block that made them.
    known: FxHashMap<(Value, u32, bool), Value>,
    block: BlockId,
}

struct Reader<'a, 'm> {
    state: &'a mut MissingLanes,
    builder: &'m Builder,
    target: &'a Target<'a>,
}

impl MissingLanes {
    pub(super) fn lower<'m>(
        &mut self,
        builder: &'m Builder,
        target: &Target<'_>,
        op: Op,
        args: &[Val<'m>],
    ) -> Option<Val<'m>> {
        let (Op::Wave(wave @ (Wave::ReadLane | Wave::Shuffle(_))), &[value, from]) = (op, args) else { return None };
        if !builder.function()[value.id].varying {
            return None;
        }
        let block = builder.function().blocks.len();
        if std::mem::replace(&mut self.block, block) != block {
            self.known.clear();
        }
        let (mut reader, mut result) = (Reader { state: self, builder, target }, builder.op(op, Type::B32, args));
        let lane = match wave {
            Wave::Shuffle(span) => within(from.lane_id(), span.into(), from),
            _ => from,
        };
        // A quad always has four invocations, though a ballot may leave its helpers out.
        if wave != Wave::Shuffle(4) {
            let lanes = lane.known().map_or(0..target.stage.lanes(), |lane| lane as u32..lane as u32 + 1);
            let pick = |found, at| lane.eq(at).select(reader.at(value, at, true, DEPTH), found);
            let missing = lanes.fold(builder.word(0), pick);
            result = reader.is_present(lane).select(result, missing);
        }
        if let Wave::Shuffle(span) = wave {
            self.shuffles.insert(result.id, (span.into(), value.id, from.id));
        }
        Some(result)
    }
}

fn within<'m>(own: Val<'m>, span: u32, from: Val<'m>) -> Val<'m> {
    own & !(span - 1) | from & (span - 1)
}

impl<'m> Reader<'_, 'm> {
    fn is_present(&self, lane: Val<'m>) -> Val<'m> {
        let [low, high] = [0, 1].map(|half| self.builder.op(Op::Present(half), Type::B32, &[]));
        let present = (lane.ult(32).select(low, high) >> (lane & 31)).bit(0);
        lane.ult(self.target.features.max_subgroup_size) & present
    }

    /// A value in one lane, which the host may be known to lack.
    fn at(&mut self, value: Val<'m>, lane: u32, missing: bool, depth: u32) -> Val<'m> {
        let builder = self.builder;
        let key = (value.id, lane, missing || lane >= self.target.features.max_subgroup_size);
        if !builder.function()[value.id].varying {
            return value;
        } else if let Some(&known) = self.state.known.get(&key) {
            return builder.val(known);
        } else if depth == 0 || self.state.known.len() > BUDGET {
            return self.unknown(value);
        }
        let result = if key.2 {
            self.computed(value, lane, depth - 1)
        } else {
            let (number, otherwise) = (builder.word(lane), self.at(value, lane, true, depth - 1));
            let read = |dword| builder.op(Op::Wave(Wave::ReadLane), Type::B32, &[dword, number]);
            let real = match value.ty {
                Type::Bool => read(value.number()).ne(0),
                Type::B64 => read(value.low()).pack(read(value.high())),
                _ => read(value),
            };
            self.is_present(number).select(real, otherwise)
        };
        self.state.known.insert(key, result.id);
        result
    }

    /// A value in a lane that the host lacks.
    fn computed(&mut self, value: Val<'m>, lane: u32, depth: u32) -> Val<'m> {
        let builder = self.builder;
        if let Some(&(span, source, from)) = self.state.shuffles.get(&value.id) {
            let from = within(builder.word(lane), span, self.at(builder.val(from), lane, true, depth));
            let first = lane & !(span - 1);
            let lanes = from.known().map_or(first..first + span, |from| from as u32..from as u32 + 1);
            return lanes.fold(builder.word(0), |found, at| {
                from.eq(at).select(self.at(builder.val(source), at, false, depth), found)
            });
        }
        let (op, args) = {
            let function = builder.function();
            (function[value.id].op, SmallVec::<[Value; 3]>::from_slice(function.args(value.id)))
        };
        match op {
            Op::Wave(Wave::LaneId) => builder.word(lane),
            Op::Input(Input::Helper) => builder.always(),
            Op::Alu(alu) => {
                let mut of = |index: usize| self.at(builder.val(args[index]), lane, true, depth);
                match of(0).known() {
                    Some(holds) if alu == Alu::Select => of(2 - holds as usize),
                    _ => builder.op(op, value.ty, &(0..args.len()).map(of).collect::<SmallVec<[_; 3]>>()),
                }
            }
            // A mask that comes by several ways is still within EXEC.
            Op::Phi if value.ty != Type::Bool => self.unknown(value),
            _ => value.like(0),
        }
    }

    fn unknown(&self, value: Val<'m>) -> Val<'m> {
        self.target.warn("a pixel shader reads zero from a lane that the host lacks");
        value.like(0)
    }
}
