//! Accesses to images.

use super::access::NO_TEXEL;
use super::{Invocation, Machine};
use crate::device::Location;
use crate::error::Result;
use crate::image::{Image, Lookup, Sampler, Swizzle, Texel};
use crate::program::{ImageKind, ImageOp, Reg};
use crate::provenance::Tag;
use crate::race::{Event, Semantics};
use crate::{Binding, Fault};

type Components = [(u64, Tag); 4];

fn untagged(values: [u64; 4]) -> Components {
    values.map(|value| (value, Tag::NONE))
}

fn real(it: &Invocation, reg: Reg) -> f64 {
    f32::from_bits(it[reg] as u32).into()
}

/// The texel that integer coordinates name. The faces of a cube are layers.
fn texel(op: &ImageOp, it: &Invocation) -> Texel {
    let axes = if op.cube { 2 } else { op.axes };
    let moved = |axis: usize| it[op.coordinates[axis]].wrapping_add(it[op.offset[axis]]) as u32;
    Texel {
        at: [0, 1, 2].map(|axis| if axis < axes { moved(axis) } else { 0 }),
        layer: if op.arrayed || op.cube { it[op.coordinates[axes]] as u32 } else { 0 },
        level: it[op.level] as u32,
        sample: it[op.sample] as u32,
    }
}

impl<'a> Machine<'a> {
    pub(super) fn image(&mut self, op: &ImageOp, it: &mut Invocation) -> Result<()> {
        self.use_descriptor(it, op.image);
        self.use_descriptor(it, op.sampler);
        let inputs = op.coordinates.into_iter().chain([op.image, op.sampler, op.level]).chain(op.reference);
        let unknown = inputs.into_iter().any(|reg| it.tag(reg).unknown);
        let components = match self.image_components(op, it) {
            Ok(components) => components,
            Err(fault) => self.tolerate(fault, unknown || it.assumes).map(|()| None)?,
        };
        if op.kind != ImageKind::Write {
            for (to, (value, mut tag)) in op.data.into_iter().zip(components.unwrap_or([(0, Tag::UNKNOWN); 4])) {
                tag.unknown |= unknown;
                it.set(to, value, tag);
            }
        }
        Ok(())
    }

    /// The result, unless a descriptor is unknown.
    fn image_components(&mut self, op: &ImageOp, it: &mut Invocation) -> Result<Option<Components>> {
        let image = match self.window(it[op.image])?.binding {
            Some(Binding::Image(image, _)) => image,
            Some(_) => return Err(self.wrong_kind(it[op.image])),
            None => return Ok(None),
        };
        let number = |value: u32| untagged([value.into(), 0, 0, 0]);
        Ok(Some(match op.kind {
            ImageKind::Levels => number(image.levels),
            ImageKind::Samples => number(image.samples),
            ImageKind::Size => {
                let [width, height, depth] = image.level_size(it[op.level] as u32);
                let mut sizes = [width, height, depth, 0];
                if op.arrayed {
                    sizes[if op.cube { 2 } else { op.axes }] = image.layers / if op.cube { 6 } else { 1 };
                }
                untagged(sizes.map(u64::from))
            }
            ImageKind::Locate => untagged([image.offset(texel(op, it)).unwrap_or(NO_TEXEL), 0, 0, 0]),
            ImageKind::Read => self.read_texel(op, image, texel(op, it), it)?,
            ImageKind::Write => return self.write_texel(op, image, it).map(|()| None),
            ImageKind::Sample | ImageKind::Gather(_) | ImageKind::Lod => match self.window(it[op.sampler])?.binding {
                Some(Binding::Sampler(sampler) | Binding::Image(_, Some(sampler))) => {
                    self.sample(op, image, sampler, it)?
                }
                Some(_) => return Err(Fault::Missing(format!("the sampler of {}", self.describe(it[op.sampler])))),
                None => return Ok(None),
            },
        }))
    }

