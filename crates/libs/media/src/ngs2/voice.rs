//! A voice: a source of sound or a sum of others, then its filters and envelope, and the ports that pass it on.

use std::collections::BTreeMap;

use setebos_abi::{GuestFn, Ptr, SceError, SceResult, export};
use setebos_media::synthesis::{Biquad, Envelope};

use super::sampler::{Milestone, Sampler};
use super::{Handle, INVALID_OUT_ADDRESS, LIBRARY, STATE, write};

const INVALID_EVENT: SceError = SceError(0x804a_0303);
const INVALID_STATE_SIZE: SceError = SceError(0x804a_0a06);

/// How much of the way back to full level a limiter goes in a sample.
const LIMITER_RECOVERY: f32 = 1.0 / 2400.0;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Sampler,
    Submixer,
    Mastering,
}

impl Role {
    /// By the kind of a rack, which may be a reverberator or made of custom modules.
    pub fn of(kind: u32) -> Option<Self> {
        match kind {
            0x1000 | 0x4001 => Some(Self::Sampler),
            0x2000 | 0x2001 | 0x2002 | 0x4002 => Some(Self::Submixer),
            0x3000 | 0x4003 => Some(Self::Mastering),
            _ => None,
        }
    }
}

/// As the flags that a title sees.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Phase {
    #[default]
    Idle = 0,
    Playing = 0x3,
    Paused = 0x5,
    Releasing = 0xb,
}

#[derive(Clone, Copy)]
pub struct Port {
    pub to: Handle,
    pub volume: f32,
    pub matrix: Option<u32>,
}

impl Default for Port {
    fn default() -> Self {
        Self { to: Handle(0), volume: 1.0, matrix: None }
    }
}

#[derive(Default)]
pub struct Voice {
    pub role: Role,
    pub phase: Phase,
    pub channels: usize,
    pub sampler: Option<Sampler>,
    pub filters: BTreeMap<u32, Biquad>,
    pub envelope: Envelope,
    pub ports: BTreeMap<u32, Port>,
    /// For each of its channels, the level in each of the destination's.
    pub matrices: BTreeMap<u32, Vec<f32>>,
    /// The function, its argument, and the events that it wants.
    pub callback: (GuestFn, u64, u32),
    /// A mastering voice's buffer, its gains for most channels and for the bass, and its limit and the gain that keeps it.
    pub output: usize,
    pub gains: Option<[f32; 2]>,
    pub limiter: Option<[f32; 2]>,
    pub peak: f32,
    /// This grain, interleaved.
    pub signal: Vec<f32>,
}

impl Voice {
    pub fn new(role: Role) -> Self {
        Self { role, ..Self::default() }
    }

    pub fn is_sounding(&self) -> bool {
        matches!(self.phase, Phase::Playing | Phase::Releasing) && self.channels > 0
    }

    fn end(&mut self) {
        self.phase = Phase::Idle;
        self.sampler.iter_mut().for_each(Sampler::clear);
    }

    /// Play, stop, stop at once, kill, pause or resume.
    pub fn handle(&mut self, event: u32) -> SceResult {
        match (event, self.phase) {
            (0x01, Phase::Idle | Phase::Releasing) => {
                self.phase = Phase::Playing;
                self.envelope.start();
            }
            (0x02, Phase::Playing) if !self.envelope.release.is_empty() => {
                self.phase = Phase::Releasing;
                self.envelope.release();
            }
            (0x02, Phase::Playing | Phase::Paused) | (0x04 | 0x08, _) => self.end(),
            (0x10, Phase::Playing) => self.phase = Phase::Paused,
            (0x01 | 0x20, Phase::Paused) => self.phase = Phase::Playing,
            (0x01 | 0x02 | 0x10 | 0x20, _) => {}
            _ => return Err(INVALID_EVENT),
        }
        Ok(())
    }

    /// Turns the signal from its input into its output.
    pub fn process(&mut self, rate: u32, milestones: &mut Vec<Milestone>) {
        let (signal, channels) = (&mut self.signal[..], self.channels);
        let goes_on = self.sampler.as_mut().is_none_or(|sampler| sampler.render(signal, rate, milestones));
        self.filters.values_mut().for_each(|filter| filter.apply(signal, channels));
        self.envelope.apply(signal, channels);
        let loudest =
            |samples: &[f32]| samples.iter().map(|it| it.to_bits() << 1 >> 1).max().map_or(0.0, f32::from_bits);
        if let Some(gains) = self.gains {
            signal
                .iter_mut()
                .enumerate()
                .for_each(|(index, it)| *it *= gains[usize::from(channels >= 6 && index % channels == 3)]);
        }
        if let Some([limit, gain]) = &mut self.limiter {
            for frame in signal.chunks_exact_mut(channels) {
                *gain = (*gain + (1.0 - *gain) * LIMITER_RECOVERY).min(*limit / loudest(frame));
                frame.iter_mut().for_each(|sample| *sample *= *gain);
            }
        }
        self.peak = loudest(signal);
        if !goes_on || self.phase == Phase::Releasing && self.envelope.is_still() {
            self.end();
        }
    }
}

#[export]
fn sceNgs2VoiceGetStateFlags(voice: Handle, out: Ptr<u32>) -> SceResult {
    write(out, STATE.lock().voice(voice)?.phase as u32)
}

/// A sampler's state has two forms. The longer, of 56 bytes, has an error code after its flags.
#[export]
fn sceNgs2VoiceGetState(voice: Handle, out: Ptr<u8>, size: u64) -> SceResult {
    let mut state = STATE.lock();
    let (voice, size) = (
        state.voice(voice)?,
        Some(size as usize).filter(|size| (4..=1 << 16).contains(size)).ok_or(INVALID_STATE_SIZE)?,
    );
    let (flags, height, peak) = (voice.phase as u32, voice.envelope.height().to_bits(), voice.peak.to_bits());
    let head: &[u32] = match (voice.role, size) {
        (Role::Mastering, _) => &[flags],
        (Role::Sampler, 48) => &[flags, height, peak, 0],
        _ => &[flags, 0, height, peak, 0, 0],
    };
    let tail = voice.sampler.iter().flat_map(|sampler| {
        let (label, place) = sampler.place().unwrap_or_default();
        [sampler.decoded[0], sampler.decoded[1], label, place.addr().0]
    });
    let bytes = head.iter().flat_map(|it| it.to_le_bytes()).chain(tail.flat_map(u64::to_le_bytes));
    out.write_slice(&Vec::from_iter(bytes.chain(std::iter::repeat(0)).take(size))).map_err(|_| INVALID_OUT_ADDRESS)
}
