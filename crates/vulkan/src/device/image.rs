//! Images, and their parts.

use std::sync::Arc;

use ash::vk;
use gpu_allocator::vulkan::AllocationScheme;

use super::objects::Memory;
use super::{Context, Device, Location, Owned};
use crate::Result;

/// Some levels and layers of an image, in all its aspects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Subresources {
    pub image: vk::Image,
    pub resting: vk::ImageLayout,
    aspects: vk::ImageAspectFlags,
    /// The first, and how many.
    levels: [u32; 2],
    layers: [u32; 2],
}

impl Subresources {
    pub fn range(&self) -> vk::ImageSubresourceRange {
        let ([base_mip_level, level_count], [base_array_layer, layer_count]) = (self.levels, self.layers);
        vk::ImageSubresourceRange {
            aspect_mask: self.aspects,
            base_mip_level,
            level_count,
            base_array_layer,
            layer_count,
        }
    }

    /// The layout that they have for work to which `best` is suited.
    pub fn layout_for(&self, best: vk::ImageLayout) -> vk::ImageLayout {
        if self.resting == vk::ImageLayout::GENERAL { self.resting } else { best }
    }
}

fn aspects(format: vk::Format) -> vk::ImageAspectFlags {
    use vk::{Format, ImageAspectFlags as Aspect};
    match format {
        Format::D16_UNORM | Format::X8_D24_UNORM_PACK32 | Format::D32_SFLOAT => Aspect::DEPTH,
        Format::D16_UNORM_S8_UINT | Format::D24_UNORM_S8_UINT | Format::D32_SFLOAT_S8_UINT => {
            Aspect::DEPTH | Aspect::STENCIL
        }
        _ => Aspect::COLOR,
    }
}

/// An image with its memory.
pub(crate) struct Image {
    pub raw: Owned<vk::Image>,
    /// The layout that it has between uses. It may be changed until the recorder has adopted the image.
    pub resting: vk::ImageLayout,
    pub aspects: vk::ImageAspectFlags,
    is_volume: bool,
    memory: Memory,
}

impl Image {
    pub fn new(device: &Arc<Device>, info: &vk::ImageCreateInfo<'_>) -> Result<Self> {
        let raw = device.new_raw_image(info)?;
        // SAFETY: the image is new, and is bound once, to memory that meets its requirements.
        unsafe {
            let alone = AllocationScheme::DedicatedImage(*raw);
            let memory = Memory::new(device, device.get_image_memory_requirements(*raw), Location::GpuOnly, alone)?;
            device
                .bind_image_memory(*raw, memory.allocation.memory(), memory.allocation.offset())
                .doing("bind memory")?;
            let is_volume = info.image_type == vk::ImageType::TYPE_3D;
            Ok(Self { raw, resting: vk::ImageLayout::GENERAL, aspects: aspects(info.format), is_volume, memory })
        }
    }

    /// The description of a 2D image with one level.
    pub fn flat(
        format: vk::Format,
        [width, height]: [u32; 2],
        usage: vk::ImageUsageFlags,
    ) -> vk::ImageCreateInfo<'static> {
        vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(vk::Extent3D { width, height, depth: 1 })
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage)
    }

    /// Every level and layer.
    pub fn whole(aspect_mask: vk::ImageAspectFlags) -> vk::ImageSubresourceRange {
        let (level_count, layer_count) = (vk::REMAINING_MIP_LEVELS, vk::REMAINING_ARRAY_LAYERS);
        vk::ImageSubresourceRange { aspect_mask, level_count, layer_count, ..Default::default() }
    }

    pub fn all(&self) -> Subresources {
        let (levels, layers) = ([0, vk::REMAINING_MIP_LEVELS], [0, vk::REMAINING_ARRAY_LAYERS]);
        Subresources { image: *self.raw, resting: self.resting, aspects: self.aspects, levels, layers }
    }

    /// Some layers of a level. The slices of a volume share their layout.
    pub fn layers(&self, some: vk::ImageSubresourceLayers) -> Subresources {
        let level = Subresources { levels: [some.mip_level, 1], ..self.all() };
        if self.is_volume { level } else { Subresources { layers: [some.base_array_layer, some.layer_count], ..level } }
    }

    /// A view of all of a colour image.
    pub fn view(&self, kind: vk::ImageViewType, format: vk::Format) -> Result<Owned<vk::ImageView>> {
        let info = vk::ImageViewCreateInfo::default().image(*self.raw).view_type(kind).format(format);
        self.memory.device.new_view(&info.subresource_range(Self::whole(vk::ImageAspectFlags::COLOR)))
    }

    pub fn size(&self) -> u64 {
        self.memory.allocation.size()
    }
}
