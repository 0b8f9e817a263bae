//! The rows of vector integer arithmetic.

use super::scalar::leading_zeros;
use super::{Compute, Family, Rows, VectorForm};
use crate::execute::Operands;
use crate::micro::Val;

const ADD: Compute = |x| x.a + x.b;
const SUB: Compute = |x| x.a - x.b;
const SMIN: Compute = |x| x.a.smin(x.b);
const SMAX: Compute = |x| x.a.smax(x.b);
const UMIN: Compute = |x| x.a.umin(x.b);
const UMAX: Compute = |x| x.a.umax(x.b);
const MAD_I16: Compute = |x| x.a * x.b + x.c;
const MAD_U16: Compute = |x| if x.clamp { (x.a * x.b + x.c).umin(0xffff) } else { x.a * x.b + x.c };
const MUL_U16: Compute = |x| if x.clamp { (x.a * x.b).umin(0xffff) } else { x.a * x.b };
const SHL_16: Compute = |x| x.b << (x.a & 15) & 0xffff;
const SHR_16: Compute = |x| x.b >> (x.a & 15);
const SAR_16: Compute = |x| x.b.sar(x.a & 15);

/// Minimum, maximum and median, each signed and unsigned.
const OF_THREE: [(&str, Compute, Compute); 3] = [
    ("min3", |x| x.a.smin(x.b).smin(x.c), |x| x.a.umin(x.b).umin(x.c)),
    ("max3", |x| x.a.smax(x.b).smax(x.c), |x| x.a.umax(x.b).umax(x.c)),
    ("med3", |x| x.a.smin(x.b).smax(x.a.smax(x.b).smin(x.c)), |x| x.a.umin(x.b).umax(x.a.umax(x.b).umin(x.c))),
];

pub(super) fn rows(rows: &mut Rows) {
    short(rows);
    long(rows);
    packed(rows);
}

#[rustfmt::skip]
fn short(r: &mut Rows) {
    use VectorForm::MaskInOut;
    r.family = Family::Vop2;
    r.op(9, "mul_i32_i24", "i=ii", |x| mad_signed(x, i24(x.a), i24(x.b), x.a.word(0)));
    r.op(10, "mul_hi_i32_i24", "i=ii", |x| i24(x.a).smul_high(i24(x.b)));
    r.op(11, "mul_u32_u24", "i=ii", |x| mad_unsigned(x, u24(x.a), u24(x.b), x.a.word(0)));
    r.op(12, "mul_hi_u32_u24", "i=ii", |x| u24(x.a).umul_high(u24(x.b)));
    r.op(17, "min_i32", "i=ii", SMIN);
    r.op(18, "max_i32", "i=ii", SMAX);
    r.op(19, "min_u32", "i=ii", UMIN);
    r.op(20, "max_u32", "i=ii", UMAX);
    r.op(22, "lshrrev_b32", "i=ii", |x| x.b >> x.a);
    r.op(24, "ashrrev_i32", "i=ii", |x| x.b.sar(x.a));
    r.op(26, "lshlrev_b32", "i=ii", |x| x.b << x.a);
    r.op(27, "and_b32", "i=ii", |x| x.a & x.b);
    r.op(28, "or_b32", "i=ii", |x| x.a | x.b);
    r.op(29, "xor_b32", "i=ii", |x| x.a ^ x.b);
    r.op(30, "xnor_b32", "i=ii", |x| !(x.a ^ x.b));
    r.op(37, "add_nc_u32", "i=ii", |x| add_unsigned(x, x.a, x.b));
    r.op(38, "sub_nc_u32", "i=ii", |x| if x.clamp { x.a.umax(x.b) - x.b } else { x.a - x.b });
    r.op(39, "subrev_nc_u32", "i=ii", |x| if x.clamp { x.b.umax(x.a) - x.a } else { x.b - x.a });
    r.form(40, "add_co_ci_u32", MaskInOut, "i=ii", |x| carried(x, add_carry(x.a, x.b, x.c), -1));
    r.form(41, "sub_co_ci_u32", MaskInOut, "i=ii", |x| carried(x, sub_borrow(x.a, x.b, x.c), 0));
    r.form(42, "subrev_co_ci_u32", MaskInOut, "i=ii", |x| carried(x, sub_borrow(x.b, x.a, x.c), 0));

    r.family = Family::Vop1;
    r.op(55, "not_b32", "i=i", |x| !x.a);
    r.op(56, "bfrev_b32", "i=i", |x| x.a.reverse());
    r.op(57, "ffbh_u32", "i=i", |x| leading_zeros(x.a));
    r.op(58, "ffbl_b32", "i=i", |x| x.a.lowest_bit());
    r.op(59, "ffbh_i32", "i=i", |x| leading_zeros(x.a ^ x.a.sar(31)));
    r.op(98, "sat_pk_u8_i16", "s=i", |x| x.a.signed_bits(0, 16).sclamp(0, 255) | x.a.sar(16).sclamp(0, 255) << 8);
}

