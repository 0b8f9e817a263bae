//! Queues of threads, one for each guest address that has any.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Mutex, MutexGuard};
use setebos_abi::{GuestAddr, KernelResult};
use smallvec::SmallVec;

use super::Wait;
use super::wait::{Ticket, Woken};
use crate::Thread;
use crate::thread::ThreadId;

const SHARDS: usize = 256;
/// The token of a plain wake-up.
pub(super) const WOKEN: u32 = 1;

pub(super) struct Waiter {
    address: GuestAddr,
    ticket: Arc<Ticket>,
    pub thread: ThreadId,
    /// When it first wanted the thing. Queues are in this order.
    pub since: Instant,
    /// Whether it wants to share the thing.
    pub shared: bool,
}

#[repr(align(64))]
struct Shard(Mutex<Vec<Waiter>>);

static TABLE: [Shard; SHARDS] = [const { Shard(Mutex::new(Vec::new())) }; SHARDS];

/// A locked queue. The threads that it served are woken once it is unlocked.
pub(super) struct Queue {
    address: GuestAddr,
    // Fields are dropped in order.
    waiters: MutexGuard<'static, Vec<Waiter>>,
    served: Served,
}

struct Served(SmallVec<[Arc<Ticket>; 4]>);

impl Drop for Served {
    fn drop(&mut self) {
        self.0.iter().for_each(|ticket| ticket.wake());
    }
}

/// A place in a queue that is not locked.
pub(super) struct Place {
    address: GuestAddr,
    pub ticket: Arc<Ticket>,
}

impl Queue {
    pub fn lock(address: GuestAddr) -> Self {
        let shard = address.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SHARDS.ilog2());
        Self { address, waiters: TABLE[shard as usize].0.lock(), served: Served(SmallVec::new()) }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Waiter> {
        self.waiters.iter().filter(|waiter| waiter.address == self.address)
    }

    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    /// Queues the calling thread, and unlocks the queue.
    pub fn join(mut self, thread: &Thread, since: Instant, shared: bool) -> Place {
        let (address, ticket) = (self.address, Ticket::new());
        let place = self.waiters.partition_point(|waiter| waiter.since <= since);
        self.waiters.insert(place, Waiter { address, ticket: ticket.clone(), thread: thread.id(), since, shared });
        Place { address, ticket }
    }

    /// Takes out the first waiter that `wanted` accepts. It sees `token`, and all that was stored before, as soon as
    /// this is called: so store the lock's new state first.
    pub fn serve(&mut self, token: u32, wanted: impl Fn(&Waiter) -> bool) -> bool {
        let found = self.waiters.iter().position(|waiter| waiter.address == self.address && wanted(waiter));
        let Some(waiter) = found.map(|index| self.waiters.remove(index)) else { return false };
        waiter.ticket.grant(token);
        self.served.0.push(waiter.ticket);
        true
    }

    /// Wakes up to `most` waiters, and returns how many.
    pub fn wake(&mut self, most: u32) -> u32 {
        (0..most).take_while(|_| self.serve(WOKEN, |_| true)).count() as u32
    }
}

impl Place {
    /// Leaves the queue, unless the thread has been served meanwhile. Returns the queue, still locked, or the token.
    pub fn leave(&self) -> Result<Queue, u32> {
        let mut queue = Queue::lock(self.address);
        queue.waiters.retain(|waiter| !Arc::ptr_eq(&waiter.ticket, &self.ticket));
        self.ticket.token().map_or(Ok(queue), Err)
    }

    /// Sleeps until served. However it returns, the thread has left the queue.
    pub fn sleep(self, thread: &Thread, wait: &Wait) -> Result<u32, Woken> {
        self.ticket.sleep(thread, wait).or_else(|woken| self.leave().err().ok_or(woken))
    }
}

/// Sleeps until [`wake_address`] is called, unless `unchanged` says that it has been.
pub fn wait_on_address(thread: &Thread, address: GuestAddr, wait: &Wait, unchanged: impl Fn() -> bool) -> KernelResult {
    let since = Instant::now();
    loop {
        let queue = Queue::lock(address);
        if !unchanged() {
            return Ok(());
        }
        match queue.join(thread, since, false).sleep(thread, wait) {
            Ok(_) => return Ok(()),
            Err(woken) => thread.resume_wait(woken, wait)?,
        }
    }
}

/// Wakes up to `most` of the threads that wait on an address, and returns how many.
pub fn wake_address(address: GuestAddr, most: u32) -> u32 {
    Queue::lock(address).wake(most)
}
