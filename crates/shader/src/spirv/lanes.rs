//! Operations across lanes, over the slots of a subgroup's invocations.

use setebos_rdna2::micro::Wave;
use spirv::{BuiltIn, Capability, Op as Spv, Scope};

use super::{Emitted, Emitter, Id, Scalar};
use crate::ir::Value;

impl Emitter<'_> {
    fn group(&mut self, op: Spv, capability: Capability, ty: Id, operands: &[Id]) -> Id {
        self.writer.require(capability);
        let scope = self.writer.word(Scope::Subgroup as u32);
        self.writer.op(op, ty, &[&[scope], operands].concat())
    }

    pub(super) fn with_word(&mut self, op: Spv, value: Id, word: u32) -> Id {
        let word = self.writer.word(word);
        self.writer.make(op, Scalar::U32, &[value, word])
    }

    fn invocation(&mut self) -> Id {
        self.writer.require(Capability::GroupNonUniform);
        self.built_in(BuiltIn::SubgroupLocalInvocationId, Scalar::U32, 1, 0)
    }

    /// In a subgroup wider than the wave, the upper invocations mirror the lower, and must have no effect.
    pub(super) fn is_real_lane(&mut self) -> Option<Id> {
        self.subgroup.filter(|&size| size > self.function.lanes())?;
        let operands = [self.invocation(), self.writer.word(self.function.lanes())];
        Some(self.writer.make(Spv::ULessThan, Scalar::Bool, &operands))
    }

    /// Clears a boolean in the invocations that mirror a lane. They store nothing, so they soon differ from their lanes.
    pub(super) fn in_real_lanes(&mut self, bit: Id) -> Id {
        self.is_real_lane().map_or(bit, |real| self.writer.make(Spv::LogicalAnd, Scalar::Bool, &[bit, real]))
    }

    pub(super) fn lane_id(&mut self, slot: u32) -> Id {
        let invocation = self.invocation();
        match slot {
            0 => self.with_word(Spv::BitwiseAnd, invocation, self.function.lanes() - 1),
            _ => self.with_word(Spv::IAdd, invocation, slot * self.width()),
        }
    }

    /// How many lanes one slot of a subgroup holds.
    fn width(&self) -> u32 {
        self.function.lanes() / self.slots
    }

    pub(super) fn vote(&mut self, bit: Value) -> Emitted {
        let mut any = self.get(bit, 0, Scalar::Bool);
        for slot in 1..self.slots {
            let operands = [any, self.get(bit, slot, Scalar::Bool)];
            any = self.writer.make(Spv::LogicalOr, Scalar::Bool, &operands);
        }
        let (any, boolean) = (self.in_real_lanes(any), self.writer.scalar(Scalar::Bool));
        Emitted::new(
            self.group(Spv::GroupNonUniformAny, Capability::GroupNonUniformVote, boolean, &[any]),
            Scalar::Bool,
        )
    }

    pub(super) fn present(&mut self, half: u8) -> Emitted {
        let (vector, always) = (self.writer.vector(Scalar::U32, 4), self.writer.constant(Scalar::Bool, 1));
        let ballot = self.group(Spv::GroupNonUniformBallot, Capability::GroupNonUniformBallot, vector, &[always]);
        Emitted::new(self.writer.make(Spv::CompositeExtract, Scalar::U32, &[ballot, half.into()]), Scalar::U32)
    }

    pub(super) fn wave(&mut self, wave: Wave, args: &[Value], slot: u32) -> Emitted {
        let id = match wave {
            Wave::Ballot(half) => self.ballot(args[0], half.into()),
            Wave::ReadLane => {
                let lane = self.get(args[1], 0, Scalar::U32);
                let mut picked = self.get(args[0], 0, Scalar::U32);
                for source in 1..self.slots {
                    let value = self.get(args[0], source, Scalar::U32);
                    picked = self.pick(lane, source, value, picked);
                }
                self.shuffle(picked, lane)
            }
            Wave::Shuffle(span) => self.shuffle_within(args[0], args[1], span.into(), slot),
            _ => {
                debug_assert_eq!(wave, Wave::LaneId, "lowering replaces the rest");
                self.lane_id(slot)
            }
        };
        Emitted::new(id, Scalar::U32)
    }

    fn ballot(&mut self, bit: Value, half: u32) -> Id {
        let (width, vector) = (self.width(), self.writer.vector(Scalar::U32, 4));
        let mut mask = self.writer.word(0);
        for slot in (0..self.slots).filter(|slot| width == 64 || slot * width / 32 == half) {
            let bit = self.get(bit, slot, Scalar::Bool);
            let ballot = self.group(Spv::GroupNonUniformBallot, Capability::GroupNonUniformBallot, vector, &[bit]);
            let part =
                self.writer.make(Spv::CompositeExtract, Scalar::U32, &[ballot, if width == 64 { half } else { 0 }]);
            mask = match slot * width % 32 {
                0 => part,
                first => {
                    let part = self.with_word(Spv::ShiftLeftLogical, part, first);
                    self.writer.make(Spv::BitwiseOr, Scalar::U32, &[mask, part])
                }
            };
        }
        mask
    }

    /// `value` if the lane is in this slot or a later one, else `earlier`.
    fn pick(&mut self, lane: Id, slot: u32, value: Id, earlier: Id) -> Id {
        let first = self.writer.word(slot * self.width());
        let before = self.writer.make(Spv::ULessThan, Scalar::Bool, &[lane, first]);
        self.writer.make(Spv::Select, Scalar::U32, &[before, earlier, value])
    }

    /// Reads from the invocation that carries a lane.
    fn shuffle(&mut self, value: Id, lane: Id) -> Id {
        let (invocation, word) =
            (self.with_word(Spv::BitwiseAnd, lane, self.width() - 1), self.writer.scalar(Scalar::U32));
        self.group(Spv::GroupNonUniformShuffle, Capability::GroupNonUniformShuffle, word, &[value, invocation])
    }

    fn shuffle_within(&mut self, value: Value, from: Value, span: u32, slot: u32) -> Id {
        let (own, from) = (self.lane_id(slot), self.get(from, slot, Scalar::U32));
        let parts =
            [self.with_word(Spv::BitwiseAnd, own, !(span - 1)), self.with_word(Spv::BitwiseAnd, from, span - 1)];
        let lane = self.writer.make(Spv::BitwiseOr, Scalar::U32, &parts);
        let count = (span / self.width()).clamp(1, self.slots);
        let mut result = None;
        for source in (slot - slot % count..).take(count as usize) {
            let value = self.get(value, source, Scalar::U32);
            let value = self.shuffle(value, lane);
            result = Some(result.map_or(value, |earlier| self.pick(lane, source, value, earlier)));
        }
        result.unwrap_or(lane)
    }
}
