//! `setebos run`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use setebos_cpu::Extensions;
use setebos_emulator::{Ending, Home, Options, Scale, Title};
use setebos_kernel::{StackAt, Tracing};

use crate::{log, profile, stop};

/// The status when the guest has faulted.
const FAULTED: u8 = 70;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    title: TitleArgs,
    #[command(flatten)]
    pub options: RunOptions,
}

/// Which title, and what it is made of.
#[derive(clap::Args)]
pub struct TitleArgs {
    /// The title's folder, or its executable
    path: PathBuf,
    /// The title's content, if it is not beside the executable
    #[arg(long, value_name = "DIR")]
    app0: Option<PathBuf>,
    /// An update to lay over the title [default: the folder beside it that ends in -update or -patch]
    #[arg(long, value_name = "DIR")]
    update: Option<PathBuf>,
    /// Map a module of the title before it starts
    #[arg(long, value_name = "PRX")]
    preload: Vec<PathBuf>,
}

impl TitleArgs {
    /// The title, and options that say only what to preload.
    pub fn locate(self) -> Result<(Title, Options)> {
        let title = self
            .update
            .iter()
            .try_fold(Title::locate(&self.path, self.app0.as_deref())?, |title, it| title.with_update(it))?;
        Ok((title, Options { preload: self.preload, ..Options::default() }))
    }
}

#[derive(clap::Args)]
pub struct RunOptions {
    /// Where saves, settings, caches and logs go
    /// [default: setebos-data beside the program, or the system's usual folders]
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
    /// No window or speakers. Rendering still happens
    #[arg(long)]
    headless: bool,
    /// Exit with 0 after N flips
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    frames: Option<u64>,
    /// Do not wait for the display or for sound
    #[arg(long)]
    unthrottled: bool,
    /// Show each picture at once, even if it tears
    #[arg(long)]
    no_vsync: bool,
    /// Stretch pictures by the nearest pixel, not smoothly
    #[arg(long)]
    sharp: bool,
    /// Draw at 50 to 200 percent of the title's own resolution [default: as the settings say]
    #[arg(long, value_name = "PERCENT", value_parser = resolution)]
    resolution: Option<Scale>,
    /// Show the frame counter. F10 switches it
    #[arg(long)]
    overlay: bool,
    /// Write an `N SHA256` line for each flip
    #[arg(long, value_name = "FILE")]
    frame_hashes: Option<PathBuf>,
    /// Write a PNG of each flip
    #[arg(long, value_name = "DIR")]
    dump_frames: Option<PathBuf>,
    /// Write a frame as a job that `setebos gpu run` replays
    #[arg(long, value_name = "FILE.json")]
    capture: Option<PathBuf>,
    /// The frame to capture, from 0
    #[arg(long, value_name = "N", default_value_t = 0, requires = "capture")]
    capture_frame: u64,
    /// Write the sound
    #[arg(long, value_name = "FILE.wav")]
    audio_out: Option<PathBuf>,
    /// Play the pads from a recording
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Record the pads
    #[arg(long, value_name = "FILE")]
    record_input: Option<PathBuf>,
    /// Print system calls: all, or those whose names contain one of NAMES
    #[arg(long, value_name = "NAMES", num_args = 0.., require_equals = true, value_delimiter = ',', default_missing_value = "")]
    trace: Vec<String>,
    /// Print system calls that fail
    #[arg(long)]
    trace_failures: bool,
    /// Print a backtrace at the first, or the Nth, call of a system function
    #[arg(long, value_name = "NAME[:N]")]
    stack_at: Option<StackAt>,
    /// Emulate instructions that the host has: all, sse4a, sha, monitorx, clzero, rdpru, rdpid or clwb
    #[arg(long, value_name = "GROUPS", value_delimiter = ',', value_parser = extensions)]
    emulate: Vec<Extensions>,
    /// Start stopped, and wait for GDB on a port of the loopback address [default: 2345]
    #[arg(long, value_name = "PORT", num_args = 0..=1, require_equals = true, default_missing_value = "2345")]
    gdb: Option<u16>,
    /// Write counters and frame times at the end
    #[arg(long, value_name = "FILE.json")]
    stats: Option<PathBuf>,
    /// Write a trace that Perfetto opens
    #[arg(long, value_name = "FILE.json")]
    profile: Option<PathBuf>,
    /// End when nobody else has this file locked. The launcher passes it, so that its game does not outlive it
    #[arg(long, value_name = "FILE", hide = true)]
    tether: Option<PathBuf>,
    /// The title's own arguments
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

fn extensions(name: &str) -> Result<Extensions, &'static str> {
    let all = (name == "all").then(Extensions::all);
    all.or_else(|| Extensions::from_name(&name.to_uppercase())).ok_or("there is no such group")
}

fn resolution(text: &str) -> Result<Scale, &'static str> {
    let percent = text.strip_suffix('%').unwrap_or(text).parse().ok();
    percent.and_then(Scale::from_percent).ok_or("it must be a whole number from 50 to 200")
}

pub fn run(args: Args) -> Result<ExitCode> {
    args.options.run(|| args.title.locate())
}

impl RunOptions {
    pub fn profiles(&self) -> bool {
        self.profile.is_some()
    }

    /// Runs the title that `locate` finds, and gives the status to exit with.
    pub fn run(self, locate: impl FnOnce() -> Result<(Title, Options)>) -> Result<ExitCode> {
        let home = self.home.as_deref().map(Home::at).unwrap_or_default();
        log::keep_in(&home.logs);
        let (title, Options { preload, .. }) = locate()?;
        let options = Options {
            frame_reader: None,
            arguments: self.arguments,
            preload,
            home,
            headless: self.headless,
            frames: self.frames,
            stop: stop::requests(self.tether.as_deref()).context("cannot listen for a request to stop")?,
            unthrottled: self.unthrottled,
            no_vsync: self.no_vsync,
            sharp: self.sharp,
            resolution: self.resolution,
            overlay: self.overlay,
            frame_hashes: self.frame_hashes,
            dump_frames: self.dump_frames,
            capture: self.capture.map(|path| (path, self.capture_frame)),
            audio_out: self.audio_out,
            input: self.input,
            record_input: self.record_input,
            tracing: Tracing { names: self.trace, failures: self.trace_failures, stack_at: self.stack_at },
            emulate: self.emulate.into_iter().collect(),
            gdb: self.gdb,
            stats: self.stats,
        };
        let unwritable = || format!("cannot write {}", self.profile.clone().unwrap_or_default().display());
        self.profile.iter().try_for_each(|path| profile::start(path)).with_context(unwritable)?;
        let ending = setebos_emulator::run(&title, &options);
        profile::finish().with_context(unwritable)?;
        Ok(match ending? {
            Ending::Exited(status) => ExitCode::from(status as u8),
            Ending::Faulted(report) => {
                log::write(&report);
                ExitCode::from(FAULTED)
            }
        })
    }
}
