//! The log. It goes to standard error and, during a run, to a file too.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::profile;

pub const LAST_RUN: &str = "last-run.log";

static FILE: OnceLock<File> = OnceLock::new();

struct Both;

impl Write for Both {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // A log that cannot be written has nowhere to say so.
        let _ = FILE.get().map(|mut file| file.write_all(bytes));
        let _ = io::stderr().write_all(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Starts logging at the level that `SETEBOS_LOG` names, or else warnings.
pub fn start(profiles: bool) {
    let level = std::env::var("SETEBOS_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(LevelFilter::WARN);
    let log = tracing_subscriber::fmt::layer().with_writer(|| Both).with_target(false).without_time();
    let log = log.with_filter(Targets::new().with_default(level).with_target(profile::TARGET, LevelFilter::OFF));
    let profile =
        profiles.then(|| profile::Writer.with_filter(Targets::new().with_target(profile::TARGET, LevelFilter::TRACE)));
    tracing_subscriber::registry().with(log).with(profile).init();
}

/// Copies the log to `last-run.log` in a folder from now on.
pub fn keep_in(folder: &Path) {
    match fs::create_dir_all(folder).and_then(|()| File::create(folder.join(LAST_RUN))) {
        Ok(file) => drop(FILE.set(file)),
        Err(error) => tracing::warn!("no log is kept, because {} cannot be written: {error}", folder.display()),
    }
}

/// Logs text as it is.
pub fn write(text: &str) {
    let _ = Both.write(text.as_bytes());
}
