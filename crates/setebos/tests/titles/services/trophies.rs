//! Trophies, with the title's package and without.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::run_at_home;
use crate::harness::title;

#[test]
fn a_trophy_stays_unlocked() {
    let (title, home) = (title("services/trophies"), tempfile::tempdir().unwrap());
    assert_eq!([(); 2].map(|()| run_at_home(&title, home.path(), "").exits(0).stdout), ["0 1\n", "1 1\n"]);
}

pub fn package(path: &Path, files: &[(&str, String)]) {
    let mut bytes = [&[0; 0x10][..], &(files.len() as u32).to_be_bytes(), &0x40_u32.to_be_bytes(), &[0; 0x48]].concat();
    let mut offset = bytes.len() + files.len() * 0x40;
    for (name, text) in files {
        bytes.extend(
            format!("{name:\0<32}").bytes().chain([offset, text.len(), 0, 0].into_iter().flat_map(usize::to_be_bytes)),
        );
        offset += text.len();
    }
    bytes.extend(files.iter().flat_map(|(_, text)| text.bytes()));
    fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, bytes)).unwrap();
}

#[test]
fn statistics_add_up_to_trophies() {
    let (title, home) = (title("services/earning"), tempfile::tempdir().unwrap());
    let condition = json!({"udsStatId": "9", "comparator": "ge", "targetValue": "5", "progressive": true});
    let trophies = json!({"trophies": [
        {"id": "0000", "grade": "P"},
        {"id": "0001", "grade": "G", "platinumTrophyId": "0000", "unlockCondition": condition},
        {"id": "0002", "grade": "S", "groupId": "001"},
    ]});
    let names = json!([{"id": "0000", "name": "All"}, {"id": "0001", "name": "Gems"}, {"id": "0002", "name": "More"}]);
    let path = title.join("sce_sys/trophy2/trophy00.ucp");
    let files = [
        ("tropconf.json", trophies.to_string()),
        ("tropmeta_en-US.json", json!({"metadata": {"trophyMetadata": names}}).to_string()),
        ("trop0001.png", "icon".into()),
    ];
    package(&path, &files);
    let rule = json!({"condition": {"eventName": "found"}, "action": {"input": "$.gems", "output": {"statId": 9}}});
    let files = [
        ("stats_definition.json", json!({"statDefinitionArray": [{"statId": 9, "aggregation": "sum"}]}).to_string()),
        ("stats_extraction.json", json!({"statsExtractionRuleArray": [rule]}).to_string()),
    ];
    package(&title.join("sce_sys/uds/uds00.ucp"), &files);

    let play = || run_at_home(&title, home.path(), "").exits(0).stdout;
    assert_eq!(play(), "All 0 0/0\nGems 0 3/5\nMore 0 0/0\n0% icon\n");
    assert_eq!(play(), "unlocked 1\nunlocked 0\nAll 1 0/0\nGems 1 6/5\nMore 0 0/0\n75% icon\n");
    fs::write(&path, &fs::read(&path).unwrap()[..0x70]).unwrap();
    assert_eq!(play(), "0% \n");
}
