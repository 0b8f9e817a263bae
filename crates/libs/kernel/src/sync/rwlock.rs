//! Read-write locks.

use setebos_abi::{KernelResult, Ptr, export};
use setebos_kernel::sync::RwLock;
use setebos_kernel::{ClockId, Thread, Timespec};

use super::is_sharing;
use crate::LIBRARY;
use crate::object::{Slot, attribute_functions, object};
use crate::timeout::{self, Microseconds};

const READ: bool = true;
const WRITE: bool = false;

object! {
    /// A `pthread_rwlockattr_t`. The kind says whom to prefer; our locks serve both sides in turn whatever it is.
    pub struct Attr = b"rwat" {
        kind: i32,
        shared: i32,
    }
}

impl Default for Attr {
    fn default() -> Self {
        Self { kind: 1, shared: 0 }
    }
}

attribute_functions! {
    Attr, scePthreadRwlockattrInit "pthread_rwlockattr_init", scePthreadRwlockattrDestroy "pthread_rwlockattr_destroy";
    kind: i32,
        scePthreadRwlockattrGettype "pthread_rwlockattr_gettype_np",
        scePthreadRwlockattrSettype "pthread_rwlockattr_settype_np",
        (0..=2).contains(&kind);
    shared: i32,
        scePthreadRwlockattrGetpshared "pthread_rwlockattr_getpshared",
        scePthreadRwlockattrSetpshared "pthread_rwlockattr_setpshared",
        is_sharing(shared);
}

object! {
    /// What a `pthread_rwlock_t` points to.
    pub struct LockObject = b"rwlk" {
        word: u32,
    }
}

impl Slot<LockObject> {
    #[inline]
    fn rwlock<'a>(self) -> KernelResult<RwLock<'a>> {
        Ok(RwLock::at(self.get_or_create(|_| LockObject { word: 0 })?.addr())?)
    }
}

#[export(also = "pthread_rwlock_init")]
fn scePthreadRwlockInit(lock: Slot<LockObject>, attr: Slot<Attr>) -> KernelResult {
    attr.read_or_default()?;
    lock.create(LockObject { word: 0 })
}

#[export(also = "pthread_rwlock_destroy")]
fn scePthreadRwlockDestroy(lock: Slot<LockObject>) -> KernelResult {
    lock.destroy_unless(|object| Ok(RwLock::at(object.addr())?.has_waiters()))
}

#[export(also = "pthread_rwlock_rdlock")]
fn scePthreadRwlockRdlock(thread: &Thread, lock: Slot<LockObject>) -> KernelResult {
    lock.rwlock()?.lock(thread, READ, || Ok(None))
}

#[export(also = "pthread_rwlock_wrlock")]
fn scePthreadRwlockWrlock(thread: &Thread, lock: Slot<LockObject>) -> KernelResult {
    lock.rwlock()?.lock(thread, WRITE, || Ok(None))
}

#[export(also = "pthread_rwlock_tryrdlock")]
fn scePthreadRwlockTryrdlock(thread: &Thread, lock: Slot<LockObject>) -> KernelResult {
    lock.rwlock()?.try_lock(thread, READ)
}

#[export(also = "pthread_rwlock_trywrlock")]
fn scePthreadRwlockTrywrlock(thread: &Thread, lock: Slot<LockObject>) -> KernelResult {
    lock.rwlock()?.try_lock(thread, WRITE)
}

#[export(also = "pthread_rwlock_reltimedrdlock_np")]
fn scePthreadRwlockTimedrdlock(thread: &Thread, lock: Slot<LockObject>, limit: Microseconds) -> KernelResult {
    lock.rwlock()?.lock(thread, READ, || limit.deadline())
}

#[export(also = "pthread_rwlock_reltimedwrlock_np")]
fn scePthreadRwlockTimedwrlock(thread: &Thread, lock: Slot<LockObject>, limit: Microseconds) -> KernelResult {
    lock.rwlock()?.lock(thread, WRITE, || limit.deadline())
}

#[export]
fn pthread_rwlock_timedrdlock(thread: &Thread, lock: Slot<LockObject>, time: Ptr<Timespec>) -> KernelResult {
    lock.rwlock()?.lock(thread, READ, || timeout::absolute(ClockId::REALTIME, time))
}

#[export]
fn pthread_rwlock_timedwrlock(thread: &Thread, lock: Slot<LockObject>, time: Ptr<Timespec>) -> KernelResult {
    lock.rwlock()?.lock(thread, WRITE, || timeout::absolute(ClockId::REALTIME, time))
}

#[export(also = "pthread_rwlock_unlock")]
fn scePthreadRwlockUnlock(thread: &Thread, lock: Slot<LockObject>) -> KernelResult {
    RwLock::at(lock.get()?.addr())?.unlock(thread)
}
