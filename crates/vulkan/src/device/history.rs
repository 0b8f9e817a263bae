//! The last draws and dispatches, for the report of a lost device.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use setebos_abi::GuestAddr;
use setebos_gpu::Error;

const KEPT: usize = 8;

/// One thread writes it, and any may read it.
#[derive(Default)]
pub(crate) struct History {
    count: AtomicUsize,
    shaders: [[AtomicU64; 2]; KEPT],
}

impl History {
    /// Takes a draw's vertex and pixel shaders, or a dispatch's shader and null.
    #[inline]
    pub fn note(&self, shaders: [GuestAddr; 2]) {
        let count = self.count.load(Relaxed);
        self.shaders[count % KEPT].iter().zip(shaders).for_each(|(slot, shader)| slot.store(shader.0, Relaxed));
        self.count.store(count + 1, Relaxed);
    }

    /// Adds the last work to a failure of the device.
    pub fn explain(&self, error: Error) -> Error {
        let count = self.count.load(Relaxed);
        let describe =
            |number: usize| match self.shaders[number % KEPT].each_ref().map(|it| GuestAddr(it.load(Relaxed))) {
                [only, GuestAddr::NULL] => format!("\n  draw or dispatch {number}: shader {only}"),
                [vertex, pixel] => format!("\n  draw {number}: shaders {vertex} and {pixel}"),
            };
        let work: String = (count.saturating_sub(KEPT)..count).map(describe).collect();
        if work.is_empty() { error } else { Error::Device(format!("{error}. The last work was:{work}")) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_names_only_the_last_draws() {
        let history = History::default();
        (1..=10).for_each(|number| history.note([GuestAddr(number), GuestAddr(0xf00)]));
        let report = history.explain(Error::Device("lost".to_owned())).to_string();
        assert!(report.starts_with("lost. The last work was:\n  draw 2: shaders 0x3 and 0xf00\n"), "{report}");
        assert!(report.ends_with("draw 9: shaders 0xa and 0xf00"), "{report}");
    }
}
