//! The command line.

mod commands;

use std::process::ExitCode;

use clap::Parser;

/// A PlayStation 5 emulator.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Runs and inspects GPU work, without a title.
    Gpu(commands::gpu::Args),
}

fn main() -> ExitCode {
    let level = std::env::var("SETEBOS_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(tracing::Level::WARN);
    tracing_subscriber::fmt().with_writer(std::io::stderr).without_time().with_max_level(level).init();
    let outcome = match Command::parse() {
        Command::Gpu(args) => commands::gpu::run(args),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("setebos: {error:#}");
        ExitCode::from(2)
    })
}
