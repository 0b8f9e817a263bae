//! `setebos gpu run`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use setebos_gpu::job::{Job, Outcome, Runner, Step};
use setebos_gpu::{Counters, Renderer};
use setebos_memory::AddressSpace;
use setebos_vulkan::{Options, VulkanRenderer};

use crate::commands::files::read_file;
use crate::output;

/// How many of a job's problems are printed.
const MAX_PROBLEMS: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// Writes what the k-th expectation of X.json read to DIR/X.k.bin.
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// What carries out the work.
    #[arg(long, value_enum, default_value_t)]
    backend: Backend,
    #[command(flatten)]
    simulator: super::simulator::Args,
    /// Translates every compute shader by the general path.
    #[arg(long)]
    no_fast_path: bool,
    /// Runs Vulkan's validation layer, and fails a job of which it says anything.
    #[arg(long)]
    validate: bool,
    /// Repeats each job's last frame N times, and prints its cost.
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    bench: Option<u32>,
    /// Stops after draw N, from 0, and writes its targets to DIR/X.TARGET.bin and .png.
    #[arg(long, value_name = "N", requires = "out", conflicts_with = "bench")]
    stop_at_draw: Option<u64>,
    /// Writes the counters and timings as JSON.
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// The jobs.
    #[arg(required = true, value_name = "JOB")]
    jobs: Vec<PathBuf>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Backend {
    /// The renderer that titles use.
    #[default]
    Vulkan,
    /// The reference interpreter, for compute work only.
    Interpreter,
    /// Our translations on the SPIR-V simulator, for compute work only.
    Simulator,
}

/// The exit statuses, from the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Passed,
    Failed,
    Refused,
}

/// What the repeats of a frame cost.
#[derive(Default)]
struct Cost {
    frames: u32,
    seconds: f64,
    busy_seconds: f64,
    counters: Counters,
}

impl Cost {
    fn add(&mut self, other: &Self) {
        self.frames += other.frames;
        self.seconds += other.seconds;
        self.busy_seconds += other.busy_seconds;
        other.counters.iter().for_each(|(name, count)| *self.counters.entry(name.clone()).or_default() += count);
    }

    fn to_json(&self) -> Value {
        let count = |name: &str| self.counters.get(name).copied().unwrap_or(0);
        let other_threads_us = (count("recorder_ns") + count("completion_ns")) as f64 / 1e3;
        let calls = (count("draws") + count("dispatches")) as f64;
        json!({
            "frames": self.frames,
            "ms_per_frame": self.seconds * 1e3 / f64::from(self.frames),
            "cpu_us_per_draw": (self.busy_seconds * 1e6 + other_threads_us) / calls,
            "counters": self.counters,
        })
    }
}

fn renderer(args: &Args, space: &'static AddressSpace) -> Result<Box<dyn Renderer>> {
    args.simulator.check(matches!(args.backend, Backend::Simulator))?;
    match args.backend {
        Backend::Simulator => {
            Ok(Box::new(setebos_gpu_sim::Simulator::new(space, args.simulator.options(!args.no_fast_path))?))
        }
        Backend::Interpreter => Ok(Box::new(setebos_gpu::Interpreter::new(space))),
        Backend::Vulkan => {
            let mut options = Options::from_environment();
            options.validate |= args.validate;
            options.without.extend(args.no_fast_path.then(|| "fast_path".to_owned()));
            Ok(Box::new(VulkanRenderer::new(space, &options)?))
        }
    }
}

pub fn run(args: &Args) -> Result<ExitCode> {
    if let Some(folder) = &args.out {
        std::fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
    let space = AddressSpace::get()?;
    let mut runner = Runner::new(space, renderer(args, space)?)?;
    let (mut status, mut cost) = (Status::Passed, Cost::default());
    for path in &args.jobs {
        let job = read_file(path).and_then(|json| Job::parse(&json).with_context(|| path.display().to_string()));
        let problems = match job {
            Ok(job) => {
                run_job(args, &mut runner, path, &job, &mut cost).unwrap_or_else(|error| vec![format!("{error:#}")])
            }
            Err(error) => {
                eprintln!("setebos: {error:#}");
                status = Status::Refused;
                continue;
            }
        };
        let problems: Vec<String> =
            problems.into_iter().chain(runner.reset().err().map(|error| error.to_string())).collect();
        output::line(format_args!("{} {}", if problems.is_empty() { "pass" } else { "FAIL" }, path.display()))?;
        problems.iter().take(MAX_PROBLEMS).for_each(|problem| eprintln!("{}: {problem}", path.display()));
        if problems.len() > MAX_PROBLEMS {
            eprintln!("{}: and {} more", path.display(), problems.len() - MAX_PROBLEMS);
        }
        status = status.max(if problems.is_empty() { Status::Passed } else { Status::Failed });
    }
    if let Some(path) = &args.stats {
        let mut stats = if args.bench.is_some() { cost.to_json() } else { json!({}) };
        (stats["version"], stats["totals"]) = (json!(1), json!(counters(&runner)?));
        std::fs::write(path, format!("{stats:#}\n")).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(ExitCode::from(status as u8))
}

/// Runs a job, and describes what went wrong.
fn run_job(args: &Args, runner: &mut Runner, path: &Path, job: &Job, total: &mut Cost) -> Result<Vec<String>> {
    let stop = args.stop_at_draw.map(|draw| (draw, runner.gpu().stop_at_draw(draw)));
    let Outcome { reads, mismatches, errors } = runner.run(&job.steps)?;
    if let (Some((draw, targets)), Some(folder)) = (stop, &args.out) {
        let targets = targets.try_recv().ok().with_context(|| format!("the job ends before draw {draw}"))??;
        let stem = folder.join(path.file_stem().unwrap_or_default());
        targets.iter().try_for_each(|target| super::targets::save(&stem, target))?;
        return Ok(errors.iter().map(ToString::to_string).collect());
    }
    for (folder, (number, bytes)) in args.out.iter().cycle().zip(reads.iter().enumerate()) {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!(".{number}.bin"));
        std::fs::write(folder.join(&name), bytes).with_context(|| format!("cannot write {}", name.display()))?;
    }
    if let Some(frames) = args.bench {
        let cost = bench(runner, job, frames)?;
        output::line(cost.to_json())?;
        total.add(&cost);
    }
    let mismatches = mismatches.iter().map(|(number, mismatch)| format!("expectation {number}: {mismatch}"));
    Ok(errors.iter().map(ToString::to_string).chain(mismatches).collect())
}

fn counters(runner: &Runner) -> Result<Counters> {
    Ok(runner.gpu().with_renderer(|renderer| renderer.counters())?)
}

fn bench(runner: &mut Runner, job: &Job, frames: u32) -> Result<Cost> {
    // The frame's memory is mapped already, and its results have been judged.
    let frame = || job.last_frame().iter().filter(|step| matches!(step, Step::Write { .. } | Step::Submit { .. }));
    if let Some(error) = runner.run(frame())?.errors.first() {
        tracing::warn!("the repeated frame leaves out work, so its cost is too low: {error}");
    }
    let (before, busy_before, start) = (counters(runner)?, runner.gpu().busy_time()?, Instant::now());
    (0..frames).try_for_each(|_| runner.run(frame()).map(drop))?;
    let (seconds, busy) = (start.elapsed().as_secs_f64(), runner.gpu().busy_time()? - busy_before);
    let mut counters = counters(runner)?;
    counters.iter_mut().for_each(|(name, count)| *count = count.saturating_sub(before.get(name).copied().unwrap_or(0)));
    Ok(Cost { frames, seconds, busy_seconds: busy.as_secs_f64(), counters })
}
