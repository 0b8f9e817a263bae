//! Timers and the time zone.

use std::ffi::c_void;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::ptr;
use std::sync::Once;
use std::thread::Thread;
use std::time::Duration;

use parking_lot::Mutex;
use windows_sys::Win32::Media::timeBeginPeriod;
use windows_sys::Win32::System::Threading::{
    CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, CreateWaitableTimerExW, INFINITE, RegisterWaitForSingleObject,
    SetWaitableTimer, TIMER_ALL_ACCESS, WT_EXECUTEINWAITTHREAD,
};
use windows_sys::Win32::System::Time::{GetTimeZoneInformation, TIME_ZONE_INFORMATION};

/// A wait that is longer is not worth a timer: a millisecond more is lost in it.
const LONGEST_PRECISE: Duration = Duration::from_millis(100);

/// Makes the process's timed waits end on a millisecond, and not on a tick of 15.6 ms.
pub fn sharpen_timers() {
    static ONCE: Once = Once::new();
    // SAFETY: this only sets a number.
    ONCE.call_once(|| _ = unsafe { timeBeginPeriod(1) });
}

/// A high-resolution timer that unparks a thread, from one of the system's. It is never freed, but lent again: freeing it
/// would mean waiting for the system's thread, which a thread that is ending must not do.
struct Alarm {
    timer: OwnedHandle,
    sleeper: Mutex<Thread>,
}

static SPARE: Mutex<Vec<&'static Alarm>> = Mutex::new(Vec::new());

impl Alarm {
    fn new() -> Option<&'static Self> {
        unsafe extern "system" fn ring(alarm: *mut c_void, _: bool) {
            // SAFETY: this is the argument that was registered, which lasts for ever.
            unsafe { &*alarm.cast::<Alarm>() }.sleeper.lock().unpark();
        }

        let (kind, how) = (CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, WT_EXECUTEINWAITTHREAD);
        // SAFETY: the handle is new or null, and nothing else owns it.
        let timer = unsafe {
            HandleOrNull::from_raw_handle(CreateWaitableTimerExW(ptr::null(), ptr::null(), kind, TIMER_ALL_ACCESS))
        };
        let alarm =
            &*Box::leak(Box::new(Self { timer: timer.try_into().ok()?, sleeper: Mutex::new(std::thread::current()) }));
        let (timer, argument) = (alarm.timer.as_raw_handle(), ptr::from_ref(alarm).cast());
        // SAFETY: the timer and the argument last for ever.
        (unsafe { RegisterWaitForSingleObject(&mut ptr::null_mut(), timer, Some(ring), argument, INFINITE, how) } != 0)
            .then_some(alarm)
    }
}

struct Loan(Option<&'static Alarm>);

impl Loan {
    fn new() -> Self {
        let spare = SPARE.lock().pop();
        Self(spare.inspect(|alarm| *alarm.sleeper.lock() = std::thread::current()).or_else(Alarm::new))
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        SPARE.lock().extend(self.0);
    }
}

/// Unparks the calling thread after `span`, since a timed park is rounded up to a whole tick.
pub fn unpark_after(span: Duration) {
    thread_local! {
        static ALARM: Loan = Loan::new();
    }
    if span <= LONGEST_PRECISE
        && let Ok(Some(alarm)) = ALARM.try_with(|loan| loan.0)
    {
        let due = -(span.as_nanos().div_ceil(100) as i64);
        // SAFETY: the timer is open, and has no routine.
        unsafe { SetWaitableTimer(alarm.timer.as_raw_handle(), &due, 0, None, ptr::null(), 0) };
    }
}

pub fn utc_offset_minutes() -> i32 {
    const STANDARD: u32 = 1;
    const DAYLIGHT: u32 = 2;
    let mut zone = TIME_ZONE_INFORMATION::default();
    // SAFETY: the output is whole.
    let season = match unsafe { GetTimeZoneInformation(&mut zone) } {
        STANDARD => zone.StandardBias,
        DAYLIGHT => zone.DaylightBias,
        _ => 0,
    };
    -(zone.Bias + season)
}
