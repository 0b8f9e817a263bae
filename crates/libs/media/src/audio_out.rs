//! `libSceAudioOut`: ports that take one block of samples at a time, and keep a title's time by blocking.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use parking_lot::Mutex;
use setebos_abi::{Ambient, Ptr, SceError, SceResult, assert_size, export, word};
use setebos_kernel::{Process, Thread};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::mixer;
use crate::port::{FULL_VOLUME, Format, Kind, Port};

const LIBRARY: &str = "libSceAudioOut";

const INVALID_PORT: SceError = SceError(0x8026_0003);
const INVALID_POINTER: SceError = SceError(0x8026_0004);
const PORT_FULL: SceError = SceError(0x8026_0005);
const INVALID_SIZE: SceError = SceError(0x8026_0006);
const INVALID_FORMAT: SceError = SceError(0x8026_0007);
const INVALID_SAMPLE_FREQ: SceError = SceError(0x8026_0008);
const INVALID_VOLUME: SceError = SceError(0x8026_0009);
const INVALID_PORT_TYPE: SceError = SceError(0x8026_000a);
const ALREADY_INIT: SceError = SceError(0x8026_000e);
const NOT_INIT: SceError = SceError(0x8026_000f);
const INVALID_MIXLEVEL: SceError = SceError(0x8026_0014);

const MAX_PORTS: i32 = 32;
// The PlayStation 4 takes only 48 kHz, and multiples of 256 frames up to 2,048. This console's limits are unknown.
const BLOCK_FRAMES: RangeInclusive<u32> = 1..=8192;
const RATES: RangeInclusive<u32> = 8_000..=192_000;

word! {
    struct Handle(i32);
}

/// `None` until the library is initialised.
static PORTS: Mutex<Option<BTreeMap<Handle, Port>>> = Mutex::new(None);

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Output {
    handle: Handle,
    padding: u32,
    block: Ptr<u8>,
}

#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct PortState {
    output: u16,
    channels: u8,
    padding: u8,
    volume: i16,
    reroutes: u16,
    flags: u64,
    reserved: [u64; 2],
}

assert_size!(Output, 16);
assert_size!(PortState, 32);

impl Handle {
    fn with<T>(self, work: impl FnOnce(&mut Port) -> SceResult<T>) -> SceResult<T> {
        work(PORTS.lock().as_mut().ok_or(NOT_INIT)?.get_mut(&self).ok_or(INVALID_PORT)?)
    }
}

#[export]
fn sceAudioOutInit() -> SceResult {
    match &mut *PORTS.lock() {
        Some(_) => Err(ALREADY_INIT),
        ports => {
            *ports = Some(BTreeMap::new());
            Ok(())
        }
    }
}

/// The low byte of `parameters` is the format.
#[export]
fn sceAudioOutOpen(_user: i32, kind: i32, _index: i32, frames: u32, rate: u32, parameters: u32) -> SceResult<Handle> {
    let mut ports = PORTS.lock();
    let ports = ports.as_mut().ok_or(NOT_INIT)?;
    let kind = Kind::from_number(kind).ok_or(INVALID_PORT_TYPE)?;
    let format = Format::from_number(parameters as u8).ok_or(INVALID_FORMAT)?;
    if !BLOCK_FRAMES.contains(&frames) {
        return Err(INVALID_SIZE);
    }
    if !RATES.contains(&rate) {
        return Err(INVALID_SAMPLE_FREQ);
    }
    let handle = (1..=MAX_PORTS).map(Handle).find(|handle| !ports.contains_key(handle)).ok_or(PORT_FULL)?;
    ports.insert(handle, Port::new(kind, format, frames, rate));
    Ok(handle)
}

#[export]
fn sceAudioOutClose(handle: Handle) -> SceResult {
    PORTS.lock().as_mut().ok_or(NOT_INIT)?.remove(&handle).map(drop).ok_or(INVALID_PORT)
}

/// Returns the block's length. With no block, it waits until the port has played everything.
#[export]
fn sceAudioOutOutput(handle: Handle, block: Ptr<u8>) -> SceResult<u32> {
    output(&[Output { handle, padding: 0, block }])
}

/// Outputs to several ports in step. Nothing is played unless all are valid.
#[export]
fn sceAudioOutOutputs(outputs: Ptr<Output>, count: u32) -> SceResult<u32> {
    if !(1..=MAX_PORTS as u32).contains(&count) {
        return Err(PORT_FULL);
    }
    output(&outputs.iter(count.into()).map_err(|_| INVALID_POINTER)?.collect::<Vec<_>>())
}

fn output(outputs: &[Output]) -> SceResult<u32> {
    Thread::get().mark_background();
    let frames = outputs[0].handle.with(|port| Ok(port.frames))?;
    for Output { handle, block, .. } in outputs {
        let voice = handle.with(|port| if port.frames == frames { Ok(port.voice) } else { Err(INVALID_SIZE) })?;
        if block.is_null() { mixer().drain(voice) } else { mixer().wait_for_room(voice) }
    }
    for Output { handle, block, .. } in outputs.iter().filter(|output| !output.block.is_null()) {
        handle.with(|port| {
            port.last_output = Process::get().clock().process_time().as_micros() as u64;
            port.output(*block).map_err(|_| INVALID_POINTER)
        })?;
    }
    Ok(if outputs.iter().all(|output| output.block.is_null()) { 0 } else { frames })
}

/// Sets the volume of each channel whose bit is set.
#[export]
fn sceAudioOutSetVolume(handle: Handle, channels: u32, volumes: Ptr<i32>) -> SceResult {
    handle.with(|port| {
        let mut changed = port.volumes;
        for channel in (0..changed.len()).filter(|channel| channels >> channel & 1 != 0) {
            changed[channel] = volumes.at(channel as u64).read().map_err(|_| INVALID_POINTER)?;
        }
        if changed.iter().any(|volume| !(0..=FULL_VOLUME).contains(volume)) {
            return Err(INVALID_VOLUME);
        }
        port.volumes = changed;
        Ok(())
    })
}

#[export]
fn sceAudioOutSetMixLevelPadSpk(handle: Handle, level: i32) -> SceResult {
    handle.with(|port| match level {
        _ if port.kind != Kind::PadSpeaker => Err(INVALID_PORT_TYPE),
        0..=FULL_VOLUME => {
            port.mix_level = level;
            Ok(())
        }
        _ => Err(INVALID_MIXLEVEL),
    })
}

#[export]
fn sceAudioOutGetPortState(handle: Handle, out: Ptr<PortState>) -> SceResult {
    let (output, channels, volume) = handle.with(|port| Ok(port.kind.state(port.format.channels)))?;
    out.write(PortState { output, channels, volume, ..PortState::default() }).map_err(|_| INVALID_POINTER)
}

#[export]
fn sceAudioOutGetLastOutputTime(handle: Handle, out: Ptr<u64>) -> SceResult {
    out.write(handle.with(|port| Ok(port.last_output))?).map_err(|_| INVALID_POINTER)
}
