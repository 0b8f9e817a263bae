//! What the packages rely on: portable copies, man pages and completions.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::harness::{command, finish};

fn is_empty(folder: &Path) -> bool {
    fs::read_dir(folder).unwrap().next().is_none()
}

#[test]
fn a_portable_copy_keeps_everything_beside_itself_unless_a_home_is_named() {
    let root = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let [program, link, data, account, named] =
        ["copy/setebos", "link", "copy/setebos-data", "account", "named"].map(|name| root.path().join(name));
    fs::create_dir_all(&data).unwrap();
    fs::create_dir(&account).unwrap();
    fs::hard_link(env!("CARGO_BIN_EXE_setebos"), &program).unwrap();
    std::os::unix::fs::symlink(&program, &link).unwrap();
    let demo = |options: &[&str]| {
        let mut demo = Command::new(&link);
        for variable in ["XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "MESA_SHADER_CACHE_DIR"] {
            demo.env_remove(variable);
        }
        demo.current_dir(&account).env("HOME", &account).args(["demo", "--headless", "--frames", "1"]);
        finish(demo.args(options)).exits(0);
    };

    demo(&[]);
    assert!(data.join("logs/last-run.log").is_file() && !is_empty(&data.join("cache")));
    assert!(is_empty(&account));

    fs::remove_dir_all(&data).unwrap();
    fs::create_dir(&data).unwrap();
    demo(&["--home", named.to_str().unwrap()]);
    assert!(named.join("logs/last-run.log").is_file() && is_empty(&data));

    fs::remove_dir(&data).unwrap();
    demo(&[]);
    assert!(account.join(".local/state/setebos/last-run.log").is_file() && !data.exists());
}

#[test]
fn man_pages_and_completions_reach_the_options_of_inner_commands() {
    let folder = tempfile::tempdir().unwrap();
    let pages = folder.path().join("man1");
    command(&[&"manual", &pages]).exits(0);
    assert!(fs::read_to_string(pages.join("setebos-gpu-run.1")).unwrap().contains(r"\-\-backend"));
    command(&[&"manual", &pages.join("setebos.1")]).exits(2).says("cannot write to");
    for shell in ["bash", "zsh", "fish"] {
        assert!(command(&[&"completions", &shell]).exits(0).stdout.contains("stop-at-draw"), "{shell}");
    }
}
