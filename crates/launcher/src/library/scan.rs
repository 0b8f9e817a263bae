//! Finds the games in what a player points at.

use std::path::{Path, PathBuf};

use setebos_emulator::{Error, Title};

use super::{Facts, Game};

/// How many folders down a game may be.
const MAX_DEPTH: usize = 4;
const MAX_FOLDERS: usize = 50_000;

#[derive(Default)]
pub struct Found {
    pub games: Vec<Game>,
    /// Why something that looks like a game is not one.
    pub refusal: Option<String>,
    folders: usize,
}

/// Each path is a game's folder, its executable, or a folder of games.
pub fn scan(paths: &[PathBuf]) -> Found {
    let mut found = Found::default();
    for path in paths {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match (path.is_file(), extension.as_str()) {
            (false, _) | (true, "bin" | "elf" | "self") => found.visit(path, MAX_DEPTH),
            (true, "pkg") => {
                found.refusal = Some(format!("{} is a package file, which Setebos cannot open", path.display()))
            }
            (true, _) => found.refusal = Some(format!("{} is not an executable", path.display())),
        }
    }
    found
}

/// Whether a folder is the update of the one beside it.
fn is_update(folder: &Path) -> bool {
    let parts = folder.file_name().and_then(|name| name.to_str()?.rsplit_once('-'));
    parts.is_some_and(|(game, kind)| {
        ["update", "patch"].contains(&kind.to_ascii_lowercase().as_str()) && folder.with_file_name(game).is_dir()
    })
}

impl Found {
    fn visit(&mut self, path: &Path, depth: usize) {
        self.folders += 1;
        if self.folders > MAX_FOLDERS {
            return self.refusal = Some(format!("the search stops after {MAX_FOLDERS} folders"));
        }
        match Title::locate_without_update(path, None) {
            Ok(title) => {
                let is_usual = title.executable.file_name().is_some_and(|name| name.eq_ignore_ascii_case("eboot.bin"));
                let path = if is_usual { title.content.clone() } else { path.canonicalize().unwrap_or(path.into()) };
                return self.games.push(Game { path, facts: Facts::of(&title), ..Game::default() });
            }
            Err(Error::NoExecutable(_)) => {}
            Err(error) => self.refusal = Some(error.to_string()),
        }
        let entries = path.read_dir().into_iter().flatten().flatten().filter(|_| depth > 0);
        let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        let mut inner = Vec::from_iter(visible.map(|entry| entry.path()).filter(|it| it.is_dir() && !is_update(it)));
        inner.sort();
        inner.iter().for_each(|folder| self.visit(folder, depth - 1));
    }
}
