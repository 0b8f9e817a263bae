//! Shows pictures in a window.

use std::sync::Arc;

use ash::{khr, vk};

use super::color_layer;
use crate::device::{Context, Device, Image, Owned};
use crate::recorder::full_barrier;
use crate::{Result, Scaling, SetupError, Window, WindowSize};

/// How long to wait for an image, in nanoseconds. A hidden window may never give one.
const ACQUIRE_TIMEOUT: u64 = 100_000_000;

pub(super) struct Swapchain {
    device: Arc<Device>,
    surfaces: khr::surface::Instance,
    swapchains: khr::swapchain::Device,
    surface: vk::SurfaceKHR,
    raw: vk::SwapchainKHR,
    /// Each image, and the semaphore that says that it is drawn.
    images: Vec<(vk::Image, Owned<vk::Semaphore>)>,
    extent: vk::Extent2D,
    /// The window's size when the swapchain was made, unless it is out of date.
    made_for: Option<[u32; 2]>,
    window_size: WindowSize,
    vsync: bool,
    filter: vk::Filter,
    acquired: Owned<vk::Semaphore>,
    finished: Owned<vk::Fence>,
    pool: Owned<vk::CommandPool>,
    commands: vk::CommandBuffer,
}

/// The corners of the largest rectangle with the picture's shape in the middle of the window.
fn fit(picture: [u32; 2], window: vk::Extent2D) -> [vk::Offset3D; 2] {
    let [wide, high] = picture.map(u64::from);
    let (room_wide, room_high) = (u64::from(window.width), u64::from(window.height));
    let (width, height) =
        ((room_high * wide / high).clamp(1, room_wide), (room_wide * high / wide).clamp(1, room_high));
    let (x, y) = ((room_wide - width) / 2, (room_high - height) / 2);
    [
        vk::Offset3D { x: x as i32, y: y as i32, z: 0 },
        vk::Offset3D { x: (x + width) as i32, y: (y + height) as i32, z: 1 },
    ]
}

impl Swapchain {
    pub fn new(device: &Arc<Device>, window: &Window) -> Result<Self, SetupError> {
        let (entry, instance) = (&device.instance.entry, &device.instance.raw);
        let (pool, [commands]) = device.new_command_buffers()?;
        let swapchain = Self {
            surfaces: khr::surface::Instance::new(entry, instance),
            swapchains: khr::swapchain::Device::new(instance, device),
            raw: vk::SwapchainKHR::null(),
            images: Vec::new(),
            extent: vk::Extent2D::default(),
            made_for: None,
            window_size: Arc::clone(&window.size),
            vsync: window.vsync,
            filter: if window.scaling == Scaling::Sharp { vk::Filter::NEAREST } else { vk::Filter::LINEAR },
            acquired: device.new_semaphore(&Default::default())?,
            finished: device.new_fence(&Default::default())?,
            pool,
            commands,
            // SAFETY: whoever made the `Window` promised that its handles outlive this.
            surface: unsafe { ash_window::create_surface(entry, instance, window.display, window.handle, None) }?,
            device: Arc::clone(device),
        };
        // SAFETY: the surface and the device belong to one instance.
        match unsafe {
            swapchain.surfaces.get_physical_device_surface_support(
                device.physical,
                device.queue_family,
                swapchain.surface,
            )
        }? {
            true => Ok(swapchain),
            false => Err(SetupError::NoPresentation(device.name.clone())),
        }
    }

