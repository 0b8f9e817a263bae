//! Numbers of three times a `long double`'s precision, in which its functions are worked out.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Neg, Sub};

use astro_float_num::{BigFloat, Consts, RoundingMode, Sign};
use rustc_apfloat::Float;

use super::extended::Extended;

const BITS: usize = 192;
/// To round correctly may take without end. The spare bits do nearly as well.
const ROUNDING: RoundingMode = RoundingMode::None;

#[derive(Clone, PartialEq, PartialOrd)]
pub struct Wide(BigFloat);

fn with_constants(work: impl FnOnce(&mut Consts) -> BigFloat) -> Wide {
    thread_local!(static CONSTANTS: RefCell<Option<Consts>> = RefCell::new(Consts::new().ok()));
    Wide(CONSTANTS.with_borrow_mut(|constants| constants.as_mut().map_or(BigFloat::nan(None), work)))
}

macro_rules! functions {
    ($($name:ident)*) => {$(
        pub fn $name(&self) -> Self {
            with_constants(|constants| self.0.$name(BITS, ROUNDING, constants))
        }
    )*};
}

impl Wide {
    functions!(acos asin atan cos sin tan acosh asinh atanh ln log2 log10);

    /// `x` is finite, and not zero.
    pub fn new(x: Extended) -> Self {
        let (significand, sign) = (x.to_bits() as u64, if x.is_negative() { Sign::Neg } else { Sign::Pos });
        Self(BigFloat::from_words(&[0, 0, significand << significand.leading_zeros()], sign, x.ilogb() + 1))
    }

    /// The nearest `long double`, unless this is infinite or no number.
    pub fn round(&self) -> Option<Extended> {
        let (words, _, sign, exponent, _) = self.0.as_raw_parts()?;
        let top = words.iter().rev().take(2).zip([64, 0]).map(|(&word, shift)| u128::from(word) << shift).sum();
        let magnitude = Extended::from_u128(top).value.scalbn(exponent.saturating_sub(128));
        Some(if sign == Sign::Neg && top != 0 { -magnitude } else { magnitude })
    }

    pub fn pi() -> Self {
        with_constants(|constants| constants.pi(BITS, ROUNDING))
    }

    /// Stops growing and shrinking once it is far beyond the range of a `long double`.
    pub fn exp(&self) -> Self {
        let power = self.0.clamp(&Self::from(-1e5).0, &Self::from(1e5).0);
        with_constants(|constants| power.exp(BITS, ROUNDING, constants))
    }

    pub fn sqrt(&self) -> Self {
        Self(self.0.sqrt(BITS, ROUNDING))
    }

    pub fn cbrt(&self) -> Self {
        Self(self.0.cbrt(BITS, ROUNDING))
    }

    pub fn abs(&self) -> Self {
        Self(self.0.abs())
    }

    /// Less than one, and of the same sign.
    pub fn fraction(&self) -> Self {
        Self(self.0.fract())
    }

    /// The least power of two that is greater in magnitude.
    pub fn power(&self) -> i32 {
        self.0.exponent().filter(|_| !self.0.is_zero()).unwrap_or(i32::MIN)
    }
}

impl From<f64> for Wide {
    fn from(x: f64) -> Self {
        Self(BigFloat::from_f64(x, BITS))
    }
}

impl From<&Wide> for Wide {
    fn from(x: &Wide) -> Self {
        x.clone()
    }
}

impl Neg for Wide {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident;)*) => {$(
        impl<T: Into<Wide>> $operator<T> for &Wide {
            type Output = Wide;

            fn $method(self, other: T) -> Wide {
                Wide(self.0.$method(&other.into().0, BITS, ROUNDING))
            }
        }

        impl<T: Into<Wide>> $operator<T> for Wide {
            type Output = Wide;

            fn $method(self, other: T) -> Wide {
                (&self).$method(other)
            }
        }
    )*};
}

operators! {
    Add add;
    Sub sub;
    Mul mul;
    Div div;
}
