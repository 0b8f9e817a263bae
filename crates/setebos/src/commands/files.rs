//! Reads the files that commands are given, within a limit of size.

use std::path::Path;

use anyhow::{Context, Result, ensure};

/// The largest file that is read.
const MAX_FILE_BYTES: u64 = 4 << 30;

pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    read_at_most(path, MAX_FILE_BYTES)
}

pub fn read_at_most(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let read = || {
        let metadata = std::fs::metadata(path)?;
        ensure!(metadata.is_file(), "it is not a file");
        ensure!(metadata.len() <= limit, "it is larger than {} MiB", limit >> 20);
        Ok(std::fs::read(path)?)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}