#[rustfmt::skip]
fn long(r: &mut Rows) {
    use VectorForm::{MaskOut, QuadSad};
    r.family = Family::Vop3;
    r.op(322, "mad_i32_i24", "i=iii", |x| mad_signed(x, i24(x.a), i24(x.b), x.c));
    r.op(323, "mad_u32_u24", "i=iii", |x| mad_unsigned(x, u24(x.a), u24(x.b), x.c));
    r.op(328, "bfe_u32", "i=iii", |x| x.a >> x.b & low_bits(x.c));
    r.op(329, "bfe_i32", "i=iii", |x| { let spare = x.c.word(0) - x.c; (x.c & 31).eq(0).select(0, (x.a.sar(x.b) << spare).sar(spare)) });
    r.op(330, "bfi_b32", "i=iii", |x| x.a & x.b | !x.a & x.c);
    r.op(333, "lerp_u8", "i=iii", |x| sum(4, |n| (byte(x.a, n) + byte(x.b, n) + x.c.bits(8 * n, 1)) >> 1 << (8 * n)));
    r.op(334, "alignbit_b32", "i=iii", |x| (x.b.pack(x.a) >> (x.c & 31)).low());
    r.op(335, "alignbyte_b32", "i=iii", |x| (x.b.pack(x.a) >> ((x.c & 3) << 3)).low());
    for (step, (name, signed, unsigned)) in (0..).step_by(3).zip(OF_THREE) {
        r.op(338 + step, &format!("{name}_i32"), "i=iii", signed);
        r.op(339 + step, &format!("{name}_u32"), "i=iii", unsigned);
        r.op(850 + step, &format!("{name}_i16"), "t=ttt", signed);
        r.op(851 + step, &format!("{name}_u16"), "s=sss", unsigned);
    }
    r.op(346, "sad_u8", "i=iii", |x| add_unsigned(x, sad(x), x.c));
    r.op(347, "sad_hi_u8", "i=iii", |x| add_unsigned(x, sad(x) << 16, x.c));
    r.op(348, "sad_u16", "i=iii", |x| add_unsigned(x, sum(2, |n| distance(x.a.bits(16 * n, 16), x.b.bits(16 * n, 16))), x.c));
    r.op(349, "sad_u32", "i=iii", |x| add_unsigned(x, distance(x.a, x.b), x.c));
    r.op(361, "mul_lo_u32", "i=ii", |x| x.a * x.b);
    r.op(362, "mul_hi_u32", "i=ii", |x| x.a.umul_high(x.b));
    r.op(363, "mul_lo_i32", "i=ii", |x| x.a * x.b);
    r.op(364, "mul_hi_i32", "i=ii", |x| x.a.smul_high(x.b));
    r.op(369, "msad_u8", "i=iii", masked_sad);
    r.form(370, "qsad_pk_u16_u8", QuadSad, "l=lil", |x| add_unsigned(x, sad(x), x.c));
    r.form(371, "mqsad_pk_u16_u8", QuadSad, "l=lil", masked_sad);
    r.form(373, "mqsad_u32_u8", QuadSad, "q=liq", masked_sad);
    r.form(374, "mad_u64_u32", MaskOut, "l=iil", |x| { let total = x.a.widen() * x.b.widen() + x.c; carried(x, (total, total.ult(x.c)), -1) });
    r.form(375, "mad_i64_i32", MaskOut, "l=iim", mad_i64);
    r.op(376, "xor3_b32", "i=iii", |x| x.a ^ x.b ^ x.c);
    r.op(767, "lshlrev_b64", "l=il", |x| x.b << x.a);
    r.op(768, "lshrrev_b64", "l=il", |x| x.b >> x.a);
    r.op(769, "ashrrev_i64", "l=im", |x| x.b.sar(x.a));
    r.op(771, "add_nc_u16", "s=ss", ADD);
    r.op(772, "sub_nc_u16", "s=ss", SUB);
    r.op(773, "mul_lo_u16", "s=ss", MUL_U16);
    r.op(775, "lshrrev_b16", "s=ss", SHR_16);
    r.op(776, "ashrrev_i16", "t=st", SAR_16);
    r.op(777, "max_u16", "s=ss", UMAX);
    r.op(778, "max_i16", "t=tt", SMAX);
    r.op(779, "min_u16", "s=ss", UMIN);
    r.op(780, "min_i16", "t=tt", SMIN);
    r.op(781, "add_nc_i16", "t=tt", ADD);
    r.op(782, "sub_nc_i16", "t=tt", SUB);
    r.form(783, "add_co_u32", MaskOut, "i=ii", |x| carried(x, (x.a + x.b, (x.a + x.b).ult(x.a)), -1));
    r.form(784, "sub_co_u32", MaskOut, "i=ii", |x| carried(x, (x.a - x.b, x.a.ult(x.b)), 0));
    r.op(788, "lshlrev_b16", "s=ss", SHL_16);
    r.form(793, "subrev_co_u32", MaskOut, "i=ii", |x| carried(x, (x.b - x.a, x.b.ult(x.a)), 0));
    r.op(832, "mad_u16", "s=sss", MAD_U16);
    r.op(836, "perm_b32", "i=iii", |x| sum(4, |n| permute_byte(x.b, x.a, byte(x.c, n)) << (8 * n)));
    r.op(837, "xad_u32", "i=iii", |x| (x.a ^ x.b) + x.c);
    r.op(838, "lshl_add_u32", "i=iii", |x| (x.a << x.b) + x.c);
    r.op(839, "add_lshl_u32", "i=iii", |x| (x.a + x.b) << x.c);
    r.op(862, "mad_i16", "t=ttt", MAD_I16);
    r.op(867, "bfm_b32", "i=ii", |x| low_bits(x.a) << x.b);
    r.op(868, "bcnt_u32_b32", "i=ii", |x| x.a.pop_count() + x.b);
    r.op(869, "mbcnt_lo_u32_b32", "i=ii", |x| count_below(x.a, x.a.lane_id().umin(32)) + x.b);
    r.op(870, "mbcnt_hi_u32_b32", "i=ii", |x| count_below(x.a, x.a.lane_id() - x.a.lane_id().umin(32)) + x.b);
    r.op(874, "cvt_pk_u16_u32", "i=ii", |x| x.a.umin(0xffff).pack16(x.b.umin(0xffff)));
    r.op(875, "cvt_pk_i16_i32", "i=ii", |x| x.a.sclamp(-0x8000, 0x7fff).pack16(x.b.sclamp(-0x8000, 0x7fff)));
    r.op(877, "add3_u32", "i=iii", |x| x.a + x.b + x.c);
    r.op(879, "lshl_or_b32", "i=iii", |x| x.a << x.b | x.c);
    r.op(881, "and_or_b32", "i=iii", |x| x.a & x.b | x.c);
    r.op(882, "or3_b32", "i=iii", |x| x.a | x.b | x.c);
    r.op(883, "mad_u32_u16", "i=ssi", |x| mad_unsigned(x, x.a, x.b, x.c));
    r.op(885, "mad_i32_i16", "i=tti", |x| mad_signed(x, x.a, x.b, x.c));
    r.op(886, "sub_nc_i32", "i=ii", |x| if x.clamp { saturate(x.a.widen_signed() - x.b.widen_signed()) } else { x.a - x.b });
    r.op(895, "add_nc_i32", "i=ii", |x| mad_signed(x, x.a, x.a.word(1), x.b));
}

