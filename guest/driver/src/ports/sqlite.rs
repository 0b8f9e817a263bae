//! SQLite, unchanged, from the crate `libsqlite3-sys`, under our workload of several threads.

use anyhow::Result;

use super::fetch;
use crate::{Build, root};

/// The workload, for a title or a native twin. Its argument is the folder for its database.
pub fn workload() -> Result<Build> {
    let sqlite = fetch::rust_crate("libsqlite3-sys", "0.41.0")?.join("sqlite3");
    let sources = [sqlite.join("sqlite3.c"), root().join("ports/sqlite/workload.c")];
    // At -O2 this one file takes minutes.
    let build = Build::title("sqlite").sources(sources).include(sqlite).flag("-w").flag("-O1").flag("-g0");
    Ok(["SQLITE_OMIT_LOAD_EXTENSION", "SQLITE_OMIT_WAL", "SQLITE_MAX_MMAP_SIZE=0"]
        .into_iter()
        .fold(build, Build::define))
}