    /// Finds each dword of a texel, or each part of one that is smaller, and shows the access to the detector.
    fn texel_parts(
        &mut self,
        op: &ImageOp,
        image: &Image,
        texel: Texel,
        it: &mut Invocation,
    ) -> Result<Vec<(Location, u8)>> {
        let Some(offset) = image.offset(texel) else { return Ok(Vec::new()) };
        let (size, writes) = (image.format.bytes(), op.kind == ImageKind::Write);
        let start = self.within(it[op.image], offset, size)?;
        if let Some(order) = op.order {
            let event = Event {
                pc: it.at(),
                at: start,
                bytes: size,
                reads: !writes,
                writes,
                order,
                semantics: Semantics::NONE,
            };
            self.observe(it, event);
        }
        self.report.steps += 4;
        Ok((0..size).step_by(4).map(|first| (start.plus(first.into()), (size - first).min(4))).collect())
    }

    /// A texel outside the image is all zeros.
    fn read_texel(&mut self, op: &ImageOp, image: &Image, texel: Texel, it: &mut Invocation) -> Result<Components> {
        let (mut bits, mut tags) = (0, [Tag::NONE; 4]);
        for (index, (at, bytes)) in self.texel_parts(op, image, texel, it)?.into_iter().enumerate() {
            let (value, tag) = self.load(at, bytes)?;
            (bits, tags[index]) = (bits | u128::from(value) << (32 * index), tag);
        }
        let (values, unknown) = (image.format.decode(bits), tags.iter().any(|tag| tag.unknown));
        if !image.format.is_dwords() {
            tags = [if unknown { Tag::UNKNOWN } else { Tag::NONE }; 4];
        }
        Ok(image.swizzle.map(|swizzle| match swizzle {
            Swizzle::Zero => (0, Tag::NONE),
            Swizzle::One => (image.format.one(), Tag::NONE),
            component => (values[component as usize], tags[component as usize]),
        }))
    }

    fn write_texel(&mut self, op: &ImageOp, image: &Image, it: &mut Invocation) -> Result<()> {
        if it[Reg::HELPER] != 0 {
            return Ok(());
        }
        let (bits, unknown) =
            (image.format.encode(op.data.map(|reg| it[reg])), op.data.iter().any(|&reg| it.tag(reg).unknown));
        let converted = if unknown { Tag::UNKNOWN } else { Tag::NONE };
        for (index, (at, bytes)) in self.texel_parts(op, image, texel(op, it), it)?.into_iter().enumerate() {
            let tag = if image.format.is_dwords() { it.tag(op.data[index]) } else { &converted };
            self.store(at, bytes, (bits >> (32 * index)) as u64, tag)?;
        }
        Ok(())
    }

    fn sample(&mut self, op: &ImageOp, image: &Image, sampler: &Sampler, it: &mut Invocation) -> Result<Components> {
        let lookup = Lookup {
            image,
            sampler,
            axes: op.axes,
            cube: op.cube,
            coordinates: [0, 1, 2].map(|axis| real(it, op.coordinates[axis])),
            layer: if op.arrayed { real(it, op.coordinates[op.axes]) } else { 0.0 },
            level: real(it, op.level),
            least_level: op.least_level.map(|reg| real(it, reg)),
            gradients: op.gradients.map(|both| both.map(|slopes| slopes.map(|reg| real(it, reg)))),
            offset: op.offset.map(|reg| it[reg] as i32),
            reference: op.reference.map(|reg| real(it, reg)),
        };
        let gathered = if let ImageKind::Gather(component) = op.kind { Some(it[component] as usize % 4) } else { None };
        let mut unknown = false;
        let mut fetch = |texel| {
            let components = self.read_texel(op, image, texel, it)?;
            unknown |= components.iter().any(|(_, tag)| tag.unknown);
            Ok(components.map(|(value, _)| value))
        };
        let values = match gathered {
            Some(component) => lookup.gather(component, &mut fetch)?,
            None if op.kind == ImageKind::Lod => lookup.query(),
            None => lookup.sample(&mut fetch)?,
        };
        Ok(values.map(|value| (value, if unknown { Tag::UNKNOWN } else { Tag::NONE })))
    }
}
