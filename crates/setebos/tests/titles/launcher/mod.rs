//! The launcher on a desktop, worked as a player would work it.

pub mod collection;
mod tour;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use setebos_saves::Store;

use self::collection::put;
use crate::desktop::{Desktop, Launcher, appears, eventually, texts};
use crate::harness::{finish, folder, wine};

fn start<'a>(desktop: &'a Desktop, account: &Path) -> Launcher<'a> {
    Launcher::start(desktop, &mut Launcher::command(desktop, account))
}

/// A file of the current version of the save with this name.
fn saved(home: &Path, slot: &str, file: &str) -> Option<PathBuf> {
    let slot = Store::new(home.join("saves")).slots().ok()?.into_iter().find(|it| it.id.name == slot.as_bytes())?;
    Some(slot.current().ok()??.files().join(file)).filter(|path| path.exists())
}

#[test]
fn a_pad_alone_adds_doom_changes_a_binding_plays_quits_and_finds_the_save() {
    let (desktop, account) = (Desktop::managed(), tempfile::tempdir().unwrap());
    let (game, home) = (account.path().join("Mes jeux à moi/Doom"), account.path().join("home"));
    for file in ["eboot.bin", "freedoom1.wad", "sce_sys/param.json"] {
        put(&game.join(file), fs::read(crate::doom::TITLE.join(file)).unwrap());
    }
    let mut launcher = start(&desktop, account.path());
    launcher.plug();
    launcher.shows("Welcome").shows("the demo draws").offers("play-demo");
    launcher.choose("add-games").choose("item/Mes jeux à moi").offers("item/Doom").choose("add-folder");
    launcher.shows("Added 1 game").turn_to(3, "pad-test").choose("pad/cross").shows("Press a button");
    launcher.pads.tap("triangle");
    appears(&home.join("settings.toml"), r#"cross = ["Return", "Space", "pad:triangle"]"#);

    launcher.offers("pad-test").choose("pad-test").choose("pad-try/0");
    ["0 effect 08", "0 rumble 200 0", "0 light", "0 rumble 0 0"].into_iter().for_each(|it| launcher.pads.hears(it));
    launcher.choose("hint-back").offers("profile-new").turn_to(-3, "/Doom").choose("/Doom");
    launcher.shows("has every system function").choose("play").shows("Doom is running");

    // Triangle now does what Cross did: it takes the menu's choices.
    let (mut pad, log) = (desktop.pads(), home.join("logs/last-game.log"));
    pad.send("0 plug dualsense");
    let mut tap = |part| (pad.tap(part), std::thread::sleep(Duration::from_millis(300))).0;
    appears(&log, "I_InitGraphics");
    eventually("a level", || (tap("triangle"), fs::read_to_string(&log).unwrap().find("Playing episode 1")).1);
    ["options", "down", "down", "down"].into_iter().for_each(&mut tap);
    eventually("a saved game", || (tap("triangle"), saved(&home, "games", ".savegame/doomsav0.dsg")).1);
    ["ps", "up", "cross"].into_iter().for_each(&mut tap);

    launcher.waits("the game's end", |screen| !texts(screen, "texts").any(|text| text == "Doom is running"));
    launcher.shows("Today, ").settle().go_to("game-saves").turn_to(1, "/games").shows("Saved games").shows("Doom");
    let library: serde_json::Value = serde_json::from_slice(&fs::read(home.join("library.json")).unwrap()).unwrap();
    assert!(
        (1..=launcher.first_frame.elapsed().as_secs())
            .contains(&library["games"][1]["seconds_played"].as_u64().unwrap())
    );
    drop(launcher);
    start(&desktop, account.path()).offers("/Mes jeux à moi/Doom").shows("Today · ");
}

#[test]
fn games_are_dropped_searched_sorted_and_removed_and_damage_spoils_nothing() {
    let (desktop, account) = (Desktop::start(1280, 800), tempfile::tempdir().unwrap());
    let (games, home) = (account.path().join("My games"), account.path().join("home"));
    collection::games(&games);
    put(&games.join("Dunes/sce_sys/icon0.png"), b"\x89PNG\r\n\x1a\n and no more");
    put(&games.join("Ember/sce_sys/param.json"), "{");
    put(&home.join("settings.toml"), "# mine\n[sound]\nvolume = 900");
    collection::save(&home, 0, "auto", "Chapter 1", &[("data", "one")]);
    let dropper = folder("launcher-title").join("drop");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/titles/launcher/drop.c");
    finish(Command::new("cc").arg(source).args(["-lX11", "-o"]).arg(&dropper)).exits(0);

    let mut launcher = start(&desktop, account.path());
    let uri = format!("file://{}\r\n", games.display()).replace(' ', "%20");
    if wine().is_some() {
        launcher.choose("add-games").choose("item/My games").offers("item/Dunes").choose("add-folder");
    } else {
        desktop.run(&dropper, &[&launcher.window, &uri]);
    }
    launcher
        .shows("12 games")
        .shows("Damaged cover")
        .shows("Damaged param.json")
        .shows("line 3: it must be from 0 to 100");
    drop(launcher);

    fs::rename(games.join("Frost"), account.path().join("unplugged")).unwrap();
    let mut launcher = start(&desktop, account.path());
    launcher.shows("Frostline").shows("Not found").shows("Damaged cover").settle();
    desktop.screenshot(&folder("launcher-pages").join("en-damage.png"));
    launcher.click("settings-afresh").shows("settings.damaged.toml").click("close");
    assert_eq!(fs::read_to_string(home.join("settings.damaged.toml")).unwrap(), "# mine\n[sound]\nvolume = 900");
    launcher.click("sort").click("option/1").shows("Sort: Name");
    let screen = launcher.screen();
    let names =
        Vec::from_iter(texts(&screen, "texts").filter(|it| ["Dune Rally", "Étoile filante", "Frostline"].contains(it)));
    assert_eq!(names, ["Dune Rally", "Étoile filante", "Frostline"]);

    launcher.key("ctrl+f").waits("the search", |screen| screen["focus"] == "search");
    launcher.settle();
    desktop.run("xdotool", &["type", "hafen"]);
    launcher.shows("1 game").shows("Harbour Lights").click("/Harbour").click("remove").shows("stay where they are");
    launcher.click("remove").shows("No game matches").key("Escape").shows("11 games");
    assert!(games.join("Harbour/eboot.bin").exists() && saved(&home, "auto", "data").is_some());
}

#[test]
fn a_crash_is_explained_and_reported_without_names_or_paths() {
    let (desktop, account) = (Desktop::start(1280, 800), tempfile::tempdir().unwrap());
    let (games, home) = (account.path().join("Private games"), account.path().join("home"));
    collection::games(&games);
    collection::history(&home, &games);
    put(&games.join("Harbour/sce_sys/param.json"), "{");
    put(&home.join("settings.toml"), "console.users = ['Zoë']");
    let mut launcher = start(&desktop, account.path());
    launcher.choose("/Harbour").shows("lacks 1 system function").shows("Damaged param.json");
    launcher.choose("play").shows("The game crashed");
    desktop.focus("Setebos");
    launcher.choose("save-report").shows("The report is ready");

    let log = fs::read_to_string(home.join("logs/last-game.log")).unwrap();
    let report =
        fs::read_to_string(fs::read_dir(home.join("reports")).unwrap().next().unwrap().unwrap().path()).unwrap();
    for private in ["Zoë", "Private games", account.path().file_name().unwrap().to_str().unwrap()] {
        assert!(log.contains(private) && !report.contains(private), "{private}: {report}");
    }
    assert!(
        ["Hello, <user>", "the title faulted", "<path>/param.json", "processor"].iter().all(|it| report.contains(it))
    );
}

#[test]
fn refusals_are_put_in_plain_words_and_a_game_can_be_stopped() {
    let (desktop, account) = (Desktop::start(1280, 800), tempfile::tempdir().unwrap());
    let (games, home) = (account.path().join("Games"), account.path().join("home"));
    collection::games(&games);
    collection::history(&home, &games);
    put(&games.join("Harbour/eboot.bin"), [b"\x7fCNT".as_slice(), &[0; 4096]].concat());
    put(&games.join("Dunes/eboot.bin"), include_bytes!("../../../demo.bin"));
    put(&home.join("settings.toml"), "games.TEST00005.graphics.gpu = 'Voodoo'\nwindow.size = [320, 180]");
    let mut launcher = start(&desktop, account.path());
    launcher.click("/Harbour").shows("This is a package file").click("tab-library").click("/Dunes").click("play");
    launcher.shows("No graphics card could be used").click("close").click("game-settings").click("settings-reset");
    launcher.click("tab-library").click("/Dunes").click("play");
    desktop.focus("Dune Rally");
    launcher.click("playing-stop").waits("its end", |screen| !texts(screen, "texts").any(|it| it.contains("running")));
    assert!(!texts(&launcher.settle().screen(), "texts").any(|text| text.contains("has stopped")));
    assert!(!desktop.run("xdotool", &["search", "--name", ".", "getwindowname", "%@"]).contains("Dune Rally"));
}

#[test]
fn the_keyboard_alone_restores_exports_and_imports_saves_and_changes_settings() {
    let (desktop, account) = (Desktop::start(1280, 800), tempfile::tempdir().unwrap());
    let home = account.path().join("home");
    collection::history(&home, account.path());
    put(&home.join("settings.toml"), "# mine\nodd = true\n");
    let data = || saved(&home, "auto", "data").and_then(|path| fs::read_to_string(path).ok());
    let mut launcher = start(&desktop, account.path());
    launcher.turn_to(1, "/auto").choose("export/TEST00000").choose("export-here").shows("The saves are exported");
    launcher.back_to("import").choose("/auto").choose("option/0").choose("restore").shows("Chapter 2");
    assert_eq!(data().unwrap(), "two");

    let archive = fs::read_dir(account.path()).unwrap().flatten().find(|it| it.path().extension().is_some()).unwrap();
    launcher.choose("import").choose(&format!("item/{}", archive.file_name().display())).shows("Imported 2 saves");
    assert_eq!(data().unwrap(), "three");

    launcher.turn_to(2, "profile-new").choose("profile-new").offers("text").settle();
    desktop.run("xdotool", &["type", "Left hand"]);
    launcher
        .key("Return")
        .offers("profile-delete")
        .choose("keys/cross")
        .shows("Press a key")
        .key("Escape")
        .offers("profile-new");
    launcher.turn_to(1, "sound.volume").go_to("sound.volume").key("Left").shows("95%");
    launcher.choose("launcher.language").choose("option/4").shows("Русский (машинный перевод)");
    let settings = fs::read_to_string(home.join("settings.toml")).unwrap();
    let expected =
        ["# mine\nodd = true", "profile = \"Left hand\"", "cross = [\"pad:cross\", \"Escape\"]", "volume = 95"];
    assert!(expected.iter().all(|it| settings.contains(it)), "{settings}");
}
