//! Saves, from guest code.

use super::run_at_home;
use crate::harness::{command, title};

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

/// The disk fills at each call that takes space, in turn, until there is room for them all.
#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_leaves_the_old_save_or_the_new() {
    use crate::harness::{finish, setebos, source};

    let (title, scratch) = (title("services/careless"), tempfile::tempdir().unwrap());
    let [home, library] = ["home", "full_disk.so"].map(|name| scratch.path().canonicalize().unwrap().join(name));
    let mut compiler = std::process::Command::new("cc");
    finish(compiler.args(["-shared", "-fPIC", "-o"]).arg(&library).arg(source("services/full_disk.c"))).exits(0);
    let saved = || run_at_home(&title, &home, "read").exits(0).stdout.parse::<u32>().unwrap();
    run_at_home(&title, &home, "write").exits(0);
    for room in 0..100 {
        let (before, mut command) = (saved(), setebos());
        command.env("LD_PRELOAD", &library).env("DISK", home.join("saves")).env("ROOM", room.to_string());
        let finished =
            finish(command.arg("run").arg(&title).arg("--home").arg(&home).args(["--headless", "--", "write"]));
        if finished.status == Some(0) {
            return assert!(saved() == before + 1 && room > 5, "room for {room} calls");
        }
        finished.exits(3);
        assert!([before, before + 1].contains(&saved()));
    }
    panic!("it never saved");
}
