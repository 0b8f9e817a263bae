//! `setebos doctor`.

mod probes;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use setebos_cpu::Extensions;
use setebos_emulator::Home;
use setebos_emulator::findings::{Finding, Verdict};
use setebos_emulator::settings::SettingsFile;
use setebos_host::Survey;
use setebos_kernel::{Config, CreateError, Process};
use setebos_overlay::HostFonts;

use crate::{os, output};

/// The console has 16 GiB, of which a title may have most. A host's figure is a little under its label.
const WANTED_MEMORY_GIB: u32 = 15;

#[derive(clap::Args)]
pub struct Args {
    /// Draw the graphics probe in a window
    #[arg(long)]
    window: bool,
    /// Where the settings are, which choose the GPU
    /// [default: setebos-data beside the program, or the system's usual folders]
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let findings = examine(&args.home.as_deref().map(Home::at).unwrap_or_default(), args.window)?;
    output::print(&findings, args.json, |findings, out| findings.iter().try_for_each(|it| writeln!(out, "{it}")))?;
    Ok(if findings.iter().any(|it| it.verdict == Verdict::Failed) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// A detail that is good, or one that has this verdict.
fn judged(outcome: Result<String, impl ToString>, otherwise: Verdict) -> (Verdict, String) {
    outcome.map_or_else(|error| (otherwise, error.to_string()), |detail| (Verdict::Good, detail))
}

/// Tests the machine. This process can run no title afterwards.
pub fn examine(home: &Home, in_window: bool) -> Result<Vec<Finding>> {
    let mut vulkan = setebos_vulkan::Options::from_environment();
    let chosen = SettingsFile::open(&home.settings()).settings(None).graphics.gpu;
    vulkan.device = vulkan.device.or(Some(chosen).filter(|name| !name.is_empty()));
    let (process, survey) = (Process::create(Config::default()), Survey::take()?);
    let failed = |error: &dyn ToString| (Verdict::Failed, error.to_string());
    let (processor, memory) = match &process {
        Ok(_) => (processor(), memory(survey.memory_gib)),
        Err(error @ CreateError::Cpu(_)) => (failed(error), memory(survey.memory_gib)),
        Err(error) => (processor(), failed(error)),
    };
    let compute =
        process.map_err(|_| anyhow::anyhow!("not tried")).and_then(|it| probes::compute(it.memory(), &vulkan));
    let pads = if survey.pads.is_empty() { "none; the keyboard will do".into() } else { survey.pads.join(", ") };
    let tests = [
        ("processor", processor),
        ("memory", memory),
        ("compute", compute.unwrap_or_else(|error| failed(&error))),
        ("graphics", judged(probes::graphics(vulkan.device.as_deref(), in_window), Verdict::Failed)),
        ("display", judged(survey.display, Verdict::Warning)),
        ("sound", judged(survey.sound, Verdict::Warning)),
        ("pads", (Verdict::Good, pads)),
        ("codecs", judged(setebos_media::ffmpeg::find().map(|()| "FFmpeg".into()), Verdict::Warning)),
        ("fonts", fonts()),
    ];
    Ok(tests.map(|(topic, (verdict, detail))| Finding { topic: topic.into(), verdict, detail }).into())
}

fn processor() -> (Verdict, String) {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let mut detail = format!("{}, {threads} threads", os::processor_name());
    let emulated = Vec::from_iter(Extensions::missing().iter_names().map(|(name, _)| name));
    if !emulated.is_empty() {
        detail += &format!("; emulated: {}", emulated.join(", "));
    }
    (Verdict::Good, detail)
}

fn memory(gib: u32) -> (Verdict, String) {
    match gib {
        WANTED_MEMORY_GIB.. => (Verdict::Good, format!("{gib} GiB")),
        _ => (Verdict::Warning, format!("{gib} GiB, and a large title may need 16")),
    }
}

fn fonts() -> (Verdict, String) {
    let (fonts, samples) = (HostFonts::default(), [("Japanese", 'あ'), ("Chinese", '汉'), ("Korean", '한')]);
    let lacking = Vec::from_iter(samples.iter().filter(|(_, sample)| fonts.with(*sample).is_none()).map(|it| it.0));
    let advice = if cfg!(windows) { "Add those languages in Settings" } else { "On Debian, install fonts-noto-cjk" };
    match lacking.join(", ").as_str() {
        "" => (Verdict::Good, "Japanese, Chinese, Korean".into()),
        scripts => (Verdict::Warning, format!("no font has {scripts}. {advice}")),
    }
}
