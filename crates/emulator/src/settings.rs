//! `settings.toml`, in the data folder.

use std::io::{ErrorKind, Read};
use std::path::Path;

use serde::Deserialize;
use setebos_libs_services::Language;

use crate::Title;

/// The version of the format.
const VERSION: u32 = 1;
const MAX_SIZE: u64 = 1 << 20;

/// What a person has set. Keys that are unknown are left alone.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Settings {
    version: Option<u32>,
    pub console: Console,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Console {
    users: Vec<String>,
    language: Option<String>,
    name: Option<String>,
    /// How far local time is ahead of UTC.
    pub utc_offset_minutes: Option<i32>,
}

impl Settings {
    /// A file that cannot be used is only a warning, and is never changed.
    pub fn load(path: &Path) -> Self {
        Self::read(path).unwrap_or_else(|error| {
            tracing::warn!("{} is ignored: {error}", path.display());
            Self::default()
        })
    }

    fn read(path: &Path) -> Result<Self, Box<dyn std::error::Error>> {
        let mut text = String::new();
        match std::fs::File::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            file => file?.take(MAX_SIZE + 1).read_to_string(&mut text)?,
        };
        let text = Some(&text).filter(|text| text.len() as u64 <= MAX_SIZE).ok_or("it is larger than 1 MiB")?;
        let settings: Self = toml::from_str(text.trim_start_matches('\u{feff}'))?;
        let Console { language, utc_offset_minutes, .. } = &settings.console;
        match (settings.version, language, utc_offset_minutes) {
            (Some(version), ..) if version > VERSION => {
                Err(format!("its version is {version}, and this is {VERSION}").into())
            }
            (_, Some(tag), _) if Language::from_tag(tag).is_none() => {
                Err(format!("the console has no language {tag:?}").into())
            }
            (.., Some(..-1440 | 1441..)) => Err("utc_offset_minutes is more than a day".into()),
            _ => Ok(settings),
        }
    }
}

impl Console {
    /// The console as a title should see it.
    pub fn for_title(&self, title: &Title) -> setebos_libs_services::Settings {
        let usual = setebos_libs_services::Settings::default();
        let language = self.language.as_deref().and_then(Language::from_tag).unwrap_or_default();
        setebos_libs_services::Settings {
            users: if self.users.is_empty() { usual.users } else { self.users.clone() },
            language: title.param.sdk_version.map_or(language, |version| language.known_to(version)),
            system_name: self.name.clone().unwrap_or(usual.system_name),
        }
    }
}
