use std::fs;

use setebos_host::controls::Control;

use super::*;

fn file(text: impl AsRef<[u8]>) -> (tempfile::TempDir, SettingsFile) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("settings.toml"), text).unwrap();
    let file = SettingsFile::open(&folder.path().join("settings.toml"));
    (folder, file)
}

fn change(keys: &str, value: Option<Value>) -> Change {
    (keys.split('.').map(Into::into).collect(), value)
}

#[test]
fn a_games_own_keys_lie_over_those_for_all() {
    let text = "graphics = { vsync = false, resolution = '150%' }\n[games.A]\ngraphics.resolution = 50\nconsole.language = 'de'";
    let (_folder, file) = file(format!("\u{feff}{text}"));
    let seen = [None, Some("A"), Some("B")].map(|game| file.settings(game));
    let seen = seen.map(|it| (it.graphics.vsync, it.graphics.resolution.0, it.console.language.tag()));
    assert_eq!(seen, [(false, 150, "en-US"), (false, 50, "de-DE"), (false, 150, "en-US")]);
}

#[test]
fn changes_keep_comments_unknown_keys_and_line_ends() {
    let text = "# mine\nversion = 1\nodd = [1,\n 2]\n\n[sound] # loud\n# why\nvolume  = 30 # at night\n# off\nenabled = false # yes\n";
    let (folder, mut file) = file(text.replace('\n', "\r\n"));
    let changes = [
        change("sound.volume", Some(40.into())),
        change("sound.enabled", None),
        change("games.A.window.full_screen", Some(true.into())),
    ];
    file.change(&changes).unwrap();
    let expected = "# mine\nversion = 1\nodd = [1,\n 2]\n\n[sound] # loud\n# why\nvolume  = 40 # at night\n\n\
        [games.A.window]\nfull_screen = true\n\n# off\n# yes\n";
    assert_eq!(fs::read_to_string(folder.path().join("settings.toml")).unwrap(), expected.replace('\n', "\r\n"));
    assert!(file.settings(Some("A")).window.full_screen && file.settings(None).sound.enabled);
    assert!(file.change(&[change("sound.volume", Some(101.into()))]).is_err() && file.damage().is_none());
}

#[test]
fn a_profile_is_copied_with_its_bindings() {
    let (_folder, mut file) = file("[profiles.default.bindings]\ncross = 'k'\nlater = 7\n[sound]\nvolume = 3");
    file.copy_profile(DEFAULT_PROFILE, "Zoë's").unwrap();
    file.change(&[change("profiles.default", None), change("games.A.controls.profile", Some("Zoë's".into()))]).unwrap();
    let cross = |game| file.settings(game).profile().bindings.of(Control::Cross)[0].to_string();
    assert_eq!([cross(None), cross(Some("A"))], ["Return", "K"]);
}

#[test]
fn a_damaged_file_is_explained_and_kept() {
    let cases: [(&[u8], &str); 9] = [
        (b"[sound]\nvolume = ", "line 2"),
        (b"\n[games.A.graphics]\nresolution = 900", "line 3: it must be from 50 to 200"),
        (b"[profiles.a.bindings]\ncross = ['Any']", "line 2: there is no \"Any\""),
        (b"console.language = 'tlh'", "no language"),
        (b"sound = 3", "expected a table"),
        (b"version = 2", "version is 2"),
        (b"\xff\xfea\0", "UTF-8"),
        (&[b' '; (1 << 20) + 1], "larger than 1 MiB"),
        (&[b"a = ".as_slice(), &[b'['; 100_000]].concat(), "line 1"),
    ];
    for (text, cause) in cases {
        let (folder, mut file) = file(text);
        assert!(file.damage().unwrap().contains(cause), "{:?}", file.damage());
        assert!(file.change(&[change("sound.volume", Some(1.into()))]).is_err());
        assert_eq!(fs::read(folder.path().join("settings.toml")).unwrap(), text);
        assert_eq!((fs::read(file.set_aside().unwrap()).unwrap().as_slice(), file.damage()), (text, None));
    }
}

#[test]
fn the_manuals_example_gives_the_defaults() {
    let manual = include_str!("../../../../docs/settings.md");
    let (_folder, file) = file(manual.split("```").nth(1).unwrap().strip_prefix("toml").unwrap());
    assert_eq!(file.damage(), None);
    let (given, usual) = (file.settings(None), Settings::default());
    assert_eq!(given.profiles[DEFAULT_PROFILE], usual.profile());
    assert_eq!(format!("{:?}", Settings { profiles: BTreeMap::new(), ..given }), format!("{usual:?}"));
}
