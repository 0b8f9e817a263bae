//! Writes the targets of a draw as files.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;

use anyhow::{Context, Result};
use setebos_gpu::SavedTarget;
use setebos_tiling::{Components, Format, NumberType};

use crate::output;

/// Writes `STEM.NAME.bin`, and `STEM.NAME.png` if the format has a picture.
pub fn save(stem: &Path, target: &SavedTarget) -> Result<()> {
    let [raw, picture] =
        ["bin", "png"].map(|ending| stem.with_added_extension(&target.name).with_added_extension(ending));
    fs::write(&raw, &target.pixels).with_context(|| format!("cannot write {}", raw.display()))?;
    let ([width, height], Format { components, number }) = (target.size, target.format);
    output::line(format_args!("{}: {width}×{height}, {components:?} {number:?}", raw.display()))?;
    let Some(pixels) = rgb(target) else { return Ok(()) };
    let write = || {
        let mut encoder = png::Encoder::new(BufWriter::new(File::create(&picture)?), width, height);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&pixels).and_then(|()| writer.finish())
    };
    write().with_context(|| format!("cannot write {}", picture.display()))
}

/// The values from 0 to 1 as bytes. A single component is grey.
fn rgb(target: &SavedTarget) -> Option<Vec<u8>> {
    use Components::*;
    let Format { components, number } = target.format;
    let widths = match components {
        P8_24 => &[24][..],
        P5_6_5 => &[5, 6, 5],
        P2_10_10_10 => &[10, 10, 10, 2],
        P10_11_11 => &[11, 11, 10],
        X8 | X8x2 | X8x4 | X16 | X16x2 | X16x4 | X32 | X32x2 | X32x4 => {
            &[8 * components.bytes() / components.count(); 4][..components.count() as usize]
        }
        _ => return None,
    };
    let value = |bits: u32, width: u32| match (number, width) {
        (NumberType::Float, 32) => f32::from_bits(bits),
        (NumberType::Float, 16) if bits >> 15 != 0 => 0.0,
        // Every smaller float has five bits of exponent.
        (NumberType::Float, _) => f32::from_bits(bits << (28 - width.min(15))) * 2_f32.powi(112),
        _ => bits as f32 / (u32::MAX >> (32 - width)) as f32,
    };
    let pixel = |bytes: &[u8]| {
        let (mut bits, mut color) =
            (bytes.iter().rev().fold(0_u128, |bits, &byte| bits << 8 | u128::from(byte)), [0; 4]);
        for (&width, channel) in widths.iter().zip(target.channels) {
            color[usize::from(channel)] = (value(bits as u32 & u32::MAX >> (32 - width), width) * 255.0).round() as u8;
            bits >>= width;
        }
        if widths.len() == 1 { [color[usize::from(target.channels[0])]; 3] } else { [color[0], color[1], color[2]] }
    };
    Some(target.pixels.chunks(components.bytes() as usize).flat_map(pixel).collect())
}
