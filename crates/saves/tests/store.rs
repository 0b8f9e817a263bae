//! Slots survive whatever happens to the process, and travel whole.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use setebos_saves::{Error, Kept, Slot, SlotId, Store};

fn slot(store: &Store, name: &[u8]) -> Slot {
    store.slot(SlotId { title: "PPSA00001".into(), user: 1, name: name.into() })
}

fn save(slot: &Slot, text: &str) {
    let mut transaction = slot.lease().unwrap().begin().unwrap();
    fs::write(transaction.files().join("data"), text).unwrap();
    transaction.description.title = text.into();
    transaction.finish().unwrap();
}

fn load(slot: &Slot) -> Option<String> {
    slot.current().unwrap().map(|version| fs::read_to_string(version.files().join("data")).unwrap())
}

/// The text of every file called `data`, whether or not it is in a current version.
fn everything(folder: &Path) -> Vec<String> {
    let inside = |path: &Path| match path.file_name() {
        _ if path.is_dir() => everything(path),
        Some(name) if name == "data" => vec![fs::read_to_string(path).unwrap()],
        _ => Vec::new(),
    };
    let mut found: Vec<_> = fs::read_dir(folder).unwrap().flat_map(|entry| inside(&entry.unwrap().path())).collect();
    found.sort();
    found
}

#[test]
fn any_name_comes_back_and_none_collide() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::new(folder.path().join("saves"));
    let mut names = [&b"Save: Act 1?.dat"[..], b"CON", b"../x", b"..", b"a", b"A", b"a.", b"\xff", b"%41", b".locks"];
    names.iter().for_each(|name| save(&slot(&store, name), &format!("{name:?}")));
    names.sort();
    let slots = store.slots().unwrap();
    assert_eq!(slots.iter().map(|slot| &slot.id.name[..]).collect::<Vec<_>>(), names);
    assert!(slots.iter().all(|slot| load(slot) == Some(format!("{:?}", slot.id.name))));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn unfinished_work_is_hidden_and_kept() {
    let folder = tempfile::tempdir().unwrap();
    let slot = slot(&Store::new(folder.path()), b"slot");
    let transaction = slot.lease().unwrap().begin().unwrap();
    fs::write(transaction.files().join("data"), "half").unwrap();
    assert!(matches!(slot.lease(), Err(Error::Busy)));
    drop(transaction);
    assert_eq!(load(&slot), None);

    // Saving the same again does not push the backup out.
    ["one", "two", "three", "three"].iter().for_each(|text| save(&slot, text));
    assert_eq!(everything(folder.path()), ["half", "three", "two"]);
    slot.lease().unwrap().delete().unwrap();
    assert_eq!((load(&slot), everything(folder.path()).len()), (None, 3));
}

#[test]
fn an_archive_replaces_but_keeps() {
    let folder = tempfile::tempdir().unwrap();
    let [here, there] = ["here", "there"].map(|name| Store::new(folder.path().join(name)));
    let archive = folder.path().join("saves.zip");
    save(&slot(&here, "セーブ: 1".as_bytes()), "exported");
    let ids = here.export(&here.slots().unwrap(), &archive).unwrap();
    assert!(here.export(&here.slots().unwrap(), &archive).is_err());

    let target = there.slot(ids[0].clone());
    save(&target, "mine");
    assert_eq!(there.import(&archive).unwrap(), ids);
    assert_eq!(load(&target).unwrap(), "exported");
    ["later", "latest"].iter().for_each(|text| save(&target, text));
    assert_eq!(everything(there.root()), ["later", "latest", "mine"]);

    let whole = fs::read(&archive).unwrap();
    for length in (0..whole.len()).step_by(41) {
        fs::write(&archive, &whole[..length]).unwrap();
        assert!(matches!(there.import(&archive), Err(Error::Damaged(..))));
    }
    assert_eq!(load(&target).unwrap(), "latest");
}

#[test]
fn an_archive_that_could_not_be_imported_is_not_written() {
    let folder = tempfile::tempdir().unwrap();
    let (store, archive) = (Store::new(folder.path().join("saves")), folder.path().join("saves.zip"));
    let slot = slot(&store, b"large");
    save(&slot, "");
    let data = slot.current().unwrap().unwrap().files().join("data");
    fs::File::create(data).unwrap().set_len(16 << 30).unwrap();
    assert!(store.export(&[slot], &archive).unwrap_err().to_string().contains("16 GiB"));
    assert!(!archive.exists());
}

