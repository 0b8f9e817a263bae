//! Reads numbers from text, for `strtol`, `strtod` and `scanf`.

use std::ops::Neg;
use std::str::FromStr;

/// A number at the start of some text.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Parsed<T> {
    pub value: T,
    /// How many bytes it took. 0 means that there was no number.
    pub length: usize,
    pub out_of_range: bool,
}

/// An integer before it is fitted to a type. A magnitude beyond 64 bits is held as two to the 64th.
#[derive(Clone, Copy, Debug, Default)]
pub struct Integer {
    negative: bool,
    magnitude: u128,
    length: usize,
}

impl Integer {
    /// `base` is 0, or from 2 to 36.
    pub fn parse(text: &[u8], base: u32) -> Self {
        let (negative, rest) = sign(text);
        let (base, rest) = match (base, rest) {
            (0 | 16, [b'0', b'x' | b'X', digit, ..]) if digit.is_ascii_hexdigit() => (16, &rest[2..]),
            (0, [b'0', ..]) => (8, rest),
            (0, _) => (10, rest),
            _ => (base, rest),
        };
        let digits = rest.iter().map_while(|&byte| char::from(byte).to_digit(base));
        let add = |(sum, count): (u128, usize), digit: u32| {
            ((sum * u128::from(base) + u128::from(digit)).min(1 << 64), count + 1)
        };
        match digits.fold((0_u128, 0), add) {
            (_, 0) => Self::default(),
            (magnitude, count) => Self { negative, magnitude, length: text.len() - rest.len() + count },
        }
    }

    pub fn signed(self) -> Parsed<i64> {
        let exact = if self.negative { -(self.magnitude as i128) } else { self.magnitude as i128 };
        let value = exact.clamp(i64::MIN.into(), i64::MAX.into());
        Parsed { value: value as i64, length: self.length, out_of_range: value != exact }
    }

    pub fn unsigned(self) -> Parsed<u64> {
        let value = u64::try_from(self.magnitude).map(|value| if self.negative { value.wrapping_neg() } else { value });
        Parsed { value: value.unwrap_or(u64::MAX), length: self.length, out_of_range: value.is_err() }
    }
}

pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// Skips white space and a sign.
fn sign(text: &[u8]) -> (bool, &[u8]) {
    match &text[text.iter().take_while(|&&byte| is_space(byte)).count()..] {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] | rest => (false, rest),
    }
}

/// `float` or `double`.
pub trait Real: Copy + Default + FromStr + Neg<Output = Self> {
    const FRACTION_BITS: u32;
    const EXPONENT_BITS: u32;
    const INFINITY_BITS: u64 = ((1 << Self::EXPONENT_BITS) - 1) << Self::FRACTION_BITS;

    fn of(bits: u64) -> Self;
    fn bits(self) -> u64;
}

impl Real for f32 {
    const FRACTION_BITS: u32 = 23;
    const EXPONENT_BITS: u32 = 8;

    fn of(bits: u64) -> Self {
        Self::from_bits(bits as u32)
    }

    fn bits(self) -> u64 {
        self.to_bits().into()
    }
}

impl Real for f64 {
    const FRACTION_BITS: u32 = 52;
    const EXPONENT_BITS: u32 = 11;

    fn of(bits: u64) -> Self {
        Self::from_bits(bits)
    }

    fn bits(self) -> u64 {
        self.to_bits()
    }
}

pub fn parse_real<T: Real>(text: &[u8]) -> Parsed<T> {
    let (negative, rest) = sign(text);
    match hexadecimal(rest).or_else(|| decimal(rest)).or_else(|| word::<T>(rest)) {
        Some(Parsed { value, length, out_of_range }) => Parsed {
            value: if negative { -value } else { value },
            length: text.len() - rest.len() + length,
            out_of_range,
        },
        None => Parsed::default(),
    }
}

fn word<T: Real>(text: &[u8]) -> Option<Parsed<T>> {
    let starts = |word: &&str| text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()));
    let (bits, length) = match ["infinity", "inf", "nan"].into_iter().find(starts)? {
        "nan" => {
            let name = text.iter().skip(4).take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
            let bracketed = text.get(3) == Some(&b'(') && text.get(4 + name) == Some(&b')');
            (T::INFINITY_BITS | 1 << (T::FRACTION_BITS - 1), if bracketed { 5 + name } else { 3 })
        }
        infinity => (T::INFINITY_BITS, infinity.len()),
    };
    Some(Parsed { value: T::of(bits), length, out_of_range: false })
}

/// The digits before and after the point, the exponent, and the length of it all.
fn parts(text: &[u8], base: u32, marker: u8) -> Option<(&[u8], &[u8], i64, usize)> {
    let digits =
        |from: usize| &text[from..][..text[from..].iter().take_while(|&&it| char::from(it).is_digit(base)).count()];
    let whole = digits(0);
    let has_point = text.get(whole.len()) == Some(&b'.');
    let fraction = if has_point { digits(whole.len() + 1) } else { &[] };
    let length = whole.len() + usize::from(has_point) + fraction.len();
    let exponent = match &text[length..] {
        [found, rest @ ..] if found.to_ascii_lowercase() == marker && !rest.first().is_some_and(|&it| is_space(it)) => {
            Integer::parse(rest, 10).signed()
        }
        _ => Parsed::default(),
    };
    let length = length + if exponent.length > 0 { 1 + exponent.length } else { 0 };
    (whole.len() + fraction.len() > 0).then_some((whole, fraction, exponent.value.clamp(-1 << 40, 1 << 40), length))
}

fn decimal<T: Real>(text: &[u8]) -> Option<Parsed<T>> {
    let (whole, fraction, _, length) = parts(text, 10, b'e')?;
    let value: T = std::str::from_utf8(&text[..length]).ok()?.parse().ok()?;
    let underflows = || value.bits() >> T::FRACTION_BITS == 0 && whole.iter().chain(fraction).any(|&it| it != b'0');
    Some(Parsed { value, length, out_of_range: value.bits() == T::INFINITY_BITS || underflows() })
}

fn hexadecimal<T: Real>(text: &[u8]) -> Option<Parsed<T>> {
    let [b'0', b'x' | b'X', rest @ ..] = text else { return None };
    let (whole, fraction, exponent, length) = parts(rest, 16, b'p')?;
    let (mut bits, mut power) = (0_u128, exponent - 4 * fraction.len() as i64);
    for digit in whole.iter().chain(fraction).filter_map(|&digit| char::from(digit).to_digit(16)) {
        // Once there are plenty of bits, it matters only whether any more are set.
        match bits >> 100 {
            0 => bits = bits << 4 | u128::from(digit),
            _ => (bits, power) = (bits | u128::from(digit != 0), power + 4),
        }
    }
    let Some(top) = bits.checked_ilog2() else { return Some(Parsed { length: length + 2, ..Parsed::default() }) };
    let (bits, biased) = (bits << (110 - top), power + i64::from(top) + (1 << (T::EXPONENT_BITS - 1)) - 1);
    let dropped = (i64::from(110 - T::FRACTION_BITS) + (1 - biased).max(0)).min(120);
    let rounded = (bits + (1 << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
    // The leading bit adds one to the exponent, and so does a carry out of the fraction.
    let exponent = (biased - 1).clamp(0, 1 << T::EXPONENT_BITS) as u64;
    let value = ((exponent << T::FRACTION_BITS) + rounded as u64).min(T::INFINITY_BITS);
    let underflows = value >> T::FRACTION_BITS == 0 && rounded << dropped != bits;
    Some(Parsed { value: T::of(value), length: length + 2, out_of_range: value == T::INFINITY_BITS || underflows })
}
