//! Allocating direct memory.

use setebos_abi::{Errno, KernelResult, Out, PhysAddr, assert_size, export};
use setebos_kernel::Process;
use setebos_memory::MemoryType;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::LIBRARY;

/// In a query: take the next block if none holds the address.
pub(super) const FIND_NEXT: i32 = 1;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct BlockInfo {
    start: PhysAddr,
    end: PhysAddr,
    kind: MemoryType,
    padding: u32,
}

assert_size!(BlockInfo, 24);

#[export]
fn sceKernelGetDirectMemorySize(process: &Process) -> u64 {
    process.memory().direct().size()
}

/// Reserves physical memory. Mapping it is a separate step.
#[export]
fn sceKernelAllocateDirectMemory(
    process: &Process,
    search_start: PhysAddr,
    search_end: PhysAddr,
    size: u64,
    align: u64,
    kind: MemoryType,
    out: Out<PhysAddr>,
) -> KernelResult {
    out.check().map_err(|_| Errno::EINVAL)?;
    out.write(process.memory().direct().allocate(search_start..search_end, size, align, kind)?)
}

#[export]
fn sceKernelAllocateMainDirectMemory(
    process: &Process,
    size: u64,
    align: u64,
    kind: MemoryType,
    out: Out<PhysAddr>,
) -> KernelResult {
    sceKernelAllocateDirectMemory(process, PhysAddr(0), PhysAddr(u64::MAX), size, align, kind, out)
}

/// Finds the longest free run.
#[export]
fn sceKernelAvailableDirectMemorySize(
    process: &Process,
    search_start: PhysAddr,
    search_end: PhysAddr,
    align: u64,
    start: Out<PhysAddr>,
    size: Out<u64>,
) -> KernelResult {
    let found = process.memory().direct().longest_free(search_start..search_end, align);
    let range = found.clone().unwrap_or_default();
    start.write_optional(range.start)?;
    size.write(range.end - range.start)?;
    found.map(drop)
}

/// Frees whatever is allocated in a range, and unmaps it.
#[export]
fn sceKernelReleaseDirectMemory(process: &Process, start: PhysAddr, size: u64) -> KernelResult {
    process.memory().release_direct(start, size)
}

/// Frees a range, all of which must be allocated.
#[export]
fn sceKernelCheckedReleaseDirectMemory(process: &Process, start: PhysAddr, size: u64) -> KernelResult {
    let end = start.checked_add(size).ok_or(Errno::EINVAL)?;
    if size != 0 && process.memory().direct().type_of(&(start..end)).is_none() {
        return Err(Errno::ENOENT);
    }
    process.memory().release_direct(start, size)
}

/// Titles walk all their blocks with this, until it fails with `EACCES`.
#[export]
fn sceKernelDirectMemoryQuery(
    process: &Process,
    address: PhysAddr,
    flags: i32,
    out: Out<BlockInfo>,
    size: u64,
) -> KernelResult {
    if size < size_of::<BlockInfo>() as u64 {
        return Err(Errno::EINVAL);
    }
    let block = process.memory().direct().block_from(address);
    let block = block.filter(|block| flags & FIND_NEXT != 0 || block.range.contains(&address)).ok_or(Errno::EACCES)?;
    out.write(BlockInfo { start: block.range.start, end: block.range.end, kind: block.kind, padding: 0 })
}

#[export]
fn sceKernelGetDirectMemoryType(
    process: &Process,
    address: PhysAddr,
    kind: Out<MemoryType>,
    start: Out<PhysAddr>,
    end: Out<PhysAddr>,
) -> KernelResult {
    let block = process.memory().direct().block_from(address).filter(|block| block.range.contains(&address));
    let block = block.ok_or(Errno::ENOENT)?;
    kind.write_optional(block.kind)?;
    start.write_optional(block.range.start)?;
    end.write_optional(block.range.end)
}
