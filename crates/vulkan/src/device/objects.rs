//! Vulkan objects that are destroyed when dropped.
//!
//! Whoever drops one must know that the GPU has finished with it. The recorder keeps them until then.

use std::ops::Deref;
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;
pub(crate) use gpu_allocator::MemoryLocation as Location;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};
use setebos_shader::DeviceAddress;

use super::{Context, Device};
use crate::Result;

/// Anything this large would leave much of a shared block empty.
const LARGE_BYTES: u64 = 12 << 20;

/// A handle with a function that destroys it.
pub(crate) trait Destroy: Copy {
    /// # Safety
    /// The handle must belong to `device`, and be out of use.
    unsafe fn destroy(self, device: &Device);
}

/// A handle, and the duty to destroy it.
pub(crate) struct Owned<T: Destroy> {
    handle: T,
    device: Arc<Device>,
}

impl<T: Destroy> Owned<T> {
    /// Takes charge of what `device` has just created.
    pub fn new(device: &Arc<Device>, created: VkResult<T>) -> Result<Self> {
        let handle = created.doing("create an object")?;
        Ok(Self { handle, device: Arc::clone(device) })
    }
}

impl<T: Destroy> Deref for Owned<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.handle
    }
}

impl<T: Destroy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the device created the handle, and its owner drops it only once it is out of use.
        unsafe { self.handle.destroy(&self.device) }
    }
}

macro_rules! objects {
    ($($handle:ident: $destroy:ident $(, $name:ident = $create:ident($info:ident))?;)*) => {$(
        impl Destroy for vk::$handle {
            unsafe fn destroy(self, device: &Device) {
                // SAFETY: the caller's promise.
                unsafe { device.$destroy(self, None) }
            }
        }

        $(impl Device {
            pub fn $name(self: &Arc<Self>, info: &vk::$info<'_>) -> Result<Owned<vk::$handle>> {
                // SAFETY: the lifetime of `info` keeps what it points to alive. This crate fills it as the
                // specification asks, which its tests check with the validation layer.
                Owned::new(self, unsafe { self.$create(info, None) })
            }
        })?
    )*};
}

objects! {
    Buffer: destroy_buffer, new_raw_buffer = create_buffer(BufferCreateInfo);
    CommandPool: destroy_command_pool, new_command_pool = create_command_pool(CommandPoolCreateInfo);
    DescriptorPool: destroy_descriptor_pool, new_descriptor_pool = create_descriptor_pool(DescriptorPoolCreateInfo);
    DescriptorSetLayout: destroy_descriptor_set_layout, new_set_layout = create_descriptor_set_layout(DescriptorSetLayoutCreateInfo);
    Fence: destroy_fence, new_fence = create_fence(FenceCreateInfo);
    Image: destroy_image, new_raw_image = create_image(ImageCreateInfo);
    ImageView: destroy_image_view, new_view = create_image_view(ImageViewCreateInfo);
    Pipeline: destroy_pipeline;
    PipelineLayout: destroy_pipeline_layout, new_pipeline_layout = create_pipeline_layout(PipelineLayoutCreateInfo);
    QueryPool: destroy_query_pool, new_query_pool = create_query_pool(QueryPoolCreateInfo);
    Sampler: destroy_sampler, new_sampler = create_sampler(SamplerCreateInfo);
    Semaphore: destroy_semaphore, new_semaphore = create_semaphore(SemaphoreCreateInfo);
    ShaderModule: destroy_shader_module, new_raw_shader = create_shader_module(ShaderModuleCreateInfo);
}

impl Device {
    pub fn new_shader(self: &Arc<Self>, words: &[u32]) -> Result<Owned<vk::ShaderModule>> {
        self.new_raw_shader(&vk::ShaderModuleCreateInfo::default().code(words))
    }

