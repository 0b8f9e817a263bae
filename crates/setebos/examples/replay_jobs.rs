//! Runs GPU jobs from a title, which maps them and submits them through the driver: `replay_jobs SETEBOS JOB...`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use setebos_abi::{GuestAddr, PAGE_SIZE};
use setebos_gpu::QueueId;
use setebos_gpu::job::{Job, Region, Step};
use setebos_guest::{Build, root};

/// The kinds of step in `replay.c`.
enum Kind {
    Map,
    Clear,
    Write,
    Submit,
    Read,
}

fn record(kind: Kind, queue: u8, address: GuestAddr, size: u64) -> Vec<u8> {
    [kind as u64 | u64::from(queue) << 32, address.0, size].map(u64::to_le_bytes).concat()
}

fn pages(region: &Region) -> impl Iterator<Item = u64> {
    region.address.0 / PAGE_SIZE..region.range().end.0.div_ceil(PAGE_SIZE)
}

/// A job's maps may share pages, so all the pages are mapped first, and a map of one that was unmapped clears it.
fn steps(job: &Job) -> Vec<u8> {
    let maps = job.steps.iter().filter_map(|step| if let Step::Map(region) = step { Some(region) } else { None });
    let all = Vec::from_iter(maps.flat_map(pages).collect::<BTreeSet<_>>());
    let map = |run: &[u64]| record(Kind::Map, 0, GuestAddr(run[0] * PAGE_SIZE), run.len() as u64 * PAGE_SIZE);
    let (mut bytes, mut used) = (Vec::from_iter(all.chunk_by(|a, b| a + 1 == *b).flat_map(map)), BTreeSet::new());
    for step in &job.steps {
        match *step {
            Step::Unmap(ref region) => used.extend(pages(region)),
            Step::Map(region) if pages(&region).any(|page| used.contains(&page)) => {
                bytes.extend(record(Kind::Clear, 0, region.address, region.size));
            }
            Step::Write { address, ref data } => {
                bytes.extend(record(Kind::Write, 0, address, data.len() as u64).iter().chain(data));
            }
            Step::Submit { queue, address, dwords } => {
                let queue = if queue == QueueId::Graphics { 0 } else { 0x20 };
                bytes.extend(record(Kind::Submit, queue, address, 4 * u64::from(dwords)));
            }
            Step::Expect(ref expect) => bytes.extend(record(Kind::Read, 0, expect.address, expect.data.len() as u64)),
            _ => {}
        }
    }
    bytes
}

fn replay(setebos: &Path, title: &Path, job: &Job) -> Result<()> {
    std::fs::write(title.join("steps"), steps(job))?;
    let output = Command::new(setebos).arg("run").arg(title).args(["--headless", "--home"]).arg(title).output()?;
    ensure!(output.status.success() && output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    let mut rest = &output.stdout[..];
    for step in &job.steps {
        if let Step::Expect(expect) = step {
            let found = rest.split_off(..expect.data.len()).context("the title printed too little")?;
            expect.check(found).or_else(|mismatch| bail!("{mismatch:?}"))?;
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    let [setebos, jobs @ ..] = &std::env::args_os().skip(1).map(PathBuf::from).collect::<Vec<_>>()[..] else {
        bail!("usage: replay_jobs SETEBOS JOB...")
    };
    let (title, tests) = (tempfile::tempdir()?, root().join("tests"));
    Build::title("replay").source(tests.join("graphics/replay.c")).include(tests).build(&title)?;
    let mut passed = 0;
    for path in jobs {
        match replay(setebos, title.path(), &Job::parse(&std::fs::read(path)?)?) {
            Ok(()) => passed += 1,
            Err(error) => println!("{}: {error}", path.display()),
        }
    }
    println!("{passed} of {} jobs pass from a title", jobs.len());
    ensure!(passed == jobs.len() && passed > 0);
    Ok(())
}
