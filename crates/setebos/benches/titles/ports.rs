//! SQLite and the Boehm collector as titles, beside native builds. Whole processes are timed.

use std::time::Instant;

use setebos_guest::ports::{gc, sqlite};

use crate::harness::{Build, Finished, build, finish, run};
use crate::measure::{report, twin};

const ROUNDS: usize = 7;

/// The least milliseconds that each program takes, run in turn, and what each printed.
pub fn race(programs: [&dyn Fn() -> Finished; 2]) -> ([f64; 2], [String; 2]) {
    let (mut least, mut printed) = ([f64::MAX; 2], [String::new(), String::new()]);
    for which in (0..2).cycle().take(2 * ROUNDS) {
        let start = Instant::now();
        printed[which] = programs[which]().exits(0).stdout;
        least[which] = least[which].min(start.elapsed().as_secs_f64() * 1e3);
    }
    (least, printed)
}

fn compare(name: &str, title: &Build, native: &Build) {
    let (title, native, scratch) = (build(name, title), twin(name, native), tempfile::tempdir().unwrap());
    let ([ours, native], _) = race([&|| run(&title, &["--", "/temp0"]), &|| finish(native().arg(scratch.path()))]);
    report(name, "ms", ours, "native", native);
}

pub fn sqlite() {
    let workload = sqlite::workload().unwrap();
    compare("sqlite", &workload, &workload);
}

pub fn collector() {
    compare("gc", &gc::title().unwrap(), &gc::twin().unwrap());
}
