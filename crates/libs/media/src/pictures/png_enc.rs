//! `libScePngEnc`.

use png::{ColorType, DeflateCompression, Encoder, Filter};
use setebos_abi::{GuestAddr, Ptr, SceError, SceResult, assert_size, export};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::{BGRA, Codecs, RGBA, WORK_SIZE};

const LIBRARY: &str = "libScePngEnc";

const INVALID_ADDR: SceError = SceError(0x8069_0101);
const INVALID_SIZE: SceError = SceError(0x8069_0102);
const INVALID_PARAM: SceError = SceError(0x8069_0103);
const DATA_OVERFLOW: SceError = SceError(0x8069_0110);

static ENCODERS: Codecs = Codecs::new(0x8069_0100);

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Job {
    image: Ptr<u8>,
    png: Ptr<u8>,
    image_size: u32,
    png_size: u32,
    width: u32,
    height: u32,
    pitch: u32,
    format: u16,
    colours: u16,
    depth: u16,
    palette_size: u16,
    /// A bit for each filter that may be used.
    filters: u16,
    level: u16,
}

assert_size!(Job, 48);

/// The options are their size, attributes, the greatest width, and how many filters may be tried.
#[export]
fn scePngEncQueryMemorySize(options: Ptr<[u32; 4]>) -> SceResult<u32> {
    match options.read().map_err(|_| INVALID_ADDR)? {
        [_, (1..), _, _] | [_, _, _, (6..)] => Err(INVALID_PARAM),
        [_, _, 1..=1_000_000, _] => Ok(WORK_SIZE),
        _ => Err(INVALID_SIZE),
    }
}

#[export]
fn scePngEncCreate(options: Ptr<[u32; 4]>, memory: GuestAddr, size: u32, out: Ptr<GuestAddr>) -> SceResult {
    scePngEncQueryMemorySize(options).and_then(|_| ENCODERS.create(memory, size, INVALID_SIZE, out))
}

#[export]
fn scePngEncDelete(encoder: GuestAddr) -> SceResult {
    ENCODERS.delete(encoder)
}

/// Returns the file's size, and writes that and the rows done.
#[export]
fn scePngEncEncode(encoder: GuestAddr, job: Ptr<Job>, out: Ptr<[u32; 2]>) -> SceResult<u32> {
    ENCODERS.check(encoder)?;
    let job = job.read().map_err(|_| INVALID_PARAM)?;
    let colours = match (job.format, job.depth, job.colours) {
        (RGBA | BGRA, 8, 3) => ColorType::Rgb,
        (RGBA | BGRA, 8, 19) => ColorType::Rgba,
        _ => return Err(INVALID_PARAM),
    };
    let (image, pitch) = ENCODERS.rows(job.image, job.image_size, u64::from(job.width) * 4, job.height, job.pitch)?;
    let mut pixels = Vec::with_capacity(job.width as usize * job.height as usize * colours.samples());
    for &[red, green, blue, alpha] in image.chunks(pitch).flat_map(|row| &row.as_chunks().0[..job.width as usize]) {
        let pixel = if job.format == BGRA { [blue, green, red, alpha] } else { [red, green, blue, alpha] };
        pixels.extend(&pixel[..colours.samples()]);
    }

    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, job.width, job.height);
    encoder.set_color(colours);
    encoder.set_deflate_compression(match job.level {
        0 => DeflateCompression::NoCompression,
        level => DeflateCompression::Level(level.min(9) as u8),
    });
    encoder.set_filter(match job.filters {
        0 => Filter::NoFilter,
        1 => Filter::Sub,
        2 => Filter::Up,
        4 => Filter::Avg,
        8 => Filter::Paeth,
        _ => Filter::Adaptive,
    });
    encoder.write_header().and_then(|mut writer| writer.write_image_data(&pixels)).map_err(|_| INVALID_PARAM)?;
    let size = u32::try_from(file.len()).ok().filter(|&size| size <= job.png_size).ok_or(DATA_OVERFLOW)?;
    job.png.write_slice(&file).map_err(|_| INVALID_ADDR)?;
    if out.is_null() { Ok(size) } else { out.write([size, job.height]).map(|()| size).map_err(|_| INVALID_ADDR) }
}
