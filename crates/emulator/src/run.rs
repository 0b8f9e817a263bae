//! Runs a title to its end.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use setebos_host::{Game, Host, Setup};
use setebos_kernel::files::Mount;
use setebos_kernel::{Ending, Process};
use setebos_words::Words;
use tempfile::TempDir;

use crate::devices::{self, Flips};
use crate::display::Display;
use crate::snapshots::Snapshots;
use crate::stats::Stats;
use crate::{Error, Loaded, Options, Title, gdb, load};

/// How often [`Options::stop`] is looked at.
const STOP_POLL: Duration = Duration::from_millis(200);

/// Runs a title until it exits, faults, or its window is closed. Unless it is headless, call this on the main thread.
pub fn run(title: &Title, options: &Options) -> Result<Ending, Error> {
    let Loaded { process, executable, settings } = load(title, options)?;
    let _temp0 = Temp0::mount(process, &options.home.cache.join("temp0"))?;
    if title.param.download_data_size != Some(0) {
        let folder = options.home.data.join("download0").join(title.storage_name());
        mount(process, "download0", Mount::writable(&folder), &folder)?;
    }
    if let Some(path) = &options.stats {
        // Found out now, not after an hour of play.
        fs::write(path, "").map_err(Error::at(path))?;
    }

    let words = Arc::new(Words::new(&settings.launcher.language));
    let setup = Setup {
        size: settings.window.size.map(|side| side.0.unsigned_abs()),
        full_screen: settings.window.full_screen,
        profile: settings.profile(),
        words: words.clone(),
    };
    let mut host = (!options.headless).then(|| Host::open(&title.name(), setup)).transpose()?;
    let flips = Flips::default();
    devices::connect_services(process, title, options, host.as_ref(), &flips)?;
    let mixer = devices::connect_sound(process, options, &settings.sound, host.as_mut())?;

    let notices = host.as_ref().map(Host::notices).unwrap_or_default();
    let snapshots = Arc::new(Snapshots::new(options.home.clone(), title.storage_name(), notices, words));
    let display = Display::connect(process, title, options, &settings.graphics, host.as_ref(), &flips, &snapshots)?;

    let gdb = options.gdb.map(|port| gdb::Server::start(process, port)).transpose().map_err(Error::Debugger)?;
    process.start(executable).map_err(Error::Start)?;
    let ending =
        wait(&Running { process, snapshots: &snapshots, is_debugged: gdb.is_some() }, host.as_mut(), &options.stop);
    gdb.into_iter().for_each(gdb::Server::finish);
    // The title's threads may still be drawing on the window.
    std::mem::forget(host);
    // Saves come first, since what follows may fail or wait for the GPU.
    setebos_libs_services::finish();
    let frame_times = display.finish()?;
    snapshots.finish();
    mixer.finish().map_err(Error::at(options.audio_out.as_deref().unwrap_or(Path::new(""))))?;
    if let Some(path) = &options.stats {
        let mut stats = Stats::of(process);
        (stats.flips, stats.audio_underruns) = (flips.load(Ordering::Acquire), mixer.underruns());
        (stats.frame_times, stats.gpu) = (frame_times, setebos_libs_graphics::counters());
        stats.write(path)?;
    }
    Ok(ending)
}

/// The title, as the hotkeys reach it.
struct Running<'a> {
    process: &'static Process,
    snapshots: &'a Snapshots,
    /// GDB then decides when the threads run.
    is_debugged: bool,
}

impl Game for Running<'_> {
    fn pause(&self, is_paused: bool) {
        match (self.is_debugged, is_paused) {
            (true, _) => {}
            (false, true) => self.process.debugger().attach(),
            (false, false) => self.process.debugger().detach(),
        }
    }

    fn screenshot(&self) {
        self.snapshots.wants_picture.store(true, Ordering::Relaxed);
    }

    fn capture(&self) {
        self.snapshots.wants_capture.store(true, Ordering::Relaxed);
    }
}

fn wait(running: &Running, host: Option<&mut Host>, stop: &AtomicBool) -> Ending {
    let process = running.process;
    let ending = || loop {
        match process.wait(STOP_POLL) {
            Some(ending) => return ending,
            None if stop.load(Ordering::Relaxed) => process.end(Ending::Exited(0)),
            None => {}
        }
    };
    if let Some(host) = host {
        let remote = host.remote();
        std::thread::scope(|scope| {
            scope.spawn(|| (ending(), remote.stop()));
            host.run(running);
            process.end(Ending::Exited(0));
        });
    }
    ending()
}

fn mount(process: &Process, name: &str, mount: std::io::Result<Mount>, folder: &Path) -> Result<(), Error> {
    process.files().mount(name, mount.map_err(Error::at(folder))?).map_err(Error::at(folder))
}

/// The folder behind `/temp0`. It is locked while its run lasts, so one that is not was left by a run that was killed.
struct Temp0 {
    _lock: fs::File,
    _folder: TempDir,
}

impl Temp0 {
    fn mount(process: &Process, parent: &Path) -> Result<Self, Error> {
        fs::create_dir_all(parent).map_err(Error::at(parent))?;
        for earlier in fs::read_dir(parent).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if earlier.join("files").exists()
                && fs::File::open(earlier.join("lock")).is_ok_and(|it| it.try_lock().is_ok())
            {
                // What cannot be removed only takes room.
                let _ = fs::remove_dir_all(earlier);
            }
        }
        let folder = TempDir::with_prefix_in("run", parent).map_err(Error::at(parent))?;
        let lock = fs::File::create(folder.path().join("lock")).and_then(|file| file.lock().map(|()| file));
        let (lock, files) = (lock.map_err(Error::at(parent))?, folder.path().join("files"));
        mount(process, "temp0", Mount::scratch(&files), &files)?;
        Ok(Self { _lock: lock, _folder: folder })
    }
}
