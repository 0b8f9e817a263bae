//! An open AudioOut port: its format, its volumes and its place in the mix.

use setebos_abi::{BadAddress, Ptr};
use setebos_media::{Frame, Resampler, Voice, fold_down};

use crate::mixer;

/// The volume that leaves samples as they are.
pub const FULL_VOLUME: i32 = 0x8000;

/// What a port is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Main,
    Music,
    Voice,
    Personal,
    PadSpeaker,
    Vibration,
    Audio3d,
    Auxiliary,
}

impl Kind {
    pub fn from_number(number: i32) -> Option<Self> {
        Some(match number {
            0 => Self::Main,
            1 => Self::Music,
            2 => Self::Voice,
            3 => Self::Personal,
            4 => Self::PadSpeaker,
            10 => Self::Vibration,
            126 => Self::Audio3d,
            127 => Self::Auxiliary,
            _ => return None,
        })
    }

    /// Vibration is for the pad's actuators, and the auxiliary port for a recorder.
    fn is_audible(self) -> bool {
        !matches!(self, Self::Vibration | Self::Auxiliary)
    }
}

#[derive(Clone, Copy)]
pub struct Format {
    pub channels: usize,
    is_float: bool,
    /// Whether the two pairs of surrounds come in the other order than their volumes do.
    swaps_surrounds: bool,
}

impl Format {
    pub fn from_number(number: u8) -> Option<Self> {
        let channels = *[1, 2, 8, 1, 2, 8, 8, 8].get(usize::from(number))?;
        Some(Self { channels, is_float: matches!(number, 3..=5 | 7), swaps_surrounds: number >= 6 })
    }
}

pub struct Port {
    pub kind: Kind,
    pub format: Format,
    /// The length of a block.
    pub frames: u32,
    pub volumes: [i32; 8],
    pub mix_level: i32,
    pub voice: Voice,
    /// The process time of the last block, in microseconds.
    pub last_output: u64,
    resampler: Resampler,
    converted: Vec<Frame>,
}

impl Port {
    pub fn new(kind: Kind, format: Format, frames: u32, rate: u32) -> Self {
        Self {
            kind,
            format,
            frames,
            volumes: [FULL_VOLUME; 8],
            // The pad's speaker starts 9 dB down.
            mix_level: if kind == Kind::PadSpeaker { 11_626 } else { FULL_VOLUME },
            voice: Voice::default(),
            last_output: 0,
            resampler: Resampler::new(rate),
            converted: Vec::new(),
        }
    }

    /// Adds a block to the mix.
    pub fn output(&mut self, block: Ptr<u8>) -> Result<(), BadAddress> {
        let Format { channels, is_float, swaps_surrounds } = self.format;
        let level = if self.kind.is_audible() { self.mix_level as f32 / FULL_VOLUME as f32 } else { 0.0 };
        let mut gains = self.volumes.map(|volume| level * volume as f32 / FULL_VOLUME as f32);
        if swaps_surrounds {
            gains[4..].rotate_left(2);
        }
        let frame_size = channels * if is_float { 4 } else { 2 };
        let frames = block.bytes(u64::from(self.frames) * frame_size as u64)?.chunks_exact(frame_size).map(|frame| {
            let sample = |channel: usize| match is_float {
                true => f32::from_le_bytes(frame.as_chunks().0[channel]),
                false => f32::from(i16::from_le_bytes(frame.as_chunks().0[channel])) / 32768.0,
            };
            let mut samples = gains;
            (0..channels).for_each(|channel| samples[channel] *= sample(channel));
            fold_down(&samples[..channels])
        });
        self.converted.clear();
        self.resampler.convert(frames, &mut self.converted);
        mixer().add(&mut self.voice, &self.converted);
        Ok(())
    }
}
