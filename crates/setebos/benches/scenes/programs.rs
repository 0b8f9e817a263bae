//! Builds and runs the emulator, the title and its twin.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use setebos_guest::scenes;

use crate::cases::Case;

const SAMPLE_INTERVAL: Duration = Duration::from_millis(250);
/// Far longer than any case takes on a GPU. It only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(1800);

pub struct Programs {
    setebos: PathBuf,
    /// Holds `title` and `twin`.
    folder: PathBuf,
}

/// What a scene left behind.
pub struct Run {
    pub output: String,
    pub picture: Vec<u8>,
    pub profile: PathBuf,
    /// Samples of the resident bytes that are not the guest's own.
    pub host_bytes: Vec<f64>,
}

fn host_bytes(process: u32) -> Option<f64> {
    let (mut total, mut is_guests) = (0.0, false);
    for line in fs::read_to_string(format!("/proc/{process}/smaps")).ok()?.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["Rss:", size, _] if !is_guests => total += size.parse::<f64>().ok()? * 1024.0,
            [first, ..] if !first.ends_with(':') => is_guests = line.contains("guest memory"),
            _ => {}
        }
    }
    Some(total)
}

fn run(command: &mut Command, case: &Case, home: &Path, picture: &Path) -> Result<Run> {
    if case.is_played {
        command.env("MESA_SHADER_CACHE_DISABLE", "true").env("__GL_SHADER_DISK_CACHE", "0");
    }
    let (output, start, mut samples) = (home.join("output"), Instant::now(), Vec::new());
    let mut child = command.stdin(Stdio::null()).stdout(fs::File::create(&output)?).spawn()?;
    while child.try_wait()?.is_none() && start.elapsed() < PATIENCE {
        samples.extend(case.is_weighed.then(|| host_bytes(child.id())).flatten());
        thread::sleep(SAMPLE_INTERVAL);
    }
    child.kill()?;
    let status = child.wait()?;
    ensure!(status.success(), "{command:?} failed ({status})");
    let picture = fs::read(picture).with_context(|| format!("{} left no picture", case.name))?;
    Ok(Run { output: fs::read_to_string(output)?, picture, profile: home.join("profile.json"), host_bytes: samples })
}

impl Programs {
    fn build(folder: &Path) -> Result<Self> {
        scenes::title()?.build(folder.join("title"))?;
        scenes::twin(folder)?;
        Ok(Self { setebos: env!("CARGO_BIN_EXE_setebos").into(), folder: folder.to_owned() })
    }

    /// Those of the bundle that this program is in, or else fresh ones.
    pub fn find() -> Result<Self> {
        let setebos = env::current_exe()?.with_file_name("setebos");
        match setebos.parent().filter(|folder| folder.join("twin").exists()) {
            Some(folder) => Ok(Self { folder: folder.to_owned(), setebos }),
            None => Self::build(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("scenes")),
        }
    }

    pub fn bundle(folder: &Path) -> Result<()> {
        fs::copy(Self::build(folder)?.setebos, folder.join("setebos"))?;
        fs::copy(env::current_exe()?, folder.join("scenes"))?;
        Ok(())
    }

    pub fn run_title(&self, case: &Case, home: &Path) -> Result<Run> {
        let mut command = Command::new(&self.setebos);
        command.arg("run").arg(self.folder.join("title")).args(["--headless", "--home"]).arg(home);
        command.arg("--profile").arg(home.join("profile.json")).args((!case.is_played).then_some("--unthrottled"));
        command.envs(case.budget_mib.map(|mib| ("SETEBOS_VULKAN_BUDGET_MIB", mib.to_string())));
        command.args(["--", "/download0/picture"]).args(&case.settings);
        run(&mut command, case, home, &home.join("download0").join(scenes::title_id()).join("picture"))
    }

    /// The twin keeps only the textures in use, and so draws the same pictures with no budget.
    pub fn run_twin(&self, case: &Case, home: &Path) -> Result<Run> {
        let (mut command, picture) = (Command::new(self.folder.join("twin")), home.join("picture"));
        run(command.arg(&picture).args(&case.settings).arg("assets=0"), case, home, &picture)
    }

    /// The figures of `gpu run --bench`.
    pub fn run_job(&self, job: &Path, home: &Path) -> Result<Value> {
        let (mut command, stats) = (Command::new(&self.setebos), home.join("stats.json"));
        command.args(["gpu", "run", "--bench", "200", "--stats"]).arg(&stats).arg(job).stdout(Stdio::null());
        ensure!(command.status()?.success(), "{} failed", job.display());
        Ok(serde_json::from_slice(&fs::read(stats)?)?)
    }
}
