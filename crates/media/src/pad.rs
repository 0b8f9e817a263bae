//! Sound for a pad's own speaker and actuators.

use crate::Mixer;

/// Two mixes, which only play while the pad's sound device pulls them.
#[derive(Default)]
pub struct PadSound {
    /// The speaker's, with both sides alike.
    pub speaker: Mixer,
    /// The left and right actuators'.
    pub haptics: Mixer,
}

impl PadSound {
    /// Plays the next frames of a DualSense's four channels: two for its speaker or headphones, and the actuators.
    pub fn pull(&self, frames: &mut [[f32; 4]]) {
        let mut part = vec![[0.0; 2]; frames.len()];
        for (first, mixer) in [(0, &self.speaker), (2, &self.haptics)] {
            mixer.pull(&mut part);
            frames.iter_mut().zip(&part).for_each(|(frame, part)| frame[first..][..2].copy_from_slice(part));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Voice;

    #[test]
    fn sound_is_taken_only_while_a_pad_listens() {
        let (pad, mut voice, mut heard) = (PadSound::default(), Voice::default(), [[9.0; 4]]);
        assert!(!pad.haptics.offer(&mut voice, &[[0.5, 0.25]]));
        pad.pull(&mut heard);
        assert!(pad.haptics.offer(&mut voice, &[[0.5, 0.25]]));
        pad.pull(&mut heard);
        assert_eq!(heard, [[0.0, 0.0, 0.5, 0.25]]);
    }
}
