//! Small blocks. Each thread keeps a list per size, so the usual `malloc` or `free` takes no lock. The lists lie in its
//! control block, where a shortcut can work them without leaving the guest.
//!
//! Threads trade blocks in whole batches. Blocks are cut from runs, and a run stays with its size for good.

use std::cell::Cell;
use std::sync::Once;

use parking_lot::Mutex;
use setebos_abi::{GuestAddr, Ptr};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::header::{GRAIN, Header, State};
use super::{front, large};
use crate::error::{CResult, Checked};
use crate::system;

const CLASSES: usize = 32;
/// The largest payload of a small block.
pub const LARGEST: u64 = CLASSES as u64 * GRAIN - Header::SIZE;
pub const BATCH_BYTES: u64 = 32 << 10;

/// Free blocks of one size, linked through their first words.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct List {
    head: GuestAddr,
    bytes: u64,
}

/// What a thread keeps in its control block.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Cache {
    lists: [List; CLASSES],
    /// Not zero while the lists are in use.
    pub is_open: u64,
}

static BATCHES: [Mutex<Vec<List>>; CLASSES] = [const { Mutex::new(Vec::new()) }; CLASSES];

thread_local! {
    /// The thread's lists: unknown at first, and null if it is to have none.
    static LISTS: Cell<Option<Ptr<List>>> = const { Cell::new(None) };
    /// A full batch in reserve, so that a thread at the edge of one does not trade at every call.
    static SPARES: [Cell<List>; CLASSES] = const { [const { Cell::new(List::EMPTY) }; CLASSES] };
}

impl List {
    const EMPTY: Self = Self { head: GuestAddr::NULL, bytes: 0 };

    #[inline]
    fn push(self, block: GuestAddr, size: u64) -> Checked<Self> {
        Header::of(block).write(Header::new(State::SmallFree, size))?;
        Ptr::new(block).write(self.head)?;
        Ok(Self { head: block, bytes: self.bytes.wrapping_add(size) })
    }

    fn share(self, class: usize) {
        if !self.head.is_null() {
            BATCHES[class].lock().push(self);
        }
    }
}

#[inline]
fn class(block_size: u64) -> usize {
    (block_size / GRAIN).wrapping_sub(1) as usize % CLASSES
}

/// The calling thread's list for a size, if it has lists.
#[inline]
fn list(block_size: u64) -> Option<Ptr<List>> {
    let lists = LISTS.get().unwrap_or_else(open);
    (!lists.is_null()).then(|| lists.at(class(block_size) as u64))
}

/// A title with an allocator of its own gets none, or a shortcut would hand it our blocks.
#[cold]
fn open() -> Ptr<List> {
    static HOOKED: Once = Once::new();
    let Some(cache) = system::thread_area().filter(|_| !front::is_replaced()).map(Ptr::<Cache>::new) else {
        return Ptr::NULL;
    };
    HOOKED.call_once(|| system::on_thread_exit(close));
    _ = cache.write(Cache { is_open: 1, ..Cache::new_zeroed() });
    LISTS.set(Some(cache.cast()));
    cache.cast()
}

/// Gives the calling thread's lists back for good.
pub fn close() {
    let cache = LISTS.replace(Some(Ptr::NULL)).unwrap_or_default().cast::<Cache>();
    if let Ok(Cache { lists, .. }) = cache.update(|cache| std::mem::replace(cache, Cache::new_zeroed())) {
        for (class, list) in lists.into_iter().enumerate() {
            list.share(class);
            SPARES.with(|spares| spares[class].replace(List::EMPTY)).share(class);
        }
    }
}

/// `payload` is at most [`LARGEST`].
#[inline]
pub fn allocate(payload: u64) -> CResult<GuestAddr> {
    let size = (payload + Header::SIZE + GRAIN - 1) & !(GRAIN - 1);
    let Some(place) = list(size) else { return large::allocate(payload, GRAIN) };
    let mut list = place.read()?;
    if list.head.is_null() {
        list = refill(size)?;
    }
    place.write(List { head: Ptr::new(list.head).read()?, bytes: list.bytes.wrapping_sub(size) })?;
    Header::of(list.head).write(Header::new(State::Small, size))?;
    Ok(list.head)
}

#[inline]
pub fn free(block: GuestAddr, size: u64) -> Checked {
    let Some(place) = list(size) else { return List::EMPTY.push(block, size).map(|list| list.share(class(size))) };
    let mut list = place.read()?;
    if list.bytes.saturating_add(size) > BATCH_BYTES {
        SPARES.with(|spares| spares[class(size)].replace(list)).share(class(size));
        list = List::EMPTY;
    }
    place.write(list.push(block, size)?)
}

#[cold]
fn refill(size: u64) -> CResult<List> {
    let spare = Some(SPARES.with(|spares| spares[class(size)].replace(List::EMPTY))).filter(|it| !it.head.is_null());
    if let Some(list) = spare.or_else(|| BATCHES[class(size)].lock().pop()) {
        return Ok(list);
    }
    let first = large::allocate(BATCH_BYTES + GRAIN, GRAIN)? + GRAIN;
    Ok((0..BATCH_BYTES / size).rev().try_fold(List::EMPTY, |list, index| list.push(first + index * size, size))?)
}
