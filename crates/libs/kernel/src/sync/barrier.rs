//! Barriers.

use setebos_abi::{Errno, KernelResult, Ptr, export};
use setebos_kernel::{Handles, Monitor, Thread, Wait, library_state};

use super::is_sharing;
use crate::LIBRARY;
use crate::object::{Slot, attribute_functions, object};

/// What exactly one thread of each round gets.
const SERIAL_THREAD: i32 = -1;

object! {
    /// A `pthread_barrierattr_t`.
    #[derive(Default)]
    pub struct Attr = b"baat" {
        shared: i32,
    }
}

attribute_functions! {
    Attr, scePthreadBarrierattrInit "pthread_barrierattr_init", scePthreadBarrierattrDestroy "pthread_barrierattr_destroy";
    shared: i32,
        scePthreadBarrierattrGetpshared "pthread_barrierattr_getpshared",
        scePthreadBarrierattrSetpshared "pthread_barrierattr_setpshared",
        is_sharing(shared);
}

struct Barrier {
    size: u64,
    /// Arrivals since it was made.
    arrivals: Monitor<u64>,
}

#[derive(Default)]
struct Barriers(Handles<Barrier>);

library_state!(Barriers);

#[export(also = "pthread_barrier_init")]
fn scePthreadBarrierInit(barriers: &Barriers, barrier: Ptr<u64>, attr: Slot<Attr>, size: u32) -> KernelResult {
    attr.read_or_default()?;
    if size == 0 || barrier.host(1).is_err() {
        return Err(Errno::EINVAL);
    }
    Ok(barrier.write(barriers.0.insert(Barrier { size: size.into(), arrivals: Monitor::new(0) }).into())?)
}

#[export(also = "pthread_barrier_destroy")]
fn scePthreadBarrierDestroy(barriers: &Barriers, barrier: Ptr<u64>) -> KernelResult {
    let handle = barrier.read().map_err(|_| Errno::EINVAL)? as u32;
    let found = barriers.0.get(handle).ok_or(Errno::EINVAL)?;
    if !found.arrivals.read(|arrivals| arrivals.is_multiple_of(found.size)) {
        return Err(Errno::EBUSY);
    }
    barriers.0.remove(handle);
    Ok(barrier.write(0)?)
}

#[export(also = "pthread_barrier_wait")]
fn scePthreadBarrierWait(barriers: &Barriers, thread: &Thread, barrier: Ptr<u64>) -> KernelResult<i32> {
    let found = barriers.0.get(barrier.read().map_err(|_| Errno::EINVAL)? as u32).ok_or(Errno::EINVAL)?;
    let own = found.arrivals.update(|arrivals| {
        *arrivals += 1;
        *arrivals
    });
    let last = own.next_multiple_of(found.size);
    found
        .arrivals
        .wait(thread, &Wait::new("barrier").at(barrier.addr()), move |arrivals| (*arrivals >= last).then_some(()))?;
    Ok(if own == last { SERIAL_THREAD } else { 0 })
}
