//! Runtimes and their threads.

use setebos_abi::{GuestAddr, GuestFn, Out, Ptr, SceResult, Str, export};
use setebos_kernel::thread::{Attributes, ThreadHandle};
use setebos_kernel::{Process, Thread, call_guest};

use super::{BUSY, Kind, LIBRARY, NULL, PERMISSION, RANGE, RUNTIME, STATE, translate};

const THREAD: Kind = Kind(b"ulthread");
const SMALLEST_CONTEXT: u64 = 512;

#[export(partial = "all its threads run at once, however few workers it has")]
fn _sceUltUlthreadRuntimeCreate(runtime: GuestAddr, _name: Str, threads: u32, workers: u32) -> SceResult {
    if threads == 0 || workers == 0 { Err(RANGE) } else { RUNTIME.create(runtime, [0; 4]) }
}

#[export]
fn sceUltUlthreadRuntimeDestroy(runtime: GuestAddr) -> SceResult {
    RUNTIME.destroy(runtime)
}

/// It runs on its context. One without a context gets a stack of the usual size, as a worker has.
#[export]
fn _sceUltUlthreadCreate(
    process: &Process,
    object: GuestAddr,
    name: Str,
    entry: GuestFn,
    argument: u64,
    context: GuestAddr,
    context_size: u64,
    runtime: GuestAddr,
) -> SceResult {
    RUNTIME.body(runtime)?;
    let attributes = match (entry.is_null(), context.is_null()) {
        (true, _) => return Err(NULL),
        (_, true) => Attributes::default(),
        _ if context_size < SMALLEST_CONTEXT => return Err(RANGE),
        _ => Attributes { stack_address: context, stack_size: context_size, ..Attributes::default() },
    };
    let name = name.name(31)?;
    THREAD.create(object, [0; 4])?;
    let prepared = process.threads().prepare(attributes, &name, None).map_err(translate)?;
    THREAD.body(object)?.cast().write(prepared.thread().handle())?;
    own_object(prepared.thread()).write(object)?;
    prepared.start(move || call_guest(entry, &[argument])).map_err(translate)
}

/// The word of a thread's own object that points to its `SceUltUlthread`.
fn own_object(thread: &Thread) -> Ptr<GuestAddr> {
    Ptr::new(thread.handle().0 + 8)
}

fn thread_of(process: &Process, object: GuestAddr) -> SceResult<std::sync::Arc<Thread>> {
    process.threads().get(THREAD.body(object)?.cast::<ThreadHandle>().read()?).map_err(|_| STATE)
}

#[export]
fn sceUltUlthreadJoin(process: &Process, caller: &Thread, object: GuestAddr, status: Out<i32>) -> SceResult {
    let result = thread_of(process, object)?.join(caller, None).map_err(translate)?;
    THREAD.destroy(object)?;
    Ok(status.write_optional(result as i32)?)
}

#[export]
fn sceUltUlthreadTryJoin(process: &Process, caller: &Thread, object: GuestAddr, status: Out<i32>) -> SceResult {
    if thread_of(process, object)?.has_ended() {
        sceUltUlthreadJoin(process, caller, object, status)
    } else {
        Err(BUSY)
    }
}

fn current(thread: &Thread) -> SceResult<GuestAddr> {
    Some(own_object(thread).read()?).filter(|object| !object.is_null()).ok_or(PERMISSION)
}

#[export]
fn sceUltUlthreadGetSelf(thread: &Thread, out: Ptr<GuestAddr>) -> SceResult {
    out.write(current(thread)?).map_err(|_| NULL)
}

#[export]
fn sceUltUlthreadYield(thread: &Thread) -> SceResult {
    current(thread).map(|_| std::thread::yield_now())
}

#[export]
fn sceUltUlthreadExit(thread: &Thread, status: i32) -> SceResult {
    current(thread)?;
    thread.exit(status as u64)
}
