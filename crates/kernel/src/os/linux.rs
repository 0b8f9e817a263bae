//! Linux.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::time::Duration;

/// A host thread. It must not be used once that has ended.
pub struct HostThread {
    id: libc::pid_t,
    clock: libc::clockid_t,
}

impl HostThread {
    pub fn current() -> Self {
        let mut clock = libc::CLOCK_THREAD_CPUTIME_ID;
        // SAFETY: these only ask about the calling thread.
        unsafe {
            libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock);
            Self { id: libc::gettid(), clock }
        }
    }

    pub fn cpu_time(&self) -> Option<Duration> {
        read_clock(self.clock)
    }

    /// A batch thread keeps its share of time but never preempts another. Unlike a nice value, that can be undone.
    pub fn set_background(&self, background: bool) {
        let policy = if background { libc::SCHED_BATCH } else { libc::SCHED_OTHER };
        // SAFETY: the parameter is valid for both policies. A refusal only loses a hint.
        unsafe { libc::sched_setscheduler(self.id, policy, &libc::sched_param { sched_priority: 0 }) };
    }
}

fn read_clock(clock: libc::clockid_t) -> Option<Duration> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the output is valid.
    (unsafe { libc::clock_gettime(clock, &mut time) } == 0)
        .then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

pub fn process_cpu_time() -> Duration {
    read_clock(libc::CLOCK_PROCESS_CPUTIME_ID).unwrap_or_default()
}

/// Stops the host from rounding the calling thread's sleeps up by 50 µs.
pub fn sharpen_timers() {
    // SAFETY: this only sets a number.
    unsafe { libc::prctl(libc::PR_SET_TIMERSLACK, 1000_u64) };
}

pub fn utc_offset_minutes() -> i32 {
    // SAFETY: zeros are a valid `tm`, and both pointers are to locals.
    unsafe {
        let mut local: libc::tm = std::mem::zeroed();
        libc::localtime_r(&libc::time(std::ptr::null_mut()), &mut local);
        (local.tm_gmtoff / 60) as i32
    }
}

pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(bytes, offset)
}

pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<usize> {
    file.write_at(bytes, offset)
}

/// Whether a transfer failed because the host's kernel met a page that it could not touch.
pub fn is_bad_address(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::EFAULT)
}

/// A number that tells a file from others.
pub fn file_number(metadata: &Metadata) -> u64 {
    metadata.ino()
}
