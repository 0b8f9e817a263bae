//! Archives of saves.

use std::fs;

use setebos_saves::Store;

pub fn archive(bytes: &[u8]) -> bool {
    let folder = tempfile::tempdir().expect("there is a place for temporary files");
    let (store, path) = (Store::new(folder.path().join("saves")), folder.path().join("saves.zip"));
    fs::write(&path, bytes).expect("the folder is ours");
    let imported = store.import(&path);
    assert_eq!(fs::read_dir(&folder).expect("the folder is ours").count(), 2, "something left the store");
    let slots = store.slots().expect("the store is sound");
    let saves = slots.iter().filter(|slot| slot.current().expect("the slot is sound").is_some()).count();
    assert!(imported.is_ok() || saves == 0, "a refused archive changed the store: {imported:?}");
    imported.is_ok()
}
