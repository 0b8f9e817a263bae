//! Which layout an image rests in.
//!
//! That is the one for sampling, until a shader stores to the image or a draw samples what it draws to. Only the general
//! layout allows those, and a title that has done either will do it again.

use ash::vk;

use super::{Attachment, ImageId, Resources, Selection};
use crate::Result;
use crate::device::Image;
use crate::range_map::intersection;

impl Resources {
    pub(super) fn new_image(&mut self, info: &vk::ImageCreateInfo<'_>) -> Result<Image> {
        let mut image = Image::new(&self.recorder.device, info)?;
        // Samples are loaded by a shader that stores them.
        let is_stored =
            info.samples != vk::SampleCountFlags::TYPE_1 && info.usage.contains(vk::ImageUsageFlags::STORAGE);
        if self.images.has_layouts && !is_stored {
            image.resting = vk::ImageLayout::READ_ONLY_OPTIMAL;
        }
        self.recorder.adopt(&image);
        Ok(image)
    }

    /// The heap's views of the image name its old layout, so they go, and any work that is being bound starts over.
    pub(super) fn make_general(&mut self, id: ImageId) {
        let image = self.images.get(id);
        if image.image.resting == vk::ImageLayout::GENERAL {
            return;
        }
        self.recorder.make_general(&mut image.image);
        let (outdated, stamp): (Vec<_>, _) =
            (image.views.extract_if(|_, view| view.is_in_heap()).collect(), image.stamp);
        self.images.recent.outdate(stamp);
        if !outdated.is_empty() {
            self.images.views.forget_descriptors_of(id);
            self.recorder.retire(outdated);
        }
        self.changes += 1;
        self.uses.is_outdated = true;
    }

    /// Whether the draw that is being bound samples a level and layer of its own targets. If so, it is made able to.
    #[inline]
    pub fn allow_feedback<'a>(&mut self, targets: impl Iterator<Item = &'a Attachment>) -> bool {
        !self.uses.sampled_targets.is_empty() && targets.filter(|target| self.allow_sampling(target)).count() > 0
    }

    fn allow_sampling(&mut self, target: &Attachment) -> bool {
        // Depth and stencil share their layout, as do the slices of a volume.
        let meets = |sampled: &Selection, drawn: &Selection| {
            let shares_layers = !intersection(&sampled.layers, &drawn.layers).is_empty();
            !intersection(&sampled.levels, &drawn.levels).is_empty()
                && (shares_layers || self.images.all[&target.image].surface().volume)
        };
        let mut sampled = self.uses.sampled_targets.iter().filter(|it| it.0 == target.image);
        let is_sampled = self.images.all.contains_key(&target.image)
            && sampled.any(|(_, sampled)| target.planes.iter().flatten().any(|drawn| meets(sampled, drawn)));
        if is_sampled {
            self.make_general(target.image);
        }
        is_sampled
    }
}
