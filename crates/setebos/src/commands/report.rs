//! `setebos report`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use setebos_emulator::{Home, report, stored};

#[derive(clap::Args)]
pub struct Args {
    /// The file to write [default: setebos-report-DATE.txt]
    #[arg(value_name = "FILE")]
    output: Option<PathBuf>,
    /// Where saves, settings, caches and logs are
    /// [default: setebos-data beside the program, or the system's usual folders]
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
    /// The log to pack [default: the last run's]
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
}

/// Prints the path of the report.
pub fn run(args: Args) -> Result<ExitCode> {
    let home = args.home.as_deref().map(Home::at).unwrap_or_default();
    let log = args.log.unwrap_or(home.logs.join(crate::log::LAST_RUN));
    let log = report::tail(&log).with_context(|| format!("there is no run to report: {}", log.display()))?;
    let text = report::pack(&home, &log, &super::doctor::examine(&home, false)?);
    let path = args.output.unwrap_or_else(|| stored::dated("".as_ref(), "setebos-report", "txt"));
    std::fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    crate::output::line(path.display())?;
    Ok(ExitCode::SUCCESS)
}
