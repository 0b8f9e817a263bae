//! The kernel's counting semaphores.

use std::sync::Arc;

use setebos_abi::{Errno, KernelResult, Out, Ptr, Str, export, word};
use setebos_kernel::{Handles, Monitor, Thread, Wait, library_state};

use crate::LIBRARY;
use crate::timeout::{self, Microseconds};

/// The attribute that serves waiters by priority, not in order of arrival. Event flags have it too.
pub(super) const BY_PRIORITY: u32 = 2;

word! {
    /// A `SceKernelSema`.
    struct SemaHandle(u64);
}

struct Semaphore {
    name: Arc<str>,
    initial: i32,
    most: i32,
    count: Monitor<i32>,
}

#[derive(Default)]
struct Semaphores(Handles<Semaphore>);

library_state!(Semaphores);

impl Semaphores {
    /// The semaphore, if `count` is a number that can be taken from it or given to it.
    fn for_count(&self, handle: SemaHandle, count: i32) -> KernelResult<Arc<Semaphore>> {
        let semaphore = self.0.get(handle.0 as u32).ok_or(Errno::ESRCH)?;
        if (1..=semaphore.most).contains(&count) { Ok(semaphore) } else { Err(Errno::EINVAL) }
    }
}

fn take(count: &mut i32, wanted: i32) -> Option<()> {
    (*count >= wanted).then(|| *count -= wanted)
}

#[export]
fn sceKernelCreateSema(
    all: &Semaphores,
    out: Out<SemaHandle>,
    name: Str,
    attributes: u32,
    initial: i32,
    most: i32,
) -> KernelResult {
    if name.is_null() || out.check().is_err() || attributes > BY_PRIORITY || most < 1 || !(0..=most).contains(&initial)
    {
        return Err(Errno::EINVAL);
    }
    let count = Monitor::new(initial).by_priority(attributes == BY_PRIORITY);
    out.write(SemaHandle(all.0.insert(Semaphore { name: name.name(31)?.into(), initial, most, count }).into()))
}

#[export]
fn sceKernelDeleteSema(all: &Semaphores, handle: SemaHandle) -> KernelResult {
    all.0.remove(handle.0 as u32).map(|semaphore| semaphore.count.close(Errno::EACCES)).ok_or(Errno::ESRCH)
}

#[export]
fn sceKernelWaitSema(
    all: &Semaphores,
    thread: &Thread,
    handle: SemaHandle,
    wanted: i32,
    limit: Ptr<Microseconds>,
) -> KernelResult {
    let semaphore = all.for_count(handle, wanted)?;
    timeout::counting_down(limit, |deadline| {
        let wait = Wait::new("semaphore").named(&semaphore.name).until(deadline);
        semaphore.count.wait(thread, &wait, move |count| take(count, wanted))
    })
}

#[export]
fn sceKernelPollSema(all: &Semaphores, handle: SemaHandle, wanted: i32) -> KernelResult {
    let semaphore = all.0.get(handle.0 as u32).ok_or(Errno::ESRCH)?;
    if wanted < 1 {
        return Err(Errno::EINVAL);
    }
    semaphore.count.update(|count| take(count, wanted)).ok_or(Errno::EBUSY)
}

#[export]
fn sceKernelSignalSema(all: &Semaphores, handle: SemaHandle, given: i32) -> KernelResult {
    let semaphore = all.for_count(handle, given)?;
    semaphore.count.update(|count| (given <= semaphore.most - *count).then(|| *count += given)).ok_or(Errno::EINVAL)
}

/// Fails every wait, and sets the count. A negative one means the initial count.
#[export]
fn sceKernelCancelSema(all: &Semaphores, handle: SemaHandle, count: i32, waiters: Out<i32>) -> KernelResult {
    let semaphore = all.for_count(handle, count.max(1))?;
    let count = if count < 0 { semaphore.initial } else { count };
    waiters.write_optional(semaphore.count.cancel(Errno::ECANCELED, |old| *old = count) as i32)
}
