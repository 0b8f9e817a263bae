//! Images and samplers. An image's texels lie in a buffer, so they have provenance, and can race.

mod format;
mod sample;

use std::sync::Arc;

use serde::Deserialize;

use crate::error::Result;
use crate::{Fault, Place};
pub use format::{Format, NumberType};
pub(crate) use sample::Lookup;

/// A view of an image, or a texel buffer. Its dimension is the one that the shader declares.
#[derive(Clone, Debug)]
pub struct Image {
    /// Where the texels are counted from.
    pub start: Place,
    /// The format of a texel.
    pub format: Format,
    /// The width, height and depth of the first level.
    pub size: [u32; 3],
    /// The layers. A cube has six.
    pub layers: u32,
    /// The mip levels.
    pub levels: u32,
    /// The samples of a texel.
    pub samples: u32,
    /// What each component of a read gives.
    pub swizzle: [Swizzle; 4],
    /// Where each texel is. By default they are packed: by level, layer, z, y, x and then sample.
    pub layout: Option<Arc<dyn Layout>>,
}

/// One sample of one texel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Texel {
    /// x, y and z.
    pub at: [u32; 3],
    /// The layer.
    pub layer: u32,
    /// The mip level.
    pub level: u32,
    /// The sample.
    pub sample: u32,
}

/// An arrangement of texels.
pub trait Layout: std::fmt::Debug + Send + Sync {
    /// The offset of a texel that is within the image.
    fn offset(&self, texel: Texel) -> Option<u64>;
}

/// The source of a component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are Vulkan's")]
pub enum Swizzle {
    R,
    G,
    B,
    A,
    Zero,
    One,
}

impl Swizzle {
    /// The swizzle that changes nothing.
    pub const IDENTITY: [Self; 4] = [Self::R, Self::G, Self::B, Self::A];
}

impl Image {
    /// A packed image with one layer, level and sample.
    pub fn new(start: Place, format: Format, size: [u32; 3]) -> Self {
        Self { start, format, size, layers: 1, levels: 1, samples: 1, swizzle: Swizzle::IDENTITY, layout: None }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let counts = self.size.into_iter().chain([self.layers, self.samples]).map(u64::from);
        let texels = counts.fold(1, u64::saturating_mul);
        if texels == 0 || texels > 1 << 48 || !(1..=32).contains(&self.levels) || !self.format.is_valid() {
            return Err(Fault::Input(
                "an image needs a format that exists, 1 to 2^48 texels and 1 to 32 levels".into(),
            ));
        }
        Ok(())
    }

    pub(crate) fn level_size(&self, level: u32) -> [u32; 3] {
        self.size.map(|side| side.checked_shr(level).unwrap_or(0).max(1))
    }

    pub(crate) fn offset(&self, texel: Texel) -> Option<u64> {
        let (Texel { at: [x, y, z], layer, level, sample }, [width, height, depth]) =
            (texel, self.level_size(texel.level));
        let places = [(layer, self.layers), (z, depth), (y, height), (x, width), (sample, self.samples)];
        if level >= self.levels || places.iter().any(|(place, count)| place >= count) {
            return None;
        } else if let Some(layout) = &self.layout {
            return layout.offset(texel);
        }
        let texels = |level| self.level_size(level).into_iter().chain([self.layers, self.samples]).map(u64::from);
        let before: u64 = (0..level).map(|level| texels(level).product::<u64>()).sum();
        let within = places.into_iter().fold(0, |index, (place, count)| index * u64::from(count) + u64::from(place));
        Some((before + within) * u64::from(self.format.bytes()))
    }
}

/// A sampler. Filtering is isotropic, and does not cross the edges of a cube's faces.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sampler {
    /// The filter for magnifying.
    pub magnify: Filter,
    /// The filter for minifying.
    pub minify: Filter,
    /// The filter between levels.
    pub mipmap: Filter,
    /// What lies outside, along each axis.
    pub wrap: [Wrap; 3],
    /// The colour of the border.
    pub border: [f32; 4],
    /// What is added to the level of detail.
    pub bias: f32,
    /// The least and the greatest level of detail.
    pub levels: [f32; 2],
    /// How a reference must compare with a texel to pass.
    pub compare: Compare,
    /// Whether coordinates are in texels.
    pub unnormalized: bool,
}

impl Default for Sampler {
    fn default() -> Self {
        Self {
            magnify: Filter::Nearest,
            minify: Filter::Nearest,
            mipmap: Filter::Nearest,
            wrap: [Wrap::Repeat; 3],
            border: [0.0; 4],
            bias: 0.0,
            levels: [0.0, 1000.0],
            compare: Compare::LessOrEqual,
            unnormalized: false,
        }
    }
}

/// `VkFilter`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are Vulkan's")]
pub enum Filter {
    Nearest,
    Linear,
}

/// `VkSamplerAddressMode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are Vulkan's")]
pub enum Wrap {
    Repeat,
    MirroredRepeat,
    ClampToEdge,
    ClampToBorder,
    MirrorClampToEdge,
}

/// `VkCompareOp`. Its three bits stand for less, equal and greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are Vulkan's")]
pub enum Compare {
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    Always,
}

impl Compare {
    /// From the low three bits of its number in Vulkan.
    pub fn from_bits(bits: u32) -> Self {
        use Compare::*;
        [Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always][bits as usize & 7]
    }
}
