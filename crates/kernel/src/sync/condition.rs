//! Condition variables.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Instant;

use setebos_abi::{BadAddress, Errno, GuestAddr, KernelResult, Ptr};

use super::queue::{Queue, WOKEN};
use super::wait::Woken;
use super::{Mutex, Wait};
use crate::Thread;
use crate::thread::ThreadId;

/// A condition variable in guest memory: one word, which is zero only if nothing waits. It never wakes spuriously.
#[derive(Clone, Copy)]
pub struct Condition<'a> {
    maybe_waiters: &'a AtomicU32,
}

impl Condition<'_> {
    /// The condition whose word is at `address`.
    #[inline]
    pub fn at(address: GuestAddr) -> Result<Self, BadAddress> {
        Ok(Self { maybe_waiters: Ptr::<u32>::new(address).atomic()? })
    }

    fn address(self) -> GuestAddr {
        GuestAddr(self.maybe_waiters.as_ptr() as u64)
    }

    /// Whether any thread waits on it.
    pub fn has_waiters(self) -> bool {
        !Queue::lock(self.address()).is_empty()
    }

    /// Wakes up to `most` waiters, those that have waited longest first.
    #[inline]
    pub fn signal(self, most: u32) {
        if self.maybe_waiters.load(SeqCst) != 0 {
            let mut queue = Queue::lock(self.address());
            // A waiter may destroy the condition as soon as it is served.
            self.maybe_waiters.store(queue.iter().nth(most as usize).is_some().into(), SeqCst);
            queue.wake(most);
        }
    }

    /// Wakes one given waiter, and says whether it was waiting.
    pub fn signal_to(self, thread: ThreadId) -> bool {
        Queue::lock(self.address()).serve(WOKEN, |waiter| waiter.thread == thread)
    }

    /// Gives up `mutex`, waits for a signal, and takes it again however the wait ends.
    pub fn wait(self, thread: &Thread, mutex: Mutex<'_>, deadline: Option<Instant>) -> KernelResult {
        if mutex.owner() != Some(thread.id()) {
            return Err(Errno::EPERM);
        }
        thread.test_cancel();
        let wait = Wait::new("condition").at(self.address()).until(deadline).cancellable();
        let queue = Queue::lock(self.address());
        self.maybe_waiters.store(1, SeqCst);
        let place = queue.join(thread, Instant::now(), false);
        let depth = mutex.release(thread).inspect_err(|_| drop(place.leave()))?;

        // The thread stays queued while a signal handler runs, or it would miss a wake-up.
        let woken = loop {
            match place.ticket.sleep(thread, &wait) {
                Ok(_) => break None,
                Err(Woken::Interrupted) if !thread.is_cancelled() => drop(thread.run_signal_handlers()),
                Err(woken) => break place.leave().ok().map(|_| woken),
            }
        };
        mutex.restore(thread, depth)?;
        woken.map_or(Ok(()), |woken| thread.resume_wait(woken, &wait))
    }
}
