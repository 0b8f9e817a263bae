//! One stream's decoder, and what it reports in a job's sideband.

use setebos_abi::SceResult;
use setebos_media::Encoding;
use setebos_media::compressed::{Atrac9, Codec, Fault, Shape, Stream, Wave, WaveCoding};
use zerocopy::{FromBytes, Immutable, IntoBytes, transmute};

use super::{CODEC_NOT_SUPPORTED, INVALID_PARAMETER};
use crate::open_stream;

/// What a job does and reports. The last three are our own.
pub mod flag {
    pub const CODEC: u64 = 1 << 11;
    pub const MANY_FRAMES: u64 = 1 << 12;
    pub const RESET: u64 = 1 << 13;
    pub const INITIALIZE: u64 = 1 << 14;
    pub const RESAMPLING: u64 = 1 << 44;
    pub const GAPLESS: u64 = 1 << 45;
    pub const FORMAT: u64 = 1 << 46;
    pub const STREAM: u64 = 1 << 47;
    pub const SET_GAPLESS: u64 = 1 << 61;
    pub const RESTART: u64 = 1 << 62;
    pub const STATISTICS: u64 = 1 << 63;
}

pub mod status {
    pub const NOT_INITIALIZED: u32 = 0x01;
    pub const INVALID_DATA: u32 = 0x4000_0002;
    pub const INVALID_PARAMETER: u32 = 0x04;
    pub const PARTIAL_INPUT: u32 = 0x08;
    pub const NOT_ENOUGH_ROOM: u32 = 0x10;
}

const MP3: u32 = 0;
const ATRAC9: u32 = 1;
const AAC: u32 = 2;
const OPUS: u32 = 24;

// An instance's flags. The high half depends on the codec.
const LOOPS: u64 = 1 << 10;
const ATRAC9_HAS_HEADER: u64 = 1 << 32;
const ATRAC9_IS_PLANAR: u64 = 1 << 40;
const AAC_HAS_NO_DELAY: u64 = 1 << 33;

/// The speakers of each number of channels, as in WAV.
const MASKS: [u32; 9] = [0, 0x4, 0x3, 0x7, 0x33, 0x607, 0x60f, 0x70f, 0x63f];

/// Which samples of a stream are meant to be heard.
#[derive(Clone, Copy, Default, PartialEq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Gapless {
    length: u32,
    to_skip: u16,
    skipped: u16,
}

#[derive(Clone, Copy, Default)]
pub struct Outcome {
    status: u32,
    consumed: usize,
    pub produced: usize,
    frames: u32,
}

pub struct Instance {
    codec: u32,
    flags: u64,
    encoding: Encoding,
    stream: Option<Stream>,
    /// As it was set, and what is left of it.
    gapless: [Gapless; 2],
    /// Frames that are still to be left out.
    delay: u32,
    total: u64,
}

impl Instance {
    pub fn new(codec: u32, flags: u64) -> SceResult<Self> {
        let encoding =
            *[Encoding::I16, Encoding::I32, Encoding::F32].get((flags >> 7 & 7) as usize).ok_or(INVALID_PARAMETER)?;
        let stream = match codec {
            MP3 => open_stream(Codec::Mp3),
            ATRAC9 | AAC | OPUS => None,
            _ => return Err(CODEC_NOT_SUPPORTED),
        };
        Ok(Self { codec, flags, encoding, stream, gapless: Default::default(), delay: 0, total: 0 })
    }

    fn restart(&mut self) {
        (self.gapless[1], self.total) = (self.gapless[0], 0);
        self.delay = if self.codec == AAC && self.flags & AAC_HAS_NO_DELAY == 0 { 2 } else { 0 };
        self.stream.iter_mut().for_each(Stream::reset);
    }

    fn configured(&self, settings: [u32; 4]) -> Option<Codec> {
        Some(match (self.codec, settings) {
            (MP3, _) => Codec::Mp3,
            (ATRAC9, [first, ..]) => Codec::Atrac9(Atrac9::parse(first.to_le_bytes())?),
            (AAC, [1, ..]) => Codec::Adts,
            (AAC, [2 | 3, rate @ 0..12, ..]) => Codec::RawAac {
                rate_index: rate as u8,
                channels: Some(self.flags as u8 & 0x7f).filter(|&it| it > 0).unwrap_or(2),
            },
            (OPUS, [channels @ 1..=8, ..]) => Codec::Opus { channels: channels as u8 },
            _ => return None,
        })
    }

    pub fn control(&mut self, flags: u64, settings: [u32; 4]) -> Outcome {
        if flags & flag::INITIALIZE != 0 {
            self.stream = self.configured(settings).and_then(open_stream);
        }
        if flags & (flag::INITIALIZE | flag::RESET) != 0 {
            self.restart();
        }
        if flags & flag::SET_GAPLESS != 0 {
            let new = Gapless { skipped: 0, ..transmute!([settings[0], settings[1]]) };
            let [old, left] = self.gapless;
            // Without a restart, the samples that have been given count against the new length.
            let kept = Gapless { length: new.length.saturating_sub(old.length.saturating_sub(left.length)), ..left };
            self.gapless = [new, if flags & flag::RESTART != 0 || left == Gapless::default() { new } else { kept }];
        }
        let has_failed = flags & flag::INITIALIZE != 0 && self.stream.is_none();
        Outcome { status: if has_failed { status::INVALID_PARAMETER } else { 0 }, ..Outcome::default() }
    }

