//! `setebos`, with no command.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use setebos_launcher::Config;

#[derive(clap::Args)]
pub struct Args {
    /// Where the library, saves, settings, caches and logs go
    /// [default: setebos-data beside the program, or the system's usual folders]
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let program = std::env::current_exe().context("the launcher cannot find its own executable")?;
    let config = Config { program, home: args.home, demo_id: super::demo::param().title_id.unwrap_or_default() };
    let launch = || setebos_launcher::run(config).map_err(anyhow::Error::from_boxed);
    cfg_select! {
        windows => crate::console::hidden_during(launch),
        _ => launch(),
    }?;
    Ok(ExitCode::SUCCESS)
}
