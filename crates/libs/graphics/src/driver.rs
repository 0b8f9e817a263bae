//! `libSceAgcDriver`: submits, and the events that interrupts raise.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use setebos_abi::{Errno, GuestAddr, Out, Ptr, SceError, SceResult, assert_size, export};
use setebos_gpu::QueueId;
use setebos_gpu::registers::{VGT_HS_OFFCHIP_PARAM, VGT_TF_MEMORY_BASE, VGT_TF_MEMORY_BASE_HI, VGT_TF_RING_SIZE};
use setebos_kernel::{EqueueHandle, Event, EventFlags, EventKey, EventQueue, Filter, Process, library_state};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::agc;
use crate::hardware::Hardware;

const LIBRARY: &str = "libSceAgcDriver";

const INVALID_VALUE: SceError = SceError(0x8a6c_0033);
const INVALID_ARGUMENT: SceError = SceError(0x8a6c_0035);
/// What a console without a debugger answers to resource registration.
const NO_DEBUGGER: SceError = SceError(0x8a6c_9018);

/// The numbers of the compute queues. Any other queue is the graphics queue.
const COMPUTE_QUEUES: std::ops::Range<u32> = 0x20..0x58;
/// The longest command buffer, in dwords, which is what the ring's own packet can name.
const MAX_DWORDS: u32 = (1 << 20) - 1;
/// The most command buffers in one call.
pub(crate) const MAX_BATCH: u32 = 1 << 16;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Submit {
    address: GuestAddr,
    dwords: u32,
    flags: u32,
}

assert_size!(Submit, 16);

/// The event queues that hear of interrupts, by event id.
#[derive(Default)]
pub(crate) struct Interrupts(Mutex<Vec<(u64, Weak<EventQueue>)>>);

impl Interrupts {
    pub fn deliver(&self, queue: QueueId, context: u32) {
        let id = match queue {
            QueueId::Graphics => 0,
            QueueId::Compute(number) => number.into(),
        };
        let data = i64::from(context) << 16 | 0xff00;
        let post = |queue: Arc<EventQueue>| queue.post(EventKey(Filter::GRAPHICS, id), data).is_ok();
        self.0.lock().retain(|(wanted, queue)| *wanted != id || queue.upgrade().is_some_and(post));
    }
}

pub(crate) fn compute_queue(number: u32) -> SceResult<QueueId> {
    COMPUTE_QUEUES.contains(&number).then_some(QueueId::Compute(number as u8)).ok_or(INVALID_VALUE)
}

/// The queue that a driver's queue object stands for. Its number is its second dword.
fn queue_of(object: Ptr<[u32; 2]>) -> SceResult<QueueId> {
    Ok(compute_queue(object.read().map_err(|_| INVALID_ARGUMENT)?[1]).unwrap_or(QueueId::Graphics))
}

pub(crate) fn check(address: GuestAddr, dwords: u32) -> SceResult {
    let fits = dwords <= MAX_DWORDS && address.is_aligned(4) && address.spans_guest_space(u64::from(dwords) * 4);
    if fits || dwords == 0 { Ok(()) } else { Err(INVALID_ARGUMENT) }
}

impl Hardware {
    fn submit(&self, queue: QueueId, submit: Ptr<Submit>) -> SceResult {
        let Submit { address, dwords, .. } = submit.read().map_err(|_| INVALID_ARGUMENT)?;
        check(address, dwords).map(|()| self.gpu.submit(queue, address, dwords))
    }

    /// Submits all of some buffers, or none.
    fn submit_many(&self, queue: QueueId, addresses: Ptr<GuestAddr>, sizes: Ptr<u32>, count: u32) -> SceResult {
        if count > MAX_BATCH {
            return Err(INVALID_VALUE);
        }
        let buffer = |index: u64| match (addresses.at(index).read(), sizes.at(index).read()) {
            (Ok(address), Ok(dwords)) => check(address, dwords).map(|()| (address, dwords)),
            _ => Err(INVALID_ARGUMENT),
        };
        let buffers: Vec<_> = (0..count.into()).map(buffer).collect::<SceResult<_>>()?;
        buffers.into_iter().for_each(|(address, dwords)| self.gpu.submit(queue, address, dwords));
        Ok(())
    }
}

