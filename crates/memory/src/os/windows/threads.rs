//! Stops threads that run guest code. One lock covers all of it, so two threads never stop each other.

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle, RawHandle};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use windows_sys::Win32::System::Diagnostics::Debug::{CONTEXT, CONTEXT_CONTROL_AMD64, GetThreadContext};
use windows_sys::Win32::System::Threading::{
    GetCurrentThreadId, OpenThread, ResumeThread, SuspendThread, THREAD_GET_CONTEXT, THREAD_SET_CONTEXT,
    THREAD_SUSPEND_RESUME,
};

use super::check;

/// Asks whether the thread was inside the kernel.
const CONTEXT_EXCEPTION_REQUEST: u32 = 0x4000_0000;

static THREADS: Mutex<Vec<Arc<Handle>>> = Mutex::new(Vec::new());

struct Handle {
    id: u32,
    handle: OwnedHandle,
}

/// `CONTEXT`, with the alignment that Windows requires of it.
#[repr(C, align(16))]
struct Aligned(CONTEXT);

/// A thread that runs guest code, for as long as this lives.
pub struct GuestThread(Arc<Handle>);

fn threads() -> MutexGuard<'static, Vec<Arc<Handle>>> {
    THREADS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Handle {
    fn is_current(&self) -> bool {
        // SAFETY: this has no preconditions.
        self.id == unsafe { GetCurrentThreadId() }
    }

    fn suspend(&self) {
        // SAFETY: the handle is open, and every caller resumes the thread.
        unsafe { SuspendThread(self.handle.as_raw_handle()) };
    }

    /// Suspension is only asked for. Reading the registers waits until it has happened.
    fn registers(&self) -> Option<Aligned> {
        let mut registers =
            Aligned(CONTEXT { ContextFlags: CONTEXT_CONTROL_AMD64 | CONTEXT_EXCEPTION_REQUEST, ..CONTEXT::default() });
        // SAFETY: the handle is open, and the output is whole and aligned.
        (unsafe { GetThreadContext(self.handle.as_raw_handle(), &mut registers.0) } != 0).then_some(registers)
    }

    fn resume(&self) {
        // SAFETY: the handle is open.
        unsafe { ResumeThread(self.handle.as_raw_handle()) };
    }
}

impl GuestThread {
    /// The calling thread.
    pub fn current() -> io::Result<Self> {
        // SAFETY: this opens the calling thread, and nothing else owns the new handle.
        let handle = unsafe {
            let id = GetCurrentThreadId();
            let handle = OpenThread(THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_SET_CONTEXT, 0, id);
            check(!handle.is_null())?;
            Arc::new(Handle { id, handle: OwnedHandle::from_raw_handle(handle) })
        };
        threads().push(handle.clone());
        Ok(Self(handle))
    }

    /// Stops it, unless it is the caller, and gives `work` its handle and control registers. It may hold any lock, so
    /// `work` must take none, and must not allocate.
    pub fn while_stopped<R>(&self, work: impl FnOnce(RawHandle, &mut CONTEXT) -> R) -> Option<R> {
        if self.0.is_current() {
            return None;
        }
        let _only_one = threads();
        self.0.suspend();
        let result = self.0.registers().map(|mut registers| work(self.0.handle.as_raw_handle(), &mut registers.0));
        self.0.resume();
        result
    }
}

impl Drop for GuestThread {
    fn drop(&mut self) {
        threads().retain(|thread| !Arc::ptr_eq(thread, &self.0));
    }
}

/// Runs `work`, which must take no lock and must not allocate, with every guest thread but the caller stopped.
pub fn while_stopped<R>(work: impl FnOnce() -> R) -> R {
    let threads = threads();
    let others = || threads.iter().filter(|thread| !thread.is_current());
    others().for_each(|thread| thread.suspend());
    others().for_each(|thread| _ = thread.registers());
    let result = work();
    others().for_each(|thread| thread.resume());
    result
}
