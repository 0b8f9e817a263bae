//! `slot.json`: what a title says about a save.

use std::fs;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{At, Error, Result};

/// The unit in which titles reserve space.
pub const BLOCK_SIZE: u64 = 64 << 10;

pub const FILE: &str = "slot.json";
const VERSION: u32 = 1;
const MAX_SIZE: u64 = 64 << 10;

/// What a list of saves shows.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Description {
    /// The first line.
    pub title: String,
    /// The second line.
    pub subtitle: String,
    /// A paragraph.
    pub detail: String,
    /// A number of the title's own.
    pub user_param: u32,
    /// When it was committed, in seconds since 1970.
    pub modified: i64,
    /// How much the title reserved.
    pub blocks: u64,
    /// The size of its files.
    pub bytes: u64,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    #[serde(flatten)]
    description: Description,
}

impl Description {
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let (path, mut text) = (folder.join(FILE), Vec::new());
        fs::File::open(&path).and_then(|file| file.take(MAX_SIZE).read_to_end(&mut text)).at(&path)?;
        match serde_json::from_slice(&text) {
            Ok(Stored { version: VERSION, description }) => Ok(description),
            Ok(Stored { version, .. }) => {
                Err(Error::Damaged(path, format!("its format has version {version}, not {VERSION}")))
            }
            Err(error) => Err(Error::Damaged(path, error.to_string())),
        }
    }

    pub(crate) fn write(&self, folder: &Path) -> Result {
        let stored = Stored { version: VERSION, description: self.clone() };
        serde_json::to_vec_pretty(&stored)
            .map_err(Into::into)
            .and_then(|text| fs::write(folder.join(FILE), text))
            .at(folder)
    }
}
