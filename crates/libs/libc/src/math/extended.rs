//! The functions of `long double` whose results are exact, or rounded once.

use std::cmp::Ordering;
use std::num::FpCategory;

use rustc_apfloat::ieee::{Double, Single, X87DoubleExtended};
use rustc_apfloat::{Category, Float, FloatConvert, Round, Status};
use setebos_abi::{LongDouble, Ptr, Str, export};

use super::{both, class};
use crate::LIBRARY;
use crate::error::Checked;
use crate::number::{Parsed, parse_real};

pub type Extended = X87DoubleExtended;

pub fn unpack(x: LongDouble) -> Extended {
    Extended::from_bits(u128::from(x.sign_exponent) << 64 | u128::from(x.significand))
}

pub fn pack(x: Extended) -> LongDouble {
    LongDouble { significand: x.to_bits() as u64, sign_exponent: (x.to_bits() >> 64) as u16, padding: [0; 6] }
}

pub fn widen(x: f64) -> Extended {
    Double::from_bits(x.to_bits().into()).convert(&mut false).value
}

pub fn narrow(x: Extended, round: Round) -> f64 {
    let double: Double = x.convert_r(round, &mut false).value;
    f64::from_bits(double.to_bits() as u64)
}

/// A `long double` is written as a `double` is.
pub fn parse(text: &[u8]) -> Parsed<LongDouble> {
    let Parsed { value, length, .. } = parse_real::<f64>(text);
    let mut number = String::from_utf8_lossy(&text[..length]).trim_start().to_ascii_lowercase();
    if number.contains("0x") && !number.contains('p') {
        number += "p0";
    }
    let parsed = Extended::from_str_r(&number, Round::NearestTiesToEven).ok().filter(|_| !value.is_nan());
    let out_of_range = parsed.is_some_and(|it| it.status.intersects(Status::OVERFLOW | Status::UNDERFLOW));
    Parsed { value: pack(parsed.map_or(widen(value), |it| it.value)), length, out_of_range }
}

/// Declares functions whose arguments and result are all `long double`. The bodies work in `Extended`.
macro_rules! functions {
    ($($name:ident($($argument:ident),*) $body:block)*) => {$(
        #[export]
        fn $name($($argument: LongDouble),*) -> LongDouble {
            $(let $argument = unpack($argument);)*
            let result: Extended = $body;
            pack(result)
        }
    )*};
}

pub(super) use functions;

functions! {
    ceill(x) { x.round_to_integral(Round::TowardPositive).value }
    floorl(x) { x.round_to_integral(Round::TowardNegative).value }
    truncl(x) { x.round_to_integral(Round::TowardZero).value }
    roundl(x) { x.round_to_integral(Round::NearestTiesToAway).value }
    rintl(x) { x.round_to_integral(Round::NearestTiesToEven).value }
    nearbyintl(x) { x.round_to_integral(Round::NearestTiesToEven).value }
    fmodl(x, y) { x.c_fmod(y).value }
    remainderl(x, y) { x.ieee_rem(y).value }
    logbl(x) { widen(if x.is_finite_non_zero() { x.ilogb().into() } else { narrow(x, Round::TowardZero).abs().ln() }) }
    fabsl(x) { x.abs() }
    copysignl(x, sign) { x.copy_sign(sign) }
    nextafterl(x, towards) { next(x, x.partial_cmp(&towards), towards.is_negative()) }
    nexttowardl(x, towards) { next(x, x.partial_cmp(&towards), towards.is_negative()) }
    fdiml(x, y) { if x <= y { Extended::ZERO } else { (x - y).value } }
    fmaxl(x, y) { x.max(y) }
    fminl(x, y) { x.min(y) }
    fmal(x, y, z) { x.mul_add(y, z).value }
}

/// The neighbour of `x` towards a number with that sign, to which it stands in that order.
fn next<T: Float>(x: T, order: Option<Ordering>, negative: bool) -> T {
    match order {
        Some(Ordering::Less) => x.next_up().value,
        Some(Ordering::Greater) => x.next_down().value,
        Some(Ordering::Equal) if negative => -x.abs(),
        Some(Ordering::Equal) => x.abs(),
        None => T::NAN,
    }
}

