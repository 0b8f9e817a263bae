//! Questions about memory.

use parking_lot::Mutex;
use setebos_abi::{Errno, GuestAddr, KernelResult, Out, PAGE_SIZE, PhysAddr, assert_size, export};
use setebos_kernel::{Process, library_state};
use setebos_memory::{BackingAddr, MemoryType, Usage, windows};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::direct::FIND_NEXT;
use crate::LIBRARY;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct RegionInfo {
    start: GuestAddr,
    end: GuestAddr,
    offset: PhysAddr,
    protection: u32,
    kind: MemoryType,
    flags: u8,
    name: [u8; 32],
    padding: [u8; 7],
}

assert_size!(RegionInfo, 72);

const FLEXIBLE: u8 = 0x01;
const DIRECT: u8 = 0x02;
const STACK: u8 = 0x04;
const POOLED: u8 = 0x08;
const COMMITTED: u8 = 0x10;
const FROM_AMM: u8 = 0x40;

#[export]
fn sceKernelVirtualQuery(
    process: &Process,
    address: GuestAddr,
    flags: i32,
    out: Out<RegionInfo>,
    size: u64,
) -> KernelResult {
    if size < size_of::<RegionInfo>() as u64 {
        return Err(Errno::EINVAL);
    }
    let memory = process.memory();
    let region = if flags & FIND_NEXT == 0 { memory.region(address) } else { memory.region_from(address) };
    let region = region.ok_or(Errno::EACCES)?;
    let (flags, kind) = match region.usage {
        Usage::Reserved => (0, None),
        Usage::PoolReserved => (POOLED, None),
        Usage::Direct(kind) => (COMMITTED | DIRECT, Some(kind)),
        Usage::Pooled(kind) => (COMMITTED | POOLED, Some(kind)),
        Usage::Supplied(kind) => (COMMITTED | FROM_AMM, Some(kind)),
        Usage::Stack => (COMMITTED | FLEXIBLE | STACK, None),
        Usage::Flexible | Usage::Module | Usage::System => (COMMITTED | FLEXIBLE, None),
    };
    out.write(RegionInfo {
        start: region.start,
        end: region.end,
        offset: region.backing.and_then(BackingAddr::physical).unwrap_or_default(),
        protection: region.protection.bits(),
        kind: kind.unwrap_or_default(),
        flags,
        name: region.name.0,
        padding: [0; 7],
    })
}

#[export]
fn sceKernelQueryMemoryProtection(
    process: &Process,
    address: GuestAddr,
    start: Out<GuestAddr>,
    end: Out<GuestAddr>,
    protection: Out<u32>,
) -> KernelResult {
    let region = process.memory().region(address).ok_or(Errno::EACCES)?;
    start.write_optional(region.start)?;
    end.write_optional(region.end)?;
    protection.write_optional(region.protection.bits())
}

/// Gives the bounds of the stack that holds an address, or nulls for other memory.
#[export]
fn sceKernelIsStack(process: &Process, address: GuestAddr, start: Out<GuestAddr>, end: Out<GuestAddr>) -> KernelResult {
    let region = process.memory().region(address).ok_or(Errno::EACCES)?;
    let range = if region.usage == Usage::Stack { region.start..region.end } else { Default::default() };
    start.write_optional(range.start)?;
    end.write_optional(range.end)
}

#[export]
fn sceKernelAvailableFlexibleMemorySize(process: &Process, out: Out<u64>) -> KernelResult {
    out.write(process.memory().flexible_available())
}

#[export]
fn sceKernelConfiguredFlexibleMemorySize(process: &Process, out: Out<u64>) -> KernelResult {
    out.write(process.memory().flexible_size())
}

/// Page tables are the host's, so the title's pool of them is never drawn on.
#[export]
fn sceKernelGetPageTableStats(
    cpu_total: Out<i32>,
    cpu_free: Out<i32>,
    gpu_total: Out<i32>,
    gpu_free: Out<i32>,
) -> KernelResult {
    [cpu_total, cpu_free, gpu_total, gpu_free].into_iter().try_for_each(|out| out.write(0x8000))
}

#[export]
fn getpagesize() -> u64 {
    PAGE_SIZE
}

/// The ranges in which the GPU may meet unmapped pages. Ours reads those as zero anywhere, so they are only kept.
#[derive(Default)]
struct Apertures(Mutex<[(GuestAddr, u64); 3]>);

library_state!(Apertures);

#[export]
fn sceKernelSetPrtAperture(apertures: &Apertures, index: u32, address: GuestAddr, size: u64) -> KernelResult {
    let valid = size == 0 || address.is_aligned(PAGE_SIZE) && windows::open_to_title(address, size);
    *apertures.0.lock().get_mut(index as usize).filter(|_| valid).ok_or(Errno::EINVAL)? = (address, size);
    Ok(())
}

#[export]
fn sceKernelGetPrtAperture(apertures: &Apertures, index: u32, address: Out<GuestAddr>, size: Out<u64>) -> KernelResult {
    let aperture = *apertures.0.lock().get(index as usize).ok_or(Errno::EINVAL)?;
    address.write(aperture.0)?;
    size.write(aperture.1)
}
