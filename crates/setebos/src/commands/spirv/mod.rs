//! `setebos spirv sim`.

mod results;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use setebos_spirv_sim::script::Script;
use setebos_spirv_sim::{Module, limits};

use super::files::{read_at_most, read_file};
use crate::output;
use results::Results;

#[derive(clap::Subcommand)]
pub enum Args {
    /// Simulates a module, and reports its results, pointers and races. Exits with 1 if there is a race.
    Sim(Sim),
}

#[derive(clap::Args)]
pub struct Sim {
    /// A binary module, or assembly.
    module: PathBuf,
    /// The buffers and dispatches. By default, one group runs with nothing bound.
    #[arg(long, value_name = "FILE.json")]
    input: Option<PathBuf>,
    /// The size of a subgroup: 4, 8, 16, 32 or 64.
    #[arg(long, value_name = "N", value_parser = subgroup_size)]
    subgroup: Option<u32>,
    /// Takes each binding that is not given to be unknown, and not an error.
    #[arg(long)]
    assume_unknown: bool,
    /// Prints JSON.
    #[arg(long)]
    json: bool,
}

pub fn subgroup_size(text: &str) -> Result<u32, &'static str> {
    text.parse().ok().filter(|size| [4, 8, 16, 32, 64].contains(size)).ok_or("it must be 4, 8, 16, 32 or 64")
}

pub fn run(Args::Sim(args): Args) -> Result<ExitCode> {
    let input = args.input.as_deref().unwrap_or(Path::new(""));
    let about_input = || input.display().to_string();
    let mut script = match args.input {
        Some(_) => Script::parse(&read_file(input)?).with_context(about_input)?,
        None => Script::default(),
    };
    script.subgroup = args.subgroup.unwrap_or(script.subgroup);
    script.assume_unknown |= args.assume_unknown;
    let (mut session, mut reports) = (script.start().with_context(about_input)?, Vec::new());
    for other in script.modules() {
        let path = other.map_or(args.module.clone(), |other| input.parent().unwrap_or(input).join(other));
        let report = Module::parse(&read_at_most(&path, limits::MODULE_BYTES)?).and_then(|module| session.run(module));
        reports.push(report.with_context(|| path.display().to_string())?);
    }
    output::print(&Results::new(session.device(), &reports), args.json, Results::write)?;
    Ok(if reports.iter().all(|report| report.races.is_empty()) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
