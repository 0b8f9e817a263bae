//! The rows of vector floating-point arithmetic and conversion.

use super::{Compute, Family, Rows, VectorForm};
use crate::execute::Operands;
use crate::execute::float::{
    Cube, divide_fixup, divide_fmas, divide_scale, fraction, frexp_exponent, frexp_mantissa, two_over_pi_segment,
};
use crate::micro::Val;

const ADD: Compute = |x| x.round.sum(x.a, x.b);
const MUL: Compute = |x| x.round.product(x.a, x.b);
const MIN: Compute = |x| x.a.fmin(x.b);
const MAX: Compute = |x| x.a.fmax(x.b);
const FMA: Compute = |x| x.round.fused(x.a, x.b, x.c);
const MAD: Compute = |x| x.round.unfused(x.a, x.b, x.c);
const MAD_LEGACY: Compute = |x| {
    let (a, b) = legacy_factors(x);
    x.round.unfused(a, b, x.c)
};

pub(super) fn rows(rows: &mut Rows) {
    binary(rows);
    unary(rows);
    conversions(rows);
    long(rows);
}

#[rustfmt::skip]
fn binary(r: &mut Rows) {
    use VectorForm::{Accumulate, Literal, PackedAccumulate};
    r.family = Family::Vop2;
    for (number, ty, signature) in [(3, "f32", "f=ff"), (50, "f16", "h=hh")] {
        r.op(number, &format!("add_{ty}"), signature, ADD);
        r.op(number + 1, &format!("sub_{ty}"), signature, |x| x.round.sum(x.a, x.b.fneg()));
        r.op(number + 2, &format!("subrev_{ty}"), signature, |x| x.round.sum(x.b, x.a.fneg()));
    }
    r.form(6, "mac_legacy_f32", Accumulate, "f=ff", MAD_LEGACY);
    r.op(7, "mul_legacy_f32", "f=ff", multiply_legacy);
    r.op(8, "mul_f32", "f=ff", MUL);
    r.op(15, "min_f32", "f=ff", MIN);
    r.op(16, "max_f32", "f=ff", MAX);
    r.form(31, "mac_f32", Accumulate, "f=ff", MAD);
    r.form(32, "madmk_f32", Literal(1), "f=fff", MAD);
    r.form(33, "madak_f32", Literal(2), "f=fff", MAD);
    r.form(43, "fmac_f32", Accumulate, "f=ff", FMA);
    r.form(44, "fmamk_f32", Literal(1), "f=fff", FMA);
    r.form(45, "fmaak_f32", Literal(2), "f=fff", FMA);
    r.op(47, "cvt_pkrtz_f16_f32", "i=ff", |x| x.a.f16_toward_zero().pack16(x.b.f16_toward_zero()));
    r.op(53, "mul_f16", "h=hh", MUL);
    r.form(54, "fmac_f16", Accumulate, "h=hh", FMA);
    r.form(55, "fmamk_f16", Literal(1), "h=hhh", FMA);
    r.form(56, "fmaak_f16", Literal(2), "h=hhh", FMA);
    r.op(57, "max_f16", "h=hh", MAX);
    r.op(58, "min_f16", "h=hh", MIN);
    r.op(59, "ldexp_f16", "h=ht", |x| x.a.ldexp(x.b.sclamp(-64, 64)));
    r.form(60, "pk_fmac_f16", PackedAccumulate, "h=hh", FMA);
}

fn unary(r: &mut Rows) {
    r.family = Family::Vop1;
    // The slots for 16, 32 and 64 bits, with 0 for none.
    let rows: [(&str, [u16; 3], Compute); 13] = [
        ("fract", [0, 32, 62], |x| fraction(x.a)),
        ("trunc", [93, 33, 23], |x| x.a.trunc()),
        ("ceil", [92, 34, 24], |x| x.a.ceil()),
        ("rndne", [94, 35, 25], |x| x.a.round_even()),
        ("floor", [91, 36, 26], |x| x.a.floor()),
        ("exp", [88, 37, 0], |x| x.a.exp2()),
        ("log", [87, 39, 0], |x| x.a.log2()),
        ("rcp", [84, 42, 47], |x| x.a.rcp()),
        ("rsq", [86, 46, 49], |x| x.a.rsq()),
        ("sqrt", [85, 51, 52], |x| x.a.sqrt()),
        ("sin", [96, 53, 0], |x| x.a.sin()),
        ("cos", [97, 54, 0], |x| x.a.cos()),
        ("frexp_mant", [89, 64, 61], |x| frexp_mantissa(x.a)),
    ];
    for (name, numbers, compute) in rows {
        for (number, (ty, signature)) in numbers.into_iter().zip([("f16", "h=h"), ("f32", "f=f"), ("f64", "d=d")]) {
            if number != 0 {
                r.op(number, &format!("{name}_{ty}"), signature, compute);
            }
        }
    }
    r.op(43, "rcp_iflag_f32", "f=f", |x| x.a.rcp());
    r.op(60, "frexp_exp_i32_f64", "i=d", |x| frexp_exponent(x.a));
    r.op(63, "frexp_exp_i32_f32", "i=f", |x| frexp_exponent(x.a));
    r.op(90, "frexp_exp_i16_f16", "t=h", |x| frexp_exponent(x.a));
    r.op(95, "fract_f16", "h=h", |x| {
        let (exact, below_one) = (fraction(x.a), x.a.like(2047.0 / 2048.0));
        below_one.flt(exact).select(below_one, exact)
    });
}

