//! Mathematics: here in `float` and `double`, and below in `long double`. As on FreeBSD, nothing here sets `errno`.
//!
//! The `libm` crate has every function. The host's library serves for the commonest where it is the faster.

pub mod extended;
mod special;
mod transcendental;
mod wide;

use std::num::FpCategory;

use libm::Libm;
use setebos_abi::{Ptr, Str, export};

use crate::LIBRARY;
use crate::error::Checked;

/// Calls the host's function, by the first name, or on Windows the crate's, by the second. MinGW's use the x87, so they
/// take three to ten times as long, and lose the sine of a large angle.
macro_rules! fastest {
    ($host:ident | $portable:ident($($argument:expr),*)) => {
        if cfg!(windows) { Libm::<Real>::$portable($($argument),*) } else { Real::$host($($argument),*) }
    };
    ($name:ident $arguments:tt) => {
        fastest!($name | $name $arguments)
    };
}

/// Declares each function for both types. In a signature or a body, `Real` is the type.
macro_rules! functions {
    (mod $module:ident: $real:ty { $($function:item)* }) => {
        mod $module {
            use super::*;
            type Real = $real;

            /// Rounds as the thread's mode says, by way of a sum that has no room for a fraction.
            fn to_integer(x: Real) -> Real {
                let large = (1.0 / Real::EPSILON).copysign(x);
                if x.abs() < large.abs() { (std::hint::black_box(x + large) - large).copysign(x) } else { x }
            }

            $($function)*
        }
    };
    ($($double:ident $float:ident $parameters:tt -> $result:ty $body:block)*) => {
        functions!(mod double: f64 { $(#[export] fn $double $parameters -> $result $body)* });
        functions!(mod float: f32 { $(#[export] fn $float $parameters -> $result $body)* });
    };
}

functions! {
    acos acosf (x: Real) -> Real { fastest!(acos(x)) }
    asin asinf (x: Real) -> Real { fastest!(asin(x)) }
    atan atanf (x: Real) -> Real { fastest!(atan(x)) }
    atan2 atan2f (y: Real, x: Real) -> Real { fastest!(atan2(y, x)) }
    cos cosf (x: Real) -> Real { fastest!(cos(x)) }
    sin sinf (x: Real) -> Real { fastest!(sin(x)) }
    tan tanf (x: Real) -> Real { fastest!(tan(x)) }
    sincos sincosf (x: Real, sine: Ptr<Real>, cosine: Ptr<Real>) -> Checked { both(fastest!(sin_cos | sincos(x)), cosine).and_then(|it| sine.write(it)) }

    acosh acoshf (x: Real) -> Real { if x < 1.0 { Real::NAN } else { Libm::<Real>::acosh(x) } }
    asinh asinhf (x: Real) -> Real { Libm::<Real>::asinh(x) }
    atanh atanhf (x: Real) -> Real { Libm::<Real>::atanh(x) }
    cosh coshf (x: Real) -> Real { x.cosh() }
    sinh sinhf (x: Real) -> Real { x.sinh() }
    tanh tanhf (x: Real) -> Real { x.tanh() }

    exp expf (x: Real) -> Real { fastest!(exp(x)) }
    exp2 exp2f (x: Real) -> Real { fastest!(exp2(x)) }
    exp10 exp10f (x: Real) -> Real { fastest!(powf | pow(10.0, x)) }
    expm1 expm1f (x: Real) -> Real { fastest!(exp_m1 | expm1(x)) }
    log logf (x: Real) -> Real { fastest!(ln | log(x)) }
    log10 log10f (x: Real) -> Real { fastest!(log10(x)) }
    log1p log1pf (x: Real) -> Real { fastest!(ln_1p | log1p(x)) }
    log2 log2f (x: Real) -> Real { fastest!(log2(x)) }
    pow powf (x: Real, y: Real) -> Real { fastest!(powf | pow(x, y)) }
    sqrt sqrtf (x: Real) -> Real { x.sqrt() }
    cbrt cbrtf (x: Real) -> Real { x.cbrt() }
    hypot hypotf (x: Real, y: Real) -> Real { x.hypot(y) }

    erf erff (x: Real) -> Real { Libm::<Real>::erf(x) }
    erfc erfcf (x: Real) -> Real { Libm::<Real>::erfc(x) }
    lgamma lgammaf (x: Real) -> Real { Libm::<Real>::lgamma(x) }
    tgamma tgammaf (x: Real) -> Real { Libm::<Real>::tgamma(x) }
    j0 j0f (x: Real) -> Real { Libm::<Real>::j0(x) }
    j1 j1f (x: Real) -> Real { Libm::<Real>::j1(x) }
    y0 y0f (x: Real) -> Real { Libm::<Real>::y0(x) }
    y1 y1f (x: Real) -> Real { Libm::<Real>::y1(x) }

    ceil ceilf (x: Real) -> Real { fastest!(ceil(x)) }
    floor floorf (x: Real) -> Real { fastest!(floor(x)) }
    trunc truncf (x: Real) -> Real { fastest!(trunc(x)) }
    round roundf (x: Real) -> Real { x.round() }
    lround lroundf (x: Real) -> i64 { x.round() as i64 }
    llround llroundf (x: Real) -> i64 { x.round() as i64 }
    rint rintf (x: Real) -> Real { to_integer(x) }
    nearbyint nearbyintf (x: Real) -> Real { to_integer(x) }
    lrint lrintf (x: Real) -> i64 { to_integer(x) as i64 }
    llrint llrintf (x: Real) -> i64 { to_integer(x) as i64 }

    fmod fmodf (x: Real, y: Real) -> Real { x % y }
    remainder remainderf (x: Real, y: Real) -> Real { Libm::<Real>::remainder(x, y) }
    remquo remquof (x: Real, y: Real, quotient: Ptr<i32>) -> Checked<Real> { both(Libm::<Real>::remquo(x, y), quotient) }
    frexp frexpf (x: Real, exponent: Ptr<i32>) -> Checked<Real> { both(Libm::<Real>::frexp(x), exponent) }
    modf modff (x: Real, whole: Ptr<Real>) -> Checked<Real> { both(Libm::<Real>::modf(x), whole) }
    ldexp ldexpf (x: Real, exponent: i32) -> Real { Libm::<Real>::scalbn(x, exponent) }
    scalbn scalbnf (x: Real, exponent: i32) -> Real { Libm::<Real>::scalbn(x, exponent) }
    scalbln scalblnf (x: Real, exponent: i64) -> Real { Libm::<Real>::scalbn(x, exponent.clamp(-0x10000, 0x10000) as i32) }
    ilogb ilogbf (x: Real) -> i32 { if x.is_nan() { i32::MAX } else { Libm::<Real>::ilogb(x).max(-i32::MAX) } }
    logb logbf (x: Real) -> Real { if x.is_finite() && x != 0.0 { Libm::<Real>::ilogb(x) as Real } else { x.abs().ln() } }

    fabs fabsf (x: Real) -> Real { x.abs() }
    copysign copysignf (x: Real, sign: Real) -> Real { x.copysign(sign) }
    nan nanf (_payload: Str) -> Real { Real::NAN }
    nextafter nextafterf (x: Real, towards: Real) -> Real { Libm::<Real>::nextafter(x, towards) }
    fdim fdimf (x: Real, y: Real) -> Real { Libm::<Real>::fdim(x, y) }
    fmax fmaxf (x: Real, y: Real) -> Real { x.max(y) }
    fmin fminf (x: Real, y: Real) -> Real { x.min(y) }
    fma fmaf (x: Real, y: Real, z: Real) -> Real { Libm::<Real>::fma(x, y, z) }

    isnan isnanf (x: Real) -> bool { x.is_nan() }
    __isnan __isnanf (x: Real) -> bool { x.is_nan() }
    __isinf __isinff (x: Real) -> bool { x.is_infinite() }
    __isfinite __isfinitef (x: Real) -> bool { x.is_finite() }
    __isnormal __isnormalf (x: Real) -> bool { x.is_normal() }
    __signbit __signbitf (x: Real) -> bool { x.is_sign_negative() }
    __fpclassifyd __fpclassifyf (x: Real) -> i32 { class(x.classify()) }

    // What the console's headers turn `sin`, `cos`, `log`, `log10` and `log2` into.
    _Sin _FSin (x: Real, quarter_turns: u32) -> Real { (if quarter_turns & 1 == 0 { fastest!(sin(x)) } else { fastest!(cos(x)) }) * [1.0, -1.0][quarter_turns as usize >> 1 & 1] }
    _Log _FLog (x: Real, base: i32) -> Real { match base { 0 => fastest!(ln | log(x)), 1.. => fastest!(log10(x)), _ => fastest!(log2(x)) } }
}

/// Returns the first of a pair, and stores the second.
fn both<T, U: setebos_abi::Plain>((first, second): (T, U), out: Ptr<U>) -> Checked<T> {
    out.write(second).map(|()| first)
}

fn class(category: FpCategory) -> i32 {
    match category {
        FpCategory::Infinite => 1,
        FpCategory::Nan => 2,
        FpCategory::Normal => 4,
        FpCategory::Subnormal => 8,
        FpCategory::Zero => 16,
    }
}