    /// Returns the header's size.
    fn read_header(&mut self, input: &[u8]) -> Result<usize, u32> {
        match Wave::parse(input) {
            Ok(Wave { coding: WaveCoding::Atrac9(it), data, heard, .. }) => {
                self.stream = open_stream(Codec::Atrac9(it));
                self.gapless[0] = Gapless { length: heard.len() as u32, to_skip: heard.start as u16, skipped: 0 };
                self.restart();
                Ok(data.start)
            }
            Err(Fault::Short) => Err(status::PARTIAL_INPUT),
            _ => Err(status::INVALID_DATA),
        }
    }

    pub fn decode(&mut self, flags: u64, input: &[u8], output: &mut [u8]) -> Outcome {
        let mut outcome = Outcome::default();
        if self.codec == ATRAC9 && self.flags & ATRAC9_HAS_HEADER != 0 && input.starts_with(b"RIFF") {
            match self.read_header(input) {
                Ok(size) => outcome.consumed = size,
                Err(status) => return Outcome { status, ..outcome },
            }
        }
        loop {
            match self.decode_frame(&input[outcome.consumed..], &mut output[outcome.produced..], &mut outcome) {
                Ok(true) if flags & flag::MANY_FRAMES != 0 && outcome.consumed < input.len() => {}
                Ok(_) => return outcome,
                Err(status) => return Outcome { status, ..outcome },
            }
        }
    }

    /// Returns whether the stream goes on.
    fn decode_frame(&mut self, input: &[u8], output: &mut [u8], outcome: &mut Outcome) -> Result<bool, u32> {
        let (stream, [whole, left]) = (self.stream.as_mut().ok_or(status::NOT_INITIALIZED)?, &mut self.gapless);
        let is_limited = !matches!(whole.length, 0 | u32::MAX);
        let is_over = |left: &Gapless, stream: &Stream| is_limited && left.length == 0 && stream.unread_bytes() == 0;
        if is_over(left, stream) {
            return Ok(false);
        }
        let (Shape { bytes, length, channels, .. }, samples) = stream.peek(input).map_err(|fault| {
            let Fault::Damaged(bytes) = fault else { return status::PARTIAL_INPUT };
            outcome.consumed += bytes;
            status::INVALID_DATA
        })?;
        let length = if self.delay > 0 { 0 } else { length };
        let skip = length.min(left.to_skip.into());
        let count = (length - skip).min(if is_limited { left.length as usize } else { length });
        let (samples, size) =
            (&samples[skip * channels..][..count * channels], count * channels * self.encoding.size());
        let output = output.get_mut(..size).ok_or(status::NOT_ENOUGH_ROOM)?;
        match self.codec == ATRAC9 && self.flags & ATRAC9_IS_PLANAR != 0 {
            true => self
                .encoding
                .write((0..channels).flat_map(|it| samples.iter().skip(it).step_by(channels)).copied(), output),
            false => self.encoding.write(samples.iter().copied(), output),
        }
        stream.advance();
        (left.length, left.to_skip) = (left.length.saturating_sub(count as u32), left.to_skip - skip as u16);
        left.skipped = left.skipped.saturating_add((length - count) as u16);
        (self.delay, self.total) = (self.delay.saturating_sub(1), self.total + count as u64);
        (outcome.consumed, outcome.produced, outcome.frames) =
            (outcome.consumed + bytes, outcome.produced + size, outcome.frames + 1);
        let has_ended = is_over(left, stream);
        if has_ended && self.flags & LOOPS != 0 {
            *left = *whole;
            stream.reset();
        }
        Ok(!has_ended)
    }

    fn codec_facts(&self, shape: Shape) -> Vec<u32> {
        match self.stream.as_ref().map(|stream| (stream.codec(), stream)) {
            Some((Codec::Atrac9(it), stream)) => {
                let next = Some(stream.unread_bytes()).filter(|&it| it > 0).unwrap_or(it.superframe_size());
                [it.superframe_size(), it.frames, next, shape.length].map(|it| it as u32).into()
            }
            Some((Codec::Mp3, stream)) => {
                let [a, b, c, d, e, f] = stream.mp3.flags();
                vec![stream.mp3.0, u32::from_le_bytes([a, b, c, d]), u32::from_le_bytes([e, f, 0, 0]), 0]
            }
            Some((Codec::Opus { .. }, _)) => vec![1],
            // Whether its high band is replicated, which doubles a frame.
            _ => vec![(shape.length > 1024).into(), 0],
        }
    }

    /// The status, and then each part that the flags ask for.
    pub fn sideband(&self, flags: u64, outcome: Outcome) -> Vec<u8> {
        let shape = self.stream.as_ref().map(Stream::shape).unwrap_or_default();
        let bit_rate = (8 * shape.bytes * shape.rate as usize).checked_div(shape.length).unwrap_or(0) as u32;
        let format =
            [shape.channels as u32, MASKS[shape.channels.min(8)], shape.rate, self.flags as u32 >> 7 & 7, bit_rate, 0];
        let stream = [outcome.consumed as u32, outcome.produced as u32, self.total as u32, (self.total >> 32) as u32];
        let gapless: [u32; 2] = transmute!(self.gapless[1]);
        let parts: [(u64, &[u32]); 6] = [
            (flag::CODEC, &self.codec_facts(shape)),
            (flag::RESAMPLING, &[1_f32.to_bits(), 0, 0, 0, 0, 0, 0, 0, 0, 0]),
            (flag::GAPLESS, &gapless),
            (flag::FORMAT, &format),
            (flag::STREAM, &stream),
            (flag::MANY_FRAMES, &[outcome.frames, 0]),
        ];
        let wanted = parts.into_iter().filter(|(flag, _)| flags & flag != 0).flat_map(|(_, words)| words);
        [outcome.status, 0].iter().chain(wanted).flat_map(|word| word.to_le_bytes()).collect()
    }
}
