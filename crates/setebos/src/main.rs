//! The command line.

mod commands;
#[cfg(windows)]
mod console;
mod log;
mod os;
mod output;
mod portable;
mod profile;
mod stop;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

/// The status for bad usage or refused input.
const REFUSED: u8 = 2;

/// A PlayStation 5 emulator. It runs decrypted titles that you own. With no command, it opens the launcher.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<commands::Command>,
    #[command(flatten)]
    launcher: commands::launcher::Args,
}

fn main() -> ExitCode {
    let matches = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    // SAFETY: no other thread has been started.
    unsafe { portable::keep_driver_caches(&matches) };
    let command = cli.command.unwrap_or(commands::Command::Launcher(cli.launcher));
    let runs_title = command.run_options().is_some();
    log::start(command.run_options().is_some_and(|options| options.profiles()));
    let code = command.run().unwrap_or_else(|error| {
        if error.downcast_ref().is_some_and(output::is_closed_pipe) {
            return ExitCode::SUCCESS;
        }
        log::write(&format!("error: {error:#}\n"));
        ExitCode::from(REFUSED)
    });
    if runs_title {
        setebos_emulator::exit((0..=u8::MAX).find(|&status| ExitCode::from(status) == code).unwrap_or(REFUSED));
    }
    code
}
