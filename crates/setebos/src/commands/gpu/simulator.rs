//! The options of the simulator back end.

use anyhow::{Result, ensure};
use setebos_gpu_sim::Options;
use setebos_spirv_sim::Limits;

use crate::commands::spirv::subgroup_size;

#[derive(clap::Args, Clone, Copy, Default, PartialEq)]
#[group(id = "simulator")]
pub struct Args {
    /// The simulator's subgroup size: 4, 8, 16, 32 (the default) or 64.
    #[arg(long, value_name = "N", value_parser = subgroup_size)]
    subgroup: Option<u32>,
    /// Fails a job in which the simulator finds a data race.
    #[arg(long)]
    races: bool,
    /// Makes the simulator keep only these bits of each barrier's semantics, such as 0x108.
    #[arg(long, value_name = "MASK", value_parser = hexadecimal)]
    barrier_semantics: Option<u32>,
    /// The most steps that the simulator gives one shader.
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
}

fn hexadecimal(text: &str) -> Result<u32, std::num::ParseIntError> {
    u32::from_str_radix(text.trim_start_matches("0x"), 16)
}

impl Args {
    pub fn check(&self, is_used: bool) -> Result<()> {
        let message = "--subgroup, --races, --barrier-semantics and --steps need --backend simulator";
        ensure!(is_used || *self == Self::default(), message);
        Ok(())
    }

    pub fn options(&self, fast_path: bool) -> Options {
        let (Self { subgroup, races, barrier_semantics, steps }, usual) = (*self, Options::default());
        let limits = Limits { steps: steps.unwrap_or(usual.limits.steps), ..usual.limits };
        Options { subgroup_size: subgroup.unwrap_or(usual.subgroup_size), fast_path, races, barrier_semantics, limits }
    }
}
