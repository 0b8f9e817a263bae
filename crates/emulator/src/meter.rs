//! Turns the renderer's counts into the frame counter's figures, and into the tracks of a profile.

use std::sync::Arc;
use std::time::{Duration, Instant};

use setebos_gpu::Counters;
use setebos_kernel::Clock;
use setebos_overlay::Meter;

/// How long the figures are gathered for.
const PERIOD: Duration = Duration::from_millis(500);
/// The one count that is a level, rather than a sum.
const LEVEL: &str = "device_bytes";

pub struct Tally {
    meter: Arc<Meter>,
    /// When the last frame was recorded, and the counts by then.
    last: (Instant, Counters),
    /// The same for the start of the period.
    first: (Instant, Counters),
    frames: u32,
    longest: Duration,
}

fn growth(now: &Counters, before: &Counters, name: &str) -> u64 {
    let [now, before] = [now, before].map(|counters| counters.get(name).copied().unwrap_or(0));
    now.saturating_sub(before)
}

impl Tally {
    pub fn new(meter: Arc<Meter>) -> Self {
        let start = (Instant::now(), Counters::new());
        Self { meter, last: start.clone(), first: start, frames: 0, longest: Duration::ZERO }
    }

    /// Counts a frame. This must be called on the command thread.
    pub fn add(&mut self, mut counters: Counters) {
        let (now, times) = (Instant::now(), Clock::host_cpu_times().map(|time| time.as_nanos() as u64));
        counters.extend(["command_cpu_ns", "process_cpu_ns"].map(str::to_owned).into_iter().zip(times));
        if tracing::enabled!(target: "profile", tracing::Level::TRACE) {
            for (name, &count) in &counters {
                let value = if name == LEVEL { count } else { growth(&counters, &self.last.1, name) };
                tracing::trace!(target: "profile", track = name, value);
            }
        }
        (self.frames, self.longest) = (self.frames + 1, self.longest.max(now - self.last.0));
        if now - self.first.0 >= PERIOD {
            self.meter.set(self.figures(now - self.first.0, &counters));
            (self.first, self.frames, self.longest) = ((now, counters.clone()), 0, Duration::ZERO);
        }
        self.last = (now, counters);
    }

    fn figures(&self, period: Duration, counters: &Counters) -> Vec<String> {
        let (frames, sum) = (f64::from(self.frames), |name: &str| growth(counters, &self.first.1, name));
        let each = |name: &str| sum(name) as f64 / frames;
        let mib = f64::from(1 << 20);
        vec![
            format!("{:.1} fps, longest {:.1} ms", frames / period.as_secs_f64(), self.longest.as_secs_f64() * 1e3),
            format!("CPU {:.1} ms, GPU {:.1} ms", each("command_cpu_ns") / 1e6, each("gpu_ns") / 1e6),
            format!("{:.0} draws, {:.0} dispatches", each("draws"), each("dispatches")),
            format!("{:.1} MiB uploaded, {:.1} waits", each("bytes_uploaded") / mib, each("stalls")),
            format!("{} compiles, {} cache hits", sum("compiles"), sum("cache_hits")),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_for_each_frame_of_the_period() {
        let counts = |draws, compiles| Counters::from([("draws".to_owned(), draws), ("compiles".to_owned(), compiles)]);
        let tally = Tally { frames: 30, first: (Instant::now(), counts(100, 5)), ..Tally::new(Arc::default()) };
        let figures = tally.figures(PERIOD, &counts(700, 8)).join("\n");
        assert!(["60.0 fps", "\n20 draws", "\n3 compiles"].iter().all(|part| figures.contains(part)), "{figures}");
    }
}
