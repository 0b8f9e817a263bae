//! Floats of any width, held as their bits and computed as `f64`.
//!
//! A sum, product, quotient or root that is rounded first to `f64` and then to a narrower float is rounded correctly.

/// A binary floating-point format, without its sign.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub exponent: u8,
    pub mantissa: u8,
}

/// `FPRoundingMode`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rounding {
    Even,
    Zero,
    Up,
    Down,
}

impl Rounding {
    pub fn from_bits(bits: u64) -> Self {
        [Self::Even, Self::Zero, Self::Up, Self::Down][bits as usize & 3]
    }
}

impl Shape {
    pub fn of(bits: u8) -> Self {
        let exponent = match bits {
            64 => 11,
            32 => 8,
            _ => 5,
        };
        Self { exponent, mantissa: bits.max(16) - 1 - exponent }
    }

    pub fn bias(self) -> i64 {
        (1 << (self.exponent - 1)) - 1
    }

    pub fn infinity(self) -> u64 {
        ((1 << self.exponent) - 1) << self.mantissa
    }

    pub fn decode(self, bits: u64) -> f64 {
        let (exponent, fraction) = (bits & self.infinity(), bits & ((1 << self.mantissa) - 1));
        let least = 1 - self.bias() - i64::from(self.mantissa);
        match exponent {
            0 => scale(fraction as f64, least),
            _ if exponent == self.infinity() && fraction == 0 => f64::INFINITY,
            _ if exponent == self.infinity() => f64::NAN,
            _ => scale((fraction | 1 << self.mantissa) as f64, least + (exponent >> self.mantissa) as i64 - 1),
        }
    }

    /// Encodes a magnitude, which `round` takes to a whole number of units in the last place.
    pub fn encode(self, magnitude: f64, round: fn(f64) -> f64) -> u64 {
        if !magnitude.is_finite() {
            return self.infinity() | u64::from(magnitude.is_nan()) << (self.mantissa - 1);
        }
        let exponent = ((magnitude.to_bits() >> 52 & 0x7ff) as i64 - 1023).max(1 - self.bias());
        if exponent > self.bias() {
            return self.infinity() - 1 + round(0.75) as u64;
        }
        let units = round(scale(magnitude, i64::from(self.mantissa) - exponent)) as u64;
        (((exponent + self.bias() - 1) as u64) << self.mantissa) + units
    }
}

/// `value` × 2^`exponent`.
pub(crate) fn scale(value: f64, exponent: i64) -> f64 {
    let power = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    let exponent = exponent.clamp(-3000, 3000);
    // The largest step comes last, so that a result that is denormal is rounded once.
    let last = exponent.clamp(-1000, 1000);
    let middle = (exponent - last).clamp(-1000, 1000);
    value * power(exponent - last - middle) * power(middle) * power(last)
}

/// Splits a float into a mantissa from 0.5 to 1, and an exponent.
pub(crate) fn split(value: f64) -> (f64, i64) {
    if value == 0.0 || !value.is_finite() {
        return (value, 0);
    }
    let boost = if value.is_subnormal() { 64 } else { 0 };
    let exponent = (scale(value, boost).to_bits() >> 52 & 0x7ff) as i64 - 1022 - boost;
    (scale(value, -exponent), exponent)
}

#[inline(always)]
pub(crate) fn decode(bits: u8, value: u64) -> f64 {
    match bits {
        32 => f32::from_bits(value as u32).into(),
        64 => f64::from_bits(value),
        _ => Shape::of(16).decode(value).copysign(if value & 0x8000 == 0 { 1.0 } else { -1.0 }),
    }
}

#[inline(always)]
pub(crate) fn encode(bits: u8, value: f64) -> u64 {
    match bits {
        32 => (value as f32).to_bits().into(),
        64 => value.to_bits(),
        _ => round(16, value, Rounding::Even),
    }
}

pub(crate) fn round(bits: u8, value: f64, rounding: Rounding) -> u64 {
    let negative = value.is_sign_negative();
    let round = match (rounding, negative) {
        (Rounding::Even, _) => f64::round_ties_even,
        (Rounding::Zero, _) | (Rounding::Up, true) | (Rounding::Down, false) => f64::floor,
        _ => f64::ceil,
    };
    Shape::of(bits).encode(value.abs(), round) | u64::from(negative) << (bits - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_survives_a_round_trip() {
        for half in (0..=0xffff).filter(|half| half & 0x7fff <= 0x7c00) {
            assert_eq!(encode(16, decode(16, half)), half);
        }
    }

    #[test]
    fn rounding_agrees_with_the_processor() {
        for step in 0..20_000_u64 {
            let value = f64::from_bits(0x3600_0000_0000_0000 + step * 0x4321_1234_5679);
            assert_eq!(round(32, value, Rounding::Even), encode(32, value), "{value}");
            let [down, up] = [Rounding::Down, Rounding::Up].map(|rounding| round(32, value, rounding));
            assert!(decode(32, down) <= value && value <= decode(32, up) && up - down <= 1, "{value}");
        }
    }
}
