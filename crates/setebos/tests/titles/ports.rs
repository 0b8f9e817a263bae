//! More programs that we did not write: a database and a garbage collector, both with several threads.

use std::process::Command;

use setebos_guest::ports::{gc, sqlite};

use crate::harness::{build, finish, folder, run};

#[test]
fn sqlite_gives_the_results_of_a_native_build() {
    let (workload, scratch) = (sqlite::workload().unwrap(), tempfile::tempdir().unwrap());
    let native = finish(Command::new(workload.build_native(folder("sqlite")).unwrap()).arg(scratch.path())).exits(0);
    let ours = run(build("sqlite", &workload), &["--", "/temp0"]).exits(0);
    assert!(ours.stdout.starts_with("ok|\n80|\n"), "{}", ours.stdout);
    assert_eq!((ours.stdout, ours.stderr), (native.stdout, native.stderr));
}

#[test]
fn the_collector_passes_its_own_threaded_test() {
    let finished = run(build("gc", &gc::title().unwrap()), &["--trace=sceKernelRaiseException"]).exits(0);
    assert!(finished.says("sceKernelRaiseException").stdout.contains("Collector appears to work"));
}
