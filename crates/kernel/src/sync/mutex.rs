//! Mutexes.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use setebos_abi::{BadAddress, Errno, GuestAddr, KernelResult, Ptr, word};

use super::Wait;
use super::queue::{Queue, WOKEN};
use crate::Thread;
use crate::thread::ThreadId;

const QUEUED: u32 = 1 << 31;
const HANDED_OVER: u32 = 2;
/// A running thread may take a free mutex ahead of those asleep, which is far faster, until one has waited this long.
const PATIENCE: Duration = Duration::from_micros(500);
const SPINS: u32 = 32;

word! {
    /// What a mutex does when its owner locks it again.
    pub struct MutexKind(pub u32);
}

impl MutexKind {
    /// Fails. This is the default.
    pub const ERROR_CHECK: Self = Self(1);
    /// Nests.
    pub const RECURSIVE: Self = Self(2);
    /// Deadlocks.
    pub const NORMAL: Self = Self(3);
    /// Fails, in its own way.
    pub const ADAPTIVE: Self = Self(4);
}

/// A mutex in guest memory: the owner's id with a bit for waiters, the depth beyond one, and the kind.
#[derive(Clone, Copy)]
pub struct Mutex<'a> {
    words: &'a [AtomicU32; 3],
}

impl Mutex<'_> {
    /// The words of a free mutex.
    pub const fn initial(kind: MutexKind) -> [u32; 3] {
        [0, 0, kind.0]
    }

    /// The mutex whose words are at `address`.
    #[inline]
    pub fn at(address: GuestAddr) -> Result<Self, BadAddress> {
        Ok(Self { words: Ptr::new(address).atomics()? })
    }

    fn address(self) -> GuestAddr {
        GuestAddr(self.words.as_ptr() as u64)
    }

    fn kind(self) -> MutexKind {
        MutexKind(self.words[2].load(Relaxed))
    }

    /// Who holds it.
    #[inline]
    pub fn owner(self) -> Option<ThreadId> {
        Self::owner_in(self.words[0].load(Relaxed))
    }

    #[inline]
    pub(crate) fn owner_in(word: u32) -> Option<ThreadId> {
        (word & !QUEUED != 0).then_some(ThreadId(word & !QUEUED))
    }

    /// Takes it if it is free, and says whether it was.
    #[inline]
    pub fn take_if_free(self, thread: &Thread) -> bool {
        match self.words[0].compare_exchange(0, thread.id().0, Acquire, Relaxed) {
            Err(QUEUED) => self.words[0].compare_exchange(QUEUED, QUEUED | thread.id().0, Acquire, Relaxed).is_ok(),
            other => other.is_ok(),
        }
    }

    fn nest(self) -> KernelResult {
        self.words[1].store(self.words[1].load(Relaxed).checked_add(1).ok_or(Errno::EAGAIN)?, Relaxed);
        Ok(())
    }

    /// Takes it without waiting. The errors are those measured on a console.
    #[inline]
    pub fn try_lock(self, thread: &Thread) -> KernelResult {
        if self.take_if_free(thread) {
            return Ok(());
        }
        match (self.owner() == Some(thread.id()), self.kind()) {
            (true, MutexKind::RECURSIVE) => self.nest(),
            (true, MutexKind::ADAPTIVE) => Err(Errno::EINVAL),
            _ => Err(Errno::EBUSY),
        }
    }

    /// Takes it. `deadline` is asked for only if that means waiting.
    #[inline]
    pub fn lock(self, thread: &Thread, deadline: impl FnOnce() -> KernelResult<Option<Instant>>) -> KernelResult {
        if self.take_if_free(thread) { Ok(()) } else { self.lock_contended(thread, deadline()) }
    }

    #[cold]
    fn lock_contended(self, thread: &Thread, deadline: KernelResult<Option<Instant>>) -> KernelResult {
        match (self.owner() == Some(thread.id()), self.kind()) {
            (true, MutexKind::RECURSIVE) => return self.nest(),
            // As in FreeBSD, an owner that gives a time limit waits it out.
            (true, MutexKind::ERROR_CHECK | MutexKind::ADAPTIVE) if deadline == Ok(None) => return Err(Errno::EDEADLK),
            _ => {}
        }
        let (mut wait, since) = (Wait::new("mutex").at(self.address()).until(deadline?), Instant::now());
        wait.owned = true;
        loop {
            for _ in 0..SPINS {
                if self.owner().is_none() && self.take_if_free(thread) {
                    return Ok(());
                }
                std::hint::spin_loop();
            }
            let queue = Queue::lock(self.address());
            if self.words[0].fetch_or(QUEUED, Relaxed) & !QUEUED == 0 {
                continue;
            }
            match queue.join(thread, since, false).sleep(thread, &wait) {
                Ok(HANDED_OVER) => return Ok(()),
                Ok(_) => {}
                Err(woken) => thread.resume_wait(woken, &wait)?,
            }
        }
    }

    /// Gives up one level of it.
    #[inline]
    pub fn unlock(self, thread: &Thread) -> KernelResult {
        if self.words[1].load(Relaxed) == 0
            && self.words[0].compare_exchange(thread.id().0, 0, Release, Relaxed).is_ok()
        {
            return Ok(());
        }
        self.unlock_contended(thread)
    }

    #[cold]
    fn unlock_contended(self, thread: &Thread) -> KernelResult {
        if self.owner() != Some(thread.id()) {
            return Err(Errno::EPERM);
        }
        if let Some(depth) = self.words[1].load(Relaxed).checked_sub(1) {
            self.words[1].store(depth, Relaxed);
            return Ok(());
        }
        let mut queue = Queue::lock(self.address());
        let heir = queue.iter().next().filter(|first| first.since.elapsed() > PATIENCE).map(|first| first.thread);
        let others = if queue.iter().nth(1).is_some() { QUEUED } else { 0 };
        self.words[0].store(heir.map_or(0, |heir| heir.0) | others, Release);
        queue.serve(if heir.is_some() { HANDED_OVER } else { WOKEN }, |_| true);
        Ok(())
    }

    /// Gives up all of it, for a wait on a condition, and returns the depth to restore.
    pub(super) fn release(self, thread: &Thread) -> KernelResult<u32> {
        let depth = self.words[1].load(Relaxed);
        self.words[1].store(0, Relaxed);
        self.unlock(thread).map(|()| depth)
    }

    pub(super) fn restore(self, thread: &Thread, depth: u32) -> KernelResult {
        self.lock(thread, || Ok(None))?;
        self.words[1].store(depth, Relaxed);
        Ok(())
    }
}
