//! The kernel, from guest code. Each program asserts for itself.

use std::fs;

use crate::harness::{finish, folder, passes, run, setebos, title, wine};

#[test]
fn memory() {
    passes("kernel/memory");
}

#[test]
fn threads() {
    assert_eq!(passes("kernel/threads").stdout, "outlived the first thread\n");
}

#[test]
fn locks() {
    passes("kernel/locks");
}

#[test]
fn events_and_time() {
    passes("kernel/events");
}

#[test]
fn exceptions() {
    assert_eq!(passes("kernel/exceptions").stdout, "raw\n");
}

#[test]
fn the_red_zone_the_thread_block_and_partial_unmapping() {
    passes("kernel/hosts");
}

#[test]
fn an_executable_that_reaches_addresses_which_windows_keeps() {
    passes("kernel/vast");
}

#[test]
fn fibers() {
    passes("kernel/fibers");
}

#[test]
fn user_level_threads() {
    passes("kernel/ult");
}

#[test]
fn asynchronous_files_and_mappings() {
    run(title("kernel/asynchronous"), &[]).exits(0).says("AMPR command failed");
}

#[test]
fn files() {
    let scratch = tempfile::tempdir().unwrap();
    // More than the 260 characters that Windows usually allows, and in no one code page.
    let outer = scratch.path().join(["フォルダ папка 🎮 folder"; 14].join("/"));
    let data = outer.join("title/data");
    fs::create_dir_all(&data).unwrap();
    fs::copy(title("kernel/files").join("eboot.bin"), data.with_file_name("eboot.bin")).unwrap();
    fs::write(data.join("Hello.txt"), "hello").unwrap();
    fs::write(outer.join("secret"), "").unwrap();
    #[cfg(unix)]
    for (link, target) in [("inside", "Hello.txt"), ("outside", "../../secret"), ("up", "../..")] {
        std::os::unix::fs::symlink(target, data.join(link)).unwrap();
    }
    let mut command = setebos();
    command.arg("run").arg(outer.join("title")).args(["--headless", "--home"]).arg(outer.join("home"));
    finish(&mut command).exits(0).says("to the log\n");
    // Wine shows a link as the file that it leads to.
    if cfg!(unix) && wine().is_none() {
        finish(command.args(["--", "links"])).exits(0).says("is a link out of its folder");
    }
}

#[test]
fn zen2_instructions_as_the_host_has_them_and_emulated() {
    let (title, stats) = (title("kernel/zen2"), folder("kernel/zen2").join("stats.json"));
    run(&title, &[]).exits(0);
    run(&title, &["--emulate", "all", "--stats", stats.to_str().unwrap()]).exits(0);
    let stats: serde_json::Value = serde_json::from_slice(&fs::read(stats).unwrap()).unwrap();
    assert!(stats["instructions_patched"].as_u64().unwrap() >= 25, "{stats}");
    // Only the one instruction that has no room for a jump may trap.
    assert!(matches!(stats["instructions_trapped"].as_u64(), Some(0 | 300)), "{stats}");
}
