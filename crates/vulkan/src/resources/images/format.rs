//! The host's formats for the guest's.
//!
//! An image holds the guest's bits as they are, so one image serves every format of the same size through views.

use ash::vk::Format as Vk;
use setebos_gpu::Error;
use setebos_gpu::state::{ColorTarget, DepthFormat};
use setebos_shader::Packing;
use setebos_tiling::{Components, Format, NumberType};

use crate::Result;
use crate::helpers::tiler::{Conversion, Shuffle, Split};

/// What kind of host image holds a surface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Storage {
    Color,
    /// Colour whose bits are rotated, since Vulkan has no format with two bits lowest.
    Rotated,
    /// Colour whose components are reversed, since Vulkan has no format with its 10-bit float lowest.
    Reversed,
    /// Colour of 96 bits, with a fourth component that nothing reads.
    Triples,
    /// A target whose alpha is moved to where Vulkan blends it.
    Shuffled(Shuffle),
    /// Colour of 24 and 8 bits, with a dword for each.
    Split(Split),
    Compressed(Components),
    /// Depth, stencil or both. With no depth, the format is of no account.
    Depth(DepthFormat),
}

impl Storage {
    pub fn of(format: Format) -> Self {
        match format.components {
            Components::P10_10_10_2 => Self::Rotated,
            Components::P11_11_10 => Self::Reversed,
            Components::X32x3 => Self::Triples,
            Components::P8_24 | Components::P24_8 => Self::Split(Split {
                low_bits: if format.components == Components::P8_24 { 24 } else { 8 },
                normalized: format.number == NumberType::Unorm,
            }),
            compressed if compressed.block_side() > 1 => Self::Compressed(compressed),
            _ => Self::Color,
        }
    }

    /// How a target is held, and the format of its view.
    pub fn of_target(target: &ColorTarget, has_4444: bool) -> Result<(Self, HostFormat)> {
        use Components::*;
        let (Format { components, number }, channels) = (target.format, target.channels);
        let (count, blends) = (components.count(), !matches!(number, NumberType::Uint | NumberType::Sint));
        let misplaced = channels[..count.min(3) as usize].contains(&3);
        let whole = match components {
            X8x2 | X8x4 if misplaced && blends => X8x4,
            X16x2 | X16x4 if misplaced && blends => X16x4,
            X32x2 | X32x4 if misplaced && blends => X32x4,
            _ => return Ok((Self::of(target.format), HostFormat::new(target.format, channels[3] == 3 && has_4444)?)),
        };
        let shuffle = Shuffle { bytes: components.bytes() / count, count, channels };
        Ok((Self::Shuffled(shuffle), HostFormat { channels, ..HostFormat::new(Format::new(whole, number), false)? }))
    }

    /// The depth format whose image can be sampled as `format`.
    pub fn depth_for(format: Format) -> Option<DepthFormat> {
        match (format.components, format.number) {
            (Components::X16, NumberType::Unorm) => Some(DepthFormat::Unorm16),
            (Components::P8_24, NumberType::Unorm) => Some(DepthFormat::Unorm24),
            (Components::X32, NumberType::Float) => Some(DepthFormat::Float32),
            _ => None,
        }
    }

    /// The format that the image is made with.
    pub fn base_format(self, element_bytes: u32, stencil: bool) -> Result<Vk> {
        Ok(match self {
            Self::Depth(_) if stencil => Vk::D32_SFLOAT_S8_UINT,
            Self::Depth(DepthFormat::Unorm16) => Vk::D16_UNORM,
            Self::Depth(_) => Vk::D32_SFLOAT,
            Self::Compressed(components) => HostFormat::new(Format::new(components, NumberType::Unorm), false)?.format,
            _ => {
                let formats = [
                    Vk::R8_UNORM,
                    Vk::R8G8_UNORM,
                    Vk::R8G8B8A8_UNORM,
                    Vk::R16G16B16A16_SFLOAT,
                    Vk::R32G32B32A32_SFLOAT,
                ];
                formats[self.conversion(Vk::UNDEFINED, 1).host_bytes(element_bytes).ilog2() as usize]
            }
        })
    }

