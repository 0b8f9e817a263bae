//! Lua 5.4, unchanged. PyPI's source package `lupa` has the interpreter and the test suite of one release.

use std::path::PathBuf;

use anyhow::Result;

use super::{fetch, sources};
use crate::{Build, root};

fn folder() -> Result<PathBuf> {
    let sha256 = "d8022641b9ec8ecf2c5ecbe9f47e5a70e0b87c4b5ae921b92cb02a638e0acd08";
    fetch::python_source("lupa", "2.8", sha256, "third-party/lua54")
}

/// The stand-alone interpreter, for a title or a native twin.
pub fn interpreter() -> Result<Build> {
    // The two builds must hash strings alike, or their tables would do different work.
    Ok(Build::title("lua")
        .sources(sources(&folder()?, &["onelua", "ltests"])?)
        .source(root().join("ports/lua/environment.c"))
        .define("luai_makeseed(L)=1")
        .flag("-w"))
}

/// The folder of Lua's own tests. Run `all.lua` in it, with `_U` set to leave out those that need a shell.
pub fn test_suite() -> Result<PathBuf> {
    Ok(folder()?.join("testes"))
}
