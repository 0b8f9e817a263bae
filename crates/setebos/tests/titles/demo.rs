//! The built-in title.

use std::fs;
use std::path::Path;

use crate::harness::{Build, build, finish, setebos};

#[test]
fn the_built_in_copy_is_what_its_sources_give() {
    let fresh = build("built-in", &Build::demo().unwrap()).join("eboot.bin");
    let kept = Path::new(env!("CARGO_MANIFEST_DIR")).join("demo.bin");
    assert!(fs::read(&fresh).unwrap() == fs::read(&kept).unwrap(), "copy {} to {}", fresh.display(), kept.display());
}

#[test]
fn it_runs_anywhere_with_no_tools() {
    let folder = tempfile::tempdir().unwrap();
    let options = ["demo", "--headless", "--home", "home", "--frames", "3", "--frame-hashes", "hashes"];
    finish(setebos().current_dir(&folder).env("PATH", "").args(options)).exits(0);
    let hashes = fs::read_to_string(folder.path().join("hashes")).unwrap();
    let pictures: std::collections::BTreeSet<_> = hashes.lines().filter_map(|line| line.split(' ').nth(1)).collect();
    assert_eq!(pictures.len(), 3, "{hashes}");
}

#[test]
fn without_a_display_or_a_vulkan_driver_it_says_what_to_do() {
    let home = tempfile::tempdir().unwrap();
    let demo = |options: &[&str], variable: &str, value: &str| {
        let mut command = setebos();
        command.args(["demo", "--frames", "1", "--home"]).arg(home.path()).args(options).env(variable, value);
        finish(command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY")).exits(2)
    };
    demo(&[], "XDG_RUNTIME_DIR", "/absent").says("there is no display").says("--headless");
    // "Install" may start a sentence or not.
    demo(&["--headless"], "VK_DRIVER_FILES", "/absent").says("Vulkan").says("nstall");
}

#[test]
fn a_captured_frame_replays_without_the_title() {
    let folder = tempfile::tempdir().unwrap();
    let run =
        |words: &str| finish(setebos().current_dir(&folder).env("SETEBOS_VULKAN_VALIDATE", "1").args(words.split(' ')));
    run("demo --headless --home home --frames 3 --capture frame.json --capture-frame 2").exits(0);
    run("gpu run --out out frame.json").exits(0);
    let picture = fs::read(folder.path().join("out/frame.0.bin")).unwrap();
    assert!(picture.chunks(4).collect::<std::collections::BTreeSet<_>>().len() > 20, "the frame has many colours");

    run("gpu run --out out --stop-at-draw 0 frame.json").exits(0);
    assert!(fs::read(folder.path().join("out/frame.color0.png")).unwrap().starts_with(b"\x89PNG"));
    run("gpu run --out out --stop-at-draw 9999 frame.json").exits(1).says("the job ends before draw 9999");
    run("demo --headless --home home --frames 1 --capture late.json --capture-frame 99")
        .exits(2)
        .says("before frame 99");
}
