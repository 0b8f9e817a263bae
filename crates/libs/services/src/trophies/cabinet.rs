//! A user's trophies, read from the host's disk while no title runs.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use setebos_saves::Slot;

use super::package::{self, Set, Trophy};
use super::progress::Progress;
use crate::{Language, rtc};

/// The save slot that holds the progress of a title's first set.
pub const SLOT: &str = "sce_trophies";

/// How rare a trophy is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Grade {
    Platinum,
    Gold,
    Silver,
    Bronze,
}

/// One trophy. If the package lacks it, all that is known is its id and when it was unlocked.
#[derive(Debug, Clone, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Exhibit {
    pub id: i32,
    pub name: String,
    pub description: String,
    pub grade: Option<Grade>,
    /// Whether it should be kept secret until it is unlocked.
    pub is_hidden: bool,
    /// In seconds since 1970.
    pub unlocked_at: Option<i64>,
    /// The count so far, and the count that unlocks it.
    pub progress: Option<[i64; 2]>,
}

/// A title's package of trophies, if it has one.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Cabinet(pub Option<PathBuf>);

impl Cabinet {
    fn file(&self, name: &str) -> Option<Vec<u8>> {
        let file = File::open(self.0.as_ref().filter(|path| path.is_file())?).ok()?;
        let fill =
            |bytes: &mut [u8], at| (&file).seek(SeekFrom::Start(at)).and_then(|_| (&file).read_exact(bytes)).is_ok();
        package::extract(fill, name)
    }

    /// A trophy's PNG file.
    pub fn icon(&self, id: i32) -> Option<Vec<u8>> {
        self.file(&format!("trop{id:04}.png"))
    }

    /// Every trophy, with the progress that a slot holds.
    pub fn exhibits(&self, slot: &Slot, language: Language) -> Vec<Exhibit> {
        let (mut trophies, progress) = (Set::parse(|name| self.file(name), language).trophies, Progress::load(slot));
        let unlisted = Vec::from_iter(progress.unlocked().filter(|&id| trophies.iter().all(|it| it.id != id)));
        trophies.extend(unlisted.into_iter().map(|id| Trophy { id, ..Trophy::default() }));
        let grades = [None, Some(Grade::Platinum), Some(Grade::Gold), Some(Grade::Silver), Some(Grade::Bronze)];
        let exhibit = |Trophy { id, name, description, grade, is_hidden, condition, .. }| Exhibit {
            id,
            name,
            description,
            grade: grades[grade as usize],
            is_hidden,
            unlocked_at: progress.unlocked_at(id).map(|tick| tick.saturating_sub(rtc::EPOCH) / 1_000_000),
            progress: condition
                .filter(|it| it.shows_progress)
                .map(|it| [progress.statistic(it.statistic).unwrap_or(0), it.target]),
        };
        trophies.into_iter().map(exhibit).collect()
    }
}
