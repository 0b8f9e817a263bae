//! What is known of an integer before the shader runs: its alignment and its range.

use std::ops::RangeInclusive;

use setebos_rdna2::micro::{Alu, Wave};

use super::{Function, Input, Op, Type, Value};

/// How far the rules look into their operands.
const DEPTH: u32 = 10;
const ANY: [u32; 2] = [0, u32::MAX];

impl Function {
    /// A power of two, at most 16, that an integer is known to be a multiple of.
    pub(crate) fn alignment(&self, value: Value) -> u32 {
        1 << self.trailing_zeros(value, DEPTH)
    }

    fn trailing_zeros(&self, value: Value, depth: u32) -> u32 {
        let of = |value| self.trailing_zeros(value, depth - 1);
        let least = |a, b| if let first @ 1.. = of(a) { first.min(of(b)) } else { 0 };
        let zeros = match self.parts(value) {
            (Op::Const(bits), _) => bits.trailing_zeros(),
            (Op::Phi, _) => self[value].zeros.into(),
            _ if depth == 0 => 0,
            (Op::Wave(Wave::Merge), &[_, new, old]) if self[old].op == Op::Undef => of(new),
            (Op::Alu(Alu::Add | Alu::Sub | Alu::Or | Alu::Xor), &[a, b])
            | (Op::Alu(Alu::Select) | Op::Wave(Wave::Merge), &[_, a, b]) => least(a, b),
            (Op::Alu(Alu::And), &[a, b]) => of(a).max(of(b)),
            (Op::Alu(Alu::Mul), &[a, b]) => of(a) + of(b),
            (Op::Alu(Alu::Shl), &[a, count]) => of(a) + self.known(count).map_or(0, |count| count as u32 & 31),
            (Op::Alu(Alu::Pack), &[inner, _]) | (Op::Wave(Wave::Under), &[_, inner]) => of(inner),
            _ => 0,
        };
        zeros.min(4)
    }

    /// Finds the alignment of each phi, by assuming the most and lowering that until it holds.
    pub(crate) fn align_phis(&mut self) {
        const SWEEPS: usize = 8;
        let is_phi = |&value: &Value| self[value].op == Op::Phi && self[value].ty == Type::B32;
        let phis = &self.values().filter(is_phi).collect::<Vec<_>>();
        let set = |function: &mut Self, phi: Value, zeros| {
            std::mem::replace(&mut function.nodes[phi.0 as usize].zeros, zeros)
        };
        phis.iter().for_each(|&phi| _ = set(self, phi, 4));
        for _ in 0..SWEEPS {
            let mut changed = false;
            for &phi in phis {
                let zeros = self.args(phi).iter().fold(self[phi].zeros, |least, &arg| match least {
                    0 => 0,
                    _ => least.min(self.trailing_zeros(arg, DEPTH) as u8),
                });
                changed |= set(self, phi, zeros) != zeros;
            }
            if !changed {
                return;
            }
        }
        phis.iter().for_each(|&phi| _ = set(self, phi, 0));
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
