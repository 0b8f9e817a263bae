//! Timers and the time zone.

use std::ffi::c_void;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::ptr;
use std::sync::Once;
use std::thread::Thread;
use std::time::Duration;

use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::Media::timeBeginPeriod;
use windows_sys::Win32::System::Threading::{
    CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, CreateWaitableTimerExW, INFINITE, RegisterWaitForSingleObject,
    SetWaitableTimer, TIMER_ALL_ACCESS, UnregisterWaitEx, WT_EXECUTEINWAITTHREAD,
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

/// A high-resolution timer that unparks a thread, from one of the system's.
struct Alarm {
    timer: OwnedHandle,
    registration: HANDLE,
    _thread: Box<Thread>,
}

impl Alarm {
    fn new() -> Option<Self> {
        unsafe extern "system" fn ring(thread: *mut c_void, _: bool) {
            // SAFETY: the alarm keeps the thread until no call of this is under way.
            unsafe { &*thread.cast::<Thread>() }.unpark();
        }

        let (thread, mut registration) = (Box::new(std::thread::current()), ptr::null_mut());
        // SAFETY: the handle is new or null, and nothing else owns it. `drop` ends the registration.
        unsafe {
            let kind = CREATE_WAITABLE_TIMER_HIGH_RESOLUTION;
            let timer = CreateWaitableTimerExW(ptr::null(), ptr::null(), kind, TIMER_ALL_ACCESS);
            let timer: OwnedHandle = HandleOrNull::from_raw_handle(timer).try_into().ok()?;
            let (handle, argument) = (timer.as_raw_handle(), (&raw const *thread).cast());
            (RegisterWaitForSingleObject(
                &mut registration,
                handle,
                Some(ring),
                argument,
                INFINITE,
                WT_EXECUTEINWAITTHREAD,
            ) != 0)
                .then_some(Self { timer, registration, _thread: thread })
        }
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        // SAFETY: the registration is ours. This waits for a call of `ring` that has begun.
        unsafe { UnregisterWaitEx(self.registration, INVALID_HANDLE_VALUE) };
    }
}

/// Unparks the calling thread after `span`, since a timed park is rounded up to a whole tick.
pub fn unpark_after(span: Duration) {
    thread_local! {
        static ALARM: Option<Alarm> = Alarm::new();
    }
    if span <= LONGEST_PRECISE {
        let due = -(span.as_nanos().div_ceil(100) as i64);
        // SAFETY: the timer is open, and has no routine.
        let set =
            |alarm: &Alarm| unsafe { SetWaitableTimer(alarm.timer.as_raw_handle(), &due, 0, None, ptr::null(), 0) };
        _ = ALARM.try_with(|alarm| alarm.as_ref().map(set));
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