#[test]
fn an_archive_stays_inside_the_store() {
    let folder = tempfile::tempdir().unwrap();
    let (store, path) = (Store::new(folder.path().join("a/saves")), folder.path().join("saves.zip"));
    for name in ["../../data", "/data", "a/./data", "C:\\data"] {
        let mut archive = zip::ZipWriter::new(fs::File::create(&path).unwrap());
        for name in ["setebos-saves.txt", name] {
            archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            archive.write_all(b"setebos-saves 1\n").unwrap();
        }
        archive.finish().unwrap();
        assert!(store.import(&path).unwrap_err().to_string().contains("which no save can"));
    }
    assert!(everything(folder.path()).is_empty());
}

#[test]
fn ps5pcem_folders_import() {
    let folder = tempfile::tempdir().unwrap();
    let theirs = folder.path().join("savedata/PPSA00001/profile");
    fs::create_dir_all(&theirs).and_then(|()| fs::write(theirs.join("data"), "theirs")).unwrap();
    let store = Store::new(folder.path().join("ours"));
    assert!(matches!(store.import(&theirs), Err(Error::Empty(_))));
    store.import(folder.path()).unwrap();
    assert_eq!(load(&slot(&store, b"profile")).unwrap(), "theirs");
}

/// Each version has two files and a description, all of which carry its number.
fn save_for_ever(slot: &Slot) -> ! {
    loop {
        let mut transaction = slot.lease().unwrap().begin().unwrap();
        for last in [false, true] {
            transaction.description.user_param += 1;
            let text = transaction.description.user_param.to_string().repeat(2000);
            ["data", "more"].iter().for_each(|name| fs::write(transaction.files().join(name), &text).unwrap());
            if !last {
                transaction.commit().unwrap();
            }
        }
        let number = transaction.description.user_param;
        transaction.finish().unwrap();
        println!("\nsaved {number}");
    }
}

#[test]
fn a_thousand_kills_leave_whole_versions() {
    const CHILD: &str = "SETEBOS_TEST_SAVE_FOR_EVER";
    if let Some(root) = env::var_os(CHILD) {
        save_for_ever(&slot(&Store::new(root), b"slot"));
    }
    let folder = tempfile::tempdir().unwrap();
    let slot = slot(&Store::new(folder.path()), b"slot");
    for kill in 0..1000 {
        let mut child = Command::new(env::current_exe().unwrap());
        child.args(["--nocapture", "a_thousand_kills"]).env(CHILD, folder.path()).stdout(Stdio::piped());
        let mut child = child.spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        let promised: u32 = lines.find_map(|line| line.strip_prefix("saved ")?.parse().ok()).unwrap();
        thread::sleep(Duration::from_micros(kill * 7919 % 4000));
        child.kill().and_then(|()| child.wait()).unwrap();

        let version = slot.current().unwrap().unwrap();
        let text = version.description.user_param.to_string().repeat(2000);
        assert!(version.description.user_param >= promised);
        assert!(["data", "more"].iter().all(|name| fs::read_to_string(version.files().join(name)).unwrap() == text));
    }
}

#[test]
fn a_restore_mends_a_damaged_save_and_can_be_undone() {
    let folder = tempfile::tempdir().unwrap();
    let slot = slot(&Store::new(folder.path()), b"slot");
    ["old", "new"].into_iter().for_each(|text| save(&slot, text));
    let titled =
        |title: &str| slot.history().unwrap().into_iter().find(|(_, it)| it.description.title == title).unwrap();
    slot.restore(&titled("old").1).unwrap();
    assert_eq!(load(&slot).unwrap(), "old");

    ["later", "latest"].into_iter().for_each(|text| save(&slot, text));
    fs::write(slot.current().unwrap().unwrap().icon().with_file_name("slot.json"), "{").unwrap();
    let (kept, replaced) = titled("new");
    slot.restore(&replaced).unwrap();
    assert_eq!((kept, load(&slot).unwrap().as_str()), (Kept::Replaced, "new"));
    assert!(everything(folder.path()).contains(&"latest".into()));
}
