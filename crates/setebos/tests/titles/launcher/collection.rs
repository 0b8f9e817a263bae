//! A player's games, saves and trophies, all made up.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use serde_json::json;
use setebos_saves::{SlotId, Store};

use crate::harness::{build, folder, magick, recipe};
use crate::services::trophies::package;

/// A folder, names by language, and the colours of a cover's sky and land.
type Game = (&'static str, &'static [(&'static str, &'static str)], [&'static str; 3]);

const GAMES: [Game; 11] = [
    (
        "Harbour",
        &[("en-US", "Harbour Lights"), ("de-DE", "Hafenlichter"), ("fr-FR", "Feux du port"), ("ru-RU", "Огни гавани")],
        ["#1b2a6b", "#ff9a5a", "#10142e"],
    ),
    ("Étoile à 100%", &[("fr-FR", "Étoile filante")], ["#12063a", "#b04ae0", "#0a0420"]),
    ("jp", &[("ja-JP", "星の旅人")], ["#ff6f91", "#ffe3a3", "#6b2450"]),
    ("zh", &[("zh-Hans", "山海之间")], ["#2b8a8a", "#e8f7d0", "#0f3d3e"]),
    ("ko", &[("ko-KR", "달빛 정원")], ["#04142e", "#3f7fd0", "#020a18"]),
    ("Dunes", &[("en-US", "Dune Rally")], ["#3aa0e8", "#ffe9b0", "#b8642a"]),
    ("Ember", &[("en-US", "Ember Peak")], ["#2a0505", "#ff5a1f", "#140202"]),
    ("Frost", &[("en-US", "Frostline")], ["#5a86c8", "#f0f8ff", "#27406b"]),
    ("Moss", &[("en-US", "Mosswood")], ["#0e3b2a", "#c4e86b", "#061f15"]),
    ("Night", &[("en-US", "Night Shift")], ["#000000", "#e0307a", "#12030c"]),
    ("Tide", &[("en-US", "Low Tide")], ["#ffb35a", "#fff2d0", "#1f6f8b"]),
];

/// A title that faults, and that imports what nobody provides.
pub static EXECUTABLE: LazyLock<Vec<u8>> =
    LazyLock::new(|| fs::read(build("launcher-title", &recipe("services/doomed")).join("eboot.bin")).unwrap());

static COVERS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let paint = |(index, (_, _, [zenith, horizon, land])): (usize, &Game)| {
        let (x, y) = (120 + index * 97 % 280, 150 + index * 53 % 120);
        let ridge = |base: usize, seed: usize| {
            let peaks = (0..9).map(|step| format!("{},{}", step * 64, base + (step * step * seed + index * 31) % 90));
            format!("polygon\t0,512\t{}\t512,512", Vec::from_iter(peaks).join("\t"))
        };
        let sun = format!("-fill #ffffffd0 -draw circle\t{x},{y}\t{},{y}", x + 40 + index * 7 % 40);
        let hills = format!("-fill {land}90 -draw {} -fill {land} -draw {}", ridge(270, 37), ridge(360, 23));
        magick(
            &folder("launcher-title"),
            &format!("-size 512x512 gradient:{zenith}-{horizon} {sun} {hills} -depth 8 cover.png"),
        );
        fs::read(folder("launcher-title").join("cover.png")).unwrap()
    };
    GAMES.iter().enumerate().map(paint).collect()
});

pub fn put(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, bytes)).unwrap();
}

/// Writes the games into a folder.
pub fn games(root: &Path) {
    for (index, (folder, names, _)) in GAMES.iter().enumerate() {
        let names =
            serde_json::Map::from_iter(names.iter().map(|(tag, name)| (tag.to_string(), json!({"titleName": name}))));
        let (id, version) = (format!("TEST{index:05}"), format!("01.00{}.000", index % 4));
        let param = json!({"titleId": id, "contentVersion": version, "localizedParameters": names});
        put(&root.join(folder).join("eboot.bin"), &*EXECUTABLE);
        put(&root.join(folder).join("sce_sys/param.json"), param.to_string());
        put(&root.join(folder).join("sce_sys/icon0.png"), &COVERS[index]);
    }
    let progress = json!({"udsStatId": "9", "targetValue": "50", "progressive": true});
    let trophies = json!([{"id": 0, "grade": "P"}, {"id": 1, "grade": "B"}, {"id": 2, "grade": "S", "unlockCondition": progress},
        {"id": 3, "grade": "G"}, {"id": 4, "grade": "G", "hidden": true}]);
    let texts = [
        ("Keeper of the coast", "Earn every trophy."),
        ("First light", "Light a lamp."),
        ("Beachcomber", "Find 50 shells."),
        ("Safe home", "Bring the fleet in through a storm."),
        ("The twist", "A secret."),
    ];
    let texts =
        Vec::from_iter((0..).zip(texts).map(|(id, (name, detail))| json!({"id": id, "name": name, "detail": detail})));
    let files = [
        ("tropconf.json", json!({"trophies": trophies}).to_string()),
        ("tropmeta_en-US.json", json!({"metadata": {"trophyMetadata": texts}}).to_string()),
    ];
    package(&root.join("Harbour/sce_sys/trophy2/trophy00.ucp"), &files);
}

/// Commits a version of a save.
pub fn save(home: &Path, game: usize, slot: &str, title: &str, files: &[(&str, &str)]) {
    let id = SlotId { title: format!("TEST{game:05}"), user: 1, name: slot.into() };
    let mut version = Store::new(home.join("saves")).slot(id).lease().unwrap().begin().unwrap();
    version.description.title = title.into();
    files.iter().for_each(|(name, text)| put(&version.files().join(name), text));
    if !slot.starts_with("sce_") {
        put(&version.icon(), &COVERS[game]);
    }
    version.finish().unwrap();
}

/// Saves, trophies, and a library that has the games of a folder and has been played.
pub fn history(home: &Path, root: &Path) {
    save(home, 5, "career", "Career", &[("data", "lap 1")]);
    save(
        home,
        0,
        "sce_trophies",
        "Trophies",
        &[("1", "63900000000000000"), ("3", "63901000000000000"), ("statistic9", "31")],
    );
    save(home, 0, "auto", "Chapter 2", &[("data", "two")]);
    save(home, 0, "auto", "Chapter 3", &[("data", "three")]);
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let entry = |(index, (folder, ..)): (u64, &Game)| {
        let played = (index < 8).then(|| now - index * index * 70_000);
        json!({"path": root.join(folder), "last_played": played, "seconds_played": 46_000 / (index * index + 1)})
    };
    let demo = json!({"path": "", "facts": {"key": "demo"}});
    let games = Vec::from_iter((0..).zip(&GAMES).map(entry).chain([demo]));
    put(&home.join("library.json"), json!({"version": 1, "games": games}).to_string());
}