#[export(also = "sceAgcDriverAgrSubmitDcb")]
fn sceAgcDriverSubmitDcb(hardware: &Hardware, submit: Ptr<Submit>) -> SceResult {
    hardware.submit(QueueId::Graphics, submit)
}

#[export]
fn sceAgcDriverSubmitAcb(hardware: &Hardware, queue: u32, submit: Ptr<Submit>) -> SceResult {
    hardware.submit(compute_queue(queue)?, submit)
}

#[export]
fn sceAgcDriverSubmitCommandBuffer(hardware: &Hardware, queue: Ptr<[u32; 2]>, submit: Ptr<Submit>) -> SceResult {
    hardware.submit(queue_of(queue)?, submit)
}

#[export(also = "sceAgcDriverAgrSubmitMultiDcbs")]
fn sceAgcDriverSubmitMultiDcbs(
    hardware: &Hardware,
    addresses: Ptr<GuestAddr>,
    sizes: Ptr<u32>,
    count: u32,
) -> SceResult {
    hardware.submit_many(QueueId::Graphics, addresses, sizes, count)
}

#[export]
fn sceAgcDriverSubmitMultiAcbs(
    hardware: &Hardware,
    queue: u32,
    addresses: Ptr<GuestAddr>,
    sizes: Ptr<u32>,
    count: u32,
) -> SceResult {
    hardware.submit_many(compute_queue(queue)?, addresses, sizes, count)
}

#[export]
fn sceAgcDriverSubmitMultiCommandBuffers(
    hardware: &Hardware,
    queue: Ptr<[u32; 2]>,
    addresses: Ptr<GuestAddr>,
    sizes: Ptr<u32>,
    count: u32,
) -> SceResult {
    hardware.submit_many(queue_of(queue)?, addresses, sizes, count)
}

/// Event 0 is the graphics queue's, and a compute queue's has its number.
#[export]
fn sceAgcDriverAddEqEvent(
    process: &Process,
    hardware: &Hardware,
    queue: EqueueHandle,
    id: u32,
    user_data: GuestAddr,
) -> SceResult {
    let queue = process.equeues().get(queue).ok_or(Errno::EBADF)?;
    queue.add(EventKey(Filter::GRAPHICS, id.into()), EventFlags::CLEAR, user_data);
    let (mut listeners, queue) = (hardware.interrupts.0.lock(), Arc::downgrade(&queue));
    listeners.retain(|(other_id, other)| (*other_id, other.ptr_eq(&queue)) != (id.into(), true));
    listeners.push((id.into(), queue));
    Ok(())
}

#[export]
fn sceAgcDriverDeleteEqEvent(process: &Process, queue: EqueueHandle, id: u32) -> SceResult {
    Ok(process.equeues().get(queue).ok_or(Errno::EBADF)?.delete(EventKey(Filter::GRAPHICS, id.into()))?)
}

#[export]
fn sceAgcDriverGetEqEventType(event: Ptr<Event>) -> SceResult<u32> {
    Ok(event.read().map_err(|_| INVALID_ARGUMENT)?.ident as u32)
}

#[export]
fn sceAgcDriverGetEqContextId(event: Ptr<Event>) -> SceResult<u32> {
    Ok((event.read().map_err(|_| INVALID_ARGUMENT)?.data >> 16) as u32)
}

/// Writes the packets that wait until a display buffer has left the screen, and moves the cursor past them.
#[export]
fn sceAgcDriverWaitUntilSafeForRendering(
    cursor: Ptr<Ptr<u32>>,
    room: u32,
    _mode: u32,
    handle: i32,
    index: i32,
) -> SceResult {
    let packets = agc::wait_until_safe(handle, index).ok_or(INVALID_VALUE)?;
    let start = cursor.read().ok().filter(|_| room >= agc::WAIT_UNTIL_SAFE_DWORDS).ok_or(INVALID_ARGUMENT)?;
    start
        .write_slice(&packets)
        .and_then(|()| cursor.write(start.at(agc::WAIT_UNTIL_SAFE_DWORDS.into())))
        .map_err(|_| INVALID_ARGUMENT)
}