    /// A compute pipeline, which may require full subgroups of one size.
    pub fn new_compute_pipeline(
        self: &Arc<Self>,
        layout: vk::PipelineLayout,
        words: &[u32],
        subgroup_size: Option<u32>,
    ) -> Result<Owned<vk::Pipeline>> {
        let module = self.new_shader(words)?;
        let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        let mut stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(*module)
            .name(c"main");
        if let Some(size) = subgroup_size {
            required.required_subgroup_size = size;
            stage = stage.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS).push_next(&mut required);
        }
        let info = vk::ComputePipelineCreateInfo::default().flags(vk::PipelineCreateFlags::DISPATCH_BASE);
        // SAFETY: the module and the layout are alive.
        let made =
            unsafe { self.create_compute_pipelines(self.pipeline_cache, &[info.stage(stage).layout(layout)], None) };
        Owned::new(self, made.map(|pipelines| pipelines[0]).map_err(|(_, error)| error))
    }

    pub fn new_graphics_pipeline(
        self: &Arc<Self>,
        info: vk::GraphicsPipelineCreateInfo<'_>,
    ) -> Result<Owned<vk::Pipeline>> {
        self.graphics_pipeline(self.pipeline_cache, info)
    }

    /// Links libraries, which is quicker than looking in the cache.
    pub fn link_pipeline(self: &Arc<Self>, info: vk::GraphicsPipelineCreateInfo<'_>) -> Result<Owned<vk::Pipeline>> {
        self.graphics_pipeline(vk::PipelineCache::null(), info)
    }

    fn graphics_pipeline(
        self: &Arc<Self>,
        cache: vk::PipelineCache,
        info: vk::GraphicsPipelineCreateInfo<'_>,
    ) -> Result<Owned<vk::Pipeline>> {
        // SAFETY: the lifetime of `info` keeps what it points to alive.
        let made = unsafe { self.create_graphics_pipelines(cache, &[info], None) };
        Owned::new(self, made.map(|pipelines| pipelines[0]).map_err(|(_, error)| error))
    }

    /// A pool, and `N` command buffers from it.
    pub fn new_command_buffers<const N: usize>(
        self: &Arc<Self>,
    ) -> Result<(Owned<vk::CommandPool>, [vk::CommandBuffer; N])> {
        let pool =
            self.new_command_pool(&vk::CommandPoolCreateInfo::default().queue_family_index(self.queue_family))?;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(*pool).command_buffer_count(N as u32);
        // SAFETY: nobody else has the pool.
        let buffers = unsafe { self.allocate_command_buffers(&info) }.doing("allocate command buffers")?;
        Ok((pool, std::array::from_fn(|index| buffers[index])))
    }
}

/// Device memory.
pub(super) struct Memory {
    pub allocation: Allocation,
    pub device: Arc<Device>,
}

impl Memory {
    /// `alone` names the buffer or image, for if it is large enough to have an allocation to itself.
    pub fn new(
        device: &Arc<Device>,
        mut requirements: vk::MemoryRequirements,
        location: Location,
        alone: AllocationScheme,
    ) -> Result<Self> {
        requirements.alignment = requirements.alignment.max(256);
        let linear = matches!(alone, AllocationScheme::DedicatedBuffer(_));
        let allocation_scheme =
            if requirements.size >= LARGE_BYTES { alone } else { AllocationScheme::GpuAllocatorManaged };
        let description = AllocationCreateDesc { name: "", requirements, location, linear, allocation_scheme };
        let allocation = device.allocator.lock().allocate(&description).doing("allocate memory")?;
        Ok(Self { allocation, device: Arc::clone(device) })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // This fails only for an allocation of another allocator.
        drop(self.device.allocator.lock().free(std::mem::take(&mut self.allocation)));
    }
}

/// A buffer that serves every use, with its memory.
pub(crate) struct Buffer {
    pub raw: Owned<vk::Buffer>,
    pub address: DeviceAddress,
    pub size: u64,
    memory: Memory,
}

impl Buffer {
    pub fn new(device: &Arc<Device>, size: u64, location: Location) -> Result<Self> {
        use vk::BufferUsageFlags as Usage;
        let transfers = Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let usage = transfers
            | Usage::SHADER_DEVICE_ADDRESS
            | Usage::STORAGE_BUFFER
            | Usage::INDEX_BUFFER
            | Usage::INDIRECT_BUFFER;
        let usage = if device.conditions.is_some() { usage | Usage::CONDITIONAL_RENDERING_EXT } else { usage };
        let raw = device.new_raw_buffer(&vk::BufferCreateInfo::default().size(size).usage(usage))?;
        // SAFETY: the buffer is new, and is bound once, to memory that meets its requirements.
        unsafe {
            let alone = AllocationScheme::DedicatedBuffer(*raw);
            let memory = Memory::new(device, device.get_buffer_memory_requirements(*raw), location, alone)?;
            device
                .bind_buffer_memory(*raw, memory.allocation.memory(), memory.allocation.offset())
                .doing("bind memory")?;
            let address =
                DeviceAddress(device.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(*raw)));
            Ok(Self { raw, address, size, memory })
        }
    }

    /// The contents, if the CPU can reach them; otherwise nothing.
    pub fn bytes(&self) -> &[u8] {
        self.memory.allocation.mapped_slice().map_or(&[], |bytes| &bytes[..self.size as usize])
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.memory.allocation.mapped_slice_mut().map_or(&mut [], |bytes| &mut bytes[..self.size as usize])
    }
}
