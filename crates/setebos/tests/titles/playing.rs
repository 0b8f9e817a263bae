//! A title in a window: pads, the keyboard and the mouse, hotkeys, and the settings that shape them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::desktop::{Desktop, Pads, Running, appears, eventually};
use crate::harness::{command, finish, setebos, title};

/// The report that frees a DualSense's right trigger, and one that makes it a weapon's.
const TRIGGER_OFF: &str = "effect 0400000000000000000005";
const WEAPON: &str = "effect 040000000000000000002504010400";

struct Game {
    process: Running,
    pads: Pads,
    out: PathBuf,
    home: tempfile::TempDir,
}

fn start(desktop: &Desktop, settings: &str, arguments: impl FnOnce(&mut Command) -> &mut Command) -> Game {
    let (home, mut command) = (tempfile::tempdir().unwrap(), desktop.setebos());
    let out = home.path().join("out");
    let file = fs::write(home.path().join("settings.toml"), settings).and_then(|()| fs::File::create(&out)).unwrap();
    arguments(&mut command).arg("--home").arg(home.path()).env("SETEBOS_LOG", "info");
    let process = Running(command.stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap());
    Game { process, pads: desktop.pads(), out, home }
}

impl Game {
    #[track_caller]
    fn answers(&mut self, command: &str, line: &str) {
        self.pads.send(command);
        appears(&self.out, line);
    }

    fn status(&mut self) -> Option<i32> {
        eventually("the game to end", || self.process.0.try_wait().unwrap()).code()
    }
}

#[test]
fn four_pads_come_and_go_and_get_the_titles_feedback() {
    let (desktop, title) = (Desktop::managed(), title("services/players"));
    let settings = "console.users = ['A', 'B', 'C', 'D']\ncontrols.profile = 'mine'\n\
        [profiles.mine]\nrumble = 50\nleft_dead_zone = 50\nbindings.square = ['pad:paddle1', 'P']";
    let mut game = start(&desktop, settings, |it| it.arg("run").arg(&title));
    for (pad, model) in ["dualsense", "edge", "dualshock4", "xbox", "dualsense"].iter().enumerate() {
        game.answers(&format!("{pad} plug {model}"), &format!("{} on buttons 0", pad.min(3)));
    }
    game.answers("3 left_stick_left 0.75", "3 on buttons 0 sticks 64 128");
    game.answers("2 r2 1", "2 on buttons 200 sticks 128 128 r2 255");
    game.answers("1 paddle1 1", "1 on buttons 8000");
    game.answers("0 touch 0 0.5 0.5", "0 on buttons 0 sticks 128 128 r2 0 touch 959");
    game.answers("0 gyro 0 1.5 0", "gyro 1.5");

    game.pads.send("1 paddle1 0");
    for player in [0, 1] {
        game.pads.send(&format!("{player} cross 1"));
        for feedback in [format!("rumble 100 {}", 5 * player), format!("light 1 2 {player}"), WEAPON.into()] {
            game.pads.hears(&format!("{player} {feedback}"));
        }
    }
    // The fifth pad takes the seat that is given up, with all that the title has asked of it.
    game.pads.send("1 unplug");
    ["4 light 1 2 1", &format!("4 {WEAPON}")].into_iter().for_each(|feedback| game.pads.hears(feedback));
    game.answers("4 unplug", "1 off");
    game.pads.send("0 cross 0");

    // The keyboard and, once a click has captured it, the mouse add to the first pad.
    desktop.focus("test");
    desktop.run("xdotool", &["key", "p", "mousemove", "600", "300", "click", "1"]);
    appears(&game.out, "0 on buttons 8000");
    appears(&game.out, "free the mouse");
    desktop.run("xdotool", &["click", "1"]);
    appears(&game.out, "0 on buttons 200");
    eventually("the mouse to push a stick", || {
        desktop.run("xdotool", &["mousemove_relative", "200", "0"]);
        fs::read_to_string(&game.out).unwrap().contains("0 on buttons 0 sticks 128 255").then_some(())
    });

    game.pads.send("0 options 1");
    ["0 rumble 0 0", &format!("0 {TRIGGER_OFF}")].into_iter().for_each(|feedback| game.pads.hears(feedback));
    assert_eq!(game.status(), Some(0));
}

