//! Compressed sound: finds each frame in a title's bytes, and has FFmpeg decode it.

mod adpcm;
mod headers;
mod riff;

pub use adpcm::Adpcm;
pub use headers::{Atrac9, Mp3};
pub use riff::{Wave, WaveCoding};

use self::headers::{AAC_RATES, Adts};
use crate::ffmpeg::{self, Decoder, Packet};

/// A kind of stream, and what must be known to decode it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Codec {
    Mp3,
    Atrac9(Atrac9),
    /// AAC with a header on each frame.
    Adts,
    /// Its frames must come one at a time, as must those of Opus.
    RawAac {
        rate_index: u8,
        channels: u8,
    },
    Opus {
        channels: u8,
    },
}

/// Why there is no frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// The input ends before the frame does.
    Short,
    /// So many bytes make no sense.
    Damaged(usize),
}

/// What a frame is like.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Shape {
    /// Its compressed size.
    pub bytes: usize,
    /// The samples in each channel.
    pub length: usize,
    /// How many channels it has.
    pub channels: usize,
    /// Samples a second.
    pub rate: u32,
}

/// A decoder of one stream. Without FFmpeg it gives silence of the right length.
pub struct Stream {
    codec: Codec,
    decoder: Option<Decoder>,
    shape: Shape,
    /// Interleaved. ATRAC9 is decoded several frames at a time.
    samples: Vec<f32>,
    /// How many of those frames have not been taken.
    unread: usize,
    /// The header of the last frame of MP3.
    pub mp3: Mp3,
}

impl Codec {
    fn open(self) -> Result<Decoder, ffmpeg::Error> {
        match self {
            Self::Mp3 => Decoder::new(c"mp3float", &[], 0),
            Self::Adts => Decoder::new(c"aac", &[], 0),
            Self::Atrac9(it) => {
                Decoder::new(c"atrac9", [[0; 4], it.bytes, [0; 4]].as_flattened(), it.superframe_size())
            }
            Self::RawAac { rate_index: rate @ 0..12, channels: channels @ 1..=8 } => {
                Decoder::new(c"aac", &[0x10 | rate >> 1, rate << 7 | channels.min(7) << 3], 0)
            }
            Self::Opus { channels: channels @ 1..=8 } => Decoder::new(c"opus", &headers::opus_head(channels), 0),
            _ => Err(ffmpeg::Error::Unsupported),
        }
    }

    fn nominal(self) -> Shape {
        let shape = |bytes, length, channels: u8, rate| Shape { bytes, length, channels: channels.into(), rate };
        match self {
            Self::Atrac9(it) => it.frame,
            Self::RawAac { rate_index, channels } => shape(0, 1024, channels, AAC_RATES[usize::from(rate_index) % 12]),
            Self::Opus { channels } => shape(0, 960, channels, 48_000),
            Self::Mp3 | Self::Adts => shape(0, 0, 2, 48_000),
        }
    }
}

impl Stream {
    /// Fails if the codec's settings are impossible.
    pub fn new(codec: Codec) -> Result<Self, ffmpeg::Error> {
        let decoder = match codec.open() {
            Err(ffmpeg::Error::Absent) => None,
            opened => Some(opened?),
        };
        Ok(Self { codec, decoder, shape: codec.nominal(), samples: Vec::new(), unread: 0, mp3: Mp3::default() })
    }

    /// What it decodes.
    pub fn codec(&self) -> Codec {
        self.codec
    }

    /// Whether FFmpeg is absent.
    pub fn is_silent(&self) -> bool {
        self.decoder.is_none()
    }

    /// That of the last frame, or before the first what the settings imply.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The bytes of frames that are decoded but not taken.
    pub fn unread_bytes(&self) -> usize {
        self.unread * self.shape.bytes
    }

    /// Forgets the stream so far.
    pub fn reset(&mut self) {
        self.decoder.iter_mut().for_each(Decoder::reset);
        self.unread = 0;
    }

    /// The frame at the start of `input`. It stays the next until [`Self::advance`].
    pub fn peek(&mut self, input: &[u8]) -> Result<(Shape, &[f32]), Fault> {
        if self.unread == 0 {
            self.decode(input)?;
        }
        let count = self.shape.length * self.shape.channels;
        let samples = &self.samples[self.samples.len() - self.unread * count..][..count];
        if input.len() < self.shape.bytes { Err(Fault::Short) } else { Ok((self.shape, samples)) }
    }

    /// Takes the frame that [`Self::peek`] gave.
    pub fn advance(&mut self) {
        self.unread = self.unread.saturating_sub(1);
    }

    fn decode(&mut self, input: &[u8]) -> Result<(), Fault> {
        let to_next_sync = || Fault::Damaged(1 + input[1..].iter().take_while(|&&byte| byte != 0xff).count());
        let (mut shape, frames) = match self.codec {
            Codec::Atrac9(it) => (it.frame, it.frames),
            Codec::Mp3 => {
                let tag = headers::id3_size(input);
                self.mp3 =
                    Mp3(u32::from_be_bytes(*input.get(tag..).and_then(<[u8]>::first_chunk).ok_or(Fault::Short)?));
                let shape = self.mp3.shape().ok_or_else(to_next_sync)?;
                (Shape { bytes: tag + shape.bytes, ..shape }, 1)
            }
            Codec::Adts => (Adts(*input.first_chunk().ok_or(Fault::Short)?).shape().ok_or_else(to_next_sync)?, 1),
            Codec::RawAac { .. } | Codec::Opus { .. } => (Shape { bytes: input.len().max(1), ..self.shape }, 1),
        };
        let bytes = input.get(..shape.bytes * frames).ok_or(Fault::Short)?;
        self.samples.clear();
        if let Some(decoder) = &mut self.decoder {
            let (damaged, tag) =
                (Fault::Damaged(bytes.len()), if self.codec == Codec::Mp3 { headers::id3_size(bytes) } else { 0 });
            Packet::new(&bytes[tag..], 0).and_then(|packet| decoder.send(Some(&packet))).map_err(|_| damaged)?;
            while let Some(frame) = decoder.receive() {
                shape.channels = frame.interleave(&mut self.samples).map_err(|_| damaged)?;
            }
            shape.length = Some(self.samples.len() / shape.channels / frames).filter(|&it| it > 0).ok_or(damaged)?;
            shape.rate = Some(decoder.number(c"ar")).filter(|&rate| rate > 0).unwrap_or(shape.rate);
        }
        self.samples.resize(frames * shape.length * shape.channels, 0.0);
        (self.shape, self.unread) = (shape, frames);
        Ok(())
    }
}
