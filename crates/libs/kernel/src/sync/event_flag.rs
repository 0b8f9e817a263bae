//! Event flags: 64 bits that threads wait on.

use std::sync::Arc;

use setebos_abi::{Errno, KernelResult, Out, Ptr, Str, export, word};
use setebos_kernel::{Handles, Monitor, Thread, Wait, library_state};

use super::semaphore::BY_PRIORITY;
use crate::LIBRARY;
use crate::timeout::{self, Microseconds};

const MANY_WAITERS: u32 = 0x20;

word! {
    /// A `SceKernelEventFlag`.
    struct FlagHandle(u64);
}

struct EventFlag {
    name: Arc<str>,
    many_waiters: bool,
    bits: Monitor<u64>,
}

#[derive(Default)]
struct EventFlags(Handles<EventFlag>);

library_state!(EventFlags);

impl EventFlags {
    fn get(&self, handle: FlagHandle) -> KernelResult<Arc<EventFlag>> {
        self.0.get(handle.0 as u32).ok_or(Errno::ESRCH)
    }
}

/// What a waiter wants.
#[derive(Clone, Copy)]
struct Pattern {
    bits: u64,
    all: bool,
    /// The bits to clear once it is satisfied.
    clears: u64,
}

impl Pattern {
    fn new(bits: u64, mode: u32) -> KernelResult<Self> {
        let clears = [0, u64::MAX, bits].get(mode as usize >> 4).copied();
        let clears = clears.filter(|_| bits != 0 && matches!(mode & 0xf, 1 | 2)).ok_or(Errno::EINVAL)?;
        Ok(Self { bits, all: mode & 1 != 0, clears })
    }

    /// The bits as they were, if they satisfy it.
    fn take(self, bits: &mut u64) -> Option<u64> {
        let satisfied = if self.all { *bits & self.bits == self.bits } else { *bits & self.bits != 0 };
        satisfied.then(|| std::mem::replace(bits, *bits & !self.clears))
    }
}

impl EventFlag {
    /// Runs a wait or a poll. The title is told the bits whether or not it succeeds.
    fn attempt(&self, seen: Out<u64>, attempt: impl FnOnce() -> KernelResult<u64>) -> KernelResult {
        if !self.many_waiters && self.bits.waiters() != 0 {
            return Err(Errno::EPERM);
        }
        let result = attempt();
        seen.write_optional(result.unwrap_or_else(|_| self.bits.read(|bits| *bits)))?;
        result.map(drop)
    }
}

#[export]
fn sceKernelCreateEventFlag(
    all: &EventFlags,
    out: Out<FlagHandle>,
    name: Str,
    attributes: u32,
    bits: u64,
) -> KernelResult {
    if name.is_null() || out.check().is_err() || attributes & 0xf > BY_PRIORITY || attributes & 0xf0 > MANY_WAITERS {
        return Err(Errno::EINVAL);
    }
    let bits = Monitor::new(bits).by_priority(attributes & BY_PRIORITY != 0);
    let flag = EventFlag { name: name.name(31)?.into(), many_waiters: attributes & MANY_WAITERS != 0, bits };
    out.write(FlagHandle(all.0.insert(flag).into()))
}

#[export]
fn sceKernelDeleteEventFlag(all: &EventFlags, handle: FlagHandle) -> KernelResult {
    all.0.remove(handle.0 as u32).map(|flag| flag.bits.close(Errno::EACCES)).ok_or(Errno::ESRCH)
}

#[export]
fn sceKernelWaitEventFlag(
    all: &EventFlags,
    thread: &Thread,
    handle: FlagHandle,
    bits: u64,
    mode: u32,
    seen: Out<u64>,
    limit: Ptr<Microseconds>,
) -> KernelResult {
    let (flag, pattern) = (all.get(handle)?, Pattern::new(bits, mode)?);
    flag.attempt(seen, || {
        timeout::counting_down(limit, |deadline| {
            flag.bits.wait(thread, &Wait::new("event flag").named(&flag.name).until(deadline), move |bits| {
                pattern.take(bits)
            })
        })
    })
}

#[export]
fn sceKernelPollEventFlag(all: &EventFlags, handle: FlagHandle, bits: u64, mode: u32, seen: Out<u64>) -> KernelResult {
    let (flag, pattern) = (all.get(handle)?, Pattern::new(bits, mode)?);
    flag.attempt(seen, || flag.bits.update(|bits| pattern.take(bits)).ok_or(Errno::EBUSY))
}

#[export]
fn sceKernelSetEventFlag(all: &EventFlags, handle: FlagHandle, set: u64) -> KernelResult {
    all.get(handle).map(|flag| flag.bits.update(|bits| *bits |= set))
}

/// Keeps the bits that are given, and clears the rest.
#[export]
fn sceKernelClearEventFlag(all: &EventFlags, handle: FlagHandle, keep: u64) -> KernelResult {
    all.get(handle).map(|flag| flag.bits.update(|bits| *bits &= keep))
}

/// Fails every wait, and sets the bits.
#[export]
fn sceKernelCancelEventFlag(all: &EventFlags, handle: FlagHandle, new: u64, waiters: Out<i32>) -> KernelResult {
    waiters.write_optional(all.get(handle)?.bits.cancel(Errno::ECANCELED, |bits| *bits = new) as i32)
}
