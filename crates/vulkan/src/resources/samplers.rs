//! Samplers, by their descriptors.

use ash::vk;
use rustc_hash::FxHashMap;
use setebos_gpu::descriptor::{Border, SamplerDescriptor, Wrap};
use zerocopy::IntoBytes;

use super::Resources;
use crate::Result;
use crate::device::Owned;
use crate::recorder::{Recorder, Slot};

/// Half of what the heap holds, since those that are dropped keep their slots until their batch is finished.
const MAX_CACHED: usize = 2000;

type Sampler = (Slot, Owned<vk::Sampler>);

pub(super) struct Samplers {
    /// By descriptor, whether it compares, and the bits of a border colour from the table.
    cache: FxHashMap<(SamplerDescriptor, bool, [u32; 4]), Sampler>,
    /// The one at index 0.
    _null: Sampler,
}

fn add(recorder: &mut Recorder, info: &vk::SamplerCreateInfo<'_>) -> Result<Sampler> {
    let sampler = recorder.device.new_sampler(info)?;
    Ok((recorder.heap.add_sampler(*sampler)?, sampler))
}

impl Samplers {
    pub fn new(recorder: &mut Recorder) -> Result<Self> {
        Ok(Self { cache: FxHashMap::default(), _null: add(recorder, &vk::SamplerCreateInfo::default())? })
    }

    pub fn clear(&mut self, recorder: &mut Recorder) {
        recorder.retire(std::mem::take(&mut self.cache));
    }
}

impl Resources {
    #[inline]
    pub(super) fn bind_sampler(&mut self, descriptor: SamplerDescriptor, compare: bool) -> Result<u32> {
        let mut color = [0; 4];
        if let Border::Table(index) = descriptor.border()
            && descriptor.wrap().iter().any(|wrap| matches!(wrap, Wrap::Border | Wrap::HalfBorder))
        {
            self.read(self.uses.border_colors + u64::from(index) * 16, color.as_mut_bytes())?;
        }
        if let Some((slot, _)) = self.samplers.cache.get(&(descriptor, compare, color)) {
            return Ok(slot.index);
        }
        if self.samplers.cache.len() >= MAX_CACHED {
            self.samplers.clear(&mut self.recorder);
        }
        let sampler = self.create_sampler(descriptor, compare, color)?;
        Ok(self.samplers.cache.entry((descriptor, compare, color)).or_insert(sampler).0.index)
    }

    #[cold]
    fn create_sampler(&mut self, descriptor: SamplerDescriptor, compare: bool, color: [u32; 4]) -> Result<Sampler> {
        let device = std::sync::Arc::clone(&self.recorder.device);
        let (can, limits) = (&device.capabilities, &device.capabilities.limits);
        let [magnify, minify] =
            descriptor.linear().map(|linear| if linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST });
        let [u, v, w] = descriptor.wrap().map(|wrap| match wrap {
            Wrap::Repeat => vk::SamplerAddressMode::REPEAT,
            Wrap::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
            Wrap::MirrorOnce => vk::SamplerAddressMode::MIRROR_CLAMP_TO_EDGE,
            Wrap::Border => vk::SamplerAddressMode::CLAMP_TO_BORDER,
            // Within the image these agree with it. Beyond, a linear filter should stop at half the border colour.
            Wrap::HalfBorder if descriptor.linear() != [false; 2] => vk::SamplerAddressMode::CLAMP_TO_BORDER,
            Wrap::Edge | Wrap::HalfBorder => vk::SamplerAddressMode::CLAMP_TO_EDGE,
        });
        let [least, greatest] = descriptor.lod_range();
        let (mipmap_mode, least, greatest) = match descriptor.linear_mips() {
            Some(true) => (vk::SamplerMipmapMode::LINEAR, least, greatest),
            Some(false) => (vk::SamplerMipmapMode::NEAREST, least, greatest),
            // Level 0 alone, but still with the choice between the two filters.
            None => (vk::SamplerMipmapMode::NEAREST, least.min(0.25), greatest.min(0.25)),
        };
        let anisotropy = (descriptor.anisotropy() as f32).min(limits.max_sampler_anisotropy);
        let mut info = vk::SamplerCreateInfo::default()
            .mag_filter(magnify)
            .min_filter(minify)
            .mipmap_mode(mipmap_mode)
            .address_mode_u(u)
            .address_mode_v(v)
            .address_mode_w(w)
            .mip_lod_bias(descriptor.lod_bias().clamp(-limits.max_sampler_lod_bias, limits.max_sampler_lod_bias))
            .anisotropy_enable(anisotropy > 1.0 && can.features.sampler_anisotropy == vk::TRUE)
            .max_anisotropy(anisotropy)
            .compare_enable(compare)
            .compare_op(vk::CompareOp::from_raw(descriptor.comparison() as i32))
            .min_lod(least)
            .max_lod(greatest.max(least));
        if !descriptor.seamless() && can.extensions.non_seamless_cube_map {
            info.flags = vk::SamplerCreateFlags::NON_SEAMLESS_CUBE_MAP_EXT;
        }
        let mut custom = vk::SamplerCustomBorderColorCreateInfoEXT::default()
            .custom_border_color(vk::ClearColorValue { uint32: color });
        match descriptor.border() {
            Border::Black => info.border_color = vk::BorderColor::FLOAT_OPAQUE_BLACK,
            Border::White => info.border_color = vk::BorderColor::FLOAT_OPAQUE_WHITE,
            _ if color == [0; 4] => {}
            _ if can.extensions.custom_border_color => {
                info = info.border_color(vk::BorderColor::FLOAT_CUSTOM_EXT).push_next(&mut custom)
            }
            _ => self.warn("the device has no custom border colours, so they are transparent"),
        }
        let mode = vk::SamplerReductionMode::from_raw(descriptor.reduction().min(2) as i32);
        let mut reduction = vk::SamplerReductionModeCreateInfo::default().reduction_mode(mode);
        match descriptor.reduction() {
            0 => {}
            _ if can.min_max_filter && !compare => info = info.push_next(&mut reduction),
            _ => self.warn("a filter that takes the least or greatest texel blends instead"),
        }
        add(&mut self.recorder, &info)
    }
}
