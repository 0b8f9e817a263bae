//! Transfers and dispatches. Each is ordered after everything before it.

use ash::vk;
use setebos_shader::layout::{PUSHED_BUFFERS, PushConstants, PushedBuffers};

use super::{Recorder, Slice};
use crate::device::{Device, Image};

/// Orders everything before it, in this buffer and earlier ones, before everything after it.
///
/// # Safety
/// `commands` must be recording, outside a render pass.
pub(crate) unsafe fn full_barrier(device: &Device, commands: vk::CommandBuffer) {
    use vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};
    let barrier = vk::MemoryBarrier2::default()
        .src_stage_mask(Stage::ALL_COMMANDS)
        .src_access_mask(Access::MEMORY_WRITE)
        .dst_stage_mask(Stage::ALL_COMMANDS | Stage::HOST)
        .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ);
    // SAFETY: the caller's promise.
    unsafe { device.cmd_pipeline_barrier2(commands, &vk::DependencyInfo::default().memory_barriers(&[barrier])) }
}

type Layers<'a> = (&'a Image, vk::ImageSubresourceLayers, [u32; 2]);

/// The groups of a dispatch.
#[derive(Clone, Copy)]
pub(crate) enum Groups {
    Counted {
        first: [u32; 3],
        count: [u32; 3],
    },
    /// Three dwords count them.
    Written(Slice),
}

impl Recorder {
    /// The command buffer, outside any pass and after a barrier.
    pub fn commands(&mut self) -> vk::CommandBuffer {
        self.end_pass();
        (self.used, self.only_dispatches) = (true, false);
        self.stats.barriers += 1;
        // SAFETY: the current batch is always recording, and the pass has ended.
        unsafe { full_barrier(&self.device, self.batch.main) };
        self.batch.main
    }

    pub(super) fn record_copy(&self, commands: vk::CommandBuffer, to: Slice, from: Slice, size: u64) {
        let region = vk::BufferCopy { src_offset: from.offset, dst_offset: to.offset, size };
        // SAFETY: the buffers outlive the batch, and callers keep within them.
        unsafe { self.device.cmd_copy_buffer(commands, from.buffer, to.buffer, &[region]) }
    }

    /// Copies between ranges that do not overlap.
    pub fn copy(&mut self, to: Slice, from: Slice, size: u64) {
        let commands = self.commands();
        self.record_copy(commands, to, from, size);
    }

    /// Copies before everything else in this batch. No other such copy may write the same bytes.
    pub fn copy_early(&mut self, to: Slice, from: Slice, size: u64) {
        self.used = true;
        self.record_copy(self.batch.prologue, to, from, size);
    }

    /// Fills whole, aligned dwords.
    pub fn fill(&mut self, to: Slice, value: u32, size: u64) {
        let commands = self.commands();
        // SAFETY: the buffer outlives the batch, and callers keep within it.
        unsafe { self.device.cmd_fill_buffer(commands, to.buffer, to.offset, size, value) }
    }

    /// Gives a new image the general layout, before everything else in this batch.
    pub fn adopt(&mut self, image: &Image, aspects: vk::ImageAspectFlags) {
        self.used = true;
        let barrier = vk::ImageMemoryBarrier2::default()
            .image(*image.raw)
            .subresource_range(Image::whole(aspects))
            .new_layout(vk::ImageLayout::GENERAL)
            .src_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
            .dst_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
            .dst_access_mask(vk::AccessFlags2::MEMORY_READ | vk::AccessFlags2::MEMORY_WRITE);
        let barriers = [barrier];
        let dependency = vk::DependencyInfo::default().image_memory_barriers(&barriers);
        // SAFETY: the prologue is recording, and the image has not been used.
        unsafe { self.device.cmd_pipeline_barrier2(self.batch.prologue, &dependency) }
    }

    /// Sets all of a colour image.
    pub fn clear_image(&mut self, image: &Image, value: vk::ClearColorValue) {
        let (commands, whole) = (self.commands(), Image::whole(vk::ImageAspectFlags::COLOR));
        // SAFETY: the image outlives the batch.
        unsafe { self.device.cmd_clear_color_image(commands, *image.raw, vk::ImageLayout::GENERAL, &value, &[whole]) }
    }

