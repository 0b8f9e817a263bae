//! Copies to and from guest memory through the emulator's own view of it, which is never protected.

use parking_lot::Mutex;
use setebos_memory::{AddressSpace, BackingAddr};

/// Writes guest memory, unseen by tracking.
pub(super) fn poke(space: &AddressSpace, start: BackingAddr, bytes: &[u8]) {
    // SAFETY: the mirror is always mapped and holds no Rust value, and `backing` checks the range.
    unsafe { space.backing(&(start..start + bytes.len() as u64)).cast::<u8>().copy_from(bytes.as_ptr(), bytes.len()) }
}

/// One thread cannot fill the bus to the device, so several share a copy in parts of at least this size.
const PARALLEL_BYTES: usize = 4 << 20;
const MAX_THREADS: usize = 8;

/// Reads guest memory, without waiting for the GPU or for pending writes.
#[inline]
pub(super) fn peek(space: &AddressSpace, start: BackingAddr, bytes: &mut [u8]) {
    if bytes.len() < 2 * PARALLEL_BYTES {
        peek_part(space, start, bytes)
    } else {
        peek_in_parallel(space, start, bytes)
    }
}

#[cold]
fn peek_in_parallel(space: &AddressSpace, start: BackingAddr, bytes: &mut [u8]) {
    let threads =
        std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS).min(bytes.len() / PARALLEL_BYTES);
    let parts = Mutex::new(bytes.chunks_mut(PARALLEL_BYTES / 4).zip((0..).step_by(PARALLEL_BYTES / 4)));
    let next = || parts.lock().next();
    let work = || std::iter::from_fn(next).for_each(|(part, offset)| peek_part(space, start + offset, part));
    std::thread::scope(|scope| {
        // A thread that cannot be had leaves its share to the others.
        (1..threads).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, work)));
        work();
    });
}

/// The same on this thread alone, for ranges that are known to be small.
#[inline]
pub(super) fn peek_part(space: &AddressSpace, start: BackingAddr, bytes: &mut [u8]) {
    // SAFETY: as in `poke`. The guest may write meanwhile, and then any mixture of bytes is what the GPU would see.
    unsafe { space.backing(&(start..start + bytes.len() as u64)).cast::<u8>().copy_to(bytes.as_mut_ptr(), bytes.len()) }
}
