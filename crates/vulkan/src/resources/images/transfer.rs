//! Loads images from tiled bytes and stores them back, on the GPU, by way of packed rows in scratch memory.

use std::collections::hash_map::Entry;
use std::ops::Range;

use ash::vk;
use setebos_tiling::TileMode;
use zerocopy::IntoBytes;

use super::format::{Storage, bits_format};
use super::views::{ViewKey, ViewUse};
use super::{CachedImage, ImageId, MAIN, Part, Resources, STENCIL, Selection, Span};
use crate::device::{Buffer, Location};
use crate::helpers::Kernel;
use crate::helpers::samples::{self, Content, DepthWriter};
use crate::helpers::tiler::{self, Conversion};
use crate::range_map::intersection;
use crate::recorder::Slice;
use crate::{Result, Scale};

/// Some of a plane's bytes, and where they are in a buffer.
type Source = (Range<u64>, Slice);

/// One sample of some layers of one level, as packed rows.
struct Rows {
    plane: usize,
    level: u32,
    layers: Range<u32>,
    sample: u32,
    /// In texels, or compressed blocks.
    size: [u32; 2],
    conversion: Conversion,
    /// The size of an element in the host's image.
    host_bytes: u32,
}

impl Rows {
    fn layer_bytes(&self) -> u64 {
        u64::from(self.size[0]) * u64::from(self.size[1]) * u64::from(self.host_bytes)
    }

    fn bytes(&self) -> u64 {
        self.layer_bytes() * self.layers.len() as u64
    }
}

impl CachedImage {
    fn rows(&self, part: &Part) -> Vec<Rows> {
        let layout = &self.plane(part.plane).layout;
        let side =
            if let Storage::Compressed(components) = self.description.storage { components.block_side() } else { 1 };
        let conversion = if part.plane == MAIN {
            self.description.storage.conversion(self.format, self.samples)
        } else {
            Conversion::None
        };
        let host_bytes = conversion.host_bytes(layout.surface().element_bytes);
        let all = part.levels.clone().flat_map(|level| {
            let ([width, height, depth], deep) = (self.extent(level), layout.block_shape()[2]);
            let (layers, size) = (
                part.slabs.start << deep..depth.min(part.slabs.end << deep),
                [width, height].map(|it| it.div_ceil(side)),
            );
            (0..layout.surface().samples).map(move |sample| Rows {
                plane: part.plane,
                level,
                layers: layers.clone(),
                sample,
                size,
                conversion,
                host_bytes,
            })
        });
        all.filter(|rows| !rows.layers.is_empty()).collect()
    }

    fn region(&self, rows: &Rows) -> vk::BufferImageCopy {
        let ([width, height, _], count) = (self.extent(rows.level), rows.layers.len() as u32);
        let (first_layer, layer_count, z, depth) = match self.surface().volume {
            true => (0, 1, rows.layers.start as i32, count),
            false => (rows.layers.start, count, 0, 1),
        };
        let subresource = vk::ImageSubresourceLayers {
            aspect_mask: self.aspect(rows.plane),
            mip_level: rows.level - self.description.first_level,
            base_array_layer: first_layer,
            layer_count,
        };
        let region = vk::BufferImageCopy::default().image_subresource(subresource);
        region.image_offset(vk::Offset3D { x: 0, y: 0, z }).image_extent(vk::Extent3D { width, height, depth })
    }
}

impl Resources {
    /// Fills parts of one plane with the newest bytes.
    pub(super) fn load_parts(&mut self, id: ImageId, parts: &[Part]) -> Result<()> {
        let Some(plane) = parts.first().map(|part| part.plane) else { return Ok(()) };
        let _span = tracing::trace_span!(target: "profile", "load an image").entered();
        let mut needed = crate::range_map::RangeSet::default();
        parts.iter().for_each(|part| needed.insert(part.bytes.clone(), ()));
        let spans: Vec<(u64, Span)> =
            needed.iter().flat_map(|(bytes, ())| self.images.all[&id].plane(plane).spans(&bytes)).collect();
        // Making room in a buffer can move others and start a batch, so all that comes first.
        for (_, span) in &spans {
            self.await_reports(span)?;
            if self.owners.overlaps(span) {
                self.refresh(span)?;
            }
        }
        let mut sources = Vec::new();
        for (offset, span) in &spans {
            let slice = if self.buffers.fresh.covers(span) && self.owners.overlaps(span) {
                self.mirror(span)?
            } else {
                self.recorder.stats.bytes_uploaded += span.end - span.start;
                self.snapshot(span, 0)?
            };
            sources.push((*offset..offset + (span.end - span.start), slice));
        }
        for part in parts {
            self.recorder.stats.image_loads += 1;
            let overlaps = |source: &&Source| !intersection(&source.0, &part.bytes).is_empty();
            let sources: Vec<Source> = sources.iter().filter(overlaps).cloned().collect();
            self.images.all[&id].rows(part).iter().try_for_each(|rows| self.load_rows(id, rows, &sources))?;
        }
        Ok(())
    }