fn packed(r: &mut Rows) {
    r.family = Family::Vop3p;
    let rows = [
        ("mad_i16", "t=ttt", MAD_I16),
        ("mul_lo_u16", "s=ss", MUL_U16),
        ("add_i16", "t=tt", ADD),
        ("sub_i16", "t=tt", SUB),
        ("lshlrev_b16", "s=ss", SHL_16),
        ("lshrrev_b16", "s=ss", SHR_16),
        ("ashrrev_i16", "t=st", SAR_16),
        ("max_i16", "t=tt", SMAX),
        ("min_i16", "t=tt", SMIN),
        ("mad_u16", "s=sss", MAD_U16),
        ("add_u16", "s=ss", ADD),
        ("sub_u16", "s=ss", SUB),
        ("max_u16", "s=ss", UMAX),
        ("min_u16", "s=ss", UMIN),
    ];
    for (number, (name, signature, compute)) in (0..).zip(rows) {
        r.form(number, &format!("pk_{name}"), VectorForm::Packed, signature, compute);
    }
}

fn i24(value: Val<'_>) -> Val<'_> {
    value.signed_bits(0, 24)
}

fn u24(value: Val<'_>) -> Val<'_> {
    value.bits(0, 24)
}

fn byte(value: Val<'_>, number: u32) -> Val<'_> {
    value.bits(8 * number, 8)
}

fn low_bits(count: Val<'_>) -> Val<'_> {
    (count.word(1) << count) - 1
}

fn sum<'m>(terms: u32, term: impl Fn(u32) -> Val<'m>) -> Val<'m> {
    (1..terms).fold(term(0), |total, index| total + term(index))
}

fn distance<'m>(a: Val<'m>, b: Val<'m>) -> Val<'m> {
    a.umax(b) - a.umin(b)
}

fn sad<'m>(x: &Operands<'m>) -> Val<'m> {
    sum(4, |n| distance(byte(x.a, n), byte(x.b, n)))
}

