//! The digits of floats, exactly, for `double` and `long double` alike. Ties round to even.

use std::io::Write;

use setebos_abi::LongDouble;
use smallvec::SmallVec;

pub type Digits = SmallVec<[u8; 96]>;

/// The digits of 0 to 999.
static TRIPLES: [[u8; 3]; 1000] = {
    let (mut triples, mut number) = ([[0; 3]; 1000], 0);
    while number < 1000 {
        triples[number] = [b'0' + (number / 100) as u8, b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8];
        number += 1;
    }
    triples
};

#[derive(Clone, Copy, Debug)]
pub struct Float {
    pub negative: bool,
    pub magnitude: Magnitude,
}

#[derive(Clone, Copy, Debug)]
pub enum Magnitude {
    /// The first times two to the power of the second.
    Finite(u64, i32),
    Infinite,
    NotANumber,
}

impl From<f64> for Float {
    fn from(value: f64) -> Self {
        let (fraction, exponent) = (value.to_bits() & ((1 << 52) - 1), (value.to_bits() >> 52) as i32 & 0x7ff);
        let magnitude = match exponent {
            0x7ff if fraction == 0 => Magnitude::Infinite,
            0x7ff => Magnitude::NotANumber,
            0 => Magnitude::Finite(fraction, -1074),
            _ => Magnitude::Finite(fraction | 1 << 52, exponent - 1075),
        };
        Self { negative: value.is_sign_negative(), magnitude }
    }
}

impl From<LongDouble> for Float {
    fn from(value: LongDouble) -> Self {
        let magnitude = match i32::from(value.sign_exponent & 0x7fff) {
            0x7fff if value.significand << 1 == 0 => Magnitude::Infinite,
            0x7fff => Magnitude::NotANumber,
            exponent => Magnitude::Finite(value.significand, exponent.max(1) - 16383 - 63),
        };
        Self { negative: value.sign_exponent & 0x8000 != 0, magnitude }
    }
}

/// A number's text without its sign: `head`, then so many zeros, then `tail`. A precision can be two billion.
#[derive(Default)]
pub struct Text {
    pub head: Digits,
    pub zeros: usize,
    pub tail: Digits,
}

/// `0.digits` times ten to the power of `point`. The digits neither start nor end with 0.
struct Decimal {
    digits: Digits,
    point: i64,
}

impl Decimal {
    fn new(bits: u64, power: i32) -> Self {
        const LIMB: u64 = 1_000_000_000;
        if bits == 0 {
            return Self { digits: Digits::new(), point: 1 };
        }
        let (bits, power) = (bits >> bits.trailing_zeros(), power + bits.trailing_zeros() as i32);
        let mut limbs: SmallVec<[u64; 12]> = [bits % LIMB, bits / LIMB % LIMB, bits / LIMB / LIMB][..].into();
        limbs.truncate(bits.ilog10() as usize / 9 + 1);
        // Halving is multiplying by five and moving the point.
        let (base, stride) = if power < 0 { (5_u64, 12) } else { (2, 29) };
        for done in (0..power.unsigned_abs()).step_by(stride) {
            let factor = base.pow((power.unsigned_abs() - done).min(stride as u32));
            let carry = limbs.iter_mut().fold(0, |carry, limb| {
                let product = *limb * factor + carry;
                *limb = product % LIMB;
                product / LIMB
            });
            limbs.extend((carry > 0).then_some(carry));
        }
        let mut digits = Digits::from_elem(b'0', limbs.len() * 9);
        for (nine, &limb) in digits.as_chunks_mut::<9>().0.iter_mut().rev().zip(&limbs) {
            let triples = [1_000_000, 1000, 1].map(|unit| TRIPLES[limb as usize / unit % 1000]);
            nine.copy_from_slice(triples.as_flattened());
        }
        digits.drain(..digits.iter().take_while(|&&digit| digit == b'0').count());
        let mut decimal = Self { point: digits.len() as i64 + i64::from(power.min(0)), digits };
        decimal.drop_trailing(b'0');
        decimal
    }

    fn drop_trailing(&mut self, digit: u8) {
        while self.digits.last() == Some(&digit) {
            self.digits.pop();
        }
    }

    fn round(&mut self, keep: i64) {
        let Ok(keep) = usize::try_from(keep) else { return self.digits.clear() };
        let up = match self.digits.get(keep..) {
            None | Some([]) => return,
            Some([b'5']) => keep > 0 && self.digits[keep - 1] % 2 == 1,
            Some([first, ..]) => *first >= b'5',
        };
        self.digits.truncate(keep);
        self.drop_trailing(if up { b'9' } else { b'0' });
        match self.digits.last_mut() {
            Some(last) if up => *last += 1,
            None if up => (self.digits, self.point) = (b"1"[..].into(), self.point + 1),
            _ => {}
        }
    }

    /// Writes the digits with `point` of them before the point and `places` after it.
    fn text(&self, point: i64, places: usize, always_point: bool) -> Text {
        let digit = |index: i64| usize::try_from(index).ok().and_then(|at| self.digits.get(at)).map_or(b'0', |&it| it);
        let mut head: Digits = (point.min(1) - 1..point).map(digit).collect();
        head.extend((places > 0 || always_point).then_some(b'.'));
        let written = (self.digits.len() as i64 - point).clamp(0, places as i64);
        head.extend((point..point + written).map(digit));
        Text { head, zeros: places - written as usize, tail: Digits::new() }
    }

    fn scientific(&self, places: usize, always_point: bool) -> Text {
        let mut text = self.text(1, places, always_point);
        _ = write!(text.tail, "e{:+03}", self.point - 1);
        text
    }
}

/// `conversion` is `a`, `e`, `f` or `g`.
pub fn text(bits: u64, power: i32, conversion: u8, precision: Option<usize>, alternate: bool) -> Text {
    if conversion == b'a' {
        return hexadecimal(bits, power, precision, alternate);
    }
    let (mut decimal, places) = (Decimal::new(bits, power), precision.unwrap_or(6));
    match conversion {
        b'f' => {
            decimal.round(decimal.point + places as i64);
            decimal.text(decimal.point, places, alternate)
        }
        b'e' => {
            decimal.round(places as i64 + 1);
            decimal.scientific(places, alternate)
        }
        _ => {
            let most = places.max(1) as i64;
            decimal.round(most);
            let shown = if alternate { most } else { decimal.digits.len() as i64 };
            if (-3..=most).contains(&decimal.point) {
                decimal.text(decimal.point, (shown - decimal.point).max(0) as usize, alternate)
            } else {
                decimal.scientific(shown as usize - 1, alternate)
            }
        }
    }
}

/// As on FreeBSD, the digit before the point is 1 even for a subnormal number.
fn hexadecimal(bits: u64, power: i32, precision: Option<usize>, alternate: bool) -> Text {
    let (mut value, mut power) = match bits.checked_ilog2() {
        Some(top) => (u128::from(bits) << (64 - top), power + top as i32),
        None => (0, 0),
    };
    let places = precision.unwrap_or(16 - (value as u64).trailing_zeros() as usize / 4);
    if places < 16 {
        let unit = 1 << (64 - 4 * places);
        value = (value + unit / 2 - u128::from(value & unit == 0)) & !(unit - 1);
        if value >> 65 != 0 {
            (value, power) = (value >> 1, power + 1);
        }
    }
    let mut text = Text { zeros: places.saturating_sub(16), ..Text::default() };
    _ = write!(text.head, "{}.{:016x}", value >> 64, value as u64);
    text.head.truncate(if places > 0 || alternate { 2 + places } else { 1 });
    _ = write!(text.tail, "p{power:+}");
    text
}
