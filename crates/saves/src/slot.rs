//! One slot and its versions.

use std::fs::{self, TryLockError};
use std::path::PathBuf;

use crate::{At, Description, Error, Result, SlotId, tree};

pub const FILES: &str = "files";
pub const ICON: &str = "icon.png";

/// The place of one save.
#[derive(Debug, Clone)]
pub struct Slot {
    /// Which it is.
    pub id: SlotId,
    pub(crate) folder: PathBuf,
}

/// A save as it was committed.
#[derive(Debug, Clone)]
pub struct Version {
    /// What the title said about it.
    pub description: Description,
    pub(crate) folder: PathBuf,
}

impl Version {
    /// The folder of the title's files, with names as the kernel stores them.
    pub fn files(&self) -> PathBuf {
        self.folder.join(FILES)
    }

    /// Where its icon is, if it has one.
    pub fn icon(&self) -> PathBuf {
        self.folder.join(ICON)
    }
}

/// The sole right to a slot, among all processes, until it is dropped.
#[derive(Debug)]
pub struct Lease {
    pub(crate) slot: Slot,
    lock: fs::File,
}

impl Drop for Lease {
    fn drop(&mut self) {
        // Closing would not be enough while a child process that is starting has a copy of the descriptor.
        _ = self.lock.unlock();
    }
}

impl Slot {
    /// The numbers after `prefix` in the names of the slot's folders, lowest first.
    pub(crate) fn numbers(&self, prefix: &str) -> Result<Vec<u32>> {
        let mut numbers: Vec<u32> =
            tree::folders(&self.folder)?.iter().filter_map(|name| name.strip_prefix(prefix)?.parse().ok()).collect();
        numbers.sort();
        Ok(numbers)
    }

    /// The folder that follows the last with this prefix.
    pub(crate) fn next(&self, prefix: &str) -> Result<PathBuf> {
        let number = self.numbers(prefix)?.last().map_or(Some(1), |last| last.checked_add(1));
        let number = number.ok_or_else(|| Error::Damaged(self.folder.clone(), "its numbers have run out".into()))?;
        Ok(self.folder.join(format!("{prefix}{number}")))
    }

    pub(crate) fn latest(&self) -> Result<Option<PathBuf>> {
        Ok(self.numbers("")?.last().map(|number| self.folder.join(number.to_string())))
    }

    /// The last version that was committed.
    pub fn current(&self) -> Result<Option<Version>> {
        self.latest()?.map(|folder| Ok(Version { description: Description::read(&folder)?, folder })).transpose()
    }

    /// Takes the slot, unless somebody has it.
    pub fn lease(&self) -> Result<Lease> {
        // The lock lies outside the slot, so that Windows lets the slot be renamed.
        let path = self.beside(".locks")?;
        let lock = fs::File::create(&path).at(&path)?;
        match lock.try_lock() {
            Ok(()) => Ok(Lease { slot: self.clone(), lock }),
            Err(TryLockError::WouldBlock) => Err(Error::Busy),
            Err(TryLockError::Error(error)) => Err(Error::Io(path, error)),
        }
    }

    /// A path with the slot's name, in a folder beside it.
    fn beside(&self, folder: &str) -> Result<PathBuf> {
        let folder = self.folder.with_file_name(folder);
        fs::create_dir_all(&folder).at(&folder)?;
        Ok(folder.join(self.folder.file_name().unwrap_or_default()))
    }
}

impl Lease {
    /// Moves the slot to `.deleted`, where it stays until another of its name is deleted.
    pub fn delete(self) -> Result {
        if self.slot.latest()?.is_none() {
            return Ok(());
        }
        let target = self.slot.beside(".deleted")?;
        tree::remove(&target)?;
        fs::rename(&self.slot.folder, &target).at(target)
    }
}
