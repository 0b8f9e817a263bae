//! Opens a Vulkan device, and wraps its objects so that dropping them destroys them.

mod capabilities;
mod history;
mod image;
mod instance;
mod objects;

use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::Arc;

use ash::vk;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};
use parking_lot::Mutex;
use setebos_gpu::Error;

use self::capabilities::Candidate;
pub(crate) use self::capabilities::Capabilities;
use self::history::History;
pub(crate) use self::image::{Image, Subresources};
use self::instance::Instance;
pub(crate) use self::objects::{Buffer, Location, Owned};
use crate::{Options, Result};

/// Why there is no renderer.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    /// The Vulkan loader is not installed.
    #[error(
        "Vulkan is not installed ({0}). Install your graphics card's driver; on Debian, the packages libvulkan1 and \
         mesa-vulkan-drivers"
    )]
    NoLoader(String),
    /// No device will do, for these reasons.
    #[error(
        "there is no usable Vulkan 1.3 device: {}. Install or update your graphics card's driver. With no card, use \
         Mesa's lavapipe 25 or later; on Debian 12, mesa-vulkan-drivers from bookworm-backports",
        .0.join("; ")
    )]
    NoDevice(Vec<String>),
    /// Validation was asked for, and cannot run.
    #[error("Vulkan's validation layer is not installed. On Debian it is the package vulkan-validationlayers")]
    NoValidationLayer,
    /// The device cannot draw in the window.
    #[error(
        "{0} cannot show pictures on this display. Choose another device with SETEBOS_VULKAN_DEVICE, or run headless"
    )]
    NoPresentation(String),
    /// The driver refused something.
    #[error("cannot start Vulkan: {0}")]
    Driver(#[from] vk::Result),
    /// Something else failed.
    #[error("cannot start Vulkan: {0}")]
    Other(#[from] Error),
}

/// The names of the devices that would do.
pub fn device_names() -> Result<Vec<String>, SetupError> {
    let (options, instance) = (Options::default(), Instance::new(&Options::default())?);
    // SAFETY: the instance is alive.
    let all = unsafe { instance.raw.enumerate_physical_devices() }?;
    Ok(all.into_iter().flat_map(|it| Candidate::examine(&instance.raw, it, &options)).map(|it| it.name).collect())
}

/// Names the step that a failure of the driver belongs to.
pub(crate) trait Context<T> {
    fn doing(self, what: &str) -> Result<T>;
}

impl<T, E: std::fmt::Display> Context<T> for Result<T, E> {
    fn doing(self, what: &str) -> Result<T> {
        self.map_err(|error| Error::Device(format!("Vulkan could not {what}: {error}")))
    }
}

/// A device with one queue.
pub(crate) struct Device {
    raw: ash::Device,
    pub name: String,
    pub physical: vk::PhysicalDevice,
    pub queue: Mutex<vk::Queue>,
    pub queue_family: u32,
    pub capabilities: Capabilities,
    pub history: History,
    /// The functions of conditional rendering, if it is in use.
    pub conditions: Option<ash::ext::conditional_rendering::Device>,
    pipeline_cache: vk::PipelineCache,
    allocator: ManuallyDrop<Mutex<Allocator>>,
    pub instance: Instance,
}

impl Deref for Device {
    type Target = ash::Device;
    fn deref(&self) -> &ash::Device {
        &self.raw
    }
}

impl Device {
    pub fn open(options: &Options) -> Result<Arc<Self>, SetupError> {
        let instance = Instance::new(options)?;
        let (mut candidates, mut refusals) = (Vec::new(), Vec::new());
        // SAFETY: the instance is alive.
        for physical in unsafe { instance.raw.enumerate_physical_devices() }.unwrap_or_default() {
            match Candidate::examine(&instance.raw, physical, options) {
                Ok(candidate) => candidates.push(candidate),
                Err(reason) => refusals.push(reason),
            }
        }
        if refusals.is_empty() {
            refusals.push("no driver found a device".to_owned());
        }
        let mut best = candidates.into_iter().max_by_key(Candidate::merit).ok_or(SetupError::NoDevice(refusals))?;

        let queues =
            [vk::DeviceQueueCreateInfo::default().queue_family_index(best.queue_family).queue_priorities(&[1.0])];
        let names: Vec<_> = best.extension_names.iter().map(|name| name.as_ptr()).collect();
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&names)
            .enabled_features(&best.core.v10)
            .push_next(&mut best.core.v11)
            .push_next(&mut best.core.v12)
            .push_next(&mut best.core.v13);
        let info = best.capabilities.extensions.enable(&mut best.extension_features, info);
        // SAFETY: the device offers the queue family and all that is enabled.
        let raw = unsafe { instance.raw.create_device(best.physical, &info, None) }?;
        // SAFETY: the queue was just created.
        let queue = Mutex::new(unsafe { raw.get_device_queue(best.queue_family, 0) });
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.raw.clone(),
            device: raw.clone(),
            physical_device: best.physical,
            debug_settings: Default::default(),
            buffer_device_address: true,
            allocation_sizes: gpu_allocator::AllocationSizes::new(16 << 20, 8 << 20)
                .with_max_host_memblock_size(8 << 20)
                .with_max_device_memblock_size(64 << 20),
        });
        let allocator = ManuallyDrop::new(Mutex::new(allocator.doing("set up its memory")?));
        tracing::info!("rendering on {}", best.name);
        let Candidate { name, physical, queue_family, capabilities, .. } = best;
        let conditions = capabilities
            .extensions
            .conditional_rendering
            .then(|| ash::ext::conditional_rendering::Device::new(&instance.raw, &raw));
        // SAFETY: the cache starts empty.
        let pipeline_cache = unsafe { raw.create_pipeline_cache(&Default::default(), None) }?;
        Ok(Arc::new(Self {
            raw,
            pipeline_cache,
            conditions,
            name,
            physical,
            queue,
            queue_family,
            capabilities,
            history: History::default(),
            allocator,
            instance,
        }))
    }

    /// What images of a format can be used for.
    pub fn format_features(&self, format: vk::Format) -> vk::FormatFeatureFlags {
        // SAFETY: this only queries the device.
        unsafe { self.instance.raw.get_physical_device_format_properties(self.physical, format) }
            .optimal_tiling_features
    }

    /// The nearest number of samples that the device has, rounding up where it can.
    pub fn nearest_samples(&self, samples: u32) -> u32 {
        let limits = &self.capabilities.limits;
        let offered = (limits.framebuffer_color_sample_counts & limits.framebuffer_depth_sample_counts).as_raw();
        [samples, samples * 2, 4].into_iter().find(|count| offered & count != 0).unwrap_or(1)
    }

    /// The bytes of memory that have been taken from the driver.
    pub fn memory_bytes(&self) -> u64 {
        self.allocator.lock().capacity()
    }

    /// What the driver has compiled, or nothing if it will not say.
    pub fn pipeline_cache_data(&self) -> Vec<u8> {
        // SAFETY: the cache is alive, and the driver guards it.
        unsafe { self.get_pipeline_cache_data(self.pipeline_cache) }.unwrap_or_default()
    }

    /// Gives the driver what it said in an earlier run, before any pipeline is made. A failure only costs time.
    pub fn merge_pipeline_cache(&self, data: &[u8]) {
        // SAFETY: the caller has checked that this driver wrote the data, and no other thread uses the cache yet.
        unsafe {
            if let Ok(earlier) =
                self.create_pipeline_cache(&vk::PipelineCacheCreateInfo::default().initial_data(data), None)
            {
                _ = self.merge_pipeline_caches(self.pipeline_cache, &[earlier]);
                self.destroy_pipeline_cache(earlier, None);
            }
        }
    }

    /// Waits until the queue is idle.
    pub fn wait_idle(&self) -> Result<()> {
        // SAFETY: the lock gives sole use of the queue.
        unsafe { self.queue_wait_idle(*self.queue.lock()) }.doing("wait for the GPU")
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: every child holds the device alive, so none is left, and the allocator is not used again.
        unsafe {
            ManuallyDrop::drop(&mut self.allocator);
            self.raw.destroy_pipeline_cache(self.pipeline_cache, None);
            self.raw.destroy_device(None);
        }
    }
}
