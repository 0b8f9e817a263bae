//! Covers and icons, from PNG files.

use std::error::Error;
use std::io::Cursor;
use std::path::PathBuf;

use egui::{Color32, ColorImage};
use setebos_emulator::stored;
use setebos_libs_services::trophies::Cabinet;

const MAX_FILE_SIZE: u64 = 32 << 20;
const MAX_SIDE: u32 = 4096;

/// Where a picture is.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Picture {
    File(PathBuf),
    Trophy(Cabinet, i32),
}

impl Picture {
    /// The picture, shrunk by a whole factor that leaves it at least `side` pixels. `None` if there is no such file.
    pub fn load(&self, side: usize) -> Option<Result<ColorImage, String>> {
        let file = match self {
            Self::File(path) => stored::read(path, MAX_FILE_SIZE).transpose()?,
            Self::Trophy(cabinet, id) => Ok(cabinet.icon(*id)?),
        };
        Some(file.map_err(Into::into).and_then(|file| decode(&file, side)).map_err(|error| error.to_string()))
    }
}

fn decode(file: &[u8], side: usize) -> Result<ColorImage, Box<dyn Error>> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::STRIP_16);
    let mut reader = decoder.read_info()?;
    if reader.info().width.max(reader.info().height) > MAX_SIDE {
        return Err(format!("a side has more than {MAX_SIDE} pixels").into());
    }
    let mut bytes = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut bytes)?;
    let (channels, [width, height]) = (frame.color_type.samples(), [frame.width, frame.height].map(|it| it as usize));
    let factor = (width.min(height) / side).max(1);
    let size = [width / factor, height / factor];
    let (mut pixels, mut sums) = (Vec::with_capacity(size[0] * size[1]), vec![[0_u64; 4]; size[0]]);
    for band in bytes.chunks_exact(frame.line_size * factor).take(size[1]) {
        for line in band.chunks_exact(frame.line_size) {
            for (sum, run) in sums.iter_mut().zip(line.chunks_exact(channels * factor)) {
                for pixel in run.chunks_exact(channels) {
                    let [r, g, b, a] = match *pixel {
                        [r, g, b, a] => [r, g, b, a],
                        _ => [pixel[0], pixel[0], pixel[0], pixel[channels - 1]],
                    }
                    .map(u64::from);
                    *sum = [sum[0] + r * a, sum[1] + g * a, sum[2] + b * a, sum[3] + 255 * a];
                }
            }
        }
        let share = 1.0 / (255 * factor * factor) as f32;
        let means = sums.iter_mut().map(|sum| std::mem::take(sum).map(|part| (part as f32 * share + 0.5) as u8));
        pixels.extend(means.map(|[r, g, b, a]| Color32::from_rgba_premultiplied(r, g, b, a)));
    }
    Ok(ColorImage::new(size, pixels))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn png(size: [u32; 2], kind: png::ColorType, bytes: &[u8]) -> Vec<u8> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, size[0], size[1]);
        encoder.set_color(kind);
        encoder.write_header().unwrap().write_image_data(bytes).unwrap();
        file
    }

    #[test]
    fn pictures_shrink_to_their_mean_and_bad_ones_are_refused() {
        let grey = png([2, 2], png::ColorType::Grayscale, &[0, 100, 100, 200]);
        assert_eq!(decode(&grey, 1).unwrap().pixels(), [Color32::from_gray(100)]);
        let colour = png([1, 1], png::ColorType::Rgb, &[1, 2, 3]);
        assert_eq!(decode(&colour, 64).unwrap().pixels(), [Color32::from_rgb(1, 2, 3)]);
        assert!(decode(&grey[..grey.len() / 2], 1).is_err());
        let wide = png([5000, 1], png::ColorType::Grayscale, &[0; 5000]);
        assert!(decode(&wide, 1).unwrap_err().to_string().contains("4096"));
    }
}
