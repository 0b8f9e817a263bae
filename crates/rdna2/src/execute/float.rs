//! The longer floating-point meanings: division, range reduction and cube maps.

use super::Operands;
use crate::micro::{Register, Val};

/// The bits of 2/π after the point.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_0000,
];

/// The layout of the dword that holds a float's sign and exponent.
struct Layout {
    fraction_bits: u32,
    bias: i32,
}

impl Layout {
    fn of(value: Val<'_>) -> Self {
        if value.width() == 64 { Self { fraction_bits: 20, bias: 1023 } } else { Self { fraction_bits: 23, bias: 127 } }
    }
}

fn top(value: Val<'_>) -> Val<'_> {
    if value.width() == 64 { value.high() } else { value }
}

fn with_top<'m>(value: Val<'m>, top: Val<'m>) -> Val<'m> {
    if value.width() == 64 { value.low().pack(top) } else { top }
}

/// The biased exponent.
fn exponent(value: Val<'_>) -> Val<'_> {
    let first = Layout::of(value).fraction_bits;
    top(value).bits(first, 31 - first)
}

fn is_infinite(value: Val<'_>) -> Val<'_> {
    value.fabs().feq(f64::INFINITY)
}

pub(crate) fn fraction(value: Val<'_>) -> Val<'_> {
    let (exact, below_one) = (value.fsub(value.floor()), value.like(1.0) - 1);
    below_one.flt(exact).select(below_one, exact)
}

/// Gives the value with a denormal scaled up, the log of that scale, and whether it is zero, infinite or a NaN.
fn normalize(value: Val<'_>) -> (Val<'_>, Val<'_>, Val<'_>) {
    let denormal = exponent(value).eq(0);
    let normal = denormal.select(value.fmul(2f64.powi(64)), value);
    let special = exponent(normal).eq(0) | exponent(value).eq(2 * Layout::of(value).bias + 1);
    (normal, denormal.select(64, 0), special)
}

pub(crate) fn frexp_mantissa(value: Val<'_>) -> Val<'_> {
    let Layout { fraction_bits, bias } = Layout::of(value);
    let (normal, _, special) = normalize(value);
    let top = top(normal).with_bits(fraction_bits, 31 - fraction_bits, value.word(bias as u32 - 1));
    special.select(normal, with_top(normal, top))
}

pub(crate) fn frexp_exponent(value: Val<'_>) -> Val<'_> {
    let (normal, scale, special) = normalize(value);
    special.select(0, exponent(normal) - scale - (Layout::of(value).bias - 1))
}

/// Gives the rounded sum and its exact error (Knuth's two-sum).
pub fn add_exactly<'m>(a: Val<'m>, b: Val<'m>) -> (Val<'m>, Val<'m>) {
    let sum = a.fadd(b);
    let part = sum.fsub(a);
    (sum, a.fsub(sum.fsub(part)).fadd(b.fsub(part)))
}

/// Of the two floats around an inexact sum, gives the one whose last bit is set.
pub fn add_round_to_odd<'m>(a: Val<'m>, b: Val<'m>) -> Val<'m> {
    let (sum, error) = add_exactly(a, b);
    let toward_zero = (sum ^ error).slt(0).select(sum - 1, sum);
    error.flg(0.0).select(toward_zero | 1, sum)
}

/// Scales the numerator `c` or the denominator `b`, whichever `a` is, so that the Newton steps that follow meet no
/// denormal. The mask says that their quotient must be scaled back.
pub(crate) fn divide_scale<'m>(x: &Operands<'m>) -> Val<'m> {
    let (step, huge, tiny) = if x.a.width() == 64 { (128, 768, 53) } else { (64, 96, 23) };
    let bias = Layout::of(x.a).bias;
    let (up, down) = (x.a.fmul(2f64.powi(step)), x.a.fmul(2f64.powi(-step)));
    let difference = exponent(x.c) - exponent(x.b);
    let is_denominator = x.a.eq(x.b);
    let large_quotient = difference.sge(huge);
    let small_quotient = difference.slt(2 - bias);
    let small_denominator = exponent(x.b).eq(0);
    let large_denominator = exponent(x.b).sge(2 * bias - 1);

    let mut value = exponent(x.c).slt(tiny + 1).select(up, x.a);
    value = small_quotient.select(is_denominator.select(x.a, up), value);
    value = large_denominator.select((small_quotient & !is_denominator).select(x.a, down), value);
    value = small_denominator.select(up, value);
    value = large_quotient.select(is_denominator.select(up, x.a), value);
    let zero = x.b.feq(0.0) | x.c.feq(0.0);
    x.with_mask(zero.select(f64::NAN, value), !zero & (large_quotient | small_quotient))
}

/// The manual scales by a fixed power. Division only comes out right if the direction follows the quotient `c`.
pub(crate) fn divide_fmas<'m>(x: &Operands<'m>) -> Val<'m> {
    let step = 2 * x.a.width() as i32;
    let large = exponent(x.c).sge(Layout::of(x.c).bias + 1);
    let scale = large.select(x.a.like(2f64.powi(step)), 2f64.powi(-step));
    let result = x.round.fused(x.a, x.b, x.c);
    x.context.lane_bit(Register::VCC_LO).select(result.fmul(scale), result)
}

/// Gives the quotient `a` its sign, and settles the special cases of `c / b`.
pub(crate) fn divide_fixup<'m>(x: &Operands<'m>) -> Val<'m> {
    let (least, quiet) = if x.a.width() == 64 { (-1075, 1u64 << 51) } else { (-150, 1 << 22) };
    let (denominator, numerator) = (x.b, x.c);
    let mut size = x.a.is_nan().select(f64::INFINITY, x.a.fabs());
    size = (exponent(numerator) - exponent(denominator)).slt(least).select(0, size);
    size = (is_infinite(denominator) | numerator.feq(0.0)).select(0, size);
    size = (denominator.feq(0.0) | is_infinite(numerator)).select(f64::INFINITY, size);
    let mut value = with_top(size, top(size) | (top(denominator) ^ top(numerator)) & 0x8000_0000u32);
    let undefined = denominator.feq(0.0) & numerator.feq(0.0) | is_infinite(denominator) & is_infinite(numerator);
    value = undefined.select(-f64::NAN, value);
    value = denominator.is_nan().select(denominator | quiet, value);
    numerator.is_nan().select(numerator | quiet, value)
}

