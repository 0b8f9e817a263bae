//! The forms in which titles give time limits.

use std::time::{Duration, Instant};

use setebos_abi::{Ambient, Errno, KernelResult, Ptr, word};
use setebos_kernel::{Clock, ClockId, Process, Timespec};

word! {
    /// A `SceKernelUseconds`.
    pub struct Microseconds(pub u32);
}

impl Microseconds {
    pub fn duration(self) -> Duration {
        Duration::from_micros(self.0.into())
    }

    pub fn deadline(self) -> KernelResult<Option<Instant>> {
        Ok(Clock::after(self.duration()))
    }
}

/// The deadline at which `clock` shows a time.
pub fn absolute(clock: ClockId, time: Ptr<Timespec>) -> KernelResult<Option<Instant>> {
    Process::get().clock().when(clock, time.read().map_err(|_| Errno::EINVAL)?)
}

/// The deadline a span from now, or none for a null pointer.
pub fn relative(span: Ptr<Timespec>) -> KernelResult<Option<Instant>> {
    Ok(span.read_optional()?.map(Timespec::duration).transpose()?.and_then(Clock::after))
}

/// The deadline a number of microseconds from now, or none for a null pointer.
pub fn optional(limit: Ptr<Microseconds>) -> KernelResult<Option<Instant>> {
    limit.read_optional()?.map_or(Ok(None), Microseconds::deadline)
}

/// Runs a wait under an [`optional`] limit, and then writes back how much of that is left.
pub fn counting_down<T>(
    limit: Ptr<Microseconds>,
    wait: impl FnOnce(Option<Instant>) -> KernelResult<T>,
) -> KernelResult<T> {
    let deadline = optional(limit)?;
    let result = wait(deadline);
    if let Some(deadline) = deadline {
        limit.write(Microseconds(deadline.saturating_duration_since(Instant::now()).as_micros() as u32))?;
    }
    result
}
