//! The descriptors through which shaders name images (T#) and samplers (S#).

use std::ops::Range;

use setebos_abi::GuestAddr;
use setebos_shader::Dimension;
use setebos_tiling::{Components, Format, Surface, TileMode};

use crate::{Error, field, flag};

/// An image descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageDescriptor(pub [u32; 8]);

impl ImageDescriptor {
    /// What kind of image it names, unless it names none.
    pub fn dimension(&self) -> Option<Dimension> {
        let kind = field(self.0[3], 28, 4);
        (kind >= 8 && self.format_code() != 0).then(|| Dimension::from_bits(kind))
    }

    fn format_code(&self) -> u32 {
        field(self.0[1], 20, 9)
    }

    /// The format of its texels.
    pub fn format(&self) -> Result<Format, Error> {
        Format::from_descriptor(self.format_code()).ok_or(Error::Reserved("image format", self.format_code()))
    }

    /// Whether it names the map from a multisampled image's samples to its stored fragments.
    pub fn is_fmask(&self) -> bool {
        (156..=168).contains(&self.format_code())
    }

    /// The width and height of level 0, in texels.
    pub fn size(&self) -> [u32; 2] {
        [(field(self.0[1], 30, 2) | field(self.0[2], 0, 12) << 2) + 1, field(self.0[2], 14, 14) + 1]
    }

    /// The `DST_SEL` of each channel: 0 and 1 are constants, and 4 to 7 a texel's components.
    pub fn swizzle(&self) -> [u8; 4] {
        [0, 3, 6, 9].map(|low| field(self.0[3], low, 3) as u8)
    }

    fn is_multisampled(&self) -> bool {
        matches!(self.dimension(), Some(Dimension::D2Multisample | Dimension::D2MultisampleArray))
    }

    /// The mip levels that the shader sees.
    pub fn levels(&self) -> Range<u32> {
        let (first, last) = (field(self.0[3], 12, 4), field(self.0[3], 16, 4));
        if self.is_multisampled() { 0..1 } else { first..last.max(first) + 1 }
    }

    /// Whether it names slices of one level of a volume, as a view for stores does, rather than the volume's depth.
    fn counts_slices(&self) -> bool {
        self.dimension() == Some(Dimension::D3) && flag(self.0[5], 0)
    }

    /// The slice of a volume that the shader takes for the first.
    pub fn first_slice(&self) -> u32 {
        if self.counts_slices() { field(self.0[4], 16, 13) } else { 0 }
    }

    /// The layers that the shader sees, or a volume's slices.
    pub fn layers(&self) -> Range<u32> {
        let (first, last) = (field(self.0[4], 16, 13), field(self.0[4], 0, 13));
        match self.dimension() {
            Some(Dimension::D3) if self.counts_slices() => 0..(last + 1) << self.levels().start,
            Some(Dimension::D3) => 0..last + 1,
            // The last layer limits the number of the cube, and not its face.
            Some(Dimension::Cube) => first..first + (last.saturating_sub(first) + 1).next_multiple_of(6),
            Some(Dimension::D1 | Dimension::D2 | Dimension::D2Multisample) => first..first + 1,
            _ => first..last.max(first) + 1,
        }
    }

    /// The start of the image and its arrangement. Nothing records how many layers there are beyond those in view.
    pub fn surface(&self) -> Result<(GuestAddr, Surface), Error> {
        let mode = field(self.0[3], 20, 5);
        let mode = TileMode::from_field(mode).ok_or(Error::Reserved("tile mode", mode))?;
        let (address, xor) = mode.split_address(u64::from(self.0[0]) << 8 | u64::from(self.0[1] & 0xff) << 40);
        let components = self.format()?.components;
        let [width, height] = self.size().map(|size| size.div_ceil(components.block_side()));
        // A texel of 96 bits is three elements.
        let (element_bytes, spread) = if components == Components::X32x3 { (4, 3) } else { (components.bytes(), 1) };
        let width = width * spread;
        let (levels, samples) = match self.is_multisampled() {
            true => (1, 1 << field(self.0[3], 16, 4)),
            false => (field(self.0[5], 4, 4) + 1, 1),
        };
        // Where there are no layers to count, the field of the depth may hold a pitch.
        let pitch = field(self.0[4], 0, 14) + 1;
        let has_pitch = mode == TileMode::Linear && self.dimension() == Some(Dimension::D2) && levels == 1;
        let pitch = pitch.div_ceil(components.block_side()) * spread;
        let aligned = width.next_multiple_of(256 / element_bytes);
        let surface = Surface {
            volume: self.dimension() == Some(Dimension::D3),
            depth: self.layers().end,
            levels,
            samples,
            pitch: if has_pitch && pitch > spread && pitch >= width && pitch != aligned { pitch } else { 0 },
            xor,
            ..Surface::flat(mode, element_bytes, width, height)
        };
        Ok((GuestAddr(address), surface))
    }

