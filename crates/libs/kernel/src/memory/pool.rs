//! The memory pool: direct memory that the title hands over, and gets back a block at a time wherever it has reserved.

use parking_lot::Mutex;
use setebos_abi::{Errno, GuestAddr, KernelResult, Out, PhysAddr, Ptr, assert_size, export};
use setebos_kernel::{Process, library_state};
use setebos_memory::{MemoryType, Place, Protection, Region, Request, Usage};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::map::{MapFlags, batch, request, sceKernelMprotect, sceKernelMtypeprotect};
use crate::LIBRARY;

const BLOCK: u64 = 64 << 10;
const RESERVATION: u64 = 2 << 20;

/// The bytes that the title has handed over. The address space counts those that are in use.
#[derive(Default)]
struct Pool(Mutex<u64>);

library_state!(Pool);

#[export]
fn sceKernelMemoryPoolExpand(
    process: &Process,
    pool: &Pool,
    search_start: PhysAddr,
    search_end: PhysAddr,
    size: u64,
    align: u64,
    out: Out<PhysAddr>,
) -> KernelResult {
    if !size.is_multiple_of(BLOCK) || !align.is_multiple_of(BLOCK) || out.check().is_err() {
        return Err(Errno::EINVAL);
    }
    let start = process.memory().direct().allocate(search_start..search_end, size, align.max(BLOCK), MemoryType(3));
    let start = start.map_err(|errno| if errno == Errno::EAGAIN { Errno::ENOMEM } else { errno })?;
    *pool.0.lock() += size;
    out.write(start)
}

#[export]
fn sceKernelMemoryPoolReserve(
    process: &Process,
    address: GuestAddr,
    size: u64,
    align: u64,
    flags: MapFlags,
    out: Out<GuestAddr>,
) -> KernelResult {
    if !size.is_multiple_of(RESERVATION) || !align.is_multiple_of(RESERVATION) || out.check().is_err() {
        return Err(Errno::EINVAL);
    }
    let request = request(address, size, Protection::empty(), flags, align.max(RESERVATION))?;
    out.write(process.memory().map(request, Usage::PoolReserved)?)
}

/// The parts of a range of whole blocks, all of which must belong to the pool.
fn parts(process: &Process, address: GuestAddr, size: u64) -> KernelResult<Vec<Region>> {
    let end = address.checked_add(size).filter(|end| size != 0 && address.is_aligned(BLOCK) && end.is_aligned(BLOCK));
    let parts = process.memory().regions(address..end.ok_or(Errno::EINVAL)?);
    let pooled = parts.iter().filter(|part| matches!(part.usage, Usage::PoolReserved | Usage::Pooled(_)));
    if pooled.map(Region::size).sum::<u64>() == size { Ok(parts) } else { Err(Errno::EINVAL) }
}

fn replace(process: &Process, part: &Region, protection: Protection, usage: Usage) -> KernelResult {
    let request =
        Request { place: Place::Replace(part.start), size: part.size(), align: 0, protection, name: part.name };
    process.memory().map(request, usage).map(drop)
}

#[export]
fn sceKernelMemoryPoolCommit(
    process: &Process,
    pool: &Pool,
    address: GuestAddr,
    size: u64,
    kind: MemoryType,
    protection: Protection,
) -> KernelResult {
    let capacity = pool.0.lock();
    let mut empty = parts(process, address, size)?;
    empty.retain(|part| part.usage == Usage::PoolReserved);
    if process.memory().pooled_size() + empty.iter().map(Region::size).sum::<u64>() > *capacity {
        return Err(Errno::ENOMEM);
    }
    empty.iter().try_for_each(|part| replace(process, part, protection, Usage::Pooled(kind)))?;
    sceKernelMtypeprotect(process, address, size, kind, protection)
}

#[export]
fn sceKernelMemoryPoolDecommit(process: &Process, address: GuestAddr, size: u64) -> KernelResult {
    let mut full = parts(process, address, size)?.into_iter().filter(|part| part.usage != Usage::PoolReserved);
    full.try_for_each(|part| replace(process, &part, Protection::empty(), Usage::PoolReserved))
}

/// Moves committed blocks, with their contents, to reserved addresses.
fn move_blocks(process: &Process, pool: &Pool, to: GuestAddr, from: GuestAddr, size: u64) -> KernelResult {
    let (_capacity, sources) = (pool.0.lock(), parts(process, from, size)?);
    let is_empty = |part: &Region| part.usage == Usage::PoolReserved;
    if !parts(process, to, size)?.iter().all(is_empty) || sources.iter().any(is_empty) {
        return Err(Errno::EINVAL);
    }
    let mut block = vec![0; BLOCK as usize];
    for source in sources {
        let mut target = source;
        (target.start, target.end) = (to + (source.start - from), to + (source.end - from));
        replace(process, &target, source.protection, source.usage)?;
        for offset in (0..source.size()).step_by(BLOCK as usize) {
            // A change of protection can split a block into parts of a page.
            let bytes = &mut block[..BLOCK.min(source.size() - offset) as usize];
            process.memory().read(source.start + offset, bytes)?;
            process.memory().write(target.start + offset, bytes)?;
        }
    }
    sceKernelMemoryPoolDecommit(process, from, size)
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct BatchEntry {
    operation: u32,
    flags: u32,
    address: GuestAddr,
    /// A size and then a protection and a type, a byte each; or for a move, a source and a size.
    operands: [u64; 2],
}

assert_size!(BatchEntry, 32);

#[export]
fn sceKernelMemoryPoolBatch(
    process: &Process,
    pool: &Pool,
    entries: Ptr<BatchEntry>,
    count: i32,
    done: Out<i32>,
) -> KernelResult {
    batch(entries, count, done, |entry| {
        let BatchEntry { operation, address, operands: [size, last], .. } = entry.read()?;
        let (protection, kind) =
            (Protection::from_bits_retain(last as u32 & 0xff), MemoryType((last >> 8) as u8 as i32));
        match operation {
            1 => sceKernelMemoryPoolCommit(process, pool, address, size, kind, protection),
            2 => sceKernelMemoryPoolDecommit(process, address, size),
            3 => sceKernelMprotect(process, address, size, protection),
            4 => sceKernelMtypeprotect(process, address, size, kind, protection),
            5 => move_blocks(process, pool, address, GuestAddr(size), last),
            _ => Err(Errno::EINVAL),
        }
    })
}

/// Counts blocks: available and flushed, available and cached, allocated and flushed, allocated and cached.
#[export]
fn sceKernelMemoryPoolGetBlockStats(process: &Process, pool: &Pool, out: Ptr<u32>, size: u64) -> KernelResult {
    let (capacity, used) = (*pool.0.lock(), process.memory().pooled_size());
    let counts = [capacity.saturating_sub(used), 0, used, 0].map(|bytes| (bytes / BLOCK) as u32);
    Ok(out.write_slice(&counts[..(size as usize / 4).min(4)])?)
}
