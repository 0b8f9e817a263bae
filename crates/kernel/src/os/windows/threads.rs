//! Threads, and the processor time that they take.

use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::time::Duration;

use windows_sys::Win32::Foundation::{FILETIME, HANDLE};
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, GetCurrentThreadId, GetProcessTimes, GetThreadTimes, OpenThread, SetThreadPriorityBoost,
    THREAD_QUERY_INFORMATION, THREAD_SET_INFORMATION,
};

type GetTimes = unsafe extern "system" fn(HANDLE, *mut FILETIME, *mut FILETIME, *mut FILETIME, *mut FILETIME) -> i32;

/// A host thread.
pub struct HostThread(Option<OwnedHandle>);

impl HostThread {
    pub fn current() -> Self {
        let access = THREAD_QUERY_INFORMATION | THREAD_SET_INFORMATION;
        // SAFETY: the handle is new or null, and nothing else owns it.
        Self(unsafe { HandleOrNull::from_raw_handle(OpenThread(access, 0, GetCurrentThreadId())) }.try_into().ok())
    }

    pub fn cpu_time(&self) -> Option<Duration> {
        cpu_time(GetThreadTimes, self.0.as_ref()?.as_raw_handle())
    }

    /// Without its boost a thread preempts none when it wakes. At a lower priority it could starve.
    pub fn set_background(&self, background: bool) {
        if let Some(thread) = &self.0 {
            // SAFETY: the handle is open. A refusal only loses a hint.
            unsafe { SetThreadPriorityBoost(thread.as_raw_handle(), background.into()) };
        }
    }
}

fn cpu_time(get: GetTimes, owner: HANDLE) -> Option<Duration> {
    let [mut created, mut ended, mut kernel, mut user] = [FILETIME::default(); 4];
    let ticks = |time: FILETIME| u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime);
    // SAFETY: the outputs are valid, and a bad handle is refused.
    (unsafe { get(owner, &mut created, &mut ended, &mut kernel, &mut user) } != 0)
        .then(|| Duration::from_nanos(100 * (ticks(kernel) + ticks(user))))
}

pub fn process_cpu_time() -> Duration {
    // SAFETY: this has no preconditions.
    cpu_time(GetProcessTimes, unsafe { GetCurrentProcess() }).unwrap_or_default()
}
