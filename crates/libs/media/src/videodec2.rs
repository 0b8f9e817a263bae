//! `libSceVideodec2`: H.264, HEVC and VP9, an access unit at a time, to NV12.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::CStr;

use parking_lot::Mutex;
use setebos_abi::{GuestAddr, Plain, Ptr, SceError, SceResult, assert_size, export, word};
use setebos_kernel::{Handles, library_state};
use setebos_media::ffmpeg::{self, Decoded, Packet};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use crate::warn;

const LIBRARY: &str = "libSceVideodec2";

const FAILED: SceError = SceError(0x811d_0100);
const STRUCT_SIZE: SceError = SceError(0x811d_0101);
const INVALID_POINTER: SceError = SceError(0x811d_0102);
const INVALID_DECODER: SceError = SceError(0x811d_0103);
const BUFFER_SIZE: SceError = SceError(0x811d_0106);
const INVALID_OUTPUT: SceError = SceError(0x811d_010f);
const INVALID_QUEUE: SceError = SceError(0x811d_0110);
const INVALID_CODEC: SceError = SceError(0x811d_0204);
const INVALID_SIZE: SceError = SceError(0x811d_020a);
const INVALID_UNIT: SceError = SceError(0x811d_0301);

const AVC: u32 = 1;
const CODECS: [(u32, &CStr); 3] = [(AVC, c"h264"), (974_921, c"hevc"), (2_382_845, c"vp9")];
/// What is asked for of each kind of work memory. We use none of it.
const WORK_SIZE: u64 = 1 << 20;
const PITCH_STEP: u32 = 256;
/// How many pictures are remembered, before and after they are decoded.
const MEMORY: usize = 256;

