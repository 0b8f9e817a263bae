//! Finds every target that an indirect jump may have, from the IR that computes it: a choice among functions, or an
//! entry of a table at a bounded index.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use setebos_rdna2::micro::{Alu, Space, Wave};

use super::code::Code;
use crate::ir::{Function, Input, Op, Value};
use crate::limits::MAX_TARGETS;

/// How many operations may lie between a choice and the jump.
const DEPTH: u32 = 24;

type Values = BTreeSet<u64>;

pub(super) struct Choices<'a, 'c> {
    pub function: &'a Function,
    pub code: &'a mut Code<'c>,
    pub user_data: &'a [u32],
    /// One bit for each dword of that which was looked at.
    pub user_data_used: u64,
    /// How many more nodes may be looked at.
    pub budget: &'a mut usize,
}

impl Choices<'_, '_> {
    /// The addresses that a pair of dwords may be, among others perhaps, and at which there is an instruction.
    pub(super) fn targets(&mut self, [low, high]: [Value; 2]) -> Option<Values> {
        let (lows, highs) = (self.values(low, DEPTH)?, self.values(high, DEPTH)?);
        let addresses = lows.iter().flat_map(|low| highs.iter().map(move |high| low & !3 | (high & 0xffff) << 32));
        // Only the low half is compared when the shader runs.
        let mut seen = FxHashSet::default();
        Some(
            addresses
                .filter(|&address| self.code.instruction(address).is_ok() && seen.insert(address as u32))
                .collect(),
        )
    }

    fn values(&mut self, value: Value, depth: u32) -> Option<Values> {
        let (mut found, mut seen, mut pending) = (Values::new(), FxHashSet::default(), vec![value]);
        while let Some(value) = pending.pop() {
            *self.budget = self.budget.checked_sub(1)?;
            match self.function.parts(value) {
                _ if !seen.insert(value) => {}
                (Op::Undef, _) => {}
                (Op::Phi, passed)
                | (Op::Alu(Alu::Select) | Op::Wave(Wave::Merge | Wave::Under), [_, passed @ ..])
                | (Op::Wave(Wave::ReadFirstLane | Wave::ReadLane | Wave::WriteLane), [passed @ .., _]) => {
                    pending.extend(passed);
                }
                _ => found.append(&mut self.computed(value, depth.checked_sub(1)?).or_else(|| self.bounded(value))?),
            }
        }
        (found.len() <= MAX_TARGETS).then_some(found)
    }

    /// Every value of a small index.
    fn bounded(&self, value: Value) -> Option<Values> {
        let function = self.function;
        let (range, step) = match function[value].ty.ones() {
            1 => (0..=1, 1),
            0xffff_ffff => (function.range(value, 1024), function.alignment(value)),
            _ => return None,
        };
        let (first, last) = (range.start() / step, range.end() / step);
        (((last - first) as usize) < MAX_TARGETS).then(|| (first..=last).map(|index| u64::from(index * step)).collect())
    }

    fn computed(&mut self, value: Value, depth: u32) -> Option<Values> {
        let function = self.function;
        match function.parts(value) {
            (Op::Const(bits), _) => Some([bits].into()),
            (Op::Input(Input::CodeAddress), _) => Some([self.code.entry.0].into()),
            // An index in the user data would make a program for each of its values.
            (Op::Alu(Alu::And | Alu::UMin), &[index, _])
                if matches!(function[index].op, Op::Input(_)) && self.bounded(value).is_some() =>
            {
                None
            }
            (Op::Input(Input::UserData(index)), _) => {
                self.user_data_used |= 1 << index;
                Some([u64::from(*self.user_data.get(usize::from(index))?)].into())
            }
            (Op::Alu(alu), &[a, ref rest @ ..]) if rest.len() < 2 => {
                let first = self.values(a, depth)?;
                let second = rest.first().map_or(Some([0].into()), |&b| self.values(b, depth))?;
                *self.budget = self.budget.checked_sub(first.len() * second.len())?;
                let ty = function[a].ty;
                Some(first.iter().flat_map(|&a| second.iter().map(move |&b| alu.evaluate(ty, [a, b, 0]))).collect())
            }
            (Op::Extract(index), &[load]) => match function.parts(load) {
                (op @ Op::Memory(access), &[_, address]) if op.is_pure() && access.space == Space::Global => {
                    let addresses = self.values(address, depth)?.into_iter();
                    let words = addresses.filter_map(|at| self.code.data((at & !3).wrapping_add(4 * u64::from(index))));
                    Some(words.map(u64::from).collect())
                }
                _ => None,
            },
            _ => None,
        }
    }
}