#[test]
fn a_title_can_have_the_keyboard_and_the_mouse_as_themselves() {
    let (desktop, title) = (Desktop::managed(), title("services/peripherals"));
    let game = start(&desktop, "profiles.default.devices = 'usb'", |it| it.arg("run").arg(&title));
    appears(&game.out, "keyboard connected 1");
    desktop.focus("test");
    desktop.run("xdotool", &["key", "shift+a", "mousemove", "600", "300", "click", "1"]);
    appears(&game.out, "keyboard 101 usage 4 character 41 status 203");
    appears(&game.out, "keyboard 102 usage 4");
    appears(&game.out, "free the mouse");
    desktop.run("xdotool", &["mousemove_relative", "30", "7", "click", "4", "click", "3"]);
    ["buttons 0 wheel 1", "mouse at 30 7 buttons 2"].into_iter().for_each(|line| appears(&game.out, line));
}

fn only_file(folder: &Path) -> PathBuf {
    let files = Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
    assert_eq!(files.len(), 1);
    files[0].clone()
}

#[test]
fn hotkeys_pause_and_save_pictures_and_frames() {
    let (desktop, hashes) = (Desktop::managed(), tempfile::NamedTempFile::new().unwrap());
    let settings =
        "launcher.language = 'de'\nwindow.size = [800, 450]\ngraphics.resolution = 50\nsound.enabled = false";
    let mut game = start(&desktop, settings, |it| it.arg("demo").arg("--frame-hashes").arg(hashes.path()));
    let frames = || fs::read_to_string(&hashes).unwrap().lines().count();
    let window = desktop.focus("Setebos demo");
    assert!(desktop.run("xdotool", &["getwindowgeometry", &window]).contains("800x450"));

    desktop.run("xdotool", &["key", "F9"]);
    appears(&game.out, "Bild im Ordner captures gespeichert");
    let capture = only_file(&game.home.path().join("captures"));
    assert!(command(&[&"gpu", &"dump", &capture]).exits(0).stdout.contains("DRAW"));

    desktop.run("xdotool", &["key", "F11"]);
    eventually("full screen", || desktop.run("xdotool", &["getwindowgeometry", &window]).find("1400x900"));
    let shots = crate::harness::folder("launcher-pages");
    desktop.run("xdotool", &["key", "F10", "key", "F8"]);
    let paused_at = eventually("the demo to stop", || {
        let before = frames();
        std::thread::sleep(Duration::from_secs(2));
        (frames() == before).then_some(before)
    });
    desktop.screenshot(&shots.join("de-paused.png"));
    desktop.run("xdotool", &["key", "Return"]);
    eventually("the demo to go on", || (frames() > paused_at + 5).then_some(()));

    // A pad alone can quit: Quit is the menu's last choice.
    game.pads.send("0 plug dualshock4");
    ["ps", "up", "cross"].into_iter().for_each(|part| game.pads.tap(part));
    assert_eq!(game.status(), Some(0));
    assert!(!fs::read_to_string(&game.out).unwrap().contains("WARN"), "{}", fs::read_to_string(&game.out).unwrap());
}

#[test]
fn a_screenshot_has_the_internal_resolution() {
    let desktop = Desktop::managed();
    let game = start(&desktop, "graphics.resolution = 50", |it| it.arg("demo"));
    desktop.focus("Setebos demo");
    desktop.run("xdotool", &["key", "F12"]);
    appears(&game.out, "Screenshot saved");
    let picture = only_file(&game.home.path().join("screenshots"));
    let facts = desktop.run("identify", &["-format", "%w %k", picture.to_str().unwrap()]);
    let (width, colours) = facts.split_once(' ').unwrap();
    assert!(width == "640" && colours.parse::<u32>().unwrap() > 1000, "{facts}");
}

#[test]
fn the_doctor_finds_a_gpu_that_works_and_names_one_that_is_missing() {
    let home = tempfile::tempdir().unwrap();
    let doctor = || finish(setebos().args(["doctor", "--json", "--home"]).arg(home.path()));
    let verdict = |findings: &serde_json::Value, topic: &str| {
        findings.as_array().unwrap().iter().find(|it| it["topic"] == topic).unwrap()["verdict"].clone()
    };
    let findings = doctor().exits(0).json();
    assert_eq!(["processor", "graphics", "codecs", "fonts"].map(|topic| verdict(&findings, topic)), ["good"; 4]);

    fs::write(home.path().join("settings.toml"), "graphics.gpu = 'Voodoo'").unwrap();
    let findings = doctor().exits(1).json();
    assert_eq!(["compute", "graphics"].map(|topic| verdict(&findings, topic)), ["failed"; 2]);
    finish(setebos().args(["demo", "--headless", "--home"]).arg(home.path())).exits(2).says("was asked for");
}
