//! `setebos demo`.

use std::process::ExitCode;

use anyhow::{Context, Result};
use setebos_elf::Param;
use setebos_elf::pack::homebrew_param;
use setebos_emulator::{Options, Title};

use super::run::RunOptions;

/// `guest/demo`, ready built, so that installing needs no C compiler for the console. A test keeps it current.
const EXECUTABLE: &[u8] = include_bytes!("../../demo.bin");

pub fn param() -> Param {
    homebrew_param("Setebos demo")
}

pub fn run(options: RunOptions) -> Result<ExitCode> {
    let folder = tempfile::tempdir().context("the demo needs a temporary folder")?;
    std::fs::write(folder.path().join("eboot.bin"), EXECUTABLE).context("the demo cannot be unpacked")?;
    let title = Title { param: param(), ..Title::locate(folder.path(), None)? };
    options.run(|| Ok((title, Options::default())))
}
