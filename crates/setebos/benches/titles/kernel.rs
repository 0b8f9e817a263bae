//! The cost of the kernel.

use crate::harness::{Build, build, finish, folder, run};
use crate::measure::{least, report, twin};

fn recipe(name: &str) -> Build {
    Build::title("bench").source(setebos_guest::root().join(format!("benches/{name}.c")))
}

/// Calls and locks, beside the same source built for the host.
pub fn calls() {
    let native = twin("bench/calls", &recipe("calls"));
    let title = build("bench/calls", &recipe("calls"));
    let [ours, native] = least(5, [&|| run(&title, &[]), &|| finish(&mut native())]);
    report("trivial system call", "ns", ours["call"], "plain call", native["plain"]);
    report("uncontended mutex pair", "ns", ours["mutex"], "native", native["mutex"]);
    report("a sleep of 300 us", "us", ours["sleep"] / 1e3, "asked for", 300.0);
    report("condition ping-pong", "ns", ours["ping-pong"], "native", native["ping-pong"]);
}

/// Fibers, streaming and mappings.
pub fn engine() {
    let title = build("bench/engine", &recipe("engine"));
    let [ours] = least(3, [&|| run(&title, &[])]);
    report("fiber switch", "ns", ours["two switches"] / 2.0, "plain system call", ours["call"]);
    report("APR, 64 MiB in 256 reads", "ms", ours["apr"] / 1e6, "pread", ours["pread"] / 1e6);
    report("unmap and map among 100,000", "us", ours["remap100000"] / 1e3, "among 1,000", ours["remap1000"] / 1e3);
}

fn least_seconds(mut work: impl FnMut()) -> f64 {
    let once = |_| {
        let start = std::time::Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    (0..3).map(once).fold(f64::MAX, f64::min)
}

/// A whole run of a title that does nothing, with 200 MB of code in 100,000 functions, and 500,000 relocations.
pub fn loading() {
    const TYPICAL: [&[u8]; 8] = [
        b"\x48\x8b\x47\x18",
        b"\x48\x89\xc3",
        b"\xc5\xfa\x10\x44\x24\x20",
        b"\x85\xc0",
        b"\x74\x00",
        b"\x48\x8d\x35\0\0\0\0",
        b"\xe8\0\0\0\0",
        b"\x41\x83\xc4\x01",
    ];
    let folder = folder("bench/loading");
    let mixed =
        (0..450_u32).map(|index| TYPICAL[(index.wrapping_mul(index + 77).wrapping_mul(0x9e37_79b9) >> 29) as usize]);
    let mut body = [b"\x64\x48\x8b\x04\x25\0\0\0\0".as_slice()].into_iter().chain(mixed).collect::<Vec<_>>().concat();
    body.resize(2000, 0x90);
    std::fs::write(folder.join("body"), body).unwrap();
    let text = format!(
        ".text\n.globl main\nmain: lea table(%rip), %rax\nxor %eax, %eax\nret\n\
         .rept 100000\n.cfi_startproc\n.incbin {:?}\n.cfi_endproc\n.endr\n\
         .data\ntable: .rept 500000\n.quad table\n.endr\n",
        folder.join("body")
    );
    std::fs::write(folder.join("large.s"), text).unwrap();
    let title = build("bench/loading", &Build::title("large").source(folder.join("large.s")));
    let read = least_seconds(|| assert!(std::fs::read(title.join("eboot.bin")).unwrap().len() > 200_000_000));
    report("loading a 200 MB module", "s", least_seconds(|| drop(run(&title, &[]).exits(0))), "reading it", read);
    let home = tempfile::tempdir().unwrap();
    let again =
        || finish(crate::harness::setebos().arg("run").arg(&title).arg("--headless").arg("--home").arg(home.path()));
    report("loading it again", "s", least_seconds(|| drop(again().exits(0))), "reading it", read);
}

/// From starting the program to its exit after the demo's first frame, with nothing cached.
pub fn demo() {
    let once = |arguments: &[&str]| {
        let home = tempfile::tempdir().unwrap();
        let mut command = crate::harness::setebos();
        finish(command.current_dir(&home).env("MESA_SHADER_CACHE_DISABLE", "true").args(arguments)).exits(0);
    };
    let demo =
        least_seconds(|| once(&["demo", "--headless", "--home", ".", "--frames", "1", "--frame-hashes", "hashes"]));
    report("the demo's first frame", "ms", demo * 1e3, "--version", least_seconds(|| once(&["--version"])) * 1e3);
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
