//! The arithmetic that SPIR-V lacks, or leaves undefined where the guest does not.

use setebos_rdna2::micro::{Alu, Op, Type, Val};
use smallvec::SmallVec;

use super::{Target, soft_math};
use crate::ir::Builder;

/// `flushes` says whether the guest takes denormal singles for zero here.
pub(super) fn expand<'m>(
    builder: &'m Builder,
    target: &Target<'_>,
    alu: Alu,
    args: &[Val<'m>],
    flushes: bool,
) -> Option<Val<'m>> {
    let flushes = flushes && alu.is_float() || alu == Alu::FMad32;
    let is_single = |index: usize| args[index].ty == Type::B32 && (index == 0 || alu != Alu::Ldexp);
    // A GPU is left to its own mode, which is much faster than flushing by hand. But a constant costs nothing.
    let is_denormal = |arg: Val<'_>| arg.known().is_some_and(|bits| f32::from_bits(bits as u32).is_subnormal());
    let by_hand = flushes && is_soft(target);
    if !(by_hand || flushes && args.iter().copied().any(is_denormal)) {
        return replace(builder, target, alu, args);
    }
    let flushed = |(index, &arg)| if is_single(index) && (by_hand || is_denormal(arg)) { flush(arg) } else { arg };
    let args: SmallVec<[_; 3]> = args.iter().enumerate().map(flushed).collect();
    let ids: SmallVec<[_; 3]> = args.iter().map(|arg| arg.id).collect();
    let result = replace(builder, target, alu, &args)
        .unwrap_or_else(|| args[0].apply(Op::Alu(alu), alu.result(args[0].ty), &ids));
    Some(if by_hand && alu.may_underflow() && result.ty == Type::B32 { flush(result) } else { result })
}

/// Whether exactness is bought with software. A device that has no exact arithmetic of its own is slow anyway.
fn is_soft(target: &Target<'_>) -> bool {
    target.stage.is_dispatched() && !target.features.native_math && target.features.float64
}

/// NVIDIA's driver takes a single that is narrowed and widened again for the single itself. So the half is mixed with a
/// zero that no driver can foresee: the lowest bit of the table's address.
fn narrow<'m>(builder: &'m Builder, target: &Target<'_>, single: Val<'m>) -> Val<'m> {
    let half = single.f16_from_f32();
    if target.features.native_math { half | target.table_address(builder).low().signed_bits(0, 1) } else { half }
}

fn replace<'m>(builder: &'m Builder, target: &Target<'_>, alu: Alu, args: &[Val<'m>]) -> Option<Val<'m>> {
    let (x, soft) = (args[0], is_soft(target));
    Some(match alu {
        // Fusing halves the cost, and a picture does not show the last bit.
        Alu::FMad32 if !target.stage.is_dispatched() => x.fma(args[1], args[2]),
        Alu::FMad32 if soft => flush(x.fmul(args[1])).fadd(args[2]),
        Alu::FMad32 => x.fmul(args[1]).fadd(args[2]),
        // lavapipe drops an added zero whatever the float controls say, and so keeps a negative one.
        Alu::FAdd
            if !target.features.native_math
                && let Some(zero) = args.iter().position(|arg| arg.known() == Some(0)) =>
        {
            args[1 - zero].feq(0.0).select(0, args[1 - zero])
        }
        Alu::Shl | Alu::Shr | Alu::Sar => x.apply(Op::Alu(alu), x.ty, &[x.id, (args[1] & (x.width() - 1)).id]),
        Alu::WholeQuads32 => ((x | x >> 1 | x >> 2 | x >> 3) & 0x1111_1111) * 15,
        Alu::Ldexp => scale(x, args[1]),
        Alu::U32FromFloat => x.like(2f64.powi(32)).fle(x).select(-1, x.fmax(0.0).u32_from_float()),
        Alu::I32FromFloat => {
            let within = x.is_nan().select(0, x.fmax(-(2f64.powi(31))).i32_from_float());
            x.like(2f64.powi(31)).fle(x).select(i32::MAX, within)
        }
        Alu::F16FromF32 => narrow(builder, target, x),
        Alu::F16FromF32TowardZero => {
            let nearest = narrow(builder, target, x);
            nearest - x.fabs().flt(nearest.f32_from_f16().fabs()).number()
        }
        // lavapipe leaves a double above 2^24 as it is.
        Alu::Floor | Alu::Ceil | Alu::Trunc | Alu::RoundEven if soft && x.width() == 64 => soft_math::whole(alu, x),
        Alu::Fma if soft => soft_math::fma(x, args[1], args[2]),
        Alu::Exp32 if soft => soft_math::exp2(x),
        Alu::Log32 if soft => soft_math::log2(x),
        Alu::Sin32 if soft => soft_math::sine(x.f64_from_f32()),
        Alu::Cos32 if soft => soft_math::sine(x.fsub(x.round_even()).fabs().f64_from_f32().fneg().fadd(0.25)),
        _ => return None,
    })
}

fn flush(value: Val<'_>) -> Val<'_> {
    (value & 0x7f80_0000).eq(0).select(value & 0x8000_0000u32, value)
}

/// Multiplies by up to three powers of two, the largest step last, so that only one product is rounded.
fn scale<'m>(value: Val<'m>, exponent: Val<'m>) -> Val<'m> {
    let (bias, shift) = if value.width() == 64 { (1023, 20) } else { (127, 23) };
    let mut left = exponent;
    let steps = [(); 3].map(|()| {
        let step = left.sclamp(1 - bias, bias);
        left = left - step;
        step
    });
    steps.into_iter().rev().filter(|step| step.known() != Some(0)).fold(value, |value, step| {
        let top = (step + bias) << shift;
        value.fmul(if value.width() == 64 { top.word(0).pack(top) } else { top })
    })
}
