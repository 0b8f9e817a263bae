//! What our own shaders tell the CPU. It looks whenever it likes, and so never waits.

use std::sync::Arc;

use crate::Result;
use crate::device::{Buffer, Device, Location};
use crate::stats::Stats;

/// Dwords that the GPU writes and the CPU reads at any time. They start as zeros.
pub(crate) struct SharedWords(Buffer);

impl SharedWords {
    pub fn new(device: &Arc<Device>, count: usize) -> Result<Self> {
        let mut buffer = Buffer::new(device, 4 * count as u64, Location::GpuToCpu)?;
        buffer.bytes_mut().fill(0);
        Ok(Self(buffer))
    }

    pub fn slice(&self) -> super::Slice {
        super::Slice::of(&self.0)
    }

    pub fn address(&self, index: usize) -> u64 {
        self.0.address.0 + 4 * index as u64
    }

    pub fn get(&self, index: usize) -> u32 {
        // SAFETY: the dword is mapped and aligned, and any bits that the GPU leaves in it are a number.
        unsafe { self.0.bytes()[4 * index..][..4].as_ptr().cast::<u32>().read_volatile() }
    }

    pub fn clear(&mut self, index: usize) {
        self.0.bytes_mut()[4 * index..][..4].fill(0);
    }
}

/// Work that a shader of ours would not start in full.
#[derive(Clone, Copy)]
pub(crate) enum Refusal {
    Draw,
    Dispatch,
    Absurd,
}

const WARNINGS: [&str; 3] = [
    "a draw whose arguments the GPU wrote outgrew its room, and was cut short",
    "a dispatch whose size the GPU wrote passed a limit, and was left out",
    "a draw whose size the GPU wrote passed a limit, and was left out",
];

/// Counts each kind of [`Refusal`].
pub(crate) struct Refusals {
    counts: SharedWords,
    reported: [u32; WARNINGS.len()],
}

impl Refusals {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self { counts: SharedWords::new(device, WARNINGS.len())?, reported: Default::default() })
    }

    /// The dword to which a shader adds.
    pub fn address(&self, refusal: Refusal) -> u64 {
        self.counts.address(refusal as usize)
    }

    /// Turns the new ones into warnings.
    pub fn report(&mut self, stats: &mut Stats) {
        for (index, reported) in self.reported.iter_mut().enumerate() {
            let count = self.counts.get(index);
            (std::mem::replace(reported, count)..count).for_each(|_| stats.warn(WARNINGS[index]));
        }
    }
}
