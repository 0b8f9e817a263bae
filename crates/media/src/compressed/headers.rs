//! What the codecs' own headers say.

use super::Shape;

pub const AAC_RATES: [u32; 12] =
    [96_000, 88_200, 64_000, 48_000, 44_100, 32_000, 24_000, 22_050, 16_000, 12_000, 11_025, 8_000];

fn bits(word: u32, first: u32, count: u32) -> usize {
    (word >> first & ((1 << count) - 1)) as usize
}

/// An ATRAC9 stream's configuration.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Atrac9 {
    /// As it is stored.
    pub bytes: [u8; 4],
    /// A frame, at its mean size.
    pub frame: Shape,
    /// How many frames share the bytes of a superframe.
    pub frames: usize,
}

impl Atrac9 {
    /// `None` if it is impossible.
    pub fn parse(bytes: [u8; 4]) -> Option<Self> {
        const RATES: [u32; 16] = [
            11_025, 12_000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000, 44_100, 48_000, 64_000, 88_200, 96_000,
            128_000, 176_400, 192_000,
        ];
        let word = Some(u32::from_be_bytes(bytes)).filter(|word| word & 0xff01_0000 == 0xfe00_0000)?;
        let (rate, channels) = (bits(word, 20, 4), *[1, 2, 2, 6, 8, 4].get(bits(word, 17, 3))?);
        let length = [64, 64, 128, 128, 128, 256, 256, 256][rate % 8];
        let frame = Shape { bytes: bits(word, 5, 11) + 1, length, channels, rate: RATES[rate] };
        Some(Self { bytes, frame, frames: 1 << bits(word, 3, 2) })
    }

    /// The bytes of a superframe.
    pub fn superframe_size(&self) -> usize {
        self.frame.bytes * self.frames
    }
}

/// The header of a frame of MPEG audio.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Mp3(pub u32);

impl Mp3 {
    /// `None` unless it is of layer 3, with a stated bit rate.
    pub fn shape(self) -> Option<Shape> {
        const KILOBITS: [[usize; 14]; 2] = [
            [8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160],
            [32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320],
        ];
        let word = Some(self.0).filter(|word| word & 0xffe6_0000 == 0xffe2_0000)?;
        let halvings = [Some(2), None, Some(1), Some(0)][bits(word, 19, 2)]?;
        let rate = [44_100, 48_000, 32_000].get(bits(word, 10, 2))? >> halvings;
        let kilobits = KILOBITS[usize::from(halvings == 0)].get(bits(word, 12, 4).checked_sub(1)?)?;
        let (length, channels) = (if halvings == 0 { 1152 } else { 576 }, if bits(word, 6, 2) == 3 { 1 } else { 2 });
        Some(Shape { bytes: length * kilobits * 125 / rate as usize + bits(word, 9, 1), length, channels, rate })
    }

    /// Its bits for protection, mode, mode extension, copyright, originality and emphasis.
    pub fn flags(self) -> [u8; 6] {
        [(16, 1), (6, 2), (4, 2), (3, 1), (2, 1), (0, 2)].map(|(first, count)| bits(self.0, first, count) as u8)
    }
}

/// The size of the ID3 tag that `bytes` start with, or 0.
pub fn id3_size(bytes: &[u8]) -> usize {
    match bytes.first_chunk::<10>() {
        Some([b'I', b'D', b'3', _, _, _, size @ ..]) => {
            10 + size.iter().fold(0, |sum, byte| sum << 7 | usize::from(byte & 0x7f))
        }
        _ => 0,
    }
}

pub struct Adts(pub [u8; 7]);

impl Adts {
    pub fn shape(&self) -> Option<Shape> {
        let [0xff, 0xf0 | 0xf1 | 0xf8 | 0xf9, a, b, c, d, _] = self.0 else { return None };
        let word = u32::from_be_bytes([a, b, c, d]);
        let (bytes, rate) = (Some(bits(word, 5, 13)).filter(|&size| size > 7)?, *AAC_RATES.get(bits(word, 26, 4))?);
        Some(Shape { bytes, length: 1024, channels: [2, 1, 2, 3, 4, 5, 6, 8][bits(word, 22, 3)], rate })
    }
}

/// RFC 7845's header, with the usual pairing of surround channels into streams.
pub fn opus_head(channels: u8) -> Vec<u8> {
    let mapping: &[u8] = match channels {
        3 => &[1, 2, 1, 0, 2, 1],
        4 => &[1, 2, 2, 0, 1, 2, 3],
        5 => &[1, 3, 2, 0, 4, 1, 2, 3],
        6 => &[1, 4, 2, 0, 4, 1, 2, 3, 5],
        7 => &[1, 4, 3, 0, 4, 1, 2, 3, 5, 6],
        8 => &[1, 5, 3, 0, 6, 1, 2, 3, 4, 5, 7],
        _ => &[0],
    };
    [b"OpusHead\x01", &[channels, 0, 0, 0x80, 0xbb, 0, 0, 0, 0][..], mapping].concat()
}
