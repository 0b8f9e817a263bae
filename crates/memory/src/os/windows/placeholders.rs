//! Reserves addresses as placeholders, which a view of any whole number of pages can replace.

use std::ops::Range;
use std::{io, ptr};

use windows_sys::Win32::System::Memory::{
    MEM_FREE, MEM_PRESERVE_PLACEHOLDER, MEM_RELEASE, MEM_RESERVE, MEM_RESERVE_PLACEHOLDER, MEMORY_BASIC_INFORMATION,
    PAGE_NOACCESS, VirtualAlloc2, VirtualFree, VirtualQuery,
};

use super::check;

/// What the start of a new reservation is a multiple of.
pub const GRANULARITY: u64 = 64 << 10;
const MEM_COALESCE_PLACEHOLDERS: u32 = 1;

type Ranges = Vec<Range<u64>>;

/// Reserves `size` bytes at `start`, or anywhere if that is 0.
pub fn reserve(start: u64, size: u64) -> io::Result<u64> {
    let kind = MEM_RESERVE | MEM_RESERVE_PLACEHOLDER;
    // SAFETY: a reservation replaces nothing.
    let address =
        unsafe { VirtualAlloc2(ptr::null_mut(), start as _, size as usize, kind, PAGE_NOACCESS, ptr::null_mut(), 0) };
    check(!address.is_null()).map(|()| address.expose_provenance() as u64)
}

/// The pages from `address` on that are alike.
pub fn query(address: u64) -> io::Result<MEMORY_BASIC_INFORMATION> {
    let mut run = MEMORY_BASIC_INFORMATION::default();
    // SAFETY: the output has the size that is given.
    check(unsafe { VirtualQuery(address as _, &mut run, size_of_val(&run)) } != 0).map(|()| run)
}

/// Reserves all that is free in `range`. Returns that, and what the system keeps.
pub fn reserve_free(range: Range<u64>) -> io::Result<(Ranges, Ranges)> {
    let (mut reserved, mut kept, mut start) = (Ranges::new(), Ranges::new(), range.start);
    let mut tries = 0..8;
    while start < range.end {
        let run = query(start)?;
        let end = range.end.min(start + run.RegionSize as u64);
        if run.State != MEM_FREE || end - start < GRANULARITY {
            let end = end.next_multiple_of(GRANULARITY);
            let first = kept.pop_if(|last| last.end == start).map_or(start, |last| last.start);
            kept.push(first..end);
            start = end;
            continue;
        }
        let end = end - end % GRANULARITY;
        match reserve(start, end - start) {
            Ok(_) => reserved.push(std::mem::replace(&mut start, end)..end),
            // Another thread may have allocated there since the query.
            Err(error) => drop(tries.next().ok_or(error)?),
        }
    }
    Ok((reserved, kept))
}

/// Makes a part of a placeholder, but not all of it, a placeholder of its own.
///
/// # Safety
/// The range must lie in one of our placeholders.
pub unsafe fn split(range: &Range<u64>) -> io::Result<()> {
    // SAFETY: the caller answers for the range.
    unsafe { release(range, MEM_PRESERVE_PLACEHOLDER) }
}

/// Makes two or more placeholders one.
///
/// # Safety
/// The range must be exactly theirs.
pub unsafe fn join(range: &Range<u64>) -> io::Result<()> {
    // SAFETY: the caller answers for the range.
    unsafe { release(range, MEM_COALESCE_PLACEHOLDERS) }
}

unsafe fn release(range: &Range<u64>, how: u32) -> io::Result<()> {
    // SAFETY: a placeholder holds no memory, and stays reserved.
    check(unsafe { VirtualFree(range.start as _, (range.end - range.start) as usize, MEM_RELEASE | how) } != 0)
}
