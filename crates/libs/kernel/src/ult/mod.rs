//! libSceUlt: user-level threads and their locks.
//!
//! Each user-level thread is a whole thread here, so the pools and work areas that a console's scheduler needs are
//! only checked.

mod locks;
mod queue;
mod threads;

use setebos_abi::{Errno, GuestAddr, Ptr, SceError, SceResult, export};

const LIBRARY: &str = "libSceUlt";

const NULL: SceError = SceError(0x8081_0001);
const ALIGNMENT: SceError = SceError(0x8081_0002);
const RANGE: SceError = SceError(0x8081_0003);
const INVALID: SceError = SceError(0x8081_0004);
const PERMISSION: SceError = SceError(0x8081_0005);
const STATE: SceError = SceError(0x8081_0006);
const BUSY: SceError = SceError(0x8081_0007);
const AGAIN: SceError = SceError(0x8081_0008);

/// The library's code for a kernel's error.
fn translate(errno: Errno) -> SceError {
    match errno {
        Errno::EPERM => PERMISSION,
        Errno::EBUSY => BUSY,
        Errno::EAGAIN | Errno::ETIMEDOUT => AGAIN,
        _ => STATE,
    }
}

/// A kind of object. The title supplies its memory: we put a tag in the first word, and 16 bytes of our own after it.
#[derive(Clone, Copy)]
struct Kind(&'static [u8; 8]);

const RUNTIME: Kind = Kind(b"runtime ");
const WAITING_POOL: Kind = Kind(b"waitpool");

fn place(object: GuestAddr) -> SceResult<Ptr<[u8; 8]>> {
    match object {
        GuestAddr::NULL => Err(NULL),
        _ if !object.is_aligned(8) => Err(ALIGNMENT),
        _ if !object.spans_guest_space(24) => Err(INVALID),
        _ => Ok(Ptr::new(object)),
    }
}

impl Kind {
    fn create(self, object: GuestAddr, body: [u32; 4]) -> SceResult {
        place(object)?.at(1).cast().write(body)?;
        Ok(place(object)?.write(*self.0)?)
    }

    /// Our part of a live object.
    fn body(self, object: GuestAddr) -> SceResult<Ptr<[u32; 4]>> {
        if place(object)?.read()? == *self.0 { Ok(Ptr::new(object + 8)) } else { Err(STATE) }
    }

    fn destroy(self, object: GuestAddr) -> SceResult {
        self.body(object)?;
        Ok(place(object)?.write([0; 8])?)
    }

    /// Checks an object that another is made from, and that the title may leave out.
    fn check_optional(self, object: GuestAddr) -> SceResult {
        if object.is_null() { Ok(()) } else { self.body(object).map(drop).map_err(|_| INVALID) }
    }
}

/// There is no scheduler to start or stop.
#[export(also = "sceUltFinalize")]
fn sceUltInitialize() {}

/// Options start with two reserved dwords and the attributes. We read no more of any.
#[export(
    also = "_sceUltUlthreadOptParamInitialize",
    also = "_sceUltUlthreadRuntimeOptParamInitialize",
    also = "_sceUltWaitingQueueResourcePoolOptParamInitialize",
    also = "_sceUltQueueDataResourcePoolOptParamInitialize",
    also = "_sceUltQueueOptParamInitialize",
    also = "_sceUltSemaphoreOptParamInitialize",
    also = "_sceUltConditionVariableOptParamInitialize",
    also = "_sceUltReaderWriterLockOptParamInitialize"
)]
fn _sceUltMutexOptParamInitialize(options: GuestAddr) -> SceResult {
    Ok(place(options)?.cast().write([0_u32; 4])?)
}

/// A title allocates what this says, so it must not be zero.
#[export(also = "sceUltUlthreadRuntimeGetWorkAreaSize")]
fn sceUltWaitingQueueResourcePoolGetWorkAreaSize(threads: u32, objects: u32) -> u64 {
    (1 + u64::from(threads) + u64::from(objects)) * 64
}

#[export]
fn _sceUltWaitingQueueResourcePoolCreate(pool: GuestAddr) -> SceResult {
    WAITING_POOL.create(pool, [0; 4])
}

#[export]
fn sceUltWaitingQueueResourcePoolDestroy(pool: GuestAddr) -> SceResult {
    WAITING_POOL.destroy(pool)
}
