//! The formats of texels.

use std::str::FromStr;

use crate::Fault;
use crate::alu::{ones, signed};
use crate::float::{self, Shape};

/// An uncompressed format. As text it is such as `r32_uint`, `rgba8_srgb`, `rg11b10_float` or `rgb10a2_unorm`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Format {
    /// The width of each component, from the lowest bits up. One that is absent has 0.
    pub bits: [u8; 4],
    /// What they mean.
    pub number: NumberType,
}

/// What a component's bits mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are Vulkan's")]
pub enum NumberType {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Srgb,
    Float,
}

impl FromStr for Format {
    type Err = Fault;

    fn from_str(text: &str) -> Result<Self, Fault> {
        use NumberType::*;
        let parse = || {
            let (mut rest, number) = text.split_once('_')?;
            let numbers = [Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Srgb, Float];
            let number = numbers.into_iter().find(|it| format!("{it:?}").eq_ignore_ascii_case(number))?;
            let mut bits = [0; 4];
            for (width, letter) in bits.iter_mut().zip(['r', 'g', 'b', 'a']) {
                let Some(after) = rest.strip_prefix(letter) else { break };
                *width =
                    after.split(|it: char| !it.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()?;
                rest = after.trim_start_matches(|it: char| it.is_ascii_digit());
            }
            Some(Self { bits, number }).filter(|format| rest.is_empty() && format.is_valid())
        };
        parse().ok_or_else(|| Fault::Input(format!("{text:?} is no format, as rgba8_unorm and r32_uint are")))
    }
}

impl TryFrom<String> for Format {
    type Error = Fault;

    fn try_from(text: String) -> Result<Self, Fault> {
        text.parse()
    }
}

impl Format {
    pub(super) fn is_valid(self) -> bool {
        let total: u32 = self.bits.into_iter().map(u32::from).sum();
        let fits = |bits: u8| match self.number {
            NumberType::Float => [0, 10, 11, 16, 32].contains(&bits),
            _ => bits <= if self.is_integer() { 64 } else { 32 },
        };
        (8..=128).contains(&total) && total.is_multiple_of(8) && self.bits.into_iter().all(fits)
    }

    pub(crate) fn bytes(self) -> u8 {
        self.bits.iter().sum::<u8>() / 8
    }

    pub(super) fn is_integer(self) -> bool {
        matches!(self.number, NumberType::Uint | NumberType::Sint)
    }

    /// Whether each component is a dword that is not converted.
    pub(crate) fn is_dwords(self) -> bool {
        self.bits.iter().all(|bits| matches!(bits, 0 | 32)) && (self.is_integer() || self.number == NumberType::Float)
    }

    pub(crate) fn one(self) -> u64 {
        if self.is_integer() { 1 } else { float::encode(32, 1.0) }
    }

    /// The index, first bit and width of each component.
    fn components(self) -> impl Iterator<Item = (usize, u8, u8)> {
        (0..4).map(move |index| (index, self.bits[..index].iter().sum(), self.bits[index])).filter(|it| it.2 != 0)
    }

    /// Gives floats of 32 bits, or integers of 64.
    pub(crate) fn decode(self, texel: u128) -> [u64; 4] {
        let mut values = [0, 0, 0, self.one()];
        for (index, first, bits) in self.components() {
            let raw = (texel >> first) as u64 & ones(bits);
            let unit = raw as f64 / ones(bits) as f64;
            let real = |value| float::encode(32, value);
            values[index] = match self.number {
                NumberType::Uint => raw,
                NumberType::Sint => signed(bits, raw) as u64,
                NumberType::Float if bits == 32 => raw,
                NumberType::Float if bits == 16 => real(float::decode(16, raw)),
                NumberType::Float => real(Shape { exponent: 5, mantissa: bits - 5 }.decode(raw)),
                NumberType::Srgb if index < 3 && unit > 0.04045 => real(((unit + 0.055) / 1.055).powf(2.4)),
                NumberType::Srgb if index < 3 => real(unit / 12.92),
                NumberType::Unorm | NumberType::Srgb => real(unit),
                NumberType::Snorm => real((signed(bits, raw) as f64 / (ones(bits) >> 1) as f64).max(-1.0)),
                NumberType::Uscaled => real(raw as f64),
                NumberType::Sscaled => real(signed(bits, raw) as f64),
            };
        }
        values
    }

    /// Values beyond the range of a component are clamped.
    pub(crate) fn encode(self, values: [u64; 4]) -> u128 {
        let component = |(index, first, bits): (usize, u8, u8)| {
            let (value, most, half) = (values[index], ones(bits), (ones(bits) >> 1) as i64);
            let real = float::decode(32, value);
            let unit = |value: f64| ((value * most as f64).round_ties_even() as u64).min(most);
            let raw = match self.number {
                NumberType::Uint => value.min(most),
                NumberType::Sint if bits < 32 => signed(32, value).clamp(-half - 1, half) as u64,
                NumberType::Sint => value,
                NumberType::Float if bits == 32 => value,
                NumberType::Float if bits == 16 => float::encode(16, real),
                NumberType::Float if real < 0.0 => 0,
                NumberType::Float => Shape { exponent: 5, mantissa: bits - 5 }.encode(real.abs(), f64::floor),
                NumberType::Srgb if index < 3 && real > 0.003_130_8 => unit(1.055 * real.powf(1.0 / 2.4) - 0.055),
                NumberType::Srgb if index < 3 => unit(12.92 * real),
                NumberType::Unorm | NumberType::Srgb => unit(real),
                NumberType::Snorm => ((real * half as f64).round_ties_even() as i64).clamp(-half, half) as u64,
                NumberType::Uscaled => (real as u64).min(most),
                NumberType::Sscaled => (real as i64).clamp(-half - 1, half) as u64,
            };
            u128::from(raw & most) << first
        };
        self.components().map(component).sum()
    }
}
