//! Image accesses: finds the view and sampler, and fits coordinates and texels to the view.

use std::mem::{offset_of, size_of};

use setebos_rdna2::execute::access as perform;
use setebos_rdna2::execute::buffer::select_component;
use setebos_rdna2::micro::{Access, AccessKind, Atomic, ImageAccess, ImageKind, Lod, Space, Val, image_arg as arg};

use super::{Target, resolution};
use crate::ir::{Builder, Input, Op, Texture, TextureKind, Type};
use crate::layout::{
    DESCRIPTOR_HASH_FACTOR, DESCRIPTOR_PROBES, DESCRIPTOR_SLOTS, DescriptorSlot, DescriptorTag, Globals, MISSES,
    SCALED, SLICE_SHIFT,
};
use crate::plan::{CLASS_UNNORMALIZED, Site};
use crate::{Dimension, ImageClass, NumberType, Stage};

type Arguments<'m> = [Val<'m>; arg::COUNT];

impl Dimension {
    /// How many axes a level has.
    pub(crate) fn axes(self) -> usize {
        match self {
            Self::D1 | Self::D1Array => 1,
            Self::D3 | Self::Cube => 3,
            _ => 2,
        }
    }

    pub(crate) fn is_array(self) -> bool {
        matches!(self, Self::Cube | Self::D1Array | Self::D2Array | Self::D2MultisampleArray)
    }

    pub(crate) fn is_multisampled(self) -> bool {
        matches!(self, Self::D2Multisample | Self::D2MultisampleArray)
    }
}

