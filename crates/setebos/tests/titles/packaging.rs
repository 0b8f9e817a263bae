//! The many shapes in which a title arrives, and the things that are not titles.

use std::fs;
use std::path::{Path, PathBuf};

use setebos_guest::{Container, Layout, SelfMagic};

use crate::harness::{build, command, recipe, run};

/// The bytes of a title that prints the files that its arguments name.
fn hello(test: &str, container: Container) -> Vec<u8> {
    fs::read(build(test, &recipe("kernel/hello").container(container)).join("eboot.bin")).unwrap()
}

fn write(folder: &Path, path: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

/// Marks a SELF's segments as encrypted.
fn encrypted(mut file: Vec<u8>) -> Vec<u8> {
    for segment in 0..usize::from(file[0x18]) {
        file[0x20 + 0x20 * segment] |= 2;
    }
    file
}

#[test]
fn every_container_and_layout_runs() {
    for container in [Container::Elf, Container::SelfFile(SelfMagic::Orbis), Container::SelfFile(SelfMagic::Prospero)] {
        for layout in [Layout::Mapped, Layout::DynlibData] {
            let title = build("containers", &recipe("kernel/hello").container(container).layout(layout));
            assert_eq!(run(&title, &[]).exits(0).stdout, "hello\n");
            let info = command(&[&"module", &"info", &title.join("eboot.bin"), &"--json"]).exits(0).json();
            assert_eq!([&info["container"], &info["layout"]], [&container.to_string(), &layout.to_string()]);
        }
    }
}

#[test]
fn what_is_not_a_title_is_refused_by_name() {
    let (elf, wrapped) = (hello("refused", Container::Elf), hello("refused", Container::SelfFile(SelfMagic::Prospero)));
    let noise: Vec<u8> = (0..100_000_u32).map(|index| (index.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
    let cases = [
        (Vec::new(), "is empty"),
        (noise, "is not an executable"),
        (elf[..elf.len() / 2].to_vec(), "is truncated"),
        (wrapped[..wrapped.len() / 2].to_vec(), "is truncated"),
        (encrypted(wrapped), "is encrypted"),
        ([b"\x7fFIH".as_slice(), &[0; 4096]].concat(), "is a package file"),
        ([b"\x7fCNT".as_slice(), &[0; 4096]].concat(), "is a package file"),
    ];
    for (bytes, reason) in cases {
        let folder = tempfile::tempdir().unwrap();
        let file = write(folder.path(), "eboot.bin", bytes);
        assert_eq!(run(folder.path(), &[]).exits(2).says(&format!("eboot.bin {reason}")).stdout, "");
        command(&[&"check", &file]).exits(2).says(reason);
        command(&[&"module", &"info", &file]).exits(2).says(reason);
    }

    let folder = tempfile::tempdir().unwrap();
    run(folder.path(), &[]).exits(2).says("holds no eboot.bin");
    run(folder.path().join("absent"), &[]).exits(2).says("absent: ").says("(os error 2)");
    write(folder.path(), "Game.PKG", "");
    run(folder.path(), &[]).exits(2).says("Game.PKG is a package file");
}

#[test]
fn names_and_letter_case_do_not_matter() {
    let outer = tempfile::tempdir().unwrap();
    let folder = outer.path().join("Pokémon ゲーム [100%]");
    write(&folder, "EBOOT.BIN", hello("names", Container::Elf));
    write(&folder, "データ/Über.TXT", "found");
    let paths = ["/app0/データ/Über.TXT", "/APP0/データ/über.txt", "データ/../データ//ÜBER.txt"];
    let finished = run(&folder, &[&["--"], paths.as_slice()].concat()).exits(3);
    assert_eq!(finished.stdout.matches(": found\n").count(), 3, "{finished:?}");
}

#[test]
fn a_decrypted_folder_is_laid_over_its_parent() {
    let folder = tempfile::tempdir().unwrap();
    let (root, wrapped) = (folder.path(), hello("decrypted", Container::SelfFile(SelfMagic::Prospero)));
    write(root, "eboot.bin", encrypted(wrapped.clone()));
    write(root, "sce_sys/param.json", r#"{"titleId": "PPSA01234"}"#);
    write(root, "content", "outer");
    write(root, "both", "outer");
    write(root, "decrypted/both", "inner");
    let executable = write(root, "decrypted/eboot.bin", wrapped);
    for given in [root, &root.join("decrypted"), &executable] {
        assert_eq!(run(given, &["--", "content", "both"]).exits(2).stdout, "content: outer\nboth: inner\nhello\n");
        assert_eq!(command(&[&"check", &given, &"--json"]).exits(0).json()["title_id"], "PPSA01234");
    }

    let elsewhere = tempfile::tempdir().unwrap();
    write(elsewhere.path(), "content", "apart");
    let options = ["--app0", elsewhere.path().to_str().unwrap(), "--", "content"];
    assert_eq!(run(&executable, &options).exits(1).stdout, "content: apart\nhello\n");
}

#[test]
fn an_odd_param_file_does_not_stop_a_title() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "eboot.bin", hello("param", Container::Elf));
    let names = r#""localizedParameters": {"ja-JP": {"titleName": "題"}}"#;
    let cases = [
        (format!("\u{feff}{{\r\n{names}\r\n}}\r\n"), Some("題")),
        (
            format!(r#"{{"titleId": 7, "kernel": [], "sdkVersion": null, "downloadDataSize": "x", {names}}}"#),
            Some("題"),
        ),
        (format!(r#"{{"titleId": "../..", "kernel": {{"flexibleMemorySize": 1e30}}, {names}}}"#), Some("題")),
        ("{not JSON".to_owned(), None),
    ];
    for (text, name) in cases {
        write(folder.path(), "SCE_SYS/Param.json", &text);
        assert_eq!(run(folder.path(), &[]).exits(0).stdout, "hello\n", "{text}");
        let checked = command(&[&"check", &folder.path(), &"--json"]).exits(0);
        match name {
            Some(name) => assert_eq!(checked.json()["title"], name),
            None => drop(checked.says("going on without it")),
        }
    }
}
