//! Sync-on-address: the console's futex.

use std::sync::atomic::Ordering::SeqCst;

use setebos_abi::{Errno, GuestAddr, KernelResult, Ptr, export};
use setebos_kernel::sync::{wait_on_address, wake_address};
use setebos_kernel::{Thread, Wait};

use crate::LIBRARY;
use crate::timeout::{self, Microseconds};

fn wait(thread: &Thread, address: GuestAddr, limit: Ptr<Microseconds>, unchanged: impl Fn() -> bool) -> KernelResult {
    wait_on_address(thread, address, &Wait::new("address").at(address).until(timeout::optional(limit)?), unchanged)
}

/// Returns at once if the word is not as expected.
#[export(also = "sceKernelSyncOnAddressWait32")]
fn sceKernelSyncOnAddressWait(
    thread: &Thread,
    word: Ptr<u32>,
    expected: u32,
    limit: Ptr<Microseconds>,
) -> KernelResult {
    let atomic = word.atomic().map_err(|_| Errno::EINVAL)?;
    wait(thread, word.addr(), limit, || atomic.load(SeqCst) == expected)
}

#[export]
fn sceKernelSyncOnAddressWait64(
    thread: &Thread,
    word: Ptr<u64>,
    expected: u64,
    limit: Ptr<Microseconds>,
) -> KernelResult {
    let atomic = word.atomic().map_err(|_| Errno::EINVAL)?;
    wait(thread, word.addr(), limit, || atomic.load(SeqCst) == expected)
}

#[export]
fn sceKernelSyncOnAddressWake(word: Ptr<u32>, count: i32) -> KernelResult {
    word.atomic().map_err(|_| Errno::EINVAL)?;
    wake_address(word.addr(), u32::try_from(count).map_err(|_| Errno::EINVAL)?);
    Ok(())
}
