//! Doom, which we did not write: every frame against a native build's, a saved game, and a key press in a window.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use setebos_guest::ports::doom;
use sha2::{Digest, Sha256};

use crate::desktop::{Desktop, Running};
use crate::harness::{Finished, finish, folder, run, setebos};

const TIMEDEMO: [&str; 5] = ["-timedemo", "demo1", "-nogui", "-mb", "16"];
/// Doom ends a timedemo as it would an error.
const TIMEDEMO_STATUS: i32 = 255;

pub static TITLE: LazyLock<PathBuf> = LazyLock::new(|| doom::title(&folder("doom")).map(|_| folder("doom")).unwrap());

/// What `--frame-hashes` must write.
static NATIVE_HASHES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut twin = Command::new(doom::native(&folder("doom-native")).unwrap());
    let scratch = tempfile::tempdir_in(folder("doom-native")).unwrap();
    twin.current_dir(&scratch).arg("-iwad").arg(doom::wad().unwrap()).args(TIMEDEMO).args(["-frames", "frames"]);
    finish(&mut twin).exits(TIMEDEMO_STATUS);
    let hex = |frame| Sha256::digest(frame).iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let frames = fs::read(scratch.path().join("frames")).unwrap();
    let frames = frames.chunks(doom::RESOLUTION.0 * doom::RESOLUTION.1 * 4);
    frames.enumerate().map(|(number, frame)| format!("{number} {}", hex(frame))).collect()
});

fn timedemo_matches_native(more: &[&str]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let options = ["--unthrottled", "--frame-hashes", file.path().to_str().unwrap(), "--", "-nosound"];
    let finished = run(&*TITLE, &[&options[..], &TIMEDEMO, more].concat()).exits(TIMEDEMO_STATUS).says("gametics");
    assert!(!finished.stderr.to_lowercase().contains("warn"), "{}", finished.stderr);
    let hashes = fs::read_to_string(file.path()).unwrap();
    assert_eq!(hashes.lines().zip(&*NATIVE_HASHES).find(|(ours, native)| ours != native), None);
    assert_eq!((hashes.lines().count(), NATIVE_HASHES.len()), (1570, 1570));
}

#[test]
fn frames_drawn_through_agc_match_native() {
    timedemo_matches_native(&[]);
}

#[test]
fn frames_drawn_by_the_cpu_match_native() {
    timedemo_matches_native(&["-cpu"]);
}

/// Taps a button every ten frames, once the opening wipe is over.
fn play(home: &Path, buttons: &[&str], arguments: &[&str]) -> Finished {
    let tap = |(index, button)| {
        let frame = 60 + 10 * index;
        format!(
            "{{\"frame\":{frame},\"pad\":{{\"buttons\":\"{button}\"}}}}\n{{\"frame\":{},\"pad\":{{}}}}\n",
            frame + 5
        )
    };
    let taps: String = buttons.iter().enumerate().map(tap).collect();
    fs::write(home.join("input"), format!("{{\"format\":\"setebos-input\",\"version\":1}}\n{taps}")).unwrap();
    let mut command = setebos();
    command.current_dir(home).arg("run").arg(&*TITLE).args(["--headless", "--home", ".", "--input", "input"]);
    command.args(["--audio-out", "sound.wav", "--frames", &(90 + 10 * buttons.len()).to_string(), "--"]);
    finish(command.args(arguments)).exits(0)
}

#[test]
fn a_saved_game_loads_in_a_new_run() {
    let home = tempfile::tempdir().unwrap();
    play(home.path(), &["R2", "OPTIONS", "DOWN", "DOWN", "DOWN", "CROSS", "CROSS", "CROSS"], &["-warp", "2", "3"]);
    let mut sound = hound::WavReader::open(home.path().join("sound.wav")).unwrap().into_samples::<i16>();
    assert!(sound.any(|sample| sample.unwrap() > 2000), "the pistol is silent");

    let loaded = play(home.path(), &["OPTIONS", "DOWN", "DOWN", "CROSS", "CROSS"], &[]);
    assert!(loaded.stdout.contains("Playing episode 2, map 3"), "{}", loaded.stdout);
}

#[test]
fn a_key_press_starts_a_game_in_a_window() {
    let desktop = Desktop::start(1280, 720);
    let home = tempfile::tempdir().unwrap();
    let [out, err] = ["out", "err"].map(|name| home.path().join(name));
    let mut game = desktop.setebos();
    game.arg("run").arg(&*TITLE).arg("--home").arg(home.path());
    let mut game =
        Running(game.stdout(fs::File::create(&out).unwrap()).stderr(fs::File::create(&err).unwrap()).spawn().unwrap());

    // Enter opens the menu, and then takes the first game, the first episode and the usual skill.
    let start = Instant::now();
    while !fs::read_to_string(&out).unwrap().contains("Playing episode 1, map 1") {
        let is_running = game.0.try_wait().unwrap().is_none() && start.elapsed() < Duration::from_secs(300);
        assert!(is_running, "{}", fs::read_to_string(&err).unwrap());
        desktop.run("xdotool", &["mousemove", "640", "360", "key", "Return", "sleep", "0.3"]);
    }
    let colours = desktop.run("import", &["-window", "root", "-format", "%k", "info:"]);
    assert!(colours.trim().parse::<u32>().unwrap() > 20, "the window is blank");
    assert!(fs::read_to_string(&err).unwrap().contains("there is no sound device"));
}
