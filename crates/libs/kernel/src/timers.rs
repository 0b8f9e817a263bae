//! POSIX timers, and `alarm`.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use setebos_abi::{Ambient, Errno, GuestFn, KernelResult, Out, Ptr, export, word};
use setebos_kernel::signal::{Signal, SignalInfo};
use setebos_kernel::thread::Attributes;
use setebos_kernel::{Clock, ClockId, Handles, Process, TimerId, Timespec, call_guest, library_state};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::LIBRARY;
use crate::time::{TIMER_ABSOLUTE, Timeval};

const NOTIFY_NONE: i32 = 0;
const NOTIFY_SIGNAL: i32 = 1;
const NOTIFY_THREAD: i32 = 2;
/// The kernel's tick. No period is shorter.
const SHORTEST: Duration = Duration::from_micros(100);

word! {
    /// A `timer_t`.
    struct TimerHandle(u64);
}

/// The start of a `struct sigevent`.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Notification {
    how: i32,
    signal: Signal,
    value: u64,
    function: GuestFn,
}

const ALARM: Notification = Notification {
    how: NOTIFY_SIGNAL,
    signal: Signal::ALARM,
    value: 0,
    function: GuestFn(setebos_abi::GuestAddr::NULL),
};

struct Timer {
    clock: ClockId,
    notification: Notification,
    armed: Mutex<(Option<TimerId>, Duration)>,
    /// Periods that have passed since the last notification that was sent.
    overruns: Arc<AtomicU64>,
}

struct Timers {
    all: Handles<Timer>,
    alarm: Timer,
}

library_state!(Timers, |_| Timers { all: Handles::default(), alarm: Timer::new(ClockId::REALTIME, ALARM) });

impl Notification {
    fn send(self, periods: u64, overruns: &AtomicU64) -> KernelResult {
        let process = Process::get();
        if self.how == NOTIFY_SIGNAL && process.signals().is_pending(self.signal) {
            overruns.fetch_add(periods, Ordering::Relaxed);
            return Ok(());
        }
        overruns.store(periods - 1, Ordering::Relaxed);
        match self.how {
            NOTIFY_SIGNAL => process.signals().send(SignalInfo::new(self.signal, SignalInfo::FROM_TIMER, self.value)),
            NOTIFY_THREAD => {
                let prepared =
                    process.threads().prepare(Attributes { detached: true, ..Attributes::default() }, "timer", None);
                prepared?.start(move || call_guest(self.function, &[self.value]))
            }
            _ => Ok(()),
        }
    }
}

impl Timer {
    fn new(clock: ClockId, notification: Notification) -> Self {
        Self { clock, notification, armed: Mutex::default(), overruns: Arc::default() }
    }

    /// Its period, and the time until it fires.
    fn get(&self) -> [Duration; 2] {
        let (id, period) = *self.armed.lock();
        let due = id.and_then(|id| Process::get().timers().due(id));
        [
            period,
            due.map_or(Duration::ZERO, |due| {
                due.saturating_duration_since(Instant::now()).max(Duration::from_micros(1))
            }),
        ]
    }

    /// Arms it, or with no moment disarms it. Returns what [`Self::get`] would have.
    fn set(&self, first: Option<Instant>, period: Duration) -> [Duration; 2] {
        let (before, timers, mut armed) = (self.get(), Process::get().timers(), self.armed.lock());
        armed.0.into_iter().for_each(|id| timers.cancel(id));
        let (notification, overruns) = (self.notification, self.overruns.clone());
        let fire = move |periods| {
            if let Err(errno) = notification.send(periods, &overruns) {
                Process::get().warn("timer notification lost", errno);
            }
        };
        let every = (!period.is_zero()).then(|| period.max(SHORTEST));
        *armed = (first.map(|first| timers.set(first, every, fire)), period);
        before
    }
}

fn after(span: Duration) -> Option<Instant> {
    Clock::after(span).filter(|_| !span.is_zero())
}

impl Timers {
    fn get_timer(&self, handle: TimerHandle) -> KernelResult<Arc<Timer>> {
        self.all.get(handle.0 as u32).ok_or(Errno::EINVAL)
    }
}

#[export(partial = "clocks of processor time are refused")]
fn timer_create(
    timers: &Timers,
    clock: ClockId,
    notification: Ptr<Notification>,
    out: Out<TimerHandle>,
) -> KernelResult {
    let notification = notification.read_optional()?.unwrap_or(ALARM);
    match notification.how {
        _ if !matches!(clock.0, 0 | 4 | 5 | 7..=13 | 15) => return Err(Errno::EINVAL),
        NOTIFY_SIGNAL => drop(notification.signal.index()?),
        NOTIFY_NONE | NOTIFY_THREAD => {}
        _ => return Err(Errno::EINVAL),
    }
    out.check()?;
    out.write(TimerHandle(timers.all.insert(Timer::new(clock, notification)).into()))
}

#[export]
fn timer_delete(timers: &Timers, handle: TimerHandle) -> KernelResult {
    timers.all.remove(handle.0 as u32).map(|timer| _ = timer.set(None, Duration::ZERO)).ok_or(Errno::EINVAL)
}

#[export]
fn timer_settime(
    process: &Process,
    timers: &Timers,
    handle: TimerHandle,
    flags: i32,
    new: Ptr<[Timespec; 2]>,
    old: Out<[Timespec; 2]>,
) -> KernelResult {
    let (timer, [period, value]) = (timers.get_timer(handle)?, new.read()?);
    let first = match value.duration()? {
        span if span.is_zero() || flags & TIMER_ABSOLUTE == 0 => after(span),
        _ => process.clock().when(timer.clock, value)?,
    };
    old.write_optional(timer.set(first, period.duration()?).map(Into::into))
}

#[export]
fn timer_gettime(timers: &Timers, handle: TimerHandle, out: Out<[Timespec; 2]>) -> KernelResult {
    out.write(timers.get_timer(handle)?.get().map(Into::into))
}

#[export]
fn timer_getoverrun(timers: &Timers, handle: TimerHandle) -> KernelResult<u64> {
    Ok(timers.get_timer(handle)?.overruns.load(Ordering::Relaxed).min(i32::MAX as u64))
}

#[export]
fn alarm(timers: &Timers, seconds: u32) -> u32 {
    timers.alarm.set(after(Duration::from_secs(seconds.into())), Duration::ZERO)[1].as_secs_f64().ceil() as u32
}

#[export(partial = "timers of processor time are refused")]
fn setitimer(timers: &Timers, which: i32, new: Ptr<[Timeval; 2]>, old: Out<[Timeval; 2]>) -> KernelResult {
    let [period, value] = if which == 0 { new.read()? } else { return Err(Errno::EINVAL) };
    old.write_optional(timers.alarm.set(after(value.duration()?), period.duration()?).map(Into::into))
}

#[export(partial = "timers of processor time are refused")]
fn getitimer(timers: &Timers, which: i32, out: Out<[Timeval; 2]>) -> KernelResult {
    if which == 0 { out.write(timers.alarm.get().map(Into::into)) } else { Err(Errno::EINVAL) }
}
