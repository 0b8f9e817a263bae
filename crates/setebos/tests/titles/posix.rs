//! The Open POSIX Test Suite.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use crate::harness::{Build, finish_within, folder, in_parallel, setebos};

/// A line for each test that cannot pass: its name, and why.
const EXCEPTIONS: &str = include_str!("../../../../guest/ports/posix/exceptions.txt");
/// Most of the tests spend their time asleep.
const AT_ONCE: usize = 48;

/// Builds share two folders, so that the start-up code is compiled only twice.
fn compile(thread: usize, name: &str, build: &Build) -> Result<PathBuf, String> {
    let built = build.build(folder(&format!("posix/build{thread}"))).map_err(|error| format!("{error:#}"))?;
    let title = folder(&format!("posix/{name}"));
    std::fs::rename(built, title.join("eboot.bin")).unwrap();
    Ok(title)
}

fn attempt(title: &Result<PathBuf, String>) -> Result<(), String> {
    let (home, mut command) = (tempfile::tempdir().unwrap(), setebos());
    command.arg("run").arg(title.clone()?).arg("--headless").arg("--home").arg(home.path());
    let finished = finish_within(&mut command, Duration::from_secs(200));
    let last = |text: &str| text.lines().last().unwrap_or_default().to_owned();
    let first = finished.stderr.lines().next().unwrap_or_default();
    if finished.status == Some(0) {
        Ok(())
    } else {
        Err(format!("{:?}: {} {first}", finished.status, last(&finished.stdout)))
    }
}

#[test]
fn every_test_passes_or_is_explained() {
    let excepted = |name: &str| EXCEPTIONS.lines().any(|line| line.split(' ').next() == Some(name));
    let mut tests = setebos_guest::ports::posix::tests().unwrap();
    let total = tests.len();
    tests.retain(|(name, _)| !excepted(name));
    println!("{} of {total} are expected to pass", tests.len());

    let mut left = in_parallel(2, tests, |thread, (name, build)| (compile(thread, &name, &build), name, Ok(())));
    let (expected, start) = (left.len(), std::time::Instant::now());
    // Many give a thread one second to get somewhere, which a busy machine can miss. Those get more tries.
    for threads in [AT_ONCE, 4, 1, 1, 1] {
        left = in_parallel(threads, left, |_, (title, name, _)| {
            let result = attempt(&title);
            (title, name, result)
        });
        left.retain(|(_, _, result)| result.is_err());
        println!("{} left after {:?}", left.len(), start.elapsed());
        left.iter().for_each(|(_, name, result)| println!("{name}: {result:?}"));
    }
    let failures: BTreeMap<_, _> = left.into_iter().map(|(_, name, result)| (name, result)).collect();
    assert!(failures.is_empty(), "{failures:#?}");
    assert!(100 * expected >= 95 * total, "{expected} of {total}");
}