    /// The image's DCC or HTILE, if the texture unit consults it. The address still holds its pipe XOR.
    pub fn metadata(&self) -> Option<GuestAddr> {
        flag(self.0[6], 21).then(|| GuestAddr(u64::from(self.0[6] >> 24) << 8 | u64::from(self.0[7]) << 16))
    }

    /// Whether the last stored component is the one that DCC treats as alpha, rather than the first.
    pub fn alpha_is_last(&self) -> bool {
        flag(self.0[6], 22)
    }
}

/// A sampler descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SamplerDescriptor(pub [u32; 4]);

/// What lies outside an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    /// The image again.
    Repeat,
    /// The image again, mirrored each time.
    Mirror,
    /// The nearest texel.
    Edge,
    /// One mirror image, and then the nearest texel.
    MirrorOnce,
    /// The border colour.
    Border,
    /// The nearest texel, which a linear filter mixes evenly with the border colour.
    HalfBorder,
}

/// The colour outside an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Border {
    /// 0, 0, 0, 0.
    Transparent,
    /// 0, 0, 0, 1.
    Black,
    /// 1, 1, 1, 1.
    White,
    /// An entry of the table of border colours, which are 16 bytes each.
    Table(u32),
}

impl SamplerDescriptor {
    /// What lies outside, along each axis.
    pub fn wrap(&self) -> [Wrap; 3] {
        use Wrap::*;
        [0, 3, 6].map(|low| {
            [Repeat, Mirror, Edge, MirrorOnce, HalfBorder, MirrorOnce, Border, MirrorOnce]
                [field(self.0[0], low, 3) as usize]
        })
    }

    /// Whether magnification and minification are linear.
    pub fn linear(&self) -> [bool; 2] {
        [flag(self.0[2], 20), flag(self.0[2], 22)]
    }

    /// Whether levels are blended, or `None` if only the first is used.
    pub fn linear_mips(&self) -> Option<bool> {
        let filter = field(self.0[2], 26, 2);
        (filter != 0).then_some(filter == 2)
    }

    /// The greatest anisotropy, which is 1 if the filter is isotropic.
    pub fn anisotropy(&self) -> u32 {
        if flag(self.0[2], 21) || flag(self.0[2], 23) { 1 << field(self.0[0], 9, 3).min(4) } else { 1 }
    }

    /// The least and the greatest level of detail.
    pub fn lod_range(&self) -> [f32; 2] {
        [0, 12].map(|low| field(self.0[1], low, 12) as f32 / 256.0)
    }

    /// What is added to the level of detail.
    pub fn lod_bias(&self) -> f32 {
        ((self.0[2] << 18) as i32 >> 18) as f32 / 256.0
    }

    /// The depth comparison, numbered as in Vulkan.
    pub fn comparison(&self) -> u32 {
        field(self.0[0], 12, 3)
    }

    /// How texels combine: 0 blends, 1 takes the least and 2 the greatest.
    pub fn reduction(&self) -> u32 {
        field(self.0[0], 29, 2)
    }

    /// Whether the filter crosses the edges of a cube's faces.
    pub fn seamless(&self) -> bool {
        !flag(self.0[0], 28)
    }

    /// The border colour.
    pub fn border(&self) -> Border {
        [Border::Transparent, Border::Black, Border::White, Border::Table(field(self.0[3], 0, 12))]
            [self.0[3] as usize >> 30]
    }
}