    fn load_rows(&mut self, id: ImageId, rows: &Rows, sources: &[Source]) -> Result<()> {
        let image = &self.images.all[&id];
        let layout = &image.plane(rows.plane).layout;
        let (surface, level) = (layout.surface(), layout.levels()[rows.level as usize]);
        if let [(bytes, slice)] = sources
            && (surface.mode, image.description.storage, rows.layers.len(), image.holes_at)
                == (TileMode::Linear, Storage::Color, 1, None)
            && image.plane(rows.plane).pieces.len() == 1
            && image.description.scale == Scale::NATIVE
        {
            let start = slice.at(u64::from(rows.layers.start) * layout.slab_bytes() + level.offset - bytes.start);
            let region = image.region(rows).buffer_row_length(level.row_bytes / surface.element_bytes);
            self.recorder.copy_image(&image.image, start, region, true);
            return Ok(());
        }
        let packed = self.recorder.scratch(rows.bytes())?;
        if image.holes_at.is_some() {
            self.recorder.fill(packed, 0, rows.bytes().next_multiple_of(4));
        }
        sources.iter().try_for_each(|source| self.run_tiler(id, rows, source, packed, false))?;
        self.move_rows(id, rows, packed, true)
    }

    /// Writes the image's part of a range to `to`, which mirrors that range.
    pub(in crate::resources) fn store_image(&mut self, id: ImageId, span: &Span, to: Slice) -> Result<()> {
        let image = &self.images.all[&id];
        let mut stores = Vec::new();
        for plane in [MAIN, STENCIL].into_iter().filter(|&plane| image.planes[plane].is_some()) {
            let (state, surface) = (image.plane(plane), image.surface());
            for (bytes, start) in state.offsets(span) {
                let layer = |slab: u64| (slab as u32) << state.layout.block_shape()[2];
                let layers = layer(bytes.start / state.layout.slab_bytes())
                    ..layer(bytes.end.div_ceil(state.layout.slab_bytes()));
                let parts = image.parts(&Selection { plane, levels: 0..surface.levels, layers }).collect::<Vec<_>>();
                let rows = parts
                    .iter()
                    .filter(|part| !intersection(&part.bytes, &bytes).is_empty())
                    .flat_map(|part| image.rows(part));
                stores.extend(rows.map(|rows| (rows, (bytes.clone(), to.at(start - span.start)))));
            }
        }
        for (rows, source) in stores {
            self.recorder.stats.image_stores += 1;
            let packed = self.recorder.scratch(rows.bytes())?;
            self.move_rows(id, &rows, packed, false)?;
            self.run_tiler(id, &rows, &source, packed, true)?;
        }
        Ok(())
    }