fn conversions(r: &mut Rows) {
    r.family = Family::Vop1;
    r.op(3, "cvt_i32_f64", "i=d", |x| x.a.i32_from_float());
    r.op(4, "cvt_f64_i32", "d=i", |x| x.a.f64_from_i32());
    r.op(5, "cvt_f32_i32", "f=i", |x| x.round.converted(|| x.a.f32_from_i32(), || x.a.f64_from_i32()));
    r.op(6, "cvt_f32_u32", "f=i", |x| x.round.converted(|| x.a.f32_from_u32(), || x.a.f64_from_u32()));
    r.op(7, "cvt_u32_f32", "i=f", |x| x.a.u32_from_float());
    r.op(8, "cvt_i32_f32", "i=f", |x| x.a.i32_from_float());
    r.op(10, "cvt_f16_f32", "h=f", |x| x.a);
    r.op(11, "cvt_f32_f16", "f=h", |x| x.a);
    r.op(12, "cvt_rpi_i32_f32", "i=f", |x| x.a.fadd(0.5).floor().i32_from_float());
    r.op(13, "cvt_flr_i32_f32", "i=f", |x| x.a.floor().i32_from_float());
    r.op(14, "cvt_off_f32_i4", "f=i", |x| x.a.signed_bits(0, 4).f32_from_i32().fmul(0.0625));
    r.op(15, "cvt_f32_f64", "f=d", |x| x.round.single(x.a));
    r.op(16, "cvt_f64_f32", "d=f", |x| x.a.f64_from_f32());
    r.op(17, "cvt_f32_ubyte0", "f=i", |x| x.a.bits(0, 8).f32_from_u32());
    r.op(18, "cvt_f32_ubyte1", "f=i", |x| x.a.bits(8, 8).f32_from_u32());
    r.op(19, "cvt_f32_ubyte2", "f=i", |x| x.a.bits(16, 8).f32_from_u32());
    r.op(20, "cvt_f32_ubyte3", "f=i", |x| x.a.bits(24, 8).f32_from_u32());
    r.op(21, "cvt_u32_f64", "i=d", |x| x.a.u32_from_float());
    r.op(22, "cvt_f64_u32", "d=i", |x| x.a.f64_from_u32());
    r.op(80, "cvt_f16_u16", "h=s", |x| x.a.f32_from_u32());
    r.op(81, "cvt_f16_i16", "h=t", |x| x.a.f32_from_i32());
    r.op(82, "cvt_u16_f16", "s=h", |x| x.a.u32_from_float().umin(0xffff));
    r.op(83, "cvt_i16_f16", "t=h", |x| x.a.i32_from_float().sclamp(-0x8000, 0x7fff));
    r.op(99, "cvt_norm_i16_f16", "t=h", |x| snorm16(x.a));
    r.op(100, "cvt_norm_u16_f16", "s=h", |x| unorm16(x.a));

    r.family = Family::Vop3;
    r.op(350, "cvt_pk_u8_f32", "i=fii", |x| {
        let shift = (x.b & 3) << 3;
        x.c & !(shift.word(0xff) << shift) | x.a.round_even().u32_from_float().umin(0xff) << shift
    });
    r.op(785, "pack_b32_f16", "i=rr", |x| x.a.pack16(x.b));
    for (number, ty, signature) in [(786, "f16", "i=hh"), (872, "f32", "i=ff")] {
        r.op(number, &format!("cvt_pknorm_i16_{ty}"), signature, |x| snorm16(x.a).pack16(snorm16(x.b)));
        r.op(number + 1, &format!("cvt_pknorm_u16_{ty}"), signature, |x| unorm16(x.a).pack16(unorm16(x.b)));
    }
}

