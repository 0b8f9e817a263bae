//! Our heap. It also holds the library's own objects when a title has replaced `malloc`.

mod arena;
pub mod front;
pub mod header;
mod large;
mod mspace;
pub mod small;

use setebos_abi::{Errno, GuestAddr, Plain, Ptr, Str, export};

use self::header::{GRAIN, Header, State};
use crate::error::{CResult, Checked};
use crate::{LIBRARY, system};

#[inline]
pub fn allocate(size: u64) -> CResult<Ptr<u8>> {
    if size <= small::LARGEST { small::allocate(size) } else { large::allocate(size, GRAIN) }.map(Ptr::new)
}

/// A copy of a value on the guest's heap.
pub fn boxed<T: Plain>(value: T) -> CResult<Ptr<T>> {
    let copy = allocate(size_of::<T>() as u64)?.cast();
    copy.write(value)?;
    Ok(copy)
}

/// A copy of some text on the guest's heap, with a terminator.
pub fn text(text: &[u8]) -> CResult<Str> {
    let size = text.len() as u64 + 1;
    let copy = allocate(size)?;
    copy.write_text(text, size)?;
    Ok(Str(copy))
}

#[inline]
pub fn free(block: Ptr<u8>) -> Checked {
    if block.is_null() {
        return Ok(());
    }
    let header = Header::of(block.addr()).read()?;
    if header.is(State::Small) { small::free(block.addr(), header.size()) } else { free_large(block.addr()) }
}

#[inline(never)]
fn free_large(block: GuestAddr) -> Checked {
    // A neighbour's `free` changes the header, so read it under the lock.
    let mut arena = large::ARENA.lock();
    let header = Header::of(block).read()?;
    if header.is(State::Used) {
        return arena.free(block, header);
    }
    drop(arena);
    if large::unmap(block) { Ok(()) } else { misuse(block, header) }
}

#[cold]
fn misuse(block: GuestAddr, header: Header) -> ! {
    system::abort(match header.state() {
        Some(State::Free | State::SmallFree) => format!("the heap block at {block} was already free"),
        _ => format!("{block} is not a heap block, or the bytes before it were overwritten"),
    })
}

pub fn calloc(count: u64, size: u64) -> CResult<Ptr<u8>> {
    let size = count.saturating_mul(size);
    let block = allocate(size)?;
    if !Header::of(block.addr()).read()?.is(State::Mapped) {
        block.bytes_mut(size)?.fill(0);
    }
    Ok(block)
}

#[inline]
pub fn realloc(block: Ptr<u8>, size: u64) -> CResult<Ptr<u8>> {
    if block.is_null() { allocate(size) } else { reallocalign(block, size, GRAIN) }
}

fn reallocalign(block: Ptr<u8>, size: u64, align: u64) -> CResult<Ptr<u8>> {
    if block.is_null() {
        return memalign(align, size);
    }
    if size == 0 {
        free(block)?;
        return Ok(Ptr::NULL);
    }
    let header = Header::of(block.addr()).read()?;
    let kept = header.payload_size();
    let stays = || -> Checked<bool> {
        if header.is(State::Used) {
            let mut arena = large::ARENA.lock();
            arena.resize(block.addr(), Header::of(block.addr()).read()?, size)
        } else if header.is(State::Small) || header.is(State::Mapped) {
            Ok(size <= kept && size + GRAIN > kept / 2)
        } else {
            misuse(block.addr(), header)
        }
    };
    if align.is_power_of_two() && block.addr().is_aligned(align) && stays()? {
        return Ok(block);
    }
    let moved = memalign(align, size)?;
    moved.copy_from(block, kept.min(size))?;
    free(block)?;
    Ok(moved)
}

#[inline]
pub fn memalign(align: u64, size: u64) -> CResult<Ptr<u8>> {
    match align {
        _ if !align.is_power_of_two() => Err(Errno::EINVAL.into()),
        ..=GRAIN => allocate(size),
        _ => large::allocate(size, align).map(Ptr::new),
    }
}

fn posix_memalign(out: Ptr<Ptr<u8>>, align: u64, size: u64) -> CResult {
    if align < 8 {
        return Err(Errno::EINVAL.into());
    }
    Ok(out.write(memalign(align, size)?)?)
}

#[export(name = "sceLibcMspaceMallocUsableSize")]
fn usable_size(block: Ptr<u8>) -> Checked<u64> {
    if block.is_null() { Ok(0) } else { Ok(Header::of(block.addr()).read()?.payload_size()) }
}
