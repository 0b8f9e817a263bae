//! Turns the guest's descriptors into the simulator's. Texels are read and written where they lie, tiled.

use std::sync::Arc;

use setebos_gpu::Error;
use setebos_gpu::descriptor::{self, Border, ImageDescriptor, SamplerDescriptor};
use setebos_shader::{Dimension, ImageClass, ImageUse, NumberType};
use setebos_spirv_sim::image::{self, Compare, Filter, Format, Image, Sampler, Swizzle, Texel, Wrap};
use setebos_spirv_sim::{BufferId, Place};
use setebos_tiling::{self as tiling, Components, Element, Layout};

/// Some levels and layers of a surface.
#[derive(Debug)]
struct View {
    layout: Layout,
    first_level: u32,
    first_layer: u32,
}

impl image::Layout for View {
    fn offset(&self, Texel { at: [x, y, z], layer, level, sample }: Texel) -> Option<u64> {
        self.layout.offset(Element { x, y, z: z + self.first_layer + layer, level: self.first_level + level, sample })
    }
}

/// The layout of an image that has no texels.
#[derive(Debug)]
struct Nowhere;

impl image::Layout for Nowhere {
    fn offset(&self, _: Texel) -> Option<u64> {
        None
    }
}

/// An image that reads as zeros.
pub(crate) fn null(start: Place) -> (Image, ImageClass) {
    let format = Format { bits: [8; 4], number: image::NumberType::Unorm };
    let class = ImageClass { dimension: Dimension::D2, number: NumberType::Float, swizzle: [0; 4], packing: None };
    (Image { layout: Some(Arc::new(Nowhere)), ..Image::new(start, format, [1; 3]) }, class)
}

fn format(format: tiling::Format, usage: ImageUse) -> Result<Format, Error> {
    use Components::*;
    let bits = match format.components {
        _ if usage.atomic => {
            return Ok(Format { bits: [32 << u8::from(usage.wide), 0, 0, 0], number: image::NumberType::Uint });
        }
        X8 | X8x2 | X8x4 | X16 | X16x2 | X16x4 | X32 | X32x2 | X32x3 | X32x4 | P4_4 | P4_4_4_4 => {
            let (count, bytes) = (format.components.count(), format.components.bytes());
            [0, 1, 2, 3].map(|index| if index < count { (8 * bytes / count) as u8 } else { 0 })
        }
        P5_6_5 => [5, 6, 5, 0],
        P1_5_5_5 => [5, 5, 5, 1],
        P5_5_5_1 => [1, 5, 5, 5],
        P10_11_11 => [11, 11, 10, 0],
        P11_11_10 => [10, 11, 11, 0],
        P10_10_10_2 => [2, 10, 10, 10],
        P2_10_10_10 => [10, 10, 10, 2],
        P8_24 => [24, 8, 0, 0],
        P24_8 => [8, 24, 0, 0],
        _ => return Err(Error::Unsupported("a compressed image, or one with a shared exponent, reads as null")),
    };
    let number = match format.number {
        tiling::NumberType::Srgb if !usage.storage => image::NumberType::Srgb,
        tiling::NumberType::Unorm | tiling::NumberType::Srgb => image::NumberType::Unorm,
        tiling::NumberType::Snorm => image::NumberType::Snorm,
        tiling::NumberType::Uscaled => image::NumberType::Uscaled,
        tiling::NumberType::Sscaled => image::NumberType::Sscaled,
        tiling::NumberType::Uint => image::NumberType::Uint,
        tiling::NumberType::Sint => image::NumberType::Sint,
        tiling::NumberType::Float => image::NumberType::Float,
    };
    Ok(Format { bits, number })
}

/// The view that a T# names, unless it is null.
pub(crate) fn view(
    memory: BufferId,
    it: ImageDescriptor,
    usage: ImageUse,
) -> Result<Option<(Image, ImageClass)>, Error> {
    let Some(dimension) = it.dimension() else { return Ok(None) };
    let ((address, surface), guest_format) = (it.surface()?, it.format()?);
    let (format, layers, [width, height]) = (format(guest_format, usage)?, it.layers(), it.size());
    let first_level = it.levels().start.min(surface.levels - 1);
    let levels = if usage.storage { 1 } else { it.levels().end.min(surface.levels) - first_level };
    let (depth, layer_count) = if surface.volume { (layers.end, 1) } else { (1, layers.len() as u32) };
    // The hardware repeats one or two components to make four.
    let count = guest_format.components.count() as u8;
    let selects = it.swizzle().map(|select| match select {
        7 if count == 3 => 1,
        4.. => 4 + (select - 4) % count,
        _ => select & 1,
    });
    let swizzle = |select: u8| match select {
        0 => Swizzle::Zero,
        1 => Swizzle::One,
        _ => Swizzle::IDENTITY[usize::from(select - 4)],
    };
    let image = Image {
        layers: layer_count,
        levels,
        samples: surface.samples,
        swizzle: if usage.storage || usage.compare { Swizzle::IDENTITY } else { selects.map(swizzle) },
        layout: Some(Arc::new(View { layout: Layout::new(surface)?, first_level, first_layer: layers.start })),
        ..Image::new(memory.at(address.0), format, [width, height, depth].map(|side| (side >> first_level).max(1)))
    };
    let dimension = match dimension {
        Dimension::Cube if usage.dimension != Dimension::Cube || layer_count < 6 => Dimension::D2Array,
        other => other,
    };
    let number = match format.number {
        image::NumberType::Uint => NumberType::Uint,
        image::NumberType::Sint => NumberType::Sint,
        _ => NumberType::Float,
    };
    Ok(Some((image, ImageClass { dimension, number, swizzle: selects, packing: None })))
}

/// The sampler for an S#, and what it approximates.
pub(crate) fn sampler(it: SamplerDescriptor) -> (Sampler, Option<&'static str>) {
    let filter = |linear| if linear { Filter::Linear } else { Filter::Nearest };
    let [magnify, minify] = it.linear().map(filter);
    let wrap = it.wrap().map(|wrap| match wrap {
        descriptor::Wrap::Repeat => Wrap::Repeat,
        descriptor::Wrap::Mirror => Wrap::MirroredRepeat,
        descriptor::Wrap::MirrorOnce => Wrap::MirrorClampToEdge,
        descriptor::Wrap::Border => Wrap::ClampToBorder,
        descriptor::Wrap::HalfBorder if it.linear() != [false; 2] => Wrap::ClampToBorder,
        descriptor::Wrap::Edge | descriptor::Wrap::HalfBorder => Wrap::ClampToEdge,
    });
    let sampler = Sampler {
        magnify,
        minify,
        mipmap: filter(it.linear_mips() == Some(true)),
        wrap,
        border: match it.border() {
            Border::Black => [0.0, 0.0, 0.0, 1.0],
            Border::White => [1.0; 4],
            Border::Transparent | Border::Table(_) => [0.0; 4],
        },
        bias: it.lod_bias(),
        // With no mip filter, level 0 alone is read, but still with the choice between the two filters.
        levels: it.lod_range().map(|level| if it.linear_mips().is_some() { level } else { level.min(0.25) }),
        compare: Compare::from_bits(it.comparison()),
        unnormalized: false,
    };
    let is_exact = it.anisotropy() == 1 && it.reduction() == 0 && !matches!(it.border(), Border::Table(_));
    (sampler, (!is_exact).then_some("a sampler's anisotropy, reduction or table of border colours is ignored"))
}
