//! Makes sounds and movies.

use std::path::Path;

use crate::harness::ffmpeg;

/// Mono at 48 kHz, in superframes of four frames of 256 bytes.
pub const ATRAC9_CONFIGURATION: [u8; 4] = [0xfe, 0x70, 0x1f, 0xf0];

/// What FFmpeg makes of a file.
pub fn decoded(folder: &Path, name: &str) -> Vec<f32> {
    ffmpeg(folder, &format!("-i {name} -f f32le a.f32"));
    std::fs::read(folder.join("a.f32")).unwrap().as_chunks().0.iter().map(|&it| f32::from_le_bytes(it)).collect()
}

pub fn noise() -> impl FnMut() -> u32 {
    let mut state = 1_u32;
    move || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        state >> 16
    }
}

pub fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn riff(chunks: &[(&str, &[u8])]) -> Vec<u8> {
    let chunk = |name: &str, body: &[u8]| [name.as_bytes(), &words(&[body.len() as u32]), body].concat();
    chunk("RIFF", &Vec::from_iter("WAVE".bytes().chain(chunks.iter().flat_map(|(name, body)| chunk(name, body)))))
}

/// An AT9 file of noise, whose first `delay` samples and last 100 are not meant to be heard.
///
/// No free encoder exists, so each frame has the plainest form: the three lowest bands, in numbers of a fixed width.
pub fn atrac9(superframes: usize, delay: u32) -> Vec<u8> {
    let (mut next, mut data) = (noise(), Vec::new());
    for frame in 0..4 * superframes {
        // Whether it follows another, no reuse, the bands, no extension, a flat gradient of 14, no boundary and no data.
        let head = [(u32::from(frame % 4 > 0), 1), (0, 6), (0, 2), (30, 6), (30, 6), (14, 5), (14, 5), (0, 4), (0, 1)];
        // Five-bit scale factors of 24 for ten units, which leaves eleven bits for each of their 24 coefficients.
        let fields = head.into_iter().chain([(1, 2), (3, 2)]).chain([(24, 5); 10]).chain((0..24).map(|_| (next(), 11)));
        let bits =
            Vec::from_iter(fields.flat_map(|(value, width)| (0..width).rev().map(move |bit| (value >> bit & 1) as u8)));
        data.extend(
            bits.chunks(8).map(|bits| bits.iter().zip((0..8).rev()).map(|(bit, place)| bit << place).sum::<u8>()),
        );
        data.resize(if frame % 4 == 3 { data.len().next_multiple_of(1024) } else { data.len() }, 1);
    }
    let format = [0x1_fffe, 48_000, 48_000, 1024, 0x400_0022, 4, 0x47e1_42d2, 0x4d8d_36ba, 0x6561_fc88, 0x6c83_8c4f, 1];
    let format = [words(&format), ATRAC9_CONFIGURATION.into(), vec![0; 4]].concat();
    riff(&[
        ("fmt ", &format),
        ("fact", &words(&[1024 * superframes as u32 - delay - 100, delay, delay])),
        ("data", &data),
    ])
}
