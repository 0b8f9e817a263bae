//! Writing a slot's next version.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use crate::slot::{FILES, ICON};
use crate::{At, Description, Lease, Result, description, tree};

const WORK: &str = "work";
/// Holds only copies, so it can always be removed.
const STAGING: &str = "staging";
pub const UNFINISHED: &str = "unfinished-";
pub const BEFORE_IMPORT: &str = "before-import-";
pub const BEFORE_RESTORE: &str = "before-restore-";
const KEPT_VERSIONS: usize = 2;
const KEPT_UNFINISHED: usize = 16;

/// A slot's next version. If it is dropped without a commit, the slot stays as it was.
#[derive(Debug)]
pub struct Transaction {
    /// What will be said about it. A commit sets the time and the size.
    pub description: Description,
    lease: Lease,
}

impl Lease {
    /// Starts from a copy of the current version, if there is one.
    pub fn begin(self) -> Result<Transaction> {
        let current = self.slot.current()?;
        let description = current.as_ref().map(|version| version.description.clone()).unwrap_or_default();
        self.begin_with(description, |work| {
            current.map_or(Ok(()), |version| tree::copy(&version.folder, work, Path::to_owned))
        })
    }

    /// Starts from whatever `fill` puts in a version's folder.
    pub(crate) fn begin_with(
        self,
        description: Description,
        fill: impl FnOnce(&Path) -> Result,
    ) -> Result<Transaction> {
        let transaction = Transaction { description, lease: self };
        let (work, staging) = (transaction.path(WORK), transaction.path(STAGING));
        let current = transaction.lease.slot.latest()?;
        // A title that exits with its save mounted has often changed nothing since its last commit.
        if current.is_some_and(|current| tree::same(&current, &work, description::FILE).unwrap_or(false)) {
            transaction.discard(&work)?;
        } else if work.exists() {
            fs::rename(&work, transaction.lease.slot.next(UNFINISHED)?).at(&work)?;
            transaction.prune(UNFINISHED, KEPT_UNFINISHED)?;
        }
        tree::remove(&staging)?;
        fs::create_dir_all(staging.join(FILES)).at(&staging)?;
        fill(&staging).inspect_err(|_| drop(tree::remove(&staging)))?;
        fs::rename(&staging, &work).at(work)?;
        Ok(transaction)
    }
}

impl Transaction {
    fn path(&self, name: &str) -> PathBuf {
        self.lease.slot.folder.join(name)
    }

    /// The folder for the title's files.
    pub fn files(&self) -> PathBuf {
        self.path(WORK).join(FILES)
    }

    /// Where to put the icon.
    pub fn icon(&self) -> PathBuf {
        self.path(WORK).join(ICON)
    }

    /// The size of the title's files now.
    pub fn bytes(&self) -> Result<u64> {
        Ok(tree::list(&self.files())?.iter().filter_map(|entry| entry.size).sum())
    }

    /// Makes what is there now the current version, and stays open.
    pub fn commit(&mut self) -> Result {
        if !self.describe()? {
            return Ok(());
        }
        self.with_copy(&self.path(WORK), |copy| self.publish(copy))
    }

    /// Copies a folder aside, for `keep` to rename. A failure leaves no part of the copy.
    fn with_copy(&self, folder: &Path, keep: impl FnOnce(&Path) -> Result) -> Result {
        let staging = self.path(STAGING);
        tree::remove(&staging)?;
        let result = tree::copy(folder, &staging, Path::to_owned).and_then(|()| keep(&staging));
        result.inspect_err(|_| drop(tree::remove(&staging)))
    }

    /// Commits for the last time, which needs no copy.
    pub fn finish(mut self) -> Result {
        let work = self.path(WORK);
        if self.describe()? { self.publish(&work) } else { self.discard(&work) }
    }

    /// Like [`Self::finish`], but it keeps the time, and keeps for good the version that it replaces, under a prefix.
    pub(crate) fn replace(mut self, prefix: &str) -> Result {
        if let Some(old) = self.lease.slot.latest()? {
            self.with_copy(&old, |copy| self.settle(copy, prefix))?;
        }
        self.description.bytes = self.bytes()?;
        self.description.write(&self.path(WORK))?;
        self.publish(&self.path(WORK))
    }

    /// Writes the description, unless nothing has changed. Says which.
    fn describe(&mut self) -> Result<bool> {
        if let Some(current) = self.lease.slot.current()?
            && current.description == self.description
            && tree::same(&current.folder, &self.path(WORK), description::FILE)?
        {
            return Ok(false);
        }
        self.description.modified = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |now| now.as_secs() as i64);
        self.description.bytes = self.bytes()?;
        self.description.write(&self.path(WORK)).map(|()| true)
    }

    /// Syncs a folder, and only then gives it the next number under a prefix.
    fn settle(&self, folder: &Path, prefix: &str) -> Result {
        tree::sync(folder)?;
        fs::rename(folder, self.lease.slot.next(prefix)?).at(folder)
    }

    fn publish(&self, folder: &Path) -> Result {
        self.settle(folder, "")?;
        // The slot, its user and its title may all be new.
        self.lease.slot.folder.ancestors().take(4).for_each(tree::sync_names);
        // The save is safe now. What cannot be removed goes with the next one.
        _ = self.prune("", KEPT_VERSIONS);
        Ok(())
    }

    fn prune(&self, prefix: &str, kept: usize) -> Result {
        let numbers = self.lease.slot.numbers(prefix)?;
        numbers.iter().rev().skip(kept).try_for_each(|number| self.discard(&self.path(&format!("{prefix}{number}"))))
    }

    /// Removes a folder, without leaving half of it under its name.
    fn discard(&self, folder: &Path) -> Result {
        let staging = self.path(STAGING);
        tree::remove(&staging)?;
        fs::rename(folder, &staging).at(folder)?;
        tree::remove(&staging)
    }
}
