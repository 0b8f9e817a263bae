//! Mutexes, conditions, read-write locks and semaphores.

use std::sync::Arc;

use setebos_abi::{GuestAddr, Ptr, SceResult, Str, export};
use setebos_kernel::sync::{Condition, Mutex, MutexKind, RwLock};
use setebos_kernel::{Handles, Monitor, Thread, Wait, library_state};

use super::{AGAIN, BUSY, INVALID, Kind, LIBRARY, RANGE, STATE, WAITING_POOL, place, translate};

const MUTEX: Kind = Kind(b"ultmutex");
const CONDITION: Kind = Kind(b"ultcondv");
const RWLOCK: Kind = Kind(b"ultrwlck");
const SEMAPHORE: Kind = Kind(b"ultsemap");

fn mutex<'a>(object: GuestAddr) -> SceResult<Mutex<'a>> {
    Ok(Mutex::at(MUTEX.body(object)?.addr())?)
}

/// With no attributes it does not nest, as measured on a console. The only attribute that we know of makes it nest.
#[export]
fn _sceUltMutexCreate(object: GuestAddr, _name: Str, pool: GuestAddr, options: Ptr<[u32; 3]>) -> SceResult {
    WAITING_POOL.check_optional(pool)?;
    let nests = options.read_optional()?.is_some_and(|options| options[2] != 0);
    let [owner, depth, kind] = Mutex::initial(if nests { MutexKind::RECURSIVE } else { MutexKind::ERROR_CHECK });
    MUTEX.create(object, [owner, depth, kind, 0])
}

#[export]
fn sceUltMutexLock(thread: &Thread, object: GuestAddr) -> SceResult {
    mutex(object)?.lock(thread, || Ok(None)).map_err(translate)
}

#[export]
fn sceUltMutexTryLock(thread: &Thread, object: GuestAddr) -> SceResult {
    let mutex = mutex(object)?;
    mutex.try_lock(thread).map_err(|_| if mutex.owner() == Some(thread.id()) { STATE } else { BUSY })
}

#[export]
fn sceUltMutexUnlock(thread: &Thread, object: GuestAddr) -> SceResult {
    mutex(object)?.unlock(thread).map_err(translate)
}

#[export]
fn sceUltMutexDestroy(object: GuestAddr) -> SceResult {
    if mutex(object)?.owner().is_some() { Err(BUSY) } else { MUTEX.destroy(object) }
}

fn condition<'a>(object: GuestAddr) -> SceResult<Condition<'a>> {
    Ok(Condition::at(CONDITION.body(object)?.addr())?)
}

/// A condition belongs to one mutex for life.
#[export]
fn _sceUltConditionVariableCreate(object: GuestAddr, _name: Str, its_mutex: GuestAddr) -> SceResult {
    mutex(its_mutex).map_err(|_| INVALID)?;
    CONDITION.create(object, [0, 0, its_mutex.0 as u32, (its_mutex.0 >> 32) as u32])
}

#[export]
fn sceUltConditionVariableWait(thread: &Thread, object: GuestAddr) -> SceResult {
    let its_mutex = CONDITION.body(object)?.cast().at(1).read()?;
    condition(object)?.wait(thread, mutex(its_mutex)?, None).map_err(translate)
}

#[export]
fn sceUltConditionVariableSignal(object: GuestAddr) -> SceResult {
    condition(object).map(|condition| condition.signal(1))
}

#[export]
fn sceUltConditionVariableSignalAll(object: GuestAddr) -> SceResult {
    condition(object).map(|condition| condition.signal(u32::MAX))
}

#[export]
fn sceUltConditionVariableDestroy(object: GuestAddr) -> SceResult {
    if condition(object)?.has_waiters() { Err(BUSY) } else { CONDITION.destroy(object) }
}

fn rwlock<'a>(object: GuestAddr) -> SceResult<RwLock<'a>> {
    Ok(RwLock::at(RWLOCK.body(object)?.addr())?)
}

#[export]
fn _sceUltReaderWriterLockCreate(object: GuestAddr, _name: Str, pool: GuestAddr) -> SceResult {
    WAITING_POOL.check_optional(pool)?;
    RWLOCK.create(object, [0; 4])
}

#[export]
fn sceUltReaderWriterLockLockRead(thread: &Thread, object: GuestAddr) -> SceResult {
    rwlock(object)?.lock(thread, true, || Ok(None)).map_err(translate)
}

#[export]
fn sceUltReaderWriterLockLockWrite(thread: &Thread, object: GuestAddr) -> SceResult {
    rwlock(object)?.lock(thread, false, || Ok(None)).map_err(translate)
}

#[export]
fn sceUltReaderWriterLockTryLockRead(thread: &Thread, object: GuestAddr) -> SceResult {
    rwlock(object)?.try_lock(thread, true).map_err(translate)
}

#[export]
fn sceUltReaderWriterLockTryLockWrite(thread: &Thread, object: GuestAddr) -> SceResult {
    rwlock(object)?.try_lock(thread, false).map_err(translate)
}

#[export(also = "sceUltReaderWriterLockUnlockWrite")]
fn sceUltReaderWriterLockUnlockRead(thread: &Thread, object: GuestAddr) -> SceResult {
    rwlock(object)?.unlock(thread).map_err(translate)
}

#[export]
fn sceUltReaderWriterLockDestroy(object: GuestAddr) -> SceResult {
    if rwlock(object)?.is_held() { Err(BUSY) } else { RWLOCK.destroy(object) }
}

#[derive(Default)]
struct Semaphores(Handles<Monitor<i32>>);

library_state!(Semaphores);

impl Semaphores {
    fn for_count(&self, object: GuestAddr, count: i32) -> SceResult<Arc<Monitor<i32>>> {
        let semaphore = self.0.get(SEMAPHORE.body(object)?.read()?[0]).ok_or(STATE)?;
        if count > 0 { Ok(semaphore) } else { Err(RANGE) }
    }
}

fn take(count: &mut i32, wanted: i32) -> Option<()> {
    (*count >= wanted).then(|| *count -= wanted)
}

#[export]
fn _sceUltSemaphoreCreate(all: &Semaphores, object: GuestAddr, _name: Str, count: i32, pool: GuestAddr) -> SceResult {
    place(object)?;
    WAITING_POOL.check_optional(pool)?;
    if count < 0 { Err(RANGE) } else { SEMAPHORE.create(object, [all.0.insert(Monitor::new(count)), 0, 0, 0]) }
}

#[export]
fn sceUltSemaphoreAcquire(all: &Semaphores, thread: &Thread, object: GuestAddr, wanted: i32) -> SceResult {
    let wait = Wait::new("semaphore").at(object);
    all.for_count(object, wanted)?.wait(thread, &wait, move |count| take(count, wanted)).map_err(translate)
}

#[export]
fn sceUltSemaphoreTryAcquire(all: &Semaphores, object: GuestAddr, wanted: i32) -> SceResult {
    all.for_count(object, wanted)?.update(|count| take(count, wanted)).ok_or(AGAIN)
}

#[export]
fn sceUltSemaphoreRelease(all: &Semaphores, object: GuestAddr, given: i32) -> SceResult {
    all.for_count(object, given)?.update(|count| count.checked_add(given).map(|sum| *count = sum)).ok_or(RANGE)
}

#[export]
fn sceUltSemaphoreDestroy(all: &Semaphores, object: GuestAddr) -> SceResult {
    if all.for_count(object, 1)?.waiters() != 0 {
        return Err(BUSY);
    }
    all.0.remove(SEMAPHORE.body(object)?.read()?[0]);
    SEMAPHORE.destroy(object)
}
