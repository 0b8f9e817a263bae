//! Mutexes.

use setebos_abi::{Errno, KernelResult, Out, Ptr, export};
use setebos_kernel::sync::{Mutex, MutexKind};
use setebos_kernel::thread::Attributes;
use setebos_kernel::{ClockId, Thread, Timespec};

use super::is_sharing;
use crate::LIBRARY;
use crate::object::{Slot, attribute_functions, object};
use crate::timeout::{self, Microseconds};

const PRIORITY_PROTECT: i32 = 2;

object! {
    /// A `pthread_mutexattr_t`. The host schedules the threads, so the protocol and the ceiling are only kept.
    pub struct Attr = b"mxat" {
        kind: MutexKind,
        protocol: i32,
        ceiling: i32,
        shared: i32,
    }
}

impl Default for Attr {
    fn default() -> Self {
        Self { kind: MutexKind::ERROR_CHECK, protocol: 0, ceiling: *Attributes::PRIORITIES.start(), shared: 0 }
    }
}

attribute_functions! {
    Attr, scePthreadMutexattrInit "pthread_mutexattr_init", scePthreadMutexattrDestroy "pthread_mutexattr_destroy";
    kind: MutexKind,
        scePthreadMutexattrGettype "pthread_mutexattr_gettype",
        scePthreadMutexattrSettype "pthread_mutexattr_settype",
        (1..=4).contains(&kind.0);
    protocol: i32,
        scePthreadMutexattrGetprotocol "pthread_mutexattr_getprotocol",
        scePthreadMutexattrSetprotocol "pthread_mutexattr_setprotocol",
        (0..=PRIORITY_PROTECT).contains(&protocol);
    ceiling: i32,
        scePthreadMutexattrGetprioceiling "pthread_mutexattr_getprioceiling",
        scePthreadMutexattrSetprioceiling "pthread_mutexattr_setprioceiling",
        Attributes::PRIORITIES.contains(&ceiling);
    shared: i32,
        scePthreadMutexattrGetpshared "pthread_mutexattr_getpshared",
        scePthreadMutexattrSetpshared "pthread_mutexattr_setpshared",
        is_sharing(shared);
}

object! {
    /// What a `pthread_mutex_t` points to.
    pub struct MutexObject = b"mutx" {
        words: [u32; 3],
        protocol: i32,
        ceiling: i32,
    }
}

impl From<Attr> for MutexObject {
    fn from(attr: Attr) -> Self {
        Self { words: Mutex::initial(attr.kind), protocol: attr.protocol, ceiling: attr.ceiling }
    }
}

impl Slot<MutexObject> {
    /// The static initialiser is 0 for the default kind, and 1 for an adaptive one.
    #[inline]
    fn object(self) -> KernelResult<Ptr<MutexObject>> {
        let kind = |initialiser| if initialiser == 0 { MutexKind::ERROR_CHECK } else { MutexKind::ADAPTIVE };
        self.get_or_create(|initialiser| Attr { kind: kind(initialiser), ..Attr::default() }.into())
    }

    #[inline]
    pub fn mutex<'a>(self) -> KernelResult<Mutex<'a>> {
        Ok(Mutex::at(self.object()?.addr())?)
    }
}

#[export(also = "pthread_mutex_init")]
fn scePthreadMutexInit(mutex: Slot<MutexObject>, attr: Slot<Attr>) -> KernelResult {
    mutex.create(attr.read_or_default()?.into())
}

#[export(also = "pthread_mutex_destroy", also = "pthread_spin_destroy")]
fn scePthreadMutexDestroy(mutex: Slot<MutexObject>) -> KernelResult {
    mutex.destroy_unless(|object| Ok(Mutex::at(object.addr())?.owner().is_some()))
}

#[export(also = "pthread_mutex_lock", also = "pthread_spin_lock")]
#[inline]
fn scePthreadMutexLock(thread: &Thread, mutex: Slot<MutexObject>) -> KernelResult {
    mutex.mutex()?.lock(thread, || Ok(None))
}

#[export(also = "pthread_mutex_trylock", also = "pthread_spin_trylock")]
fn scePthreadMutexTrylock(thread: &Thread, mutex: Slot<MutexObject>) -> KernelResult {
    mutex.mutex()?.try_lock(thread)
}

#[export(also = "pthread_mutex_reltimedlock_np")]
fn scePthreadMutexTimedlock(thread: &Thread, mutex: Slot<MutexObject>, limit: Microseconds) -> KernelResult {
    mutex.mutex()?.lock(thread, || limit.deadline())
}

#[export]
fn pthread_mutex_timedlock(thread: &Thread, mutex: Slot<MutexObject>, time: Ptr<Timespec>) -> KernelResult {
    mutex.mutex()?.lock(thread, || timeout::absolute(ClockId::REALTIME, time))
}

#[export(also = "pthread_mutex_unlock", also = "pthread_spin_unlock")]
#[inline]
fn scePthreadMutexUnlock(thread: &Thread, mutex: Slot<MutexObject>) -> KernelResult {
    mutex.mutex()?.unlock(thread)
}

#[export(also = "pthread_mutex_isowned_np")]
fn scePthreadMutexIsowned(thread: &Thread, mutex: Slot<MutexObject>) -> bool {
    mutex.mutex().is_ok_and(|mutex| mutex.owner() == Some(thread.id()))
}

#[export(also = "pthread_mutex_getprioceiling")]
fn scePthreadMutexGetprioceiling(mutex: Slot<MutexObject>, out: Out<i32>) -> KernelResult {
    let object = mutex.object()?.read()?;
    if object.protocol == PRIORITY_PROTECT { out.write(object.ceiling) } else { Err(Errno::EINVAL) }
}

#[export(also = "pthread_mutex_setprioceiling")]
fn scePthreadMutexSetprioceiling(mutex: Slot<MutexObject>, ceiling: i32, old: Out<i32>) -> KernelResult {
    let object = mutex.object()?;
    if object.read()?.protocol != PRIORITY_PROTECT || !Attributes::PRIORITIES.contains(&ceiling) {
        return Err(Errno::EINVAL);
    }
    // Only that field is written, since other threads may be changing the lock's words.
    let field = Ptr::<i32>::new(object.addr() + std::mem::offset_of!(MutexObject, ceiling) as u64);
    old.write_optional(field.update(|field| std::mem::replace(field, ceiling))?)
}

/// A spin lock is a mutex here: spinning on a host that has preempted the holder would only waste time.
#[export]
fn pthread_spin_init(lock: Slot<MutexObject>, _shared: i32) -> KernelResult {
    lock.create(Attr::default().into())
}
