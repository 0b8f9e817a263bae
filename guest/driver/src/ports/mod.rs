//! Programs that other people wrote, built as titles. Their sources come from registries, and are never committed.

pub mod cxx;
pub mod doom;
mod fetch;
pub mod gc;
pub mod lua;
pub mod posix;
pub mod sqlite;

use std::env;
use std::path::PathBuf;

use anyhow::Result;

use crate::build::c_files;
use crate::root;

/// Where sources and builds are kept: `guest` in Cargo's target folder.
pub fn cache() -> PathBuf {
    let checkout = root().parent().map(PathBuf::from).unwrap_or_default();
    checkout.join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into())).join("guest")
}

/// The C sources in a folder, apart from those whose names start with one of `left_out`.
fn sources(folder: &std::path::Path, left_out: &[&str]) -> Result<Vec<PathBuf>> {
    let is_wanted = |name: &str| !left_out.iter().any(|prefix| name.starts_with(prefix));
    Ok(c_files(folder)?
        .into_iter()
        .filter(|path| path.file_name().and_then(|name| name.to_str()).is_some_and(is_wanted))
        .collect())
}
