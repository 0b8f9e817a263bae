//! The services, from guest code.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::harness::{Finished, command, finish, passes, run, setebos, title};

fn run_at_home(title: &Path, home: &Path, argument: &str) -> Finished {
    finish(setebos().arg("run").arg(title).arg("--headless").arg("--home").arg(home).args(["--", argument]))
}

#[test]
fn a_pad_follows_a_recording_and_is_recorded() {
    let (title, scratch) = (title("services/pad"), tempfile::tempdir().unwrap());
    let [given, recorded] = ["given", "recorded"].map(|name| scratch.path().join(name).to_str().unwrap().to_owned());
    let lines = [
        r#"{"format":"setebos-input","version":1}"#,
        r#"{"frame":0,"pad":{"buttons":"CROSS | UP"}}"#,
        r#"{"frame":0,"pad":{"left_stick":[128,255],"triggers":[0,255],"touches":[null,{"x":960,"y":5}]}}"#,
        r#"{"frame":1,"pad":{"connected":false}}"#,
    ];
    fs::write(&given, lines.join("\n")).unwrap();
    assert_eq!(run(&title, &["--input", &given, "--record-input", &recorded]).exits(0).stdout, "ok\n");
    assert_eq!(run(&title, &["--input", &recorded]).exits(0).stdout, "ok\n");

    fs::write(&given, lines.join("\n").replace("UP", "NORTH")).unwrap();
    run(&title, &["--input", &given]).exits(2).says("line 2").says("NORTH");
}

#[test]
fn ports_are_mixed_exactly_and_block_with_no_device() {
    let (title, file) = (title("services/sound"), tempfile::NamedTempFile::new().unwrap());
    run(&title, &["--unthrottled", "--audio-out", file.path().to_str().unwrap()]).exits(0);
    let heard: Vec<i16> = hound::WavReader::open(file.path()).unwrap().into_samples().map(Result::unwrap).collect();
    assert!(heard.into_iter().eq((1..=40 * 256).flat_map(|ramp| [ramp, 8192 - ramp])));

    let microseconds: u64 = run(&title, &[]).exits(0).stdout.trim().parse().unwrap();
    assert!(microseconds >= 40 * 256 * 1_000_000 / 48_000 - 100, "{microseconds}");
}

#[test]
fn saves_outlive_the_run_and_travel() {
    let (title, scratch) = (title("services/saves"), tempfile::tempdir().unwrap());
    let [here, there, archive] = ["here", "there", "saves.zip"].map(|name| scratch.path().join(name));
    assert_eq!(run_at_home(&title, &here, "write").exits(0).stdout, "ok\n");

    let listed = command(&[&"saves", &"list", &"--json", &"--home", &here]).exits(0).json();
    let names: Vec<_> = listed.as_array().unwrap().iter().map(|save| save["slot"].as_str().unwrap()).collect();
    assert_eq!(names, ["../x", "CON", "Save: Act 1?", "sce_sdmemory"]);
    assert_eq!(listed[0]["title"], "第1章");
    command(&[&"saves", &"export", &archive, &"--home", &here]).exits(0);
    command(&[&"saves", &"import", &archive, &"--home", &there]).exits(0);
    command(&[&"saves", &"import", &title.join("eboot.bin"), &"--home", &there]).exits(2).says("is damaged");

    for home in [here, there] {
        assert_eq!(run_at_home(&title, &home, "read").exits(0).stdout, "ok\n");
    }
}

#[test]
fn dates_add_ons_and_chunks() {
    let (title, home) = (title("services/content"), tempfile::tempdir().unwrap());
    let add_on = home.path().join("addons/PPSA00001/UP0000-PPSA00001_00-EXTRALEVELS00001");
    fs::create_dir_all(&add_on).and_then(|()| fs::write(add_on.join("level"), "")).unwrap();
    fs::write(title.join("sce_sys/param.json"), r#"{"titleId": "PPSA00001", "userDefinedParam2": 42}"#).unwrap();
    fs::write(title.join("playgo-chunkdefs.xml"), r#"<chunks><chunk id="0"/><chunk label="b" id="7"/></chunks>"#)
        .unwrap();
    assert_eq!(run_at_home(&title, home.path(), "").exits(0).stdout, "ok\n");
}

#[test]
fn threads_talk_through_sockets_and_the_network_is_down() {
    passes("services/network");
}

#[test]
fn headless_dialogs_finish_by_themselves() {
    assert_eq!(run(title("services/dialogs"), &[]).exits(0).stdout, "button 2, slot \"\", text of 2 ending in 672c\n");
}

#[test]
fn a_trophy_stays_unlocked() {
    let (title, home) = (title("services/trophies"), tempfile::tempdir().unwrap());
    assert_eq!([(); 2].map(|()| run_at_home(&title, home.path(), "").exits(0).stdout), ["0 1\n", "1 1\n"]);
}

/// ImageMagick writes each kind of PNG, and says what its pixels are.
#[test]
fn pictures_decode_as_imagemagick_reads_them() {
    let title = title("services/pictures");
    let magick =
        |arguments: &str| finish(Command::new("convert").current_dir(&title).args(arguments.split(' '))).exits(0);
    let with_alpha = "( +clone -colorspace gray ) -compose copy_opacity -composite";
    for kind in [
        "PNG24:a.png".into(),
        "-interlace PNG PNG48:a.png".into(),
        "-transparent white PNG8:a.png".into(),
        "-monochrome -interlace PNG a.png".into(),
        format!("{with_alpha} PNG32:a.png"),
        format!("{with_alpha} -colorspace gray a.png"),
    ] {
        magick(&format!("rose: {kind}"));
        magick("a.png -depth 8 RGBA:a.rgba");
        assert_eq!(run(&title, &[]).exits(0).stdout, "70 46\n", "{kind}");
    }
}
