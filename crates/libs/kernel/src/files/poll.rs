//! Waiting for descriptors.

use std::time::{Duration, Instant};

use setebos_abi::{Errno, KernelResult, Ptr, export};
use setebos_kernel::files::Fd;
use setebos_kernel::{Clock, Process, Thread, Wait};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::LIBRARY;
use crate::time::Timeval;

/// How often descriptors that are not ready are looked at again.
const INTERVAL: Duration = Duration::from_millis(1);
const MOST: u64 = 1 << 16;

const IN: u16 = 0x41;
const OUT: u16 = 0x04;
const INVALID: u16 = 0x20;

/// A `struct pollfd`.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Polled {
    fd: Fd,
    wanted: u16,
    ready: u16,
}

/// Waits until some are ready, and returns how many. With none to watch it is a sleep, which titles use it as.
fn watch(process: &Process, thread: &Thread, all: &mut [Polled], deadline: Option<Instant>) -> KernelResult<usize> {
    loop {
        for polled in all.iter_mut() {
            polled.ready = match process.files().get(polled.fd).map(|file| file.readiness()) {
                Ok((readable, writable)) => polled.wanted & (u16::from(readable) * IN + u16::from(writable) * OUT),
                Err(_) => u16::from(polled.fd.0 >= 0) * INVALID,
            };
        }
        let (ready, now) = (all.iter().filter(|polled| polled.ready != 0).count(), Instant::now());
        if ready != 0 || deadline.is_some_and(|deadline| deadline <= now) {
            return Ok(ready);
        }
        let next = deadline.into_iter().chain((!all.is_empty()).then(|| now + INTERVAL)).min();
        thread.sleep(&Wait::new("descriptors").until(next).interruptible().cancellable())?;
    }
}

#[export]
fn poll(process: &Process, thread: &Thread, list: Ptr<Polled>, count: u32, milliseconds: i32) -> KernelResult<usize> {
    let mut all: Vec<_> = match u64::from(count) {
        0 => Vec::new(),
        count @ ..=MOST => list.iter(count)?.collect(),
        _ => return Err(Errno::EINVAL),
    };
    let deadline = u64::try_from(milliseconds).ok().and_then(|span| Clock::after(Duration::from_millis(span)));
    let ready = watch(process, thread, &mut all, deadline)?;
    list.write_slice(&all)?;
    Ok(ready)
}

#[export]
fn select(
    process: &Process,
    thread: &Thread,
    count: i32,
    read: Ptr<u8>,
    write: Ptr<u8>,
    except: Ptr<u8>,
    limit: Ptr<Timeval>,
) -> KernelResult<usize> {
    let count = u64::try_from(count).ok().filter(|&count| count <= MOST).ok_or(Errno::EINVAL)?;
    let deadline = limit.read_optional()?.map(Timeval::duration).transpose()?.and_then(Clock::after);
    let sets: Vec<_> = [(read, IN), (write, OUT), (except, 0)].into_iter().filter(|(set, _)| !set.is_null()).collect();
    let mut all = Vec::new();
    for &(set, wanted) in &sets {
        let bits = set.bytes(count.div_ceil(8))?;
        let members = (0..count as usize).filter(|fd| bits[fd / 8] >> (fd % 8) & 1 != 0);
        all.extend(members.map(|fd| Polled { fd: Fd(fd as i32), wanted, ready: 0 }));
    }
    let ready = watch(process, thread, &mut all, deadline)?;
    if all.iter().any(|polled| polled.ready == INVALID) {
        return Err(Errno::EBADF);
    }
    for (set, wanted) in sets {
        let bits = set.bytes_mut(count.div_ceil(8))?;
        bits.fill(0);
        for fd in all.iter().filter(|polled| polled.ready & wanted != 0).map(|polled| polled.fd.0 as usize) {
            bits[fd / 8] |= 1 << (fd % 8);
        }
    }
    Ok(ready)
}
