//! Render passes.

use ash::vk;

use super::Recorder;

/// What a render pass draws to. A view that is not used is null.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Attachments {
    pub colors: [vk::ImageView; 8],
    pub color_count: usize,
    pub depth: vk::ImageView,
    pub stencil: vk::ImageView,
    /// What receives the average of the first colour's samples, or for integers one of them.
    pub resolve: Option<(vk::ImageView, vk::ResolveModeFlags)>,
    pub area: vk::Rect2D,
    pub layers: u32,
}

impl Recorder {
    /// The command buffer, inside a pass with these attachments, and whether the pass is new.
    #[inline]
    pub fn pass(&mut self, attachments: &Attachments) -> (vk::CommandBuffer, bool) {
        let new = self.pass.as_ref() != Some(attachments);
        if new {
            self.begin_pass(attachments, None);
        }
        (self.batch.main, new)
    }

    /// Clears attachments, in a pass of their own.
    pub fn clear(&mut self, attachments: &Attachments, value: vk::ClearValue) {
        self.begin_pass(attachments, Some(value));
        self.end_pass();
    }

    fn begin_pass(&mut self, attachments: &Attachments, clear: Option<vk::ClearValue>) {
        let commands = self.commands();
        let attach = |view: vk::ImageView| {
            vk::RenderingAttachmentInfo::default()
                .image_view(view)
                .image_layout(vk::ImageLayout::GENERAL)
                .load_op(if clear.is_some() { vk::AttachmentLoadOp::CLEAR } else { vk::AttachmentLoadOp::LOAD })
                .store_op(vk::AttachmentStoreOp::STORE)
                .clear_value(clear.unwrap_or_default())
        };
        let (mut colors, depth, stencil) =
            (attachments.colors.map(attach), attach(attachments.depth), attach(attachments.stencil));
        if let Some((view, mode)) = attachments.resolve {
            colors[0] =
                colors[0].resolve_image_view(view).resolve_mode(mode).resolve_image_layout(vk::ImageLayout::GENERAL);
        }
        let info = vk::RenderingInfo::default()
            .render_area(attachments.area)
            .layer_count(attachments.layers)
            .color_attachments(&colors[..attachments.color_count])
            .depth_attachment(&depth)
            .stencil_attachment(&stencil);
        // SAFETY: no pass is open, and the views outlive the batch.
        unsafe { self.device.cmd_begin_rendering(commands, &info) };
        self.pass = Some(*attachments);
        self.stats.render_passes += 1;
    }

    pub fn end_pass(&mut self) {
        if self.pass.is_some() {
            self.count_samples(false);
            // SAFETY: a pass is open.
            unsafe { self.device.cmd_end_rendering(self.batch.main) };
            self.pass = None;
        }
    }
}
