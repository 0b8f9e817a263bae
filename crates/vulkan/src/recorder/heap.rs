//! The one descriptor set, which holds every view and sampler, and the one pipeline layout.

use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;
use setebos_gpu::Error;
use setebos_shader::layout::{PushConstants, PushedBuffers, SAMPLED_IMAGES, SAMPLERS, STORAGE_IMAGES};

use crate::Result;
use crate::device::{Context, Device, Image, Owned};

/// Each array's binding, type and length.
const ARRAYS: [(u32, vk::DescriptorType, u32); 3] = [
    (SAMPLED_IMAGES, vk::DescriptorType::SAMPLED_IMAGE, 1 << 16),
    (STORAGE_IMAGES, vk::DescriptorType::STORAGE_IMAGE, 1 << 13),
    (SAMPLERS, vk::DescriptorType::SAMPLER, 4000),
];

/// The indices of an array that are not in use: all from `next` on, and those in `free`.
#[derive(Default)]
struct Vacancies {
    next: u32,
    free: Vec<u32>,
}

pub(crate) struct Heap {
    pub layout: Arc<Owned<vk::PipelineLayout>>,
    pub set: vk::DescriptorSet,
    vacancies: [Arc<Mutex<Vacancies>>; 3],
    device: Arc<Device>,
    _pool: Owned<vk::DescriptorPool>,
    _set_layout: Owned<vk::DescriptorSetLayout>,
}

/// A place in the heap, which is vacated when this is dropped.
pub(crate) struct Slot {
    pub index: u32,
    vacancies: Arc<Mutex<Vacancies>>,
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.vacancies.lock().free.push(self.index);
    }
}

impl Heap {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        use vk::DescriptorBindingFlags as Flags;
        let bindings = ARRAYS.map(|(binding, kind, count)| {
            let binding = vk::DescriptorSetLayoutBinding::default().binding(binding).descriptor_type(kind);
            binding.descriptor_count(count).stage_flags(vk::ShaderStageFlags::ALL)
        });
        let flags = [Flags::UPDATE_AFTER_BIND | Flags::UPDATE_UNUSED_WHILE_PENDING | Flags::PARTIALLY_BOUND; 3];
        let set_layout = device.new_set_layout(
            &vk::DescriptorSetLayoutCreateInfo::default()
                .flags(vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL)
                .bindings(&bindings)
                .push_next(&mut vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags)),
        )?;
        let sizes = ARRAYS.map(|(_, ty, descriptor_count)| vk::DescriptorPoolSize { ty, descriptor_count });
        let pool = vk::DescriptorPoolCreateInfo::default().flags(vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND);
        let pool = device.new_descriptor_pool(&pool.max_sets(1).pool_sizes(&sizes))?;
        let layouts = [*set_layout];
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(*pool).set_layouts(&layouts);
        // SAFETY: the pool is new, and sized for this set.
        let set = unsafe { device.allocate_descriptor_sets(&info) }.doing("allocate descriptors")?[0];
        let size = (size_of::<PushConstants>() + size_of::<PushedBuffers>()) as u32;
        let constants = [vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::ALL, offset: 0, size }];
        let layout = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts).push_constant_ranges(&constants);
        let (layout, device) = (Arc::new(device.new_pipeline_layout(&layout)?), Arc::clone(device));
        Ok(Self { layout, set, vacancies: Default::default(), device, _pool: pool, _set_layout: set_layout })
    }

    pub fn add_view(&mut self, view: vk::ImageView, image: &Image, storage: bool) -> Result<Slot> {
        let info = vk::DescriptorImageInfo::default().image_view(view).image_layout(image.resting);
        self.add(usize::from(storage), info)
    }

    pub fn add_sampler(&mut self, sampler: vk::Sampler) -> Result<Slot> {
        self.add(2, vk::DescriptorImageInfo::default().sampler(sampler))
    }

    fn add(&mut self, array: usize, info: vk::DescriptorImageInfo) -> Result<Slot> {
        let (binding, kind, length) = ARRAYS[array];
        let mut vacancies = self.vacancies[array].lock();
        let index = vacancies.free.pop().unwrap_or(vacancies.next);
        Error::check_limit("the number of views or samplers", u64::from(index) + 1, length.into())?;
        vacancies.next = vacancies.next.max(index + 1);
        let infos = [info];
        let write = vk::WriteDescriptorSet::default().dst_set(self.set).dst_binding(binding).dst_array_element(index);
        // SAFETY: no pending work uses a vacant slot, and the set may be updated while it is bound.
        unsafe { self.device.update_descriptor_sets(&[write.descriptor_type(kind).image_info(&infos)], &[]) };
        Ok(Slot { index, vacancies: Arc::clone(&self.vacancies[array]) })
    }
}
