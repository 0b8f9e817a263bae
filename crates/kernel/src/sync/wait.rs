//! One wait of one thread.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use setebos_abi::{Errno, GuestAddr, KernelResult};

use crate::{Clock, Thread};

/// How many times a thread looks for its wake-up before it sleeps: about as long as a trip through the host's kernel.
const SPINS: u32 = 64;

/// What a thread waits for, and what may end the wait early.
#[derive(Debug, Clone)]
#[must_use]
pub struct Wait {
    kind: &'static str,
    name: Option<Arc<str>>,
    pub(crate) address: Option<GuestAddr>,
    /// Whether the word at `address` names the thread that is waited for.
    pub(crate) owned: bool,
    pub(crate) deadline: Option<Instant>,
    pub(crate) interruptible: bool,
    pub(crate) cancellable: bool,
}

impl Wait {
    /// A wait for a kind of thing, such as "semaphore". It has no deadline, and goes on after a signal handler.
    #[inline]
    pub const fn new(kind: &'static str) -> Self {
        Self { kind, name: None, address: None, owned: false, deadline: None, interruptible: false, cancellable: false }
    }

    /// Gives the thing's name, for hang reports.
    pub fn named(self, name: &Arc<str>) -> Self {
        Self { name: Some(name.clone()), ..self }
    }

    /// Gives the thing's address, for hang reports.
    pub fn at(self, address: GuestAddr) -> Self {
        Self { address: Some(address), ..self }
    }

    /// Fails with `ETIMEDOUT` at `deadline`, if there is one.
    #[inline]
    pub fn until(self, deadline: Option<Instant>) -> Self {
        Self { deadline, ..self }
    }

    /// Fails with `ETIMEDOUT` after `span`.
    pub fn lasting(self, span: Duration) -> Self {
        self.until(Clock::after(span))
    }

    /// Fails with `EINTR` after a POSIX signal handler. An exception handler never ends a wait.
    pub fn interruptible(self) -> Self {
        Self { interruptible: true, ..self }
    }

    /// Makes it a cancellation point.
    pub fn cancellable(self) -> Self {
        Self { cancellable: true, ..self }
    }

    pub(crate) fn has_expired(&self) -> bool {
        self.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }
}

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind)?;
        self.name.iter().try_for_each(|name| write!(f, " {name:?}"))?;
        self.address.iter().try_for_each(|address| write!(f, " {address}"))
    }
}

/// Why a thread woke without what it waited for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Woken {
    TimedOut,
    Interrupted,
}

/// A thread's place in a queue. A signal handler may wait in the middle of a wait, so each has a ticket of its own.
pub(crate) struct Ticket {
    host: std::thread::Thread,
    token: AtomicU32,
}

impl Ticket {
    pub fn new() -> Arc<Self> {
        Arc::new(Self { host: std::thread::current(), token: AtomicU32::new(0) })
    }

    /// Settles the wait with a token that is not zero. Call [`Self::wake`] once the queue is unlocked.
    pub fn grant(&self, token: u32) {
        self.token.store(token, Ordering::Release);
    }

    pub fn wake(&self) {
        self.host.unpark();
    }

    pub fn token(&self) -> Option<u32> {
        Some(self.token.load(Ordering::Acquire)).filter(|&token| token != 0)
    }

    /// Sleeps until the ticket is granted. After a failure it is still queued.
    pub fn sleep(&self, thread: &Thread, wait: &Wait) -> Result<u32, Woken> {
        for _ in 0..SPINS {
            if let Some(token) = self.token() {
                return Ok(token);
            }
            std::hint::spin_loop();
        }
        thread.park(wait, || self.token())
    }
}

impl Thread {
    fn park<T>(&self, wait: &Wait, done: impl Fn() -> Option<T>) -> Result<T, Woken> {
        self.note_wait(Some(wait));
        let result = loop {
            if let Some(result) = done() {
                break Ok(result);
            }
            if self.is_interrupted(wait.cancellable) {
                break Err(Woken::Interrupted);
            }
            match wait.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())) {
                None => std::thread::park(),
                Some(Duration::ZERO) => break Err(Woken::TimedOut),
                Some(left) => std::thread::park_timeout(Clock::precisely(left)),
            }
        };
        self.note_wait(None);
        result
    }

    /// Deals with an early waking, once the thread has left its queue. On success the wait goes on.
    pub(crate) fn resume_wait(&self, woken: Woken, wait: &Wait) -> KernelResult {
        if woken == Woken::TimedOut {
            return Err(Errno::ETIMEDOUT);
        }
        let handled = self.run_signal_handlers();
        if wait.cancellable {
            self.test_cancel();
        }
        if handled && wait.interruptible { Err(Errno::EINTR) } else { Ok(()) }
    }

    /// Sleeps until the wait's deadline. Only an [interruptible](Wait::interruptible) wait can fail.
    pub fn sleep(&self, wait: &Wait) -> KernelResult {
        match self.sleep_for(wait, || None::<()>) {
            Err(Errno::ETIMEDOUT) => Ok(()),
            other => other,
        }
    }

    /// Sleeps until `done` gives something. Whatever makes it do so must [wake](Self::wake) the thread.
    pub(crate) fn sleep_for<T>(&self, wait: &Wait, done: impl Fn() -> Option<T>) -> KernelResult<T> {
        loop {
            match self.park(wait, &done) {
                Ok(result) => return Ok(result),
                Err(woken) => self.resume_wait(woken, wait)?,
            }
        }
    }
}
