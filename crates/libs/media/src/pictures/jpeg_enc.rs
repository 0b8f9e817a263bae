//! `libSceJpegEnc`.

use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use setebos_abi::{GuestAddr, Ptr, SceError, SceResult, assert_size, export};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::{BGRA, Codecs, RGBA, WORK_SIZE};

const LIBRARY: &str = "libSceJpegEnc";

const INVALID_ADDR: SceError = SceError(0x8065_0101);
const INVALID_SIZE: SceError = SceError(0x8065_0102);
const INVALID_PARAM: SceError = SceError(0x8065_0103);

const YUYV: u16 = 10;
const GREY: u16 = 11;

static ENCODERS: Codecs = Codecs::new(0x8065_0100);

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Job {
    image: Ptr<u8>,
    jpeg: Ptr<u8>,
    image_size: u32,
    jpeg_size: u32,
    width: u32,
    height: u32,
    pitch: u32,
    format: u16,
    /// Whether it is a frame of a movie, which may be a whole JPEG all the same.
    mode: u16,
    colours: u16,
    sampling: u8,
    /// From 0 for the best picture to 255 for the smallest file.
    compression: u8,
    restart_interval: i32,
}

assert_size!(Job, 48);

/// The options are their size, and attributes.
#[export]
fn sceJpegEncQueryMemorySize(options: Ptr<[u32; 2]>) -> SceResult<u32> {
    match options.read().map_err(|_| INVALID_ADDR)? {
        [8, 0] => Ok(WORK_SIZE),
        [8, _] => Err(INVALID_PARAM),
        _ => Err(INVALID_SIZE),
    }
}

#[export]
fn sceJpegEncCreate(options: Ptr<[u32; 2]>, memory: GuestAddr, size: u32, out: Ptr<GuestAddr>) -> SceResult {
    sceJpegEncQueryMemorySize(options).and_then(|_| ENCODERS.create(memory, size, INVALID_SIZE, out))
}

#[export]
fn sceJpegEncDelete(encoder: GuestAddr) -> SceResult {
    ENCODERS.delete(encoder)
}

/// Writes the file's size, and the rows done.
#[export]
fn sceJpegEncEncode(encoder: GuestAddr, job: Ptr<Job>, out: Ptr<[u32; 2]>) -> SceResult {
    ENCODERS.check(encoder)?;
    let job = job.read().map_err(|_| INVALID_ADDR)?;
    let (Ok(width), Ok(height)) = (u16::try_from(job.width), u16::try_from(job.height)) else {
        return Err(INVALID_PARAM);
    };
    let (colours, row) = match job.format {
        RGBA => (ColorType::Rgba, 4 * usize::from(width)),
        BGRA => (ColorType::Bgra, 4 * usize::from(width)),
        YUYV => (ColorType::Ycbcr, 4 * usize::from(width).div_ceil(2)),
        GREY => (ColorType::Luma, width.into()),
        _ => return Err(INVALID_PARAM),
    };
    let sampling = [SamplingFactor::R_4_4_4, SamplingFactor::R_4_2_2, SamplingFactor::R_4_2_0];
    let sampling = *sampling.get(usize::from(job.sampling)).ok_or(INVALID_PARAM)?;
    let (image, pitch) = ENCODERS.rows(job.image, job.image_size, row as u64, job.height, job.pitch)?;
    let mut pixels = Vec::new();
    for row in image.chunks(pitch).map(|padded| &padded[..row]) {
        match job.format {
            YUYV => pixels
                .extend((0..usize::from(width)).flat_map(|x| [row[2 * x], row[x / 2 * 4 + 1], row[x / 2 * 4 + 3]])),
            _ => pixels.extend(row),
        }
    }

    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, (100 - u16::from(job.compression) * 99 / 255) as u8);
    encoder.set_sampling_factor(sampling);
    encoder.set_restart_interval(job.restart_interval.try_into().unwrap_or(0));
    encoder.encode(&pixels, width, height, colours).map_err(|_| INVALID_PARAM)?;
    let size = u32::try_from(file.len()).ok().filter(|&size| size <= job.jpeg_size).ok_or(INVALID_SIZE)?;
    job.jpeg.write_slice(&file).map_err(|_| INVALID_ADDR)?;
    if out.is_null() { Ok(()) } else { out.write([size, job.height]).map_err(|_| INVALID_ADDR) }
}
