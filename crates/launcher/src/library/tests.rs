use std::fs;

use setebos_libs_services::Language;

use super::*;

fn put(folder: &Path, param: &str) {
    fs::create_dir_all(folder.join("sce_sys")).unwrap();
    fs::write(folder.join("eboot.bin"), "").and_then(|()| fs::write(folder.join("sce_sys/param.json"), param)).unwrap();
}

fn open(folder: &Path) -> Library {
    Library::open(folder.join("library.json"), Game::default())
}

#[test]
fn a_folder_of_games_is_added_once_and_survives_a_restart() {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().canonicalize().unwrap();
    let names = r#""defaultLanguage": "ja-JP", "ja-JP": {"titleName": "星"}, "fr-CA": {"titleName": "Étoile"}"#;
    put(&root.join("Mes jeux/Étoile à 100%"), &format!(r#"{{"localizedParameters": {{{names}}}}}"#));
    put(&root.join("Mes jeux/Étoile à 100%-update"), "{}");
    put(&root.join("Mes jeux/more/broken"), "{");
    #[cfg(target_os = "linux")]
    put(&root.join(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"\xe9 in Latin-1")), "{}");

    let (mut first, mut second) = (open(&root), open(&root));
    assert_eq!(
        first.add(scan(&[root.join("Mes jeux"), root.join("Mes jeux/more/broken/eboot.bin")]).games).unwrap(),
        2
    );
    assert_eq!(second.add(scan(std::slice::from_ref(&root)).games).unwrap(), usize::from(cfg!(target_os = "linux")));
    let games = open(&root).games;
    assert_eq!(games, second.games);
    assert!(games[1..].iter().all(|game| game.path.is_dir()));

    let star = &games[2].facts;
    assert_eq!(["fr", "de"].map(|tag| star.name_in(Language::from_tag(tag).unwrap())), ["Étoile", "星"]);
    assert!(star.matches("éto 星") && !star.matches("lune"));
    assert!(matches!(Inspection::of(&games[1].path).trouble, Some(Trouble::Param(_))));
    assert_eq!(Inspection::of(&root.join("gone")).trouble, Some(Trouble::Absent));
}

#[test]
fn a_file_that_is_damaged_or_of_a_later_version_is_kept() {
    for (text, cause) in [(r#"{"version": 1, "games": [{"#, "EOF"), (r#"{"version": 2, "games": 3}"#, "version is 2")] {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("library.json"), text).unwrap();
        let mut library = open(folder.path());
        assert!(library.damage.as_ref().unwrap().contains(cause) && library.add(Vec::new()).is_err());
        assert_eq!(fs::read_to_string(library.set_aside().unwrap()).unwrap(), text);
        assert_eq!(open(folder.path()).damage, None);
    }
}
