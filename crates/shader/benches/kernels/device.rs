//! A bare Vulkan device that times one dispatch, so that both sides of a comparison run alike.

use std::ops::Range;

use ash::prelude::VkResult;
use ash::vk;
use setebos_shader::Features;
use setebos_shader::layout::{PushConstants, PushedBuffers};

/// A dispatch is timed this many times over, and the least time counts.
const RUNS: u32 = 16;

/// A device with one buffer, and a mapped twin of that. It lives as long as the process.
pub struct Device {
    pub name: String,
    pub is_cpu: bool,
    pub features: Features,
    /// The buffer's device address.
    pub address: u64,
    /// The twin.
    pub mapped: &'static mut [u32],
    /// What the next dispatch pushes.
    pub pushed: PushedBuffers,
    raw: ash::Device,
    buffers: [vk::Buffer; 2],
    queue: vk::Queue,
    commands: vk::CommandBuffer,
    layout: vk::PipelineLayout,
    set: vk::DescriptorSet,
    queries: vk::QueryPool,
    nanoseconds_per_tick: f64,
}

/// Makes a buffer in the first kind of memory that has the properties.
///
/// # Safety
/// The device must have these kinds of memory, and buffer device addresses.
unsafe fn new_buffer(
    raw: &ash::Device,
    kinds: &[vk::MemoryType],
    size: u64,
    wanted: vk::MemoryPropertyFlags,
) -> VkResult<(vk::Buffer, vk::DeviceMemory)> {
    use vk::BufferUsageFlags as Usage;
    let usage = Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
    let info = vk::BufferCreateInfo::default().size(size).usage(usage | Usage::SHADER_DEVICE_ADDRESS);
    let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
    // SAFETY: the memory is of the size and kind that the buffer asks for.
    unsafe {
        let buffer = raw.create_buffer(&info, None)?;
        let needs = raw.get_buffer_memory_requirements(buffer);
        let fits =
            |&kind: &usize| needs.memory_type_bits >> kind & 1 != 0 && kinds[kind].property_flags.contains(wanted);
        let kind = (0..kinds.len()).find(fits).ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(kind as u32);
        let memory = raw.allocate_memory(&info.push_next(&mut flags), None)?;
        raw.bind_buffer_memory(buffer, memory, 0)?;
        Ok((buffer, memory))
    }
}

impl Device {
    /// Opens a GPU if there is one. Binding N is part N of the buffer; the third is uniform.
    pub fn open(size: u64, parts: &[Range<u64>; 4]) -> Result<Self, Box<dyn std::error::Error>> {
        use vk::DescriptorType as Type;
        use vk::MemoryPropertyFlags as Memory;
        let types = [Type::STORAGE_BUFFER, Type::STORAGE_BUFFER, Type::UNIFORM_BUFFER, Type::STORAGE_BUFFER];
        let stage = vk::ShaderStageFlags::COMPUTE;
        // SAFETY: each object is made from live ones and none is destroyed, only what the device offers is enabled,
        // and the mapping is the whole of its memory.
        unsafe {
            let entry = Box::leak(Box::new(ash::Entry::load()?));
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let instance =
                entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
            let is_cpu =
                |&it: &_| instance.get_physical_device_properties(it).device_type == vk::PhysicalDeviceType::CPU;
            let physical = instance.enumerate_physical_devices()?.into_iter().min_by_key(is_cpu).ok_or("no device")?;
            let families = instance.get_physical_device_queue_family_properties(physical);
            let family = families.iter().position(|it| it.queue_flags.contains(vk::QueueFlags::COMPUTE));
            let family = family.ok_or("no compute queue")? as u32;

            let mut sizes = vk::PhysicalDeviceVulkan13Properties::default();
            let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut sizes);
            instance.get_physical_device_properties2(physical, &mut properties);
            let properties = properties.properties;
            let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
            let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
            let mut v13 = vk::PhysicalDeviceVulkan13Features::default();
            let mut all =
                vk::PhysicalDeviceFeatures2::default().push_next(&mut v11).push_next(&mut v12).push_next(&mut v13);
            instance.get_physical_device_features2(physical, &mut all);
            // A native program would not pay for range checks.
            all.features.robust_buffer_access = vk::FALSE;
            let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).push_next(&mut all);
            let raw = instance.create_device(physical, &info, None)?;

            let memory = instance.get_physical_device_memory_properties(physical);
            let (local, _) = new_buffer(&raw, memory.memory_types_as_slice(), size, Memory::DEVICE_LOCAL)?;
            let visible = Memory::HOST_VISIBLE | Memory::HOST_COHERENT | Memory::HOST_CACHED;
            let (twin, memory) = new_buffer(&raw, memory.memory_types_as_slice(), size, visible)?;
            let mapped = raw.map_memory(memory, 0, size, Default::default())?;

