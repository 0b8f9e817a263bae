//! Describes a title's sounds, and the blocks in which samplers take them.

use std::ops::Range;

use setebos_abi::{Ptr, SceError, SceResult, assert_size, export};
use setebos_media::Encoding;
use setebos_media::compressed::{Atrac9, Wave, WaveCoding};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::{INVALID_CHANNELS, INVALID_RATE, LIBRARY, MAX_CHANNELS, write};

const UNKNOWN_FORMAT: SceError = SceError(0x804a_0401);
pub const INVALID_TYPE: SceError = SceError(0x804a_0402);
const INVALID_ADDRESS: SceError = SceError(0x804a_0406);

const ATRAC9: u32 = 0x40;
const CODINGS: [(u32, WaveCoding); 6] = [
    (0x11, WaveCoding::Pcm(Encoding::U8)),
    (0x12, WaveCoding::Pcm(Encoding::I16)),
    (0x14, WaveCoding::Pcm(Encoding::I24)),
    (0x16, WaveCoding::Pcm(Encoding::I32)),
    (0x18, WaveCoding::Pcm(Encoding::F32)),
    (0x1c, WaveCoding::Adpcm),
];

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Format {
    kind: u32,
    pub channels: u32,
    pub rate: u32,
    configuration: [u8; 4],
    margins: [u32; 2],
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Block {
    pub offset: u64,
    pub size: u64,
    /// All ones is for ever.
    pub repeats: u32,
    pub skip: u32,
    pub length: u32,
    reserved: u32,
    pub label: u64,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Description {
    format: Format,
    data: [u32; 2],
    repeated: [u32; 2],
    length: u32,
    /// The bytes and the length of a unit, how many are in a frame, and a frame's bytes and length.
    framing: [u32; 5],
    delay: u32,
    count: u32,
    blocks: [Block; 4],
}

assert_size!(Description, 232);

pub fn coding(kind: u32) -> Option<WaveCoding> {
    CODINGS.into_iter().find(|it| it.0 == kind).map(|it| it.1)
}

impl Format {
    pub fn coding(&self) -> SceResult<WaveCoding> {
        let atrac9 = Atrac9::parse(self.configuration)
            .filter(|it| self.kind == ATRAC9 && it.frame.channels == self.channels as usize);
        (1..=MAX_CHANNELS).contains(&(self.channels as usize)).then_some(()).ok_or(INVALID_CHANNELS)?;
        (1..=384_000).contains(&self.rate).then_some(()).ok_or(INVALID_RATE)?;
        coding(self.kind).or(atrac9.map(WaveCoding::Atrac9)).ok_or(INVALID_TYPE)
    }
}

impl Block {
    /// ATRAC9's frames overlap, so its blocks start a unit early.
    fn of(coding: WaveCoding, channels: usize, start: usize, samples: Range<usize>) -> Self {
        let (bytes, length) = coding.unit(channels);
        let first = (samples.start / length).saturating_sub(matches!(coding, WaveCoding::Atrac9(_)).into());
        Self {
            offset: (start + first * bytes) as u64,
            size: ((samples.end.div_ceil(length) - first) * bytes) as u64,
            skip: (samples.start - first * length) as u32,
            length: samples.len() as u32,
            ..Self::new_zeroed()
        }
    }
}

/// The blocks are what comes before the loop, the loop, and what follows.
#[export]
fn sceNgs2ParseWaveformData(file: Ptr<u8>, size: u64, out: Ptr<Description>) -> SceResult {
    let file = file.bytes(size).map_err(|_| INVALID_ADDRESS)?;
    let Wave { coding, channels, rate, data, heard, repeated } = Wave::parse(file).map_err(|_| UNKNOWN_FORMAT)?;
    let (configuration, units) = if let WaveCoding::Atrac9(it) = coding { (it.bytes, it.frames) } else { ([0; 4], 1) };
    let (kind, (bytes, length)) =
        (CODINGS.iter().find(|it| it.1 == coding).map_or(ATRAC9, |it| it.0), coding.unit(channels));
    let mut description = Description {
        format: Format { kind, channels: channels as u32, rate, configuration, margins: [0; 2] },
        data: [data.start as u32, data.len() as u32],
        repeated: repeated.clone().map_or([0; 2], |it| [it.start, it.end].map(|it| (it - heard.start) as u32)),
        length: heard.len() as u32,
        framing: [bytes / units, length / units, units, bytes, length].map(|it| it as u32),
        delay: heard.start as u32,
        ..Description::new_zeroed()
    };
    let repeated = repeated.unwrap_or(heard.end..heard.end);
    let parts = [(heard.start..repeated.start, 0), (repeated.clone(), u32::MAX), (repeated.end..heard.end, 0)];
    for (samples, repeats) in parts.into_iter().filter(|part| !part.0.is_empty()) {
        description.blocks[description.count as usize] =
            Block { repeats, ..Block::of(coding, channels, data.start, samples) };
        description.count += 1;
    }
    write(out, description)
}

#[export]
fn sceNgs2CalcWaveformBlock(format: Ptr<Format>, first: u32, length: u32, out: Ptr<Block>) -> SceResult {
    let format = format.read().map_err(|_| INVALID_ADDRESS)?;
    write(
        out,
        Block::of(format.coding()?, format.channels as usize, 0, first as usize..first as usize + length as usize),
    )
}