pub(super) fn access<'m>(
    builder: &'m Builder,
    target: &Target<'_>,
    access: ImageAccess,
    site: Site,
    given: &[Val<'m>],
) -> [Val<'m>; 4] {
    let zero = builder.word(0);
    let Site::Image { image, sampler, usage } = site else { return [zero; 4] };
    let (plan, active) = (target.plan, given[arg::ACTIVE]);
    let sampled = matches!(access.kind, ImageKind::Sample | ImageKind::Gather(_) | ImageKind::QueryLod);
    let class = image
        .map_or(ImageClass::expected(usage), |index| ImageClass::from_bits(target.class(plan.buffers.len() + index)));
    if usage.atomic && class.number != NumberType::Uint {
        // The view is the null one.
        return [zero; 4];
    }
    let mut args: Arguments<'m> =
        std::array::from_fn(|index| if (arg::IMAGE..arg::OFFSET).contains(&index) { zero } else { given[index] });
    let mut unnormalized = zero.boolean(access.unnormalized);
    args[arg::IMAGE] = match image {
        Some(index) => target.table(builder, plan.heap_word(index), Type::B32),
        None => look_up(builder, target, active, &given[arg::IMAGE..arg::SAMPLER], DescriptorTag::Image(usage)),
    };
    if let Some(index) = sampler.map(|index| plan.images.len() + index) {
        args[arg::SAMPLER] = target.table(builder, plan.heap_word(index), Type::B32);
        unnormalized = unnormalized | (target.class(plan.buffers.len() + index) & CLASS_UNNORMALIZED != 0);
    } else if sampled {
        let tag = DescriptorTag::Sampler { compare: access.compare };
        args[arg::SAMPLER] = look_up(builder, target, active, &given[arg::SAMPLER..arg::OFFSET], tag);
        unnormalized = unnormalized | (given[arg::SAMPLER] & CLASS_UNNORMALIZED).ne(0);
    }

    if image.is_some_and(|index| plan.images[index].2.is_some()) {
        args[arg::LOD] = zero;
    }

    let mut texture = Texture {
        kind: match access.kind {
            ImageKind::Load => TextureKind::Load,
            ImageKind::Store => TextureKind::Store,
            ImageKind::Atomic(atomic) if access.wide => TextureKind::WideAtomic(atomic),
            ImageKind::Atomic(atomic) => TextureKind::Atomic(atomic),
            ImageKind::Sample => TextureKind::Sample,
            ImageKind::Gather(component) => TextureKind::Gather(component),
            ImageKind::QueryLod => TextureKind::QueryLod,
        },
        dimension: if class.dimension == Dimension::Cube && !sampled { Dimension::D2Array } else { class.dimension },
        number: if usage.atomic || class.packing.is_some() { NumberType::Uint } else { class.number },
        lod: access.lod,
        storage: usage.storage,
        compare: access.compare && class.number == NumberType::Float && class.dimension != Dimension::D3,
        offset: access.offset && class.dimension != Dimension::Cube,
        clamp: access.clamp,
        coherent: access.coherent,
        dynamic: image.is_none() || sampled && sampler.is_none(),
    };
    fit_coordinates(&mut args, usage.dimension, texture.dimension);
    let first_slice = args[arg::IMAGE] >> SLICE_SHIFT;
    let scale = target.scale().filter(|_| class.dimension != Dimension::D3 && !usage.storage);
    let scale = scale.map(|scale| ((args[arg::IMAGE] & SCALED).ne(0), scale));
    if let Some((scaled, scale)) = scale {
        for axis in 0..2 {
            let coordinate = &mut args[arg::COORDINATES + usize::from(axis)];
            *coordinate = match sampled {
                true => (scaled & unnormalized).select(coordinate.fmul(scale), *coordinate),
                false => scaled.select(resolution::texel(builder, target, axis, *coordinate, scale), *coordinate),
            };
        }
    }
    if class.dimension == Dimension::D3 || image.is_none() || scale.is_some() {
        args[arg::IMAGE] = args[arg::IMAGE] & ((1_u32 << SLICE_SHIFT) - 1);
    }
    if class.dimension == Dimension::D3 && !sampled {
        args[arg::COORDINATES + 2] = args[arg::COORDINATES + 2] + first_slice;
    }
    if !fit_operation(target, &mut texture, &mut args) {
        return [zero; 4];
    }
    if sampled {
        fit_sampling(builder, &mut texture, &mut args, unnormalized);
    }
    if access.wide && !target.features.int64_image_atomics {
        let lock = (args[arg::COORDINATES] ^ args[arg::COORDINATES + 1] << 2) & 15;
        args[arg::SAMPLER] = target.global(builder, offset_of!(Globals, locks)) + (lock << 2).widen();
        // A helper's atomics do nothing, so it would wait for ever.
        if matches!(target.stage, Stage::Pixel(_)) {
            args[arg::ACTIVE] = active & !builder.input(Input::Helper);
        }
    }
    if texture.kind == TextureKind::Store {
        let data = [0, 1, 2, 3]
            .map(|n| if access.d16 { widen(class.number, given[arg::DATA + n]) } else { given[arg::DATA + n] });
        for stored in 0..4 {
            args[arg::DATA + stored] =
                class.swizzle.iter().position(|&select| usize::from(select) == 4 + stored).map_or(zero, |n| data[n]);
        }
        if let Some(packing) = class.packing {
            args[arg::DATA] = (0..).zip(packing.fields()).fold(zero, |bits, (index, (first, width))| {
                let scaled = args[arg::DATA + index].fclamp(0.0, 1.0).fmul(f64::from((1 << width) - 1));
                bits | scaled.round_even().u32_from_float() << first
            });
        }
    }
    let mut texel = match texture.kind {
        TextureKind::Gather(component) if texture.lod != Lod::Zero => {
            gather_at_level(builder, texture, component, &args)
        }
        _ => run(builder, texture, &args),
    };
    if texture.compare && texture.kind == TextureKind::Sample {
        texel =
            class.swizzle.map(|select| select_component(builder.word(select.into()), [texel[0]; 4], zero.like(1.0)));
    } else if texture.storage && texture.kind == TextureKind::Load {
        if let Some(packing) = class.packing {
            texel = packing.fields().map(|(first, width)| match width {
                0 => zero.like(1.0),
                _ => texel[0].bits(first, width).f32_from_u32().fmul(1.0 / f64::from((1 << width) - 1)),
            });
        }
        let one = if class.number == NumberType::Float { zero.like(1.0) } else { zero.like(1) };
        texel = class.swizzle.map(|select| select_component(builder.word(select.into()), texel, one));
    }
    match (access.d16, class.number) {
        (false, _) => texel,
        (true, NumberType::Float) => texel.map(Val::f16_from_f32),
        (true, _) => texel.map(|value| value & 0xffff),
    }
}

fn run<'m>(builder: &'m Builder, texture: Texture, args: &Arguments<'m>) -> [Val<'m>; 4] {
    let result = builder.op(Op::Texture(texture), Type::Dwords, args);
    [0, 1, 2, 3].map(|index| result.dword(index))
}

/// The level of a view that is nearest to a number.
fn nearest_level<'m>(builder: &'m Builder, texture: Texture, args: &Arguments<'m>, lod: Val<'m>) -> Val<'m> {
    let [levels, ..] = run(builder, Texture { kind: TextureKind::Levels, lod: Lod::Zero, ..texture }, args);
    lod.fadd(0.5).u32_from_float().umin(levels - 1)
}

/// The size of a level, as floats.
fn level_size<'m>(builder: &'m Builder, texture: Texture, args: &Arguments<'m>, level: Val<'m>) -> [Val<'m>; 4] {
    let mut query = *args;
    query[arg::LOD] = level;
    run(builder, Texture { kind: TextureKind::Size, lod: Lod::Explicit, ..texture }, &query).map(Val::f32_from_u32)
}

