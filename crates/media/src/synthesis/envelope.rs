//! A level that moves in straight lines.

use std::collections::VecDeque;

/// A height to reach, in so many samples.
#[derive(Debug, Clone, Copy)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Point {
    pub samples: u64,
    pub height: f32,
}

/// It rises from silence through its forward points, holds, and falls through the others when it is released.
#[derive(Debug, Clone, Default)]
pub struct Envelope {
    /// With none, the level is 1.
    pub forward: Vec<Point>,
    /// With none, a release ends it at once.
    pub release: Vec<Point>,
    height: f32,
    ahead: VecDeque<Point>,
}

impl Envelope {
    /// Starts again.
    pub fn start(&mut self) {
        (self.height, self.ahead) = (self.forward.is_empty().into(), self.forward.clone().into());
    }

    /// Turns to the points of the release.
    pub fn release(&mut self) {
        self.ahead = self.release.clone().into();
    }

    /// Whether it has reached its last point.
    pub fn is_still(&self) -> bool {
        self.ahead.is_empty()
    }

    /// The level now.
    pub fn height(&self) -> f32 {
        self.height
    }

    /// Scales interleaved samples, and moves on by their length.
    pub fn apply(&mut self, samples: &mut [f32], channels: usize) {
        if self.is_still() && self.height == 1.0 {
            return;
        }
        for frame in samples.chunks_exact_mut(channels) {
            while let Some(reached) = self.ahead.pop_front_if(|point| point.samples == 0) {
                self.height = reached.height;
            }
            frame.iter_mut().for_each(|sample| *sample *= self.height);
            if let Some(point) = self.ahead.front_mut() {
                self.height += (point.height - self.height) / point.samples as f32;
                point.samples -= 1;
            }
        }
    }
}