    /// Makes the swapchain anew. A window with no area gets none.
    fn rebuild(&mut self, size: [u32; 2]) -> Result<()> {
        self.device.wait_idle()?;
        let (physical, surface) = (self.device.physical, self.surface);
        // SAFETY: these only query a surface that the device supports.
        let (can, formats, modes) = unsafe {
            (
                self.surfaces
                    .get_physical_device_surface_capabilities(physical, surface)
                    .doing("examine the window")?,
                self.surfaces.get_physical_device_surface_formats(physical, surface).doing("examine the window")?,
                self.surfaces
                    .get_physical_device_surface_present_modes(physical, surface)
                    .doing("examine the window")?,
            )
        };
        let (least, most) = (can.min_image_extent, can.max_image_extent);
        self.extent = match can.current_extent.width {
            u32::MAX => vk::Extent2D {
                width: size[0].max(least.width).min(most.width),
                height: size[1].max(least.height).min(most.height),
            },
            _ => can.current_extent,
        };
        if self.extent.width == 0 || self.extent.height == 0 {
            return Ok(());
        }
        // The picture is on the sRGB curve already, so the format must not apply it again.
        let plain =
            |it: &&vk::SurfaceFormatKHR| matches!(it.format, vk::Format::B8G8R8A8_UNORM | vk::Format::R8G8B8A8_UNORM);
        let format =
            formats.iter().find(plain).or(formats.first()).ok_or("it has no formats").doing("use the window")?;
        let wanted = if self.vsync { vk::PresentModeKHR::MAILBOX } else { vk::PresentModeKHR::IMMEDIATE };
        let alpha = can.supported_composite_alpha.as_raw();
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface)
            .min_image_count(can.min_image_count.max(3).min(if can.max_image_count == 0 {
                u32::MAX
            } else {
                can.max_image_count
            }))
            .image_format(format.format)
            .image_color_space(format.color_space)
            .image_extent(self.extent)
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::TRANSFER_DST)
            .pre_transform(can.current_transform)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::from_raw(alpha & alpha.wrapping_neg()))
            .present_mode(if modes.contains(&wanted) { wanted } else { vk::PresentModeKHR::FIFO })
            .clipped(true)
            .old_swapchain(self.raw);
        // SAFETY: the queue is idle, so nothing uses the old swapchain, and `info` is within the surface's limits.
        let images = unsafe {
            let new = self.swapchains.create_swapchain(&info, None);
            self.swapchains.destroy_swapchain(std::mem::take(&mut self.raw), None);
            self.raw = new.doing("make a swapchain")?;
            self.swapchains.get_swapchain_images(self.raw).doing("make a swapchain")?
        };
        self.images = images
            .into_iter()
            .map(|image| Ok((image, self.device.new_semaphore(&Default::default())?)))
            .collect::<Result<_>>()?;
        self.made_for = Some(size);
        Ok(())
    }

    /// Shows a finished image, and returns once the GPU has read it. A window that cannot be seen shows nothing.
    pub fn show(&mut self, picture: &Image, size: [u32; 2]) -> Result<()> {
        let Some(index) = self.acquire()? else { return Ok(()) };
        let (image, drawn) = (self.images[index as usize].0, [*self.images[index as usize].1]);
        let (acquired, buffers, fence) = ([*self.acquired], [self.commands], *self.finished);
        let submit = vk::SubmitInfo::default()
            .wait_semaphores(&acquired)
            .wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS]);
        let (swapchains, indices) = ([self.raw], [index]);
        let present =
            vk::PresentInfoKHR::default().wait_semaphores(&drawn).swapchains(&swapchains).image_indices(&indices);
        // SAFETY: the last call waited for the command buffer, the image is acquired, and the lock gives sole use of
        // the queue.
        let presented = unsafe {
            self.record(picture, size, image).doing("record a flip")?;
            let queue = self.device.queue.lock();
            self.device
                .queue_submit(*queue, &[submit.command_buffers(&buffers).signal_semaphores(&drawn)], fence)
                .doing("submit a flip")?;
            let presented = self.swapchains.queue_present(*queue, &present);
            drop(queue);
            self.device
                .wait_for_fences(&[fence], true, u64::MAX)
                .and_then(|()| self.device.reset_fences(&[fence]))
                .doing("wait for a flip")?;
            presented
        };
        match presented {
            Ok(false) => {}
            Ok(true) | Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => self.made_for = None,
            Err(error) => return Err(error).doing("show a picture"),
        }
        Ok(())
    }

    fn acquire(&mut self) -> Result<Option<u32>> {
        for _attempt in 0..2 {
            let size = (self.window_size)();
            if self.made_for.take_if(|made_for| *made_for != size).is_some() || self.made_for.is_none() {
                self.rebuild(size)?;
            }
            if self.made_for.is_none() {
                break;
            }
            // SAFETY: the last submit that waited on the semaphore has finished.
            match unsafe {
                self.swapchains.acquire_next_image(self.raw, ACQUIRE_TIMEOUT, *self.acquired, vk::Fence::null())
            } {
                Ok((index, _)) => return Ok(Some(index)),
                Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => self.made_for = None,
                Err(vk::Result::TIMEOUT | vk::Result::NOT_READY) => break,
                Err(error) => return Err(error).doing("get an image of the window"),
            }
        }
        Ok(None)
    }

    /// # Safety
    /// The command buffer must be out of use, and `image` acquired.
    unsafe fn record(&self, picture: &Image, size: [u32; 2], image: vk::Image) -> ash::prelude::VkResult<()> {
        let (device, commands, general) = (&self.device, self.commands, vk::ImageLayout::GENERAL);
        let whole = Image::whole(vk::ImageAspectFlags::COLOR);
        let transition = |old_layout: vk::ImageLayout, new_layout: vk::ImageLayout| {
            let (stage, access) = (vk::PipelineStageFlags2::ALL_COMMANDS, vk::AccessFlags2::MEMORY_WRITE);
            let barrier = vk::ImageMemoryBarrier2::default().image(image).subresource_range(whole);
            let barrier =
                barrier.src_stage_mask(stage).src_access_mask(access).dst_stage_mask(stage).dst_access_mask(access);
            let barriers = [barrier.old_layout(old_layout).new_layout(new_layout)];
            // SAFETY: the buffer is recording.
            unsafe {
                device.cmd_pipeline_barrier2(commands, &vk::DependencyInfo::default().image_memory_barriers(&barriers))
            };
        };
        let source = [vk::Offset3D::default(), vk::Offset3D { x: size[0] as i32, y: size[1] as i32, z: 1 }];
        let blit = vk::ImageBlit::default().src_subresource(color_layer()).dst_subresource(color_layer());
        let blit = blit.src_offsets(source).dst_offsets(fit(size, self.extent));
        // SAFETY: the caller's promise, and both images outlive the wait for these commands.
        unsafe {
            device.reset_command_pool(*self.pool, vk::CommandPoolResetFlags::empty())?;
            device.begin_command_buffer(commands, &Default::default())?;
            transition(vk::ImageLayout::UNDEFINED, general);
            device.cmd_clear_color_image(
                commands,
                image,
                general,
                &vk::ClearColorValue { float32: [0.0, 0.0, 0.0, 1.0] },
                &[whole],
            );
            full_barrier(device, commands);
            device.cmd_blit_image(commands, *picture.raw, general, image, general, &[blit], self.filter);
            transition(general, vk::ImageLayout::PRESENT_SRC_KHR);
            device.end_command_buffer(commands)
        }
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        drop(self.device.wait_idle());
        // SAFETY: the queue is idle, and a null swapchain is ignored.
        unsafe {
            self.swapchains.destroy_swapchain(self.raw, None);
            self.surfaces.destroy_surface(self.surface, None);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pictures_keep_their_shape() {
        let corners =
            |width, height| fit([1920, 1080], vk::Extent2D { width, height }).map(|corner| (corner.x, corner.y));
        assert_eq!(corners(800, 600), [(0, 75), (800, 525)]);
        assert_eq!(corners(3440, 1440), [(440, 0), (3000, 1440)]);
        assert_eq!(corners(1, 1), [(0, 0), (1, 1)]);
    }
}