/// Vulkan gathers only from the first level. At the middle of a texel, though, any filter gives just that texel.
fn gather_at_level<'m>(builder: &'m Builder, texture: Texture, component: u8, args: &Arguments<'m>) -> [Val<'m>; 4] {
    let plain = Texture { offset: false, clamp: false, ..texture };
    let mut lod = args[arg::LOD];
    if texture.lod != Lod::Explicit {
        let query = Texture { kind: TextureKind::QueryLod, lod: Lod::Implicit, compare: false, ..plain };
        lod = run(builder, query, args)[usize::from(texture.lod == Lod::Bias)].fadd(lod).fmax(args[arg::CLAMP]);
    }
    let level = nearest_level(builder, texture, args, lod);
    let size = level_size(builder, texture, args, level);
    let corner = [0, 1].map(|axis| {
        let offset = args[arg::OFFSET].signed_bits(8 * axis as u32, 6).f32_from_i32();
        args[arg::COORDINATES + axis].fmul(size[axis]).fsub(0.5).floor().fadd(offset)
    });
    [[0.5, 1.5], [1.5, 1.5], [1.5, 0.5], [0.5, 0.5]].map(|middle| {
        let mut args = *args;
        args[arg::LOD] = level.f32_from_u32();
        (0..2).for_each(|axis| args[arg::COORDINATES + axis] = corner[axis].fadd(middle[axis]).fmul(size[axis].rcp()));
        let texel = run(builder, Texture { kind: TextureKind::Sample, lod: Lod::Explicit, ..plain }, &args);
        texel[if texture.compare { 0 } else { component.into() }]
    })
}

fn widen(number: NumberType, half: Val<'_>) -> Val<'_> {
    match number {
        NumberType::Float => half.f32_from_f16(),
        NumberType::Uint => half,
        NumberType::Sint => half.signed_bits(0, 16),
    }
}

/// Rearranges coordinates from the instruction's dimension to the view's: axes, then the layer. The sample is last.
fn fit_coordinates(args: &mut Arguments<'_>, from: Dimension, to: Dimension) {
    use Dimension::*;
    let zero = args[arg::LOD].word(0);
    let [a, b, c, d] = [0, 1, 2, 3].map(|index| args[arg::COORDINATES + index]);
    let (y, layer, sample) = match from {
        D1Array => (zero, b, zero),
        D2Multisample => (b, zero, c),
        _ => (b, c, d),
    };
    let fitted = if to == D1Array { [a, layer, zero, zero] } else { [a, y, layer, sample] };
    args[arg::COORDINATES..arg::GRADIENTS].copy_from_slice(&fitted);
    if to == Cube {
        direct_at_cube(args);
    }
}

/// The guest samples a cube by a face and coordinates from 1 to 2 on it, and Vulkan by a direction.
fn direct_at_cube<'m>(args: &mut Arguments<'m>) {
    let [s, t, slice] = [0, 1, 2].map(|index| args[arg::COORDINATES + index]);
    let slice = slice.fadd(0.5).u32_from_float();
    let (negative, along_y, along_z) = (slice.bit(0), slice.bit(1), slice.bit(2));
    let direction = |s: Val<'m>, t: Val<'m>, major: f64| {
        let signed = |value: Val<'m>| negative.select(value.fneg(), value);
        let major = signed(s.like(major));
        let (on_x, on_y, on_z) =
            ([major, t.fneg(), signed(s.fneg())], [s, major, signed(t)], [signed(s), t.fneg(), major]);
        [0, 1, 2].map(|axis| along_z.select(on_z[axis], along_y.select(on_y[axis], on_x[axis])))
    };
    args[arg::COORDINATES..][..3].copy_from_slice(&direction(s.fsub(1.5), t.fsub(1.5), 0.5));
    args[arg::COORDINATES + 3] = (slice >> 3).f32_from_u32();
    for first in [arg::GRADIENTS, arg::GRADIENTS + 3] {
        let gradient = direction(args[first], args[first + 1], 0.0);
        args[first..][..3].copy_from_slice(&gradient);
    }
}

