//! NGS2's scene, calculated again from formulas, with FFmpeg's decoders and its low-pass filter.

use std::f64::consts::FRAC_1_SQRT_2;
use std::fs;

use super::listen;
use super::samples::{atrac9, decoded, noise, riff, words};
use crate::harness::{ffmpeg, title};

const LENGTH: usize = 100 * 256;

/// Straight lines between points, and level after the last.
fn line(points: &[(f64, f64)], x: f64) -> f64 {
    let between = points.windows(2).find(|it| x < it[1].0);
    between.map_or(points[points.len() - 1].1, |it| it[0].1 + (it[1].1 - it[0].1) * (x - it[0].0) / (it[1].0 - it[0].0))
}

#[test]
fn a_scene_is_as_calculated() {
    let (title, mut next) = (title("media/scene"), noise());
    let wave = Vec::from_iter((0..3000).map(|_| next() as i16 / 2));
    let (format, mut marks) = (words(&[0x1_0001, 24_000, 48_000, 0x10_0002]), [0; 15]);
    (marks[7], marks[11], marks[12]) = (1, 500, 2499);
    let data = Vec::from_iter(wave.iter().flat_map(|it| it.to_le_bytes()));
    fs::write(title.join("a.wav"), riff(&[("fmt ", &format), ("smpl", &words(&marks)), ("data", &data)])).unwrap();
    let units = (0..200 * 16)
        .map(|at| [(at / 16 % 5) << 4 | 6, 0].get(at as usize % 16).copied().unwrap_or_else(&mut next) as u8);
    let header = words(&[
        u32::from_le_bytes(*b"VAGp"),
        0x2000_0000,
        0,
        3200_u32.swap_bytes(),
        48_000_u32.swap_bytes(),
        0,
        0,
        0,
        0,
        0,
        0,
        0,
    ]);
    fs::write(title.join("a.vag"), Vec::from_iter(header.into_iter().chain(units))).unwrap();
    fs::write(title.join("a.at9"), atrac9(8, 256)).unwrap();

    let looped = |at: usize| f64::from(wave[if at < 500 { at } else { 500 + (at - 500) % 2000 }]) / 32768.0;
    let envelope = [(0.0, 0.0), (960.0, 1.0), (2400.0, 0.5), (15_360.0, 0.5), (17_760.0, 0.0)];
    let pitched = |x: f64| line(&[(0.0, looped(x as usize)), (1.0, looped(x as usize + 1))], x.fract());
    let shaped = (0..LENGTH).map(|at| pitched(at as f64 * 0.75) * line(&envelope, at as f64));
    fs::write(title.join("b.f64"), Vec::from_iter(shaped.flat_map(f64::to_le_bytes))).unwrap();
    ffmpeg(&title, "-f f64le -ar 48000 -i b.f64 -af lowpass=f=2000:t=q:w=0.9 -c:a pcm_f32le b.wav");
    let [filtered, adpcm, compressed] = ["b.wav", "a.vag", "a.at9"].map(|name| decoded(&title, name));

    let (printed, heard) = listen(&title);
    assert_eq!((printed.as_str(), heard.len()), ("1 ended, 6 repeated, 5600 decoded\n", LENGTH));
    for (at, heard) in heard.into_iter().enumerate() {
        let sample = |track: &[f32], start: usize| f64::from(*track.get(at.wrapping_sub(start)).unwrap_or(&0.0));
        let middle = FRAC_1_SQRT_2 * (0.25 * sample(&adpcm, 0) + sample(&compressed[256..8 * 1024 - 100], 2560));
        let expected = [0.75, 0.25].map(|level| 0.5 * 32768.0 * (middle + level * sample(&filtered, 0)));
        assert!(
            (0..2).all(|side| (f64::from(heard[side]) - expected[side]).abs() < 1.5),
            "{at}: {heard:?}, {expected:?}"
        );
    }
}