/// Skips the bytes where the reference, `b`, is zero.
fn masked_sad<'m>(x: &Operands<'m>) -> Val<'m> {
    add_unsigned(x, sum(4, |n| byte(x.b, n).eq(0).select(0, distance(byte(x.a, n), byte(x.b, n)))), x.c)
}

/// The set bits of a mask among its lowest `count`, which is at most 32.
fn count_below<'m>(mask: Val<'m>, count: Val<'m>) -> Val<'m> {
    if mask.known() == Some(u32::MAX.into()) {
        return count;
    }
    count.ult(32).select(mask & low_bits(count), mask).pop_count()
}

fn permute_byte<'m>(low: Val<'m>, high: Val<'m>, selector: Val<'m>) -> Val<'m> {
    let picked = selector.bit(2).select(high, low) >> ((selector & 3) << 3);
    let sign = (selector.bit(1).select(high, low) << selector.bit(0).select(0, 16)).sar(31);
    selector.ult(8).select(picked, selector.ult(12).select(sign, selector.eq(12).select(0, -1))) & 0xff
}

pub(super) fn add_carry<'m>(a: Val<'m>, b: Val<'m>, carry: Val<'m>) -> (Val<'m>, Val<'m>) {
    let total = a + b + carry.number();
    (total, total.ult(a) | carry & total.eq(a))
}

pub(super) fn sub_borrow<'m>(a: Val<'m>, b: Val<'m>, borrow: Val<'m>) -> (Val<'m>, Val<'m>) {
    (a - b - borrow.number(), a.ult(b) | borrow & a.eq(b))
}

fn carried<'m>(x: &Operands<'m>, (value, carry): (Val<'m>, Val<'m>), limit: i32) -> Val<'m> {
    x.with_mask(if x.clamp { carry.select(limit, value) } else { value }, carry)
}

fn add_unsigned<'m>(x: &Operands<'m>, a: Val<'m>, b: Val<'m>) -> Val<'m> {
    if x.clamp { a.umin(!b) + b } else { a + b }
}

fn mad_unsigned<'m>(x: &Operands<'m>, a: Val<'m>, b: Val<'m>, c: Val<'m>) -> Val<'m> {
    if x.clamp { (a.widen() * b.widen() + c.widen()).umin(u32::MAX).low() } else { a * b + c }
}

fn mad_signed<'m>(x: &Operands<'m>, a: Val<'m>, b: Val<'m>, c: Val<'m>) -> Val<'m> {
    if x.clamp { saturate(a.widen_signed() * b.widen_signed() + c.widen_signed()) } else { a * b + c }
}

fn saturate(wide: Val<'_>) -> Val<'_> {
    wide.sclamp(i32::MIN, i32::MAX).low()
}

/// The mask takes bit 64 of the exact sum.
fn mad_i64<'m>(x: &Operands<'m>) -> Val<'m> {
    let product = x.a.widen_signed() * x.b.widen_signed();
    let total = product + x.c;
    let overflow = (!(product ^ x.c) & (product ^ total)).slt(0);
    let value = if x.clamp { overflow.select(x.c.sar(63) ^ (u64::MAX >> 1), total) } else { total };
    x.with_mask(value, total.slt(0) ^ overflow)
}