fn long(r: &mut Rows) {
    use VectorForm::{MaskOut, Mixed, Packed};
    r.family = Family::Vop3;
    r.op(320, "mad_legacy_f32", "f=fff", MAD_LEGACY);
    r.op(321, "mad_f32", "f=fff", MAD);
    r.op(324, "cubeid_f32", "f=fff", |x| Cube::new(x).face());
    r.op(325, "cubesc_f32", "f=fff", |x| Cube::new(x).s());
    r.op(326, "cubetc_f32", "f=fff", |x| Cube::new(x).t());
    r.op(327, "cubema_f32", "f=fff", |x| Cube::new(x).major().fmul(2.0));
    r.op(331, "fma_f32", "f=fff", FMA);
    r.op(332, "fma_f64", "d=ddd", FMA);
    r.op(336, "mullit_f32", "f=fff", |x| {
        let lowest = f64::from(f32::MIN);
        (x.b.like(lowest).flt(x.b) & x.c.like(0.0).flt(x.c)).select(multiply_legacy(x), lowest)
    });
    for (number, ty, signature) in [(337, "f32", "f=fff"), (849, "f16", "h=hhh")] {
        r.op(number, &format!("min3_{ty}"), signature, |x| x.a.fmin(x.b).fmin(x.c));
        r.op(number + 3, &format!("max3_{ty}"), signature, |x| x.a.fmax(x.b).fmax(x.c));
        r.op(number + 6, &format!("med3_{ty}"), signature, median);
    }
    r.op(351, "div_fixup_f32", "f=fff", divide_fixup);
    r.op(352, "div_fixup_f64", "d=ddd", divide_fixup);
    r.op(356, "add_f64", "d=dd", ADD);
    r.op(357, "mul_f64", "d=dd", MUL);
    r.op(358, "min_f64", "d=dd", MIN);
    r.op(359, "max_f64", "d=dd", MAX);
    r.op(360, "ldexp_f64", "d=di", |x| x.a.ldexp(x.b));
    r.form(365, "div_scale_f32", MaskOut, "f=fff", divide_scale);
    r.form(366, "div_scale_f64", MaskOut, "d=ddd", divide_scale);
    r.op(367, "div_fmas_f32", "f=fff", divide_fmas);
    r.op(368, "div_fmas_f64", "d=ddd", divide_fmas);
    r.op(372, "trig_preop_f64", "d=di", |x| two_over_pi_segment(x.a, x.b));
    r.op(843, "fma_f16", "h=hhh", FMA);
    r.op(863, "div_fixup_f16", "h=hhh", divide_fixup);
    r.op(866, "ldexp_f32", "f=fi", |x| {
        x.round.converted(|| x.a.ldexp(x.b), || x.a.f64_from_f32().ldexp(x.b.sclamp(-400, 400)))
    });

    r.family = Family::Vop3p;
    r.form(14, "pk_fma_f16", Packed, "h=hhh", FMA);
    r.form(15, "pk_add_f16", Packed, "h=hh", ADD);
    r.form(16, "pk_mul_f16", Packed, "h=hh", MUL);
    r.form(17, "pk_min_f16", Packed, "h=hh", MIN);
    r.form(18, "pk_max_f16", Packed, "h=hh", MAX);
    r.form(32, "fma_mix_f32", Mixed(None), "f=hhh", FMA);
    r.form(33, "fma_mixlo_f16", Mixed(Some(false)), "h=hhh", FMA);
    r.form(34, "fma_mixhi_f16", Mixed(Some(true)), "h=hhh", FMA);
}

/// Zero times anything, even a NaN, is zero.
fn legacy_factors<'m>(x: &Operands<'m>) -> (Val<'m>, Val<'m>) {
    let zero = x.a.feq(0.0) | x.b.feq(0.0);
    (zero.select(0, x.a), zero.select(0, x.b))
}

fn multiply_legacy<'m>(x: &Operands<'m>) -> Val<'m> {
    let (a, b) = legacy_factors(x);
    x.round.product(a, b)
}

/// With a NaN among them, the least.
fn median<'m>(x: &Operands<'m>) -> Val<'m> {
    let low = x.a.fmin(x.b);
    (x.a.is_nan() | x.b.is_nan() | x.c.is_nan()).select(low.fmin(x.c), low.fmax(x.a.fmax(x.b).fmin(x.c)))
}

fn unorm16(value: Val<'_>) -> Val<'_> {
    value.fmul(65535.0).round_even().u32_from_float().umin(0xffff)
}

fn snorm16(value: Val<'_>) -> Val<'_> {
    value.fmul(32767.0).round_even().i32_from_float().sclamp(-0x7fff, 0x7fff)
}