    fn run_tiler(
        &mut self,
        id: ImageId,
        rows: &Rows,
        (bytes, slice): &Source,
        packed: Slice,
        tile: bool,
    ) -> Result<()> {
        let layout = &self.images.all[&id].plane(rows.plane).layout;
        let (surface, level, equation) = (layout.surface(), layout.levels()[rows.level as usize], layout.equation());
        let terms = match self.images.equations.entry(*equation) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let terms = tiler::terms(equation);
                let buffer =
                    entry.insert(Buffer::new(&self.recorder.device, terms.as_bytes().len() as u64, Location::GpuOnly)?);
                let staged = self.recorder.stage(terms.as_bytes())?;
                self.recorder.copy_early(Slice::of(buffer), staged, buffer.size);
                buffer
            }
        };
        let element_bits = surface.element_bytes.ilog2();
        let row_bytes = (rows.size[0] * if rows.conversion == Conversion::Triples { 3 } else { 1 }) << element_bits;
        // The largest run that is whole on both sides, and that the ends of the range do not cut.
        let run = 1 << (equation.run_bits(element_bits) + element_bits);
        let sizes =
            16 | run | row_bytes | level.row_bytes | level.origin[0] << element_bits | (bytes.start | bytes.end) as u32;
        let unit =
            if rows.conversion == Conversion::None { 1 << sizes.trailing_zeros() } else { surface.element_bytes };
        let parameters = tiler::Parameters {
            tiled: slice.address.0.wrapping_sub(bytes.start),
            first: bytes.start.next_multiple_of(unit.into()),
            end: (bytes.end / u64::from(unit) * u64::from(unit)).max(bytes.start.next_multiple_of(unit.into())),
            packed: packed.address.0,
            terms: terms.address.0,
            level_offset: level.offset,
            slab_bytes: layout.slab_bytes(),
            row_bytes: level.row_bytes,
            element_bits,
            block_bits: surface.mode.block_bits(),
            block_shape: layout.block_shape(),
            origin: [level.origin[0], level.origin[1], rows.layers.start],
            xor: surface.xor ^ equation.term(3, rows.sample),
            size: [row_bytes / unit, rows.size[1]],
        };
        let kernel = Kernel::Tiler(tiler::Variant { unit, tile, conversion: rows.conversion });
        self.helpers.run(
            &mut self.recorder,
            kernel,
            &parameters,
            [parameters.size[0], rows.size[1], rows.layers.len() as u32],
        )
    }

    /// Copies between packed rows and the image.
    fn move_rows(&mut self, id: ImageId, rows: &Rows, packed: Slice, into_image: bool) -> Result<()> {
        let image = &self.images.all[&id];
        if image.description.scale != Scale::NATIVE {
            return self.resample(id, image.region(rows), packed, into_image);
        } else if image.samples == 1 {
            self.recorder.copy_image(&image.image, packed, image.region(rows), into_image);
            return Ok(());
        }
        let (format, aspect, samples, guest_samples) =
            (image.format, image.aspect(rows.plane), image.samples, image.surface().samples);
        let is_color = aspect == vk::ImageAspectFlags::COLOR;
        let content = match rows.host_bytes {
            2 if aspect == vk::ImageAspectFlags::DEPTH => Content::Depth16,
            _ if aspect == vk::ImageAspectFlags::DEPTH => Content::Depth32,
            bytes => Content::Bits(bytes),
        };
        let writable = match is_color {
            true => image.usage.contains(vk::ImageUsageFlags::STORAGE),
            false => rows.plane == MAIN || self.recorder.device.capabilities.extensions.shader_stencil_export,
        };
        if into_image && !writable {
            self.warn("the device cannot load a multisampled image from memory");
            return Ok(());
        }
        let usage = match (into_image, is_color) {
            (false, _) => ViewUse::Sampled,
            (true, true) => ViewUse::Storage,
            (true, false) => ViewUse::Attachment,
        };
        // Where one side has fewer samples, they repeat.
        let host_samples = match into_image {
            true => rows.sample..samples,
            false => rows.sample % samples..rows.sample % samples + 1,
        }
        .step_by(guest_samples as usize);
        for layer in rows.layers.clone() {
            let format = if is_color { bits_format(rows.host_bytes) } else { format };
            let key = ViewKey::plain(vk::ImageViewType::TYPE_2D, format, aspect, 0, layer..layer + 1, usage);
            let index = self.view(id, key.clone())?.1;
            let packed = packed.at(u64::from(layer - rows.layers.start) * rows.layer_bytes()).address.0;
            for sample in host_samples.clone() {
                let parameters = samples::Parameters { packed, size: rows.size, view: index, sample };
                if usage == ViewUse::Attachment {
                    let view = self.target(id, key.clone())?;
                    self.helpers.write_depth(
                        &mut self.recorder,
                        DepthWriter { content, format, samples, sample },
                        view,
                        &parameters,
                    )?;
                } else {
                    let kernel = Kernel::Samples(samples::Variant { content, into_image });
                    self.helpers.run(&mut self.recorder, kernel, &parameters, [rows.size[0], rows.size[1], 1])?;
                }
            }
        }
        Ok(())
    }
}
