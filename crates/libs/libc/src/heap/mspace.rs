//! Mspaces: heaps inside memory that the title provides. A handle is the address of that memory.

use std::collections::BTreeMap;

use parking_lot::{Mutex, RwLock};
use setebos_abi::{Errno, GuestAddr, Ptr, Str, assert_size, export, word};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::arena::Arena;
use super::header::{GRAIN, Header, State};
use crate::LIBRARY;
use crate::error::{CResult, Checked, Error};

/// The start of the memory is left alone, so that no block is mistaken for the handle.
const RESERVED: u64 = 2 * GRAIN;
const SMALLEST: u64 = 8 * GRAIN;

word! {
    struct Mspace(GuestAddr);
}

static MSPACES: RwLock<BTreeMap<Mspace, Box<Mutex<Arena>>>> = RwLock::new(BTreeMap::new());

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct ManagedSize {
    size_and_version: u64,
    most_system: u64,
    system: u64,
    most_used: u64,
    used: u64,
}

assert_size!(ManagedSize, 40);

impl Mspace {
    fn with<T>(self, work: impl FnOnce(&mut Arena) -> Checked<T>) -> CResult<T> {
        Ok(work(&mut MSPACES.read().get(&self).ok_or(Errno::EINVAL)?.lock())?)
    }

    /// Works on a block, if it is one of this mspace's that is in use.
    fn with_block<T>(self, block: Ptr<u8>, work: impl FnOnce(&mut Arena, Header) -> Checked<T>) -> CResult<T> {
        let result = self.with(|arena| {
            let inside = block.addr() - (self.0 + RESERVED) < arena.capacity;
            let header = inside.then(|| Header::of(block.addr()).read()).transpose()?;
            header.filter(|header| header.is(State::Used)).map(|header| work(arena, header)).transpose()
        });
        Ok(result?.ok_or(Errno::EINVAL)?)
    }
}

#[export(dialect = "posix")]
fn sceLibcMspaceCreate(_name: Str, base: GuestAddr, capacity: u64, _flags: u32) -> CResult<Mspace> {
    if capacity < SMALLEST || !base.is_aligned(8) || !base.spans_guest_space(capacity) {
        return Err(Errno::EINVAL.into());
    }
    let mut arena = Arena::new();
    arena.add(base + RESERVED, capacity - RESERVED)?;
    MSPACES.write().insert(Mspace(base), Box::new(Mutex::new(arena)));
    Ok(Mspace(base))
}

#[export(dialect = "posix")]
fn sceLibcMspaceDestroy(mspace: Mspace) -> CResult {
    Ok(MSPACES.write().remove(&mspace).map(drop).ok_or(Errno::EINVAL)?)
}

#[export(dialect = "posix")]
fn sceLibcMspaceMalloc(mspace: Mspace, size: u64) -> CResult<Ptr<u8>> {
    sceLibcMspaceMemalign(mspace, GRAIN, size)
}

#[export(dialect = "posix")]
fn sceLibcMspaceCalloc(mspace: Mspace, count: u64, size: u64) -> CResult<Ptr<u8>> {
    let size = count.saturating_mul(size);
    let block = sceLibcMspaceMalloc(mspace, size)?;
    block.bytes_mut(size)?.fill(0);
    Ok(block)
}

#[export(dialect = "posix")]
fn sceLibcMspaceMemalign(mspace: Mspace, align: u64, size: u64) -> CResult<Ptr<u8>> {
    if !align.is_power_of_two() {
        return Err(Errno::EINVAL.into());
    }
    Ok(Ptr::new(mspace.with(|arena| arena.allocate(size, align))?.ok_or(Errno::ENOMEM)?))
}

#[export(dialect = "posix")]
fn sceLibcMspaceAlignedAlloc(mspace: Mspace, align: u64, size: u64) -> CResult<Ptr<u8>> {
    sceLibcMspaceMemalign(mspace, align, size)
}

#[export(dialect = "pthread")]
fn sceLibcMspacePosixMemalign(mspace: Mspace, out: Ptr<Ptr<u8>>, align: u64, size: u64) -> CResult {
    if align < 8 {
        return Err(Errno::EINVAL.into());
    }
    Ok(out.write(sceLibcMspaceMemalign(mspace, align, size)?)?)
}

#[export(dialect = "posix")]
fn sceLibcMspaceRealloc(mspace: Mspace, block: Ptr<u8>, size: u64) -> CResult<Ptr<u8>> {
    sceLibcMspaceReallocalign(mspace, block, GRAIN, size)
}

#[export(dialect = "posix")]
fn sceLibcMspaceReallocalign(mspace: Mspace, block: Ptr<u8>, align: u64, size: u64) -> CResult<Ptr<u8>> {
    if block.is_null() {
        return sceLibcMspaceMemalign(mspace, align, size);
    }
    if size == 0 {
        return sceLibcMspaceFree(mspace, block).map(|()| Ptr::NULL);
    }
    let aligned = align.is_power_of_two() && block.addr().is_aligned(align);
    let (stays, kept) = mspace.with_block(block, |arena, header| {
        Ok((aligned && arena.resize(block.addr(), header, size)?, header.payload_size()))
    })?;
    if stays {
        return Ok(block);
    }
    let moved = sceLibcMspaceMemalign(mspace, align, size)?;
    moved.copy_from(block, kept.min(size))?;
    sceLibcMspaceFree(mspace, block).map(|()| moved)
}

#[export(dialect = "posix")]
fn sceLibcMspaceFree(mspace: Mspace, block: Ptr<u8>) -> CResult {
    if block.is_null() { Ok(()) } else { mspace.with_block(block, |arena, header| arena.free(block.addr(), header)) }
}

#[export(dialect = "posix")]
fn sceLibcMspaceIsHeapEmpty(mspace: Mspace) -> CResult<bool> {
    mspace.with(|arena| Ok(arena.used == 0))
}

#[export(dialect = "posix")]
fn sceLibcMspaceMallocStats(mspace: Mspace, out: Ptr<ManagedSize>) -> CResult {
    mspace.with(|arena| report(arena, RESERVED, out))
}

#[export(dialect = "posix")]
fn sceLibcMspaceMallocStatsFast(mspace: Mspace, out: Ptr<ManagedSize>) -> CResult {
    sceLibcMspaceMallocStats(mspace, out)
}

#[export(also = "malloc_stats_fast", partial = "small blocks count by the run, and huge ones not at all")]
fn malloc_stats(out: Ptr<ManagedSize>) -> CResult {
    report(&super::large::ARENA.lock(), 0, out).map_err(Error::Fault)
}

fn report(arena: &Arena, reserved: u64, out: Ptr<ManagedSize>) -> Checked {
    let system = arena.capacity + reserved;
    out.update(|out| {
        *out = ManagedSize { most_system: system, system, most_used: arena.most_used, used: arena.used, ..*out }
    })
}
