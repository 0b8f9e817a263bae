//! Every page in every language. The screenshots go to `target/tmp/titles/launcher-pages`.

use std::fs;

use setebos_emulator::settings::SettingsFile;
use setebos_host::controls::Control;

use super::collection;
use crate::desktop::{Desktop, Launcher, texts};
use crate::harness::folder;

struct Tour<'a> {
    launcher: Launcher<'a>,
    language: &'a str,
    /// The launcher's own texts in this language.
    source: &'a str,
    /// The window's, in pixels.
    width: u32,
}

impl Tour<'_> {
    /// None of the launcher's own texts may be cut short.
    #[track_caller]
    fn look(&mut self, page: &str) {
        let screen = self.launcher.settle().screen();
        self.launcher.desktop.screenshot(&folder("launcher-pages").join(format!("{}-{page}.png", self.language)));
        let cut = Vec::from_iter(texts(&screen, "cut").filter(|text| self.source.contains(&format!("= {text}\n"))));
        assert!(cut.is_empty(), "on {page}, there is no room for {cut:?}");
        let beyond =
            screen["widgets"].as_array().unwrap().iter().find(|it| it[1][2].as_u64() > Some(self.width.into()));
        assert_eq!(beyond, None, "on {page}, a widget leaves the window");
        assert_eq!(texts(&screen, "texts").find(|text| text.contains("widget ID")), None, "on {page}, egui complains");
    }

    fn library(&mut self) {
        self.launcher.offers("/Harbour").shows("星の旅人");
        self.look("library");
        self.launcher.choose("add-games").choose("item/Games").offers("item/Dunes");
        self.look("add");
        self.launcher.back_to("sort").choose("/Harbour").offers("remark/2");
        self.look("game");
        self.launcher.choose("game-settings").choose("graphics.vsync").offers("settings-reset");
        self.look("game-settings");
        self.launcher.back_to("play").choose("remove").offers("cancel");
        self.look("remove");
        self.launcher.back_to("play").choose("play").offers("save-report");
        self.look("failure");
        self.launcher.desktop.focus("Setebos");
        self.launcher.choose("show-log").offers("line/3");
        self.look("log");
    }

    fn saves_and_trophies(&mut self) {
        self.launcher.turn_to(1, "/auto");
        self.look("saves");
        self.launcher.choose("/auto").offers("option/0");
        self.look("restore");
        self.launcher.back_to("import").turn_to(1, "trophies/0");
        self.look("trophy-games");
        self.launcher.choose("trophies/0").shows("31 / 50");
        self.look("trophies");
    }

    fn controls_and_settings(&mut self) {
        self.launcher.turn_to(1, "profile-new");
        self.look("controls");
        self.launcher.choose("pad-test").offers("hint-back");
        ["1 plug edge", "1 square 1", "1 r2 0.4", "1 right_stick_up 1", "1 touch 0 0.3 0.6", "1 gyro 1 -2 0"]
            .into_iter()
            .for_each(|command| self.launcher.pads.send(command));
        self.launcher.shows("DualSense");
        self.look("pads");
        self.launcher.pads.send("1 unplug");
        self.launcher.choose("hint-back").go_to("keys/l2");
        self.look("bindings");
        // It closes by itself after a time, so there is no waiting for it to settle.
        self.launcher.choose("keys/l2").waits("the dialog", |screen| screen["widgets"] == serde_json::json!([]));
        self.launcher.key("v").offers("keys/l2");
        self.launcher.turn_to(1, "launcher.language");
        self.look("settings");
        self.launcher.go_to("console.users");
        self.look("settings-end");
        self.launcher.choose("console.users").offers("option/1");
        self.look("users");
        self.launcher.choose("option/1").offers("done").settle();
        if self.launcher.uses_pad {
            self.launcher.choose("key/1/0")
        } else {
            self.launcher.key("q")
        };
        self.look("entry");
        self.launcher.press("options", "Return").shows("Player, q");
        self.launcher.turn_to(1, "finding/compute");
        self.look("system");
    }
}

/// The desktop's size is in points.
fn tour(language: &str, uses_pad: bool, [width, height]: [u32; 2], scale: u32) {
    let (desktop, account) = (Desktop::start(width * scale, height * scale), tempfile::tempdir().unwrap());
    let (games, home) = (account.path().join("Games"), account.path().join("home"));
    let source = fs::read_to_string(format!("{}/../words/texts/{language}.ftl", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let start = || {
        let mut command = Launcher::command(&desktop, account.path());
        command.env("SDL_VIDEO_X11_SCALING_FACTOR", scale.to_string()).env("LANGUAGE", language);
        let mut launcher = Launcher::start(&desktop, &mut command);
        if uses_pad {
            launcher.plug();
        }
        Tour { launcher, language, source: &source, width: width * scale }
    };
    let mut tour = start();
    tour.launcher.offers("finding/compute");
    tour.look("welcome");
    drop(tour);

    collection::games(&games);
    collection::history(&home, &games);
    let mut tour = start();
    assert_eq!(tour.launcher.screen()["widgets"][0][1][3], 54 * scale, "the tabs are not at the desktop's scale");
    tour.library();
    tour.saves_and_trophies();
    tour.controls_and_settings();
    tour.launcher.choose("quit");
    assert!(tour.launcher.process.0.wait().unwrap().success());

    let file = SettingsFile::open(&home.join("settings.toml"));
    let (all, own) = (file.settings(None), file.settings(Some("TEST00000")));
    assert!(all.graphics.vsync && !own.graphics.vsync && all.console.language.tag().starts_with(language));
    assert_eq!(all.console.users, ["Player", "q"]);
    assert_eq!(all.profile().bindings.of(Control::L2), ["pad:l2", "V"].map(|name| name.parse().unwrap()));
}

#[test]
fn in_english_by_pad() {
    tour("en", true, [1280, 800], 1);
}

#[test]
fn in_russian_by_pad() {
    tour("ru", true, [1280, 800], 1);
}

#[test]
fn in_german_by_keyboard_in_a_small_window() {
    tour("de", false, [1100, 620], 1);
}

#[test]
fn in_french_by_keyboard_at_twice_the_density() {
    tour("fr", false, [1100, 620], 2);
}