/// 53 bits of 2/π, starting where they matter to the fraction of `value × 2/π`.
pub(crate) fn two_over_pi_segment<'m>(value: Val<'m>, segment: Val<'m>) -> Val<'m> {
    let shift = (segment & 31) * 53 + (exponent(value) - 1077).smax(0);
    let word = |index: Val<'m>| {
        (0u32..).zip(TWO_OVER_PI).fold(value.like(0), |found, (at, bits)| index.eq(at).select(bits, found))
    };
    let bits = (word(shift >> 6) << shift | word((shift >> 6) + 1) >> 1 >> !shift) >> 11;
    let whole = bits.high().f64_from_u32().fmul(2f64.powi(32)).fadd(bits.low().f64_from_u32());
    whole.ldexp(exponent(value).sge(1968).select(128 - 53, -53) - shift)
}

/// A direction, and the axis along which it is longest.
pub(crate) struct Cube<'m> {
    direction: [Val<'m>; 3],
    along_y: Val<'m>,
    along_z: Val<'m>,
}

impl<'m> Cube<'m> {
    pub(crate) fn new(operands: &Operands<'m>) -> Self {
        let direction = [operands.a, operands.b, operands.c];
        let [x, y, z] = direction.map(Val::fabs);
        Self { direction, along_y: x.fle(y), along_z: x.fle(z) & y.fle(z) }
    }

    fn by_axis(&self, [x, y, z]: [Val<'m>; 3]) -> Val<'m> {
        self.along_z.select(z, self.along_y.select(y, x))
    }

    pub(crate) fn major(&self) -> Val<'m> {
        self.by_axis(self.direction)
    }

    pub(crate) fn face(&self) -> Val<'m> {
        let major = self.major();
        self.by_axis([0.0, 2.0, 4.0].map(|face| major.like(face))).fadd(major.flt(0.0).select(1.0, 0.0))
    }

    pub(crate) fn s(&self) -> Val<'m> {
        let [x, _, z] = self.direction;
        self.by_axis([x.flt(0.0).select(z, z.fneg()), x, z.flt(0.0).select(x.fneg(), x)])
    }

    pub(crate) fn t(&self) -> Val<'m> {
        let [_, y, z] = self.direction;
        self.by_axis([y.fneg(), y.flt(0.0).select(z.fneg(), z), y.fneg()])
    }
}
