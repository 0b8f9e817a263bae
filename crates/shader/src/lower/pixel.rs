//! The inputs and exports of a pixel.
//!
//! Vulkan interpolates for us and hides the barycentrics, so the pixel's position stands in for them. An input is
//! linear in either, across a quad, which is all that code which moves them to an offset or a sample relies on.

use setebos_rdna2::micro::{Alu, Attribute, AttributeStep, Export, Val};

use super::Target;
use crate::ir::{Builder, Input, Interpolation, Op, Output, Sampling, Type};
use crate::{NumberType, PixelStage};

/// Bits of `SPI_PS_INPUT_CNTL`.
const USE_DEFAULT: u32 = 1 << 5;
const FLAT_SHADE: u32 = 1 << 10;
const POINT_SPRITE: u32 = 1 << 17;

pub(super) fn attribute<'m>(
    builder: &'m Builder,
    target: &Target<'_>,
    stage: &PixelStage,
    attribute: Attribute,
    args: &[Val<'m>],
) -> Val<'m> {
    let control = stage.input_cntl[usize::from(attribute.index & 31)];
    let (component, zero) = (attribute.channel, builder.word(0));
    let read = |interpolation| {
        if stage.point_sprites && control & POINT_SPRITE != 0 {
            if component == 1 && stage.point_sprites_upward {
                return builder.input(Input::PointCoord(1)).fneg().fadd(1.0);
            }
            return if component < 2 {
                builder.input(Input::PointCoord(component))
            } else {
                zero.like(f64::from(component - 2))
            };
        }
        if control & (USE_DEFAULT | FLAT_SHADE) == USE_DEFAULT {
            return zero.like(f64::from(control >> if component == 3 { 8 } else { 9 } & 1));
        }
        let varying =
            |interpolation| builder.input(Input::Varying { location: control as u8 & 31, component, interpolation });
        match attribute.half {
            Some(high) => {
                target.warn("a 16-bit input is not interpolated");
                (varying(Interpolation::Flat) >> (16 * u32::from(high))).f32_from_f16()
            }
            None => varying(if control & FLAT_SHADE != 0 { Interpolation::Flat } else { interpolation }),
        }
    };
    let axis = match attribute.step {
        AttributeStep::Parameter(2) => return read(Interpolation::Flat),
        AttributeStep::Parameter(_) => {
            target.warn("the differences between a primitive's vertices read as zero");
            return zero;
        }
        AttributeStep::First => 0,
        AttributeStep::Second => 1,
    };
    let given = builder.function()[args[0].id].op;
    if let Op::Input(Input::Barycentric(interpolation, _)) = given {
        return if axis == 0 { zero } else { read(interpolation) };
    }
    let center = read(origin(builder, args[0]).unwrap_or(match stage.input_ena & 0xf {
        0 => Interpolation::Linear(Sampling::Center),
        _ => Interpolation::Perspective(Sampling::Center),
    }));
    let slope = builder.op(Op::Derivative { y: axis == 1 }, Type::B32, &[center]);
    let moved = slope.fmul(args[0].fsub(builder.input(Input::FragCoord(axis))));
    if axis == 0 { moved } else { center.fadd(args[1]).fadd(moved) }
}

/// The barycentrics that a value is computed from.
fn origin(builder: &Builder, value: Val<'_>) -> Option<Interpolation> {
    let function = builder.function();
    let mut pending = std::collections::VecDeque::from([value.id]);
    (0..64).find_map(|_| match function.parts(pending.pop_front()?) {
        (Op::Input(Input::Barycentric(interpolation, _)), _) => Some(interpolation),
        (_, args) => {
            pending.extend(args);
            None
        }
    })
}

pub(super) fn export<'m>(
    builder: &'m Builder,
    target: &Target<'_>,
    stage: &PixelStage,
    export: Export,
    args: &[Val<'m>],
) -> Val<'m> {
    if export.valid_mask {
        builder.op(Op::Demote, Type::Void, &[!args[0]]);
    }
    let write = |output, component: u8, value| builder.op(Op::Output(output, component), Type::Void, &[args[0], value]);
    let data = [args[1], args[2], args[3], args[4]];
    if export.target == 8 {
        let [depth, stencil, mask] =
            if export.compressed { [data[0], data[0] >> 16, data[1] & 0xffff] } else { [data[0], data[1], data[2]] };
        for (bit, output, value) in
            [(0, Output::Depth, depth), (1, Output::Stencil, stencil & 0xff), (8, Output::SampleMask, mask)]
        {
            match stage.db_shader_control >> bit & 1 != 0 {
                true if output == Output::Stencil && !target.features.stencil_export => {
                    target.warn("a stencil export is dropped")
                }
                true => _ = write(output, 0, value),
                false => {}
            }
        }
    }
    let second = stage.dual_source && export.target == 1;
    let slot = if second { 0 } else { usize::from(export.target) };
    if let (Some(Some(color)), 1..) = (stage.targets.get(slot), export.enabled) {
        let format = stage.col_format >> (4 * export.target) & 15;
        let output = Output::Location { location: color.location, index: second.into(), number: color.number };
        let texel = unpack(builder, format, export.compressed, data, color.number);
        (0..)
            .zip(color.swizzle)
            .for_each(|(component, from)| _ = write(output, component, texel[usize::from(from & 3)]));
    }
    args[0]
}

/// Reads exported dwords by their `SPI_SHADER_COL_FORMAT`. A missing component is 0, or 1 for alpha.
fn unpack<'m>(
    builder: &'m Builder,
    format: u32,
    compressed: bool,
    data: [Val<'m>; 4],
    number: NumberType,
) -> [Val<'m>; 4] {
    let zero = builder.word(0);
    let one = if number == NumberType::Float { zero.like(1.0) } else { zero.like(1) };
    let halves =
        |convert: &dyn Fn(Val<'m>, u32) -> Val<'m>| [0, 1, 2, 3].map(|n| convert(data[n as usize / 2], 16 * (n % 2)));
    match format {
        1 => [data[0], zero, zero, one],
        2 => [data[0], data[1], zero, one],
        3 => [data[0], zero, zero, data[1]],
        5 => halves(&|pair, at| pair.bits(at, 16).f32_from_u32().fmul(1.0 / 65535.0)),
        6 => halves(&|pair, at| pair.signed_bits(at, 16).f32_from_i32().fmul(1.0 / 32767.0).fmax(-1.0)),
        7 => halves(&|pair, at| pair.bits(at, 16)),
        8 => halves(&|pair, at| pair.signed_bits(at, 16)),
        _ if format == 4 || compressed => {
            halves(&|pair, at| before_packing(builder, pair, at).unwrap_or_else(|| (pair >> at).f32_from_f16()))
        }
        _ => data,
    }
}

/// The single that `v_cvt_pkrtz_f16_f32` made a half of. The host narrows it for the target anyway.
fn before_packing<'m>(builder: &'m Builder, pair: Val<'m>, first_bit: u32) -> Option<Val<'m>> {
    let function = builder.function();
    let (Op::Alu(Alu::Or), &[low, high]) = function.parts(pair.id) else { return None };
    let half = match function.parts(high) {
        (Op::Alu(Alu::Shl), &[high, count]) if function.known(count) == Some(16) => {
            if first_bit == 0 {
                low
            } else {
                high
            }
        }
        _ => return None,
    };
    let narrowed = |value| function[value].op == Op::Alu(Alu::F16FromF32TowardZero);
    (narrowed(low) && narrowed(half)).then(|| Val { id: function.args(half)[0], ..pair })
}