#[export]
fn nexttoward(x: f64, towards: LongDouble) -> f64 {
    let (order, negative) = (widen(x).partial_cmp(&unpack(towards)), unpack(towards).is_negative());
    f64::from_bits(next(Double::from_bits(x.to_bits().into()), order, negative).to_bits() as u64)
}

#[export]
fn nexttowardf(x: f32, towards: LongDouble) -> f32 {
    let (order, negative) = (widen(x.into()).partial_cmp(&unpack(towards)), unpack(towards).is_negative());
    f32::from_bits(next(Single::from_bits(x.to_bits().into()), order, negative).to_bits() as u32)
}

fn integer(x: Extended, round: Round) -> i64 {
    x.to_i128_r(64, round, &mut false).value as i64
}

#[export(also = "llroundl")]
fn lroundl(x: LongDouble) -> i64 {
    integer(unpack(x), Round::NearestTiesToAway)
}

#[export(also = "llrintl")]
fn lrintl(x: LongDouble) -> i64 {
    integer(unpack(x), Round::NearestTiesToEven)
}

/// The quotient has its three lowest bits.
#[export]
fn remquol(x: LongDouble, y: LongDouble, quotient: Ptr<i32>) -> Checked<LongDouble> {
    let (x, y) = (unpack(x), unpack(y));
    let (remainder, last_eight) = (x.ieee_rem(y).value, x.c_fmod(y.scalbn(3)).value);
    let low = ((last_eight / y).value - (remainder / y).value).value;
    both((pack(remainder), integer(low, Round::NearestTiesToEven) as i32 % 8), quotient)
}

#[export]
fn frexpl(x: LongDouble, exponent: Ptr<i32>) -> Checked<LongDouble> {
    let mut power = 0;
    let fraction = unpack(x).frexp(&mut power);
    both((pack(fraction), if fraction.is_finite() { power } else { 0 }), exponent)
}

#[export]
fn modfl(x: LongDouble, whole: Ptr<LongDouble>) -> Checked<LongDouble> {
    let fraction = if unpack(x).is_infinite() { Extended::ZERO } else { (unpack(x) - unpack(truncl(x))).value };
    both((pack(fraction.copy_sign(unpack(x))), truncl(x)), whole)
}

#[export(also = "ldexpl")]
fn scalbnl(x: LongDouble, exponent: i32) -> LongDouble {
    scalblnl(x, exponent.into())
}

#[export]
fn scalblnl(x: LongDouble, exponent: i64) -> LongDouble {
    pack(unpack(x).scalbn(exponent.clamp(-0x10000, 0x10000) as i32))
}

#[export]
fn ilogbl(x: LongDouble) -> i32 {
    match unpack(x).category() {
        Category::Normal => unpack(x).ilogb(),
        Category::Zero => -i32::MAX,
        Category::Infinity | Category::NaN => i32::MAX,
    }
}

#[export]
fn nanl(_payload: Str) -> LongDouble {
    pack(Extended::NAN)
}

#[export]
fn __fpclassifyl(x: LongDouble) -> i32 {
    class(match unpack(x).category() {
        Category::Normal if unpack(x).is_denormal() => FpCategory::Subnormal,
        Category::Normal => FpCategory::Normal,
        Category::Zero => FpCategory::Zero,
        Category::Infinity => FpCategory::Infinite,
        Category::NaN => FpCategory::Nan,
    })
}

macro_rules! predicates {
    ($($name:ident $method:ident;)*) => {$(
        #[export]
        fn $name(x: LongDouble) -> bool {
            unpack(x).$method()
        }
    )*};
}

predicates! {
    __isnanl is_nan;
    __isinfl is_infinite;
    __isfinitel is_finite;
    __isnormall is_normal;
    __signbitl is_negative;
}
