//! Failures explain themselves.

use std::path::PathBuf;
use std::sync::LazyLock;

use crate::harness::{Finished, command, run, title};

static FAULTS: LazyLock<PathBuf> = LazyLock::new(|| title("kernel/faults"));

fn fail(how: &str) -> Finished {
    run(&*FAULTS, &["--", how])
}

#[test]
fn a_report_has_the_place_the_callers_the_message_and_the_last_calls() {
    let report = fail("null").exits(70).says("write through a null pointer (0x0)").says("mov dword ptr [r");
    let report = report.says("rsi \"Could not allocate memory\"").says("= 0x80020002  <- failure").stderr;
    let backtrace =
        report.split("backtrace:\n").nth(1).unwrap().lines().map_while(|line| line.strip_prefix("  eboot.bin+"));
    let offsets: Vec<_> = backtrace.map(|line| line.split(' ').next().unwrap()).collect();
    assert!(report.contains(&format!("at eboot.bin+{}, on thread 100001 \"main\"", offsets[0])), "{report}");

    let mut symbolizer = setebos_guest::tool::llvm("llvm-symbolizer", "SETEBOS_SYMBOLIZER", "llvm-19").unwrap();
    symbolizer.args(["--no-inlines", "--obj"]).arg(FAULTS.join(".build/test/test.elf")).args(offsets);
    let names = String::from_utf8(symbolizer.output().unwrap().stdout).unwrap();
    assert_eq!(names.lines().step_by(3).collect::<Vec<_>>(), ["store", "main", "_start"]);
}

#[test]
fn each_kind_of_fault_is_named() {
    for (how, text) in [
        ("constant", "write of a bad address"),
        ("call", "call through a null pointer"),
        ("trap", "int 0x41"),
        ("illegal", "illegal instruction"),
        ("divide", "arithmetic error"),
        ("overflow", "its stack of 2048 KiB has overflowed"),
        ("unmapped", "read of a bad address (0x300000000) in strlen"),
        ("host", "wild pointer (0x7f0000000000) in strlen"),
    ] {
        assert_eq!(fail(how).exits(70).says(text).says("  eboot.bin+0x").stdout, "");
    }
}

#[test]
fn an_unknown_import_matters_only_when_it_is_called() {
    assert_eq!(fail("not at all").exits(0).stderr, "");
    let nid = command(&[&"module", &"nid", &"sceNobodyHasThis"]).exits(0).stdout.replace(" sceNobodyHasThis\n", "");
    assert_eq!(fail("unknown").exits(0).stderr.matches(&format!("unknown function {nid}")).count(), 1);

    let names = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&names, "other\r\nsceNobodyHasThis\r\n").unwrap();
    let report = command(&[&"check", &*FAULTS, &"--json", &"--names", &names.path()]).exits(1).json();
    let missing = report["missing"].as_array().unwrap();
    assert_eq!((missing.len(), &missing[0]["nid"], &missing[0]["name"]), (1, &nid.into(), &"sceNobodyHasThis".into()));
}

#[test]
fn calls_can_be_traced() {
    let failure = "[main] sceKernelOpen(path=\"/app0/missing\", flags=0x0) = 0x80020002  <- failure\n";
    assert_eq!(run(&*FAULTS, &["--trace-failures"]).exits(0).stderr, failure);
    assert_eq!(run(&*FAULTS, &["--trace=KernelOp,nothing"]).exits(0).stderr, failure);
    run(&*FAULTS, &["--trace"]).exits(0).says(failure).says("[main] atexit(");
    run(&*FAULTS, &["--stack-at", "atexit:2"]).exits(0).says("stack at call 2 of atexit:\n  eboot.bin+0x");
}

#[test]
fn a_deadlock_says_who_waits_for_whom() {
    let report = fail("deadlock").exits(0).says("the title seems to have hung").stderr;
    for (waiter, holder) in [("left", "right"), ("right", "left")] {
        let says = |line: &str| {
            line.contains(&format!("{waiter:?} waits for mutex")) && line.contains(&format!("{holder:?} holds"))
        };
        assert!(report.lines().any(says), "{report}");
    }
}
