//! POSIX semaphores.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::time::Instant;

use setebos_abi::{BadAddress, Errno, GuestAddr, KernelResult, Ptr};

use super::Wait;
use super::queue::Queue;
use crate::Thread;

const QUEUED: u32 = 1 << 31;

/// A semaphore in guest memory: one word, which is the count, or else a bit that says that threads may be waiting.
/// A post goes straight to the thread that has waited longest.
#[derive(Clone, Copy)]
pub struct Semaphore<'a> {
    word: &'a AtomicU32,
}

impl Semaphore<'_> {
    /// The highest count.
    pub const MAX: u32 = QUEUED - 1;

    /// The semaphore whose word is at `address`.
    #[inline]
    pub fn at(address: GuestAddr) -> Result<Self, BadAddress> {
        Ok(Self { word: Ptr::<u32>::new(address).atomic()? })
    }

    fn address(self) -> GuestAddr {
        GuestAddr(self.word.as_ptr() as u64)
    }

    /// The count.
    pub fn value(self) -> u32 {
        self.word.load(Relaxed) & Self::MAX
    }

    /// Whether any thread waits on it.
    pub fn has_waiters(self) -> bool {
        !Queue::lock(self.address()).is_empty()
    }

    /// Takes one without waiting.
    #[inline]
    pub fn try_wait(self) -> KernelResult {
        let taken = self.word.fetch_update(Acquire, Relaxed, |word| (1..=Self::MAX).contains(&word).then(|| word - 1));
        taken.map(drop).map_err(|_| Errno::EAGAIN)
    }

    /// Takes one. `deadline` is asked for only if that means waiting.
    pub fn wait(self, thread: &Thread, deadline: impl FnOnce() -> KernelResult<Option<Instant>>) -> KernelResult {
        thread.test_cancel();
        if self.try_wait().is_ok() {
            return Ok(());
        }
        let wait = Wait::new("semaphore").at(self.address()).until(deadline()?).interruptible().cancellable();
        let since = Instant::now();
        loop {
            let queue = Queue::lock(self.address());
            let next = |word| Some(if word & Self::MAX == 0 { QUEUED } else { word - 1 });
            if self.word.fetch_update(AcqRel, Acquire, next).is_ok_and(|before| before & Self::MAX != 0) {
                return Ok(());
            }
            match queue.join(thread, since, false).sleep(thread, &wait) {
                Ok(_) => return Ok(()),
                Err(woken) => thread.resume_wait(woken, &wait)?,
            }
        }
    }

    /// Adds one.
    #[inline]
    pub fn post(self) -> KernelResult {
        loop {
            match self.word.fetch_update(Release, Relaxed, |word| (word < Self::MAX).then(|| word + 1)) {
                Ok(_) => return Ok(()),
                Err(QUEUED) => {}
                Err(_) => return Err(Errno::EOVERFLOW),
            }
            let mut queue = Queue::lock(self.address());
            if queue.iter().nth(1).is_none() {
                let _ = self.word.compare_exchange(QUEUED, 0, Relaxed, Relaxed);
            }
            if queue.wake(1) == 1 {
                return Ok(());
            }
        }
    }
}
