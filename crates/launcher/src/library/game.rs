//! One entry of the library, and what is on the disk for it now.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use setebos_emulator::Title;
use setebos_libs_services::Language;
use setebos_libs_services::trophies::Cabinet;

/// A title's own text is cut to this many characters.
const MAX_TEXT: usize = 200;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Game {
    /// Its folder, or its executable. The demo's is empty.
    #[serde(with = "any_path")]
    pub path: PathBuf,
    pub facts: Facts,
    /// In seconds since 1970.
    pub last_played: Option<i64>,
    pub seconds_played: u64,
}

/// What a title says of itself.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Facts {
    /// The name that its saves and settings are kept under.
    pub key: String,
    pub version: Option<String>,
    pub name: String,
    /// Those of its names that differ from `name`, by language.
    pub names: BTreeMap<String, String>,
}

impl Facts {
    pub fn of(title: &Title) -> Self {
        let plain = |text: &String| String::from_iter(text.replace(char::is_control, " ").chars().take(MAX_TEXT));
        let name = plain(&title.name());
        let known = Language::all().filter_map(|it| Some((it.tag().into(), plain(title.param.names.get(it.tag())?))));
        let names = known.filter(|(_, other)| *other != name).collect();
        Self { key: title.storage_name(), version: title.param.content_version.as_ref().map(plain), name, names }
    }

    /// Its name in a language, or else in another form of that language, or else its own.
    pub fn name_in(&self, language: Language) -> &str {
        let is_akin = |(tag, _): &(&String, _)| tag.get(..2) == language.tag().get(..2) && !tag.starts_with("en");
        self.names.get(language.tag()).or(self.names.iter().find(is_akin).map(|it| it.1)).unwrap_or(&self.name)
    }

    /// Whether each word, in lower case, is in its id or one of its names.
    pub fn matches(&self, search: &str) -> bool {
        let texts = || [&self.name, &self.key].into_iter().chain(self.names.values());
        search.split_whitespace().all(|word| texts().any(|text| text.to_lowercase().contains(word)))
    }
}

impl Game {
    pub fn is_demo(&self) -> bool {
        self.path.as_os_str().is_empty()
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Trouble {
    /// Its drive is unplugged, or it has been moved.
    Absent,
    /// It is there, but would not start, for this reason.
    Refused(String),
    /// Its `param.json` cannot be read, for this reason.
    Param(String),
}

/// What a look at a game's files finds.
#[derive(Debug, Clone, Default)]
pub struct Inspection {
    pub facts: Option<Facts>,
    pub trouble: Option<Trouble>,
    pub cover: Option<PathBuf>,
    pub trophies: Option<PathBuf>,
}

impl Inspection {
    pub fn of(path: &Path) -> Self {
        let troubled = |trouble| Self { trouble: Some(trouble), ..Self::default() };
        match Title::locate(path, None) {
            _ if path.as_os_str().is_empty() => Self::default(),
            Ok(title) => {
                let trouble = title.param_damage().map(Trouble::Param);
                Self {
                    facts: Some(Facts::of(&title)),
                    trouble,
                    cover: title.system_file("icon0.png"),
                    trophies: title.system_file("trophy2/trophy00.ucp"),
                }
            }
            // An unplugged drive may leave an empty folder where it was mounted.
            Err(_) if !path.is_file() && path.read_dir().map_or(true, |mut it| it.next().is_none()) => {
                troubled(Trouble::Absent)
            }
            Err(error) => troubled(Trouble::Refused(error.to_string())),
        }
    }

    pub fn cabinet(&self) -> Cabinet {
        Cabinet(self.trophies.clone())
    }
}

/// A path as text where it is Unicode, and otherwise as the system's own units.
mod any_path {
    use std::ffi::OsString;
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Stored {
        Text(String),
        Units(OsString),
    }

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        path.to_str().map_or_else(|| Stored::Units(path.into()), |text| Stored::Text(text.into())).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        Stored::deserialize(deserializer).map(|stored| match stored {
            Stored::Text(text) => text.into(),
            Stored::Units(units) => units.into(),
        })
    }
}
