//! GDB, connected to a title.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use crate::harness::{Build, build, finish_within, recipe, run, setebos, source, wine};

static TITLE: LazyLock<PathBuf> = LazyLock::new(|| {
    let plugin = Build::prx("one").source(source("kernel/modules/plugin.c")).define("NUMBER=1");
    build("debugged", &plugin.flag("-g").flag("-O0"));
    build("debugged", &recipe("kernel/debugged").flag("-g").flag("-O0"))
});

/// Runs GDB's commands on the title. Asserts that it prints some things in order, and returns what the title did.
fn debug(arguments: &[&str], commands: &str, expected: &[&str]) -> Output {
    let (home, mut command) = (tempfile::tempdir().unwrap(), setebos());
    command.arg("run").arg(&*TITLE).args(["--headless", "--gdb=0", "--home"]).arg(home.path());
    let mut title = command.arg("--").args(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(title.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    let connect = line.trim().strip_prefix("waiting for GDB: ").unwrap();
    assert!(connect.starts_with("target remote 127.0.0.1:"), "{line}");

    let mut gdb = Command::new("gdb");
    gdb.args(["--batch", "--nx", "-ex", "set breakpoint pending on"]).arg(TITLE.join(".build/test/test.elf"));
    if wine().is_some() {
        let symbols = format!("set solib-search-path {}", TITLE.join(".build/one").display());
        gdb.args(["-ex", "set target-file-system-kind dos-based", "-ex", &symbols]);
    }
    gdb.args([connect].into_iter().chain(commands.split("; ")).flat_map(|command| ["-ex", command]));
    let gdb = finish_within(&mut gdb, Duration::from_secs(60));
    let mut rest = Some(gdb.stdout.as_str());
    if let Some(missing) = expected.iter().find(|text| {
        rest = rest.and_then(|rest| Some(rest.split_once(**text)?.1));
        rest.is_none()
    }) {
        title.kill().unwrap();
        title.wait().unwrap();
        panic!("{missing:?} is not in:\n{}\n{}", gdb.stdout, gdb.stderr);
    }
    title.wait_with_output().unwrap()
}

#[test]
fn it_stops_steps_and_changes_a_title() {
    let commands = "break triple; break module_start; continue; backtrace; info threads; set var value = 7; finish; \
        next; next; continue; backtrace; info sharedlibrary; set var status = 9; continue";
    let expected = [
        "triple (value=5)",
        " in main (",
        "\"sleeper\" in sem_wait) sleeper (",
        "\"spinner\")",
        "Value returned is $1 = 21",
        "printf(",
        "sceKernelLoadStartModule(",
        "module_start (",
        "one.elf",
        "exited with code 011",
    ];
    let title = debug(&[], commands, &expected);
    assert_eq!((title.status.code(), &*title.stdout), (Some(9), &b"21\nplugin 1: ab\n"[..]));
}

#[test]
fn a_title_runs_on_when_it_detaches() {
    let title = debug(&[], "break triple; continue; stepi 20; detach", &["triple (value=5)", "detached"]);
    assert_eq!((title.status.code(), &*title.stdout), (Some(1), &b"15\nplugin 1: ab\n"[..]));
}

#[test]
fn it_sees_a_fault_before_the_report() {
    let title = debug(&["fault"], "continue; continue", &["received signal SIGSEGV", " in main (", "terminated"]);
    assert_eq!(title.status.code(), Some(70));
    assert!(String::from_utf8_lossy(&title.stderr).contains("write through a null pointer"));
}

#[test]
fn a_port_that_is_taken_is_refused() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    run(&*TITLE, &[&format!("--gdb={}", taken.local_addr().unwrap().port())]).exits(2).says("cannot listen for GDB");
}
