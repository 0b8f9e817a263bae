//! The functions of `long double` whose results are not exact.
//!
//! C gives zeros, infinities, poles and arguments outside a domain the same results in every type. So those come from
//! the function of `double`, and all else is worked out in [`Wide`].

use libm::Libm;
use rustc_apfloat::{Float, Round};
use setebos_abi::{LongDouble, Ptr, export};

use super::extended::{Extended, functions, narrow, pack, unpack, widen};
use super::special::{erf, erfc, log_gamma};
use super::wide::Wide;
use crate::LIBRARY;
use crate::error::Checked;

/// Below this power of two, a function that starts out as `x` does is `x` to the last bit.
const TINY: i32 = -70;

/// A `double` of the same class and sign, and on the same side of 1 and of every other small integer.
fn stand_in(x: Extended) -> f64 {
    let bits = narrow(x, Round::TowardZero).to_bits();
    f64::from_bits(bits | u64::from(x.is_finite() && widen(f64::from_bits(bits)) != x))
}

fn unary(x: Extended, double: fn(f64) -> f64, wide: fn(&Wide) -> Wide) -> Extended {
    let worked_out = x.is_finite_non_zero().then(|| wide(&Wide::new(x)).round());
    worked_out.flatten().unwrap_or_else(|| special(double(stand_in(x))))
}

/// The same, for a function whose slope at zero is 1.
fn from_zero(x: Extended, double: fn(f64) -> f64, wide: fn(&Wide) -> Wide) -> Extended {
    if x.is_finite() && x.ilogb() < TINY { x } else { unary(x, double, wide) }
}

/// A special result, with its full precision. All are whole numbers, or eighths of a turn.
fn special(result: f64) -> Extended {
    if result.is_finite() && result.fract() != 0.0 {
        let eighths = (result / std::f64::consts::FRAC_PI_4).round();
        (Wide::pi() * (eighths / 4.0)).round().unwrap_or(Extended::NAN)
    } else {
        widen(result)
    }
}

fn binary(x: Extended, y: Extended, double: fn(f64, f64) -> f64, wide: fn(&Wide, &Wide) -> Wide) -> Extended {
    let worked_out =
        (x.is_finite_non_zero() && y.is_finite_non_zero()).then(|| wide(&Wide::new(x), &Wide::new(y)).round());
    worked_out.flatten().unwrap_or_else(|| special(double(stand_in(x), stand_in(y))))
}

fn angle(y: &Wide, x: &Wide) -> Wide {
    let near = (y / x).atan();
    if *x > 0.0.into() { near } else { near + Wide::pi() * (y / y.abs()) }
}

fn power(x: Extended, y: Extended) -> Extended {
    if x.is_negative() && x.is_finite_non_zero() && !y.is_infinite() && !y.is_integer() {
        return Extended::NAN;
    }
    let magnitude = binary(x.abs(), y, f64::powf, |x, y| (x.ln() * y).exp());
    if x.is_negative() && y.is_integer() && !y.scalbn(-1).is_integer() { -magnitude } else { magnitude }
}

fn length(x: Extended, y: Extended) -> Extended {
    match (x.is_zero(), y.is_zero()) {
        (false, false) => binary(x, y, f64::hypot, |x, y| (x * x + y * y).sqrt()),
        _ => (x.abs() + y.abs()).value,
    }
}

fn gamma(x: &Wide) -> Wide {
    let (logarithm, sign) = log_gamma(x);
    if logarithm.round().is_some() { logarithm.exp() * sign } else { logarithm }
}

functions! {
    acosl(x) { unary(x, f64::acos, Wide::acos) }
    asinl(x) { from_zero(x, f64::asin, Wide::asin) }
    atanl(x) { from_zero(x, f64::atan, Wide::atan) }
    atan2l(y, x) { binary(y, x, f64::atan2, angle) }
    cosl(x) { unary(x, f64::cos, Wide::cos) }
    sinl(x) { from_zero(x, f64::sin, Wide::sin) }
    tanl(x) { from_zero(x, f64::tan, Wide::tan) }

    acoshl(x) { unary(x, f64::acosh, Wide::acosh) }
    asinhl(x) { from_zero(x, Libm::<f64>::asinh, Wide::asinh) }
    atanhl(x) { from_zero(x, Libm::<f64>::atanh, Wide::atanh) }
    coshl(x) { unary(x, f64::cosh, |x| (x.exp() + (-x.clone()).exp()) / 2.0) }
    sinhl(x) { from_zero(x, f64::sinh, |x| (x.exp() - (-x.clone()).exp()) / 2.0) }
    tanhl(x) { from_zero(x, f64::tanh, |x| Wide::from(-2.0) / ((x * 2.0).exp() + 1.0) + 1.0) }

    expl(x) { unary(x, f64::exp, Wide::exp) }
    exp2l(x) { power(widen(2.0), x) }
    exp10l(x) { power(widen(10.0), x) }
    expm1l(x) { from_zero(x, f64::exp_m1, |x| x.exp() - 1.0) }
    logl(x) { unary(x, f64::ln, Wide::ln) }
    log10l(x) { unary(x, f64::log10, Wide::log10) }
    log1pl(x) { from_zero(x, f64::ln_1p, |x| (x + 1.0).ln()) }
    log2l(x) { unary(x, f64::log2, Wide::log2) }
    powl(x, y) { power(x, y) }
    sqrtl(x) { unary(x, f64::sqrt, Wide::sqrt) }
    cbrtl(x) { unary(x, f64::cbrt, Wide::cbrt) }
    hypotl(x, y) { length(x, y) }

    erfl(x) { unary(x, Libm::<f64>::erf, erf) }
    erfcl(x) { unary(x, Libm::<f64>::erfc, erfc) }
    lgammal(x) { unary(x, |x| if x.is_nan() { x } else { f64::INFINITY }, |x| log_gamma(x).0) }
    tgammal(x) { unary(x, |x| if x < 0.0 { f64::NAN } else { Libm::<f64>::tgamma(x) }, gamma) }
}

#[export]
fn sincosl(x: LongDouble, sine: Ptr<LongDouble>, cosine: Ptr<LongDouble>) -> Checked {
    sine.write(sinl(x)).and(cosine.write(cosl(x)))
}
