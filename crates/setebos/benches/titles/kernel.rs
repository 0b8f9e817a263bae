//! The cost of the kernel.

use std::process::Command;

use crate::harness::{Build, build, finish, folder, run};
use crate::measure::{least, report};

fn recipe(name: &str) -> Build {
    Build::title("bench").source(setebos_guest::root().join(format!("benches/{name}.c")))
}

/// Calls and locks, beside the same source built for the host.
pub fn calls() {
    let native = recipe("calls").build_native(folder("bench/calls")).unwrap();
    let title = build("bench/calls", &recipe("calls"));
    let [ours, native] = least(5, [&|| run(&title, &[]), &|| finish(&mut Command::new(&native))]);
    report("trivial system call", "ns", ours["call"], "plain call", native["plain"]);
    report("uncontended mutex pair", "ns", ours["mutex"], "glibc", native["mutex"]);
    report("condition ping-pong", "ns", ours["ping-pong"], "glibc", native["ping-pong"]);
}

/// The memory that is committed when a title has mapped all of its own.
pub fn footprint() {
    let title = build("bench/footprint", &recipe("footprint"));
    let home = tempfile::tempdir().unwrap();
    let mut command = crate::harness::setebos();
    command.arg("run").arg(title).arg("--headless").arg("--home").arg(home.path());
    let mut child = command.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::piped()).spawn().unwrap();
    let mut mapped = String::new();
    std::io::BufRead::read_line(&mut std::io::BufReader::new(child.stdout.take().unwrap()), &mut mapped).unwrap();
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<f64>().ok());
    assert!(child.wait().unwrap().success());
    report("resident memory", "MiB", peak.unwrap() / 1024.0, "mapped", mapped.trim().parse().unwrap());
}
