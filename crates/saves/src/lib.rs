//! Saved games on the host's disk. Whenever the process dies, a slot is its old version or its new one, whole.
//!
//! ```text
//! TITLE/USER/SLOT/
//!     7/              the version before, as a backup
//!     8/              the current version: the highest number
//!         slot.json   its description
//!         icon.png
//!         files/      what the title wrote
//!     work/           the next version, while it is being written
//!     unfinished-1/   a `work` that a crash left behind
//! ```
//!
//! A version never changes. A commit writes the next one beside it, syncs it, and renames it to its number.

mod archive;
mod description;
mod history;
mod slot;
mod store;
mod transaction;
mod tree;

use std::io;
use std::path::PathBuf;

pub use description::{BLOCK_SIZE, Description};
pub use history::Kept;
pub use slot::{Lease, Slot, Version};
pub use store::{SlotId, Store};
pub use transaction::Transaction;

/// Why saves could not be read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The disk refused.
    #[error("{}: {}", .0.display(), .1)]
    Io(PathBuf, io::Error),
    /// A title has the slot mounted.
    #[error("the save is in use by a running title")]
    Busy,
    /// A file is not what it should be.
    #[error("{} is damaged: {}", .0.display(), .1)]
    Damaged(PathBuf, String),
    /// There is nothing to import or export.
    #[error("{} holds no saves", .0.display())]
    Empty(PathBuf),
}

/// The result of work on saves.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// Names the file in an error.
trait At<T> {
    fn at(self, path: impl Into<PathBuf>) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: impl Into<PathBuf>) -> Result<T> {
        self.map_err(|error| Error::Io(path.into(), error))
    }
}
