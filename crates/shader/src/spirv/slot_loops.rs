//! Writes a run of per-lane code once, in a loop over the slots, rather than once for each slot.
//!
//! A driver for the CPU expands each memory access into a branch for each invocation, and its compile time grows
//! faster than the code. With eight slots, a short geometry shader would take it ten seconds.

use rustc_hash::FxHashMap;
use setebos_rdna2::micro::Space;
use spirv::{LoopControl, Op as Spv};

use super::{Emitted, Emitter, Id, Scalar};
use crate::ir::{BlockId, Function, Op, PerValue, Value};

/// A run with no access to memory is looped only from this length.
const LONG_RUN: usize = 48;

/// How often each value is used.
pub(super) fn count_uses(function: &Function, live: &PerValue<bool>) -> PerValue<u32> {
    let mut uses = function.table(0);
    let args = function.values().filter(|&value| live[value]).flat_map(|value| function.args(value).iter().copied());
    args.chain(function.blocks.iter().filter_map(|block| block.exit.condition())).for_each(|arg| uses[arg] += 1);
    uses
}

/// Whether a slot's result needs no other slot, nor the slot's number.
fn is_local(op: Op) -> bool {
    match op {
        Op::Memory(access) => access.space != Space::Scratch,
        _ => matches!(op, Op::Alu(_) | Op::Extract(_) | Op::Fetch | Op::Texture(_) | Op::PageMiss),
    }
}

impl Emitter<'_> {
    pub(super) fn block_in_loops(&mut self, block: BlockId, uses: &PerValue<u32>) {
        let (function, mut run, mut loaded) = (self.function, Vec::new(), false);
        for value in function.blocks[block].values() {
            let (node, args) = (function[value], function.args(value));
            if !self.live[value] || node.op.floats() || self.first_slot[value].is_some() {
                continue;
            } else if node.varying && is_local(node.op) {
                // Every lane's load comes before any lane's later store, as on the guest.
                if node.op.has_effect() && node.op != Op::PageMiss && std::mem::take(&mut loaded) {
                    self.run(&std::mem::take(&mut run), uses);
                }
                loaded |= matches!(node.op, Op::Memory(_) | Op::Texture(_)) && !node.op.has_effect();
                run.push(value);
                continue;
            }
            // What does not depend on the run may as well come before it.
            if !node.op.is_pure() || args.iter().any(|arg| run.binary_search(arg).is_ok()) {
                self.run(&std::mem::take(&mut run), uses);
            }
            self.define(value);
        }
        self.run(&run, uses);
    }

    fn run(&mut self, run: &[Value], uses: &PerValue<u32>) {
        let function = self.function;
        if run.len() < LONG_RUN && run.iter().all(|&value| matches!(function[value].op, Op::Alu(_) | Op::Extract(_))) {
            return run.iter().for_each(|&value| self.define(value));
        }
        let (mut inner_uses, mut inputs) = (FxHashMap::<Value, u32>::default(), Vec::new());
        for &arg in run.iter().flat_map(|&value| function.args(value)).filter(|&&arg| function[arg].varying) {
            let count = inner_uses.entry(arg).or_default();
            if *count == 0 && run.binary_search(&arg).is_err() && function.known(arg).is_none() {
                let slots: Vec<_> = (0..self.slots).map(|slot| self.natural(arg, slot)).collect();
                inputs.push((arg, self.first_slot[arg], slots));
            }
            *count += 1;
        }

        let [top, body, latch, merge, next] = [(); 5].map(|()| self.writer.id());
        let (before, zero) = (self.writer.label, self.writer.word(0));
        self.writer.flow_to(top);
        let slot = self.writer.make(Spv::Phi, Scalar::U32, &[zero, before, next, latch]);
        self.writer.statement(Spv::LoopMerge, &[merge, latch, LoopControl::DONT_UNROLL.bits()]);
        self.writer.flow_to(body);
        let turns: Vec<Id> = (0..self.slots).map(|number| self.is_word(slot, number)).collect();
        for (input, _, slots) in &inputs {
            let choose = |chosen: Emitted, (&turn, &own): (&Id, &Emitted)| self.choose(turn, own, chosen.id);
            let chosen = turns.iter().zip(slots).skip(1).fold(slots[0], choose);
            self.stand_for(*input, &[chosen]);
        }
        let mut outputs = Vec::new();
        for &value in run {
            let Some(result) = self.compute(value, 0) else { continue };
            self.stand_for(value, &[result]);
            if uses[value] > inner_uses.get(&value).copied().unwrap_or(0) {
                outputs.push((value, result));
            }
        }
        for (value, result) in outputs {
            let kept: Vec<_> = turns.iter().map(|&turn| self.keep(turn, result)).collect();
            self.stand_for(value, &kept);
        }
        self.writer.flow_to(latch);
        let (word, one) = (self.writer.scalar(Scalar::U32), self.writer.word(1));
        self.writer.statement(Spv::IAdd, &[word, next, slot, one]);
        let done = self.is_word(next, self.slots);
        self.writer.statement(Spv::BranchConditional, &[done, merge, top]);
        self.writer.begin(merge);
        inputs.into_iter().for_each(|(input, first, _)| self.first_slot[input] = first);
    }

    fn is_word(&mut self, value: Id, word: u32) -> Id {
        let word = self.writer.word(word);
        self.writer.make(Spv::IEqual, Scalar::Bool, &[value, word])
    }

    fn choose(&mut self, condition: Id, yes: Emitted, no: Id) -> Emitted {
        let ty = self.writer.vector(yes.scalar, yes.components.into());
        Emitted { id: self.writer.op(Spv::Select, ty, &[condition, yes.id, no]), ..yes }
    }

    fn stand_for(&mut self, value: Value, slots: &[Emitted]) {
        self.first_slot[value] = Some(self.emitted.len() as u32);
        self.emitted.extend(slots);
    }

    /// A variable that takes the result when it is one slot's turn.
    fn keep(&mut self, turn: Id, result: Emitted) -> Emitted {
        let variable = self.local(result.scalar, result.components.into());
        let ty = self.writer.vector(result.scalar, result.components.into());
        let old = self.writer.op(Spv::Load, ty, &[variable]);
        let new = self.choose(turn, result, old);
        self.writer.statement(Spv::Store, &[variable, new.id]);
        Emitted { id: variable, stored: true, ..result }
    }
}
