//! Creating, ending and naming threads.

use setebos_abi::{Errno, GuestFn, KernelResult, Out, Ptr, Str, export};
use setebos_kernel::thread::{ThreadHandle, ThreadId};
use setebos_kernel::{ClockId, Process, Thread, Timespec, call_guest};

use super::attributes::Attr;
use crate::object::Slot;
use crate::{LIBRARY, timeout};

/// A thread's name fits in 32 bytes.
const LONGEST_NAME: u64 = 31;
const CANCEL_ASYNCHRONOUS: i32 = 2;

#[export(also = "pthread_create_name_np")]
fn scePthreadCreate(
    process: &Process,
    creator: &Thread,
    out: Out<ThreadHandle>,
    attr: Slot<Attr>,
    entry: GuestFn,
    argument: u64,
    name: Str,
) -> KernelResult {
    if entry.is_null() || out.check().is_err() {
        return Err(Errno::EINVAL);
    }
    let attributes = attr.read_or_default()?.resolve(creator);
    let prepared = process.threads().prepare(attributes, &name.name(LONGEST_NAME)?, None)?;
    // The new thread may read its own handle from there at once.
    out.write(prepared.thread().handle())?;
    prepared.start(move || call_guest(entry, &[argument]))
}

#[export]
fn pthread_create(
    process: &Process,
    creator: &Thread,
    out: Out<ThreadHandle>,
    attr: Slot<Attr>,
    entry: GuestFn,
    argument: u64,
) -> KernelResult {
    scePthreadCreate(process, creator, out, attr, entry, argument, Str::default())
}

#[export(also = "pthread_exit")]
fn scePthreadExit(thread: &Thread, result: u64) -> ! {
    thread.exit(result)
}

#[export(also = "pthread_join")]
fn scePthreadJoin(process: &Process, caller: &Thread, thread: ThreadHandle, result: Out<u64>) -> KernelResult {
    result.write_optional(process.threads().get(thread)?.join(caller, None)?)
}

#[export]
fn pthread_timedjoin_np(
    process: &Process,
    caller: &Thread,
    thread: ThreadHandle,
    result: Out<u64>,
    time: Ptr<Timespec>,
) -> KernelResult {
    result.write_optional(process.threads().get(thread)?.join(caller, timeout::absolute(ClockId::REALTIME, time)?)?)
}

#[export(also = "pthread_detach")]
fn scePthreadDetach(process: &Process, thread: ThreadHandle) -> KernelResult {
    process.threads().get(thread)?.detach()
}

#[export(also = "pthread_self")]
fn scePthreadSelf(thread: &Thread) -> ThreadHandle {
    thread.handle()
}

#[export(also = "pthread_equal")]
fn scePthreadEqual(first: ThreadHandle, second: ThreadHandle) -> bool {
    first == second
}

#[export(also = "pthread_getthreadid_np")]
fn scePthreadGetthreadid(thread: &Thread) -> ThreadId {
    thread.id()
}

#[export(also = "pthread_getname_np")]
fn scePthreadGetname(process: &Process, thread: ThreadHandle, name: Ptr<u8>) -> KernelResult {
    Ok(name.write_text(process.threads().get(thread)?.name().as_bytes(), LONGEST_NAME + 1)?)
}

#[export(also = "pthread_rename_np", also = "pthread_set_name_np", also = "scePthreadSetName")]
fn scePthreadRename(process: &Process, thread: ThreadHandle, name: Str) -> KernelResult {
    process.threads().get(thread)?.rename(name.name(LONGEST_NAME)?);
    Ok(())
}

#[export(also = "pthread_cancel")]
fn scePthreadCancel(process: &Process, thread: ThreadHandle) -> KernelResult {
    process.threads().get(thread)?.cancel();
    Ok(())
}

#[export(also = "pthread_setcancelstate")]
fn scePthreadSetcancelstate(thread: &Thread, state: i32, old: Out<i32>) -> KernelResult {
    match state {
        0 | 1 => old.write_optional(thread.disable_cancellation(state == 1).into()),
        _ => Err(Errno::EINVAL),
    }
}

#[export(also = "pthread_setcanceltype")]
fn scePthreadSetcanceltype(thread: &Thread, kind: i32, old: Out<i32>) -> KernelResult {
    match kind {
        0 | CANCEL_ASYNCHRONOUS => {
            old.write_optional(i32::from(thread.cancel_asynchronously(kind != 0)) * CANCEL_ASYNCHRONOUS)
        }
        _ => Err(Errno::EINVAL),
    }
}

#[export(also = "pthread_testcancel")]
fn scePthreadTestcancel(thread: &Thread) {
    thread.test_cancel();
}

#[export(also = "pthread_cleanup_push")]
fn __pthread_cleanup_push_imp(thread: &Thread, handler: GuestFn, argument: u64) {
    thread.push_cleanup(handler, argument);
}

#[export(also = "pthread_cleanup_pop")]
fn __pthread_cleanup_pop_imp(thread: &Thread, run: i32) {
    thread.pop_cleanup(run != 0);
}
