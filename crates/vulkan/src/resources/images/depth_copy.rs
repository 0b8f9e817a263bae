//! The pass that copies a depth target into a colour target.

use ash::vk;
use setebos_gpu::Error;
use setebos_gpu::state::{ColorTarget, DepthCopy, Rectangle, Targets};
use setebos_tiling::{Components, Format, NumberType};

use super::format::bits_format;
use super::views::{ViewKey, ViewUse};
use super::{Attachment, MAIN, Resources, STENCIL};
use crate::helpers::Kernel;
use crate::helpers::depth_copy::{Field, Parameters, Variant};
use crate::{Result, Scale};

/// The components of a format that can receive depth, and the plain format of its size.
fn fields(components: Components) -> Result<(&'static [Field], Components)> {
    use Components::*;
    Ok(match components {
        X16 => (&[[0, 16]], X16),
        X32 => (&[[0, 32]], X32),
        P8_24 => (&[[0, 24], [24, 8]], X32),
        P24_8 => (&[[0, 8], [8, 24]], X32),
        P24_8_32 | X32x2 => (&[[0, 32], [32, 32]], X32x2),
        _ => return Err(Error::Unsupported("a copy of depth into a format that is not made for it")),
    })
}

impl Resources {
    /// Copies the pixels within `area`.
    pub fn copy_depth(&mut self, targets: &Targets, copy: DepthCopy, area: Rectangle) -> Result<()> {
        let (Some(from), Some(to)) = (&targets.depth, &targets.colors[0]) else {
            return Err(Error::Malformed("a copy of depth needs a depth target and a colour target"));
        };
        let (fields, plain) = fields(to.format.components)?;
        let bits = ColorTarget { format: Format::new(plain, NumberType::Uint), ..to.clone() };
        let (source, (target, _)) =
            (self.depth_attachment(from, Scale::NATIVE)?, self.color_attachment(&bits, Scale::NATIVE)?);
        let image = &self.images.all[&target.image];
        if image.surface().volume || !image.usage.contains(vk::ImageUsageFlags::STORAGE) {
            return Err(Error::Unsupported("a copy of depth into an image of this kind"));
        }
        let field = |plane: usize| {
            let taken = fields.iter().zip(to.channels).find(|&(_, channel)| usize::from(channel) == plane);
            taken.filter(|_| copy.planes[plane] && source.planes[plane].is_some()).map(|it| *it.0)
        };
        let variant =
            Variant { fields: [MAIN, STENCIL].map(field), multisampled: [source.samples > 1, target.samples > 1] };
        let [width, height, layers] = [0, 1, 2].map(|axis| source.size[axis].min(target.size[axis]));
        let area = Rectangle { start: [0; 2], end: [width as i32, height as i32] }.intersect(area);
        let ([left, top], [width, height]) =
            (area.start.map(|it| it as u32), [0, 1].map(|axis| (area.end[axis] - area.start[axis]) as u32));
        target.planes.iter().flatten().try_for_each(|selection| self.claim_image(target.image, selection))?;
        for layer in 0..layers {
            let parameters = Parameters {
                depth: self.view_of_layer(&source, MAIN, layer, None)?,
                stencil: self.view_of_layer(&source, STENCIL, layer, None)?,
                color: self.view_of_layer(&target, MAIN, layer, Some(bits_format(plain.bytes())))?,
                sample: copy.sample % if target.samples > 1 { target.samples } else { source.samples },
                left,
                top,
                width,
                height,
            };
            self.helpers.run(&mut self.recorder, Kernel::DepthCopy(variant), &parameters, [width, height, 1])?;
        }
        Ok(())
    }

    /// The heap index of one of an attachment's layers, to sample or else to store to in a format. 0 if it lacks the plane.
    fn view_of_layer(&mut self, of: &Attachment, plane: usize, layer: u32, stored: Option<vk::Format>) -> Result<u32> {
        let (Some(selection), image) = (&of.planes[plane], &self.images.all[&of.image]) else { return Ok(0) };
        let (level, layer) = (selection.levels.start - image.description.first_level, selection.layers.start + layer);
        let (format, usage) = stored.map_or((image.format, ViewUse::Sampled), |format| (format, ViewUse::Storage));
        let key =
            ViewKey::plain(vk::ImageViewType::TYPE_2D, format, image.aspect(plane), level, layer..layer + 1, usage);
        Ok(self.view(of.image, key)?.1)
    }
}
