//! Fast clears.
//!
//! The guest clears a target by filling its metadata, with DMA or a shader. Our images are never compressed, so when
//! metadata has been written, we look at it before its image is next used. If it says "cleared", the image is cleared,
//! and the metadata is set to "not compressed", as drawing would leave it. A level of a layer is judged by its first
//! entry.

use ash::vk;
use setebos_abi::GuestAddr;
use setebos_gpu::descriptor::ImageDescriptor;
use setebos_gpu::state::{ColorTarget, DepthTarget};
use setebos_tiling::{Components, Format, MetadataKind, MetadataLayout, NumberType};
use zerocopy::IntoBytes;

use super::format::{Storage, bits_format};
use super::{ImageId, MAIN, Owner, Part, Resources, STENCIL, Selection};
use crate::Result;
use crate::recorder::Attachments;

/// Metadata starts at a multiple of this. The bits below hold a pipe XOR.
const ALIGNMENT: u64 = 4096;
const DCC: MetadataKind = MetadataKind::Dcc { pipe_aligned: true };
/// The DCC code for the colour in the target's registers.
const DCC_CLEAR_REGISTER: u8 = 0x20;
/// HTILE entries that say "expanded, with any depth", without stencil and with it.
const HTILE_EXPANDED: [u32; 2] = [0xffff_fff0 | HTILE_DEPTH_STATE, 0xffff_f3f0 | HTILE_DEPTH_STATE];
/// The bits of an HTILE entry that are zero if its depth is cleared.
const HTILE_DEPTH_STATE: u32 = 0xf;
/// The same for its stencil.
const HTILE_STENCIL_STATE: u32 = 0x300;

/// What a plane is cleared to.
#[derive(Clone, Copy)]
enum Clear {
    /// The bits of an element.
    Color(u128),
    Depth(f32),
    Stencil(u8),
}

/// What an entry asks for, and what it then becomes.
type Verdict = Option<([Option<Clear>; 2], u32)>;

/// The colour of a DCC code in which colour and alpha are each 0 or 1.
fn constant_color(code: u8, format: Format, alpha_last: bool) -> Option<u128> {
    use Components::*;
    let (color, alpha) = (code & 0x80 != 0, code & 0x40 != 0);
    let count = format.components.count() as usize;
    let widths: &[u32] = match format.components {
        P5_6_5 => &[5, 6, 5],
        P1_5_5_5 => &[5, 5, 5, 1],
        P5_5_5_1 => &[1, 5, 5, 5],
        P10_11_11 => &[11, 11, 10],
        P2_10_10_10 => &[10, 10, 10, 2],
        P10_10_10_2 => &[2, 10, 10, 10],
        even => &[even.bytes() * 8 / even.count(); 4][..count],
    };
    let one = |width: u32| match (format.number, width) {
        (NumberType::Float, 32) => 0x3f80_0000,
        // Every smaller float has five bits of exponent.
        (NumberType::Float, 16) => 0x3c00,
        (NumberType::Float, _) => 15 << width.saturating_sub(5),
        (NumberType::Snorm | NumberType::Sint | NumberType::Sscaled, _) => (1 << (width - 1)) - 1,
        _ => (1_u128 << width) - 1,
    };
    let alpha_at = (count != 3).then_some(if alpha_last { count - 1 } else { 0 });
    let is_one = |index: usize| if Some(index) == alpha_at { alpha } else { color };
    let bits = widths
        .iter()
        .enumerate()
        .rev()
        .fold(0, |bits, (index, &width)| bits << width | if is_one(index) { one(width) } else { 0 });
    (code & 0x3f == 0).then_some(bits)
}

impl Resources {
    pub(super) fn apply_color_clears(
        &mut self,
        id: ImageId,
        selection: &Selection,
        target: &ColorTarget,
    ) -> Result<()> {
        let [low, high] = target.clear_words.map(u128::from);
        // A 16-byte pixel has one value for its three colours, and one for its alpha.
        let registers = if target.format.components.bytes() == 16 {
            low | low << 32 | low << 64 | high << 96
        } else {
            low | high << 32
        };
        let cleared = |bits: u128, expanded: u32| ([Some(Clear::Color(bits)), None], expanded);
        if let Some(dcc) = target.dcc {
            let alpha_last = target.channels[0] != 3 || target.format.components.count() == 1;
            self.examine(id, selection, DCC, dcc, |entry| match entry as u8 {
                DCC_CLEAR_REGISTER => Some(cleared(registers, u32::MAX)),
                code => constant_color(code, target.format, alpha_last).map(|bits| cleared(bits, u32::MAX)),
            })?;
        }
        // With DCC, a CMASK only describes the FMASK.
        let Some(cmask) = target.cmask.filter(|_| target.dcc.is_none()) else { return Ok(()) };
        self.examine(id, selection, MetadataKind::Cmask, cmask, |entry| {
            (entry & 0xc == 0).then(|| cleared(registers, u32::MAX))
        })
    }

    pub(super) fn apply_depth_clears(
        &mut self,
        id: ImageId,
        planes: &[Option<Selection>; 2],
        target: &DepthTarget,
    ) -> Result<()> {
        let (Some(htile), Some(selection)) = (target.htile, planes.iter().flatten().next()) else { return Ok(()) };
        let has_stencil = target.htile_has_stencil && planes[STENCIL].is_some();
        self.examine(id, selection, MetadataKind::Htile, htile, |entry| {
            let depth =
                (entry & HTILE_DEPTH_STATE == 0 && planes[MAIN].is_some()).then_some(Clear::Depth(target.clear_depth));
            let stencil =
                (entry & HTILE_STENCIL_STATE == 0 && has_stencil).then_some(Clear::Stencil(target.clear_stencil));
            depth.or(stencil).map(|_| ([depth, stencil], HTILE_EXPANDED[usize::from(has_stencil)]))
        })
    }

