//! Counts the samples that pass the depth test. The completion thread adds the counts up.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ash::vk;
use parking_lot::Mutex;

use super::Recorder;
use crate::device::{Device, Owned};
use crate::{Result, Scale};

/// How many stretches of counted draws may be pending.
const QUERIES: u64 = 8192;

/// A ring of queries. They are numbered without wrapping.
struct Pool {
    raw: Owned<vk::QueryPool>,
    device: Arc<Device>,
    /// The scale of the pass that each counts in.
    scales: Mutex<Vec<Scale>>,
    /// How many have been read and reset.
    read: AtomicU64,
    /// Their samples.
    total: AtomicU64,
}

pub(super) struct Queries {
    pool: Arc<Pool>,
    begun: u64,
    active: bool,
}

impl Queries {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::OCCLUSION).query_count(QUERIES as u32);
        let raw = device.new_query_pool(&info)?;
        // SAFETY: the pool is new.
        unsafe { device.reset_query_pool(*raw, 0, QUERIES as u32) };
        let scales = Mutex::new(vec![Scale::NATIVE; QUERIES as usize]);
        let pool = Pool { raw, scales, device: Arc::clone(device), read: 0.into(), total: 0.into() };
        Ok(Self { pool: Arc::new(pool), begun: 0, active: false })
    }
}

impl Pool {
    /// The samples of all queries before `end`, which the GPU must have finished.
    fn total_until(&self, end: u64) -> ash::prelude::VkResult<u64> {
        for number in self.read.load(Ordering::Acquire)..end {
            let (mut count, query) = ([0_u64], (number % QUERIES) as u32);
            // SAFETY: the query is finished, and is not begun again until `read` has passed it.
            unsafe {
                let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
                self.device.get_query_pool_results(*self.raw, query, &mut count, flags)?;
                self.device.reset_query_pool(*self.raw, query, 1);
            }
            self.total.fetch_add(self.scales.lock()[query as usize].guest_samples(count[0]), Ordering::Relaxed);
            self.read.store(number + 1, Ordering::Release);
        }
        Ok(self.total.load(Ordering::Relaxed))
    }
}

impl Recorder {
    /// Makes sure that [`Self::count_samples`] can start a query. This may wait for the GPU.
    pub fn reserve_query(&mut self) -> Result<()> {
        let full = self.queries.begun - self.queries.pool.read.load(Ordering::Acquire) == QUERIES;
        if full { self.samples_passed().map(drop) } else { Ok(()) }
    }

    /// Starts or stops counting. It starts only inside a pass.
    #[inline]
    pub fn count_samples(&mut self, on: bool) {
        let Queries { pool, begun, active } = &mut self.queries;
        if std::mem::replace(active, on) == on {
            return;
        }
        *begun += u64::from(on);
        let (raw, query) = (*pool.raw, ((*begun - 1) % QUERIES) as u32);
        pool.scales.lock()[query as usize] = self.pass.map(|pass| pass.scale).unwrap_or_default();
        // SAFETY: a pass is open, the query has been reset, and no other is active when it begins.
        self.record(move |device, commands| unsafe {
            if on {
                device.cmd_begin_query(commands, raw, query, vk::QueryControlFlags::PRECISE);
            } else {
                device.cmd_end_query(commands, raw, query);
            }
        });
    }

    /// Gives `report` the samples of the work so far, once that is finished.
    pub fn after_samples(&mut self, report: impl FnOnce(u64) + Send + 'static) {
        self.count_samples(false);
        let (pool, end) = (Arc::clone(&self.queries.pool), self.queries.begun);
        self.after(Box::new(move || match pool.total_until(end) {
            Ok(total) => report(total),
            Err(error) => tracing::error!("Vulkan could not count samples: {error}"),
        }));
    }

    /// All the samples that have been counted. This waits for the GPU.
    pub fn samples_passed(&mut self) -> Result<u64> {
        self.after_samples(drop);
        self.stats.stalls += 1;
        self.finish().map(|()| self.queries.pool.total.load(Ordering::Relaxed))
    }
}
