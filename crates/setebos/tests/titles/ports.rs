//! More programs that we did not write: a database, a garbage collector and a C++ library, all with several threads.

use std::process::Command;

use setebos_guest::ports::{cxx, gc, sqlite};

use crate::harness::{Build, build, command, finish, folder, run, source};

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

#[test]
fn exceptions_cross_modules_and_threads_on_a_titles_own_libraries() {
    let module = |name: &str| folder("cxx").join(format!("sce_module/{name}.prx"));
    let recipe = |build: Build, name: &str| {
        cxx::with_headers(build.source(source(&format!("cxx/{name}.cpp"))).link(module("libc"))).unwrap()
    };
    build("cxx", &cxx::library().unwrap());
    build("cxx", &recipe(Build::prx("linked"), "linked"));
    build("cxx", &recipe(Build::prx("loaded"), "loaded").link(module("linked")));
    let title = build("cxx", &recipe(Build::title("test"), "title").link(module("linked")));

    let finished = run(&title, &["--trace"]).exits(0).says("sceKernelGetModuleInfoForUnwind");
    assert_eq!(finished.stdout, "loaded\nwrapped vector\nunloaded\n".repeat(2) + "0.667\n");
    let exports = command(&[&"module", &"exports", &"--json"]).exits(0).json();
    for ours in exports.as_array().unwrap().iter().filter(|export| export["library"] == "libSceLibcInternal") {
        let call = format!("] {}(", ours["name"].as_str().unwrap());
        assert!(!finished.stderr.contains(&call), "it should run on libkernel alone, and calls {call}");
    }
    run(&title, &["--", "uncaught"]).exits(70).says("nobody catches this").says("linked.prx+");
}