    /// An element of the guest's colour, as the image holds it.
    pub fn host_bits(self, element: u128) -> u128 {
        let bits = element as u32;
        match self {
            Self::Rotated => bits.rotate_right(2).into(),
            Self::Reversed => (bits >> 21 | (bits & 0x7ff << 10) << 1 | bits << 22).into(),
            Self::Shuffled(shuffle) => {
                let mask = (1 << (8 * shuffle.bytes)) - 1;
                shuffle.offsets().map(|[own, host]| (element >> (8 * own) & mask) << (8 * host)).sum()
            }
            Self::Split(split) => {
                let widen = |[low, most]: [u32; 2]| {
                    let value = bits >> low & most;
                    u128::from(if split.normalized { (value as f32 / most as f32).to_bits() } else { value })
                };
                let [first, second] = split.fields().map(widen);
                first | second << 32
            }
            _ => element,
        }
    }

    /// A format that holds the guest's depths exactly, but that not every device has.
    pub fn exact_format(self, stencil: bool) -> Option<Vk> {
        match self {
            Self::Depth(DepthFormat::Unorm24) => {
                Some(if stencil { Vk::D24_UNORM_S8_UINT } else { Vk::X8_D24_UNORM_PACK32 })
            }
            Self::Depth(DepthFormat::Unorm16) if stencil => Some(Vk::D16_UNORM_S8_UINT),
            _ => None,
        }
    }

    /// How the bits of the first plane change on their way to an image of `base` format.
    pub fn conversion(self, base: Vk, samples: u32) -> Conversion {
        match self {
            // Samples pass through a shader, which sees floats.
            _ if samples == 1 && [false, true].into_iter().any(|stencil| self.exact_format(stencil) == Some(base)) => {
                Conversion::None
            }
            Self::Rotated => Conversion::Rotate,
            Self::Reversed => Conversion::Reverse,
            Self::Triples => Conversion::Triples,
            Self::Shuffled(shuffle) => Conversion::Shuffle(shuffle),
            Self::Split(split) => Conversion::Split(split),
            Self::Depth(DepthFormat::Unorm24) => Conversion::Depth24,
            Self::Depth(DepthFormat::Unorm16) if base != Vk::D16_UNORM => Conversion::Depth16,
            _ => Conversion::None,
        }
    }
}

/// How a shader divides the bits of a format that it cannot store to.
pub(super) fn packing(format: Format) -> Option<Packing> {
    match format.components {
        Components::P4_4_4_4 => Some(Packing::P4444),
        Components::P5_6_5 => Some(Packing::P565),
        Components::P1_5_5_5 => Some(Packing::P5551),
        Components::P5_5_5_1 => Some(Packing::P1555),
        _ => None,
    }
}

/// The format that shows an element's bits as integers.
pub(super) fn bits_format(element_bytes: u32) -> Vk {
    [Vk::R8_UINT, Vk::R16_UINT, Vk::R32_UINT, Vk::R32G32_UINT, Vk::R32G32B32A32_UINT][element_bytes.ilog2() as usize]
}

/// The format of a view.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HostFormat {
    pub format: Vk,
    /// For each stored component, the channel of the host's format that holds it.
    pub channels: [u8; 4],
    pub number: setebos_shader::NumberType,
}

