//! Runs a compute shader on lavapipe, over one buffer.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use ash::prelude::VkResult;
use ash::vk;
use setebos_spirv_sim::Module;

pub const BYTES: usize = 1 << 16;

/// A device with a buffer, which is binding 0. It lives as long as the process.
pub struct Lavapipe {
    /// The buffer's device address.
    pub address: u64,
    pub subgroup_size: u32,
    memory: &'static mut [u8],
    device: ash::Device,
    commands: vk::CommandBuffer,
    layout: vk::PipelineLayout,
    set: vk::DescriptorSet,
}

impl Lavapipe {
    pub fn get() -> MutexGuard<'static, Self> {
        static DEVICE: OnceLock<Mutex<Lavapipe>> = OnceLock::new();
        DEVICE.get_or_init(|| Mutex::new(Self::open().unwrap())).lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn open() -> VkResult<Self> {
        // SAFETY: each object is made from live ones and none is destroyed, and only what the device offers is
        // enabled. Lavapipe has one queue family, and one kind of memory, which is coherent with the host.
        unsafe {
            let entry = Box::leak(Box::new(ash::Entry::load().expect("Vulkan's loader is installed")));
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let instance =
                entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
            let is_cpu =
                |&it: &_| instance.get_physical_device_properties(it).device_type == vk::PhysicalDeviceType::CPU;
            let physical =
                instance.enumerate_physical_devices()?.into_iter().find(is_cpu).expect("lavapipe is installed");
            let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
            instance.get_physical_device_properties2(
                physical,
                &mut vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups),
            );
            let (mut v11, mut v12) =
                (vk::PhysicalDeviceVulkan11Features::default(), vk::PhysicalDeviceVulkan12Features::default());
            let mut all = vk::PhysicalDeviceFeatures2::default().push_next(&mut v11).push_next(&mut v12);
            instance.get_physical_device_features2(physical, &mut all);
            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).push_next(&mut all);
            let device = instance.create_device(physical, &info, None)?;

            let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
            let buffer =
                device.create_buffer(&vk::BufferCreateInfo::default().size(BYTES as u64).usage(usage), None)?;
            let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let info =
                vk::MemoryAllocateInfo::default().allocation_size(device.get_buffer_memory_requirements(buffer).size);
            let memory = device.allocate_memory(&info.push_next(&mut flags), None)?;
            device.bind_buffer_memory(buffer, memory, 0)?;
            let mapped = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?;

            let (ty, stage) = (vk::DescriptorType::STORAGE_BUFFER, vk::ShaderStageFlags::COMPUTE);
            let bindings =
                [vk::DescriptorSetLayoutBinding::default().descriptor_count(1).descriptor_type(ty).stage_flags(stage)];
            let layouts = [device.create_descriptor_set_layout(
                &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
                None,
            )?];
            let sizes = [vk::DescriptorPoolSize { ty, descriptor_count: 1 }];
            let pool = device.create_descriptor_pool(
                &vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes),
                None,
            )?;
            let set = device.allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts),
            )?[0];
            let range = [vk::DescriptorBufferInfo { buffer, offset: 0, range: vk::WHOLE_SIZE }];
            device.update_descriptor_sets(
                &[vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(ty).buffer_info(&range)],
                &[],
            );
            let pushed = [vk::PushConstantRange { stage_flags: stage, offset: 0, size: 16 }];
            let layout = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts).push_constant_ranges(&pushed);
            let pool = vk::CommandPoolCreateInfo::default().flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
            let commands =
                vk::CommandBufferAllocateInfo::default().command_pool(device.create_command_pool(&pool, None)?);
            Ok(Self {
                address: device.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer)),
                subgroup_size: subgroups.subgroup_size,
                memory: std::slice::from_raw_parts_mut(mapped.cast(), BYTES),
                commands: device.allocate_command_buffers(&commands.command_buffer_count(1))?[0],
                layout: device.create_pipeline_layout(&layout, None)?,
                set,
                device,
            })
        }
    }

    /// Gives the buffer after a dispatch. Specialisation constant N is dword N of `constants`.
    ///
    /// # Safety
    /// The module must be valid, and touch nothing but the buffer.
    pub unsafe fn run(
        &mut self,
        module: &Module,
        memory: &[u8],
        pushed: &[u8; 16],
        constants: &[u8],
        groups: u32,
    ) -> Vec<u8> {
        self.memory.copy_from_slice(memory);
        let (device, commands, point) = (&self.device, self.commands, vk::PipelineBindPoint::COMPUTE);
        let entry = |id| vk::SpecializationMapEntry { constant_id: id, offset: 4 * id, size: 4 };
        let entries: Vec<_> = (0..constants.len() as u32 / 4).map(entry).collect();
        let constants = vk::SpecializationInfo::default().map_entries(&entries).data(constants);
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).name(c"main");
        // SAFETY: the caller vouches for the module, and the submission is waited for.
        unsafe {
            let module =
                device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(module.words()), None).unwrap();
            let info =
                vk::ComputePipelineCreateInfo::default().stage(stage.module(module).specialization_info(&constants));
            let pipeline = device
                .create_compute_pipelines(vk::PipelineCache::null(), &[info.layout(self.layout)], None)
                .unwrap()[0];
            device.begin_command_buffer(commands, &Default::default()).unwrap();
            device.cmd_bind_pipeline(commands, point, pipeline);
            device.cmd_bind_descriptor_sets(commands, point, self.layout, 0, &[self.set], &[]);
            device.cmd_push_constants(commands, self.layout, vk::ShaderStageFlags::COMPUTE, 0, pushed);
            device.cmd_dispatch(commands, groups, 1, 1);
            device.end_command_buffer(commands).unwrap();
            let (queue, submitted) = (device.get_device_queue(0, 0), [commands]);
            device
                .queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(&submitted)], vk::Fence::null())
                .unwrap();
            device.queue_wait_idle(queue).unwrap();
        }
        self.memory.to_vec()
    }
}
