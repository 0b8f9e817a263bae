//! The services, from guest code.

mod formats;
mod saves;
pub mod trophies;

use std::fs;
use std::path::Path;

use crate::harness::{Finished, finish, passes, run, setebos, title};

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
fn absent_devices_say_so() {
    passes("services/absent");
}

#[test]
fn headless_dialogs_finish_by_themselves() {
    assert_eq!(run(title("services/dialogs"), &[]).exits(0).stdout, "button 2, slot \"\", text of 2 ending in 672c\n");
}

#[test]
fn settings_and_an_update_reach_the_title() {
    let (built, scratch) = (title("services/console"), tempfile::tempdir().unwrap());
    let [game, update, home] = ["game", "game-update", "home"].map(|name| scratch.path().join(name));
    let put = |folder: &Path, name: &str, text: &str| {
        fs::create_dir_all(folder.join(name).parent().unwrap())
            .and_then(|()| fs::write(folder.join(name), text))
            .unwrap();
    };
    put(&game, "edition", "first");
    put(&game, "sce_sys/param.json", r#"{"titleId": "PPSA00001", "sdkVersion": "0x0400000000000000"}"#);
    fs::copy(built.join("eboot.bin"), game.join("eboot.bin")).unwrap();
    let with = |settings: &str| {
        put(&home, "settings.toml", &format!("[console]\nutc_offset_minutes = 330\n{settings}"));
        run_at_home(&game, &home, "")
    };
    assert_eq!(
        with("users = ['Ana', 'Bjørn']\nlanguage = 'de'").exits(0).stdout,
        "Ana, Bjørn, language 4, zone 330, first\n"
    );
    assert_eq!(with("language = 'uk'").exits(0).stdout, "Player, language 1, zone 330, first\n");
    assert!(with("language = ").exits(0).says("settings.toml is ignored").stdout.starts_with("Player, language 1"));

    put(&update, "edition", "second");
    put(&update, "sce_sys/param.json", r#"{"titleId": "PPSA00001", "sdkVersion": "0x0500000000000000"}"#);
    assert_eq!(with("language = 'uk'").exits(0).stdout, "Player, language 30, zone 330, second\n");
    put(&update, "sce_sys/param.json", r#"{"titleId": "PPSA00002"}"#);
    with("").exits(2).says("PPSA00002");
}
