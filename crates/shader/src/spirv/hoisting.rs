//! Loads from the table, and constants, ahead of the place that uses them. They are safe to make anywhere, which a
//! driver cannot know.

use setebos_rdna2::micro::Space;

use super::Emitter;
use crate::ir::{BlockId, Function, Input, Op, Type, Value};

/// How many dwords are loaded ahead at one place, since each holds a register.
const MAX_DWORDS: u32 = 32;
/// How many operations may lead to such a load.
const DEPTH: u32 = 8;

/// The dwords of a load that does not depend on where it stands.
fn loaded_dwords(function: &Function, value: Value) -> Option<u32> {
    match function[value].op {
        Op::Fetch => Some(1 + u32::from(function[value].ty == Type::B64)),
        op @ Op::Memory(access) if op.is_pure() && access.space == Space::Host => Some(u32::from(access.bytes) / 4),
        _ => None,
    }
}

fn follows_from_push_constants(function: &Function, value: Value, depth: u32) -> bool {
    let (op, args) = function.parts(value);
    matches!(op, Op::Const(_) | Op::Input(Input::PushConstant(_)))
        || depth > 0
            && !function[value].varying
            && (matches!(op, Op::Alu(_)) || loaded_dwords(function, value).is_some())
            && args.iter().all(|&arg| follows_from_push_constants(function, arg, depth - 1))
}

impl Emitter<'_> {
    /// A barrier that orders buffers may empty the cache, and a load after it then waits alone.
    pub(super) fn hoist_above_barriers(&mut self) {
        let function = self.function;
        if self.ordering.stores && function.values().any(|value| function[value].op == Op::Barrier) {
            self.hoist(0..function.blocks.len());
        }
    }

    /// Makes the first such loads of some blocks here.
    pub(super) fn hoist(&mut self, blocks: impl Iterator<Item = BlockId>) {
        let (function, mut dwords) = (self.function, 0);
        for value in blocks.flat_map(|block| function.blocks[block].values()) {
            if let Some(count) = loaded_dwords(function, value).filter(|_| self.live[value])
                && self.first_slot[value].is_none()
                && follows_from_push_constants(function, value, DEPTH)
            {
                dwords += count;
                if dwords > MAX_DWORDS {
                    return;
                }
                self.define_with_arguments(value);
            }
        }
    }

    fn define_with_arguments(&mut self, value: Value) {
        if self.first_slot[value].is_none() && !self.function[value].op.floats() {
            self.function.args(value).iter().for_each(|&arg| self.define_with_arguments(arg));
            self.define(value);
        }
    }
}
