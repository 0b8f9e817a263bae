//! Plays a queue of blocks, at any pitch, by linear interpolation.

use std::collections::VecDeque;

use setebos_abi::{Ambient, Ptr, SceResult};
use setebos_kernel::Process;
use setebos_media::compressed::{Adpcm, Codec, Stream, WaveCoding};

use super::MAX_CHANNELS;
use super::waveform::{Block, Format, INVALID_TYPE};
use crate::open_stream;

/// The most source frames to one of output.
const MAX_STEP: f64 = 64.0;

/// A block, where its bytes are, and how many times it has been repeated.
#[derive(Clone, Copy)]
pub struct Queued {
    pub block: Block,
    pub start: Ptr<u8>,
    pub laps: u32,
}

/// That a block has ended, or has started again.
pub struct Milestone {
    pub queued: Queued,
    pub is_end: bool,
}

pub struct Sampler {
    pub queue: VecDeque<Queued>,
    /// Whether it waits for more when the queue runs out.
    pub is_open: bool,
    pub pitch: f32,
    /// The frames and the bytes that have been decoded.
    pub decoded: [u64; 2],
    coding: WaveCoding,
    channels: usize,
    rate: u32,
    stream: Option<Stream>,
    adpcm: [Adpcm; MAX_CHANNELS],
    /// The bytes and the frames of the first block that have been decoded.
    used: [u64; 2],
    /// Interleaved frames, and where the next output lies among them.
    ready: Vec<f32>,
    phase: f64,
}

impl Sampler {
    pub fn new(format: Format) -> SceResult<Self> {
        let coding = format.coding()?;
        let stream = if let WaveCoding::Atrac9(it) = coding {
            Some(open_stream(Codec::Atrac9(it)).ok_or(INVALID_TYPE)?)
        } else {
            None
        };
        let (queue, decoded, adpcm, used, ready) = Default::default();
        let (channels, rate) = (format.channels as usize, format.rate);
        Ok(Self {
            queue,
            is_open: false,
            pitch: 1.0,
            decoded,
            coding,
            channels,
            rate,
            stream,
            adpcm,
            used,
            ready,
            phase: 0.0,
        })
    }

    /// Drops what is queued.
    pub fn clear(&mut self) {
        (self.queue, self.used, self.ready, self.phase, self.adpcm) = Default::default();
        self.stream.iter_mut().for_each(Stream::reset);
    }

    /// Where it is reading.
    pub fn place(&self) -> Option<(u64, Ptr<u8>)> {
        self.queue.front().map(|it| (it.block.label, it.start.at(self.used[0])))
    }

    /// Decodes at least one frame, and about as many as are wanted. Returns the bytes used.
    fn decode(&mut self, bytes: &[u8], wanted: usize) -> Option<usize> {
        let (unit, _) = self.coding.unit(self.channels);
        match (self.coding, &mut self.stream) {
            (_, Some(stream)) => {
                let (shape, samples) = stream.peek(bytes).ok().filter(|it| it.0.channels == self.channels)?;
                self.ready.extend(samples);
                stream.advance();
                Some(shape.bytes)
            }
            (WaveCoding::Pcm(encoding), _) => {
                let size = Some((bytes.len() / unit).min(wanted) * unit).filter(|&size| size > 0)?;
                encoding.read(&bytes[..size], &mut self.ready);
                Some(size)
            }
            _ => {
                let mut planes = [[0.0; Adpcm::LENGTH]; MAX_CHANNELS];
                for ((plane, state), unit) in
                    planes.iter_mut().zip(&mut self.adpcm).zip(bytes.get(..unit)?.as_chunks().0)
                {
                    *plane = state.decode(unit)?;
                }
                self.ready.extend(
                    (0..Adpcm::LENGTH).flat_map(|index| planes[..self.channels].iter().map(move |it| it[index])),
                );
                Some(unit)
            }
        }
    }

