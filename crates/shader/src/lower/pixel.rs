//! The inputs and exports of a pixel.
//!
//! Vulkan interpolates for us and hides the barycentrics, so the pixel's position stands in for them. An input is
//! linear in either, across a quad, which is all that code which moves them to an offset or a sample relies on. Only
//! a shader that interpolates by itself gets the real ones, and each corner's inputs, through [`Corners`].

use setebos_rdna2::micro::{Alu, Attribute, AttributeStep, Export, Val};

use super::Target;
use crate::ir::{Builder, Function, Input, Interpolation, Op, Output, Sampling, Type, Value};
use crate::{Corners, Error, NumberType, PixelStage};

/// Bits of `SPI_PS_INPUT_CNTL`.
const USE_DEFAULT: u32 = 1 << 5;
const FLAT_SHADE: u32 = 1 << 10;
const POINT_SPRITE: u32 = 1 << 17;
/// Together, these two pass each corner's value as it is.
const PER_CORNER: u32 = USE_DEFAULT | FLAT_SHADE;

/// Which inputs a shader needs for each corner, if it needs any.
pub(super) fn corners(function: &Function, stage: &PixelStage) -> Result<Option<Corners>, Error> {
    let (mut read, mut wanted) = (0, 0);
    for value in function.live_values() {
        if let Op::Attribute(attribute) = function[value].op {
            let control = stage.input_cntl[usize::from(attribute.index & 31)];
            let by_hand = matches!(attribute.step, AttributeStep::Parameter(0 | 1)) || attribute.half.is_some();
            read |= 1 << (control & 31);
            wanted |= u32::from(by_hand && matches!(control & PER_CORNER, 0 | PER_CORNER)) << (control & 31);
        }
    }
    let corners = Corners { spread: wanted, spare: !read };
    match wanted {
        0 => Ok(None),
        _ if corners.fit() => Ok(Some(corners)),
        _ => Err(Error::Unsupported("more than 32 locations for the inputs of each corner")),
    }
}

/// One of the barycentrics.
pub(super) fn barycentric<'m>(
    builder: &'m Builder,
    target: &Target<'_>,
    interpolation: Interpolation,
    axis: u8,
) -> Val<'m> {
    let Some(corners) = target.module.borrow().interface.corners else { return builder.input(Input::FragCoord(axis)) };
    let location = corners.barycentrics(matches!(interpolation, Interpolation::Linear(_)));
    builder.input(Input::Varying { location, component: axis, interpolation })
}

/// An attribute of which the shader has each corner's value.
fn from_corners<'m>(
    builder: &'m Builder,
    locations: [u8; 3],
    raw: bool,
    attribute: Attribute,
    args: &[Val<'m>],
) -> Val<'m> {
    let corner = |number: usize| {
        let value = builder.input(Input::Varying {
            location: locations[number],
            component: attribute.channel,
            interpolation: Interpolation::Flat,
        });
        attribute.half.map_or(value, |high| (value >> (16 * u32::from(high))).f32_from_f16())
    };
    let edge = |number: usize| if raw { corner(number) } else { corner(number).fsub(corner(0)) };
    match attribute.step {
        AttributeStep::Parameter(number @ (0 | 1)) => edge(usize::from(number) + 1),
        AttributeStep::Parameter(_) => corner(0),
        AttributeStep::First => edge(1).fma(args[0], corner(0)),
        AttributeStep::Second => edge(2).fma(args[0], args[1]),
    }
}

pub(super) fn attribute<'m>(
    builder: &'m Builder,
    target: &Target<'_>,
    stage: &PixelStage,
    attribute: Attribute,
    args: &[Val<'m>],
) -> Val<'m> {
    let control = stage.input_cntl[usize::from(attribute.index & 31)];
    let (component, zero) = (attribute.channel, builder.word(0));
    let corners = target.module.borrow().interface.corners;
    if let Some(locations) = corners.and_then(|corners| corners.of(control & 31))
        && matches!(control & PER_CORNER, 0 | PER_CORNER)
        && !(stage.point_sprites && control & POINT_SPRITE != 0)
    {
        return from_corners(builder, locations, control & PER_CORNER != 0, attribute, args);
    }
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
            Some(high) => (varying(Interpolation::Flat) >> (16 * u32::from(high))).f32_from_f16(),
            None => varying(if control & FLAT_SHADE != 0 { Interpolation::Flat } else { interpolation }),
        }
    };
    let axis = match attribute.step {
        AttributeStep::Parameter(2) => return read(Interpolation::Flat),
        AttributeStep::Parameter(_) => return zero,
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
    if corners.is_some() {
        target.warn("an input is interpolated at the centre, and not where its barycentrics were moved");
        return center;
    }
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
    let narrowed = |value: Value| match function.parts(value) {
        (Op::Alu(Alu::F16FromF32TowardZero), &[single]) => Some(single),
        _ => None,
    };
    // Whether a term of the pair is its upper half, and the single in it unless it is a constant.
    let term = |value: Value| match function.parts(value) {
        (Op::Alu(Alu::Shl), &[half, count]) if function.known(count) == Some(16) => Some((true, Some(narrowed(half)?))),
        (Op::Const(bits), _) => (bits & 0xffff == 0 || bits >> 16 == 0).then_some((bits >> 16 != 0, None)),
        _ => Some((false, Some(narrowed(value)?))),
    };
    let terms = match function.parts(pair.id) {
        (Op::Alu(Alu::Or), &[a, b]) => vec![(a, term(a)?), (b, term(b)?)],
        _ => vec![(pair.id, term(pair.id)?)],
    };
    let mut own = terms.into_iter().filter(|(_, (upper, _))| *upper == (first_bit == 16));
    let (found, None) = (own.next(), own.next()) else { return None };
    drop(function);
    Some(match found {
        Some((_, (_, Some(single)))) => builder.val(single),
        Some((constant, _)) => (builder.val(constant) >> first_bit).f32_from_f16(),
        None => builder.word(0),
    })
}
