//! Sound and movies, from guest code, held to FFmpeg's own program.

mod codecs;
mod movies;
mod samples;
mod synthesis;

use std::path::Path;

use crate::harness::{run, title};

/// Runs a title, and returns what it prints and the left and right samples that it plays.
fn listen(title: &Path) -> (String, Vec<[i16; 2]>) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let finished = run(title, &["--unthrottled", "--audio-out", file.path().to_str().unwrap()]).exits(0);
    assert_eq!(finished.stderr, "");
    let heard: Vec<i16> = hound::WavReader::open(file.path()).unwrap().into_samples().map(Result::unwrap).collect();
    (finished.stdout, heard.as_chunks().0.into())
}

#[test]
fn ports_are_mixed_exactly_and_block_with_no_device() {
    let title = title("media/sound");
    assert!(listen(&title).1.into_iter().eq((1..=40 * 256).map(|ramp| [ramp, 8192 - ramp])));
    let microseconds: u64 = run(&title, &[]).exits(0).stdout.trim().parse().unwrap();
    assert!(microseconds >= 40 * 256 * 1_000_000 / 48_000 - 100, "{microseconds}");
}

/// The bed has 1/8 on the left and 1/4 at the right rear, which is 3 dB down. The object has 4,000.
#[test]
fn beds_and_objects_fold_down() {
    let title = title("media/objects");
    assert_eq!(listen(&title).1, [[4096, 5793 + 4000], [4096 + 4000, 5793], [4096, 5793]].map(|it| [it; 256]).concat());
    run(&title, &[]).exits(0);
}
