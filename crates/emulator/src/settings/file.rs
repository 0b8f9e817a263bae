//! Reads the file of settings, and changes it while keeping whatever else a person wrote there.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};
use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use super::Settings;
use crate::{Error, stored};

/// The version of the format.
const VERSION: i64 = 1;
const MAX_SIZE: u64 = 1 << 20;

/// The keys that lead to a setting, and its new value. With none, the default holds again.
pub type Change = (Vec<String>, Option<Value>);

/// The file of settings, as it was last read.
#[derive(Debug, Clone)]
pub struct SettingsFile {
    path: PathBuf,
    document: DocumentMut,
    damage: Option<String>,
}

#[derive(Deserialize)]
struct Games {
    #[serde(default, rename = "games")]
    _games: BTreeMap<String, Settings>,
}

/// Checks all of a file, so that a mistake shows at once and with its line.
fn parse(text: &str) -> Result<DocumentMut, String> {
    let at = |span: Option<Range<usize>>, message: &str| {
        let before = span.and_then(|span| text.get(..span.start));
        before.map_or(message.into(), |before| format!("line {}: {message}", before.split('\n').count()))
    };
    let document: DocumentMut =
        text.parse().map_err(|error: toml_edit::TomlError| at(error.span(), error.message()))?;
    match document.get("version").map(|it| it.as_integer().or_else(|| it.as_str()?.parse().ok())) {
        None | Some(Some(..=VERSION)) => {}
        Some(Some(version)) => return Err(format!("its version is {version}, and this release reads {VERSION}")),
        Some(None) => return Err("its version is not a whole number".into()),
    }
    let checked = toml_edit::de::from_str::<Settings>(text).and_then(|_| toml_edit::de::from_str::<Games>(text));
    checked.map(|_| document).map_err(|error| at(error.span(), error.message()))
}

fn read(path: &Path) -> Result<String, String> {
    let bytes = stored::read(path, MAX_SIZE).map_err(|error| error.to_string())?.unwrap_or_default();
    String::from_utf8(bytes).map_err(|_| "it is not in UTF-8, which TOML requires".into())
}

impl SettingsFile {
    /// Reads it. A file that is absent or damaged gives the defaults.
    pub fn open(path: &Path) -> Self {
        let parsed = read(path).and_then(|text| parse(&text));
        Self { path: path.into(), damage: parsed.as_ref().err().cloned(), document: parsed.unwrap_or_default() }
    }

    /// Why the file is ignored, if it is.
    pub fn damage(&self) -> Option<&str> {
        self.damage.as_deref()
    }

    /// The settings for all games, under those of the game with this [storage name](crate::Title::storage_name).
    pub fn settings(&self, game: Option<&str>) -> Settings {
        let mut merged = self.document.clone();
        merged.remove("games");
        let own = game.and_then(|game| self.get(&["games", game])?.as_table_like());
        for (name, table) in own.iter().flat_map(|own| own.iter()) {
            for (key, item) in table.as_table_like().iter().flat_map(|table| table.iter()) {
                // Only a table that we do not know can be in the way.
                _ = table_at(&mut merged, &[name]).map(|table| table.insert(key, item.clone()));
            }
        }
        // Both halves have been checked.
        toml_edit::de::from_document(merged).unwrap_or_default()
    }

    /// The games that have settings of their own.
    pub fn games(&self) -> impl Iterator<Item = &str> {
        self.get(&["games"])
            .and_then(Item::as_table_like)
            .into_iter()
            .flat_map(|games| games.iter().map(|(name, _)| name))
    }

    /// Whether the file has a key.
    pub fn has(&self, keys: &[impl AsRef<str>]) -> bool {
        self.get(keys).is_some()
    }

    fn get(&self, keys: &[impl AsRef<str>]) -> Option<&Item> {
        keys.iter().try_fold(self.document.as_item(), |item, key| item.get(key.as_ref()))
    }

