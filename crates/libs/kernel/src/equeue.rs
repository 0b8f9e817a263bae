//! Event queues.

use std::sync::Arc;
use std::time::{Duration, Instant};

use setebos_abi::{BadAddress, Errno, GuestAddr, KernelResult, Out, Ptr, Str, export};
use setebos_kernel::files::{Fd, Whence};
use setebos_kernel::{Clock, EqueueHandle, Event, EventFlags, EventKey, EventQueue, Filter, Process, Thread, Timespec};

use crate::LIBRARY;
use crate::timeout::{self, Microseconds};

const ERROR_FLAG: u16 = 0x4000;
/// How often a file that is being watched is looked at.
const FILE_POLL: Duration = Duration::from_millis(2);

pub fn queue(process: &Process, handle: EqueueHandle) -> KernelResult<Arc<EventQueue>> {
    process.equeues().get(handle).ok_or(Errno::EBADF)
}

fn key(filter: Filter, id: i32) -> EventKey {
    EventKey(filter, id as u64)
}

#[export]
fn sceKernelCreateEqueue(process: &Process, out: Out<EqueueHandle>, name: Str) -> KernelResult {
    if name.is_null() || out.check().is_err() {
        return Err(Errno::EINVAL);
    }
    out.write(EqueueHandle(process.equeues().insert(EventQueue::new(&name.name(31)?)).into()))
}

#[export]
fn sceKernelDeleteEqueue(process: &Process, handle: EqueueHandle) -> KernelResult {
    process.equeues().remove(handle).map(|queue| queue.close()).ok_or(Errno::EBADF)
}

#[export]
fn sceKernelWaitEqueue(
    process: &Process,
    thread: &Thread,
    handle: EqueueHandle,
    events: Ptr<Event>,
    room: i32,
    count: Out<i32>,
    limit: Ptr<Microseconds>,
) -> KernelResult {
    let (queue, room) =
        (queue(process, handle)?, u64::try_from(room).ok().filter(|&room| room != 0).ok_or(Errno::EINVAL)?);
    events.host(room)?;
    count.write_optional(0)?;
    let ready = queue.wait(thread, room as usize, timeout::optional(limit)?)?;
    events.write_slice(&ready)?;
    count.write_optional(ready.len() as i32)
}

/// Declares the function that deletes a filter's registrations.
macro_rules! deleters {
    ($($name:ident $filter:ident)*) => {$(
        #[export]
        fn $name(process: &Process, handle: EqueueHandle, id: i32) -> KernelResult {
            queue(process, handle)?.delete(key(Filter::$filter, id))
        }
    )*};
}

deleters! {
    sceKernelDeleteUserEvent USER
    sceKernelDeleteTimerEvent TIMER
    sceKernelDeleteHRTimerEvent HR_TIMER
    sceKernelDeleteReadEvent READ
    sceKernelDeleteWriteEvent WRITE
    sceKernelDeleteFileEvent FILE
    sceKernelDeleteAmprEvent AMPR
    sceKernelDeleteAmprSystemEvent AMPR_SYSTEM
}

/// Once triggered, it stays ready.
#[export]
fn sceKernelAddUserEvent(process: &Process, handle: EqueueHandle, id: i32) -> KernelResult {
    queue(process, handle).map(|queue| queue.add(key(Filter::USER, id), EventFlags::LEVEL, GuestAddr::NULL))
}

#[export]
fn sceKernelAddUserEventEdge(process: &Process, handle: EqueueHandle, id: i32) -> KernelResult {
    queue(process, handle).map(|queue| queue.add(key(Filter::USER, id), EventFlags::CLEAR, GuestAddr::NULL))
}

#[export]
fn sceKernelTriggerUserEvent(process: &Process, handle: EqueueHandle, id: i32, user_data: GuestAddr) -> KernelResult {
    queue(process, handle)?
        .trigger(key(Filter::USER, id), |event| (event.user_data, event.data) = (user_data, user_data.0 as i64))
}

#[export]
fn sceKernelAddTimerEvent(
    process: &Process,
    handle: EqueueHandle,
    id: i32,
    period: Microseconds,
    user_data: GuestAddr,
) -> KernelResult {
    // The kernel's tick is the shortest period.
    let period = period.duration().max(Duration::from_micros(100));
    queue(process, handle)
        .map(|it| it.add_timer(key(Filter::TIMER, id), Instant::now() + period, Some(period), user_data))
}

