//! Barriers, and the layouts of images.
//!
//! An image rests in the layout that its descriptors name. A piece of work takes the levels and layers that it draws to
//! or copies into the layout that is best for that, and the barrier before the next piece brings them back. So no draw
//! pays for the images that it samples. An image that rests in the general layout never leaves it.

use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stage};
use smallvec::SmallVec;

use super::Recorder;
use crate::device::{Device, Image, Subresources};

/// Some of an image, and the layout in which a piece of work has it.
pub(super) type Use = (Subresources, Layout);
type Transitions = SmallVec<[Transition; 4]>;

#[derive(Clone, Copy)]
struct Transition {
    part: Subresources,
    from: Layout,
    to: Layout,
}

#[derive(Default)]
pub(super) struct Order {
    /// What the latest piece of work has.
    taken: SmallVec<[Use; 10]>,
    /// Whether the work since the last barrier over all memory has written nothing but the attachments of passes.
    pub only_attachments: bool,
    /// Whether nothing but the guest's dispatches has been recorded since the last barrier.
    pub only_dispatches: bool,
}

/// Orders everything before it, in this buffer and earlier ones, before everything after it.
///
/// # Safety
/// `commands` must be recording, outside a render pass.
pub(crate) unsafe fn full_barrier(device: &Device, commands: vk::CommandBuffer) {
    // SAFETY: the caller's promise.
    unsafe { barrier(device, commands, true, &[]) }
}

/// The work that uses an image in a layout, and what it writes.
fn scope(layout: Layout) -> (Stage, Access) {
    match layout {
        Layout::ATTACHMENT_OPTIMAL => (Stage::ALL_GRAPHICS, Access::MEMORY_WRITE),
        Layout::TRANSFER_DST_OPTIMAL => (Stage::ALL_TRANSFER, Access::MEMORY_WRITE),
        Layout::TRANSFER_SRC_OPTIMAL => (Stage::ALL_TRANSFER, Access::NONE),
        Layout::GENERAL => (Stage::ALL_COMMANDS, Access::MEMORY_WRITE),
        _ => (Stage::ALL_COMMANDS, Access::NONE),
    }
}

/// # Safety
/// `commands` must be recording, outside a render pass, and the images must be alive and in the layouts that they leave.
unsafe fn barrier(device: &Device, commands: vk::CommandBuffer, all_memory: bool, transitions: &[Transition]) {
    let memory = vk::MemoryBarrier2::default()
        .src_stage_mask(Stage::ALL_COMMANDS)
        .src_access_mask(Access::MEMORY_WRITE)
        .dst_stage_mask(Stage::ALL_COMMANDS | Stage::HOST)
        .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ);
    let image = |&Transition { part, from, to }: &Transition| {
        vk::ImageMemoryBarrier2::default()
            .image(part.image)
            .subresource_range(part.range())
            .old_layout(from)
            .new_layout(to)
            .src_stage_mask(scope(from).0)
            .src_access_mask(scope(from).1)
            .dst_stage_mask(scope(to).0)
            .dst_access_mask(scope(to).1 | Access::MEMORY_READ)
    };
    let (memory, images) = (all_memory.then_some(memory), transitions.iter().map(image).collect::<SmallVec<[_; 8]>>());
    let dependency = vk::DependencyInfo::default().memory_barriers(memory.as_slice()).image_memory_barriers(&images);
    // SAFETY: the caller's promise.
    unsafe { device.cmd_pipeline_barrier2(commands, &dependency) }
}

impl Recorder {
    /// Ends any pass, and orders all that follows after all that came before, with every image at rest.
    pub(super) fn barrier(&mut self) {
        self.barrier_before([], false);
    }

    /// The same, but that what follows `uses` some images. Between two passes that write nothing else, the barriers of
    /// their attachments are enough.
    pub(super) fn barrier_before(&mut self, uses: impl IntoIterator<Item = Use>, is_pass: bool) {
        self.end_pass();
        let mut back: Transitions =
            self.order.taken.drain(..).map(|(part, from)| Transition { part, from, to: part.resting }).collect();
        let mut out = Transitions::new();
        for (part, best) in uses {
            let to = part.layout_for(best);
            if !self.order.taken.contains(&(part, to)) {
                let from = back.iter().position(|it| it.part == part).map_or(part.resting, |at| back.remove(at).from);
                out.push(Transition { part, from, to });
                self.order.taken.push((part, to));
            }
        }
        let joins_passes = is_pass && self.order.only_attachments && !out.is_empty() && !back.is_empty();
        let all_memory = !joins_passes;
        (self.used, self.order.only_dispatches, self.order.only_attachments) = (true, false, is_pass);
        self.stats.barriers += u64::from(all_memory);
        // The transitions of one command have no order among themselves.
        if !back.iter().any(|old| out.iter().any(|new| new.part.image == old.part.image)) {
            back.append(&mut out);
        }
        self.transit(all_memory, back);
        self.transit(false, out);
    }

    fn transit(&mut self, all_memory: bool, mut transitions: Transitions) {
        transitions.retain(|it| !all_memory || it.from != it.to);
        self.stats.image_barriers += transitions.len() as u64;
        if all_memory || !transitions.is_empty() {
            // SAFETY: no pass is open, the images outlive the batch, and `taken` follows their layouts.
            self.record(move |device, commands| unsafe { barrier(device, commands, all_memory, &transitions) });
        }
    }

    /// Says that the open pass writes more than its attachments.
    #[inline]
    pub fn note_stores(&mut self) {
        self.order.only_attachments = false;
    }

    /// Gives a new image its resting layout, before everything else in this batch.
    pub fn adopt(&mut self, image: &Image) {
        let transition = Transition { part: image.all(), from: Layout::UNDEFINED, to: image.resting };
        // SAFETY: the image has not been used, and outlives the batch.
        self.record_early(move |device, commands| unsafe { barrier(device, commands, false, &[transition]) });
    }

    /// Has an image rest in the general layout from here on.
    pub fn make_general(&mut self, image: &mut Image) {
        self.barrier();
        let from = std::mem::replace(&mut image.resting, Layout::GENERAL);
        self.transit(false, [Transition { part: image.all(), from, to: Layout::GENERAL }][..].into());
    }
}