    /// The texture unit has no registers of clear values, so it knows only zeros and ones.
    pub(super) fn apply_texture_clears(
        &mut self,
        id: ImageId,
        selection: &Selection,
        metadata: GuestAddr,
        descriptor: ImageDescriptor,
    ) -> Result<()> {
        let (image, format) = (&self.images.all[&id], descriptor.format()?);
        if image.surface().mode != setebos_tiling::TileMode::Depth {
            let color = |entry: u32| constant_color(entry as u8, format, descriptor.alpha_is_last()).map(Clear::Color);
            return self
                .examine(id, selection, DCC, metadata, |entry| color(entry).map(|it| ([Some(it), None], u32::MAX)));
        }
        let (is_depth, has_stencil) =
            (matches!(image.description.storage, Storage::Depth(_)), image.planes[STENCIL].is_some());
        if !is_depth || image.planes[MAIN].is_none() {
            return Ok(());
        }
        self.examine(id, selection, MetadataKind::Htile, metadata, |entry| {
            let depth = (entry & HTILE_DEPTH_STATE == 0).then_some(Clear::Depth((entry >> 31) as f32));
            // A cleared stencil is left for the next draw, which knows its value.
            depth
                .map(|_| ([depth, None], entry | HTILE_DEPTH_STATE))
                .filter(|_| !has_stencil || selection.plane == MAIN)
        })
    }

    fn examine(
        &mut self,
        id: ImageId,
        selection: &Selection,
        kind: MetadataKind,
        address: GuestAddr,
        judge: impl Fn(u32) -> Verdict,
    ) -> Result<()> {
        let image = &self.images.all[&id];
        if matches!(image.description.storage, Storage::Compressed(_)) {
            return Ok(());
        }
        let layout = MetadataLayout::new(kind, &image.plane(selection.plane).layout);
        let parts: smallvec::SmallVec<[Part; 1]> = image.parts(selection).collect();
        for part in parts {
            let Some(range) = layout.range(part.levels.start, part.slabs.start) else { continue };
            let (start, size) = (address.align_down(ALIGNMENT) + range.start, range.end - range.start);
            let Some(first) = self.translator.start(start, 4) else { continue };
            self.take_cpu_writes(&first);
            if self.images.examined.covers(&first) {
                continue;
            }
            let mut entry = 0_u32;
            self.read_span(&first, entry.as_mut_bytes())?;
            if let Some((clears, expanded)) = judge(entry) {
                for (plane, clear) in [MAIN, STENCIL].into_iter().zip(clears) {
                    clear.map_or(Ok(()), |clear| self.clear_part(id, plane, &part, clear))?;
                }
                self.translator
                    .mapped(start, size, true)
                    .iter()
                    .try_for_each(|piece| self.fill_span(&piece.span, expanded))?;
                if kind == MetadataKind::Htile && expanded & HTILE_STENCIL_STATE == 0 {
                    continue;
                }
            }
            self.images.examined.insert(first, ());
        }
        Ok(())
    }

    /// Clears the levels and layers of `part`, in any plane.
    fn clear_part(&mut self, id: ImageId, plane: usize, part: &Part, clear: Clear) -> Result<()> {
        self.take_image_writes(id);
        let image = &self.images.all[&id];
        let (element_bytes, deep) = (image.surface().element_bytes, image.plane(plane).layout.block_shape()[2]);
        let rotation = if image.description.storage == Storage::Rotated { 2 } else { 0 };
        let selection =
            Selection { plane, levels: part.levels.clone(), layers: part.slabs.start << deep..part.slabs.end << deep };
        let bytes: Vec<_> = image.parts(&selection).map(|part| part.bytes).collect();
        // The clear leaves the padding as it is, and another image may hold those bytes.
        let spans = bytes.iter().flat_map(|bytes| image.plane(plane).spans(bytes));
        let owned: Vec<_> = spans.flat_map(|(_, span)| self.owners.within(&span)).collect();
        for (span, _) in owned.iter().filter(|(_, owner)| *owner != Owner::Image(id)) {
            self.refresh(span)?;
        }
        for level in selection.levels.clone() {
            let layers = selection.layers.start..selection.layers.end.min(self.images.all[&id].extent(level)[2]);
            if layers.is_empty() {
                continue;
            }
            let format = matches!(clear, Clear::Color(_)).then(|| bits_format(element_bytes));
            let super::Attachment { view, size: [width, height, layers], .. } =
                self.attachment(id, format, level, layers)?;
            let mut pass =
                Attachments { area: vk::Extent2D { width, height }.into(), layers, ..Attachments::default() };
            let value = match clear {
                Clear::Color(bits) => {
                    (pass.colors[0], pass.color_count) = (view, 1);
                    let bits = bits & u128::MAX >> (128 - 8 * element_bytes);
                    vk::ClearValue {
                        color: vk::ClearColorValue {
                            uint32: [0, 32, 64, 96].map(|low| ((bits >> low) as u32).rotate_right(rotation)),
                        },
                    }
                }
                Clear::Depth(depth) => {
                    pass.depth = view;
                    let depth = if depth >= 0.0 { depth.min(1.0) } else { 0.0 };
                    vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth, stencil: 0 } }
                }
                Clear::Stencil(stencil) => {
                    pass.stencil = view;
                    vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 0.0, stencil: stencil.into() } }
                }
            };
            self.recorder.clear(&pass, value);
        }
        self.recorder.stats.fast_clears += 1;
        bytes.iter().for_each(|bytes| self.mark_loaded(id, plane, bytes));
        self.claim_image(id, &selection)
    }
}
