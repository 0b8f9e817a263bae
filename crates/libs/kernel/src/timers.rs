//! POSIX timers, and `alarm`.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::available_parallelism;
use std::time::Duration;

use parking_lot::Mutex;
use setebos_abi::{Ambient, Errno, GuestFn, KernelResult, Out, Ptr, export, word};
use setebos_kernel::signal::{Signal, SignalInfo};
use setebos_kernel::thread::Attributes;
use setebos_kernel::{Clock, ClockId, Handles, Process, Thread, TimerId, Timespec, call_guest, library_state};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::LIBRARY;
use crate::time::{TIMER_ABSOLUTE, Timeval};

const NOTIFY_NONE: i32 = 0;
const NOTIFY_SIGNAL: i32 = 1;
const NOTIFY_THREAD: i32 = 2;
/// The kernel's tick. Shorter periods count as overruns.
const TICK: Duration = Duration::from_micros(100);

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
    setting: Mutex<Setting>,
    /// Periods that have passed since the last notification that was sent.
    overruns: AtomicU64,
}

#[derive(Default)]
struct Setting {
    /// What the timer's clock will show when it fires.
    due: Option<Duration>,
    period: Duration,
    /// The next look at the clock.
    check: Option<TimerId>,
}

struct Timers {
    all: Handles<Timer>,
    /// Those of `setitimer`: real, virtual and profiling.
    interval: [Arc<Timer>; 3],
}

library_state!(Timers, |_| {
    let kinds = [(ClockId::MONOTONIC, Signal::ALARM), (ClockId(1), Signal(26)), (ClockId::PROCESS_CPU, Signal(27))];
    let interval = kinds.map(|(clock, signal)| Timer::new(clock, Notification { signal, ..ALARM }));
    Timers { all: Handles::default(), interval }
});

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
    fn new(clock: ClockId, notification: Notification) -> Arc<Self> {
        Arc::new(Self { clock, notification, setting: Mutex::default(), overruns: 0.into() })
    }

    /// What its clock shows. That of a thread that has ended shows nothing.
    fn now(&self) -> Option<Duration> {
        Process::get().clock().read(self.clock).ok()
    }

    /// Its period, and the time until it fires.
    fn get(&self) -> [Duration; 2] {
        let setting = self.setting.lock();
        let left = setting.due.zip(self.now()).map(|(due, now)| due.saturating_sub(now).max(Duration::from_micros(1)));
        [setting.period, left.unwrap_or_default()]
    }

    /// Arms it, or with a `value` of zero disarms it. Returns what [`Self::get`] would have.
    fn set(self: &Arc<Self>, [period, value]: [Duration; 2], absolute: bool) -> [Duration; 2] {
        let (before, mut setting) = (self.get(), self.setting.lock());
        let origin = if absolute { Some(Duration::ZERO) } else { self.now() };
        setting.due = origin.filter(|_| !value.is_zero()).map(|origin| origin.saturating_add(value));
        setting.period = period;
        self.schedule(&mut setting);
        before
    }

    /// Looks at the clock again at the earliest moment when the timer could be due.
    fn schedule(self: &Arc<Self>, setting: &mut Setting) {
        let (timers, timer) = (Process::get().timers(), self.clone());
        setting.check.into_iter().for_each(|check| timers.cancel(check));
        // The process's processor time runs faster than time itself.
        let speed = if matches!(self.clock.0, 1 | 2) { available_parallelism().map_or(1, usize::from) } else { 1 };
        let left = setting.due.zip(self.now()).map(|(due, now)| due.saturating_sub(now) / speed as u32);
        let moment = left.and_then(|left| Clock::after(left.max(TICK)));
        setting.check = moment.map(|moment| timers.set(moment, None, move |_| timer.check()));
    }

    fn check(self: &Arc<Self>) {
        let mut setting = self.setting.lock();
        if let Some((due, now)) = setting.due.zip(self.now()).filter(|(due, now)| due <= now) {
            let (late, period) = ((now - due).as_nanos(), setting.period.as_nanos());
            setting.due =
                late.checked_rem(period).map(|part| now.saturating_add(Duration::from_nanos_u128(period - part)));
            let periods = late.checked_div(period).unwrap_or(0) as u64 + 1;
            if let Err(errno) = self.notification.send(periods, &self.overruns) {
                Process::get().warn("timer notification lost", errno);
            }
        }
        self.schedule(&mut setting);
    }
}

impl Timers {
    fn get_timer(&self, handle: TimerHandle) -> KernelResult<Arc<Timer>> {
        self.all.get(handle.0 as u32).ok_or(Errno::EINVAL)
    }

    fn interval(&self, which: u32) -> KernelResult<&Arc<Timer>> {
        self.interval.get(which as usize).ok_or(Errno::EINVAL)
    }
}

#[export]
fn timer_create(
    process: &Process,
    thread: &Thread,
    timers: &Timers,
    clock: ClockId,
    notification: Ptr<Notification>,
    out: Out<TimerHandle>,
) -> KernelResult {
    let notification = notification.read_optional()?.unwrap_or(ALARM);
    let clock = if clock == ClockId::THREAD_CPU { ClockId::of_thread(thread.id()) } else { clock };
    process.clock().read(clock)?;
    match notification.how {
        NOTIFY_SIGNAL => drop(notification.signal.index()?),
        NOTIFY_NONE | NOTIFY_THREAD => {}
        _ => return Err(Errno::EINVAL),
    }
    out.check()?;
    out.write(TimerHandle(timers.all.insert(Timer::new(clock, notification)).into()))
}

#[export]
fn timer_delete(timers: &Timers, handle: TimerHandle) -> KernelResult {
    timers.all.remove(handle.0 as u32).map(|timer| _ = timer.set([Duration::ZERO; 2], false)).ok_or(Errno::EINVAL)
}

#[export]
fn timer_settime(
    timers: &Timers,
    handle: TimerHandle,
    flags: i32,
    new: Ptr<[Timespec; 2]>,
    old: Out<[Timespec; 2]>,
) -> KernelResult {
    let (timer, [period, value]) = (timers.get_timer(handle)?, new.read()?);
    old.write_optional(timer.set([period.duration()?, value.duration()?], flags & TIMER_ABSOLUTE != 0).map(Into::into))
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
    let [_, left] = timers.interval[0].set([Duration::ZERO, Duration::from_secs(seconds.into())], false);
    left.as_secs_f64().ceil() as u32
}

#[export]
fn setitimer(timers: &Timers, which: u32, new: Ptr<[Timeval; 2]>, old: Out<[Timeval; 2]>) -> KernelResult {
    let (timer, [period, value]) = (timers.interval(which)?, new.read()?);
    old.write_optional(timer.set([period.duration()?, value.duration()?], false).map(Into::into))
}

#[export]
fn getitimer(timers: &Timers, which: u32, out: Out<[Timeval; 2]>) -> KernelResult {
    out.write(timers.interval(which)?.get().map(Into::into))
}
