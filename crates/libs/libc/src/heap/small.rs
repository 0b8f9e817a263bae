//! Small blocks. Each thread keeps a list per size, so the usual `malloc` or `free` takes no lock.
//!
//! Threads trade blocks in whole batches. Blocks are cut from runs, and a run stays with its size for good.

use std::cell::Cell;

use parking_lot::Mutex;
use setebos_abi::{GuestAddr, Ptr};

use super::header::{GRAIN, Header, State};
use crate::error::{CResult, Checked};

const CLASSES: usize = 32;
/// The largest payload of a small block.
pub const LARGEST: u64 = CLASSES as u64 * GRAIN - Header::SIZE;
const BATCH_BYTES: u64 = 32 << 10;

/// Free blocks of one size, linked through their first words.
#[derive(Clone, Copy)]
struct List {
    head: GuestAddr,
    bytes: u64,
}

impl List {
    const EMPTY: Self = Self { head: GuestAddr::NULL, bytes: 0 };
}

static BATCHES: [Mutex<Vec<List>>; CLASSES] = [const { Mutex::new(Vec::new()) }; CLASSES];

/// Gives a thread's lists back when it ends. It is apart from them so that reaching them needs no check.
struct Returner;

thread_local! {
    static LISTS: [Cell<List>; CLASSES] = const { [const { Cell::new(List::EMPTY) }; CLASSES] };
    /// A full batch in reserve, so that a thread at the edge of one does not trade at every call.
    static SPARES: [Cell<List>; CLASSES] = const { [const { Cell::new(List::EMPTY) }; CLASSES] };
    static RETURNER: Returner = const { Returner };
}

impl Drop for Returner {
    fn drop(&mut self) {
        for key in [&LISTS, &SPARES] {
            (0..CLASSES).for_each(|class| share(class, key.with(|lists| lists[class].replace(List::EMPTY))));
        }
    }
}

fn share(class: usize, list: List) {
    if !list.head.is_null() {
        BATCHES[class].lock().push(list);
    }
}

#[inline]
fn class(block_size: u64) -> usize {
    (block_size / GRAIN).wrapping_sub(1) as usize % CLASSES
}

/// `payload` is at most [`LARGEST`].
#[inline]
pub fn allocate(payload: u64) -> CResult<GuestAddr> {
    let size = (payload + Header::SIZE + GRAIN - 1) & !(GRAIN - 1);
    let mut list = LISTS.with(|lists| lists[class(size)].get());
    if list.head.is_null() {
        list = refill(size)?;
    }
    let rest = List { head: Ptr::new(list.head).read()?, bytes: list.bytes.wrapping_sub(size) };
    Header::of(list.head).write(Header::new(State::Small, size))?;
    LISTS.with(|lists| lists[class(size)].set(rest));
    Ok(list.head)
}

#[inline]
pub fn free(block: GuestAddr, size: u64) -> Checked {
    let mut list = LISTS.with(|lists| lists[class(size)].get());
    if list.bytes >= BATCH_BYTES {
        set_aside(class(size), list);
        list = List::EMPTY;
    }
    list = push(list, block, size)?;
    LISTS.with(|lists| lists[class(size)].set(list));
    Ok(())
}

#[inline]
fn push(list: List, block: GuestAddr, size: u64) -> Checked<List> {
    Header::of(block).write(Header::new(State::SmallFree, size))?;
    Ptr::new(block).write(list.head)?;
    Ok(List { head: block, bytes: list.bytes + size })
}

#[cold]
fn set_aside(class: usize, full: List) {
    _ = RETURNER.try_with(|_| ());
    share(class, SPARES.with(|spares| spares[class].replace(full)));
}

#[cold]
fn refill(size: u64) -> CResult<List> {
    _ = RETURNER.try_with(|_| ());
    let spare = Some(SPARES.with(|spares| spares[class(size)].replace(List::EMPTY))).filter(|it| !it.head.is_null());
    if let Some(list) = spare.or_else(|| BATCHES[class(size)].lock().pop()) {
        return Ok(list);
    }
    let first = super::large::allocate(BATCH_BYTES + GRAIN, GRAIN)? + GRAIN;
    Ok((0..BATCH_BYTES / size).rev().try_fold(List::EMPTY, |list, index| push(list, first + index * size, size))?)
}
