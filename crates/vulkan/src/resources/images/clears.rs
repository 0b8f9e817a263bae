//! Clears parts of images.

use ash::vk;

use super::format::bits_format;
use super::{Attachment, ImageId, MAIN, Owner, Part, Resources, STENCIL, Selection};
use crate::Result;
use crate::recorder::{Attachments, Slice};

/// What a plane is cleared to.
#[derive(Clone, Copy)]
pub(super) enum Clear {
    /// The bits of an element.
    Color(u128),
    Depth(f32),
    Stencil(u8),
}

impl Resources {
    /// Clears the levels and layers of `part`, in any plane. With a `condition`, only if that dword is not zero.
    pub(super) fn clear_part(
        &mut self,
        id: ImageId,
        part: &Part,
        clear: Clear,
        condition: Option<Slice>,
    ) -> Result<()> {
        self.take_image_writes(id);
        let (image, plane) = (&self.images.all[&id], if let Clear::Stencil(_) = clear { STENCIL } else { MAIN });
        let (element_bytes, deep) = (image.surface().element_bytes, image.plane(plane).layout.block_shape()[2]);
        let storage = image.description.storage;
        let selection =
            Selection { plane, levels: part.levels.clone(), layers: part.slabs.start << deep..part.slabs.end << deep };
        let bytes: Vec<_> = image.parts(&selection).map(|part| part.bytes).collect();
        // The clear leaves the padding as it is, and another image may hold those bytes.
        let spans = bytes.iter().flat_map(|bytes| image.plane(plane).spans(bytes));
        let owned: Vec<_> = spans.flat_map(|(_, span)| self.owners.within(&span)).collect();
        for (span, _) in owned.iter().filter(|(_, owner)| *owner != Owner::Image(id)) {
            self.refresh(span)?;
        }
        if condition.is_some() {
            self.refresh_image(id, &selection)?;
        }
        for level in selection.levels.clone() {
            let layers = selection.layers.start..selection.layers.end.min(self.images.all[&id].extent(level)[2]);
            if layers.is_empty() {
                continue;
            }
            let format = matches!(clear, Clear::Color(_))
                .then(|| bits_format(storage.conversion(vk::Format::UNDEFINED, 1).host_bytes(element_bytes)));
            let Attachment { view, size: [width, height, layers], .. } = self.attachment(id, format, level, layers)?;
            let mut pass =
                Attachments { area: vk::Extent2D { width, height }.into(), layers, ..Attachments::default() };
            let value = match clear {
                Clear::Color(bits) => {
                    (pass.colors[0], pass.color_count) = (view, 1);
                    let bits = storage.host_bits(bits & u128::MAX >> (128 - 8 * element_bytes));
                    let uint32 = [0, 32, 64, 96].map(|low| (bits >> low) as u32);
                    vk::ClearValue { color: vk::ClearColorValue { uint32 } }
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
            match condition {
                Some(condition) => self.recorder.clear_if(&pass, self.images.all[&id].aspect(plane), value, condition),
                None => self.recorder.clear(&pass, value),
            }
        }
        self.recorder.stats.fast_clears += u64::from(condition.is_none());
        bytes.iter().for_each(|bytes| self.mark_loaded(id, plane, bytes));
        self.claim_image(id, &selection)
    }
}
