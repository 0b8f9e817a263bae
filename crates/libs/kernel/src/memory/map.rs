//! Mapping, unmapping and protecting.

use setebos_abi::{Errno, GuestAddr, KernelResult, Out, PAGE_SIZE, PhysAddr, Ptr, Str, assert_size, export, word};
use setebos_kernel::Process;
use setebos_memory::{MemoryType, Name, Place, Protection, Request, Usage, windows};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::LIBRARY;

word! {
    /// The `MAP_*` bits. The top byte is the logarithm of an alignment.
    pub struct MapFlags(pub u32);
}

impl MapFlags {
    pub const FIXED: Self = Self(0x10);
    const NO_OVERWRITE: Self = Self(0x80);

    pub fn has(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }
}

/// The request that a title's address, flags and alignment make.
pub fn request(
    address: GuestAddr,
    size: u64,
    protection: Protection,
    flags: MapFlags,
    align: u64,
) -> KernelResult<Request> {
    let encoded = 1_u64.checked_shl(flags.0 >> 24).filter(|&align| align >= PAGE_SIZE).unwrap_or(0);
    let place = match address {
        // Titles pass the flag with no address, and mean anywhere.
        GuestAddr::NULL => Place::Anywhere,
        // A title's own copy of the graphics driver needs these addresses, even when it gives them as hints.
        _ if windows::holds(&windows::DEVICE, address, size) => Place::Exactly(address),
        _ if !flags.has(MapFlags::FIXED) => Place::Near(address),
        _ if !windows::open_to_title(address, size) => return Err(Errno::EINVAL),
        _ if flags.has(MapFlags::NO_OVERWRITE) => Place::Exactly(address),
        _ => Place::Replace(address),
    };
    let mut align = if align == 0 { encoded } else { align };
    if matches!(place, Place::Exactly(_) | Place::Replace(_)) && align.is_power_of_two() {
        // The alignment is for the search only.
        align = align.min(PAGE_SIZE);
    }
    Ok(Request { place, size, align, protection, name: Name::new("anon") })
}

fn name(name: Str) -> KernelResult<Name> {
    match name.prefix(32)? {
        text if text.len() == 32 => Err(Errno::ENAMETOOLONG),
        text => Ok(Name::new(text)),
    }
}

#[export]
fn sceKernelMapDirectMemory(
    process: &Process,
    address: Ptr<GuestAddr>,
    size: u64,
    protection: Protection,
    flags: MapFlags,
    start: PhysAddr,
    align: u64,
) -> KernelResult {
    let request = request(address.read()?, size, protection, flags, align)?;
    Ok(address.write(process.memory().map_direct(request, start, None)?)?)
}

#[export]
fn sceKernelMapDirectMemory2(
    process: &Process,
    address: Ptr<GuestAddr>,
    size: u64,
    kind: MemoryType,
    protection: Protection,
    flags: MapFlags,
    start: PhysAddr,
    align: u64,
) -> KernelResult {
    let request = request(address.read()?, size, protection, flags, align)?;
    Ok(address.write(process.memory().map_direct(request, start, Some(kind).filter(|kind| kind.0 >= 0))?)?)
}

#[export]
fn sceKernelMapNamedDirectMemory(
    process: &Process,
    address: Ptr<GuestAddr>,
    size: u64,
    protection: Protection,
    flags: MapFlags,
    start: PhysAddr,
    align: u64,
    text: Str,
) -> KernelResult {
    let request = Request { name: name(text)?, ..request(address.read()?, size, protection, flags, align)? };
    Ok(address.write(process.memory().map_direct(request, start, None)?)?)
}

#[export]
fn sceKernelMapFlexibleMemory(
    process: &Process,
    address: Ptr<GuestAddr>,
    size: u64,
    protection: Protection,
    flags: MapFlags,
) -> KernelResult {
    let request = request(address.read()?, size, protection, flags, 0)?;
    Ok(address.write(process.memory().map(request, Usage::Flexible)?)?)
}

