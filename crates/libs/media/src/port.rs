//! An open AudioOut port: its format, its volumes and its place in the mix.

use std::sync::Arc;

use setebos_abi::{Ambient, BadAddress, Ptr};
use setebos_kernel::Process;
use setebos_media::{Encoding, Frame, PadSound, Resampler, Voice, fold_down};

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

    /// Sends frames to the pad, if they are for it, and returns whether the speakers should play them instead.
    pub fn route(self, on_pad: &mut Voice, frames: &[Frame]) -> bool {
        let pad = Process::get().provided::<Arc<PadSound>>();
        match self {
            Self::PadSpeaker => !pad.is_some_and(|pad| pad.speaker.offer(on_pad, frames)),
            Self::Vibration => {
                pad.inspect(|pad| _ = pad.haptics.offer(on_pad, frames));
                false
            }
            // That is for a recorder.
            kind => kind != Self::Auxiliary,
        }
    }

    /// The devices that it is connected to, their channels, and their volume if the system sets it.
    pub fn state(self, channels: usize) -> (u16, u8, i16) {
        match self {
            Self::Main | Self::Music | Self::Audio3d => (0x01, channels.min(2) as u8, -1),
            Self::Voice | Self::Personal => (0x40, 1, -1),
            Self::PadSpeaker | Self::Vibration => (0x04, 1, 127),
            Self::Auxiliary => (0x80, 0, -1),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Format {
    pub channels: usize,
    encoding: Encoding,
    /// Whether the two pairs of surrounds come in the other order than their volumes do.
    swaps_surrounds: bool,
}

impl Format {
    pub fn from_number(number: u8) -> Option<Self> {
        let channels = *[1, 2, 8, 1, 2, 8, 8, 8].get(usize::from(number))?;
        Some(Self { swaps_surrounds: number >= 6, ..Self::new(channels, matches!(number, 3..=5 | 7)) })
    }

    pub fn new(channels: usize, is_float: bool) -> Self {
        Self { channels, encoding: if is_float { Encoding::F32 } else { Encoding::I16 }, swaps_surrounds: false }
    }

    /// A block as stereo, with a gain for each channel.
    pub fn fold(self, block: Ptr<u8>, frames: u32, gains: &[f32]) -> Result<Vec<Frame>, BadAddress> {
        let mut samples = Vec::new();
        self.encoding
            .read(block.bytes(u64::from(frames) * (self.channels * self.encoding.size()) as u64)?, &mut samples);
        let fold = |frame: &mut [f32]| {
            frame.iter_mut().zip(gains).for_each(|(sample, gain)| *sample *= gain);
            fold_down(frame)
        };
        Ok(samples.chunks_exact_mut(self.channels).map(fold).collect())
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
    on_pad: Voice,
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
            on_pad: Voice::default(),
            resampler: Resampler::new(rate),
            converted: Vec::new(),
        }
    }

    /// Adds a block to the mix.
    pub fn output(&mut self, block: Ptr<u8>) -> Result<(), BadAddress> {
        let mut gains = self.volumes.map(|volume| volume as f32 * self.mix_level as f32 / (FULL_VOLUME as f32).powi(2));
        if self.format.swaps_surrounds {
            gains[4..].rotate_left(2);
        }
        self.converted.clear();
        self.resampler.convert(self.format.fold(block, self.frames, &gains)?, &mut self.converted);
        if !self.kind.route(&mut self.on_pad, &self.converted) {
            self.converted.fill([0.0; 2]);
        }
        mixer().add(&mut self.voice, &self.converted);
        Ok(())
    }
}
