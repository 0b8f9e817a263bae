//! A slot's earlier versions, and going back to one.

use std::path::Path;

use crate::transaction::{BEFORE_IMPORT, BEFORE_RESTORE, UNFINISHED};
use crate::{Description, Result, Slot, Version, tree};

/// Why an earlier version is still there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kept {
    /// It is the one before the current.
    Previous,
    /// An import or a restore replaced it.
    Replaced,
    /// The title never committed it, so it may be half written.
    Unfinished,
}

impl Slot {
    /// The versions besides the current that can be read, newest first.
    pub fn history(&self) -> Result<Vec<(Kept, Version)>> {
        let (current, mut versions) = (self.latest()?, Vec::new());
        let kinds = [
            (UNFINISHED, Kept::Unfinished),
            (BEFORE_IMPORT, Kept::Replaced),
            (BEFORE_RESTORE, Kept::Replaced),
            ("", Kept::Previous),
        ];
        for (prefix, kept) in kinds {
            let folders = self.numbers(prefix)?.into_iter().map(|number| self.folder.join(format!("{prefix}{number}")));
            let read =
                |folder: std::path::PathBuf| Some(Version { description: Description::read(&folder).ok()?, folder });
            versions.extend(folders.filter(|it| Some(it) != current.as_ref()).filter_map(read).map(|it| (kept, it)));
        }
        versions.sort_by_key(|(_, version)| version.description.modified);
        versions.reverse();
        Ok(versions)
    }

    /// Makes a copy of an earlier version the current one. The version that it replaces is kept for good.
    pub fn restore(&self, version: &Version) -> Result {
        // Beginning may prune the very folder that is wanted.
        let (lease, copy) = (self.lease()?, crate::At::at(tempfile::tempdir_in(&self.folder), &self.folder)?);
        tree::copy(&version.folder, copy.path(), Path::to_owned)?;
        let fill = |work: &Path| tree::copy(copy.path(), work, Path::to_owned);
        lease.begin_with(version.description.clone(), fill)?.replace(BEFORE_RESTORE)
    }
}
