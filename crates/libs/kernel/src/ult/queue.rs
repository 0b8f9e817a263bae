//! Queues. They draw their room from a pool that several may share.

use std::collections::VecDeque;
use std::sync::Arc;

use setebos_abi::{GuestAddr, Ptr, SceResult, Str, export};
use setebos_kernel::{Handles, Monitor, Thread, Wait, library_state};

use super::{AGAIN, BUSY, INVALID, Kind, LIBRARY, NULL, RANGE, STATE, WAITING_POOL, place, translate};

const DATA_POOL: Kind = Kind(b"datapool");
const QUEUE: Kind = Kind(b"ultqueue");

struct Pool {
    item_size: u64,
    room: Monitor<u32>,
}

struct Queue {
    item_size: u64,
    pool: Arc<Pool>,
    items: Monitor<VecDeque<Vec<u8>>>,
}

#[derive(Default)]
struct Queues {
    pools: Handles<Pool>,
    queues: Handles<Queue>,
}

library_state!(Queues);

fn handle(kind: Kind, object: GuestAddr) -> SceResult<u32> {
    Ok(kind.body(object)?.read()?[0])
}

fn take_room(room: &mut u32) -> Option<()> {
    room.checked_sub(1).map(|left| *room = left)
}

impl Queues {
    /// Pushes an item. With a thread, it waits for room.
    fn push(&self, object: GuestAddr, item: Ptr<u8>, waiter: Option<&Thread>) -> SceResult {
        let queue = self.queues.get(handle(QUEUE, object)?).ok_or(STATE)?;
        let item = item.bytes(queue.item_size).map_err(|_| NULL)?.to_vec();
        match waiter {
            Some(thread) => {
                queue.pool.room.wait(thread, &Wait::new("room in queue").at(object), take_room).map_err(translate)
            }
            None => queue.pool.room.update(take_room).ok_or(AGAIN),
        }?;
        queue.items.update(|items| items.push_back(item));
        Ok(())
    }

    /// Pops an item. With a thread, it waits for one.
    fn pop(&self, object: GuestAddr, out: Ptr<u8>, waiter: Option<&Thread>) -> SceResult {
        let queue = self.queues.get(handle(QUEUE, object)?).ok_or(STATE)?;
        out.bytes(queue.item_size).map_err(|_| NULL)?;
        let item = match waiter {
            Some(thread) => {
                queue.items.wait(thread, &Wait::new("queue").at(object), VecDeque::pop_front).map_err(translate)
            }
            None => queue.items.update(VecDeque::pop_front).ok_or(AGAIN),
        }?;
        queue.pool.room.update(|room| *room += 1);
        Ok(out.write_slice(&item)?)
    }
}

#[export]
fn sceUltQueueDataResourcePoolGetWorkAreaSize(_items: u32, _item_size: u64, queues: u32) -> u64 {
    (1 + u64::from(queues)) * 64
}

#[export]
fn _sceUltQueueDataResourcePoolCreate(
    all: &Queues,
    object: GuestAddr,
    _name: Str,
    items: u32,
    item_size: u64,
    _queues: u32,
    waiting: GuestAddr,
) -> SceResult {
    place(object)?;
    WAITING_POOL.check_optional(waiting)?;
    if items == 0 || item_size > 1 << 24 {
        return Err(RANGE);
    }
    DATA_POOL.create(object, [all.pools.insert(Pool { item_size, room: Monitor::new(items) }), 0, 0, 0])
}

#[export]
fn sceUltQueueDataResourcePoolDestroy(all: &Queues, object: GuestAddr) -> SceResult {
    all.pools.remove(handle(DATA_POOL, object)?);
    DATA_POOL.destroy(object)
}

#[export]
fn _sceUltQueueCreate(
    all: &Queues,
    object: GuestAddr,
    _name: Str,
    item_size: u64,
    waiting: GuestAddr,
    data: GuestAddr,
) -> SceResult {
    place(object)?;
    WAITING_POOL.check_optional(waiting)?;
    let pool = handle(DATA_POOL, data).ok().and_then(|pool| all.pools.get(pool)).ok_or(INVALID)?;
    if item_size > pool.item_size {
        return Err(RANGE);
    }
    QUEUE.create(object, [all.queues.insert(Queue { item_size, pool, items: Monitor::default() }), 0, 0, 0])
}

#[export]
fn sceUltQueueDestroy(all: &Queues, object: GuestAddr) -> SceResult {
    let queue = all.queues.get(handle(QUEUE, object)?).ok_or(STATE)?;
    if queue.items.waiters() != 0 {
        return Err(BUSY);
    }
    let dropped = queue.items.update(std::mem::take).len() as u32;
    queue.pool.room.update(|room| *room += dropped);
    all.queues.remove(handle(QUEUE, object)?);
    QUEUE.destroy(object)
}

#[export]
fn sceUltQueuePush(all: &Queues, thread: &Thread, object: GuestAddr, item: Ptr<u8>) -> SceResult {
    all.push(object, item, Some(thread))
}

#[export]
fn sceUltQueueTryPush(all: &Queues, object: GuestAddr, item: Ptr<u8>) -> SceResult {
    all.push(object, item, None)
}

#[export]
fn sceUltQueuePop(all: &Queues, thread: &Thread, object: GuestAddr, out: Ptr<u8>) -> SceResult {
    all.pop(object, out, Some(thread))
}

#[export]
fn sceUltQueueTryPop(all: &Queues, object: GuestAddr, out: Ptr<u8>) -> SceResult {
    all.pop(object, out, None)
}