#[export(also = "sceKernelMapNamedFlexibleMemoryInternal", also = "sceKernelMapNamedSystemFlexibleMemory")]
fn sceKernelMapNamedFlexibleMemory(
    process: &Process,
    address: Ptr<GuestAddr>,
    size: u64,
    protection: Protection,
    flags: MapFlags,
    text: Str,
) -> KernelResult {
    let request = Request { name: name(text)?, ..request(address.read()?, size, protection, flags, 0)? };
    Ok(address.write(process.memory().map(request, Usage::Flexible)?)?)
}

/// Sets addresses aside. A fixed mapping can then go anywhere inside them.
#[export]
fn sceKernelReserveVirtualRange(
    process: &Process,
    address: Ptr<GuestAddr>,
    size: u64,
    flags: MapFlags,
    align: u64,
) -> KernelResult {
    let request = request(address.read()?, size, Protection::empty(), flags, align)?;
    Ok(address.write(process.memory().map(request, Usage::Reserved)?)?)
}

#[export(also = "munmap", also = "sceKernelReleaseFlexibleMemory")]
pub fn sceKernelMunmap(process: &Process, address: GuestAddr, size: u64) -> KernelResult {
    if windows::open_to_title(address, size) { process.memory().unmap(address, size) } else { Err(Errno::EINVAL) }
}

/// A title may change its own mappings and modules, but not the system's objects.
fn protect(
    process: &Process,
    address: GuestAddr,
    size: u64,
    protection: Protection,
    kind: Option<MemoryType>,
) -> KernelResult {
    let end = address.checked_add(size).ok_or(Errno::EINVAL)?;
    let in_module = || process.linker().module_at(address).is_some_and(|module| end <= module.range.end);
    match size {
        0 => Ok(()),
        _ if windows::open_to_title(address, size) || in_module() => {
            process.memory().protect(address, size, protection, kind)
        }
        _ => Err(Errno::EINVAL),
    }
}

#[export(also = "mprotect")]
pub fn sceKernelMprotect(process: &Process, address: GuestAddr, size: u64, protection: Protection) -> KernelResult {
    protect(process, address, size, protection, None)
}

#[export]
pub fn sceKernelMtypeprotect(
    process: &Process,
    address: GuestAddr,
    size: u64,
    kind: MemoryType,
    protection: Protection,
) -> KernelResult {
    protect(process, address, size, protection, Some(kind))
}

#[export]
fn sceKernelSetVirtualRangeName(process: &Process, address: GuestAddr, size: u64, text: Str) -> KernelResult {
    process.memory().rename(address, size, name(text)?)
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct BatchEntry {
    address: GuestAddr,
    start: PhysAddr,
    size: u64,
    protection: u8,
    kind: u8,
    reserved: u16,
    operation: u32,
}

assert_size!(BatchEntry, 32);

/// Runs `step` on each entry until one fails, and reports how many succeeded.
pub fn batch<T>(entries: Ptr<T>, count: i32, done: Out<i32>, step: impl Fn(Ptr<T>) -> KernelResult) -> KernelResult {
    let mut finished = 0;
    let result = (0..u64::try_from(count).map_err(|_| Errno::EINVAL)?)
        .try_for_each(|index| step(entries.at(index)).map(|()| finished += 1));
    done.write_optional(finished).and(result)
}

#[export]
fn sceKernelBatchMap2(
    process: &Process,
    entries: Ptr<BatchEntry>,
    count: i32,
    done: Out<i32>,
    flags: MapFlags,
) -> KernelResult {
    batch(entries, count, done, |pointer| {
        let BatchEntry { address, start, size, protection, kind, operation, .. } = pointer.read()?;
        let protection = Protection::from_bits_retain(protection.into());
        match operation {
            0 => sceKernelMapDirectMemory(process, pointer.cast(), size, protection, flags, start, 0),
            1 => sceKernelMunmap(process, address, size),
            2 => sceKernelMprotect(process, address, size, protection),
            3 => sceKernelMapFlexibleMemory(process, pointer.cast(), size, protection, flags),
            4 => sceKernelMtypeprotect(process, address, size, MemoryType(kind.into()), protection),
            _ => Err(Errno::EINVAL),
        }
    })
}

#[export]
fn sceKernelBatchMap(process: &Process, entries: Ptr<BatchEntry>, count: i32, done: Out<i32>) -> KernelResult {
    sceKernelBatchMap2(process, entries, count, done, MapFlags::FIXED)
}
