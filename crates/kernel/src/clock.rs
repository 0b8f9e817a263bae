//! The guest's clocks.

use std::sync::OnceLock;
use std::time::{Duration, Instant, SystemTime};

use setebos_abi::{Ambient, Errno, KernelResult, word};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::thread::ThreadId;
use crate::{Process, Thread, os};

/// How long the console had been on when the title started. Code takes an uptime of zero to mean "never".
const UPTIME_AT_START: Duration = Duration::from_secs(60);
/// Long enough to measure the time-stamp counter to a few parts in a million.
const CALIBRATION: Duration = Duration::from_millis(25);
/// A wait that is longer than this has no deadline.
const FOREVER: Duration = Duration::from_secs(100 * 365 * 86_400);

word! {
    /// A `clockid_t`.
    pub struct ClockId(pub i32);
}

impl ClockId {
    /// The calendar's time.
    pub const REALTIME: Self = Self(0);
    /// Time since the system started.
    pub const MONOTONIC: Self = Self(4);
    /// Processor time of the calling thread.
    pub const THREAD_CPU: Self = Self(14);
    /// The console's own clock of time since the process started. FreeBSD gives the number to processor time.
    pub const PROCESS_TIME: Self = Self(15);
    /// Processor time of the process.
    pub const PROCESS_CPU: Self = Self(2);

    /// Processor time of a thread.
    pub fn of_thread(thread: ThreadId) -> Self {
        Self((thread.0 | 1 << 31) as i32)
    }
}

/// A `struct timespec`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Timespec {
    /// Whole seconds.
    pub seconds: i64,
    /// Less than a thousand million.
    pub nanoseconds: i64,
}

impl Timespec {
    /// The span that it gives, which must be valid and not negative.
    pub fn duration(self) -> KernelResult<Duration> {
        match (u64::try_from(self.seconds), u32::try_from(self.nanoseconds)) {
            (Ok(seconds), Ok(nanoseconds @ ..1_000_000_000)) => Ok(Duration::new(seconds, nanoseconds)),
            _ => Err(Errno::EINVAL),
        }
    }
}

impl From<Duration> for Timespec {
    fn from(span: Duration) -> Self {
        Self { seconds: span.as_secs() as i64, nanoseconds: span.subsec_nanos().into() }
    }
}

/// Time, as the process sees it.
pub struct Clock {
    start: Instant,
    start_tsc: u64,
    tsc_frequency: OnceLock<u64>,
    utc_offset_minutes: i32,
}

/// The two clocks at one moment: the tightest of a few tries, in case the thread is preempted.
fn sample() -> (Instant, u64) {
    let tries = (0..8).map(|_| (Clock::tsc(), Instant::now(), Clock::tsc()));
    let best = tries.min_by_key(|(before, _, after)| after.wrapping_sub(*before));
    best.map_or((Instant::now(), Clock::tsc()), |(before, now, after)| (now, before.midpoint(after)))
}

impl Clock {
    pub(crate) fn new(utc_offset_minutes: Option<i32>) -> Self {
        let (start, start_tsc) = sample();
        let utc_offset_minutes = utc_offset_minutes.unwrap_or_else(os::utc_offset_minutes);
        Self { start, start_tsc, tsc_frequency: OnceLock::new(), utc_offset_minutes }
    }

    /// The time-stamp counter. It is the host's own, which guest code also reads with `rdtsc`.
    #[inline]
    pub fn tsc() -> u64 {
        setebos_cpu::time_stamp()
    }

    /// Ticks of the time-stamp counter in a second.
    pub fn tsc_frequency(&self) -> u64 {
        *self.tsc_frequency.get_or_init(|| {
            std::thread::sleep(CALIBRATION.saturating_sub(self.start.elapsed()));
            let (now, tsc) = sample();
            ((tsc - self.start_tsc) as f64 / (now - self.start).as_secs_f64()) as u64
        })
    }

    /// Ticks of the time-stamp counter since the process started.
    #[inline]
    pub fn process_counter(&self) -> u64 {
        Self::tsc().wrapping_sub(self.start_tsc)
    }

    /// Time since the process started.
    #[inline]
    pub fn process_time(&self) -> Duration {
        self.start.elapsed()
    }

    /// Time since 1970 began, in UTC.
    pub fn real_time(&self) -> Duration {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    /// How far local time is ahead of UTC.
    pub fn utc_offset_minutes(&self) -> i32 {
        self.utc_offset_minutes
    }

    /// The processor time that the calling thread has taken, be it the guest's or not, and that of all threads.
    pub fn host_cpu_times() -> [Duration; 2] {
        [os::HostThread::current().cpu_time().unwrap_or_default(), os::process_cpu_time()]
    }

    /// Reads a clock.
    pub fn read(&self, clock: ClockId) -> KernelResult<Duration> {
        match clock.0 {
            // With their precise and fast forms, and the console's network clocks.
            0 | 9 | 10 | 16..=19 => Ok(self.real_time()),
            13 => Ok(Duration::from_secs(self.real_time().as_secs())),
            4 | 5 | 7 | 8 | 11 | 12 => Ok(UPTIME_AT_START + self.process_time()),
            1 | 2 => Ok(os::process_cpu_time()),
            14 => Thread::get().cpu_time().ok_or(Errno::EINVAL),
            15 => Ok(self.process_time()),
            id @ ..0 => {
                let thread = Process::get().threads().with_id(ThreadId((id & i32::MAX) as u32));
                thread.and_then(|thread| thread.cpu_time()).ok_or(Errno::EINVAL)
            }
            _ => Err(Errno::EINVAL),
        }
    }

    /// The moment `span` from now, unless that is as good as never.
    pub fn after(span: Duration) -> Option<Instant> {
        (span < FOREVER).then(|| Instant::now() + span)
    }

    /// Passes on the time limit of a park, or of a channel's receive, that the calling thread is about to begin, and sees
    /// to it that the host does not round it up.
    #[inline]
    pub fn precisely(limit: Duration) -> Duration {
        os::unpark_after(limit);
        limit
    }

    /// The moment at which a clock will show `time`, unless that is as good as never.
    pub fn when(&self, clock: ClockId, time: Timespec) -> KernelResult<Option<Instant>> {
        let time = Timespec { seconds: time.seconds.max(0), ..time }.duration()?;
        Ok(Self::after(time.saturating_sub(self.read(clock)?)))
    }
}