    /// Decodes more of a block, keeping the frames that it means to be heard. Returns whether any of it was left.
    fn read(&mut self, Queued { block, start, .. }: Queued, wanted: usize) -> bool {
        let ([bytes, frames], before) = (self.used, self.ready.len());
        let end = if block.length == 0 { u64::MAX } else { u64::from(block.skip) + u64::from(block.length) };
        if frames >= end
            || block.size - bytes < self.coding.unit(self.channels).0 as u64
                && self.stream.as_ref().is_none_or(|it| it.unread_bytes() == 0)
        {
            return false;
        }
        let Some(size) =
            start.at(bytes).bytes((block.size - bytes).min(1 << 16)).ok().and_then(|it| self.decode(it, wanted))
        else {
            Process::get().warn("sound cannot be decoded", "the rest of a sampler's block is left out");
            return false;
        };
        let made = ((self.ready.len() - before) / self.channels) as u64;
        let [first, last] = [block.skip.into(), end]
            .map(|at: u64| before + at.saturating_sub(frames).min(made) as usize * self.channels);
        self.ready.truncate(last);
        self.ready.drain(before..first);
        self.used = [bytes + size as u64, frames + made];
        self.decoded = [self.decoded[0] + ((last - first) / self.channels) as u64, self.decoded[1] + size as u64];
        true
    }

    fn fill(&mut self, frames: usize, milestones: &mut Vec<Milestone>) {
        while let (wanted @ 1.., Some(&queued)) =
            (frames.saturating_sub(self.ready.len() / self.channels), self.queue.front())
        {
            if self.read(queued, wanted) {
                continue;
            }
            // A block with nothing to hear does not repeat.
            let is_end = queued.block.repeats != u32::MAX && queued.laps >= queued.block.repeats
                || self.used[1] <= queued.block.skip.into();
            if is_end {
                self.queue.pop_front();
            } else {
                self.queue[0].laps = queued.laps.saturating_add(1);
            }
            self.stream.iter_mut().filter(|stream| stream.unread_bytes() > 0).for_each(Stream::reset);
            self.used = [0; 2];
            milestones.push(Milestone { queued, is_end });
        }
    }

    /// Fills interleaved frames at the system's rate. Returns whether there is more to play.
    pub fn render(&mut self, out: &mut [f32], rate: u32, milestones: &mut Vec<Milestone>) -> bool {
        let step = (f64::from(self.pitch) * f64::from(self.rate) / f64::from(rate)).clamp(0.0, MAX_STEP);
        let (channels, end) = (self.channels, self.phase + step * (out.len() / self.channels) as f64);
        self.fill(end as usize + 2, milestones);
        let held = self.ready.len();
        self.ready.resize(held.max((end as usize + 2) * channels), 0.0);
        match channels {
            1 => interpolate(self.ready.as_chunks::<1>().0, self.phase, step, out.as_chunks_mut().0),
            2 => interpolate(self.ready.as_chunks::<2>().0, self.phase, step, out.as_chunks_mut().0),
            _ => (0..channels).for_each(|channel| {
                let plane = Vec::from_iter(self.ready[channel..].iter().step_by(channels).map(|&it| [it]));
                let mut result = vec![[0.0]; out.len() / channels];
                interpolate(&plane, self.phase, step, &mut result);
                out[channel..].iter_mut().step_by(channels).zip(result).for_each(|(to, [from])| *to = from);
            }),
        }
        self.ready.truncate(held);
        self.ready.drain(..held.min(end as usize * channels));
        self.phase = end.fract();
        self.is_open || !self.ready.is_empty() || !self.queue.is_empty()
    }
}

/// Positions are kept in 32.32 fixed point.
fn interpolate<const N: usize>(source: &[[f32; N]], phase: f64, step: f64, out: &mut [[f32; N]]) {
    const ONE: f64 = (1_u64 << 32) as f64;
    let (mut position, step) = ((phase * ONE) as u64, (step * ONE) as u64);
    for frame in out {
        let (index, weight) = ((position >> 32) as usize, position as u32 as f32 / ONE as f32);
        let (near, far) = (source[index], source[index + 1]);
        *frame = std::array::from_fn(|channel| near[channel] + (far[channel] - near[channel]) * weight);
        position += step;
    }
}
