//! `libSceAudioIn`. No microphone is connected, so a port gives silence, at its rate.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use setebos_abi::{Ptr, SceError, SceResult, export, word};
use setebos_kernel::{Handles, Thread, library_state};

const LIBRARY: &str = "libSceAudioIn";

const INVALID_HANDLE: SceError = SceError(0x8026_0101);
const INVALID_SIZE: SceError = SceError(0x8026_0102);
const INVALID_RATE: SceError = SceError(0x8026_0103);
const INVALID_POINTER: SceError = SceError(0x8026_0105);
const INVALID_PARAMETER: SceError = SceError(0x8026_0106);

const NO_DEVICE: u32 = 1;

word! {
    struct Handle(u32);
}

struct Port {
    frames: u32,
    frame_size: u32,
    period: Duration,
    /// When the last block was complete.
    last: Mutex<Instant>,
}

#[derive(Default)]
struct Ports(Handles<Port>);

library_state!(Ports);

#[export(also = "sceAudioInHqOpen", offline)]
fn sceAudioInOpen(
    all: &Ports,
    _user: i32,
    _kind: u32,
    _index: u32,
    frames: u32,
    rate: u32,
    format: u32,
) -> SceResult<Handle> {
    let frame_size = match (frames, rate, format) {
        (0 | 8193.., ..) => return Err(INVALID_SIZE),
        (_, ..8000 | 192_001.., _) => return Err(INVALID_RATE),
        (.., 0 | 1) => 2,
        (.., 2 | 0x11) => 4,
        (.., 0x12) => 8,
        _ => return Err(INVALID_PARAMETER),
    };
    let period = Duration::from_secs(frames.into()) / rate;
    Ok(Handle(all.0.insert(Port { frames, frame_size, period, last: Instant::now().into() })))
}

#[export(offline)]
fn sceAudioInClose(all: &Ports, port: Handle) -> SceResult {
    all.0.remove(port.0).map(drop).ok_or(INVALID_HANDLE)
}

#[export(offline)]
fn sceAudioInInput(all: &Ports, thread: &Thread, port: Handle, out: Ptr<u8>) -> SceResult<u32> {
    let port = all.0.get(port.0).ok_or(INVALID_HANDLE)?;
    out.bytes_mut((port.frames * port.frame_size).into()).map_err(|_| INVALID_POINTER)?.fill(0);
    thread.mark_background();
    let mut last = port.last.lock();
    *last = Instant::now().max(*last + port.period);
    std::thread::sleep(last.saturating_duration_since(Instant::now()));
    Ok(port.frames)
}

#[export(offline)]
fn sceAudioInGetSilentState(all: &Ports, port: Handle) -> SceResult<u32> {
    all.0.get(port.0).map(|_| NO_DEVICE).ok_or(INVALID_HANDLE)
}
