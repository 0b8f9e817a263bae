//! Has one of the host's groups run many of the guest's, one after the other.
//!
//! That keeps groups in order, or bounds the memory that they need, when only the GPU knows how many there are.

use std::mem::offset_of;

use spirv::{BuiltIn, MemoryAccess, MemorySemantics, Op as Spv, Scope, StorageClass};

use super::{Emitted, Emitter, Id, Scalar};
use crate::ir::Input;
use crate::layout::PushConstants;

impl Emitter<'_> {
    fn private_word(&mut self) -> Id {
        let ty = self.writer.scalar(Scalar::U32);
        self.writer.variable(StorageClass::Private, ty)
    }

    fn turn_variables(&mut self) -> [Id; 3] {
        let variables = self.turn.unwrap_or_else(|| [(); 3].map(|()| self.private_word()));
        *self.turn.insert(variables)
    }

    /// The id of the guest's group whose turn it is.
    pub(super) fn current_group(&mut self, axis: u8) -> Emitted {
        let variable = self.turn_variables()[usize::from(axis)];
        Emitted::new(self.writer.make(Spv::Load, Scalar::U32, &[variable]), Scalar::U32)
    }

    fn group_count(&mut self, axis: u64) -> Id {
        let size = self.input(Input::PushConstant(offset_of!(PushConstants, pixel_table) as u8), 0).id;
        let (offset, ty) = (self.writer.constant(Scalar::U64, 4 * axis), self.writer.scalar(Scalar::U32));
        let address = self.writer.make(Spv::IAdd, Scalar::U64, &[size, offset]);
        let pointer = self.device_pointer(address, ty, true);
        self.writer.op(Spv::Load, ty, &[pointer, MemoryAccess::ALIGNED.bits(), 4])
    }

    /// Makes what has been emitted a function, and writes an entry point that calls it for each turn.
    pub(super) fn take_turns(&mut self) {
        let (body, body_code) = (self.writer.id(), std::mem::take(&mut self.writer.code));
        let [start, top, test, inside, latch, merge] = [(); 6].map(|()| self.writer.id());
        self.writer.begin(start);
        let counts = [0, 1, 2].map(|axis| self.group_count(axis));
        let [first, step] =
            [BuiltIn::WorkgroupId, BuiltIn::NumWorkgroups].map(|it| self.built_in(it, Scalar::U32, 3, 0));
        let (counter, ids, writer) = (self.private_word(), self.turn_variables(), &mut self.writer);
        let layer = writer.make(Spv::IMul, Scalar::U32, &counts[..2]);
        let total = writer.make(Spv::IMul, Scalar::U32, &[layer, counts[2]]);
        writer.statement(Spv::Store, &[counter, first]);

        writer.flow_to(top);
        writer.statement(Spv::LoopMerge, &[merge, latch, 0]);
        writer.flow_to(test);
        let turn = writer.make(Spv::Load, Scalar::U32, &[counter]);
        let remains = writer.make(Spv::ULessThan, Scalar::Bool, &[turn, total]);
        writer.statement(Spv::BranchConditional, &[remains, inside, merge]);

        writer.begin(inside);
        let mut rest = turn;
        for (variable, count) in ids.into_iter().zip(counts) {
            let id = writer.make(Spv::UMod, Scalar::U32, &[rest, count]);
            writer.statement(Spv::Store, &[variable, id]);
            rest = writer.make(Spv::UDiv, Scalar::U32, &[rest, count]);
        }
        let void = writer.ty(Spv::TypeVoid, &[]);
        writer.op(Spv::FunctionCall, void, &[body]);
        let semantics =
            MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::UNIFORM_MEMORY;
        let [scope, semantics] = [Scope::Workgroup as u32, semantics.bits()].map(|it| writer.word(it));
        writer.statement(Spv::ControlBarrier, &[scope, scope, semantics]);

        writer.flow_to(latch);
        let next = writer.make(Spv::IAdd, Scalar::U32, &[turn, step]);
        writer.statement(Spv::Store, &[counter, next]);
        writer.statement(Spv::Branch, &[top]);
        writer.begin(merge);
        writer.statement(Spv::Return, &[]);
        writer.caller = Some((body, std::mem::replace(&mut writer.code, body_code)));
    }
}
