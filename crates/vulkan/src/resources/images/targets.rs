//! Images as the targets of draws.

use std::ops::Range;

use ash::vk;
use setebos_gpu::Error;
use setebos_gpu::state::{ColorTarget, DepthFormat, DepthTarget};

use super::format::{HostFormat, Storage};
use super::views::{ViewKey, ViewUse};
use super::{Description, ImageId, MAIN, Resources, STENCIL, Selection};
use crate::recorder::Target;
use crate::{Result, Scale};

/// A level of an image, ready to be drawn to.
#[derive(Clone, Debug)]
pub(crate) struct Attachment {
    pub image: ImageId,
    /// Colour or depth, and stencil.
    pub planes: [Option<Selection>; 2],
    pub view: Target,
    pub format: vk::Format,
    /// The width, height and number of layers.
    pub size: [u32; 3],
    pub samples: u32,
}

impl Resources {
    pub fn color_attachment(&mut self, target: &ColorTarget, scale: Scale) -> Result<(Attachment, HostFormat)> {
        let (storage, host) = Storage::of_target(target, self.recorder.device.capabilities.extensions._4444_formats)?;
        let texels = [target.plane.surface.width, target.plane.surface.height];
        let description = Description::new([Some(target.plane), None], storage, texels, target.level);
        let id = self.find_image(&Description { scale, ..description })?;
        let attachment = self.attachment(id, Some(host.format), target.level, target.layers.clone())?;
        let selection =
            Selection { plane: MAIN, levels: target.level..target.level + 1, layers: target.layers.clone() };
        self.apply_color_clears(id, &selection, target)?;
        self.refresh_image(id, &selection)?;
        Ok((Attachment { planes: [Some(selection), None], ..attachment }, host))
    }

    pub fn depth_attachment(&mut self, target: &DepthTarget, scale: Scale) -> Result<Attachment> {
        let planes = [target.depth.map(|(plane, _)| plane), target.stencil];
        let storage = Storage::Depth(target.depth.map_or(DepthFormat::Float32, |(_, format)| format));
        let texels =
            planes.iter().flatten().map(|plane| [plane.surface.width, plane.surface.height]).next().unwrap_or([1; 2]);
        let id = self.find_image(&Description { scale, ..Description::new(planes, storage, texels, target.level) })?;
        let attachment = self.attachment(id, None, target.level, target.layers.clone())?;
        let selection =
            |plane: usize| Selection { plane, levels: target.level..target.level + 1, layers: target.layers.clone() };
        let planes = [MAIN, STENCIL].map(|plane| planes[plane].map(|_| selection(plane)));
        self.apply_depth_clears(id, &planes, target)?;
        planes.iter().flatten().try_for_each(|selection| self.refresh_image(id, selection))?;
        Ok(Attachment { planes, ..attachment })
    }

    /// The view of some layers of a level, in the image's own format unless another is given.
    pub(super) fn attachment(
        &mut self,
        id: ImageId,
        format: Option<vk::Format>,
        level: u32,
        layers: Range<u32>,
    ) -> Result<Attachment> {
        let image = self.images.get(id);
        if level >= image.levels {
            return Err(Error::Malformed("a target level lies outside its surface"));
        }
        self.changes += u64::from(!std::mem::replace(&mut image.has_been_target, true));
        let ([width, height], format, samples) =
            (image.host_size(level), format.unwrap_or(image.format), image.samples);
        let size = [width, height, layers.len() as u32];
        let kind = if image.description.one_dimensional {
            vk::ImageViewType::TYPE_1D_ARRAY
        } else {
            vk::ImageViewType::TYPE_2D_ARRAY
        };
        let key = ViewKey::plain(
            kind,
            format,
            image.image.aspects,
            level - image.description.first_level,
            layers,
            ViewUse::Attachment,
        );
        let stamp = image.stamp;
        self.images.recent.outdate(stamp);
        Ok(Attachment { image: id, planes: [None, None], view: self.target(id, key)?, format, size, samples })
    }
}
