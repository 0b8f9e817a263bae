//! What some blocks do to the lanes in which a boolean, their *guard*, is false.

use rustc_hash::FxHashSet;
use setebos_rdna2::micro::{Alu, Space, Wave};

use crate::ir::{BlockId, Function, Op, PerValue, Type, Value};

/// How far the rules look into values from before the branch.
const DEPTH: u32 = 6;
/// Stands for a place that a lane reaches straight from the branch.
const JUST_AFTER: BlockId = BlockId::MAX;

/// The blocks between a branch and its join. If they are a loop, the branch is among them.
pub(super) struct Region<'a> {
    function: &'a Function,
    /// A block is in the region if this holds `branch` for it.
    region_of: &'a [BlockId],
    branch: BlockId,
    guard: Value,
    /// For the booleans of the region, whether they are false in a lane that passed the branch with a false guard.
    within: &'a mut PerValue<bool>,
}

impl<'a> Region<'a> {
    /// `values` are the region's, in order. `within` is scratch space.
    pub(super) fn new(
        function: &'a Function,
        region_of: &'a [BlockId],
        branch: BlockId,
        guard: Value,
        values: &[Value],
        within: &'a mut PerValue<bool>,
    ) -> Self {
        const SWEEPS: usize = 16;
        let booleans = || values.iter().copied().filter(|&value| function[value].ty == Type::Bool);
        // Assume that every boolean lies within the guard, and strike those that cannot be shown to.
        booleans().for_each(|value| within[value] = true);
        let region = Self { function, region_of, branch, guard, within };
        for _ in 0..SWEEPS {
            let mut changed = false;
            for value in booleans() {
                if region.within[value] && !region.derives(value, function[value].block(), DEPTH) {
                    (region.within[value], changed) = (false, true);
                }
            }
            if !changed {
                return region;
            }
        }
        booleans().for_each(|value| region.within[value] = false);
        region
    }

    pub(super) fn contains(&self, block: BlockId) -> bool {
        self.region_of[block] == self.branch
    }

    fn makes(&self, value: Value) -> bool {
        !self.function[value].op.floats() && self.contains(self.function[value].block())
    }

    /// What a phi takes from the branch and the region, which is all that a lane past the branch can bring.
    pub(super) fn incoming(&self, phi: Value) -> impl Iterator<Item = (BlockId, Value)> {
        let edges = self.function.blocks[self.function[phi].block()].predecessors.iter().zip(self.function.args(phi));
        edges.map(|(&from, &arg)| (from, arg)).filter(|&(from, _)| from == self.branch || self.contains(from))
    }

    /// Whether a boolean, used in the block `at`, is false wherever the guard was.
    fn lies_within(&self, value: Value, at: BlockId, depth: u32) -> bool {
        let (node, has_branch) = (&self.function[value], self.branch < self.function.blocks.len());
        // In a loop, what was made before the branch is seen after it as it was, not as the next turn makes it.
        let earlier = !self.makes(value)
            || has_branch && at > self.branch && self.function.dominators.contains(node.block(), self.branch);
        match node.op {
            Op::Const(0) | Op::Undef => true,
            _ if !earlier => self.within[value],
            _ if value == self.guard => true,
            Op::Phi => false,
            _ => depth > 0 && self.derives(value, JUST_AFTER, depth - 1),
        }
    }

    fn derives(&self, value: Value, at: BlockId, depth: u32) -> bool {
        let within = |&arg: &Value| self.lies_within(arg, at, depth);
        match self.function.parts(value) {
            (Op::Alu(Alu::And), args) => args.iter().any(within),
            (Op::Alu(Alu::Or | Alu::Xor), args) | (Op::Alu(Alu::Select), [_, args @ ..]) => args.iter().all(within),
            // Whole quads are kept together where that matters.
            (Op::QuadVote, args) => args.iter().all(within),
            (Op::Phi, _) => self
                .incoming(value)
                .all(|(from, arg)| self.lies_within(arg, if from == self.branch { JUST_AFTER } else { from }, depth)),
            _ => false,
        }
    }

    fn is_off(&self, active: Value, user: Value) -> bool {
        self.lies_within(active, self.function[user].block(), DEPTH)
    }

    /// Whether no effect is for a lane whose guard is false, and a loop keeps such a lane's guard false.
    pub(super) fn confines_effects(&self, values: &[Value]) -> bool {
        (!self.makes(self.guard) || self.within[self.guard])
            && values.iter().all(|&value| match self.function.parts(value) {
                (Op::Demote, _) => true,
                // Registers are spilled in all lanes, and no other lane sees that.
                (Op::Memory(access), _) if access.space == Space::Scratch => true,
                (op, &[active, ..]) if op.has_effect() => self.is_off(active, value),
                _ => true,
            })
    }

    /// Whether, in a lane whose guard is false, all these values are one and the same that the region leaves alone.
    pub(super) fn preserves(&self, mut pending: Vec<Value>, budget: &mut usize) -> bool {
        let function = self.function;
        let negates_off = |mask: Value, user| matches!(function.parts(mask), (Op::Alu(Alu::Not), &[inner]) if self.is_off(inner, user));
        // What the values come to: `None` stands for false.
        let (mut seen, mut sources, mut carried) = (FxHashSet::default(), FxHashSet::default(), false);
        while let Some(value) = pending.pop() {
            *budget = budget.saturating_sub(1);
            let at = if self.contains(self.branch) { JUST_AFTER } else { function[value].block() };
            match function.parts(value) {
                _ if *budget == 0 => return false,
                _ if !seen.insert(value) => {}
                (Op::Undef, _) => {}
                _ if function[value].ty == Type::Bool && self.lies_within(value, at, DEPTH) => _ = sources.insert(None),
                (Op::Wave(Wave::Merge), &[active, _, old]) if self.is_off(active, value) => pending.push(old),
                (Op::Alu(Alu::Or | Alu::Xor), &[a, b]) if function[a].ty == Type::Bool && self.is_off(a, value) => {
                    pending.push(b)
                }
                (Op::Alu(Alu::Or | Alu::Xor), &[a, b]) if function[a].ty == Type::Bool && self.is_off(b, value) => {
                    pending.push(a)
                }
                (Op::Alu(Alu::And), &[a, b]) if function[a].ty == Type::Bool && negates_off(a, value) => {
                    pending.push(b)
                }
                (Op::Alu(Alu::And), &[a, b]) if function[a].ty == Type::Bool && negates_off(b, value) => {
                    pending.push(a)
                }
                (Op::Phi, _) if self.makes(value) => {
                    carried |= self.contains(self.branch)
                        && function.dominators.contains(function[value].block(), self.branch);
                    pending.extend(self.incoming(value).map(|(_, arg)| arg));
                }
                _ if self.is_invariant(value, DEPTH) => _ = sources.insert(Some(value)),
                _ => return false,
            }
        }
        sources.len() + usize::from(carried) <= 1
    }

    /// Whether a value is the same whenever a lane leaves.
    fn is_invariant(&self, value: Value, depth: u32) -> bool {
        let (op, args) = self.function.parts(value);
        !self.makes(value)
            || depth > 0 && op.is_pure() && op != Op::Vote && args.iter().all(|&arg| self.is_invariant(arg, depth - 1))
    }
}
