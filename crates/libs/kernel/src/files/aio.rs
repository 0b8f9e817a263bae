//! Asynchronous reads and writes.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use setebos_abi::{Ambient, Errno, GuestAddr, KernelResult, Out, Ptr, SceError, assert_size, export, word};
use setebos_kernel::files::{Fd, File};
use setebos_kernel::{Monitor, Process, Thread, Wait, library_state};
use setebos_memory::Access;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::LIBRARY;
use crate::timeout::{self, Microseconds};
use crate::worker::Workers;

const MOST_AT_ONCE: u64 = 128;
const WAIT_FOR_ALL: u32 = 1;
const WAIT_FOR_ANY: u32 = 2;

const SUBMITTED: i32 = 1;
const PROCESSING: i32 = 2;
const COMPLETED: i32 = 3;
const ABORTED: i32 = 4;

word! {
    /// Names a batch of requests.
    struct BatchId(i32);
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Request {
    offset: i64,
    size: u64,
    bytes: Ptr<u8>,
    /// A 64-bit count or error, and then a 32-bit state.
    result: GuestAddr,
    fd: Fd,
    padding: u32,
}

assert_size!(Request, 40);

#[derive(Default)]
struct Batches {
    issued: i32,
    states: FxHashMap<BatchId, i32>,
    /// The requests of the batches that have not begun.
    waiting: FxHashMap<BatchId, Vec<Request>>,
}

struct Aio {
    batches: Monitor<Batches>,
    workers: Workers,
}

library_state!(Aio, |_| Aio { batches: Monitor::default(), workers: Workers::new("aio", 4) });

impl Batches {
    fn state(&self, id: BatchId) -> KernelResult<i32> {
        self.states.get(&id).copied().ok_or(Errno::ESRCH)
    }

    /// Moves a batch on if it has not begun, and returns its requests.
    fn take(&mut self, id: BatchId, next: i32) -> Option<Vec<Request>> {
        self.waiting.remove(&id).inspect(|_| _ = self.states.insert(id, next))
    }

    /// Aborts a batch if it has not begun, and returns its state.
    fn cancel(&mut self, id: BatchId) -> KernelResult<i32> {
        self.take(id, ABORTED).iter().flatten().for_each(|request| request.finish(Err(Errno::ECANCELED)));
        self.state(id)
    }
}

impl Request {
    /// The state goes last, since a title may be polling it.
    fn report(&self, value: i64, state: i32) -> KernelResult {
        let memory = Process::get().memory();
        memory.write(self.result, value.as_bytes())?;
        Ok(memory.write(self.result + 8, state.as_bytes())?)
    }

    fn finish(&self, outcome: KernelResult<usize>) {
        // A title that has unmapped the place for the result cannot be told it.
        let _ = match outcome {
            Ok(count) => self.report(count as i64, COMPLETED),
            Err(errno) => self.report((SceError::from(errno).0 as i32).into(), ABORTED),
        };
    }

    fn run(&self, file: &dyn File, access: Access) -> KernelResult<usize> {
        let offset = Some(u64::try_from(self.offset).map_err(|_| Errno::EINVAL)?);
        Process::get().memory().prepare(self.bytes.addr(), self.size, access)?;
        match access {
            Access::Write => file.read(self.bytes.bytes_mut(self.size)?, offset),
            _ => file.write(self.bytes.bytes(self.size)?, offset),
        }
    }
}

impl Aio {
    /// `access` is what the requests do to memory.
    fn submit(&self, requests: Vec<Request>, access: Access) -> KernelResult<BatchId> {
        requests.iter().try_for_each(|request| request.report(0, SUBMITTED))?;
        // The title may close a descriptor as soon as this returns.
        let files: Vec<KernelResult<Arc<dyn File>>> =
            requests.iter().map(|it| Process::get().files().get(it.fd)).collect();
        let id = self.batches.update(|batches| {
            batches.issued = batches.issued % i32::MAX + 1;
            batches.states.insert(BatchId(batches.issued), SUBMITTED);
            batches.waiting.insert(BatchId(batches.issued), requests);
            BatchId(batches.issued)
        });
        self.workers.submit(move || {
            let batches = &Self::get().batches;
            let Some(requests) = batches.update(|batches| batches.take(id, PROCESSING)) else { return };
            for (request, file) in requests.iter().zip(files) {
                request.finish(file.and_then(|file| request.run(&*file, access)));
            }
            batches.update(|batches| batches.states.insert(id, COMPLETED));
        })?;
        Ok(id)
    }

    /// Submits requests in batches of `each`.
    fn submit_all(
        &self,
        requests: Ptr<Request>,
        count: i32,
        each: u64,
        ids: Ptr<BatchId>,
        access: Access,
    ) -> KernelResult {
        let requests = list(requests, count)?;
        ids.host(1)?;
        let mut batches = (0..).zip(requests.chunks(each as usize));
        batches.try_for_each(|(index, batch)| Ok(ids.at(index).write(self.submit(batch.to_vec(), access)?)?))
    }

    /// Does something to each of some batches, and writes what came of it: a number, or an error code.
    fn each(
        &self,
        ids: Ptr<BatchId>,
        count: i32,
        out: Ptr<i32>,
        step: fn(&mut Batches, BatchId) -> KernelResult<i32>,
    ) -> KernelResult {
        let result =
            |id| self.batches.update(|batches| step(batches, id)).unwrap_or_else(|it| SceError::from(it).0 as i32);
        out.host(1)?;
        Ok(out.write_slice(&list(ids, count)?.into_iter().map(result).collect::<Vec<_>>())?)
    }

    fn wait(&self, thread: &Thread, ids: Vec<BatchId>, mode: u32, limit: Ptr<Microseconds>) -> KernelResult {
        let needed = if mode == WAIT_FOR_ANY { 1 } else { ids.len() };
        let over = move |batches: &mut Batches| {
            let over = ids.iter().filter(|&&id| !matches!(batches.state(id), Ok(SUBMITTED | PROCESSING)));
            (over.count() >= needed).then_some(())
        };
        // A limit of zero is no limit.
        let limit = if limit.read_optional()? == Some(Microseconds(0)) { Ptr::NULL } else { limit };
        timeout::counting_down(limit, |deadline| {
            self.batches.wait(thread, &Wait::new("file requests").until(deadline), over)
        })
    }
}

fn list<T: setebos_abi::Plain>(items: Ptr<T>, count: i32) -> KernelResult<Vec<T>> {
    let count = u64::try_from(count).ok().filter(|count| (1..=MOST_AT_ONCE).contains(count)).ok_or(Errno::EINVAL)?;
    Ok(items.iter(count)?.collect())
}

fn delete(batches: &mut Batches, id: BatchId) -> KernelResult<i32> {
    match batches.state(id)? {
        SUBMITTED | PROCESSING => Err(Errno::EBUSY),
        _ => batches.states.remove(&id).map(|_| 0).ok_or(Errno::ESRCH),
    }
}

/// For each of three priorities: a window, a limit on delay, and whether and how to split requests.
#[export]
fn sceKernelAioInitializeParam(out: Out<[[u32; 5]; 3]>) -> KernelResult {
    out.write([[32, 32, 1, 1 << 20, 1 << 20]; 3])
}

/// The parameters tune the console's disk scheduler. The host has its own.
#[export]
fn sceKernelAioInitializeImpl(parameters: Ptr<u8>, size: u32) -> KernelResult {
    Ok(parameters.bytes(size.into()).map(drop)?)
}

#[export]
fn sceKernelAioSubmitReadCommands(
    aio: &Aio,
    requests: Ptr<Request>,
    count: i32,
    _priority: i32,
    id: Ptr<BatchId>,
) -> KernelResult {
    aio.submit_all(requests, count, MOST_AT_ONCE, id, Access::Write)
}

#[export]
fn sceKernelAioSubmitWriteCommands(
    aio: &Aio,
    requests: Ptr<Request>,
    count: i32,
    _priority: i32,
    id: Ptr<BatchId>,
) -> KernelResult {
    aio.submit_all(requests, count, MOST_AT_ONCE, id, Access::Read)
}

#[export]
fn sceKernelAioSubmitReadCommandsMultiple(
    aio: &Aio,
    requests: Ptr<Request>,
    count: i32,
    _priority: i32,
    ids: Ptr<BatchId>,
) -> KernelResult {
    aio.submit_all(requests, count, 1, ids, Access::Write)
}

#[export]
fn sceKernelAioSubmitWriteCommandsMultiple(
    aio: &Aio,
    requests: Ptr<Request>,
    count: i32,
    _priority: i32,
    ids: Ptr<BatchId>,
) -> KernelResult {
    aio.submit_all(requests, count, 1, ids, Access::Read)
}

#[export]
fn sceKernelAioPollRequest(aio: &Aio, id: BatchId, state: Out<i32>) -> KernelResult {
    state.write(aio.batches.read(|batches| batches.state(id))?)
}

#[export]
fn sceKernelAioPollRequests(aio: &Aio, ids: Ptr<BatchId>, count: i32, states: Ptr<i32>) -> KernelResult {
    aio.each(ids, count, states, |batches, id| batches.state(id))
}

#[export]
fn sceKernelAioWaitRequest(
    aio: &Aio,
    thread: &Thread,
    id: BatchId,
    state: Out<i32>,
    limit: Ptr<Microseconds>,
) -> KernelResult {
    let waited = aio.wait(thread, vec![id], WAIT_FOR_ALL, limit);
    sceKernelAioPollRequest(aio, id, state).and(waited)
}

#[export]
fn sceKernelAioWaitRequests(
    aio: &Aio,
    thread: &Thread,
    ids: Ptr<BatchId>,
    count: i32,
    states: Ptr<i32>,
    mode: u32,
    limit: Ptr<Microseconds>,
) -> KernelResult {
    let waited = aio.wait(thread, list(ids, count)?, mode, limit);
    sceKernelAioPollRequests(aio, ids, count, states).and(waited)
}

/// A batch that has begun runs to its end.
#[export]
fn sceKernelAioCancelRequest(aio: &Aio, id: BatchId, state: Out<i32>) -> KernelResult {
    state.write(aio.batches.update(|batches| batches.cancel(id))?)
}

#[export]
fn sceKernelAioCancelRequests(aio: &Aio, ids: Ptr<BatchId>, count: i32, states: Ptr<i32>) -> KernelResult {
    aio.each(ids, count, states, Batches::cancel)
}

#[export]
fn sceKernelAioDeleteRequest(aio: &Aio, id: BatchId, result: Out<i32>) -> KernelResult {
    result.write(aio.batches.update(|batches| delete(batches, id)).unwrap_or_else(|it| SceError::from(it).0 as i32))
}

#[export]
fn sceKernelAioDeleteRequests(aio: &Aio, ids: Ptr<BatchId>, count: i32, results: Ptr<i32>) -> KernelResult {
    aio.each(ids, count, results, delete)
}
