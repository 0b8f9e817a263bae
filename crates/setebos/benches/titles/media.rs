//! Sound and movies.

use crate::harness::{build, ffmpeg, finish, recipe, run, setebos, title};
use crate::measure::{least, report};

pub fn voices_and_pictures() {
    let voices = title("media/voices");
    ffmpeg(&voices, "-f lavfi -i sine=r=44100:d=3 a.wav");
    let [figures] = least(5, [&|| run(&voices, &[])]);
    report("256 voices", "ms", figures["second"] / 1e3, "the sound lasts", 1e3);

    let movie = build("media/handing", &recipe("media/handing").screen().unwrap());
    ffmpeg(&movie, "-f lavfi -i testsrc2=3840x2160:10 -frames 30 -preset ultrafast a.mp4");
    let [figures] = least(1, [&|| run(&movie, &[])]);
    report("a 4K picture, beyond decoding", "µs", figures["picture"], "copying its bytes", figures["copy"]);
}

/// Ten minutes of sound, while the demo starts again and again with the driver's cache of shaders off.
pub fn underruns() {
    let (title, home) = (title("media/steady"), tempfile::tempdir().unwrap());
    let [idle] = least(1, [&|| run(&title, &["--", "2"])]);
    report("from an output to its end", "ms", idle["latency"] / 1e3, "its length", 256.0 / 48.0);
    std::thread::scope(|scope| {
        let playing = scope.spawn(|| least(1, [&|| run(&title, &["--", "590"])]));
        while !playing.is_finished() {
            let mut demo = setebos();
            demo.env("MESA_SHADER_CACHE_DISABLE", "true").args(["demo", "--headless", "--frames", "1", "--home"]);
            finish(demo.arg(home.path())).exits(0);
        }
        let [busy] = playing.join().unwrap();
        report("the same, while shaders compile", "ms", busy["latency"] / 1e3, "idle", idle["latency"] / 1e3);
        report("time lost to underruns", "ms", busy["late"] / 1e3, "the sound lasts", 590e3);
    });
}