/// Settles for what Vulkan allows on the view in this stage. Gives false if there is nothing like the operation.
fn fit_operation(target: &Target<'_>, texture: &mut Texture, args: &mut Arguments<'_>) -> bool {
    let sampled = matches!(texture.kind, TextureKind::Sample | TextureKind::Gather(_) | TextureKind::QueryLod);
    let quads = matches!(target.stage, Stage::Pixel(_));
    if let TextureKind::Gather(_) = texture.kind {
        let by_quad = quads && matches!(texture.lod, Lod::Implicit | Lod::Bias);
        let first = !by_quad && [arg::LOD, arg::CLAMP].iter().all(|&level| args[level].known() == Some(0));
        if !first && texture.dimension == Dimension::Cube {
            target.warn("a gather reads a cube's first level instead of the one that it names");
        }
        if first || texture.dimension == Dimension::Cube {
            (texture.lod, texture.clamp) = (Lod::Zero, false);
        }
    }
    let gathers_badly = matches!(texture.kind, TextureKind::Gather(_))
        && (texture.dimension.axes() == 1 || texture.dimension == Dimension::D3);
    if sampled && texture.dimension.is_multisampled()
        || gathers_badly
        || texture.kind == TextureKind::QueryLod && !quads
    {
        target.warn("an image operation that its view or stage rules out gives zero");
        return false;
    }
    if texture.storage && texture.lod == Lod::Explicit && args[arg::LOD].known() != Some(0) {
        target.warn("a storage image is accessed at its first level instead of the one named");
    }
    if !quads && matches!(texture.lod, Lod::Implicit | Lod::Bias) {
        (texture.lod, texture.clamp) = (Lod::Explicit, false);
        args[arg::LOD] = args[arg::LOD].fmax(args[arg::CLAMP]);
    }
    if texture.clamp && !target.features.min_lod {
        target.warn("a sample's least level is ignored");
        texture.clamp = false;
    }
    true
}

/// Normalises coordinates, and adds to them the offsets that Vulkan cannot take.
fn fit_sampling<'m>(builder: &'m Builder, texture: &mut Texture, args: &mut Arguments<'m>, unnormalized: Val<'m>) {
    if texture.dimension == Dimension::Cube {
        return;
    }
    let axes = texture.dimension.axes();
    let offsets = [0, 8, 16].map(|first| args[arg::OFFSET].signed_bits(first, 6));
    let small = |offset: &Val<'_>| offset.known().is_some_and(|bits| (-8..8).contains(&(bits as i32)));
    let moves = texture.offset && !offsets[..axes].iter().all(small) && !matches!(texture.kind, TextureKind::Gather(_));
    let size = |level| level_size(builder, *texture, args, level).map(Val::rcp);
    let texel = unnormalized.possible().then(|| size(builder.word(0)));
    let step = moves.then(|| match texture.lod {
        Lod::Explicit => size(nearest_level(builder, *texture, args, args[arg::LOD])),
        _ => size(builder.word(0)),
    });
    for axis in 0..axes {
        let coordinate = &mut args[arg::COORDINATES + axis];
        if let Some(texel) = texel {
            *coordinate = unnormalized.select(coordinate.fmul(texel[axis]), *coordinate);
        }
        if let Some(step) = step {
            *coordinate = offsets[axis].f32_from_i32().fmul(step[axis]).fadd(*coordinate);
        }
        args[arg::IMAGE + 1 + axis] = offsets[axis];
    }
    texture.offset &= !moves;
}

/// Finds a descriptor's heap index by its content. A miss gives 0, and is reported.
fn look_up<'m>(
    builder: &'m Builder,
    target: &Target<'_>,
    active: Val<'m>,
    descriptor: &[Val<'m>],
    tag: DescriptorTag,
) -> Val<'m> {
    target.module.borrow_mut().looks_up_descriptors = true;
    let mut words = [builder.word(0); 9];
    words[..descriptor.len()].copy_from_slice(descriptor);
    words[8] = builder.word(tag.bits());
    let hash = words[..8].iter().fold(words[8], |hash, &word| (hash ^ word) * DESCRIPTOR_HASH_FACTOR);
    let slot = |table: usize, index: Val<'m>| {
        target.global(builder, table) + (index * size_of::<DescriptorSlot>() as u32).widen()
    };
    let (mut index, mut found) = (builder.word(0), !builder.always());
    for probe in 0..DESCRIPTOR_PROBES as u32 {
        let number = ((hash >> (32 - DESCRIPTOR_SLOTS.ilog2())) + probe) & (DESCRIPTOR_SLOTS as u32 - 1);
        let word = |n: u32| builder.op(Op::Fetch, Type::B32, &[slot(offset_of!(Globals, descriptors), number) + 4 * n]);
        let matches = (0..).zip(words).fold(builder.word(0), |differ, (n, wanted)| differ | word(n) ^ wanted).eq(0);
        (index, found) = (matches.select(word(9), index), found | matches);
    }

    let (missed, one) = (active & !found, builder.word(1));
    let access = |kind, bytes| Access { kind, space: Space::Host, bytes, coherent: false, scalar: false };
    let counter = target.global(builder, offset_of!(Globals, descriptor_misses));
    let [count, ..] = perform(access(AccessKind::Atomic(Atomic::Add), 4), missed, counter, [one; 4]);
    let report = slot(offset_of!(Globals, missed_descriptors), count & (MISSES as u32 - 1));
    for (part, words) in (0..).zip(words.chunks(3)) {
        perform(access(AccessKind::Store, 12), missed, report + 12 * part, [words[0], words[1], words[2], one]);
    }
    index
}
