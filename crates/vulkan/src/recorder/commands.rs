//! Transfers and dispatches. Each is ordered after everything before it.

use ash::vk::{self, ImageLayout as Layout};
use setebos_shader::layout::{PUSHED_BUFFERS, PushConstants, PushedBuffers};

use super::{Recorder, Slice};
use crate::compiler::Bindable;
use crate::device::{Device, Image};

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

impl Groups {
    /// So many along the first axis.
    pub fn row(count: u32) -> Self {
        Self::Counted { first: [0; 3], count: [count, 1, 1] }
    }
}

/// The step that copies between two ranges, within buffers that outlive the batch.
pub(super) fn copying(to: Slice, from: Slice, size: u64) -> impl FnOnce(&Device, vk::CommandBuffer) + Send {
    let (to, from, region) =
        (to.buffer, from.buffer, vk::BufferCopy { src_offset: from.offset, dst_offset: to.offset, size });
    // SAFETY: the buffers outlive the batch, and callers keep within them.
    move |device, commands| unsafe { device.cmd_copy_buffer(commands, from, to, &[region]) }
}

impl Recorder {
    /// Copies between ranges that do not overlap.
    pub fn copy(&mut self, to: Slice, from: Slice, size: u64) {
        self.barrier();
        self.record(copying(to, from, size));
    }

    /// Copies before everything else in this batch. No other such copy may write the same bytes.
    pub fn copy_early(&mut self, to: Slice, from: Slice, size: u64) {
        self.record_early(copying(to, from, size));
    }

    /// Fills whole, aligned dwords.
    pub fn fill(&mut self, to: Slice, value: u32, size: u64) {
        self.barrier();
        // SAFETY: the buffer outlives the batch, and callers keep within it.
        self.record(move |device, commands| unsafe {
            device.cmd_fill_buffer(commands, to.buffer, to.offset, size, value)
        });
    }

    /// Sets all of a colour image.
    pub fn clear_image(&mut self, image: &Image, value: vk::ClearColorValue) {
        let (all, layout) = (image.all(), image.all().layout_for(Layout::TRANSFER_DST_OPTIMAL));
        self.barrier_before([(all, layout)], false);
        // SAFETY: the image outlives the batch.
        self.record(move |device, commands| unsafe {
            device.cmd_clear_color_image(commands, all.image, layout, &value, &[all.range()])
        });
    }

    /// Copies between a part of an image and `buffer`. The region's own offset is ignored.
    pub fn copy_image(&mut self, image: &Image, buffer: Slice, region: vk::BufferImageCopy, into_image: bool) {
        let (part, regions) = (image.layers(region.image_subresource), [region.buffer_offset(buffer.offset)]);
        let layout =
            part.layout_for(if into_image { Layout::TRANSFER_DST_OPTIMAL } else { Layout::TRANSFER_SRC_OPTIMAL });
        self.barrier_before([(part, layout)], false);
        // SAFETY: both outlive the batch, and callers keep within them.
        self.record(move |device, commands| unsafe {
            if into_image {
                device.cmd_copy_buffer_to_image(commands, buffer.buffer, part.image, layout, &regions);
            } else {
                device.cmd_copy_image_to_buffer(commands, part.image, layout, buffer.buffer, &regions);
            }
        });
    }

    /// Stretches some layers of one image over those of another, by the nearest texel. Each comes with its size.
    pub fn blit(&mut self, to: Layers<'_>, from: Layers<'_>) {
        let corners = |[x, y]: [u32; 2]| [vk::Offset3D::default(), vk::Offset3D { x: x as i32, y: y as i32, z: 1 }];
        let region = vk::ImageBlit::default().src_subresource(from.1).src_offsets(corners(from.2));
        let region = region.dst_subresource(to.1).dst_offsets(corners(to.2));
        let [to, from] = [(to, Layout::TRANSFER_DST_OPTIMAL), (from, Layout::TRANSFER_SRC_OPTIMAL)]
            .map(|((image, layers, _), best)| (image.layers(layers), image.all().layout_for(best)));
        self.barrier_before([to, from], false);
        // SAFETY: both outlive the batch, and have one format, which can be blitted.
        self.record(move |device, commands| unsafe {
            device.cmd_blit_image(commands, from.0.image, from.1, to.0.image, to.1, &[region], vk::Filter::NEAREST)
        });
    }

    /// The step that sets push constants from `offset` on.
    ///
    /// # Safety
    /// The value must have no padding, and lie within the layout's range.
    #[inline]
    unsafe fn pushing<T: Send>(
        &self,
        offset: usize,
        value: T,
    ) -> impl FnOnce(&Device, vk::CommandBuffer) + Send + use<T> {
        let layout = **self.heap.layout;
        // SAFETY: the caller's promise.
        move |device, commands| unsafe {
            let bytes = std::slice::from_raw_parts(std::ptr::from_ref(&value).cast(), size_of::<T>());
            device.cmd_push_constants(commands, layout, vk::ShaderStageFlags::ALL, offset as u32, bytes);
        }
    }

    pub fn push(&mut self, constants: &PushConstants) {
        // SAFETY: the structure is plain numbers with no padding, and starts the layout's range.
        self.record(unsafe { self.pushing(0, *constants) });
    }

    /// Sets all the push constants of a draw, in one command.
    #[inline]
    pub fn push_draw(&mut self, constants: PushConstants, buffers: [[[u32; 3]; PUSHED_BUFFERS / 2]; 2]) {
        #[repr(C)]
        struct All<T>(PushConstants, T);
        // SAFETY: both parts are plain numbers with no padding between them, and together fill the layout's range.
        self.record(unsafe { self.pushing(0, All(constants, buffers)) });
    }

    /// Sets the buffers of a guest's dispatch.
    pub fn push_buffers(&mut self, buffers: PushedBuffers) {
        // SAFETY: these dwords are the last of the layout's range.
        self.record(unsafe { self.pushing(size_of::<PushConstants>(), buffers) });
    }

    /// Dispatches, after everything before it.
    pub fn dispatch(&mut self, pipeline: Bindable, constants: &PushConstants, size: Groups) {
        self.barrier();
        self.record_dispatch(pipeline, constants, size);
    }

    /// Whether nothing has been recorded since the last barrier but by [`Self::dispatch_alongside`].
    pub fn has_only_dispatches(&self) -> bool {
        self.order.only_dispatches
    }

    /// Dispatches with no barrier before it, if it is `independent` of those since the last one.
    pub fn dispatch_alongside(
        &mut self,
        independent: bool,
        pipeline: Bindable,
        constants: &PushConstants,
        size: Groups,
    ) {
        if !(independent && self.order.only_dispatches) {
            self.barrier();
        }
        self.record_dispatch(pipeline, constants, size);
        self.order.only_dispatches = true;
    }

    fn record_dispatch(&mut self, pipeline: Bindable, constants: &PushConstants, size: Groups) {
        self.push(constants);
        // SAFETY: no pass is open, the pipeline and the buffer outlive the batch, and callers keep within the limits.
        self.record(move |device, commands| unsafe {
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline.handle());
            match size {
                Groups::Counted { first: [x, y, z], count } => {
                    device.cmd_dispatch_base(commands, x, y, z, count[0], count[1], count[2])
                }
                Groups::Written(size) => device.cmd_dispatch_indirect(commands, size.buffer, size.offset),
            }
        });
    }
}