            let bindings = [0, 1, 2, 3].map(|binding| {
                let info = vk::DescriptorSetLayoutBinding::default().binding(binding).descriptor_count(1);
                info.descriptor_type(types[binding as usize]).stage_flags(stage)
            });
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let layouts = [raw.create_descriptor_set_layout(&info, None)?];
            let counts = types.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: 1 });
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&counts);
            let info =
                vk::DescriptorSetAllocateInfo::default().descriptor_pool(raw.create_descriptor_pool(&info, None)?);
            let set = raw.allocate_descriptor_sets(&info.set_layouts(&layouts))?[0];
            for ((binding, part), ty) in (0..).zip(parts).zip(types) {
                let range =
                    [vk::DescriptorBufferInfo { buffer: local, offset: part.start, range: part.end - part.start }];
                let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding).descriptor_type(ty);
                raw.update_descriptor_sets(&[write.buffer_info(&range)], &[]);
            }
            let pushed = [vk::PushConstantRange { stage_flags: stage, offset: 0, size: 128 }];
            let layout = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts).push_constant_ranges(&pushed);
            let pool = vk::CommandPoolCreateInfo::default().flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
            let pool = raw.create_command_pool(&pool.queue_family_index(family), None)?;
            let commands = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let queries = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(RUNS + 1);
            Ok(Self {
                name: properties.device_name_as_c_str()?.to_string_lossy().into_owned(),
                is_cpu: is_cpu(&physical),
                features: Features {
                    min_subgroup_size: sizes.min_subgroup_size,
                    max_subgroup_size: sizes.max_subgroup_size,
                    subgroup_barriers: !is_cpu(&physical),
                    pushed_buffers: true,
                    ..Features::default()
                },
                address: raw.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(local)),
                mapped: std::slice::from_raw_parts_mut(mapped.cast(), size as usize / 4),
                pushed: PushedBuffers::default(),
                buffers: [local, twin],
                queue: raw.get_device_queue(family, 0),
                commands: raw.allocate_command_buffers(&commands)?[0],
                layout: raw.create_pipeline_layout(&layout, None)?,
                set,
                queries: raw.create_query_pool(&queries, None)?,
                nanoseconds_per_tick: properties.limits.timestamp_period.into(),
                raw,
            })
        }
    }

    fn barrier(&self) {
        let (any, stages) =
            (vk::AccessFlags2::MEMORY_READ | vk::AccessFlags2::MEMORY_WRITE, vk::PipelineStageFlags2::ALL_COMMANDS);
        let barrier = vk::MemoryBarrier2::default().src_stage_mask(stages).src_access_mask(any);
        let barriers = [barrier.dst_stage_mask(stages | vk::PipelineStageFlags2::HOST).dst_access_mask(any)];
        // SAFETY: it is only called while commands are recorded.
        unsafe {
            self.raw.cmd_pipeline_barrier2(self.commands, &vk::DependencyInfo::default().memory_barriers(&barriers))
        }
    }

    fn submit(&self, record: impl FnOnce(vk::CommandBuffer)) -> VkResult<()> {
        // SAFETY: every submission is waited for, so the command buffer is free.
        unsafe {
            self.raw.begin_command_buffer(self.commands, &Default::default())?;
            record(self.commands);
            self.barrier();
            self.raw.end_command_buffer(self.commands)?;
            let submit = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(&self.commands));
            self.raw.queue_submit(self.queue, &[submit], vk::Fence::null())?;
            self.raw.queue_wait_idle(self.queue)
        }
    }

    /// Copies bytes from the twin to the buffer, or else back.
    pub fn copy(&mut self, bytes: Range<u64>, upload: bool) -> VkResult<()> {
        assert!(!bytes.is_empty() && bytes.end <= 4 * self.mapped.len() as u64);
        let (from, to) = (self.buffers[usize::from(upload)], self.buffers[usize::from(!upload)]);
        let region = vk::BufferCopy { src_offset: bytes.start, dst_offset: bytes.start, size: bytes.end - bytes.start };
        // SAFETY: both buffers hold the range.
        self.submit(|commands| unsafe { self.raw.cmd_copy_buffer(commands, from, to, &[region]) })
    }

    /// The microseconds that a dispatch takes. The table is at the start of the buffer.
    ///
    /// # Safety
    /// The module must be valid, and touch nothing but the buffer.
    pub unsafe fn time(&self, module: &[u32], subgroup_size: Option<u32>, groups: u32) -> VkResult<f64> {
        let (raw, point) = (&self.raw, vk::PipelineBindPoint::COMPUTE);
        let mut size = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        let runs = if self.is_cpu { 1 } else { RUNS };
        let mut pushed = self.address.to_le_bytes().to_vec();
        pushed.resize(size_of::<PushConstants>(), 0);
        pushed.extend(self.pushed.as_flattened().iter().flat_map(|word| word.to_le_bytes()));
        let mut ticks = vec![0u64; runs as usize + 1];
        // SAFETY: the caller vouches for the module, and the pool has a query for each timestamp.
        unsafe {
            let module = raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(module), None)?;
            let mut stage =
                vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).name(c"main");
            if let Some(required) = subgroup_size {
                size.required_subgroup_size = required;
                stage = stage.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS).push_next(&mut size);
            }
            let info = vk::ComputePipelineCreateInfo::default().stage(stage.module(module)).layout(self.layout);
            let pipeline =
                raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None).map_err(|it| it.1)?[0];
            self.submit(|commands| {
                raw.cmd_reset_query_pool(commands, self.queries, 0, runs + 1);
                raw.cmd_bind_pipeline(commands, point, pipeline);
                raw.cmd_bind_descriptor_sets(commands, point, self.layout, 0, &[self.set], &[]);
                raw.cmd_push_constants(commands, self.layout, vk::ShaderStageFlags::COMPUTE, 0, &pushed);
                for query in 0..=runs {
                    raw.cmd_dispatch(commands, groups, 1, 1);
                    self.barrier();
                    raw.cmd_write_timestamp2(commands, vk::PipelineStageFlags2::ALL_COMMANDS, self.queries, query);
                }
            })?;
            raw.get_query_pool_results(self.queries, 0, &mut ticks, vk::QueryResultFlags::TYPE_64)?;
        }
        let least = ticks.windows(2).map(|pair| pair[1] - pair[0]).min().unwrap_or(0);
        Ok(least as f64 * self.nanoseconds_per_tick / 1e3)
    }
}