word! {
    struct Handle(u64);
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Settings {
    own_size: u64,
    resource: u32,
    codec: u32,
    profile_and_level: [u32; 2],
    /// -1 leaves it to the library.
    largest: [i32; 2],
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Unit {
    own_size: u64,
    start: Ptr<u8>,
    size: u64,
    /// Its two times and a word of the title's, which come back with its picture.
    labels: [u64; 3],
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Buffer {
    own_size: u64,
    start: Ptr<u8>,
    size: u64,
    is_accepted: u64,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Output {
    own_size: u64,
    /// Whether it is valid and damaged, its number of pictures, and whether it was discarded.
    flags: [u8; 4],
    codec: u32,
    width: u32,
    pitch: u32,
    height: u32,
    padding: u32,
    start: Ptr<u8>,
    size: u64,
    format: u32,
    pitch_in_bytes: u32,
}

/// The first 40 bytes are alike for all codecs, and the rest is for H.264.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Picture {
    own_size: u64,
    is_valid: u64,
    labels: [u64; 3],
    idr_profile_and_level: [u8; 4],
    last_macroblock: [u32; 2],
    is_progressive_and_cropped: [u8; 4],
    /// Left, right, top and bottom, in pairs of pixels.
    crop: [u32; 4],
    aspect: [u8; 6],
    signal: [u8; 7],
    rest: [u8; 35],
}

assert_size!(Output, 56);
assert_size!(Picture, 120);

struct Decoder {
    codec: u32,
    inner: ffmpeg::Decoder,
    /// By the units' numbers: their labels, and whether they are IDR pictures.
    labels: BTreeMap<i64, ([u64; 3], bool)>,
    sent: i64,
    ready: VecDeque<Decoded>,
    is_flushed: bool,
}

#[derive(Default)]
struct Decoders {
    decoders: Handles<Mutex<Decoder>>,
    /// What the latest buffers hold.
    pictures: Mutex<VecDeque<(GuestAddr, Picture)>>,
}

library_state!(Decoders);

/// Writes as much of a structure as the title's, which starts with its size, has room for.
fn write_sized<T: Plain>(out: Ptr<T>, value: &T) -> SceResult {
    let size = out.cast::<u64>().read().map_err(|_| INVALID_POINTER)?;
    let fields = value
        .as_bytes()
        .get(8..size.min(size_of::<T>() as u64) as usize)
        .filter(|it| it.len() >= 16)
        .ok_or(STRUCT_SIZE)?;
    out.cast().at(8).write_slice(fields).map_err(|_| INVALID_POINTER)
}

impl Decoders {
    fn with(&self, handle: Handle, work: impl FnOnce(&mut Decoder) -> SceResult) -> SceResult {
        work(&mut u32::try_from(handle.0).ok().and_then(|it| self.decoders.get(it)).ok_or(INVALID_DECODER)?.lock())
    }
}

impl Decoder {
    fn reset(&mut self) {
        self.inner.reset();
        (self.labels, self.ready, self.is_flushed) = Default::default();
    }

    fn describe(&mut self, frame: &Decoded, [width, height]: [u32; 2]) -> Picture {
        let (labels, is_idr) = frame.time().and_then(|unit| self.labels.remove(&unit)).unwrap_or_default();
        let common = Picture { is_valid: 1, labels, ..Picture::new_zeroed() };
        let (number, shown) = (|name| self.inner.number(name) as u8, frame.size());
        let colours = [c"color_primaries", c"color_trc", c"colorspace"].map(number);
        let avc = Picture {
            idr_profile_and_level: [is_idr.into(), number(c"profile"), number(c"level"), 0],
            last_macroblock: [width, height].map(|side| (side / 16).saturating_sub(1)),
            is_progressive_and_cropped: [1, (shown != [width, height]).into(), 0, 0],
            crop: [0, (width - shown[0]) / 2, 0, (height - shown[1]) / 2],
            signal: [1, 5, (number(c"color_range") == 2).into(), 1, colours[0], colours[1], colours[2]],
            ..common
        };
        if self.codec == AVC { avc } else { common }
    }

    /// Puts the next picture, if there is one, in the title's buffer. H.264's are padded to whole macroblocks.
    fn deliver(&mut self, all: &Decoders, buffer: Ptr<Buffer>, out: Ptr<Output>) -> SceResult {
        self.ready.extend(std::iter::from_fn(|| self.inner.receive()));
        let Buffer { start, size, .. } = buffer.read().map_err(|_| INVALID_POINTER)?;
        let accept = |accepted: u8| buffer.cast().at(24).write(accepted).map_err(|_| INVALID_POINTER);
        let nothing = Output { codec: self.codec, start, size, ..Output::new_zeroed() };
        accept(0).and(write_sized(out, &nothing))?;
        let Some(frame) = self.ready.pop_front() else { return Ok(()) };
        let [width, height] = frame.size().map(|side| side.next_multiple_of(if self.codec == AVC { 16 } else { 2 }));
        let pitch = width.next_multiple_of(PITCH_STEP);
        let needed =
            Some(u64::from(pitch) * u64::from(height) * 3 / 2).filter(|&needed| needed <= size).ok_or(BUFFER_SIZE)?;
        let written =
            frame.write_nv12(start.bytes_mut(needed).map_err(|_| INVALID_POINTER)?, pitch as usize, height as usize);
        written.inspect_err(|&error| warn("a movie", error)).map_err(|_| INVALID_UNIT)?;
        let mut pictures = all.pictures.lock();
        pictures.push_front((start.addr(), self.describe(&frame, [width, height])));
        pictures.truncate(MEMORY);
        accept(1).and(write_sized(
            out,
            &Output { flags: [1, 0, 1, 0], width, pitch, height, pitch_in_bytes: pitch, ..nothing },
        ))
    }
}

#[export]
fn sceVideodec2QueryComputeMemoryInfo(out: Ptr<[u64; 3]>) -> SceResult {
    write_sized(out, &[0, WORK_SIZE, 0])
}

/// A queue is named by its memory.
#[export]
fn sceVideodec2AllocateComputeQueue(_settings: u64, memory: Ptr<[u64; 3]>, out: Ptr<u64>) -> SceResult {
    memory.read().and_then(|[_, _, start]| out.write(start)).map_err(|_| INVALID_POINTER)
}

#[export]
fn sceVideodec2ReleaseComputeQueue(queue: GuestAddr) -> SceResult {
    if queue.is_null() { Err(INVALID_QUEUE) } else { Ok(()) }
}

fn read_settings(settings: Ptr<Settings>) -> SceResult<(Settings, &'static CStr)> {
    let settings = settings.read().map_err(|_| INVALID_POINTER)?;
    let (_, name) = CODECS.into_iter().find(|(codec, _)| *codec == settings.codec).ok_or(INVALID_CODEC)?;
    if settings.largest.iter().all(|side| matches!(side, -1 | 1..=8192)) {
        Ok((settings, name))
    } else {
        Err(INVALID_SIZE)
    }
}

/// Three sizes of work memory, each with its address, and the size and alignment of a picture's buffer.
#[export]
fn sceVideodec2QueryDecoderMemoryInfo(settings: Ptr<Settings>, out: Ptr<[u64; 9]>) -> SceResult {
    let [width, height] = read_settings(settings)?.0.largest.map(u64::try_from);
    let pixels =
        width.unwrap_or(4096).next_multiple_of(PITCH_STEP.into()) * height.unwrap_or(2176).next_multiple_of(16);
    write_sized(out, &[0, WORK_SIZE, 0, WORK_SIZE, 0, WORK_SIZE, 0, pixels * 3 / 2, 0x100])
}

#[export]
fn sceVideodec2CreateDecoder(all: &Decoders, settings: Ptr<Settings>, _memory: u64, out: Ptr<Handle>) -> SceResult {
    let (Settings { codec, .. }, name) = read_settings(settings)?;
    let inner = ffmpeg::Decoder::new(name, &[], 0).inspect_err(|&error| warn("a movie", error)).map_err(|_| FAILED)?;
    let decoder = Decoder { codec, inner, labels: BTreeMap::new(), sent: 0, ready: VecDeque::new(), is_flushed: false };
    out.write(Handle(all.decoders.insert(Mutex::new(decoder)).into())).map_err(|_| INVALID_POINTER)
}

#[export]
fn sceVideodec2DeleteDecoder(all: &Decoders, decoder: Handle) -> SceResult {
    u32::try_from(decoder.0).ok().and_then(|it| all.decoders.remove(it)).map(drop).ok_or(INVALID_DECODER)
}

/// Pictures come out in the order of showing, some units later.
#[export]
fn sceVideodec2Decode(
    all: &Decoders,
    decoder: Handle,
    unit: Ptr<Unit>,
    buffer: Ptr<Buffer>,
    out: Ptr<Output>,
) -> SceResult {
    let (bytes, labels) =
        unit.read().and_then(|it| Ok((it.start.bytes(it.size)?, it.labels))).map_err(|_| INVALID_POINTER)?;
    let first_slice =
        bytes.windows(4).filter(|it| it[..3] == [0, 0, 1]).map(|it| it[3] & 0x1f).find(|kind| matches!(kind, 1 | 5));
    all.with(decoder, |decoder| {
        if decoder.is_flushed {
            decoder.reset();
        }
        decoder.sent += 1;
        decoder.labels.insert(decoder.sent, (labels, first_slice == Some(5)));
        decoder.labels.remove(&(decoder.sent - MEMORY as i64));
        let sent = Packet::new(bytes, decoder.sent).and_then(|packet| decoder.inner.send(Some(&packet)));
        decoder.deliver(all, buffer, out).and(sent.map_err(|_| INVALID_UNIT))
    })
}

/// Gives one of the pictures that are held back.
#[export]
fn sceVideodec2Flush(all: &Decoders, decoder: Handle, buffer: Ptr<Buffer>, out: Ptr<Output>) -> SceResult {
    all.with(decoder, |decoder| {
        if !std::mem::replace(&mut decoder.is_flushed, true) {
            decoder.inner.send(None).unwrap_or_else(|error| warn("a movie", error));
        }
        decoder.deliver(all, buffer, out)
    })
}

#[export]
fn sceVideodec2Reset(all: &Decoders, decoder: Handle) -> SceResult {
    all.with(decoder, |decoder| {
        decoder.reset();
        Ok(())
    })
}

/// Fields come out woven together, so there is never a second picture.
#[export(also = "sceVideodec2GetAvcPictureInfo")]
fn sceVideodec2GetPictureInfo(
    all: &Decoders,
    output: Ptr<[u64; 5]>,
    first: Ptr<Picture>,
    second: Ptr<Picture>,
) -> SceResult {
    let [_, flags, .., start] = output.read().map_err(|_| INVALID_POINTER)?;
    let found = all.pictures.lock().iter().find(|it| it.0.0 == start && flags as u8 != 0).map(|it| it.1);
    write_sized(first, &found.ok_or(INVALID_OUTPUT)?)?;
    if second.is_null() { Ok(()) } else { write_sized(second, &Picture::new_zeroed()) }
}
