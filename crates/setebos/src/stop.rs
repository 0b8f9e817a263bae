//! What asks a run to end in good order, with its saves and its files written.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::{consts, flag};

#[cfg(unix)]
const SIGNALS: [i32; 3] = [consts::SIGINT, consts::SIGTERM, consts::SIGHUP];
#[cfg(windows)]
const SIGNALS: [i32; 3] = [consts::SIGINT, consts::SIGTERM, consts::SIGBREAK];

/// A flag that Ctrl-C and its kin set, and so does the release of a lock on `tether`. A second Ctrl-C exits at once.
pub fn requests(tether: Option<&Path>) -> io::Result<Arc<AtomicBool>> {
    let stop = Arc::<AtomicBool>::default();
    flag::register_conditional_shutdown(consts::SIGINT, 128 + consts::SIGINT, Arc::clone(&stop))?;
    for signal in SIGNALS.into_iter().filter(|&signal| !is_ignored(signal)) {
        flag::register(signal, Arc::clone(&stop))?;
    }
    if let Some(file) = tether.map(File::open).transpose()? {
        let stop = Arc::clone(&stop);
        let watch = move || file.lock().map(|()| stop.store(true, Ordering::Relaxed));
        std::thread::Builder::new().name("tether".to_owned()).spawn(watch)?;
    }
    Ok(stop)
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

#[cfg(windows)]
fn is_ignored(_signal: i32) -> bool {
    false
}
