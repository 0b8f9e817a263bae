//! The games that a player has added: `library.json`, in the data folder.
//!
//! It remembers what each game says of itself, so it opens without touching the games' drives.

mod game;
mod scan;

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use setebos_emulator::stored;

pub use self::game::{Facts, Game, Inspection, Trouble};
pub use self::scan::{Found, scan};

/// The version of the format.
const VERSION: u32 = 1;
const MAX_SIZE: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
struct Stored<Games> {
    version: u32,
    games: Games,
}

pub struct Library {
    path: PathBuf,
    /// What a new library holds.
    demo: Game,
    pub games: Vec<Game>,
    /// Why the file cannot be used. It is then never written.
    pub damage: Option<String>,
    /// Whether there was no file when it was opened.
    pub is_new: bool,
    /// Goes up with each change.
    pub revision: u64,
}

fn read(path: &Path) -> io::Result<Option<Vec<Game>>> {
    let Some(bytes) = stored::read(path, MAX_SIZE)? else { return Ok(None) };
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    match serde_json::from_slice::<Stored<serde::de::IgnoredAny>>(bytes)?.version {
        ..=VERSION => Ok(Some(serde_json::from_slice::<Stored<_>>(bytes)?.games)),
        later => Err(io::Error::other(format!("its version is {later}, and this release reads {VERSION}"))),
    }
}

impl Library {
    pub fn open(path: PathBuf, demo: Game) -> Self {
        let stored = read(&path);
        let (damage, is_new) = (stored.as_ref().err().map(ToString::to_string), matches!(stored, Ok(None)));
        Self { games: stored.ok().flatten().unwrap_or(vec![demo.clone()]), path, demo, damage, is_new, revision: 0 }
    }

    pub fn demo(&self) -> &Game {
        &self.demo
    }

    pub fn game(&self, path: &Path) -> Option<&Game> {
        self.games.iter().find(|game| game.path == path)
    }

    /// The game whose saves and settings have this name.
    pub fn game_with_key(&self, key: &str) -> Option<&Game> {
        self.games.iter().find(|game| game.facts.key == key)
    }

    /// Changes the file as it is now on the disk, where another launcher may have changed it.
    pub fn edit<T>(&mut self, change: impl FnOnce(&mut Vec<Game>) -> T) -> io::Result<T> {
        let edit = || {
            let _lock = stored::lock(&self.path)?;
            let mut games = read(&self.path)?.unwrap_or_else(|| self.games.clone());
            let result = change(&mut games);
            stored::write(&self.path, &serde_json::to_vec_pretty(&Stored { version: VERSION, games: &games })?)?;
            Ok((games, result))
        };
        let named = |error: io::Error| io::Error::other(format!("{}: {error}", self.path.display()));
        let (games, result) = edit().map_err(named)?;
        (self.games, self.damage, self.revision) = (games, None, self.revision + 1);
        Ok(result)
    }

    /// Changes one game, if it is still there.
    pub fn edit_game(&mut self, path: &Path, change: impl FnOnce(&mut Game)) -> io::Result<()> {
        self.edit(|games| games.iter_mut().find(|game| game.path == path).map(change)).map(drop)
    }

    /// Adds those that are new, and counts them.
    pub fn add(&mut self, found: Vec<Game>) -> io::Result<usize> {
        self.edit(|games| {
            let (before, mut known) =
                (games.len(), std::collections::HashSet::<_>::from_iter(games.iter().map(|it| it.path.clone())));
            games.extend(found.into_iter().filter(|game| known.insert(game.path.clone())));
            games.len() - before
        })
    }

    /// Starts again, and says where the old file is kept.
    pub fn set_aside(&mut self) -> io::Result<PathBuf> {
        let kept = stored::set_aside(&self.path)?;
        self.edit(|_| kept)
    }
}

#[cfg(test)]
mod tests;
