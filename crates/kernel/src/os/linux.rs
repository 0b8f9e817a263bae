//! Linux's threads.

use std::time::Duration;

use super::unix::read_clock;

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

/// Stops the host from rounding the calling thread's sleeps up by 50 µs.
pub fn sharpen_timers() {
    // SAFETY: this only sets a number.
    unsafe { libc::prctl(libc::PR_SET_TIMERSLACK, 1000_u64) };
}
