//! The decoders beside their libraries, called directly, and a search of saves beside reading their descriptions.

use std::io::{Cursor, Read};
use std::path::Path;
use std::time::Instant;
use std::{fs, iter};

use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

use crate::harness::{finish, magick, setebos, title};
use crate::measure::{least, report};

fn least_microseconds(mut work: impl FnMut()) -> f64 {
    let once = || {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64() * 1e6
    };
    iter::repeat_with(once).take(20).fold(f64::MAX, f64::min)
}

fn read_descriptions(path: &Path) {
    for entry in fs::read_dir(path).unwrap().map(Result::unwrap) {
        match entry.file_name().to_str() {
            Some("slot.json") => drop(fs::read(entry.path()).unwrap()),
            Some("files") => {}
            _ if entry.file_type().unwrap().is_dir() => read_descriptions(&entry.path()),
            _ => {}
        }
    }
}

pub fn decoders_and_search() {
    let (title, home) = (title("services/speed"), tempfile::tempdir().unwrap());
    magick(&title, "-seed 1 -size 1920x1080 plasma: -blur 0x2 -write PNG32:a.png a.jpg");
    let text = String::from_iter((0..11_000_u64).map(|number| format!("{} ", number * number % 9973)));
    let mut block = Vec::new();
    flate2::read::ZlibEncoder::new(text.as_bytes(), Default::default()).read_to_end(&mut block).unwrap();
    fs::write(title.join("a.z"), &block).unwrap();
    let [ours] =
        least(1, [&|| finish(setebos().arg("run").arg(&title).arg("--headless").arg("--home").arg(home.path()))]);

    let ([png, jpeg], mut out) =
        (["a.png", "a.jpg"].map(|name| fs::read(title.join(name)).unwrap()), vec![0; 1920 * 1080 * 4]);
    let direct = least_microseconds(|| {
        _ = png::Decoder::new(Cursor::new(&png)).read_info().unwrap().next_frame(&mut out).unwrap()
    });
    report("PngDec", "µs", ours["PngDec"], "png", direct);
    let options = DecoderOptions::default().jpeg_set_out_colorspace(ColorSpace::RGBA);
    let direct = least_microseconds(|| {
        zune_jpeg::JpegDecoder::new_with_options(ZCursor::new(&jpeg), options).decode_into(&mut out).unwrap()
    });
    report("JpegDec", "µs", ours["JpegDec"], "zune-jpeg", direct);
    let direct = least_microseconds(|| {
        _ = flate2::Decompress::new(true).decompress(&block, &mut out, flate2::FlushDecompress::Finish).unwrap()
    });
    report("Zlib", "µs", ours["Zlib"], "flate2", direct);
    report(
        "search of 1,000 slots",
        "µs",
        ours["search"],
        "reading their files",
        least_microseconds(|| read_descriptions(&home.path().join("saves"))),
    );
}