    /// Changes the file as it is now on the disk: wholly, or not at all. A damaged file is never changed.
    pub fn change(&mut self, changes: &[Change]) -> Result<(), Error> {
        self.edit(|document| changes.iter().try_for_each(|change| apply(document, change)))
    }

    /// Makes a new profile that starts like another.
    pub fn copy_profile(&mut self, from: &str, to: &str) -> Result<(), Error> {
        self.edit(|document| {
            let profiles = table_at(document, &["profiles"])?;
            let mut copy = profiles.get(from).cloned().and_then(|it| it.into_table().ok()).unwrap_or_default();
            copy.set_implicit(false);
            copy.set_dotted(false);
            if profiles.contains_key(to) {
                return Err(format!("there is a profile {to:?} already"));
            }
            profiles.insert(to, Item::Table(copy));
            Ok(())
        })
    }

    fn edit(&mut self, change: impl FnOnce(&mut DocumentMut) -> Result<(), String>) -> Result<(), Error> {
        let edit = || -> Result<(), String> {
            let _lock = stored::lock(&self.path).map_err(|error| error.to_string())?;
            let before = read(&self.path)?;
            let mut document = parse(&before)?;
            document.entry("version").or_insert(toml_edit::value(VERSION));
            change(&mut document)?;
            let mut text = with_comments(&document, &before);
            if before.contains("\r\n") {
                text = text.replace("\r\n", "\n").replace('\n', "\r\n");
            }
            parse(&text)?;
            stored::write(&self.path, text.as_bytes()).map_err(|error| error.to_string())
        };
        let outcome = edit().map_err(Error::at(&self.path));
        *self = Self::open(&self.path);
        outcome
    }

    /// Starts again from the defaults, and says where the old file is kept.
    pub fn set_aside(&mut self) -> Result<PathBuf, Error> {
        let kept = stored::set_aside(&self.path).map_err(Error::at(&self.path))?;
        *self = Self::open(&self.path);
        Ok(kept)
    }
}

/// Makes the tables that are missing on the way.
fn table_at<'a>(document: &'a mut DocumentMut, keys: &[impl AsRef<str>]) -> Result<&'a mut dyn TableLike, String> {
    keys.iter().map(AsRef::as_ref).try_fold(document.as_table_mut() as &mut dyn TableLike, |table, key| {
        if !table.contains_key(key) {
            let mut inner = Table::new();
            inner.set_implicit(true);
            table.insert(key, Item::Table(inner));
        }
        table.get_mut(key).and_then(Item::as_table_like_mut).ok_or_else(|| format!("{key} is not a table"))
    })
}

fn apply(document: &mut DocumentMut, (keys, value): &Change) -> Result<(), String> {
    let (key, outer) = keys.split_last().ok_or("no key is named")?;
    let table = table_at(document, outer)?;
    match (table.get_mut(key).and_then(Item::as_value_mut), value) {
        (Some(old), Some(new)) => {
            let decor = old.decor().clone();
            *old = new.clone();
            *old.decor_mut() = decor;
        }
        (None, Some(new)) => _ = table.insert(key, toml_edit::value(new.clone())),
        (_, None) => _ = table.remove(key),
    }
    Ok(())
}

fn comments(text: &str) -> impl Iterator<Item = &str> {
    let tokens = Source::new(text).lex().filter(|token| token.kind() == TokenKind::Comment);
    tokens.map(|token| &text[token.span().start()..token.span().end()])
}

/// The text of a document. The comments of whatever a change has removed move to its end.
fn with_comments(document: &DocumentMut, before: &str) -> String {
    let text = document.to_string();
    let kept = HashSet::<_>::from_iter(comments(&text));
    let lost = String::from_iter(comments(before).filter(|it| !kept.contains(it)).map(|it| format!("\n{it}")));
    if lost.is_empty() { text } else { format!("{text}{lost}\n") }
}
