//! Filters of the second order, designed as in the W3C's Audio EQ Cookbook.

use std::f32::consts::TAU;

/// What a filter does around its frequency.
#[derive(Debug, Clone, Copy)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Response {
    LowPass,
    HighPass,
    BandPass,
    Notch,
    Peak,
}

/// A filter for up to eight channels.
#[derive(Debug, Clone, Default)]
pub struct Biquad {
    /// The weights of the last three inputs and the last two outputs, which are all added.
    pub weights: [f32; 5],
    state: [[f32; 2]; 8],
}

impl Biquad {
    /// The weights for a frequency as a share of the sample rate. `level` is a peak's gain, and the others' overall gain.
    pub fn design(response: Response, frequency: f32, q: f32, level: f32) -> [f32; 5] {
        let (sine, cosine) = (TAU * frequency.clamp(1e-5, 0.499)).sin_cos();
        let (alpha, root) = (sine / (2.0 * q.max(0.01)), level.max(1e-5).sqrt());
        let (inputs, alpha, gain) = match response {
            Response::LowPass => ([0.5, 1.0, 0.5].map(|it| it * (1.0 - cosine)), alpha, level),
            Response::HighPass => ([0.5, -1.0, 0.5].map(|it| it * (1.0 + cosine)), alpha, level),
            Response::BandPass => ([alpha, 0.0, -alpha], alpha, level),
            Response::Notch => ([1.0, -2.0 * cosine, 1.0], alpha, level),
            Response::Peak => ([1.0 + alpha * root, -2.0 * cosine, 1.0 - alpha * root], alpha / root, 1.0),
        };
        let [first, second, third] = inputs.map(|weight| weight * gain);
        [first, second, third, 2.0 * cosine, alpha - 1.0].map(|weight| weight / (1.0 + alpha))
    }

    /// Filters interleaved samples. A state that has died away, or has become infinite, is cleared.
    pub fn apply(&mut self, samples: &mut [f32], channels: usize) {
        let [i0, i1, i2, o1, o2] = self.weights;
        // With the output multiplied out, each sample waits for two steps of the last, and not three.
        let (to_near, to_far) = (i1 + o1 * i0, i2 + o2 * i0);
        for (channel, state) in self.state.iter_mut().enumerate().take(channels) {
            let [mut near, mut far] = *state;
            for sample in samples.iter_mut().skip(channel).step_by(channels) {
                let output = i0 * *sample + near;
                (near, far) = (to_near * *sample + far + o1 * near, to_far * *sample + o2 * near);
                *sample = output;
            }
            *state = [near, far].map(|it| if (1e-20..1e20).contains(&it.abs()) { it } else { 0.0 });
        }
    }
}
