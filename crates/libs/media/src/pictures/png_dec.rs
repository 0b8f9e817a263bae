//! `libScePngDec`: any PNG, interlaced or not and of any depth, to eight bits for each of four channels.

use std::io::Cursor;

use png::{ColorType, Decoder, Limits, Reader, Transformations};
use setebos_abi::{GuestAddr, Ptr, SceError, SceResult, assert_size, export};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::{BGRA, Codecs, MAX_BYTES, RGBA, WORK_SIZE, packed_size};

const LIBRARY: &str = "libScePngDec";

const INVALID_ADDR: SceError = SceError(0x8069_0001);
const INVALID_SIZE: SceError = SceError(0x8069_0002);
const INVALID_PARAM: SceError = SceError(0x8069_0003);
const INVALID_WORK_MEMORY: SceError = SceError(0x8069_0005);
const INVALID_DATA: SceError = SceError(0x8069_0010);
const DECODE_ERROR: SceError = SceError(0x8069_0012);

static DECODERS: Codecs = Codecs::new(0x8069_0000);

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Options {
    size: u32,
    takes_16_bits: u32,
    max_width: u32,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Source {
    png: Ptr<u8>,
    size: u32,
    reserved: u32,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Job {
    png: Ptr<u8>,
    image: Ptr<u8>,
    png_size: u32,
    image_size: u32,
    format: u16,
    /// For a picture that has none of its own.
    alpha: u16,
    pitch: u32,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Header {
    width: u32,
    height: u32,
    colours: u16,
    depth: u16,
    /// Interlaced, and transparent by a `tRNS` chunk.
    flags: u32,
}

assert_size!(Job, 32);
assert_size!(Header, 16);

fn open<'a>(png: Ptr<u8>, size: u32) -> SceResult<(Reader<Cursor<&'a [u8]>>, Header)> {
    let bytes = png.bytes(size.into()).map_err(|_| INVALID_ADDR)?;
    let mut decoder = Decoder::new_with_limits(Cursor::new(bytes), Limits { bytes: MAX_BYTES });
    decoder.set_transformations(Transformations::normalize_to_color8());
    let reader = decoder.read_info().map_err(|_| INVALID_DATA)?;
    let info = reader.info();
    let colours = match info.color_type {
        ColorType::Grayscale => 2,
        ColorType::Rgb => 3,
        ColorType::Indexed => 4,
        ColorType::GrayscaleAlpha => 18,
        ColorType::Rgba => 19,
    };
    let flags = u32::from(info.interlaced) | u32::from(info.trns.is_some()) << 1;
    let header = Header { width: info.width, height: info.height, colours, depth: info.bit_depth as u16, flags };
    Ok((reader, header))
}

#[export]
fn scePngDecQueryMemorySize(options: Ptr<Options>) -> SceResult<u32> {
    match options.read().map_err(|_| INVALID_PARAM)? {
        Options { takes_16_bits: 2.., .. } => Err(INVALID_PARAM),
        Options { max_width: 0, .. } => Err(INVALID_SIZE),
        _ => Ok(WORK_SIZE),
    }
}

#[export]
fn scePngDecCreate(options: Ptr<Options>, memory: GuestAddr, size: u32, out: Ptr<GuestAddr>) -> SceResult {
    scePngDecQueryMemorySize(options).and_then(|_| DECODERS.create(memory, size, INVALID_WORK_MEMORY, out))
}

#[export]
fn scePngDecDelete(decoder: GuestAddr) -> SceResult {
    DECODERS.delete(decoder)
}

#[export]
fn scePngDecParseHeader(source: Ptr<Source>, out: Ptr<Header>) -> SceResult {
    let Source { png, size, .. } = source.read().map_err(|_| INVALID_PARAM)?;
    out.write(open(png, size)?.1).map_err(|_| INVALID_PARAM)
}

#[export]
fn scePngDecDecode(decoder: GuestAddr, job: Ptr<Job>, out: Ptr<Header>) -> SceResult<u32> {
    DECODERS.check(decoder)?;
    let job = job.read().ok().filter(|job| matches!(job.format, RGBA | BGRA)).ok_or(INVALID_PARAM)?;
    let (mut reader, header) = open(job.png, job.png_size)?;
    if !out.is_null() {
        out.write(header).map_err(|_| INVALID_PARAM)?;
    }
    let row = u64::from(header.width) * 4;
    let (image, pitch) = DECODERS.rows(job.image, job.image_size, row, header.height, job.pitch)?;
    let channels = reader.output_color_type().0.samples();
    if (channels, job.format, pitch) == (4, RGBA, row as usize) {
        reader.next_frame(image).map_err(|_| DECODE_ERROR)?;
    } else {
        let mut decoded = vec![0; reader.output_buffer_size().filter(|&size| size <= MAX_BYTES).ok_or(INVALID_SIZE)?];
        reader.next_frame(&mut decoded).map_err(|_| DECODE_ERROR)?;
        let widen = [widen::<1>, widen::<2>, widen::<3>, widen::<4>][channels - 1];
        for (to, from) in image.chunks_mut(pitch).zip(decoded.chunks(header.width as usize * channels)) {
            widen(from, to, job.alpha.min(255) as u8, job.format == BGRA);
        }
    }
    Ok(packed_size(header.width, header.height))
}

fn widen<const CHANNELS: usize>(from: &[u8], to: &mut [u8], alpha: u8, swaps: bool) {
    for (to, from) in to.as_chunks_mut().0.iter_mut().zip(from.as_chunks::<CHANNELS>().0) {
        let [red, green, blue] = [0, 1, 2].map(|part| from[if CHANNELS < 3 { 0 } else { part }]);
        let alpha = if CHANNELS.is_multiple_of(2) { from[CHANNELS - 1] } else { alpha };
        *to = if swaps { [blue, green, red, alpha] } else { [red, green, blue, alpha] };
    }
}
