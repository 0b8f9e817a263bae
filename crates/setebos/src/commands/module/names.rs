//! Names for NIDs. A NID is a hash, so a name can only be recognised.

use std::path::Path;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;
use setebos_abi::{EXPORTS, Nid};

use crate::commands::files::read_at_most;

/// The largest list of names. Its table takes several times as much memory.
const MAX_FILE_BYTES: u64 = 256 << 20;

pub struct Names(FxHashMap<Nid, String>);

impl Names {
    /// The names of our exports, and every word of a file: so a list of names will do, and so will a table with them.
    pub fn load(file: Option<&Path>) -> Result<Self> {
        let mut names: FxHashMap<_, _> = EXPORTS.iter().map(|export| (export.nid(), export.name.to_owned())).collect();
        if let Some(path) = file {
            let bytes = read_at_most(path, MAX_FILE_BYTES).context("the list of names is unusable")?;
            let text = String::from_utf8_lossy(&bytes);
            let words = text.split(|it: char| it.is_whitespace() || it.is_control() || matches!(it, ',' | '\u{feff}'));
            names.extend(words.filter(|word| !word.is_empty()).map(|word| (Nid::of(word), word.to_owned())));
        }
        Ok(Self(names))
    }

    pub fn get(&self, nid: Nid) -> Option<&str> {
        self.0.get(&nid).map(String::as_str)
    }
}
