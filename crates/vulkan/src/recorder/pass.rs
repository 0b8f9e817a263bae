//! Render passes.

use ash::vk;

use super::{Recorder, Slice};
use crate::Scale;
use crate::device::Subresources;

/// A view that is drawn to, and what it shows. One that is not used is null.
#[derive(Clone, Copy, Debug, Default, Eq)]
pub(crate) struct Target {
    pub view: vk::ImageView,
    pub part: Subresources,
}

impl Target {
    pub fn exists(&self) -> bool {
        self.view != vk::ImageView::null()
    }

    fn layout(&self) -> vk::ImageLayout {
        self.part.layout_for(vk::ImageLayout::ATTACHMENT_OPTIMAL)
    }
}

impl PartialEq for Target {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.view == other.view
    }
}

/// What a render pass draws to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Attachments {
    pub colors: [Target; 8],
    pub color_count: usize,
    pub depth: Target,
    pub stencil: Target,
    /// What receives the average of the first colour's samples, or for integers one of them.
    pub resolve: Option<(Target, vk::ResolveModeFlags)>,
    pub area: vk::Rect2D,
    pub layers: u32,
    pub scale: Scale,
}

/// How many colour attachments a pass and its pipelines declare. One may be unused, because after a pipeline with none,
/// lavapipe blends every target as it does the first.
pub(crate) fn color_slots(used: usize) -> usize {
    used.max(1)
}

impl Recorder {
    #[inline]
    pub fn is_drawing_to(&self, attachments: &Attachments) -> bool {
        self.pass.as_ref() == Some(attachments)
    }

    /// Opens a pass with these attachments.
    pub fn pass(&mut self, attachments: &Attachments) {
        self.begin_pass(attachments, None);
    }

    /// Clears attachments, in a pass of their own.
    pub fn clear(&mut self, attachments: &Attachments, value: vk::ClearValue) {
        self.begin_pass(attachments, Some(value));
        self.end_pass();
    }

    /// Clears one attachment if the dword at `condition` is not zero. The device must have conditional rendering.
    pub fn clear_if(
        &mut self,
        attachments: &Attachments,
        aspect_mask: vk::ImageAspectFlags,
        clear_value: vk::ClearValue,
        condition: Slice,
    ) {
        self.begin_pass(attachments, None);
        let clear = vk::ClearAttachment { aspect_mask, color_attachment: 0, clear_value };
        let area = vk::ClearRect { rect: attachments.area, base_array_layer: 0, layer_count: attachments.layers };
        self.record(move |device, commands| {
            let functions = device.conditions.as_ref().expect("the caller has checked").fp();
            let info =
                vk::ConditionalRenderingBeginInfoEXT::default().buffer(condition.buffer).offset(condition.offset);
            // SAFETY: a pass with that attachment is open, the extension is on, and the buffer outlives the batch.
            unsafe {
                (functions.cmd_begin_conditional_rendering_ext)(commands, &info);
                device.cmd_clear_attachments(commands, &[clear], &[area]);
                (functions.cmd_end_conditional_rendering_ext)(commands);
            }
        });
        self.end_pass();
    }

    fn begin_pass(&mut self, &attachments: &Attachments, clear: Option<vk::ClearValue>) {
        let Attachments { colors, depth, stencil, resolve, .. } = attachments;
        let targets = colors.into_iter().chain([depth, stencil]).chain(resolve.map(|it| it.0));
        self.barrier_before(targets.filter(Target::exists).map(|it| (it.part, it.layout())), true);
        self.record(move |device, commands| {
            let attach = |target: Target| {
                vk::RenderingAttachmentInfo::default()
                    .image_view(target.view)
                    .image_layout(target.layout())
                    .load_op(if clear.is_some() { vk::AttachmentLoadOp::CLEAR } else { vk::AttachmentLoadOp::LOAD })
                    .store_op(vk::AttachmentStoreOp::STORE)
                    .clear_value(clear.unwrap_or_default())
            };
            let (mut colors, depth, stencil) =
                (attachments.colors.map(attach), attach(attachments.depth), attach(attachments.stencil));
            if let Some((to, mode)) = attachments.resolve {
                colors[0] = colors[0].resolve_image_view(to.view).resolve_mode(mode).resolve_image_layout(to.layout());
            }
            let info = vk::RenderingInfo::default()
                .render_area(attachments.area)
                .layer_count(attachments.layers)
                .color_attachments(&colors[..color_slots(attachments.color_count)])
                .depth_attachment(&depth)
                .stencil_attachment(&stencil);
            // SAFETY: no pass is open, and the views outlive the batch.
            unsafe { device.cmd_begin_rendering(commands, &info) }
        });
        self.pass = Some(attachments);
        self.stats.render_passes += 1;
    }

    pub fn end_pass(&mut self) {
        if self.pass.is_some() {
            self.count_samples(false);
            // SAFETY: a pass is open.
            self.record(|device, commands| unsafe { device.cmd_end_rendering(commands) });
            self.pass = None;
        }
    }
}