    /// Copies between a part of an image and `buffer`. The region's own offset is ignored.
    pub fn copy_image(&mut self, image: &Image, buffer: Slice, region: vk::BufferImageCopy, into_image: bool) {
        let (commands, regions) = (self.commands(), [region.buffer_offset(buffer.offset)]);
        // SAFETY: both outlive the batch, and callers keep within them.
        unsafe {
            if into_image {
                self.device.cmd_copy_buffer_to_image(
                    commands,
                    buffer.buffer,
                    *image.raw,
                    vk::ImageLayout::GENERAL,
                    &regions,
                );
            } else {
                self.device.cmd_copy_image_to_buffer(
                    commands,
                    *image.raw,
                    vk::ImageLayout::GENERAL,
                    buffer.buffer,
                    &regions,
                );
            }
        }
    }

    /// Stretches some layers of one image over those of another, by the nearest texel. Each comes with its size.
    pub fn blit(&mut self, to: Layers<'_>, from: Layers<'_>) {
        let corners = |[x, y]: [u32; 2]| [vk::Offset3D::default(), vk::Offset3D { x: x as i32, y: y as i32, z: 1 }];
        let region = vk::ImageBlit::default().src_subresource(from.1).src_offsets(corners(from.2));
        let region = region.dst_subresource(to.1).dst_offsets(corners(to.2));
        let (commands, layout) = (self.commands(), vk::ImageLayout::GENERAL);
        // SAFETY: both outlive the batch, and have one format, which can be blitted.
        unsafe {
            self.device.cmd_blit_image(commands, *from.0.raw, layout, *to.0.raw, layout, &[region], vk::Filter::NEAREST)
        }
    }

    #[inline]
    pub fn push(&mut self, constants: &PushConstants) {
        // SAFETY: the structure is plain numbers with no padding, and starts the layout's range.
        unsafe {
            let bytes = std::slice::from_raw_parts(std::ptr::from_ref(constants).cast(), size_of::<PushConstants>());
            self.device.cmd_push_constants(self.batch.main, **self.heap.layout, vk::ShaderStageFlags::ALL, 0, bytes);
        }
    }

    /// Sets all the push constants of a draw, in one command.
    #[inline]
    pub fn push_draw(&mut self, constants: PushConstants, buffers: [[[u32; 3]; PUSHED_BUFFERS / 2]; 2]) {
        #[repr(C)]
        struct All<T>(PushConstants, T);
        let all = All(constants, buffers);
        // SAFETY: both parts are plain numbers with no padding between them, and together fill the layout's range.
        unsafe {
            let bytes = std::slice::from_raw_parts(std::ptr::from_ref(&all).cast(), size_of_val(&all));
            self.device.cmd_push_constants(self.batch.main, **self.heap.layout, vk::ShaderStageFlags::ALL, 0, bytes);
        }
    }

    /// Sets the buffers of a guest's dispatch.
    pub fn push_buffers(&mut self, buffers: &PushedBuffers) {
        let (bytes, offset) = (zerocopy::IntoBytes::as_bytes(buffers), size_of::<PushConstants>() as u32);
        // SAFETY: these are the last bytes of the layout's range.
        unsafe {
            self.device.cmd_push_constants(
                self.batch.main,
                **self.heap.layout,
                vk::ShaderStageFlags::ALL,
                offset,
                bytes,
            )
        }
    }

    /// Dispatches, after everything before it.
    pub fn dispatch(&mut self, pipeline: vk::Pipeline, constants: &PushConstants, size: Groups) {
        self.commands();
        self.record_dispatch(pipeline, constants, size);
    }

    /// Whether nothing has been recorded since the last barrier but by [`Self::dispatch_alongside`].
    pub fn has_only_dispatches(&self) -> bool {
        self.only_dispatches
    }

    /// Dispatches with no barrier before it, if it is `independent` of those since the last one.
    pub fn dispatch_alongside(
        &mut self,
        independent: bool,
        pipeline: vk::Pipeline,
        constants: &PushConstants,
        size: Groups,
    ) {
        if !(independent && self.only_dispatches) {
            self.commands();
        }
        self.record_dispatch(pipeline, constants, size);
        self.only_dispatches = true;
    }

    fn record_dispatch(&mut self, pipeline: vk::Pipeline, constants: &PushConstants, size: Groups) {
        self.push(constants);
        let commands = self.batch.main;
        // SAFETY: no pass is open, the pipeline and the buffer outlive the batch, and callers keep within the limits.
        unsafe {
            self.device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
            match size {
                Groups::Counted { first: [x, y, z], count } => {
                    self.device.cmd_dispatch_base(commands, x, y, z, count[0], count[1], count[2])
                }
                Groups::Written(size) => self.device.cmd_dispatch_indirect(commands, size.buffer, size.offset),
            }
        }
    }
}
