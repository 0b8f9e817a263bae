//! AvPlayer and Videodec2.

use std::fs;

use setebos_guest::ShaderStage;
use sha2::{Digest, Sha256};

use crate::harness::{build, ffmpeg, finish, recipe, run, setebos, source, title};

const PICTURES: &str = "-f lavfi -i testsrc2=320x180:25";

#[test]
fn a_movie_is_drawn_in_time_with_its_sound() {
    let shaded =
        recipe("media/movie").screen().unwrap().shader("nv12_pixel", ShaderStage::Pixel, source("media/nv12.c"));
    let title = build("media/movie", &shaded.unwrap());
    let sound = "-f lavfi -i aevalsrc=0.3*sin(200*t*(9+t))|0.3*sin(900*t):s=48000 -aac_coder fast -aac_pns 0";
    ffmpeg(&title, &format!("{PICTURES} {sound} -t 24 -preset superfast -g 50 a.mp4"));
    ffmpeg(&title, "-i a.mp4 -f s16le a.s16 -f rawvideo -pix_fmt nv12 a.nv12");
    let (file, frames) = (title.join("hashes"), fs::read(title.join("a.nv12")).unwrap());
    let finished = run(&title, &["--unthrottled", "--frame-hashes", file.to_str().unwrap()]).exits(0);
    assert_eq!(finished.stderr, "");

    let expected = finished.stdout.lines().enumerate().map(|(flip, time)| {
        let frame = &frames[time.parse::<usize>().unwrap() / 40 * 320 * 270..];
        let pixels = (0..192).flat_map(|y: usize| {
            let (brightness, colours) = (&frame[y.min(179) * 320..], &frame[(180 + y.min(179) / 2) * 320..]);
            (0..320).flat_map(move |x| [brightness[x], colours[x & !1], colours[x | 1], 255])
        });
        format!("{flip} {:x}", Sha256::digest(Vec::from_iter(pixels)))
    });
    let (expected, hashes) = (Vec::from_iter(expected), fs::read_to_string(file).unwrap());
    assert!(expected.len() > 60);
    // The title may exit before its last flips.
    assert_eq!(Vec::from_iter(hashes.lines().take(60)), expected[..60]);
}

#[test]
fn a_movie_ends_whatever_is_read_of_it() {
    let title = title("media/intro");
    let play = |name: &str| run(&title, &["--", name]).exits(0);
    for (name, codecs) in
        [("-i http:.mp4", "libx265 -x265-params log-level=none -movflags faststart"), ("a.webm", "libvpx-vp9 -speed 8")]
    {
        ffmpeg(
            &title,
            &format!("{PICTURES} -f lavfi -i sine -t 1 -c:v {codecs} b.{}", name.rsplit('.').next().unwrap()),
        );
        fs::rename(title.join("b").with_extension(name.rsplit('.').next().unwrap()), title.join(name)).unwrap();
        let finished = play(&format!("/app0/{name}"));
        assert!(finished.stdout.starts_with("0, 320 wide, 9") && finished.stderr.is_empty(), "{finished:?}");
    }

    let whole = fs::read(title.join("-i http:.mp4")).unwrap();
    let damaged = |bytes: &[u8]| fs::write(title.join("c.mp4"), bytes).map(|()| play("c.mp4")).unwrap();
    assert!(damaged(&whole[..whole.len() / 2]).stdout.starts_with("0, 320 wide"));
    assert!(
        damaged(&[&whole[..whole.len() / 2], &vec![0x55; whole.len() / 2]].concat())
            .says("is damaged")
            .stdout
            .starts_with("0,")
    );
    assert!(damaged(b"#EXTM3U\nb.mp4").says("is damaged").stdout.starts_with("806a0002"));

    let (empty, mut command) = (tempfile::tempdir().unwrap(), setebos());
    command.env("SETEBOS_FFMPEG", empty.path()).arg("run").arg(&title).arg("--home").arg(empty.path());
    let finished = finish(command.args(["--headless", "--", "a.webm"])).exits(0).says("Install the package ffmpeg");
    assert_eq!(finished.stdout, "0, 0 wide, 0 ms\n");
}

#[test]
fn access_units_become_ffmpeg_s_pictures() {
    let title = title("media/units");
    for (codec, options) in
        [("1", "-x264-params aud=1 -f h264"), ("974921", "-x265-params aud=1:log-level=none -f hevc")]
    {
        ffmpeg(&title, &format!("{PICTURES} -frames 20 {options} a.bin"));
        ffmpeg(&title, "-i a.bin -f rawvideo -pix_fmt nv12 a.nv12");
        assert_eq!(run(&title, &["--", codec]).exits(0).stdout, "20\n");
    }
}
