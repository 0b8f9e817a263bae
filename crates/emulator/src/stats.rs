//! The counters that `--stats` writes.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use setebos_kernel::Process;

use crate::Error;
use crate::display::FrameTimes;

#[derive(Serialize)]
pub struct Stats {
    version: u32,
    seconds: f64,
    pub flips: u64,
    #[serde(flatten)]
    pub frame_times: FrameTimes,
    pub gpu: BTreeMap<String, u64>,
    pub audio_underruns: u64,
    instructions_patched: u64,
    instructions_trapped: u64,
    warnings: BTreeMap<String, u64>,
}

impl Stats {
    /// What the kernel has counted. The rest is zero.
    pub fn of(process: &Process) -> Self {
        Self {
            version: 1,
            seconds: process.clock().process_time().as_secs_f64(),
            flips: 0,
            frame_times: FrameTimes::default(),
            gpu: BTreeMap::new(),
            audio_underruns: 0,
            instructions_patched: process.linker().modules().iter().map(|module| module.patches.replaced).sum(),
            instructions_trapped: setebos_cpu::trap_count(),
            warnings: process.warnings().into_iter().map(|warning| (warning.name, warning.count)).collect(),
        }
    }

    pub fn write(&self, path: &Path) -> Result<(), Error> {
        let text = serde_json::to_string_pretty(self).map_err(Error::at(path))?;
        std::fs::write(path, text + "\n").map_err(Error::at(path))
    }
}
