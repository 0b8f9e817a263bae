//! Host state that guest threads wait on.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use setebos_abi::{Errno, KernelResult};
use smallvec::SmallVec;

use super::Wait;
use super::wait::Ticket;
use crate::Thread;

/// State under a lock, with a queue of guest threads that want something from it.
///
/// A waiter says how to take what it wants, and whoever changes the state takes it for each waiter in turn. So a
/// latecomer cannot overtake a waiter, and a state that lasts only a moment is not missed.
pub struct Monitor<T>(Mutex<Inner<T>>);

struct Inner<T> {
    state: T,
    waiters: Vec<Waiter<T>>,
    closed: Option<Errno>,
    by_priority: bool,
}

/// Tries to end a wait: with what the waiter wanted, or with an error.
type Settle<T> = Box<dyn FnMut(&mut T, Option<Errno>) -> bool + Send>;

struct Waiter<T> {
    ticket: Arc<Ticket>,
    priority: i32,
    settle: Settle<T>,
}

impl<T: Default> Default for Monitor<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> Monitor<T> {
    /// A monitor whose waiters are served in the order in which they came.
    pub const fn new(state: T) -> Self {
        Self(Mutex::new(Inner { state, waiters: Vec::new(), closed: None, by_priority: false }))
    }

    /// Serves waiters of a higher priority first, or not.
    #[must_use]
    pub fn by_priority(mut self, by_priority: bool) -> Self {
        self.0.get_mut().by_priority = by_priority;
        self
    }

    /// Looks at the state.
    pub fn read<R>(&self, look: impl FnOnce(&T) -> R) -> R {
        look(&self.0.lock().state)
    }

    /// How many threads are waiting.
    pub fn waiters(&self) -> usize {
        self.0.lock().waiters.len()
    }

    /// Changes the state, and serves the waiters that can be. Any thread may call this.
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let mut inner = self.0.lock();
        let result = change(&mut inner.state);
        serve(inner, None);
        result
    }

    /// Changes the state, and fails every wait with `error`. Returns how many there were.
    pub fn cancel(&self, error: Errno, change: impl FnOnce(&mut T)) -> usize {
        let mut inner = self.0.lock();
        change(&mut inner.state);
        serve(inner, Some(error))
    }

    /// Fails every wait with `error`, now and later.
    pub fn close(&self, error: Errno) {
        let mut inner = self.0.lock();
        inner.closed = Some(error);
        serve(inner, Some(error));
    }

    /// Waits until `take` gives something. It runs under the lock, on whichever thread changed the state.
    pub fn wait<R: Send + 'static>(
        &self,
        thread: &Thread,
        wait: &Wait,
        mut take: impl FnMut(&mut T) -> Option<R> + Send + Clone + 'static,
    ) -> KernelResult<R> {
        loop {
            let mut inner = self.0.lock();
            if let Some(error) = inner.closed {
                return Err(error);
            }
            if let Some(taken) = take(&mut inner.state) {
                return Ok(taken);
            }
            if wait.has_expired() {
                return Err(Errno::ETIMEDOUT);
            }
            let (ticket, result) = (Ticket::new(), Arc::new(Mutex::new(None)));
            let (mut take, slot) = (take.clone(), result.clone());
            let settle = Box::new(move |state: &mut T, error: Option<Errno>| {
                let settled = error.map_or_else(|| take(state).map(Ok), |error| Some(Err(error)));
                settled.map(|settled| *slot.lock() = Some(settled)).is_some()
            });
            let priority = if inner.by_priority { thread.attributes().priority } else { 0 };
            let place = inner.waiters.partition_point(|waiter| waiter.priority <= priority);
            inner.waiters.insert(place, Waiter { ticket: ticket.clone(), priority, settle });
            drop(inner);

            // A thread that a handler suspends must not be handed what others need, so it leaves the queue first.
            let woken = ticket.sleep(thread, wait).err();
            if woken.is_some() {
                self.0.lock().waiters.retain(|waiter| !Arc::ptr_eq(&waiter.ticket, &ticket));
            }
            if let Some(result) = result.lock().take() {
                return result;
            }
            woken.map_or(Ok(()), |woken| thread.resume_wait(woken, wait))?;
        }
    }
}

fn serve<T>(mut guard: MutexGuard<'_, Inner<T>>, error: Option<Errno>) -> usize {
    let Inner { state, waiters, .. } = &mut *guard;
    let served = waiters.extract_if(.., |waiter| (waiter.settle)(state, error));
    let served: SmallVec<[_; 4]> = served.map(|waiter| waiter.ticket).collect();
    drop(guard);
    for ticket in &served {
        ticket.grant(1);
        ticket.wake();
    }
    served.len()
}
