//! The engine's title for half an hour, on a machine whose every processor is busy.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, sleep};
use std::time::Duration;

use crate::desktop::Running;
use crate::harness::setebos;
use crate::measure::report;

const MINUTES: usize = 30;
/// Memory is compared with what it was after this many.
const SETTLED: usize = 2;

/// The resident MiB of a process, its threads, its mappings and its descriptors.
fn holdings(process: u32) -> [f64; 4] {
    let read = |name: &str| fs::read_to_string(format!("/proc/{process}/{name}")).unwrap();
    let count = |name: &str| fs::read_dir(format!("/proc/{process}/{name}")).unwrap().count();
    let pages: f64 = read("statm").split(' ').nth(1).unwrap().parse().unwrap();
    [pages / 256.0, count("task") as f64, read("maps").lines().count() as f64, count("fd") as f64]
}

/// How many threads wanted a processor in the last minute, on average.
fn load() -> f64 {
    fs::read_to_string("/proc/loadavg").unwrap().split(' ').next().unwrap().parse().unwrap()
}

/// It makes up whatever load the machine lacks.
pub fn engine() {
    let (title, home, is_over) = (crate::engine::title(), tempfile::tempdir().unwrap(), AtomicBool::new(false));
    let (mut command, hashes) = (setebos(), home.path().join("hashes"));
    command.arg("run").arg(title).args(["--headless", "--home"]).arg(home.path()).arg("--frame-hashes").arg(&hashes);
    let mut running = Running(command.args(["--", "100000000"]).spawn().unwrap());
    let minute = |_| {
        sleep(Duration::from_secs(60));
        let flips = fs::read_to_string(&hashes).unwrap().lines().count();
        running.0.try_wait().unwrap().is_none().then(|| (flips, holdings(running.0.id())))
    };
    let samples: Vec<_> = thread::scope(|scope| {
        for _ in load() as usize..thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while !is_over.load(Ordering::Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        (Vec::from_iter((0..MINUTES).map_while(minute)), is_over.store(true, Ordering::Relaxed)).0
    });
    assert_eq!(samples.len(), MINUTES, "the title ended");
    let fewest = samples.windows(2).map(|pair| pair[1].0 - pair[0].0).min().unwrap();
    assert!(fewest > 0, "the title hung");
    report("flips in the worst minute", "", fewest as f64, "the mean", samples[MINUTES - 1].0 as f64 / MINUTES as f64);
    let names = [("resident", "MiB"), ("threads", ""), ("mappings", ""), ("descriptors", "")];
    for (index, (name, unit)) in names.into_iter().enumerate() {
        report(name, unit, samples[MINUTES - 1].1[index], "once settled", samples[SETTLED - 1].1[index]);
    }
}
