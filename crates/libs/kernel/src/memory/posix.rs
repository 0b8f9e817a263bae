//! `mmap` and its companions.

use setebos_abi::{Errno, GuestAddr, KernelResult, Out, PAGE_SIZE, Ptr, export};
use setebos_kernel::Process;
use setebos_kernel::files::{Fd, FileKind};
use setebos_memory::{Access, Protection, Region, Usage};

use super::map::{MapFlags, request};
use crate::LIBRARY;

const SHARED: MapFlags = MapFlags(0x1);
/// The console's flag for addresses with no memory.
const VOID: MapFlags = MapFlags(0x100);
const STACK: MapFlags = MapFlags(0x400);
const ANONYMOUS: MapFlags = MapFlags(0x1000);

/// A file's bytes are copied in at once. So a shared mapping could not be kept in step with its file, and one that
/// can be written is refused, as by a file system that cannot be mapped.
#[export(partial = "writable shared mappings of files are refused")]
fn mmap(
    process: &Process,
    address: GuestAddr,
    size: u64,
    protection: Protection,
    flags: MapFlags,
    fd: Fd,
    offset: i64,
) -> KernelResult<u64> {
    let (memory, size) = (process.memory(), size.checked_next_multiple_of(PAGE_SIZE).ok_or(Errno::ENOMEM)?);
    let request = request(address, size, protection, flags, 0)?;
    if flags.has(VOID) {
        return Ok(memory.map(request, Usage::Reserved)?.0);
    }
    if flags.has(ANONYMOUS) || flags.has(STACK) {
        return Ok(memory.map(request, Usage::Flexible)?.0);
    }
    let (file, offset) = (process.files().get(fd)?, u64::try_from(offset).map_err(|_| Errno::EINVAL)?);
    let stat = file.stat()?;
    if !file.flags().reads() || flags.has(SHARED) && protection.allows(Access::Write) && !file.flags().writes() {
        return Err(Errno::EACCES);
    }
    if stat.is(FileKind::Directory)
        || stat.is(FileKind::Regular) && flags.has(SHARED) && protection.allows(Access::Write)
    {
        return Err(Errno::ENODEV);
    }
    // A file's pages are the system's to drop and read again, so they do not count against the title.
    let start = memory.map(setebos_memory::Request { protection: Protection::READ_WRITE, ..request }, Usage::System)?;
    let bytes = Ptr::new(start).bytes_mut(size.min(stat.size.saturating_sub(offset)))?;
    let filled = if bytes.is_empty() { Ok(0) } else { file.read(bytes, Some(offset)) };
    filled
        .and_then(|_| memory.protect(start, size, protection, None))
        .inspect_err(|_| _ = memory.unmap(start, size))?;
    Ok(start.0)
}

#[export(partial = "writable shared mappings of files are refused")]
fn sceKernelMmap(
    process: &Process,
    address: GuestAddr,
    size: u64,
    protection: Protection,
    flags: MapFlags,
    fd: Fd,
    offset: i64,
    out: Out<u64>,
) -> KernelResult {
    out.check()?;
    out.write(mmap(process, address, size, protection, flags, fd, offset)?)
}

/// These only advise or pin, which changes nothing that the title can see. The range must be mapped.
#[export(
    also = "sceKernelMsync",
    also = "madvise",
    also = "mlock",
    also = "munlock",
    also = "sceKernelMlock",
    also = "sceKernelMunlock"
)]
fn msync(process: &Process, address: GuestAddr, size: u64) -> KernelResult {
    let regions = process.memory().regions(address..address.checked_add(size).ok_or(Errno::EINVAL)?);
    if regions.iter().map(Region::size).sum::<u64>() == size { Ok(()) } else { Err(Errno::ENOMEM) }
}
