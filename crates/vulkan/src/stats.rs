//! Counts of what the renderer does, and of what it only approximates.

use rustc_hash::FxHashMap;
use setebos_gpu::Counters;

use crate::compiler::Effort;

#[derive(Default)]
pub(crate) struct Stats {
    pub draws: u64,
    pub dispatches: u64,
    /// Compute passes that stood for a graphics stage.
    pub group_passes: u64,
    pub render_passes: u64,
    /// Barriers over all memory, and those of some levels and layers of an image.
    pub barriers: u64,
    pub image_barriers: u64,
    pub submits: u64,
    /// Times that the command processor waited for the GPU: for a result, or because it was too far ahead.
    pub stalls: u64,
    /// The GPU's time over the batches that are known to be finished.
    pub gpu_ns: u64,
    pub bytes_uploaded: u64,
    pub bytes_read_back: u64,
    pub image_loads: u64,
    pub image_stores: u64,
    pub fast_clears: u64,
    pub evictions: u64,
    pub shaders: u64,
    pub general_shaders: u64,
    pub pipelines: u64,
    /// What the command thread itself has done towards those.
    pub effort: Effort,
    warnings: FxHashMap<&'static str, u64>,
}

impl Stats {
    pub fn warn(&mut self, warning: &'static str) {
        let count = self.warnings.entry(warning).or_default();
        if *count == 0 {
            tracing::warn!("GPU: {warning}");
        }
        *count += 1;
    }

    pub fn counters(&self) -> Counters {
        macro_rules! named {
            ($of:expr; $($field:ident),*) => { [$((stringify!($field).to_owned(), $of.$field)),*] };
        }
        let work = named!(self; draws, dispatches, group_passes, render_passes, barriers, image_barriers, submits);
        let times = named!(self; stalls, gpu_ns);
        let made = named!(self; shaders, general_shaders, pipelines);
        let effort = named!(self.effort; translations, compiles, links, cache_hits);
        let memory = named!(self; bytes_uploaded, bytes_read_back, image_loads, image_stores, fast_clears, evictions);
        let warnings = self.warnings.iter().map(|(warning, &count)| (format!("warning: {warning}"), count));
        work.into_iter().chain(times).chain(made).chain(effort).chain(memory).chain(warnings).collect()
    }
}
