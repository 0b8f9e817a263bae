//! `libSceAjm`, which on a console gives batches of decoding jobs to a coprocessor. Ours does each batch as it starts.

mod instance;
mod job;

use parking_lot::Mutex;
use setebos_abi::{Ptr, SceError, SceResult, Str, export, word};
use setebos_kernel::{Handles, Process, library_state};
use setebos_media::compressed::Atrac9;

use self::instance::Instance;
use self::job::Batch;

const LIBRARY: &str = "libSceAjm";

const INVALID_CONTEXT: SceError = SceError(0x8093_0002);
const INVALID_INSTANCE: SceError = SceError(0x8093_0003);
const INVALID_BATCH: SceError = SceError(0x8093_0004);
const INVALID_PARAMETER: SceError = SceError(0x8093_0005);
const CODEC_NOT_SUPPORTED: SceError = SceError(0x8093_0008);
const MALFORMED_BATCH: SceError = SceError(0x8093_0011);
const JOB_CREATION: SceError = SceError(0x8093_0012);

word! {
    /// A context, an instance or a batch.
    struct Id(u32);
}

#[derive(Default)]
struct Ajm {
    /// How many batches each has done.
    contexts: Handles<Mutex<u32>>,
    instances: Handles<Mutex<Instance>>,
}

library_state!(Ajm);

/// An error's code, and the job that caused it.
type Failure = Ptr<[u64; 4]>;

fn report(out: Failure, result: Result<(), Ptr<u8>>) -> SceResult {
    let failure = result.map_or_else(|job| [MALFORMED_BATCH.0.into(), job.addr().0, 0, 0], |()| [0; 4]);
    if !out.is_null() {
        out.write(failure).map_err(|_| INVALID_PARAMETER)?;
    }
    result.map_err(|_| MALFORMED_BATCH)
}

#[export]
fn sceAjmInitialize(all: &Ajm, _revision: u64, out: Ptr<Id>) -> SceResult {
    out.write(Id(all.contexts.insert(Mutex::new(0)))).map_err(|_| INVALID_PARAMETER)
}

#[export]
fn sceAjmFinalize(all: &Ajm, context: Id) -> SceResult {
    all.contexts.remove(context.0).map(drop).ok_or(INVALID_CONTEXT)
}

/// Titles register codecs that they may never use, so one that we lack fails only when an instance is made.
#[export(also = "sceAjmModuleUnregister", also = "sceAjmMemoryRegister", also = "sceAjmMemoryUnregister")]
fn sceAjmModuleRegister(all: &Ajm, context: Id) -> SceResult {
    all.contexts.get(context.0).map(drop).ok_or(INVALID_CONTEXT)
}

#[export]
fn sceAjmInstanceCreate(process: &Process, all: &Ajm, context: Id, codec: u32, flags: u64, out: Ptr<Id>) -> SceResult {
    sceAjmModuleRegister(all, context)?;
    let instance = Instance::new(codec, flags)
        .inspect_err(|_| process.warn("an unknown sound codec", format_args!("number {codec}")))?;
    out.write(Id(all.instances.insert(Mutex::new(instance)))).map_err(|_| INVALID_PARAMETER)
}

#[export]
fn sceAjmInstanceDestroy(all: &Ajm, _context: Id, instance: Id) -> SceResult {
    all.instances.remove(instance.0).map(drop).ok_or(INVALID_INSTANCE)
}

#[export]
fn sceAjmBatchStart(
    all: &Ajm,
    context: Id,
    batch: Ptr<Batch>,
    _priority: i32,
    failure: Failure,
    out: Ptr<Id>,
) -> SceResult {
    let done = all.contexts.get(context.0).ok_or(INVALID_CONTEXT)?;
    report(failure, batch.read().map_err(|_| INVALID_PARAMETER)?.run(all))?;
    let mut done = done.lock();
    *done = done.wrapping_add(1).max(1);
    out.write(Id(*done)).map_err(|_| INVALID_PARAMETER)
}

#[export]
fn sceAjmBatchWait(all: &Ajm, context: Id, batch: Id, _milliseconds: u32, failure: Failure) -> SceResult {
    sceAjmBatchCancel(all, context, batch).and_then(|()| report(failure, Ok(())))
}

/// It is always too late.
#[export]
fn sceAjmBatchCancel(all: &Ajm, context: Id, batch: Id) -> SceResult {
    let done = *all.contexts.get(context.0).ok_or(INVALID_CONTEXT)?.lock();
    if (1..=done).contains(&batch.0) { Ok(()) } else { Err(INVALID_BATCH) }
}

#[export]
fn sceAjmBatchErrorDump(process: &Process, _batch: Ptr<Batch>, failure: Failure) -> SceResult {
    let [code, job, ..] = failure.read().map_err(|_| INVALID_PARAMETER)?;
    process.warn("a batch of sound jobs failed", format_args!("error {:#x}, in the job at {job:#x}", code as u32));
    Ok(())
}

#[export]
fn sceAjmStrError(process: &Process, code: u32) -> Str {
    static TEXTS: Mutex<std::collections::BTreeMap<u8, Str>> = Mutex::new(std::collections::BTreeMap::new());
    let make = || process.heap().copy_text(format!("AJM error {}", code as u8).as_bytes()).unwrap_or_default();
    *TEXTS.lock().entry(code as u8).or_insert_with(make)
}

/// The channels, the rate, the samples in a frame and in a superframe, and a superframe's bytes.
#[export]
fn sceAjmDecAt9ParseConfigData(configuration: Ptr<[u8; 4]>, out: Ptr<[u32; 5]>) -> SceResult {
    let it @ Atrac9 { frame, frames, .. } =
        configuration.read().ok().and_then(Atrac9::parse).ok_or(INVALID_PARAMETER)?;
    let facts = [frame.channels, frame.rate as usize, frame.length, frame.length * frames, it.superframe_size()];
    out.write(facts.map(|it| it as u32)).map_err(|_| INVALID_PARAMETER)
}
