//! `libSceJpegDec`: baseline and progressive JPEG, to four channels or to grey.
//!
//! The OpenOrbis toolchain gives the shapes of its structures but few of their names. The rest, and the error codes,
//! are taken from the libraries beside it, whose structures run in the same order.

use setebos_abi::{GuestAddr, Ptr, SceError, SceResult, assert_size, export};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, SampleRatios};

use super::{BGRA, Codecs, MAX_BYTES, RGBA, WORK_SIZE, packed_size};

const LIBRARY: &str = "libSceJpegDec";

const INVALID_ADDR: SceError = SceError(0x8065_0001);
const INVALID_SIZE: SceError = SceError(0x8065_0002);
const INVALID_PARAM: SceError = SceError(0x8065_0003);
const INVALID_WORK_MEMORY: SceError = SceError(0x8065_0005);
const INVALID_DATA: SceError = SceError(0x8065_0010);
const DECODE_ERROR: SceError = SceError(0x8065_0012);

const GREY: u16 = 11;

static DECODERS: Codecs = Codecs::new(0x8065_0000);

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Source {
    jpeg: Ptr<u8>,
    size: u32,
    mode: u16,
    /// The picture is made this many times smaller: 1, 2, 4 or 8.
    shrink: u16,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Job {
    jpeg: Ptr<u8>,
    image: Ptr<u8>,
    coefficients: GuestAddr,
    jpeg_size: u32,
    image_size: u32,
    coefficients_size: u32,
    mode: u16,
    shrink: u16,
    format: u16,
    alpha: u16,
    pitch: u32,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Header {
    size: [u32; 2],
    /// 1 for colour, and 2 for grey.
    colours: u16,
    components: u16,
    /// For each component, across and then down.
    sampling: [[u8; 4]; 2],
    /// The coefficients of a progressive picture are kept in our own memory.
    coefficients_size: u32,
    attributes: u32,
    output_size: [u32; 2],
}

assert_size!(Job, 48);
assert_size!(Header, 36);

fn open<'a>(source: Source, output: ColorSpace) -> SceResult<(JpegDecoder<ZCursor<&'a [u8]>>, Header)> {
    let bytes = source.jpeg.bytes(source.size.into()).map_err(|_| INVALID_ADDR)?;
    let options =
        DecoderOptions::default().set_max_width(0xffff).set_max_height(0xffff).jpeg_set_out_colorspace(output);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options.set_strict_mode(true));
    let info = decoder.decode_headers().ok().and_then(|()| decoder.info()).ok_or(INVALID_DATA)?;
    let shrink = Some(u32::from(source.shrink.max(1))).filter(|it| matches!(it, 1 | 2 | 4 | 8)).ok_or(INVALID_PARAM)?;
    let luma = match info.sample_ratio {
        SampleRatios::HV => [2, 2],
        SampleRatios::H => [2, 1],
        SampleRatios::V => [1, 2],
        _ => [1, 1],
    };
    let (size, chroma) = ([info.width, info.height].map(u32::from), u8::from(info.components > 1));
    let header = Header {
        size,
        colours: 2 - u16::from(chroma),
        components: info.components.into(),
        sampling: luma.map(|luma| [luma, chroma, chroma, 0]),
        output_size: size.map(|side| side.div_ceil(shrink)),
        ..Header::new_zeroed()
    };
    Ok((decoder, header))
}

/// The options are their size, attributes, and the greatest width.
#[export]
fn sceJpegDecQueryMemorySize(options: Ptr<[u32; 3]>) -> SceResult<u32> {
    if options.read().map_err(|_| INVALID_ADDR)?[2] == 0 { Err(INVALID_SIZE) } else { Ok(WORK_SIZE) }
}

#[export]
fn sceJpegDecCreate(options: Ptr<[u32; 3]>, memory: GuestAddr, size: u32, out: Ptr<GuestAddr>) -> SceResult {
    sceJpegDecQueryMemorySize(options).and_then(|_| DECODERS.create(memory, size, INVALID_WORK_MEMORY, out))
}

#[export]
fn sceJpegDecDelete(decoder: GuestAddr) -> SceResult {
    DECODERS.delete(decoder)
}

#[export]
fn sceJpegDecParseHeader(source: Ptr<Source>, out: Ptr<Header>) -> SceResult {
    out.write(open(source.read().map_err(|_| INVALID_ADDR)?, ColorSpace::RGBA)?.1).map_err(|_| INVALID_ADDR)
}

#[export]
fn sceJpegDecDecode(decoder: GuestAddr, job: Ptr<Job>, out: Ptr<Header>) -> SceResult<u32> {
    DECODERS.check(decoder)?;
    let job = job.read().map_err(|_| INVALID_ADDR)?;
    let output = match job.format {
        RGBA | BGRA => ColorSpace::RGBA,
        GREY => ColorSpace::Luma,
        _ => return Err(INVALID_PARAM),
    };
    let (mut decoder, header) =
        open(Source { jpeg: job.jpeg, size: job.jpeg_size, mode: job.mode, shrink: job.shrink }, output)?;
    if !out.is_null() {
        out.write(header).map_err(|_| INVALID_ADDR)?;
    }
    let ([width, height], depth) = (header.output_size, output.num_components());
    let row = width as usize * depth;
    let (image, pitch) = DECODERS.rows(job.image, job.image_size, row as u64, height, job.pitch)?;
    if job.shrink <= 1 && pitch == row {
        decoder.decode_into(image).map_err(|_| DECODE_ERROR)?;
    } else {
        decoder.output_buffer_size().filter(|&size| size <= MAX_BYTES).ok_or(INVALID_SIZE)?;
        let (whole, by) = (decoder.decode().map_err(|_| DECODE_ERROR)?, usize::from(job.shrink.max(1)));
        let whole_row = header.size[0] as usize * depth;
        for (to, band) in image.chunks_mut(pitch).zip(whole.chunks(whole_row * by)) {
            shrink(band, whole_row, depth, by, &mut to[..row]);
        }
    }
    if job.format != GREY && (job.format, job.alpha.min(255)) != (RGBA, 255) {
        for pixel @ &mut [red, green, blue, _] in image.chunks_mut(pitch).flat_map(|it| it[..row].as_chunks_mut().0) {
            let alpha = job.alpha.min(255) as u8;
            *pixel = if job.format == BGRA { [blue, green, red, alpha] } else { [red, green, blue, alpha] };
        }
    }
    Ok(packed_size(width, height))
}

/// Makes one row of the means of a band's squares, whose side is `by`.
fn shrink(band: &[u8], row: usize, depth: usize, by: usize, to: &mut [u8]) {
    if by == 1 {
        return to.copy_from_slice(band);
    }
    for (index, mean) in to.iter_mut().enumerate() {
        let first = index / depth * depth * by + index % depth;
        let samples = band.chunks(row).flat_map(|row| row[first..].iter().step_by(depth).take(by));
        let (sum, count) = samples.fold((0, 0), |(sum, count), &sample| (sum + u32::from(sample), count + 1));
        *mean = ((sum + count / 2) / count) as u8;
    }
}
