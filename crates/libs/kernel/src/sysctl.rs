//! Facts about the system.

use setebos_abi::{Errno, GuestAddr, KernelResult, PAGE_SIZE, Ptr, Str, export};
use setebos_kernel::sync::Semaphore;
use setebos_kernel::thread::Attributes;

use crate::LIBRARY;

const PROCESSORS: u32 = 16;
const SYSTEM_VERSION: u32 = 0x1240_0009;

/// Each value's name, its numbers if it has fixed ones, and its bytes. A console refuses `hw.physmem`.
const VALUES: [(&str, [i32; 2], &[u8]); 5] = [
    ("kern.ostype", [1, 1], b"FreeBSD\0"),
    ("kern.sdk_version", [-1, -1], &SYSTEM_VERSION.to_le_bytes()),
    ("hw.machine", [6, 1], b"amd64\0"),
    ("hw.ncpu", [6, 3], &PROCESSORS.to_le_bytes()),
    ("hw.pagesize", [6, 7], &(PAGE_SIZE as u32).to_le_bytes()),
];

fn answer(value: Option<&[u8]>, out: Ptr<u8>, size: Ptr<u64>, new: GuestAddr) -> KernelResult {
    let value = value.ok_or(Errno::ENOENT)?;
    if !new.is_null() {
        return Err(Errno::EPERM);
    }
    let fits = if out.is_null() { value.len() } else { value.len().min(size.read()? as usize) };
    if !out.is_null() {
        out.write_slice(&value[..fits])?;
    }
    size.write(fits as u64)?;
    if fits < value.len() { Err(Errno::ENOMEM) } else { Ok(()) }
}

#[export]
fn sysctl(numbers: Ptr<[i32; 2]>, count: u32, out: Ptr<u8>, size: Ptr<u64>, new: GuestAddr) -> KernelResult {
    let numbers = if count >= 2 { numbers.read()? } else { return Err(Errno::EINVAL) };
    answer(VALUES.iter().find(|value| count == 2 && value.1 == numbers).map(|value| value.2), out, size, new)
}

#[export]
fn sysctlbyname(name: Str, out: Ptr<u8>, size: Ptr<u64>, new: GuestAddr) -> KernelResult {
    let name = name.prefix(64)?;
    answer(VALUES.iter().find(|value| value.0.as_bytes() == name).map(|value| value.2), out, size, new)
}

/// By FreeBSD's `_SC_*` numbers. -1 says that there is no limit, or no such option.
#[export]
fn sysconf(name: i32) -> KernelResult<i64> {
    const POSIX_2001: i64 = 200_112;
    Ok(match name {
        3 => 128,
        5 => 1 << 16,
        8 => POSIX_2001,
        45 => i32::MAX.into(),
        47 => PAGE_SIZE as i64,
        50 => Semaphore::MAX.into(),
        57 | 58 => PROCESSORS.into(),
        85 => 4,
        93 => Attributes::MIN_STACK as i64,
        // Mapped files, real-time signals, semaphores, timers, barriers, clocks, read-write locks and threads.
        29 | 36 | 37 | 41 | 66..=68 | 74 | 76 | 81..=84 | 87..=91 | 95 | 96 => POSIX_2001,
        1..=124 => -1,
        _ => return Err(Errno::EINVAL),
    })
}
