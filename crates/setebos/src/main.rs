//! The command line.

mod commands;
mod log;
mod output;

use std::process::ExitCode;

use clap::Parser;

/// The status for bad usage or refused input.
const REFUSED: u8 = 2;

/// A PlayStation 5 emulator. It runs decrypted titles that you own.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    log::start();
    cli.command.run().unwrap_or_else(|error| {
        if output::is_closed_pipe(&error) {
            return ExitCode::SUCCESS;
        }
        log::write(&format!("error: {error:#}\n"));
        ExitCode::from(REFUSED)
    })
}
