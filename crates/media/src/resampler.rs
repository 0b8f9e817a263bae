//! Converts a stream to the mix's rate, by linear interpolation.

use crate::{Frame, SAMPLE_RATE};

/// The state between one block of a stream and the next.
#[derive(Debug, Clone)]
pub struct Resampler {
    rate: u32,
    previous: Frame,
    /// How far the next output lies past `previous`, where [`SAMPLE_RATE`] is one input frame.
    phase: u32,
}

impl Resampler {
    /// For a stream of `rate` frames per second.
    pub fn new(rate: u32) -> Self {
        Self { rate: rate.max(1), previous: [0.0; 2], phase: SAMPLE_RATE }
    }

    /// Converts the next block. At the mix's own rate, nothing changes.
    pub fn convert(&mut self, input: impl IntoIterator<Item = Frame>, output: &mut Vec<Frame>) {
        if self.rate == SAMPLE_RATE {
            return output.extend(input);
        }
        for frame in input {
            while self.phase <= SAMPLE_RATE {
                let weight = self.phase as f32 / SAMPLE_RATE as f32;
                output.push([0, 1].map(|side| self.previous[side] * (1.0 - weight) + frame[side] * weight));
                self.phase += self.rate;
            }
            (self.previous, self.phase) = (frame, self.phase - SAMPLE_RATE);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ramp_stays_a_ramp_across_blocks() {
        let (mut resampler, mut output) = (Resampler::new(24_000), Vec::new());
        resampler.convert([[0.0; 2], [2.0; 2]], &mut output);
        resampler.convert([[4.0; 2]], &mut output);
        assert_eq!(output, [0.0, 1.0, 2.0, 3.0, 4.0].map(|sample| [sample; 2]));
    }
}