#[export]
fn sceKernelAddHRTimerEvent(
    process: &Process,
    handle: EqueueHandle,
    id: i32,
    delay: Ptr<Timespec>,
    user_data: GuestAddr,
) -> KernelResult {
    let (queue, due) = (queue(process, handle)?, Clock::after(delay.read()?.duration()?).ok_or(Errno::EINVAL)?);
    queue.add_timer(key(Filter::HR_TIMER, id), due, None, user_data);
    Ok(())
}

#[export]
fn sceKernelAddAmprEvent(process: &Process, handle: EqueueHandle, id: i32, user_data: GuestAddr) -> KernelResult {
    queue(process, handle).map(|queue| queue.add(key(Filter::AMPR, id), EventFlags::CLEAR, user_data))
}

#[export]
fn sceKernelAddAmprSystemEvent(
    process: &Process,
    handle: EqueueHandle,
    id: i32,
    _watch: i32,
    user_data: GuestAddr,
) -> KernelResult {
    queue(process, handle).map(|queue| queue.add(key(Filter::AMPR_SYSTEM, id), EventFlags::CLEAR, user_data))
}

/// Ready while at least `least` bytes lie between the position and the end. Its data is how many do.
#[export]
fn sceKernelAddReadEvent(
    process: &Process,
    handle: EqueueHandle,
    fd: Fd,
    least: u64,
    user_data: GuestAddr,
) -> KernelResult {
    let file = Arc::downgrade(&process.files().get(fd)?);
    queue(process, handle)?.add_polled(key(Filter::READ, fd.0), FILE_POLL, user_data, move || {
        let file = file.upgrade().filter(|file| file.readiness().0)?;
        let left = file.seek(0, Whence::CURRENT).and_then(|position| Ok(file.stat()?.size.saturating_sub(position)));
        Some((left.unwrap_or(least.max(1)) as i64, 0)).filter(|&(left, _)| left as u64 >= least.max(1))
    });
    Ok(())
}

#[export]
fn sceKernelAddWriteEvent(
    process: &Process,
    handle: EqueueHandle,
    fd: Fd,
    _least: u64,
    user_data: GuestAddr,
) -> KernelResult {
    let file = Arc::downgrade(&process.files().get(fd)?);
    let ready = move || file.upgrade()?.readiness().1.then_some((0, 0));
    queue(process, handle).map(|queue| queue.add_polled(key(Filter::WRITE, fd.0), FILE_POLL, user_data, ready))
}

/// Reports `NOTE_WRITE` and `NOTE_EXTEND`.
#[export(partial = "deletion, renaming and changes of attributes are not reported")]
fn sceKernelAddFileEvent(
    process: &Process,
    handle: EqueueHandle,
    fd: Fd,
    watched: u32,
    user_data: GuestAddr,
) -> KernelResult {
    let file = process.files().get(fd)?;
    let (mut seen, file) = (file.stat()?, Arc::downgrade(&file));
    queue(process, handle)?.add_polled(key(Filter::FILE, fd.0), FILE_POLL, user_data, move || {
        let before = std::mem::replace(&mut seen, file.upgrade()?.stat().ok()?);
        let written = (seen.modified, seen.size) != (before.modified, before.size);
        Some((0, (u32::from(written) << 1 | u32::from(seen.size > before.size) << 2) & watched)).filter(|it| it.1 != 0)
    });
    Ok(())
}

#[export]
fn sceKernelGetEventId(event: Ptr<Event>) -> Result<u64, BadAddress> {
    Ok(event.read()?.ident)
}

#[export]
fn sceKernelGetEventFilter(event: Ptr<Event>) -> Result<Filter, BadAddress> {
    Ok(event.read()?.filter)
}

#[export]
fn sceKernelGetEventData(event: Ptr<Event>) -> Result<i64, BadAddress> {
    Ok(event.read()?.data)
}

#[export]
fn sceKernelGetEventFflags(event: Ptr<Event>) -> Result<u32, BadAddress> {
    Ok(event.read()?.filter_flags)
}

#[export]
fn sceKernelGetEventError(event: Ptr<Event>) -> Result<i64, BadAddress> {
    event.read().map(|event| if event.flags.0 & ERROR_FLAG == 0 { 0 } else { event.data })
}

#[export]
fn sceKernelGetEventUserData(event: Ptr<Event>) -> Result<GuestAddr, BadAddress> {
    Ok(event.read()?.user_data)
}
