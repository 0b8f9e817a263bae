//! Filtering, as the Vulkan specification describes it.

use super::{Filter, Image, Sampler, Texel, Wrap};
use crate::error::Result;
use crate::float;

type Fetch<'f> = &'f mut dyn FnMut(Texel) -> Result<[u64; 4]>;

/// One sample or gather.
pub(crate) struct Lookup<'a> {
    pub image: &'a Image,
    pub sampler: &'a Sampler,
    pub axes: usize,
    pub cube: bool,
    pub coordinates: [f64; 3],
    pub layer: f64,
    /// The level, or where there are gradients the bias.
    pub level: f64,
    pub least_level: Option<f64>,
    pub gradients: Option<[[f64; 3]; 2]>,
    pub offset: [i32; 3],
    pub reference: Option<f64>,
}

/// The face of a cube that a direction points to.
fn face(direction: [f64; 3]) -> usize {
    let [x, y, z] = direction.map(f64::abs);
    let axis = if z >= x && z >= y { 2 } else { usize::from(y >= x) };
    2 * axis + usize::from(direction[axis] < 0.0)
}

/// The coordinates of a direction on the plane of a face.
fn project(face: usize, direction @ [x, y, z]: [f64; 3]) -> [f64; 3] {
    let [s, t] = [[-z, -y], [z, -y], [x, z], [x, -z], [x, -y], [-x, -y]][face];
    [s, t, 0.0].map(|along| 0.5 * along / direction[face / 2].abs() + 0.5)
}

fn wrap(mode: Wrap, texel: i64, size: i64) -> i64 {
    let mirror = |texel: i64| texel ^ texel >> 63;
    match mode {
        Wrap::Repeat => texel.rem_euclid(size),
        Wrap::MirroredRepeat => size - 1 - mirror(texel.rem_euclid(2 * size) - size),
        Wrap::ClampToEdge => texel.clamp(0, size - 1),
        Wrap::ClampToBorder => texel,
        Wrap::MirrorClampToEdge => mirror(texel).min(size - 1),
    }
}

impl Lookup<'_> {
    fn flat_axes(&self) -> usize {
        if self.cube { 2 } else { self.axes }
    }

    /// Coordinates in the texels of a level.
    fn in_texels(&self, coordinates: [f64; 3], level: u32) -> [f64; 3] {
        let flat = if self.cube { project(face(self.coordinates), coordinates) } else { coordinates };
        let size = if self.sampler.unnormalized { [1; 3] } else { self.image.level_size(level) };
        [0, 1, 2].map(|axis| if axis < self.flat_axes() { flat[axis] * f64::from(size[axis]) } else { 0.0 })
    }

    fn unclamped_detail(&self) -> f64 {
        let here = self.in_texels(self.coordinates, 0);
        let squared_length = |slopes: [f64; 3]| {
            let there = self.in_texels([0, 1, 2].map(|axis| self.coordinates[axis] + slopes[axis]), 0);
            (0..3).map(|axis| (there[axis] - here[axis]).powi(2)).sum::<f64>()
        };
        let base = self.gradients.map_or(0.0, |[x, y]| 0.5 * squared_length(x).max(squared_length(y)).log2());
        base + self.level + f64::from(self.sampler.bias)
    }

    fn detail(&self) -> f64 {
        let [least, most] = self.sampler.levels.map(f64::from);
        self.unclamped_detail().max(least).max(self.least_level.unwrap_or(least)).min(most)
    }

    /// The level that is read, with the share of the next as its fraction.
    fn blended_level(&self) -> f64 {
        let level = self.detail().max(0.0).min(f64::from(self.image.levels - 1));
        if self.sampler.mipmap == Filter::Linear && !self.image.format.is_integer() {
            level
        } else {
            (level + 0.5).ceil() - 1.0
        }
    }

    pub fn query(&self) -> [u64; 4] {
        [self.blended_level(), self.unclamped_detail(), 0.0, 0.0].map(|value| float::encode(32, value))
    }

    /// The first texel that a filter reads, and the weight of the next along each axis.
    fn footprint(&self, level: u32, linear: bool) -> ([i64; 3], [f64; 3]) {
        let places = self.in_texels(self.coordinates, level).map(|place| if linear { place - 0.5 } else { place });
        let corner = [0, 1, 2].map(|axis| i64::from(places[axis].floor() as i32) + i64::from(self.offset[axis]));
        (corner, places.map(|place| place - place.floor()))
    }

    /// The texel that has one bit of `step` added along each axis, wrapped and compared.
    fn texel(&self, corner: [i64; 3], step: usize, level: u32, fetch: Fetch<'_>) -> Result<[u64; 4]> {
        let (size, faces) = (self.image.level_size(level).map(i64::from), if self.cube { 6 } else { 1 });
        let at = [0, 1, 2].map(|axis| {
            let mode = if self.cube { Wrap::ClampToEdge } else { self.sampler.wrap[axis] };
            if axis < self.flat_axes() { wrap(mode, corner[axis] + (step >> axis & 1) as i64, size[axis]) } else { 0 }
        });
        let layer = (self.layer.round_ties_even() as u32).min((self.image.layers / faces).max(1) - 1) * faces;
        let layer = layer + if self.cube { face(self.coordinates) as u32 } else { 0 };
        let texel = if (0..3).all(|axis| (0..size[axis]).contains(&at[axis])) {
            fetch(Texel { at: at.map(|place| place as u32), layer, level, sample: 0 })?
        } else {
            self.sampler.border.map(|it| if self.image.format.is_integer() { it as u64 } else { it.to_bits().into() })
        };
        let Some(reference) = self.reference else { return Ok(texel) };
        let relation = reference.partial_cmp(&float::decode(32, texel[0]));
        let passes = relation.is_some_and(|relation| self.sampler.compare as u8 >> (relation as i8 + 1) & 1 != 0);
        Ok([float::encode(32, passes.into()); 4])
    }

    pub fn gather(&self, component: usize, fetch: Fetch<'_>) -> Result<[u64; 4]> {
        let ((corner, _), mut values) = (self.footprint(0, true), [0; 4]);
        for (value, step) in values.iter_mut().zip([0b10, 0b11, 0b01, 0b00]) {
            *value = self.texel(corner, step, 0, fetch)?[component];
        }
        Ok(values)
    }

    pub fn sample(&self, fetch: Fetch<'_>) -> Result<[u64; 4]> {
        let filter = if self.detail() > 0.0 { self.sampler.minify } else { self.sampler.magnify };
        let (linear, level) = (filter == Filter::Linear && !self.image.format.is_integer(), self.blended_level());
        if !linear && level.fract() == 0.0 {
            return self.texel(self.footprint(level as u32, false).0, 0, level as u32, fetch);
        }
        let (axes, mut sum) = (if linear { self.flat_axes() } else { 0 }, [0.0; 4]);
        for (level, share) in [(level as u32, 1.0 - level.fract()), (level as u32 + 1, level.fract())] {
            let (corner, weights) = self.footprint(level, linear);
            for step in 0..1 << axes {
                let along = |axis: usize| if step >> axis & 1 != 0 { weights[axis] } else { 1.0 - weights[axis] };
                let weight = share * (0..axes).map(along).product::<f64>();
                if weight > 0.0 {
                    let texel = self.texel(corner, step, level, fetch)?;
                    sum = [0, 1, 2, 3].map(|index| sum[index] + weight * float::decode(32, texel[index]));
                }
            }
        }
        Ok(sum.map(|value| float::encode(32, value)))
    }
}
