//! What the tests share.

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

pub use setebos_guest::Build;

/// Far longer than any run takes. It only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(600);

/// A folder that is kept between runs, so that only what has changed is compiled.
pub fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("titles").join(name);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

/// A file below `guest/tests`.
pub fn source(path: &str) -> PathBuf {
    setebos_guest::root().join("tests").join(path)
}

/// The start of a title's build, from `guest/tests/NAME.c`.
pub fn recipe(name: &str) -> Build {
    Build::title("test").source(source(&format!("{name}.c"))).include(source(""))
}

/// Builds into the folder `name`, and returns that. Tests run at once, so no two may share a folder.
pub fn build(name: &str, build: &Build) -> PathBuf {
    build.build(folder(name)).unwrap_or_else(|error| panic!("{error:#}"));
    folder(name)
}

/// Builds `guest/tests/NAME.c` as a title.
pub fn title(name: &str) -> PathBuf {
    build(name, &recipe(name))
}

/// Builds and runs `guest/tests/NAME.c`, which must exit with 0 and cause no warning.
pub fn passes(name: &str) -> Finished {
    let finished = run(title(name), &[]).exits(0);
    assert_eq!(finished.stderr, "");
    finished
}

/// The command that runs a program for Windows, if the program under test is one. `scripts/test-windows` sets it.
pub fn wine() -> Option<OsString> {
    std::env::var_os("SETEBOS_WINE")
}

/// The program under test: `$SETEBOS_PROGRAM`, or else the one that was built with the tests.
pub fn setebos() -> Command {
    let mut command = Command::new(std::env::var_os("SETEBOS_PROGRAM").unwrap_or(env!("CARGO_BIN_EXE_setebos").into()));
    command.env_remove("SETEBOS_LOG");
    command
}

/// Runs a command of the program that is not `run`.
pub fn command(arguments: &[&dyn AsRef<OsStr>]) -> Finished {
    finish(setebos().args(arguments))
}

/// Runs a title headless, with a home of its own.
pub fn run(title: impl AsRef<Path>, options: &[&str]) -> Finished {
    let home = tempfile::tempdir().unwrap();
    finish(setebos().arg("run").arg(title.as_ref()).arg("--headless").arg("--home").arg(home.path()).args(options))
}

/// Runs FFmpeg in a folder.
pub fn ffmpeg(folder: &Path, arguments: &str) {
    finish(Command::new("ffmpeg").current_dir(folder).args(["-y", "-v", "error"]).args(arguments.split(' '))).exits(0);
}

/// Runs ImageMagick in a folder.
pub fn magick(folder: &Path, arguments: &str) {
    finish(Command::new("convert").current_dir(folder).args(arguments.split(' '))).exits(0);
}

/// What a process did.
#[derive(Debug)]
pub struct Finished {
    /// `None` if a signal killed it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs a command to its end.
pub fn finish(command: &mut Command) -> Finished {
    finish_within(command, PATIENCE)
}

/// Runs a command, and kills it if it has not ended in time.
pub fn finish_within(command: &mut Command, patience: Duration) -> Finished {
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let streams: [Box<dyn Read + Send>; 2] =
        [Box::new(child.stdout.take().unwrap()), Box::new(child.stderr.take().unwrap())];
    let readers = streams.map(|mut stream| {
        std::thread::spawn(move || {
            let mut bytes = Vec::new();
            stream.read_to_end(&mut bytes).unwrap();
            String::from_utf8_lossy(&bytes).into_owned()
        })
    });
    let start = Instant::now();
    while child.try_wait().unwrap().is_none() && start.elapsed() < patience {
        std::thread::sleep((start.elapsed() / 8).clamp(Duration::from_millis(1), Duration::from_millis(100)));
    }
    child.kill().unwrap();
    let status = child.wait().unwrap().code();
    let [stdout, stderr] = readers.map(|reader| reader.join().unwrap());
    Finished { status, stdout, stderr }
}

impl Finished {
    /// Asserts its exit status.
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "\n--- stdout\n{}\n--- stderr\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that its standard error holds some text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "{text:?} is not in:\n{}", self.stderr);
        self
    }

    /// Its standard output, as JSON.
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// Does `work` on each item with some threads, and gathers what it returns. It is told which thread it is on.
pub fn in_parallel<T: Send, R: Send>(threads: usize, items: Vec<T>, work: impl Fn(usize, T) -> R + Sync) -> Vec<R> {
    let (queue, results) = (Mutex::new(items.into_iter()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().next();
    std::thread::scope(|scope| {
        for thread in 0..threads {
            let (work, results) = (&work, &results);
            scope.spawn(move || {
                std::iter::from_fn(next).map(|it| work(thread, it)).for_each(|it| results.lock().unwrap().push(it))
            });
        }
    });
    results.into_inner().unwrap()
}
