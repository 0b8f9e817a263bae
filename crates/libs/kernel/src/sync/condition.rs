//! Condition variables.

use setebos_abi::{Errno, KernelResult, Ptr, export};
use setebos_kernel::sync::Condition;
use setebos_kernel::thread::ThreadHandle;
use setebos_kernel::{ClockId, Process, Thread, Timespec};

use super::is_sharing;
use super::mutex::MutexObject;
use crate::LIBRARY;
use crate::object::{Slot, attribute_functions, object};
use crate::timeout::{self, Microseconds};

object! {
    /// A `pthread_condattr_t`.
    #[derive(Default)]
    pub struct Attr = b"cvat" {
        clock: ClockId,
        shared: i32,
    }
}

attribute_functions! {
    Attr, scePthreadCondattrInit "pthread_condattr_init", scePthreadCondattrDestroy "pthread_condattr_destroy";
    clock: ClockId,
        scePthreadCondattrGetclock "pthread_condattr_getclock",
        scePthreadCondattrSetclock "pthread_condattr_setclock",
        matches!(clock.0, 0 | 4 | 5 | 7..=13);
    shared: i32,
        scePthreadCondattrGetpshared "pthread_condattr_getpshared",
        scePthreadCondattrSetpshared "pthread_condattr_setpshared",
        is_sharing(shared);
}

object! {
    /// What a `pthread_cond_t` points to.
    #[derive(Default)]
    pub struct ConditionObject = b"cond" {
        word: u32,
        clock: ClockId,
    }
}

impl Slot<ConditionObject> {
    #[inline]
    fn condition<'a>(self) -> KernelResult<Condition<'a>> {
        Ok(Condition::at(self.get_or_create(|_| ConditionObject::default())?.addr())?)
    }
}

#[export(also = "pthread_cond_init")]
fn scePthreadCondInit(condition: Slot<ConditionObject>, attr: Slot<Attr>) -> KernelResult {
    condition.create(ConditionObject { word: 0, clock: attr.read_or_default()?.clock })
}

#[export(also = "pthread_cond_destroy")]
fn scePthreadCondDestroy(condition: Slot<ConditionObject>) -> KernelResult {
    condition.destroy_unless(|object| Ok(Condition::at(object.addr())?.has_waiters()))
}

#[export(also = "pthread_cond_signal")]
fn scePthreadCondSignal(condition: Slot<ConditionObject>) -> KernelResult {
    condition.condition().map(|condition| condition.signal(1))
}

#[export(also = "pthread_cond_broadcast")]
fn scePthreadCondBroadcast(condition: Slot<ConditionObject>) -> KernelResult {
    condition.condition().map(|condition| condition.signal(u32::MAX))
}

#[export(also = "pthread_cond_signalto_np")]
fn scePthreadCondSignalto(process: &Process, condition: Slot<ConditionObject>, thread: ThreadHandle) -> KernelResult {
    if thread.0.is_null() {
        return scePthreadCondSignal(condition);
    }
    condition.condition()?.signal_to(process.threads().get(thread)?.id()).then_some(()).ok_or(Errno::EPERM)
}

#[export(also = "pthread_cond_wait")]
fn scePthreadCondWait(thread: &Thread, condition: Slot<ConditionObject>, mutex: Slot<MutexObject>) -> KernelResult {
    condition.condition()?.wait(thread, mutex.mutex()?, None)
}

#[export(also = "pthread_cond_reltimedwait_np")]
fn scePthreadCondTimedwait(
    thread: &Thread,
    condition: Slot<ConditionObject>,
    mutex: Slot<MutexObject>,
    limit: Microseconds,
) -> KernelResult {
    condition.condition()?.wait(thread, mutex.mutex()?, limit.deadline()?)
}

#[export]
fn pthread_cond_timedwait(
    thread: &Thread,
    condition: Slot<ConditionObject>,
    mutex: Slot<MutexObject>,
    time: Ptr<Timespec>,
) -> KernelResult {
    condition.condition()?.wait(thread, mutex.mutex()?, timeout::absolute(condition.read()?.clock, time)?)
}
