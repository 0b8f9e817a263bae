//! The manual's table of libraries.

use std::collections::BTreeMap;
use std::fs;

use crate::harness::command;

const INTRODUCTION: &str = "# Libraries

How many functions each system library has. A `full` one does what it should. An `offline` one answers as a console
without the network or device that it needs. A `partial` one lacks something, which `setebos module exports` names.
`BLESS=1 cargo test -p setebos --test titles libraries` writes this page.

| Library | Full | Offline | Partial |
|---|---|---|---|
";

#[test]
fn the_table_is_that_of_the_exports() {
    let (exports, mut counts) = (command(&[&"module", &"exports", &"--json"]).exits(0).json(), BTreeMap::new());
    for export in exports.as_array().unwrap() {
        let kind = ["full", "offline", "partial"].iter().position(|&kind| export["kind"] == kind).unwrap();
        counts.entry(export["library"].as_str().unwrap()).or_insert([0; 3])[kind] += 1;
    }
    let rows =
        counts.iter().map(|(name, [full, offline, partial])| format!("| {name} | {full} | {offline} | {partial} |\n"));
    let (page, path) = (
        INTRODUCTION.to_owned() + &String::from_iter(rows),
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/libraries.md"),
    );
    if std::env::var_os("BLESS").is_some() {
        fs::write(path, &page).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap().replace('\r', "") == page, "{path} is out of date");
}
