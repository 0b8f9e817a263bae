//! `libSceZlib`, which on a console queues blocks for a decompressor. Ours has finished each when the call returns.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use flate2::{Decompress, FlushDecompress, Status};
use setebos_abi::{Ptr, SceError, SceResult, export, word};
use setebos_kernel::{Monitor, Thread, Wait};

const LIBRARY: &str = "libSceZlib";

const NOT_FOUND: SceError = SceError(0x8112_0002);
const INVALID: SceError = SceError(0x8112_0016);
const NO_SPACE: SceError = SceError(0x8112_001c);
const TIMED_OUT: SceError = SceError(0x8112_0027);
const NOT_INITIALIZED: SceError = SceError(0x8112_0032);
const ALREADY_INITIALIZED: SceError = SceError(0x8112_0033);
const FATAL: SceError = SceError(0x8112_00ff);

/// A block inflates to at most this many bytes.
const MAX_BLOCK: u32 = 64 << 10;
/// How many requests are remembered.
const MAX_RESULTS: usize = 1 << 16;

word! {
    struct Request(u64);
}

#[derive(Default)]
struct Queue {
    issued: u64,
    /// Those that nobody has waited for.
    done: VecDeque<Request>,
    /// Each one's size, and its status.
    results: BTreeMap<Request, [u32; 2]>,
}

static QUEUE: Monitor<Option<Queue>> = Monitor::new(None);

#[export]
fn sceZlibInitialize(_memory: u64, _size: u32) -> SceResult {
    QUEUE.update(|queue| queue.is_none().then(|| *queue = Some(Queue::default())).ok_or(ALREADY_INITIALIZED))
}

#[export]
fn sceZlibFinalize() -> SceResult {
    QUEUE.update(|queue| queue.take().map(drop).ok_or(NOT_INITIALIZED))
}

#[export]
fn sceZlibInflate(source: Ptr<u8>, size: u32, target: Ptr<u8>, room: u32, out: Ptr<Request>) -> SceResult {
    QUEUE.read(|queue| queue.as_ref().map(drop).ok_or(NOT_INITIALIZED))?;
    let (Ok(source @ [_, ..]), Ok(target), 1..=MAX_BLOCK, Ok(_)) =
        (source.bytes(size.into()), target.bytes_mut(room.into()), room, out.host(1))
    else {
        return Err(INVALID);
    };
    let mut inflater = Decompress::new(true);
    let status = match inflater.decompress(source, target, FlushDecompress::Finish) {
        Ok(Status::StreamEnd) => 0,
        Ok(_) if inflater.total_out() == u64::from(room) => NO_SPACE.0,
        _ => FATAL.0,
    };
    let request = QUEUE.update(|queue| {
        let queue = queue.as_mut().ok_or(NOT_INITIALIZED)?;
        if queue.results.len() == MAX_RESULTS {
            let oldest = queue.results.pop_first().map(|(request, _)| request);
            queue.done.pop_front_if(|request| Some(*request) == oldest);
        }
        queue.issued += 1;
        queue.results.insert(Request(queue.issued), [inflater.total_out() as u32, status]);
        Ok::<_, SceError>(Request(queue.issued))
    })?;
    // A thread that is waiting must not hear of the request before the caller knows its number.
    out.write(request).map_err(|_| INVALID)?;
    QUEUE.update(|queue| queue.iter_mut().for_each(|queue| queue.done.push_back(request)));
    Ok(())
}

#[export]
fn sceZlibWaitForDone(thread: &Thread, out: Ptr<Request>, microseconds: Ptr<u32>) -> SceResult {
    let patience = out.host(1).and(microseconds.read_optional()).map_err(|_| INVALID)?;
    let wait =
        Wait::new("an inflated block").lasting(patience.map_or(Duration::MAX, |it| Duration::from_micros(it.into())));
    let next =
        |queue: &mut Option<Queue>| queue.as_mut().map_or(Some(Err(NOT_INITIALIZED)), |it| it.done.pop_front().map(Ok));
    out.write(QUEUE.wait(thread, &wait, next).map_err(|_| TIMED_OUT)??).map_err(|_| INVALID)
}

#[export]
fn sceZlibGetResult(request: Request, size: Ptr<u32>, status: Ptr<u32>) -> SceResult {
    let result =
        QUEUE.read(|queue| queue.as_ref().ok_or(NOT_INITIALIZED)?.results.get(&request).copied().ok_or(NOT_FOUND))?;
    size.write(result[0]).and(status.write(result[1])).map_err(|_| INVALID)
}