#[export]
fn sceAgcDriverGetWaitRenderingPacketSizeInDwords() -> u32 {
    agc::WAIT_UNTIL_SAFE_DWORDS
}

/// Sets the ring through which tessellation factors pass.
#[export]
pub(crate) fn sceAgcDriverSetTFRing(hardware: &Hardware, address: GuestAddr, bytes: u32) -> SceResult {
    if !address.is_aligned(256) || !address.spans_guest_space(bytes.into()) {
        return Err(INVALID_ARGUMENT);
    }
    let (low, high) = ((address.0 >> 8) as u32, (address.0 >> 40) as u32);
    for (register, value) in [(VGT_TF_MEMORY_BASE, low), (VGT_TF_MEMORY_BASE_HI, high), (VGT_TF_RING_SIZE, bytes / 4)] {
        hardware.gpu.set_register(register, value);
    }
    Ok(())
}

#[export]
pub(crate) fn sceAgcDriverSetHsOffchipParam(hardware: &Hardware, granularity: u32, buffers: u32) {
    hardware.gpu.set_register(VGT_HS_OFFCHIP_PARAM, (granularity & 3) << 9 | buffers & 0x1ff);
}

/// One bit for each workload stream that has been registered.
#[derive(Default)]
pub(crate) struct WorkloadStreams(Mutex<u32>);

library_state!(WorkloadStreams);

impl WorkloadStreams {
    pub fn has(&self, stream: u32) -> bool {
        self.0.lock().checked_shr(stream).is_some_and(|bits| bits & 1 != 0)
    }
}

/// Workloads only label a stream for a debugger.
#[export]
fn sceAgcDriverRegisterWorkloadStream(streams: &WorkloadStreams, stream: u32, name: GuestAddr) -> SceResult {
    if !(1..32).contains(&stream) || streams.has(stream) {
        return Err(INVALID_VALUE);
    } else if name.is_null() {
        return Err(INVALID_ARGUMENT);
    }
    *streams.0.lock() |= 1 << stream;
    Ok(())
}

#[export]
fn sceAgcDriverUnregisterWorkloadStream(streams: &WorkloadStreams, stream: u32) -> SceResult {
    streams.has(stream).then(|| *streams.0.lock() &= !(1 << stream)).ok_or(INVALID_VALUE)
}

#[export(
    offline,
    also = "sceAgcDriverGetShaderDebuggingStatus",
    also = "sceAgcDriverIsSubmitValidationEnabled",
    also = "sceAgcDriverIsTraceInProgress"
)]
fn sceAgcDriverIsCaptureInProgress() -> bool {
    false
}

#[export(offline)]
fn sceAgcDriverQueryResourceRegistrationUserMemoryRequirements(bytes: Out<u64>) -> SceResult {
    bytes.write_optional(0)?;
    Err(NO_DEBUGGER)
}

#[export(
    offline,
    also = "sceAgcDriverFindResourcesPublic",
    also = "sceAgcDriverGetDefaultOwner",
    also = "sceAgcDriverGetOwnerName",
    also = "sceAgcDriverGetResourceBaseAddressAndSizeInBytes",
    also = "sceAgcDriverGetResourceName",
    also = "sceAgcDriverGetResourceRegistrationMaxNameLength",
    also = "sceAgcDriverGetResourceShaderGuid",
    also = "sceAgcDriverGetResourceType",
    also = "sceAgcDriverGetResourceUserData",
    also = "sceAgcDriverRegisterDefaultOwner",
    also = "sceAgcDriverRegisterGdsResource",
    also = "sceAgcDriverRegisterOwner",
    also = "sceAgcDriverRegisterResource",
    also = "sceAgcDriverRequestCaptureStart",
    also = "sceAgcDriverRequestCaptureStop",
    also = "sceAgcDriverSetResourceUserData",
    also = "sceAgcDriverSetValidationErrorOutputFrequency",
    also = "sceAgcDriverTriggerCapture",
    also = "sceAgcDriverUnregisterAllResourcesForOwner",
    also = "sceAgcDriverUnregisterOwnerAndResources",
    also = "sceAgcDriverUnregisterResource"
)]
fn sceAgcDriverInitResourceRegistration() -> SceResult {
    Err(NO_DEBUGGER)
}
