//! The directed rounding modes, over a machine that rounds to nearest even.
//!
//! Each result is the nearest one, moved by a step if its error points the way that the mode asks. Singles find that
//! error in double precision, and halves in single. The error of a double is lost if it underflows.

use super::Context;
use super::float::{add_exactly, add_round_to_odd};
use crate::micro::{Register, Val};
use crate::opcode::Kind;

const UP: u32 = 1;
const DOWN: u32 = 2;

/// How results of one type are rounded. Halves are held as singles, rounded to odd until they are narrowed.
#[derive(Clone, Copy)]
pub(crate) struct Rounding<'m> {
    /// The field of MODE, unless it is known to say "to nearest".
    direction: Option<Val<'m>>,
    half: bool,
}

impl<'m> Rounding<'m> {
    pub(super) const NEAREST: Self = Self { direction: None, half: false };

    pub(super) fn of(context: Context<'m>, result: Option<Kind>) -> Self {
        let first = match result {
            Some(Kind::F32) => 0,
            Some(Kind::F16 | Kind::F64) => 2,
            _ => return Self::NEAREST,
        };
        let mode = context.read(Register::MODE);
        let nearest = mode.known().unwrap_or(!0) >> first & 3 == 0 || !(mode & 3 << first).possible();
        Self { direction: (!nearest).then(|| mode.bits(first, 2)), half: result == Some(Kind::F16) }
    }

    pub(crate) fn sum(self, a: Val<'m>, b: Val<'m>) -> Val<'m> {
        match self.direction {
            None => a.fadd(b),
            Some(direction) if a.width() == 64 => {
                let (sum, error) = add_exactly(a, b);
                signed_zero(direction, step(direction, sum, overflowed(sum, error, [a, b, b])), a, b)
            }
            Some(_) => self.fused(a, a.like(1.0), b),
        }
    }

    pub(crate) fn product(self, a: Val<'m>, b: Val<'m>) -> Val<'m> {
        let product = || a.fmul(b);
        match self.direction.filter(|_| !self.half) {
            None => product(),
            Some(direction) if a.width() == 64 => {
                step(direction, product(), overflowed(product(), a.fma(b, product().fneg()), [a, b, b]))
            }
            Some(_) => self.single(a.f64_from_f32().fmul(b.f64_from_f32())),
        }
    }

    /// `a × b + c`, rounded once.
    pub(crate) fn fused(self, a: Val<'m>, b: Val<'m>, c: Val<'m>) -> Val<'m> {
        let result = match self.direction {
            // The product of halves is exact.
            _ if self.half => add_round_to_odd(a.fmul(b), c),
            None => a.fma(b, c),
            Some(direction) if a.width() == 64 => {
                // Boldo and Muller's exact error of a fused multiply-add.
                let (nearest, product) = (a.fma(b, c), a.fmul(b));
                let (first, least) = add_exactly(c, a.fma(b, product.fneg()));
                let (second, rest) = add_exactly(product, first);
                let error = second.fsub(nearest).fadd(rest).fadd(least);
                step(direction, nearest, overflowed(nearest, error, [a, b, c]))
            }
            Some(_) => self.single(add_round_to_odd(a.f64_from_f32().fmul(b.f64_from_f32()), c.f64_from_f32())),
        };
        self.direction.map_or(result, |direction| signed_zero(direction, result, a ^ b, c))
    }

    /// `a × b + c`, rounded twice.
    pub(crate) fn unfused(self, a: Val<'m>, b: Val<'m>, c: Val<'m>) -> Val<'m> {
        if self.direction.is_none() { a.fmad(b, c) } else { self.sum(self.product(a, b), c) }
    }

    /// A double as a single.
    pub(crate) fn single(self, wide: Val<'m>) -> Val<'m> {
        let nearest = wide.f32_from_f64();
        self.direction.map_or(nearest, |direction| step(direction, nearest, wide.fsub(nearest.f64_from_f32())))
    }

    /// A single that the first closure rounds to nearest, and the second gives exactly as a double.
    pub(crate) fn converted(self, nearest: impl FnOnce() -> Val<'m>, exact: impl FnOnce() -> Val<'m>) -> Val<'m> {
        if self.direction.is_none() { nearest() } else { self.single(exact()) }
    }

    /// A single as the bits of a half.
    pub(super) fn narrowed(self, value: Val<'m>) -> Val<'m> {
        let nearest = value.f16_from_f32();
        let Some(direction) = self.direction else { return nearest };
        moved(direction, nearest, nearest.bit(15), value.fsub(nearest.f32_from_f16()))
    }
}

/// `error` is the exact result less the nearest.
fn step<'m>(direction: Val<'m>, nearest: Val<'m>, error: Val<'m>) -> Val<'m> {
    moved(direction, nearest, nearest.slt(0), error)
}

fn moved<'m>(direction: Val<'m>, nearest: Val<'m>, negative: Val<'m>, error: Val<'m>) -> Val<'m> {
    let (inexact, larger) = (error.flg(0.0), !(error.slt(0) ^ negative));
    let outwards = direction.eq(negative.select(DOWN, UP));
    let inwards = direction.ne(0) & !outwards;
    (inexact & larger & outwards).select(nearest + 1, (inexact & !larger & inwards).select(nearest - 1, nearest))
}

/// An infinity that finite operands gave lies beyond the exact result.
fn overflowed<'m>(nearest: Val<'m>, error: Val<'m>, operands: [Val<'m>; 3]) -> Val<'m> {
    let finite = |all: Val<'m>, operand: Val<'m>| all & operand.fabs().flt(f64::INFINITY);
    operands.into_iter().fold(nearest.fabs().feq(f64::INFINITY), finite).select(nearest.fneg(), error)
}

/// Rounding down, terms of unlike signs cancel to a negative zero.
fn signed_zero<'m>(direction: Val<'m>, sum: Val<'m>, a: Val<'m>, b: Val<'m>) -> Val<'m> {
    (direction.eq(DOWN) & sum.feq(0.0) & (a ^ b).slt(0)).select(-0.0, sum)
}
