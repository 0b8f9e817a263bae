//! A game's process, and why it ended.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use setebos_emulator::report;

use crate::Config;
use crate::library::Game;
use crate::work::Task;

/// How often a game is asked whether it has ended.
const POLL: Duration = Duration::from_millis(100);
/// The command line's statuses.
const REFUSED: i32 = 2;
const FAULTED: i32 = 70;
/// A panic's status, where panics unwind.
const PANICKED: i32 = 101;
/// Words of a refusal, and the text that explains it.
const REFUSALS: [(&str, &str); 4] = [
    (" is encrypted", "failure-encrypted"),
    (" is a package file", "failure-package"),
    ("Vulkan", "failure-gpu"),
    ("cannot show pictures", "failure-gpu"),
];

#[derive(Debug, PartialEq)]
pub struct Failure {
    /// The text that says why in plain words.
    pub reason: &'static str,
    /// The line of the log that tells most.
    pub detail: String,
}

pub struct Outcome {
    pub played: Duration,
    pub failure: Option<Failure>,
}

pub struct Session {
    pub game: Game,
    pub outcome: Task<Outcome>,
    /// Until it is stopped by force.
    child: Arc<Mutex<Option<Child>>>,
}

impl Session {
    /// All that the process prints goes to `log`.
    pub fn start(config: &Config, game: Game, log: PathBuf) -> io::Result<Self> {
        let mut command = config.command(if game.is_demo() { "demo" } else { "run" });
        command.args((!game.is_demo()).then_some(&game.path));
        let file = log.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create(&log))?;
        // The game ends if this process does, however that happens.
        let tether = File::create(log.with_extension("lock"))?;
        if tether.lock_shared().is_ok() {
            command.arg("--tether").arg(log.with_extension("lock"));
        }
        let child = Arc::new(Mutex::new(Some(command.stdout(file.try_clone()?).stderr(file).spawn()?)));
        let (watched, start) = (child.clone(), Instant::now());
        let outcome = Task::start(move || {
            let failure = wait(&watched).and_then(|status| explain(status, &log));
            drop(tether);
            Outcome { played: start.elapsed(), failure }
        });
        Ok(Self { game, outcome, child })
    }

    /// Kills the game. Its saves are as it last committed them.
    pub fn stop(&self) {
        if let Some(mut child) = self.child.lock().take() {
            // It may have ended just now.
            _ = child.kill().and_then(|()| child.wait());
        }
    }
}

fn wait(child: &Mutex<Option<Child>>) -> Option<ExitStatus> {
    loop {
        if let Some(status) = child.lock().as_mut()?.try_wait().ok()? {
            return Some(status);
        }
        std::thread::sleep(POLL);
    }
}

fn explain(status: ExitStatus, log: &Path) -> Option<Failure> {
    let failure =
        Failure::of(status.code().filter(|code| (0..256).contains(code)), &report::tail(log).unwrap_or_default())?;
    Some(if failure.detail.is_empty() { Failure { detail: status.to_string(), ..failure } } else { failure })
}

impl Failure {
    /// There is no status when the host's system has ended the process.
    pub fn of(status: Option<i32>, log: &str) -> Option<Self> {
        let after = |mark: &str| log.lines().rev().find_map(|line| line.strip_prefix(mark));
        // A title may exit with the status of a refusal too, but then our last word is not one.
        let refusal = log.lines().next_back().and_then(|line| line.strip_prefix("error: ")).or(after("ERROR "));
        let (reason, detail) = match (status, refusal) {
            (Some(0), _) => return None,
            (Some(REFUSED), Some(refusal)) => {
                (REFUSALS.iter().find(|it| refusal.contains(it.0)).map_or("failure-refused", |it| it.1), Some(refusal))
            }
            (Some(FAULTED), _) => match after("the GPU has failed: ") {
                Some(cause) => ("failure-gpu-lost", Some(cause)),
                None => ("failure-crashed", after("the title faulted: ")),
            },
            (None | Some(PANICKED), _) => ("failure-emulator", None),
            (Some(_), _) => ("failure-exited", None),
        };
        Some(Self { reason, detail: detail.unwrap_or_default().chars().take(400).collect() })
    }
}

/// Runs a command that prints JSON. Whatever it finds, it has failed only if it printed none.
pub fn ask<T: DeserializeOwned>(mut command: Command) -> Result<T, Failure> {
    let refused = |error: io::Error| Failure { reason: "failure-emulator", detail: error.to_string() };
    let output = command.arg("--json").output().map_err(refused)?;
    serde_json::from_slice(&output.stdout).map_err(|error| {
        Failure::of(output.status.code(), &String::from_utf8_lossy(&output.stderr)).unwrap_or(refused(error.into()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_ending_has_its_own_words() {
        let cases = [
            (Some(0), "error: the title's own", None),
            (Some(2), "error: /a/eboot.bin is encrypted, so", Some("failure-encrypted")),
            (Some(2), "ERROR there is no usable Vulkan 1.3 device", Some("failure-gpu")),
            (Some(2), "goodbye", Some("failure-exited")),
            (Some(70), "the title faulted: a write\nat eboot.bin", Some("failure-crashed")),
            (Some(70), "the GPU has failed: lost", Some("failure-gpu-lost")),
            (None, "", Some("failure-emulator")),
        ];
        for (status, log, reason) in cases {
            assert_eq!(Failure::of(status, log).map(|failure| failure.reason), reason);
        }
    }
}
