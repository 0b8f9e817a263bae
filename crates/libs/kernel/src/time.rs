//! Clocks and sleep.

use std::time::{Duration, Instant};

use setebos_abi::{Errno, KernelResult, Out, Ptr, export};
use setebos_kernel::{Clock, ClockId, Process, Thread, Timespec, Wait};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::LIBRARY;
use crate::process::PROCESS_ID;
use crate::timeout::Microseconds;

pub const TIMER_ABSOLUTE: i32 = 1;

/// A `struct timeval`.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Timeval {
    seconds: i64,
    microseconds: i64,
}

impl Timeval {
    pub fn duration(self) -> KernelResult<Duration> {
        Timespec { seconds: self.seconds, nanoseconds: self.microseconds.saturating_mul(1000) }.duration()
    }
}

impl From<Duration> for Timeval {
    fn from(span: Duration) -> Self {
        Self { seconds: span.as_secs() as i64, microseconds: span.subsec_micros().into() }
    }
}

/// A `struct timezone`. Summer time is folded into the offset.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Timezone {
    minutes_west: i32,
    summer: i32,
}

/// A moment, with the offsets from UTC that hold then.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct ZonedTime {
    utc: i64,
    offset_seconds: i32,
    summer_seconds: i32,
}

#[export(also = "clock_gettime")]
fn sceKernelClockGettime(process: &Process, clock: ClockId, out: Out<Timespec>) -> KernelResult {
    out.write(process.clock().read(clock)?.into())
}

#[export(also = "clock_getres")]
fn sceKernelClockGetres(process: &Process, clock: ClockId, out: Out<Timespec>) -> KernelResult {
    process.clock().read(clock)?;
    out.write_optional(if clock.0 == 13 { Duration::from_secs(1) } else { Duration::from_nanos(1) }.into())
}

#[export(dialect = "pthread")]
fn clock_getcpuclockid(process_id: i32, out: Out<ClockId>) -> KernelResult {
    if matches!(process_id, 0 | PROCESS_ID) { out.write(ClockId::PROCESS_CPU) } else { Err(Errno::ESRCH) }
}

/// A title may not set the console's clock.
#[export]
fn clock_settime(process: &Process, clock: ClockId, time: Ptr<Timespec>) -> KernelResult {
    process.clock().read(clock).and(time.read()?.duration())?;
    Err(if clock == ClockId::REALTIME { Errno::EPERM } else { Errno::EINVAL })
}

#[export]
fn sceKernelGettimeofday(process: &Process, out: Out<Timeval>) -> KernelResult {
    out.write(process.clock().real_time().into())
}

#[export]
fn sceKernelGettimezone(process: &Process, out: Out<Timezone>) -> KernelResult {
    out.write(Timezone { minutes_west: -process.clock().utc_offset_minutes(), summer: 0 })
}

#[export]
fn gettimeofday(process: &Process, time: Out<Timeval>, zone: Out<Timezone>) -> KernelResult {
    time.write_optional(process.clock().real_time().into())?;
    if zone.is_null() { Ok(()) } else { sceKernelGettimezone(process, zone) }
}

#[export]
fn sceKernelConvertUtcToLocaltime(
    process: &Process,
    utc: i64,
    local: Out<i64>,
    zoned: Out<ZonedTime>,
    summer: Out<i32>,
) -> KernelResult {
    let offset_seconds = process.clock().utc_offset_minutes() * 60;
    local.write_optional(utc.wrapping_add(offset_seconds.into()))?;
    zoned.write_optional(ZonedTime { utc, offset_seconds, summer_seconds: 0 })?;
    summer.write_optional(0)
}

/// Other emulators write only a `struct timezone` to the fourth argument, so no more than that is written here.
#[export]
fn sceKernelConvertLocaltimeToUtc(
    process: &Process,
    local: i64,
    _is_summer: i64,
    utc: Out<i64>,
    zone: Out<Timezone>,
    summer: Out<i32>,
) -> KernelResult {
    utc.write_optional(local.wrapping_sub(i64::from(process.clock().utc_offset_minutes()) * 60))?;
    summer.write_optional(0)?;
    if zone.is_null() { Ok(()) } else { sceKernelGettimezone(process, zone) }
}

/// In microseconds.
#[export]
fn sceKernelGetProcessTime(process: &Process) -> u64 {
    process.clock().process_time().as_micros() as u64
}

#[export]
fn sceKernelGetProcessTimeCounter(process: &Process) -> u64 {
    process.clock().process_counter()
}

#[export]
fn sceKernelReadTsc() -> u64 {
    Clock::tsc()
}

/// The host's, and not the console's 1.596 GHz, because guest code reads the host's counter.
#[export(also = "sceKernelGetProcessTimeCounterFrequency")]
fn sceKernelGetTscFrequency(process: &Process) -> u64 {
    process.clock().tsc_frequency()
}

/// Sleeps, and on an interruption says how long was left.
fn sleep_until(thread: &Thread, deadline: Option<Instant>) -> Result<(), Duration> {
    thread.test_cancel();
    if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
        // Titles sleep for no time to let others run.
        std::thread::yield_now();
    }
    let slept = thread.sleep(&Wait::new("sleep").until(deadline).interruptible().cancellable());
    slept.map_err(|_| deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now())))
}

#[export(also = "nanosleep", also = "_nanosleep")]
fn sceKernelNanosleep(thread: &Thread, span: Ptr<Timespec>, left: Out<Timespec>) -> KernelResult {
    sleep_until(thread, Clock::after(span.read()?.duration()?))
        .or_else(|rest| left.write_optional(rest.into()).and(Err(Errno::EINTR)))
}

#[export(dialect = "pthread")]
fn clock_nanosleep(
    process: &Process,
    thread: &Thread,
    clock: ClockId,
    flags: i32,
    time: Ptr<Timespec>,
    left: Out<Timespec>,
) -> KernelResult {
    if clock == ClockId::THREAD_CPU || process.clock().read(clock).is_err() {
        return Err(Errno::EINVAL);
    }
    if flags & TIMER_ABSOLUTE == 0 {
        return sceKernelNanosleep(thread, time, left);
    }
    sleep_until(thread, process.clock().when(clock, time.read()?)?).map_err(|_| Errno::EINTR)
}

#[export(also = "usleep")]
fn sceKernelUsleep(thread: &Thread, span: Microseconds) -> KernelResult {
    sleep_until(thread, span.deadline()?).map_err(|_| Errno::EINTR)
}

/// Returns the seconds that were left.
#[export(also = "sleep")]
fn sceKernelSleep(thread: &Thread, seconds: u32) -> u32 {
    let slept = sleep_until(thread, Clock::after(Duration::from_secs(seconds.into())));
    slept.err().map_or(0, |left| left.as_secs_f64().ceil() as u32)
}
