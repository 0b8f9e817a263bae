//! How long the GPU takes over a batch.

use std::sync::Arc;

use ash::vk;

use crate::Result;
use crate::device::{Device, Owned};

/// Two timestamps, on a device that has them.
pub(super) struct Stopwatch(Option<Owned<vk::QueryPool>>);

impl Stopwatch {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
        let has_clock = device.capabilities.limits.timestamp_compute_and_graphics == vk::TRUE;
        has_clock.then(|| device.new_query_pool(&info)).transpose().map(Self)
    }

    /// The step that marks the start, or else the end. It belongs outside any pass.
    pub fn marking(&self, is_end: bool) -> impl FnOnce(&Device, vk::CommandBuffer) + Send + use<> {
        let pool = self.0.as_deref().copied();
        move |device, commands| {
            let Some(pool) = pool else { return };
            // SAFETY: the pool is this batch's alone, and each query is reset before it is written.
            unsafe {
                if !is_end {
                    device.cmd_reset_query_pool(commands, pool, 0, 2);
                }
                device.cmd_write_timestamp2(commands, vk::PipelineStageFlags2::ALL_COMMANDS, pool, is_end.into());
            }
        }
    }

    /// The nanoseconds between the marks of a batch that is finished.
    pub fn read(&self, device: &Device) -> Option<u64> {
        let (pool, mut ticks) = (**self.0.as_ref()?, [0_u64; 2]);
        // SAFETY: the pool is alive, and has two queries.
        unsafe { device.get_query_pool_results(pool, 0, &mut ticks, vk::QueryResultFlags::TYPE_64) }.ok()?;
        Some((ticks[1].checked_sub(ticks[0])? as f64 * f64::from(device.capabilities.limits.timestamp_period)) as u64)
    }
}
