//! The threads of a host that runs no guest.

use std::time::Duration;

pub struct HostThread;

impl HostThread {
    pub fn current() -> Self {
        Self
    }

    pub fn cpu_time(&self) -> Option<Duration> {
        None
    }

    pub fn set_background(&self, _: bool) {}
}

pub fn sharpen_timers() {}
