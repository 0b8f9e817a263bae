//! What asks a run to end in good order, with its saves and its files written.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

#[cfg(windows)]
use crate::console::listen;

/// The status after a second Ctrl-C.
pub const INTERRUPTED: u8 = 130;

/// A flag that Ctrl-C and its kin set, and so does the release of a lock on `tether`. A second Ctrl-C exits at once.
pub fn requests(tether: Option<&Path>) -> io::Result<Arc<AtomicBool>> {
    let stop = Arc::<AtomicBool>::default();
    listen(&stop)?;
    if let Some(file) = tether.map(File::open).transpose()? {
        let stop = Arc::clone(&stop);
        let watch = move || file.lock().map(|()| stop.store(true, Ordering::Relaxed));
        std::thread::Builder::new().name("tether".to_owned()).spawn(watch)?;
    }
    Ok(stop)
}

#[cfg(unix)]
fn listen(stop: &Arc<AtomicBool>) -> io::Result<()> {
    use signal_hook::{consts, flag};

    flag::register_conditional_shutdown(consts::SIGINT, INTERRUPTED.into(), Arc::clone(stop))?;
    let mut signals = [consts::SIGINT, consts::SIGTERM, consts::SIGHUP].into_iter().filter(|&it| !is_ignored(it));
    signals.try_for_each(|signal| flag::register(signal, Arc::clone(stop)).map(drop))
}

/// As `nohup` leaves `SIGHUP`.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is an action, and with no new one the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
