//! POSIX semaphores. The first word of a `sem_t` marks it, and the second is the semaphore.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use setebos_abi::{Errno, GuestAddr, KernelResult, Out, Ptr, Str, export};
use setebos_kernel::files::{MAX_NAME, OpenFlags};
use setebos_kernel::sync::Semaphore;
use setebos_kernel::{ClockId, Process, Thread, Timespec, library_state};

use crate::LIBRARY;
use crate::timeout::{self, Microseconds};

const TAG: u32 = u32::from_le_bytes(*b"sema");

type Sem = Ptr<[u32; 2]>;

#[inline]
fn semaphore<'a>(sem: Sem) -> KernelResult<Semaphore<'a>> {
    let tagged = sem.cast().read() == Ok(TAG);
    Semaphore::at(sem.addr() + 4).ok().filter(|_| tagged).ok_or(Errno::EINVAL)
}

#[export(also = "scePthreadSemInit")]
fn sem_init(sem: Sem, _shared: i32, value: u32) -> KernelResult {
    if value > Semaphore::MAX { Err(Errno::EINVAL) } else { sem.write([TAG, value]).map_err(|_| Errno::EINVAL) }
}

#[export(also = "scePthreadSemDestroy")]
fn sem_destroy(sem: Sem) -> KernelResult {
    if semaphore(sem)?.has_waiters() { Err(Errno::EBUSY) } else { Ok(sem.cast().write(0_u32)?) }
}

#[export(also = "scePthreadSemPost")]
fn sem_post(sem: Sem) -> KernelResult {
    semaphore(sem)?.post()
}

#[export(also = "scePthreadSemWait")]
fn sem_wait(thread: &Thread, sem: Sem) -> KernelResult {
    semaphore(sem)?.wait(thread, || Ok(None))
}

#[export(also = "scePthreadSemTrywait")]
fn sem_trywait(sem: Sem) -> KernelResult {
    semaphore(sem)?.try_wait()
}

#[export]
fn sem_timedwait(thread: &Thread, sem: Sem, time: Ptr<Timespec>) -> KernelResult {
    semaphore(sem)?.wait(thread, || timeout::absolute(ClockId::REALTIME, time))
}

#[export(also = "sem_reltimedwait_np")]
fn scePthreadSemTimedwait(thread: &Thread, sem: Sem, limit: Microseconds) -> KernelResult {
    semaphore(sem)?.wait(thread, || limit.deadline())
}

#[export(also = "scePthreadSemGetvalue")]
fn sem_getvalue(sem: Sem, out: Out<u32>) -> KernelResult {
    out.write(semaphore(sem)?.value())
}

/// Semaphores with names. Those last as long as the process.
#[derive(Default)]
struct Named(Mutex<Table>);

#[derive(Default)]
struct Table {
    by_name: BTreeMap<Vec<u8>, GuestAddr>,
    /// Opens that have not been closed, and one for the name.
    references: BTreeMap<GuestAddr, u64>,
}

library_state!(Named);

impl Table {
    fn release(&mut self, process: &Process, sem: GuestAddr) -> KernelResult {
        let references = self.references.get_mut(&sem).ok_or(Errno::EINVAL)?;
        *references -= 1;
        if *references == 0 {
            self.references.remove(&sem);
            Ptr::new(sem).write(0_u32)?;
            process.heap().free(sem, 16);
        }
        Ok(())
    }
}

fn name(text: Str) -> KernelResult<Vec<u8>> {
    Some(text.prefix(MAX_NAME as u64 + 1)?.to_vec()).filter(|name| name.len() <= MAX_NAME).ok_or(Errno::ENAMETOOLONG)
}

#[export]
fn sem_open(
    process: &Process,
    named: &Named,
    text: Str,
    flags: OpenFlags,
    _mode: u32,
    value: u32,
) -> KernelResult<Sem> {
    let (name, mut table) = (name(text)?, named.0.lock());
    let sem = match table.by_name.get(&name) {
        _ if !name.starts_with(b"/") => return Err(Errno::EINVAL),
        Some(_) if flags.contains(OpenFlags::CREATE | OpenFlags::EXCLUSIVE) => return Err(Errno::EEXIST),
        Some(&sem) => sem,
        None if !flags.contains(OpenFlags::CREATE) => return Err(Errno::ENOENT),
        None if value > Semaphore::MAX => return Err(Errno::EINVAL),
        None => process.heap().copy([TAG, value, 0, 0])?.addr(),
    };
    table.by_name.insert(name, sem);
    *table.references.entry(sem).or_insert(1) += 1;
    Ok(Ptr::new(sem))
}

#[export]
fn sem_close(process: &Process, named: &Named, sem: GuestAddr) -> KernelResult {
    let mut table = named.0.lock();
    let only_named = table.references.get(&sem) == Some(&1) && table.by_name.values().any(|&known| known == sem);
    if only_named { Err(Errno::EINVAL) } else { table.release(process, sem) }
}

#[export]
fn sem_unlink(process: &Process, named: &Named, text: Str) -> KernelResult {
    let (name, mut table) = (name(text)?, named.0.lock());
    let sem = table.by_name.remove(&name).ok_or(Errno::ENOENT)?;
    table.release(process, sem)
}
