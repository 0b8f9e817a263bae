//! Pictures, fonts, JSON and compressed blocks, held to other programs' reading of them.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::harness::{Build, build, finish, magick, run, source, title};

fn mean_difference(ours: &[u8], theirs: &[u8]) -> f64 {
    assert_eq!(ours.len(), theirs.len());
    ours.iter().zip(theirs).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / ours.len() as f64
}

fn pixels(folder: &Path, name: &str) -> Vec<u8> {
    magick(folder, &format!("{name} -depth 8 RGBA:a.rgba"));
    fs::read(folder.join("a.rgba")).unwrap()
}

/// ImageMagick writes each kind of PNG, and says what its pixels are.
#[test]
fn pictures_decode_as_imagemagick_reads_them() {
    let title = title("services/pictures");
    let with_alpha = "( +clone -colorspace gray ) -compose copy_opacity -composite";
    for kind in [
        "PNG24:a.png".into(),
        "-interlace PNG PNG48:a.png".into(),
        "-transparent white PNG8:a.png".into(),
        "-monochrome -interlace PNG a.png".into(),
        format!("{with_alpha} PNG32:a.png"),
        format!("{with_alpha} -colorspace gray a.png"),
    ] {
        magick(&title, &format!("rose: {kind}"));
        magick(&title, "a.png -depth 8 RGBA:a.rgba");
        assert_eq!(run(&title, &[]).exits(0).stdout, "70 46\n", "{kind}");
    }
}

#[test]
fn jpeg_and_the_encoders_agree_with_imagemagick() {
    let title = title("services/jpeg");
    for kind in ["-sampling-factor 1x1", "-sampling-factor 2x2 -interlace JPEG", "-colorspace gray"] {
        magick(&title, &format!("rose: {kind} a.jpg"));
        let (expected, printed) = (pixels(&title, "a.jpg"), run(&title, &[]).exits(0).stdout);
        let files = printed.lines().map(|line| {
            Vec::from_iter((0..line.len()).step_by(2).map(|at| u8::from_str_radix(&line[at..][..2], 16).unwrap()))
        });
        let [png, jpeg] = <[_; 2]>::try_from(files.collect::<Vec<_>>()).unwrap();
        fs::write(title.join("b.png"), png).and(fs::write(title.join("b.jpg"), jpeg)).unwrap();
        assert_eq!(pixels(&title, "b.png"), expected, "{kind}");
        assert!(mean_difference(&pixels(&title, "b.jpg"), &expected) < 1.0, "{kind}");
    }
}

/// ImageMagick draws with FreeType.
#[test]
fn a_glyph_is_as_freetype_draws_it() {
    let title = title("services/fonts");
    fs::copy("/usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf", title.join("a.ttf")).unwrap();
    magick(
        &title,
        "-size 200x200 xc:black -font ./a.ttf -pointsize 160 -fill white -annotate +40+140 g -depth 8 gray:a.gray",
    );
    let ours = Vec::from_iter(run(&title, &[]).exits(0).stdout.lines().map(|line| line.parse().unwrap()));
    let theirs = fs::read(title.join("a.gray")).unwrap();
    let (difference, ink) = (mean_difference(&ours, &theirs), mean_difference(&[0; 40_000], &theirs));
    assert!(difference < ink / 8.0, "{difference} of {ink}");
}

#[test]
fn json_is_read_changed_and_written() {
    let title = build("services/json", &Build::title("test").source(source("services/json.cpp")));
    let mut value = json!({"list": 1, "nested": {"é\u{1}": [-9_007_199_254_740_993_i64, 1e-300, null, [], {}]}});
    fs::write(title.join("a.json"), format!("{value:#}")).unwrap();
    (value["list"], value["largest"]) = (json!([true, 0.5, "a \"quoted\"\n"]), u64::MAX.into());
    assert_eq!(run(&title, &[]).exits(0).json(), value);
}

#[test]
fn zlib_s_blocks_inflate() {
    let (title, text) = (title("services/zlib"), String::from_iter((0..5000).map(|number| format!("{number} "))));
    fs::write(title.join("a"), &text).unwrap();
    let script = "import zlib; open('a.z', 'wb').write(zlib.compress(open('a', 'rb').read()))";
    finish(Command::new("python3").current_dir(&title).args(["-c", script])).exits(0);
    assert_eq!(run(&title, &[]).exits(0).stdout, text);
}
