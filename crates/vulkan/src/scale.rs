//! The internal resolution.

use serde::{Deserialize, Serialize};

/// How many of the host's pixels stand for a hundred of the guest's, along each side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Scale(u32);

impl Default for Scale {
    fn default() -> Self {
        Self::NATIVE
    }
}

impl Scale {
    /// The title's own resolution.
    pub const NATIVE: Self = Self(100);

    /// From 50 to 200.
    pub fn from_percent(percent: u32) -> Option<Self> {
        (50..=200).contains(&percent).then_some(Self(percent))
    }

    /// The reverse of [`Self::from_percent`].
    pub fn percent(self) -> u32 {
        self.0
    }

    pub(crate) fn factor(self) -> f32 {
        self.0 as f32 / 100.0
    }

    /// A number of the guest's pixels, as the nearest number of the host's.
    pub(crate) fn apply(self, pixels: u32) -> u32 {
        (pixels * self.0 + 50) / 100
    }

    /// A count of the host's samples, as one of the guest's. Something never becomes nothing.
    pub(crate) fn guest_samples(self, samples: u64) -> u64 {
        samples.saturating_mul(100 * 100).div_ceil(u64::from(self.0 * self.0))
    }
}
