//! A plain texture unit, for uncompressed formats. A compute wave has no quads, so an implicit level is the first.
//! Levels are not blended, cube faces do not meet, and every border is transparent black.

use crate::execute::buffer::{Backing, Buffer};
use crate::micro::{AccessKind, BufferAccess, BufferKind, ImageAccess, ImageKind, Lod, Val, image_arg as arg};

type Texel<'m> = [Val<'m>; 4];

/// One access to one image.
pub(super) struct TextureUnit<'a, 'm> {
    pub access: ImageAccess,
    pub args: &'a [Val<'m>],
    pub image: [u32; 8],
    pub sampler: [u32; 4],
    /// Gives the address of x, y, slice, level and sample, or zero.
    pub locate: &'a dyn Fn([Val<'m>; 5]) -> Val<'m>,
}

fn field(word: u32, first: u32, count: u32) -> u32 {
    word >> first & ((1 << count) - 1)
}

const VOLUME: u8 = 2;
const CUBE: u8 = 3;

impl<'m> TextureUnit<'_, 'm> {
    fn word(&self, bits: u32) -> Val<'m> {
        self.args[0].word(bits)
    }

    fn axes(&self) -> usize {
        [1, 2, 3, 2, 1, 2, 2, 2][usize::from(self.access.dimension)]
    }

    /// The size of a level of the view, along an axis.
    fn size(&self, axis: usize, level: Val<'m>) -> Val<'m> {
        let image = self.image;
        let last =
            [image[1] >> 30 | field(image[2], 0, 12) << 2, field(image[2], 14, 14), field(image[4], 0, 13)][axis];
        (self.word(last + 1) >> (level + self.first_level())).umax(1)
    }

    fn first_level(&self) -> u32 {
        if self.access.dimension >= 6 { 0 } else { field(self.image[3], 12, 4) }
    }

    fn last_level(&self) -> u32 {
        if self.access.dimension >= 6 { 0 } else { field(self.image[3], 16, 4).saturating_sub(self.first_level()) }
    }

    fn last_layer(&self) -> u32 {
        field(self.image[4], 0, 13).saturating_sub(field(self.image[4], 16, 13))
    }

    /// A texel is converted as a buffer element of the same format is. `at` is the axes and then the layer.
    fn access(&self, kind: AccessKind, at: &[Val<'m>], level: Val<'m>, sample: Val<'m>, d16: bool) -> Texel<'m> {
        let (axes, zero) = (self.axes(), self.word(0));
        let layer = if matches!(self.access.dimension, 3..=5 | 7) { at[axes] } else { zero };
        let exists = self.args[arg::ACTIVE] & level.ult(self.last_level() + 1) & layer.ult(self.last_layer() + 1);
        let inside = (0..axes).fold(exists, |inside, axis| inside & at[axis].ult(self.size(axis, level)));
        let slice = if self.access.dimension == VOLUME { at[2] } else { layer + field(self.image[4], 16, 13) };
        let address =
            (self.locate)([at[0], if axes > 1 { at[1] } else { zero }, slice, level + self.first_level(), sample]);
        // With `OOB_SELECT` 2, the one record has no end.
        let control = self.word(self.image[3] & 0xfff | field(self.image[1], 20, 7) << 12 | 2 << 28);
        let buffer = Buffer {
            stride: zero,
            swizzled: zero.boolean(false),
            records: self.word(1),
            control,
            backing: Backing::Guest(address),
        };
        let data = match kind {
            AccessKind::Atomic(_) => BufferKind::Raw(if self.access.wide { 8 } else { 4 }),
            _ => BufferKind::Formatted { components: 4, format: None, d16 },
        };
        let mut args = [&[inside & address.ne(0), zero, zero, zero], &self.args[arg::DATA..]].concat();
        if self.access.wide {
            (args[4], args[5]) = (args[4].pack(args[5]), args[6].pack(args[7]));
        }
        buffer.perform(BufferAccess { kind, data, coherent: false, scalar: false }, &args)
    }

    pub(super) fn run(&self) -> Texel<'m> {
        let at = &self.args[arg::COORDINATES..arg::GRADIENTS];
        let sample =
            [at[2], at[3]].get(usize::from(self.access.dimension).wrapping_sub(6)).copied().unwrap_or(self.word(0));
        let direct = |kind| self.access(kind, at, self.args[arg::LOD], sample, self.access.d16);
        let texel = match self.access.kind {
            ImageKind::Load => return direct(AccessKind::Load),
            ImageKind::Store => return direct(AccessKind::Store),
            ImageKind::Atomic(atomic) => return direct(AccessKind::Atomic(atomic)),
            ImageKind::QueryLod => return [self.word(0); 4],
            ImageKind::Sample => self.sample(),
            ImageKind::Gather(component) => {
                let (corner, _) = self.footprint(self.level(), true);
                let component = if self.access.compare { 0 } else { usize::from(component) };
                [0b10, 0b11, 0b01, 0b00].map(|step| self.filtered_texel(corner, step, self.level())[component])
            }
        };
        if self.access.d16 { texel.map(Val::f16_from_f32) } else { texel }
    }

    fn lod(&self) -> Val<'m> {
        let mut lod = self.args[arg::LOD];
        if self.access.lod == Lod::Gradients {
            let [across, down] = [0, 3].map(|first| {
                let texels = |axis: usize| {
                    self.args[arg::GRADIENTS + first + axis].fmul(self.size(axis, self.word(0)).f32_from_u32())
                };
                (0..self.axes()).map(texels).fold(self.word(0), |sum, step| step.fma(step, sum))
            });
            lod = across.fmax(down).log2().fmul(0.5);
        }
        let [least, most] = [0, 12].map(|first| f64::from(field(self.sampler[1], first, 12)) / 256.0);
        let bias = self.word(self.sampler[2]).signed_bits(0, 14).f32_from_i32().fmul(1.0 / 256.0);
        lod.fadd(bias).fmax(self.args[arg::CLAMP]).fclamp(least, most)
    }

    fn level(&self) -> Val<'m> {
        let last = if field(self.sampler[2], 26, 2) == 0 { 0 } else { self.last_level() };
        self.lod().fadd(0.5).u32_from_float().umin(last)
    }

    /// The first texel that a filter reads, and the weight of the next along each axis.
    fn footprint(&self, level: Val<'m>, linear: bool) -> ([Val<'m>; 3], [Val<'m>; 3]) {
        let unnormalized = self.access.unnormalized || field(self.sampler[0], 15, 1) != 0;
        let places = [0, 1, 2].map(|axis| {
            let coordinate = self.args[arg::COORDINATES + axis].fsub(f64::from(self.access.dimension == CUBE));
            let texels = if unnormalized { coordinate } else { coordinate.fmul(self.size(axis, level).f32_from_u32()) };
            texels
                .fadd(self.args[arg::OFFSET].signed_bits(8 * axis as u32, 6).f32_from_i32())
                .fsub(0.5 * f64::from(linear))
        });
        (places.map(|place| place.floor().i32_from_float()), places.map(|place| place.fsub(place.floor())))
    }

    fn wrap(&self, axis: usize, texel: Val<'m>, size: Val<'m>) -> Val<'m> {
        let mirrored = texel ^ texel.sar(31);
        let modulo = |period: Val<'m>| mirrored - mirrored.udiv(period) * period;
        match field(self.sampler[0], 3 * axis as u32, 3) {
            _ if self.access.dimension == CUBE => texel.sclamp(0, size - 1),
            0 => texel.slt(0).select(size - 1 - modulo(size), modulo(size)),
            1 => modulo(size * 2).umin(size * 2 - 1 - modulo(size * 2)),
            2 => texel.sclamp(0, size - 1),
            3 => mirrored.umin(size - 1),
            4 | 6 => texel,
            _ => mirrored,
        }
    }

    /// The texel that has one bit of `step` added on each axis, wrapped and compared.
    fn filtered_texel(&self, corner: [Val<'m>; 3], step: u32, level: Val<'m>) -> Texel<'m> {
        let mut at: Vec<_> = (0..self.axes())
            .map(|axis| self.wrap(axis, corner[axis] + (step >> axis & 1), self.size(axis, level)))
            .collect();
        let layer = self.args[arg::COORDINATES + self.axes()].round_even().u32_from_float();
        let layer = if self.access.dimension == CUBE { (layer >> 3) * 6 + (layer & 7) } else { layer };
        at.push(layer.umin(self.last_layer()));
        let texel = self.access(AccessKind::Load, &at, level, self.word(0), false);
        if !self.access.compare {
            return texel;
        }
        let (reference, function) = (self.args[arg::COMPARE], self.word(self.sampler[0] >> 12));
        let passes = function.bit(0) & reference.flt(texel[0])
            | function.bit(1) & reference.feq(texel[0])
            | function.bit(2) & texel[0].flt(reference);
        [passes.select(1.0, 0.0); 4]
    }

    fn sample(&self) -> Texel<'m> {
        let level = self.level();
        let [magnified, minified] = [20, 22].map(|first| {
            let linear = field(self.sampler[2], first, 1) != 0;
            let (corner, weights) = self.footprint(level, linear);
            if !linear {
                return self.filtered_texel(corner, 0, level);
            }
            (0..1 << self.axes()).fold([self.word(0); 4], |sum, step| {
                let share =
                    |axis: usize| if step >> axis & 1 != 0 { weights[axis] } else { weights[axis].fneg().fadd(1.0) };
                let (weight, texel) =
                    ((1..self.axes()).map(share).fold(share(0), Val::fmul), self.filtered_texel(corner, step, level));
                [0, 1, 2, 3].map(|n| texel[n].fma(weight, sum[n]))
            })
        });
        [0, 1, 2, 3].map(|n| self.lod().fle(0.0).select(magnified[n], minified[n]))
    }
}
