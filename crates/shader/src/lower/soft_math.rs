//! Fused and transcendental arithmetic in software, for a device whose own is looser than the guest's.

use std::f64::consts::{LN_2, SQRT_2, TAU};

use setebos_rdna2::execute::float::{add_exactly, add_round_to_odd};
use setebos_rdna2::micro::{Alu, Val};

pub(super) fn fma<'m>(a: Val<'m>, b: Val<'m>, c: Val<'m>) -> Val<'m> {
    if a.width() == 32 {
        let [a, b, c] = [a, b, c].map(Val::f64_from_f32);
        return add_round_to_odd(a.fmul(b), c).f32_from_f64();
    }
    // Boldo and Melquiond's emulation, over Dekker's exact product. It is exact while no part leaves the normal range,
    // so very large and very small operands are scaled first.
    let size = a.fmul(b).fabs().fmax(c.fabs());
    let (tiny, huge) = (size.flt(2f64.powi(-800)), size.like(2f64.powi(800)).flt(size));
    let power =
        |exponent: i32| tiny.select(a.like(2f64.powi(exponent)), huge.select(a.like(2f64.powi(-exponent)), 1.0));
    let scale_a = a.fabs().flt(b.fabs()) ^ huge;
    let (x, y, z) = (scale_a.select(a, b).fmul(power(200)), scale_a.select(b, a), c.fmul(power(200)));
    let ((x_high, x_low), (y_high, y_low)) = (split(x), split(y));
    let product = x.fmul(y);
    let terms = [x_high.fmul(y_low), x_low.fmul(y_high), x_low.fmul(y_low)];
    let error = terms.into_iter().fold(x_high.fmul(y_high).fsub(product), Val::fadd);
    let (sum, rest) = add_exactly(z, product);
    let correction = add_round_to_odd(rest, error);
    let exact = correction.flg(0.0).select(sum.fadd(correction), sum);
    exact.fmul(power(-200))
}

/// Splits a double into two of 26 bits, by rounding its bits.
fn split(value: Val<'_>) -> (Val<'_>, Val<'_>) {
    let high = (value + (1u64 << 26)) & !((1u64 << 27) - 1);
    (high, value.fsub(high))
}

/// Rounds a double to an integer. Beside 2^52, the sum has no bit left for a fraction.
pub(super) fn whole(how: Alu, value: Val<'_>) -> Val<'_> {
    let (size, sign, large) = (value.fabs(), value & 1u64 << 63, 2f64.powi(52));
    let nearest = size.fadd(large).fsub(large);
    let (inwards, outwards) =
        (size.flt(nearest).select(nearest.fsub(1.0), nearest), nearest.flt(size).select(nearest.fadd(1.0), nearest));
    let rounded = match how {
        Alu::Trunc => inwards,
        Alu::Floor => sign.eq(0).select(inwards, outwards),
        Alu::Ceil => sign.eq(0).select(outwards, inwards),
        _ => nearest,
    };
    size.flt(large).select(rounded | sign, value)
}

fn polynomial<'m>(x: Val<'m>, terms: u32, coefficient: impl Fn(u32) -> f64) -> Val<'m> {
    (0..terms - 1).rev().fold(x.like(coefficient(terms - 1)), |sum, n| sum.fmul(x).fadd(coefficient(n)))
}

fn factorial(n: u32) -> f64 {
    (1..=n).map(f64::from).product()
}

pub(super) fn exp2(value: Val<'_>) -> Val<'_> {
    let limited = value.fclamp(-200.0, 200.0);
    let whole = limited.round_even();
    let fraction = limited.fsub(whole).f64_from_f32();
    let power = value.word(0).pack((whole.i32_from_float() + 1023) << 20);
    let result = polynomial(fraction, 10, |n| LN_2.powi(n as i32) / factorial(n)).fmul(power);
    value.is_nan().select(value, result.f32_from_f64())
}

pub(super) fn log2(value: Val<'_>) -> Val<'_> {
    let wide = value.f64_from_f32();
    let exponent = (wide.fmul(SQRT_2).high() >> 20) - 1023;
    let mantissa = wide.low().pack(wide.high() - (exponent << 20));
    let ratio = mantissa.fsub(1.0).fmul(mantissa.fadd(1.0).rcp());
    let series = polynomial(ratio.fmul(ratio), 7, |n| 2.0 / (LN_2 * f64::from(2 * n + 1))).fmul(ratio);
    let finite = series.fadd(exponent.f64_from_i32()).f32_from_f64();
    let positive = value.flt(f64::INFINITY).select(finite, value);
    value.feq(0.0).select(f64::NEG_INFINITY, value.flt(0.0).select(f64::NAN, positive))
}

/// From a double in turns to a single.
pub(super) fn sine(turns: Val<'_>) -> Val<'_> {
    let near = turns.feq(0.0).select(turns, turns.fsub(turns.round_even()));
    let half = near & 1u64 << 63 | 0.5;
    let angle = near.like(0.25).flt(near.fabs()).select(half.fsub(near), near).fmul(TAU);
    let series = polynomial(angle.fmul(angle), 8, |n| (-1f64).powi(n as i32) / factorial(2 * n + 1));
    series.fmul(angle).f32_from_f64()
}
