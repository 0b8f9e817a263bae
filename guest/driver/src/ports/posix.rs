//! The Open POSIX Test Suite, unchanged: its tests of threads, semaphores, clocks and timers.

use std::fs;

use anyhow::Result;

use super::fetch;
use crate::build::c_files;
use crate::{Build, root};

const FAMILIES: [&str; 5] = ["pthread_", "sem_", "clock", "timer_", "nanosleep"];

/// The tests that need no second process, with names such as `sem_wait/1-1`. One passes by exiting with 0.
pub fn tests() -> Result<Vec<(String, Build)>> {
    let suite = fetch::debian_source(
        "posixtestsuite",
        "1.5.2",
        "15a2185672127cba851d35ec9d538ff6148defdbb75f99c7e9c50aeba0f94757",
    )?;
    let mut tests = Vec::new();
    for folder in fs::read_dir(suite.join("conformance/interfaces"))? {
        let (function, folder) =
            folder.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()))?;
        if !FAMILIES.iter().any(|family| function.starts_with(family)) {
            continue;
        }
        for source in c_files(&folder)? {
            let case = source.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let text = String::from_utf8_lossy(&fs::read(&source)?).replace(' ', "");
            let is_program = text.contains("main(") || text.contains("STD_MAIN");
            let runs_alone = !text.contains("fork()") && !text.contains("execl(") && is_program;
            if case.starts_with(|first: char| first.is_ascii_digit()) && runs_alone {
                let build = Build::title("posix").source(source).include(suite.join("include"));
                // It was written for C89 compilers, and does not mark what its threads share.
                let build = build.include(root().join("ports/posix")).flag("-std=gnu89").flag("-O0").flag("-w");
                let build = build.flag("-include").flag(root().join("ports/posix/linux.h"));
                tests.push((format!("{function}/{case}"), build));
            }
        }
    }
    tests.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(tests)
}