impl HostFormat {
    /// Where Vulkan has a choice, `alpha_last` takes the format whose alpha is the last stored component.
    pub fn new(format: Format, alpha_last: bool) -> Result<Self> {
        use Components::*;
        use NumberType::*;
        const SAME: [u8; 4] = [0, 1, 2, 3];
        const BLUE_FIRST: [u8; 4] = [2, 1, 0, 3];
        const ALPHA_FIRST: [u8; 4] = [3, 2, 1, 0];
        // Vulkan numbers the formats of one layout consecutively, in these orders.
        let among = |first: Vk, order: &[NumberType]| {
            order
                .iter()
                .position(|&number| number == format.number)
                .map(|step| Vk::from_raw(first.as_raw() + step as i32))
        };
        let bytes = |first| among(first, &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Srgb]);
        let halves = |first| among(first, &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float]);
        let words = |first| among(first, &[Uint, Sint, Float]);
        let tens = among(Vk::A2B10G10R10_UNORM_PACK32, &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint]);
        let (host, channels) = match format.components {
            X8 => (bytes(Vk::R8_UNORM), SAME),
            X8x2 => (bytes(Vk::R8G8_UNORM), SAME),
            X8x4 => (bytes(Vk::R8G8B8A8_UNORM), SAME),
            X16 => (halves(Vk::R16_UNORM), SAME),
            X16x2 => (halves(Vk::R16G16_UNORM), SAME),
            X16x4 => (halves(Vk::R16G16B16A16_UNORM), SAME),
            X32 => (words(Vk::R32_UINT), SAME),
            X32x2 | P24_8_32 => (words(Vk::R32G32_UINT), SAME),
            X32x3 | X32x4 => (words(Vk::R32G32B32A32_UINT), SAME),
            P4_4 => (among(Vk::R4G4_UNORM_PACK8, &[Unorm]), [1, 0, 2, 3]),
            P5_6_5 => (among(Vk::R5G6B5_UNORM_PACK16, &[Unorm]), BLUE_FIRST),
            P1_5_5_5 => (among(Vk::A1R5G5B5_UNORM_PACK16, &[Unorm]), BLUE_FIRST),
            P5_5_5_1 => (among(Vk::R5G5B5A1_UNORM_PACK16, &[Unorm]), ALPHA_FIRST),
            P4_4_4_4 if alpha_last => (among(Vk::A4R4G4B4_UNORM_PACK16, &[Unorm]), BLUE_FIRST),
            P4_4_4_4 => (among(Vk::B4G4R4A4_UNORM_PACK16, &[Unorm]), [3, 0, 1, 2]),
            P10_11_11 => (among(Vk::B10G11R11_UFLOAT_PACK32, &[Float]), SAME),
            P11_11_10 => (among(Vk::B10G11R11_UFLOAT_PACK32, &[Float]), BLUE_FIRST),
            P5_9_9_9 => (among(Vk::E5B9G9R9_UFLOAT_PACK32, &[Float]), SAME),
            P2_10_10_10 => (tens, SAME),
            P10_10_10_2 => (tens, [3, 0, 1, 2]),
            Bc1 => (among(Vk::BC1_RGBA_UNORM_BLOCK, &[Unorm, Srgb]), SAME),
            Bc2 => (among(Vk::BC2_UNORM_BLOCK, &[Unorm, Srgb]), SAME),
            Bc3 => (among(Vk::BC3_UNORM_BLOCK, &[Unorm, Srgb]), SAME),
            Bc4 => (among(Vk::BC4_UNORM_BLOCK, &[Unorm, Snorm]), SAME),
            Bc5 => (among(Vk::BC5_UNORM_BLOCK, &[Unorm, Snorm]), SAME),
            Bc6 => (among(Vk::BC6H_UFLOAT_BLOCK, &[Unorm, Snorm]), SAME),
            Bc7 => (among(Vk::BC7_UNORM_BLOCK, &[Unorm, Srgb]), SAME),
            P8_24 | P24_8 if format.number == Unorm => (Some(Vk::R32G32_SFLOAT), SAME),
            P8_24 | P24_8 => (among(Vk::R32G32_UINT, &[Uint]), SAME),
        };
        let number = match format.number {
            Uint => setebos_shader::NumberType::Uint,
            Sint => setebos_shader::NumberType::Sint,
            _ => setebos_shader::NumberType::Float,
        };
        Ok(Self { format: host.ok_or(Error::Unsupported("an image format that Vulkan lacks"))?, channels, number })
    }

    /// Turns a descriptor's `DST_SEL` values into ones that name the host's channels. The hardware repeats one or
    /// two components to make four.
    pub fn select(&self, components: u32, swizzle: [u8; 4]) -> [u8; 4] {
        swizzle.map(|select| match (select, components) {
            (7, 3) => 1,
            (4.., _) => 4 + self.channels[usize::from(select - 4) % components as usize],
            _ => select & 1,
        })
    }
}
