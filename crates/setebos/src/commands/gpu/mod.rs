//! `setebos gpu`: runs and inspects GPU work, without a title.

mod address;
mod dump;
mod jobs;
mod pointers;
mod simulator;
mod targets;

use std::process::ExitCode;

use anyhow::Result;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Runs jobs, each from a clean state, and goes on after a failure.
    Run(jobs::Args),
    /// Prints raw PM4 or a job, a packet to a line.
    Dump(dump::Args),
    /// Lists the pointers that a job's shaders follow, and where each is stored.
    Pointers(pointers::Args),
    /// Reads surfaces and elements from standard input, and prints each one's offset and its surface's size.
    ///
    /// A line holds: mode, dimensions (2 or 3), element bytes, width, height, depth, levels, samples, x, y, z, level
    /// and sample. Further columns, and a header line, are ignored.
    Address,
}

pub fn run(args: Args) -> Result<ExitCode> {
    match args.command {
        Command::Run(args) => jobs::run(&args),
        Command::Dump(args) => dump::run(&args),
        Command::Pointers(args) => pointers::run(&args),
        Command::Address => address::run(),
    }
}
