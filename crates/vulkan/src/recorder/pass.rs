//! Render passes, and the counting of samples within them.

use std::sync::Arc;

use ash::vk;

use super::Recorder;
use crate::Result;
use crate::device::{Context, Device, Owned};

/// How many stretches of counted draws may be pending.
const QUERIES: u32 = 1024;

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

pub(super) struct Queries {
    pool: Owned<vk::QueryPool>,
    used: u32,
    active: bool,
    /// The samples of queries that have been read.
    total: u64,
}

impl Queries {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::OCCLUSION).query_count(QUERIES);
        let pool = device.new_query_pool(&info)?;
        // SAFETY: the pool is new.
        unsafe { device.reset_query_pool(*pool, 0, QUERIES) };
        Ok(Self { pool, used: 0, active: false, total: 0 })
    }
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

    /// Makes sure that [`Self::count_samples`] can start a query. This may wait for the GPU.
    pub fn reserve_query(&mut self) -> Result<()> {
        if self.queries.used == QUERIES { self.samples_passed().map(drop) } else { Ok(()) }
    }

    /// Starts or stops counting, inside a pass.
    #[inline]
    pub fn count_samples(&mut self, on: bool) {
        let Queries { pool, used, active, .. } = &mut self.queries;
        // SAFETY: a pass is open, the query has been reset, and no other is active when it begins.
        unsafe {
            match (std::mem::replace(active, on), on) {
                (false, true) => {
                    self.device.cmd_begin_query(self.batch.main, **pool, *used, vk::QueryControlFlags::PRECISE);
                    *used += 1;
                }
                (true, false) => self.device.cmd_end_query(self.batch.main, **pool, *used - 1),
                _ => {}
            }
        }
    }

    /// All the samples that have been counted. This waits for the GPU if any are pending.
    pub fn samples_passed(&mut self) -> Result<u64> {
        if self.queries.used > 0 {
            self.stats.stalls += 1;
            self.finish()?;
            let mut counts = vec![0_u64; std::mem::take(&mut self.queries.used) as usize];
            let (pool, flags) = (*self.queries.pool, vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT);
            // SAFETY: all these queries have ended, and the GPU has finished them.
            unsafe {
                self.device.get_query_pool_results(pool, 0, &mut counts, flags).doing("count samples")?;
                self.device.reset_query_pool(pool, 0, counts.len() as u32);
            }
            self.queries.total += counts.iter().sum::<u64>();
        }
        Ok(self.queries.total)
    }
}
