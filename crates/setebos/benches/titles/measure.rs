//! Takes and prints figures. Each is the least of several runs, which is the one that the machine disturbed least.

use std::collections::BTreeMap;
use std::process::Command;

use crate::harness::{Build, Finished, folder, wine};

/// Builds a native twin for the system that the emulator is built for, and returns a maker of commands that run it.
pub fn twin(name: &str, build: &Build) -> impl Fn() -> Command + use<> {
    let program =
        if wine().is_some() { build.build_for_windows(folder(name)) } else { build.build_native(folder(name)) };
    let words: Vec<_> = wine().into_iter().chain([program.unwrap().into()]).collect();
    move || {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]);
        command
    }
}

/// Runs the programs in turn, `rounds` times. They print `NAME VALUE` lines; each name gets its least value.
pub fn least<const N: usize>(rounds: usize, programs: [&dyn Fn() -> Finished; N]) -> [BTreeMap<String, f64>; N] {
    let mut all = [const { BTreeMap::new() }; N];
    for _ in 0..rounds {
        for (program, figures) in programs.iter().zip(&mut all) {
            for (name, value) in program().exits(0).stdout.lines().filter_map(|line| line.rsplit_once(' ')) {
                let Ok(value) = value.parse::<f64>() else { continue };
                figures.entry(name.to_owned()).and_modify(|least: &mut f64| *least = least.min(value)).or_insert(value);
            }
        }
    }
    all
}

/// Prints one figure beside its baseline.
pub fn report(name: &str, unit: &str, ours: f64, baseline_name: &str, baseline: f64) {
    println!("{name:<32} {ours:>10.2} {unit:<3} {:>6.2}x  {baseline_name}: {baseline:.2} {unit}", ours / baseline);
}
