//! The headers of WAV, AT9 and VAG files.

use std::ops::Range;

use super::{Adpcm, Atrac9, Fault};
use crate::Encoding;

const ATRAC9_GUID: u32 = 0x47e1_42d2;
const VAG_HEADER: usize = 48;

/// How a file's samples are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum WaveCoding {
    Pcm(Encoding),
    Adpcm,
    Atrac9(Atrac9),
}

impl WaveCoding {
    /// The bytes and the length of the least that can be decoded.
    pub fn unit(self, channels: usize) -> (usize, usize) {
        match self {
            Self::Pcm(encoding) => (encoding.size() * channels, 1),
            Self::Adpcm => (Adpcm::BYTES * channels, Adpcm::LENGTH),
            Self::Atrac9(it) => (it.superframe_size(), it.frame.length * it.frames),
        }
    }
}

/// What a file's header says. Positions count samples of one channel.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Wave {
    /// How it is stored.
    pub coding: WaveCoding,
    /// From 1 to 8.
    pub channels: usize,
    /// Samples a second.
    pub rate: u32,
    /// Where the samples are in the file, which need not all have been given.
    pub data: Range<usize>,
    /// The samples that are meant to be heard. An encoder's delay comes before them.
    pub heard: Range<usize>,
    /// Those that repeat.
    pub repeated: Option<Range<usize>>,
}

fn word(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

impl Wave {
    /// Reads the start of a file.
    pub fn parse(file: &[u8]) -> Result<Self, Fault> {
        let wave = match file.first_chunk::<12>().ok_or(Fault::Short)? {
            [b'R', b'I', b'F', b'F', .., b'W', b'A', b'V', b'E'] => Self::riff(file)?,
            [b'V', b'A', b'G', b'p', ..] => Self::vag(file).ok_or(Fault::Short)?,
            _ => return Err(Fault::Damaged(0)),
        };
        let (bytes, length) = wave.coding.unit(wave.channels);
        let stored =
            wave.data.len().checked_div(bytes).filter(|_| wave.channels <= 8).ok_or(Fault::Damaged(0))? * length;
        let heard = wave.heard.start.min(stored)..wave.heard.end.min(stored);
        let repeated = wave.repeated.map(|it| it.start.max(heard.start)..it.end.min(heard.end));
        Ok(Self { repeated: repeated.filter(|it| !it.is_empty()), heard, ..wave })
    }

    /// A unit's second byte marks where a loop starts and ends.
    fn vag(file: &[u8]) -> Option<Self> {
        let (units, big) = (file.get(VAG_HEADER..)?, |at| word(file, at).map(|it| (it as u32).swap_bytes()));
        let channels = usize::from(file[0x1e].max(1));
        let marked = |mark| units.chunks_exact(Adpcm::BYTES * channels).position(|unit| unit[1] & 0xf == mark);
        let repeated = marked(6).zip(marked(3)).map(|(first, last)| first * Adpcm::LENGTH..(last + 1) * Adpcm::LENGTH);
        let data = VAG_HEADER..VAG_HEADER + big(12)? as usize;
        Some(Self { coding: WaveCoding::Adpcm, channels, rate: big(16)?, data, heard: 0..usize::MAX, repeated })
    }

    fn riff(file: &[u8]) -> Result<Self, Fault> {
        let (mut at, mut format, mut fact, mut sampler, mut data) = (12, &[][..], &[][..], &[][..], None);
        while let Some(size) = word(file, at + 4) {
            let body = file.get(at + 8..at + 8 + size).unwrap_or_default();
            match &file[at..at + 4] {
                b"fmt " => format = body,
                b"fact" => fact = body,
                b"smpl" => sampler = body,
                b"data" => data = Some(at + 8..at + 8 + size),
                _ => {}
            }
            at += 8 + size + size % 2;
        }
        let data = data.ok_or(Fault::Short)?;
        let (coding, channels, rate) = Self::format(format).ok_or(Fault::Damaged(0))?;
        let heard = match (coding, word(fact, 0), word(fact, 8).or(word(fact, 4))) {
            (WaveCoding::Atrac9(_), Some(length), Some(delay)) => delay..delay + length,
            _ => 0..usize::MAX,
        };
        let repeated = word(sampler, 44).zip(word(sampler, 48)).map(|(first, last)| first..last + 1);
        Ok(Self { coding, channels, rate, data, heard, repeated })
    }

    fn format(chunk: &[u8]) -> Option<(WaveCoding, usize, u32)> {
        let (first, rate) = (word(chunk, 0)?, word(chunk, 4)? as u32);
        let tag = if first & 0xffff == 0xfffe { word(chunk, 24)? } else { first & 0xffff };
        let encoding = match (tag as u32, word(chunk, 12)? >> 16) {
            (ATRAC9_GUID, _) => {
                let it = Atrac9::parse((word(chunk, 44)? as u32).to_le_bytes())?;
                return Some((WaveCoding::Atrac9(it), it.frame.channels, it.frame.rate));
            }
            (1, 8) => Encoding::U8,
            (1, 16) => Encoding::I16,
            (1, 24) => Encoding::I24,
            (1, 32) => Encoding::I32,
            (3, 32) => Encoding::F32,
            _ => return None,
        };
        Some((WaveCoding::Pcm(encoding), first >> 16, rate))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_change_to_a_header_leaves_it_consistent() {
        let mut file = std::io::Cursor::new(Vec::new());
        let spec = hound::WavSpec {
            channels: 2,
            sample_rate: 8000,
            bits_per_sample: 24,
            sample_format: hound::SampleFormat::Int,
        };
        let mut writer = hound::WavWriter::new(&mut file, spec).unwrap();
        (0..20).try_for_each(|sample| writer.write_sample(sample)).and_then(|()| writer.finalize()).unwrap();
        let file = file.into_inner();
        let wave = Wave::parse(&file).unwrap();
        assert_eq!(
            (wave.coding, wave.channels, wave.heard, wave.data.end),
            (WaveCoding::Pcm(Encoding::I24), 2, 0..10, file.len())
        );
        for (at, byte) in (0..file.len()).flat_map(|at| [0, 1, 0x80, 0xff].map(|byte| (at, byte))) {
            let changed = [&file[..at], &[byte], &file[at + 1..]].concat();
            for wave in [&changed[..], &file[..at]].into_iter().flat_map(Wave::parse) {
                assert!((1..=8).contains(&wave.channels) && wave.heard.end <= wave.data.len());
            }
        }
    }
}
