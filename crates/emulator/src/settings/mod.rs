//! `settings.toml`, in the data folder: what it may say. `docs/settings.md` describes each key.

#![allow(missing_docs, reason = "each field is a key of the file, and is documented with it")]

mod file;

use std::collections::BTreeMap;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use setebos_host::Bounded;
use setebos_host::controls::Profile;
use setebos_libs_services::Language;
pub use toml_edit::Value;

pub use self::file::{Change, SettingsFile};
use crate::Title;

/// The profile that is always there.
pub const DEFAULT_PROFILE: &str = "default";

/// What holds for one game, or for all.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub launcher: Launcher,
    pub graphics: Graphics,
    pub window: Window,
    pub sound: Sound,
    pub console: Console,
    pub controls: Controls,
    pub profiles: BTreeMap<String, Profile>,
}

/// Declares a table of the file, with each key's default.
macro_rules! tables {
    ($($table:ident { $($(#[$attribute:meta])? $key:ident: $type:ty = $default:expr,)* })*) => {$(
        #[derive(Debug, Clone, Deserialize)]
        #[serde(default, expecting = "a table")]
        pub struct $table {
            $($(#[$attribute])? pub $key: $type,)*
        }

        impl Default for $table {
            fn default() -> Self {
                Self { $($key: $default,)* }
            }
        }
    )*};
}

tables! {
    Launcher {
        language: String = String::new(),
        zoom: Bounded<50, 300> = Bounded(100),
        full_screen: bool = false,
        sort: Sort = Sort::LastPlayed,
    }
    Graphics {
        gpu: String = String::new(),
        resolution: Bounded<50, 200> = Bounded(100),
        scaling: Scaling = Scaling::Smooth,
        vsync: bool = true,
        frame_counter: bool = false,
    }
    Window {
        full_screen: bool = false,
        size: [Bounded<180, 16384>; 2] = [Bounded(1280), Bounded(720)],
    }
    Sound {
        enabled: bool = true,
        volume: Bounded<0, 100> = Bounded(100),
    }
    Console {
        users: Vec<String> = setebos_libs_services::Settings::default().users,
        #[serde(deserialize_with = "language")]
        language: Language = Language::default(),
        name: String = setebos_libs_services::Settings::default().system_name,
        utc_offset_minutes: Option<Bounded<-1440, 1440>> = None,
    }
    Controls {
        profile: String = DEFAULT_PROFILE.into(),
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sort {
    LastPlayed,
    Name,
    TimePlayed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scaling {
    Smooth,
    Sharp,
}

fn language<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Language, D::Error> {
    let tag = String::deserialize(deserializer)?;
    Language::from_tag(&tag).ok_or_else(|| D::Error::custom(format!("the console has no language {tag:?}")))
}

impl Settings {
    /// The profile that is chosen, or else the default one.
    pub fn profile(&self) -> Profile {
        let chosen = self.profiles.get(&self.controls.profile).or(self.profiles.get(DEFAULT_PROFILE));
        chosen.cloned().unwrap_or_default()
    }

    /// The names of the profiles, the default one first.
    pub fn profile_names(&self) -> Vec<String> {
        let others = self.profiles.keys().filter(|&name| name != DEFAULT_PROFILE).cloned();
        std::iter::once(DEFAULT_PROFILE.into()).chain(others).collect()
    }
}

impl Console {
    /// The console as a title should see it.
    pub(crate) fn for_title(&self, title: &Title) -> setebos_libs_services::Settings {
        setebos_libs_services::Settings {
            users: if self.users.is_empty() { Self::default().users } else { self.users.clone() },
            language: title.param.sdk_version.map_or(self.language, |version| self.language.known_to(version)),
            system_name: self.name.clone(),
        }
    }
}

#[cfg(test)]
mod tests;
