//! Whole scenes through AGC, each beside a plain Vulkan program that draws the same picture.

mod cases;
mod figures;
mod programs;
mod table;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Parser;
use serde_json::Value;

use crate::cases::Case;
use crate::programs::Programs;

/// The share of pixels that may differ from the twin's.
const MAX_MISMATCH: f64 = 0.005;

/// Prints a table to standard error, and the same figures as JSON to standard output.
#[derive(Parser)]
struct Args {
    /// Run only the cases whose names start with one of these
    names: Vec<String>,
    /// Also time the last frame of these GPU jobs
    #[arg(long, value_name = "JOB", num_args = 1..)]
    jobs: Vec<PathBuf>,
    /// Pass this to every scene, after its own settings
    #[arg(long, value_name = "NAME=NUMBER")]
    set: Vec<String>,
    /// Keep each case's profile in this folder
    #[arg(long, value_name = "DIR")]
    profiles: Option<PathBuf>,
    /// Run nothing, and fill a folder whose `scenes` runs on a machine with no compilers
    #[arg(long, value_name = "DIR")]
    bundle: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    if let Some(folder) = &args.bundle {
        return Programs::bundle(folder);
    }
    let (programs, mut rows, mut home) = (Programs::find()?, Vec::new(), tempfile::tempdir()?);
    let wanted = |name: &str| args.names.is_empty() || args.names.iter().any(|start| name.starts_with(start));
    let mut failures = 0;
    let mut keep = |row: Result<Value>| match row.inspect(table::print) {
        Ok(row) => rows.push(row),
        Err(error) => {
            eprintln!("{error:#}");
            failures += 1;
        }
    };
    table::print_header();
    for mut case in cases::all().into_iter().filter(|case| wanted(&case.name)) {
        if !case.is_repeat {
            home = tempfile::tempdir()?;
        }
        case.settings.extend(args.set.iter().cloned());
        keep(measure(&programs, &case, home.path(), args.profiles.as_deref()));
    }
    for job in &args.jobs {
        keep(programs.run_job(job, home.path()).map(|stats| figures::of_job(job, &stats)));
    }
    println!("{}", serde_json::to_string_pretty(&rows)?);
    ensure!(failures == 0, "{failures} cases failed");
    ensure!(rows.iter().all(|row| row["mismatch"].as_f64().is_none_or(|it| it <= MAX_MISMATCH)), "a picture differs");
    Ok(())
}

fn measure(programs: &Programs, case: &Case, home: &Path, profiles: Option<&Path>) -> Result<Value> {
    let ours = programs.run_title(case, home)?;
    if let Some(folder) = profiles {
        fs::create_dir_all(folder)?;
        fs::copy(&ours.profile, folder.join(&case.name).with_extension("json"))?;
    }
    figures::of_scene(case, &ours, &programs.run_twin(case, home)?)
}
