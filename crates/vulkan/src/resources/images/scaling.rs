//! Targets at the internal resolution.
//!
//! A scaled image is one more copy of its memory, beside any at the guest's size. Draws write it and shaders read it.
//! Whatever else needs its bytes, such as a store or the CPU, gets them resampled by the nearest texel.

use ash::vk;
use setebos_gpu::state::{Plane, Targets};

use super::{CachedImage, Description, ImageId, MAIN, Resources, serves};
use crate::device::Image;
use crate::recorder::Slice;
use crate::{Result, Scale};

/// A target with a shorter side than this is likely to be a table, whose texels must stay as they are.
const LEAST_SIDE: u32 = 256;

impl CachedImage {
    /// A level's width and height in the host's texels.
    pub(super) fn host_size(&self, level: u32) -> [u32; 2] {
        let [width, height, _] = self.extent(level);
        [width, height].map(|side| self.description.scale.apply(side))
    }
}

impl Resources {
    /// The scale at which some targets are drawn. It is the same for them all.
    pub fn scale_of(&mut self, targets: &Targets) -> Scale {
        let (scale, can) = (self.scale, &self.recorder.device.capabilities);
        let depths = targets.depth.iter().flat_map(|it| it.depth.map(|(plane, _)| plane).into_iter().chain(it.stencil));
        let mut planes = targets.colors.iter().flatten().map(|it| it.plane).chain(depths).peekable();
        let longest = can.limits.max_image_dimension2_d.min(can.limits.max_framebuffer_width);
        let suits = |Plane { surface, .. }: Plane| {
            (surface.levels, surface.samples, surface.volume) == (1, 1, false)
                && [surface.width, surface.height]
                    .iter()
                    .all(|&side| side >= LEAST_SIDE && scale.apply(side) <= longest)
        };
        if scale == Scale::NATIVE || planes.peek().is_none() || !planes.all(suits) {
            Scale::NATIVE
        } else if targets.depth.is_some() && !can.resamples_depth {
            self.warn("the device cannot resample depth, so passes with a depth target keep the title's resolution");
            Scale::NATIVE
        } else {
            scale
        }
    }

    /// The scaled image that serves for a description, if nothing has replaced what was drawn in it.
    pub(super) fn drawn_scaled(&mut self, wanted: &Description) -> Option<ImageId> {
        let plane = wanted.planes[MAIN].filter(|_| self.scale != Scale::NATIVE && !wanted.one_dimensional)?;
        let fits = |have: &Description| {
            (have.scale, have.storage, have.texels) == (self.scale, wanted.storage, wanted.texels)
                && have.planes[MAIN].is_some_and(|it| serves(&it, &plane))
        };
        let id =
            self.images.at(plane.address).filter(|it| fits(&it.1.description)).map(|it| it.0).max_by_key(|id| id.0)?;
        self.take_image_writes(id);
        self.images.all[&id].is_drawn.then_some(id)
    }

    /// Copies between packed rows at the guest's size and some layers of a scaled image.
    pub(super) fn resample(
        &mut self,
        id: ImageId,
        region: vk::BufferImageCopy,
        packed: Slice,
        into_image: bool,
    ) -> Result<()> {
        let (image, layers) = (&self.images.all[&id], region.image_subresource);
        let usage = vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
        let info = Image::flat(image.format, image.description.texels, usage).array_layers(layers.layer_count);
        let (native, recorder) = (Image::new(&self.recorder.device, &info)?, &mut self.recorder);
        recorder.adopt(&native);
        let region = region.image_subresource(layers.base_array_layer(0));
        let unscaled = (&native, region.image_subresource, image.description.texels);
        let scaled = (&image.image, layers, image.host_size(0));
        if into_image {
            recorder.copy_image(&native, packed, region, true);
            recorder.blit(scaled, unscaled);
        } else {
            recorder.blit(unscaled, scaled);
            recorder.copy_image(&native, packed, region, false);
        }
        recorder.retire(native);
        Ok(())
    }
}
