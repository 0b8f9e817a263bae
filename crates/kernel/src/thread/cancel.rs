//! Cancellation, and the handlers that clean up after it.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use parking_lot::Mutex;
use setebos_abi::GuestFn;

use super::Thread;
use crate::call_guest;

/// The result of a thread that was cancelled.
pub const CANCELLED: u64 = 1;

const REQUESTED: u32 = 1;
const DISABLED: u32 = 2;
const ASYNCHRONOUS: u32 = 4;
const EXITING: u32 = 8;

#[derive(Default)]
pub(super) struct Cancellation {
    bits: AtomicU32,
    cleanups: Mutex<Vec<(GuestFn, u64)>>,
}

impl Thread {
    /// Asks it to end. Any thread may call this.
    pub fn cancel(&self) {
        self.cancellation.bits.fetch_or(REQUESTED, SeqCst);
        self.context.interrupt();
        self.wake();
    }

    /// Whether it must end at its next cancellation point.
    #[inline]
    pub(crate) fn is_cancelled(&self) -> bool {
        self.cancellation.bits.load(SeqCst) & !ASYNCHRONOUS == REQUESTED
    }

    pub(crate) fn cancels_at_once(&self) -> bool {
        self.cancellation.bits.load(SeqCst) & ASYNCHRONOUS != 0
    }

    /// A cancellation point of the calling thread.
    #[inline]
    pub fn test_cancel(&self) {
        if self.is_cancelled() {
            self.exit(CANCELLED);
        }
    }

    pub(super) fn begin_exit(&self) {
        self.cancellation.bits.fetch_or(EXITING, SeqCst);
    }

    /// Holds cancellation of the calling thread off, or stops doing so. Returns what it was.
    pub fn disable_cancellation(&self, disabled: bool) -> bool {
        self.set_cancellation(DISABLED, disabled)
    }

    /// Lets the calling thread be cancelled anywhere, or only at cancellation points. Returns what it was.
    pub fn cancel_asynchronously(&self, asynchronous: bool) -> bool {
        self.set_cancellation(ASYNCHRONOUS, asynchronous)
    }

    fn set_cancellation(&self, bit: u32, on: bool) -> bool {
        let bits = &self.cancellation.bits;
        let before = if on { bits.fetch_or(bit, SeqCst) } else { bits.fetch_and(!bit, SeqCst) };
        if self.cancels_at_once() {
            self.test_cancel();
        }
        before & bit != 0
    }

    /// Has `handler` called with `argument` if the calling thread exits or is cancelled.
    pub fn push_cleanup(&self, handler: GuestFn, argument: u64) {
        self.cancellation.cleanups.lock().push((handler, argument));
    }

    /// Removes the calling thread's last handler, and may run it. Says whether there was one.
    pub fn pop_cleanup(&self, run: bool) -> bool {
        let last = self.cancellation.cleanups.lock().pop();
        if let Some((handler, argument)) = last.filter(|_| run) {
            call_guest(handler, &[argument]);
        }
        last.is_some()
    }
}
