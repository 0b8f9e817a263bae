//! How provenance passes through arithmetic.
//!
//! An address is a base plus offsets, and the base is the larger. So the terms of the larger operand come first, and
//! they are the ones that a full tag keeps.

use super::Tag;
use crate::alu::{Alu, distance, signed};

/// A mask that clears fewer low bits than this only aligns an address, which still comes from all its bytes.
const ALIGNMENT_BITS: u32 = 16;

/// Sets the tag of an operation's result.
#[inline(always)]
pub(crate) fn propagate(alu: Alu, bits: u8, values: [u64; 3], tags @ [a, b, c]: [&Tag; 3], result: &mut Tag) {
    result.reset(false);
    if a.has_terms() | b.has_terms() | c.has_terms() | a.unknown | b.unknown | c.unknown {
        combine(alu, bits, values, tags, result);
    }
}

#[inline]
fn combine(alu: Alu, bits: u8, values: [u64; 3], tags: [&Tag; 3], result: &mut Tag) {
    use Alu::*;
    let ([x, y, _], [a, b, _]) = (values, tags);
    // For an operation that commutes, the operand that has terms comes first.
    let ((_, tagged), (plain, other)) = if b.has_terms() { ((y, b), (x, a)) } else { ((x, a), (y, b)) };
    let decides = |value: u64| x == value && !a.unknown || y == value && !b.unknown;
    match alu {
        Select | SelectAddress => {
            *result = *tags[if x != 0 { 1 } else { 2 }];
            result.unknown |= a.unknown;
            return;
        }
        And if decides(0) => return,
        Or if bits == 1 && decides(1) => return,
        And if !other.has_terms() && plain != 0 => {
            let low = Some(plain.trailing_zeros()).filter(|&zeros| zeros >= ALIGNMENT_BITS).unwrap_or(0);
            result.absorb(tagged, low as u8..64 - plain.leading_zeros() as u8, 0);
        }
        Add | Or | Xor | And => {
            let is_first = signed(bits, x).unsigned_abs() >= signed(bits, y).unsigned_abs();
            let (larger, smaller) = if is_first || !b.has_terms() { (a, b) } else { (b, a) };
            *result = *larger;
            result.absorb(smaller, 0..bits, 0);
        }
        Sub | Offset => {
            *result = *a;
            result.absorb_indirectly(b);
        }
        Mul if !other.has_terms() && plain.is_power_of_two() => {
            result.absorb(tagged, 0..bits.saturating_sub(plain.ilog2() as u8), plain.ilog2() as i32);
        }
        Shl => result.absorb(a, 0..bits - distance(bits, y) as u8, distance(bits, y) as i32),
        Shr | Sar => result.absorb(a, 0..bits, -(distance(bits, y) as i32)),
        Truncate | SignExtend => result.absorb(a, 0..bits, 0),
        UMin | UMax | SMin | SMax => *result = *if alu.evaluate(bits, values) == x { a } else { b },
        Mul | UDiv | SDiv | URem | SRem | SMod | UMulHigh | SMulHigh | Reverse => {
            result.absorb_indirectly(a);
            result.absorb_indirectly(b);
        }
        _ => {}
    }
    result.unknown = a.unknown | b.unknown | tags[2].unknown;
}
