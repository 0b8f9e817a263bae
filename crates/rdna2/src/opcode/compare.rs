//! The rows of VOPC.

use super::{Compute, Family, Rows, VectorForm};
use crate::micro::Val;

const FLOAT: [(&str, Compute); 16] = [
    ("f", |x| x.a.boolean(false)),
    ("lt", |x| x.a.flt(x.b)),
    ("eq", |x| x.a.feq(x.b)),
    ("le", |x| x.a.fle(x.b)),
    ("gt", |x| x.b.flt(x.a)),
    ("lg", |x| x.a.flg(x.b)),
    ("ge", |x| x.b.fle(x.a)),
    ("o", |x| !(x.a.is_nan() | x.b.is_nan())),
    ("u", |x| x.a.is_nan() | x.b.is_nan()),
    ("nge", |x| !x.b.fle(x.a)),
    ("nlg", |x| !x.a.flg(x.b)),
    ("ngt", |x| !x.b.flt(x.a)),
    ("nle", |x| !x.a.fle(x.b)),
    ("neq", |x| !x.a.feq(x.b)),
    ("nlt", |x| !x.a.flt(x.b)),
    ("tru", |x| x.a.boolean(true)),
];

/// Each with its signed and its unsigned meaning.
const INTEGER: [(&str, Compute, Compute); 8] = [
    ("f", |x| x.a.boolean(false), |x| x.a.boolean(false)),
    ("lt", |x| x.a.slt(x.b), |x| x.a.ult(x.b)),
    ("eq", |x| x.a.eq(x.b), |x| x.a.eq(x.b)),
    ("le", |x| x.b.sge(x.a), |x| x.b.uge(x.a)),
    ("gt", |x| x.b.slt(x.a), |x| x.b.ult(x.a)),
    ("ne", |x| x.a.ne(x.b), |x| x.a.ne(x.b)),
    ("ge", |x| x.a.sge(x.b), |x| x.a.uge(x.b)),
    ("t", |x| x.a.boolean(true), |x| x.a.boolean(true)),
];

impl Rows {
    /// A comparison and, 16 slots on, its twin that writes EXEC.
    fn compare(&mut self, number: u16, test: &str, ty: &str, signature: &str, compute: Compute) {
        self.form(number, &format!("cmp_{test}_{ty}"), VectorForm::Compare { exec: false }, signature, compute);
        self.form(number + 16, &format!("cmpx_{test}_{ty}"), VectorForm::Compare { exec: true }, signature, compute);
    }
}

pub(super) fn rows(r: &mut Rows) {
    r.family = Family::Vopc;
    for (index, (test, compute)) in (0..).zip(FLOAT) {
        r.compare(index, test, "f32", "=ff", compute);
        r.compare(32 + index, test, "f64", "=dd", compute);
        r.compare(if index < 8 { 200 } else { 224 } + index, test, "f16", "=hh", compute);
    }
    for (index, (test, signed, unsigned)) in (0..).zip(INTEGER) {
        r.compare(128 + index, test, "i32", "=ii", signed);
        r.compare(160 + index, test, "i64", "=mm", signed);
        r.compare(192 + index, test, "u32", "=ii", unsigned);
        r.compare(224 + index, test, "u64", "=ll", unsigned);
        if (1..7).contains(&index) {
            r.compare(136 + index, test, "i16", "=tt", signed);
            r.compare(168 + index, test, "u16", "=ss", unsigned);
        }
    }
    r.compare(136, "class", "f32", "=fi", |x| class(x.a, x.b, 32, 23));
    r.compare(143, "class", "f16", "=ri", |x| class(x.a, x.b, 16, 10));
    r.compare(168, "class", "f64", "=di", |x| class(x.a, x.b, 64, 52));
}

/// Whether `classes` has the bit for the value: signalling NaN, quiet NaN, then from -infinity up to +infinity.
fn class<'m>(value: Val<'m>, classes: Val<'m>, width: u32, fraction: u32) -> Val<'m> {
    let magnitude = value.bits(0, width - 1);
    let infinity = ((1u64 << (width - 1)) - 1) >> fraction << fraction;
    let negative = value.bit(width - 1);
    let signed = |step: u32| negative.select(classes.bit(5 - step), classes.bit(6 + step));
    let nan = value.bit(fraction - 1).select(classes.bit(1), classes.bit(0));
    let small = magnitude.eq(0).select(signed(0), signed(1));
    let finite = magnitude.ult(1u64 << fraction).select(small, signed(2));
    magnitude.ult(infinity).select(finite, magnitude.eq(infinity).select(signed(3), nan))
}
