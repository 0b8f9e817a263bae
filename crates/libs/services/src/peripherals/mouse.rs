//! `libSceMouse`. The host's mice are one, the first of the console's two.

use parking_lot::Mutex;
use setebos_abi::{GuestAddr, Ptr, SceError, SceResult, assert_size, export, word};
use setebos_kernel::Process;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::{BACKLOG, MouseReport};
use crate::services;
use crate::user_service::UserId;

const LIBRARY: &str = "libSceMouse";

const INVALID_ARG: SceError = SceError(0x80df_0001);
const INVALID_HANDLE: SceError = SceError(0x80df_0003);
const ALREADY_OPENED: SceError = SceError(0x80df_0004);

word! {
    /// One more than the index of a mouse.
    struct Handle(i32);
}

/// For each mouse that is open, the buttons that the title last read.
static OPEN: Mutex<[Option<u32>; 2]> = Mutex::new([None; 2]);

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Sample {
    microseconds: u64,
    connected: u32,
    buttons: u32,
    motion: [i32; 2],
    wheel: [i32; 2],
    reserved: u64,
}

assert_size!(Sample, 40);

impl Handle {
    fn index(self) -> usize {
        (self.0 as usize).wrapping_sub(1)
    }
}

/// The mouse is ready before the title starts.
#[export]
fn sceMouseInit() {}

#[export]
fn sceMouseOpen(_user: UserId, kind: i32, index: u32, _options: GuestAddr) -> SceResult<Handle> {
    match OPEN.lock().get_mut(index as usize).filter(|_| kind == 0).ok_or(INVALID_ARG)? {
        Some(_) => return Err(ALREADY_OPENED),
        closed => *closed = Some(0),
    }
    Ok(Handle(index as i32 + 1))
}

#[export]
fn sceMouseClose(handle: Handle) -> SceResult {
    OPEN.lock().get_mut(handle.index()).and_then(Option::take).map(drop).ok_or(INVALID_HANDLE)
}

/// Returns how many samples it wrote, oldest first. There is always one, which says whether a mouse is connected.
#[export]
fn sceMouseRead(process: &Process, handle: Handle, out: Ptr<Sample>, room: u32) -> SceResult<usize> {
    let mut open = OPEN.lock();
    let held = open.get_mut(handle.index()).and_then(Option::as_mut).ok_or(INVALID_HANDLE)?;
    if !(1..=BACKLOG).contains(&(room as usize)) || out.is_null() {
        return Err(INVALID_ARG);
    }
    let devices = services().peripherals.as_ref().filter(|_| handle.index() == 0);
    let mut reports = Vec::from_iter(std::iter::from_fn(|| devices?.mouse.lock().pop_front()).take(room as usize));
    match reports.last() {
        Some(last) => *held = last.buttons,
        None => reports.push(MouseReport { buttons: *held, ..MouseReport::default() }),
    }
    let (microseconds, connected) = (process.clock().process_time().as_micros() as u64, devices.is_some().into());
    let sample = |MouseReport { buttons, motion, wheel }| Sample {
        microseconds,
        connected,
        buttons,
        motion,
        wheel,
        reserved: 0,
    };
    let samples = Vec::from_iter(reports.into_iter().map(sample));
    out.write_slice(&samples).map(|()| samples.len()).map_err(|_| INVALID_ARG)
}
