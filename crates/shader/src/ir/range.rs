//! What is known of an integer before the shader runs: its alignment and its range.

use std::ops::RangeInclusive;

use setebos_rdna2::micro::{Alu, Wave};
use smallvec::{SmallVec, smallvec};

use super::{Function, Input, Op, Value};

/// A value, and the mask of the lanes in which it matters, unless that is all.
pub(crate) type Way = (Option<Value>, Value);
type Ways = SmallVec<[Way; 4]>;

/// How far the rules look into their operands.
const DEPTH: u32 = 10;
/// How many values a search through phis looks at.
pub(crate) const MAX_WAYS: usize = 32;
const ANY: [u32; 2] = [0, u32::MAX];

impl Function {
    /// A power of two, at most 16, that an integer is known to be a multiple of in the lanes that are looked at.
    pub(crate) fn alignment(&self, value: Value) -> u32 {
        let (mut zeros, mut seen, mut pending) = (4, SmallVec::<[_; 16]>::new(), Ways::from_iter([(None, value)]));
        while let Some(way) = pending.pop().filter(|_| zeros > 0) {
            if seen.len() > MAX_WAYS {
                return 1;
            } else if !seen.contains(&way) {
                seen.push(way);
                match self.parts(way.1) {
                    (Op::Alu(Alu::Add | Alu::Sub), terms) => pending.extend(terms.iter().map(|&term| (way.0, term))),
                    _ if let Some(ways) = self.ways(way) => pending.extend(ways),
                    _ => zeros = zeros.min(self.trailing_zeros(way.1, DEPTH)),
                }
            }
        }
        1 << zeros
    }

    /// What a phi or a write under a mask may pass on to the lanes of a mask, each with the mask that it has there.
    pub(crate) fn ways(&self, (mask, value): Way) -> Option<Ways> {
        Some(match self.parts(value) {
            (Op::Wave(Wave::Under), &[active, inner]) => smallvec![(Some(active), inner)],
            (Op::Wave(Wave::Merge), &[active, new, old]) => {
                let written = self[old].op == Op::Undef || self.conjunct(mask, &|it| it == active, 4).is_some();
                [new, old].into_iter().take(2 - usize::from(written)).map(|way| (mask, way)).collect()
            }
            (Op::Phi, args @ [_, ..]) => {
                let block = self[value].block();
                let beside = self.conjunct(mask, &|it| self[it].op == Op::Phi && self[it].block() == block, 4);
                let earlier = self.conjunct(mask, &|it| self[it].block() < block, 4);
                let mask = |edge: usize| beside.and_then(|phi| self.args(phi).get(edge).copied()).or(earlier);
                args.iter().enumerate().map(|(edge, &arg)| (mask(edge), arg)).collect()
            }
            _ => return None,
        })
    }

    /// The first boolean that is `wanted` among those that hold wherever the mask does.
    fn conjunct(&self, mask: Option<Value>, wanted: &dyn Fn(Value) -> bool, depth: u32) -> Option<Value> {
        match self.parts(mask?) {
            _ if wanted(mask?) => mask,
            (Op::Alu(Alu::And), args) if depth > 0 => {
                args.iter().find_map(|&arg| self.conjunct(Some(arg), wanted, depth - 1))
            }
            _ => None,
        }
    }

    fn trailing_zeros(&self, value: Value, depth: u32) -> u32 {
        let of = |value| self.trailing_zeros(value, depth - 1);
        let least = |a, b| if let first @ 1.. = of(a) { first.min(of(b)) } else { 0 };
        let zeros = match self.parts(value) {
            (Op::Const(bits), _) => bits.trailing_zeros(),
            _ if depth == 0 => 0,
            (Op::Alu(Alu::Add | Alu::Sub | Alu::Or | Alu::Xor), &[a, b]) | (Op::Alu(Alu::Select), &[_, a, b]) => {
                least(a, b)
            }
            (Op::Alu(Alu::And), &[a, b]) => of(a).max(of(b)),
            (Op::Alu(Alu::Mul), &[a, b]) => of(a) + of(b),
            (Op::Alu(Alu::Shl), &[a, count]) => of(a) + self.known(count).map_or(0, |count| count as u32 & 31),
            (Op::Alu(Alu::Pack), &[low, _]) => of(low),
            _ => 0,
        };
        zeros.min(4)
    }

    /// The values that an unsigned dword may have in any lane, in a group whose waves have `lanes` lanes in all.
    pub(crate) fn range(&self, value: Value, lanes: u32) -> RangeInclusive<u32> {
        let [least, most] = self.bounds(value, lanes, DEPTH);
        least..=most
    }

    fn bounds(&self, value: Value, lanes: u32, depth: u32) -> [u32; 2] {
        let of = |value| self.bounds(value, lanes, depth - 1);
        let rising = |[a, b]: [[u32; 2]; 2], op: fn(u32, u32) -> Option<u32>| {
            op(a[0], b[0]).zip(op(a[1], b[1])).map_or(ANY, Into::into)
        };
        let constant = |value| self.known(value).map(|bits| bits as u32);
        match self.parts(value) {
            (Op::Const(bits), _) => [bits as u32; 2],
            (Op::Input(Input::LocalIndex), _) => [0, lanes - 1],
            (Op::Wave(Wave::LaneId), _) => [0, self.lanes() - 1],
            _ if depth == 0 => ANY,
            (Op::Wave(Wave::Under), &[_, inner]) => of(inner),
            (Op::Wave(Wave::Merge), &[_, new, old]) if self[old].op == Op::Undef => of(new),
            (Op::Alu(Alu::Select) | Op::Wave(Wave::Merge), &[_, a, b]) => {
                let (a, b) = (of(a), of(b));
                [a[0].min(b[0]), a[1].max(b[1])]
            }
            (Op::Alu(Alu::Sub), &[a, b]) if let Some(divisor @ 1..) = self.divisor(a, b) => [0, divisor - 1],
            (Op::Alu(alu), &[a, b]) => match (alu, constant(b)) {
                (Alu::Add, _) => rising([of(a), of(b)], u32::checked_add),
                (Alu::Mul, _) => rising([of(a), of(b)], u32::checked_mul),
                (Alu::Shl, Some(count)) => rising([of(a), [1 << (count & 31); 2]], u32::checked_mul),
                (Alu::Shr, Some(count)) => of(a).map(|bound| bound >> (count & 31)),
                (Alu::UDiv, Some(divisor @ 1..)) => of(a).map(|bound| bound / divisor),
                (Alu::Sub, _) => {
                    let [least, most] = of(b);
                    rising([of(a), [most, least]], u32::checked_sub)
                }
                (Alu::And | Alu::UMin, _) => [0, of(a)[1].min(of(b)[1])],
                (Alu::Or | Alu::Xor, _) => {
                    let (a, b) = (of(a), of(b));
                    let filled = u32::MAX.checked_shr((a[1] | b[1]).leading_zeros()).unwrap_or(0);
                    [if alu == Alu::Or { a[0].max(b[0]) } else { 0 }, filled.min(a[1].saturating_add(b[1]))]
                }
                _ => ANY,
            },
            _ => ANY,
        }
    }

    /// The constant, if `multiple` is `value` rounded down to a multiple of one.
    fn divisor(&self, value: Value, multiple: Value) -> Option<u32> {
        let (Op::Alu(Alu::Mul), &[quotient, factor]) = self.parts(multiple) else { return None };
        let divides = self.parts(quotient) == (Op::Alu(Alu::UDiv), &[value, factor]);
        self.known(factor).filter(|_| divides).map(|bits| bits as u32)
    }
}
