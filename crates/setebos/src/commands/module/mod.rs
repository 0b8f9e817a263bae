//! `setebos module`.

mod exports;
mod graph;
mod info;
pub mod names;
mod pack;

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Serialize;
use setebos_abi::Nid;
use setebos_elf::{Container, Module};
use setebos_kernel::linker::MAX_MODULE_SIZE;

use crate::output;

#[derive(clap::Subcommand)]
pub enum Args {
    /// Prints a module's container, segments, libraries, exports and imports, and who provides each
    Info(info::Args),
    /// Maps and relocates a title's whole graph, and runs nothing
    Graph(graph::Args),
    /// Lists our system functions
    Exports(exports::Args),
    /// Prints the NID of each name
    Nid {
        /// Names of functions or objects
        #[arg(required = true)]
        names: Vec<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Turns what clang and lld made into a title or a PRX
    Pack(pack::Args),
}

#[derive(Serialize)]
struct Named {
    nid: String,
    name: String,
}

pub fn run(args: Args) -> Result<ExitCode> {
    match args {
        Args::Info(args) => info::run(&args)?,
        Args::Graph(args) => graph::run(args)?,
        Args::Exports(args) => exports::run(&args)?,
        Args::Pack(args) => pack::run(args)?,
        Args::Nid { names, json } => {
            let all: Vec<_> = names.into_iter().map(|name| Named { nid: Nid::of(&name).to_string(), name }).collect();
            output::print(&all, json, |all, out| {
                all.iter().try_for_each(|it| writeln!(out, "{} {}", it.nid, it.name))
            })?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Reads a file that may be a module.
fn read(path: &Path) -> Result<Vec<u8>> {
    let unreadable = || format!("{} cannot be read", path.display());
    let metadata = path.metadata().with_context(unreadable)?;
    ensure!(metadata.is_file(), "{} is not a file", path.display());
    ensure!(metadata.len() <= MAX_MODULE_SIZE, "{} is no module: it is larger than 4 GiB", path.display());
    // A package that is given by mistake can be huge.
    let mut bytes = Vec::new();
    let mut file = File::open(path).with_context(unreadable)?;
    file.by_ref().take(4).read_to_end(&mut bytes).with_context(unreadable)?;
    if Container::of(&bytes).is_ok() {
        file.read_to_end(&mut bytes).with_context(unreadable)?;
    }
    Ok(bytes)
}

fn parse<'a>(path: &Path, bytes: &'a [u8]) -> Result<Module<'a>> {
    Module::parse(bytes).map_err(|error| anyhow!("{} {error}", path.display()))
}
