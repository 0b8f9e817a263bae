//! Read-write locks. Once anyone waits, the lock is handed on in order, so neither side starves.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::time::Instant;

use setebos_abi::{BadAddress, Errno, GuestAddr, KernelResult, Ptr};

use super::Wait;
use super::queue::{Queue, WOKEN};
use crate::Thread;

const QUEUED: u32 = 1 << 31;
const WRITER: u32 = 1 << 30;
const REST: u32 = WRITER - 1;

/// A read-write lock in guest memory: one word, with the writer's id or the number of readers, and two bits.
#[derive(Clone, Copy)]
pub struct RwLock<'a> {
    word: &'a AtomicU32,
}

impl RwLock<'_> {
    /// The lock whose word is at `address`.
    #[inline]
    pub fn at(address: GuestAddr) -> Result<Self, BadAddress> {
        Ok(Self { word: Ptr::<u32>::new(address).atomic()? })
    }

    fn address(self) -> GuestAddr {
        GuestAddr(self.word.as_ptr() as u64)
    }

    /// Whether any thread waits for it.
    pub fn has_waiters(self) -> bool {
        !Queue::lock(self.address()).is_empty()
    }

    /// Whether anyone holds it.
    pub fn is_held(self) -> bool {
        self.word.load(Relaxed) & !QUEUED != 0
    }

    /// The word once `thread` has the lock, if it can have it now.
    #[inline]
    fn taken(word: u32, thread: &Thread, shared: bool) -> Option<u32> {
        if !shared {
            return (word == 0).then_some(WRITER | thread.id().0);
        }
        // As in FreeBSD, a thread that is reading anything may pass waiting writers, or reading twice would deadlock.
        let barred = if thread.read_locks().load(Relaxed) == 0 { WRITER | QUEUED } else { WRITER };
        (word & barred == 0 && word & REST != REST).then(|| word + 1)
    }

    #[inline]
    fn count_read(thread: &Thread, change: i32) {
        thread.read_locks().store(thread.read_locks().load(Relaxed).saturating_add_signed(change), Relaxed);
    }

    /// Takes it without waiting, to read if `shared` and otherwise to write.
    #[inline]
    pub fn try_lock(self, thread: &Thread, shared: bool) -> KernelResult {
        self.word.fetch_update(Acquire, Relaxed, |word| Self::taken(word, thread, shared)).map_err(|_| Errno::EBUSY)?;
        Self::count_read(thread, shared.into());
        Ok(())
    }

    /// Takes it. `deadline` is asked for only if that means waiting.
    #[inline]
    pub fn lock(
        self,
        thread: &Thread,
        shared: bool,
        deadline: impl FnOnce() -> KernelResult<Option<Instant>>,
    ) -> KernelResult {
        self.try_lock(thread, shared).or_else(|_| self.lock_contended(thread, shared, deadline()?))
    }

    #[cold]
    fn lock_contended(self, thread: &Thread, shared: bool, deadline: Option<Instant>) -> KernelResult {
        if self.word.load(Relaxed) & !QUEUED == WRITER | thread.id().0 {
            return Err(Errno::EDEADLK);
        }
        let (wait, since) = (Wait::new("read-write lock").at(self.address()).until(deadline), Instant::now());
        loop {
            let queue = Queue::lock(self.address());
            let next = |word| Some(Self::taken(word, thread, shared).unwrap_or(word | QUEUED));
            let (Ok(before) | Err(before)) = self.word.fetch_update(AcqRel, Acquire, next);
            if Self::taken(before, thread, shared).is_some() {
                break;
            }
            let place = queue.join(thread, since, shared);
            let Err(woken) = place.ticket.sleep(thread, &wait) else { break };
            let Ok(queue) = place.leave() else { break };
            // Those behind this thread may now be able to go.
            self.hand_on(queue);
            thread.resume_wait(woken, &wait)?;
        }
        Self::count_read(thread, shared.into());
        Ok(())
    }

    /// Gives it up.
    #[inline]
    pub fn unlock(self, thread: &Thread) -> KernelResult {
        let released = |word: u32| match word & !QUEUED {
            held if held == WRITER | thread.id().0 => Some(word & QUEUED),
            1..WRITER => Some(word - 1),
            _ => None,
        };
        let before = self.word.fetch_update(AcqRel, Relaxed, released).map_err(|_| Errno::EPERM)?;
        Self::count_read(thread, -i32::from(before & WRITER == 0));
        if released(before) == Some(QUEUED) {
            self.hand_on(Queue::lock(self.address()));
        }
        Ok(())
    }

    /// Gives the lock to the first waiter, or to all the readers at the front, if it can be.
    #[cold]
    fn hand_on(self, mut queue: Queue) {
        let readers = queue.iter().take_while(|waiter| waiter.shared).count() as u32;
        let (waiting, writer) = (queue.iter().count() as u32, queue.iter().next().map(|first| first.thread));
        let mut served = 0;
        let _ = self.word.fetch_update(AcqRel, Acquire, |word| {
            let held;
            (held, served) = match (word & !QUEUED, writer) {
                (0, Some(writer)) if readers == 0 => (WRITER | writer.0, 1),
                (held @ ..WRITER, _) => (held + readers, readers),
                (held, _) => (held, 0),
            };
            Some(if served < waiting { held | QUEUED } else { held })
        });
        for _ in 0..served {
            queue.serve(WOKEN, |_| true);
        }
    }
}
