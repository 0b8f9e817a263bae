//! The commands, one to a module.

mod check;
mod demo;
mod doctor;
mod files;
mod gpu;
pub mod launcher;
mod manual;
mod module;
mod report;
mod run;
mod saves;
mod shader;
mod spirv;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Opens the launcher
    Launcher(launcher::Args),
    /// Runs the built-in title
    Demo(Box<run::RunOptions>),
    /// Runs a title's folder or executable
    Run(Box<run::Args>),
    /// Says without running it whether a title links, and what it lacks
    Check(check::Args),
    /// Tests this machine
    Doctor(doctor::Args),
    /// Packs the last run's log and this machine's facts into one file, without your name or paths
    Report(report::Args),
    /// Lists, exports and imports saves
    Saves(saves::Args),
    /// Looks into modules, and makes them
    #[command(subcommand)]
    Module(module::Args),
    /// Runs and inspects GPU work, without a title
    Gpu(gpu::Args),
    /// Disassembles and translates shaders
    Shader(shader::Args),
    /// Simulates SPIR-V modules
    #[command(subcommand)]
    Spirv(spirv::Args),
    /// Prints the completions for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Writes a man page for each command
    Manual {
        /// The folder for the pages
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

impl Command {
    /// The options of a command that runs a title.
    pub fn run_options(&self) -> Option<&run::RunOptions> {
        match self {
            Self::Demo(options) => Some(options),
            Self::Run(args) => Some(&args.options),
            _ => None,
        }
    }

    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Launcher(args) => launcher::run(args),
            Self::Demo(options) => demo::run(*options),
            Self::Run(args) => run::run(*args),
            Self::Check(args) => check::run(args),
            Self::Doctor(args) => doctor::run(args),
            Self::Report(args) => report::run(args),
            Self::Saves(args) => saves::run(args),
            Self::Module(args) => module::run(args),
            Self::Gpu(args) => gpu::run(args),
            Self::Shader(args) => shader::run(args),
            Self::Spirv(args) => spirv::run(args),
            Self::Completions { shell } => manual::completions(shell),
            Self::Manual { folder } => manual::pages(&folder),
        }
    }
}
