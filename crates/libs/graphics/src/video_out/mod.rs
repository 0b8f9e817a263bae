//! `libSceVideoOut`: the display's one port, its buffers and its flips.

mod buffers;
mod display;
mod events;

pub(crate) use display::Display;
use setebos_abi::{GuestAddr, Out, Ptr, SceResult, assert_size, export, word};
use setebos_kernel::{Process, Thread};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::hardware::Hardware;

const LIBRARY: &str = "libSceVideoOut";

mod errors {
    use setebos_abi::SceError;

    pub const INVALID_VALUE: SceError = SceError(0x8029_0001);
    pub const INVALID_ADDRESS: SceError = SceError(0x8029_0002);
    pub const INVALID_PIXEL_FORMAT: SceError = SceError(0x8029_0003);
    pub const INVALID_PITCH: SceError = SceError(0x8029_0004);
    pub const INVALID_RESOLUTION: SceError = SceError(0x8029_0005);
    pub const INVALID_FLIP_MODE: SceError = SceError(0x8029_0006);
    pub const INVALID_TILING_MODE: SceError = SceError(0x8029_0007);
    pub const RESOURCE_BUSY: SceError = SceError(0x8029_0009);
    pub const INVALID_INDEX: SceError = SceError(0x8029_000a);
    pub const INVALID_HANDLE: SceError = SceError(0x8029_000b);
    pub const INVALID_EVENT_QUEUE: SceError = SceError(0x8029_000c);
    pub const INVALID_EVENT: SceError = SceError(0x8029_000d);
    pub const NO_EMPTY_SLOT: SceError = SceError(0x8029_000f);
    pub const SLOT_OCCUPIED: SceError = SceError(0x8029_0010);
    pub const FLIP_QUEUE_FULL: SceError = SceError(0x8029_0012);
    pub const INVALID_MEMORY: SceError = SceError(0x8029_0013);
    pub const MEMORY_INVALID_ALIGNMENT: SceError = SceError(0x8029_0015);
    pub const UNSUPPORTED_OUTPUT_MODE: SceError = SceError(0x8029_0016);
    pub const NO_DEVICE: SceError = SceError(0x8029_0018);
    pub const UNAVAILABLE_OUTPUT_MODE: SceError = SceError(0x8029_0019);
    pub const INVALID_OPTION: SceError = SceError(0x8029_001a);
    pub const INVALID_CATEGORY: SceError = SceError(0x8029_001d);
}

const BUFFERS: usize = 16;
/// Each buffer has a 64-bit label from here on, which is 1 from its flip until it leaves the screen.
const LABELS: GuestAddr = GuestAddr(0xc_8000_40a0);
const SYSTEM_USER: i32 = 0xff;
const OUTPUT_MODE_DEFAULT: u64 = 1;
const OUTPUT_MODE_120_HZ: u64 = 15;

word! {
    pub(crate) struct Handle(pub(crate) i32);
}

#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct FlipStatus {
    count: u64,
    /// When the last flip happened, in microseconds of the process.
    time: u64,
    reserved_1: u64,
    argument: i64,
    reserved_2: u64,
    counter: u64,
    pending_on_gpu: u32,
    pending: u32,
    buffer: i32,
    reserved_3: u32,
    submit_counter: u64,
    reserved_4: [u64; 7],
}

#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct VblankStatus {
    count: u64,
    time: u64,
    tsc: u64,
    counter: u64,
    flags: u64,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct OutputStatus {
    resolution: u32,
    dynamic_range: u32,
    refresh_rate: u64,
    reserved: [u64; 4],
}

assert_size!(FlipStatus, 128);
assert_size!(VblankStatus, 40);
assert_size!(OutputStatus, 48);

/// The address of a buffer's label.
pub(crate) fn label(index: u8) -> Option<GuestAddr> {
    (usize::from(index) < BUFFERS).then(|| LABELS + u64::from(index) * 8)
}

/// Buses 1 and 2 are for a headset's second screen and for streaming, and have nothing on them.
#[export]
fn sceVideoOutOpen(hardware: &Hardware, user: i32, bus: u32, index: u32) -> SceResult<Handle> {
    match (user, bus, index) {
        (SYSTEM_USER | 0, 0, 0) => hardware.display.open(),
        (SYSTEM_USER | 0, 1 | 2, 0) => Err(errors::NO_DEVICE),
        _ => Err(errors::INVALID_VALUE),
    }
}

#[export]
fn sceVideoOutClose(thread: &Thread, hardware: &Hardware, handle: Handle) -> SceResult {
    hardware.display.close(thread, handle)
}

/// Flips once the graphics work that has been submitted is finished.
#[export(also = "sceVideoOutSubmitEopFlip")]
fn sceVideoOutSubmitFlip(hardware: &Hardware, handle: Handle, index: i32, mode: u32, argument: u64) -> SceResult {
    let flip = hardware.display.check_flip(handle, index, mode, argument)?;
    hardware.display.accept(handle, flip).map(|flip| hardware.gpu.flip(flip))
}

/// Rates 0, 1 and 2 are 60, 30 and 20 flips a second.
#[export]
fn sceVideoOutSetFlipRate(hardware: &Hardware, handle: Handle, rate: u32) -> SceResult {
    hardware.display.with(handle, |port| (rate <= 2).then(|| port.flip_rate = rate).ok_or(errors::INVALID_VALUE))
}

#[export]
fn sceVideoOutGetFlipStatus(hardware: &Hardware, handle: Handle, out: Out<FlipStatus>) -> SceResult {
    out.write(hardware.display.with(handle, |port| Ok(port.status))?).map_err(|_| errors::INVALID_ADDRESS)
}

/// Returns how many are.
#[export]
fn sceVideoOutIsFlipPending(hardware: &Hardware, handle: Handle) -> SceResult<u32> {
    hardware.display.with(handle, |port| Ok(port.status.pending))
}

#[export]
fn sceVideoOutGetBufferLabelAddress(hardware: &Hardware, handle: Handle, out: Out<GuestAddr>) -> SceResult {
    hardware.display.check_open(handle)?;
    out.write(LABELS).map_err(|_| errors::INVALID_ADDRESS)
}

#[export]
fn sceVideoOutGetVblankStatus(hardware: &Hardware, handle: Handle, out: Out<VblankStatus>) -> SceResult {
    hardware.display.check_open(handle)?;
    out.write(hardware.display.vblank_status()).map_err(|_| errors::INVALID_ADDRESS)
}

#[export]
fn sceVideoOutWaitVblank(thread: &Thread, hardware: &Hardware, handle: Handle) -> SceResult {
    hardware.display.check_open(handle)?;
    hardware.display.wait_for_vblank(thread)
}

/// A 4K screen without HDR, at 59.94 Hz.
#[export]
fn sceVideoOutGetOutputStatus(hardware: &Hardware, handle: Handle, out: Out<OutputStatus>) -> SceResult {
    hardware.display.check_open(handle)?;
    out.write(OutputStatus { resolution: 2, dynamic_range: 1, refresh_rate: 3, reserved: [0; 4] })
        .map_err(|_| errors::INVALID_ADDRESS)
}

#[export]
fn sceVideoOutInitializeOutputOptions(out: Out<[u32; 16]>) -> SceResult {
    out.write([0; 16]).map_err(|_| errors::INVALID_ADDRESS)
}

#[export]
fn sceVideoOutIsOutputSupported(hardware: &Hardware, handle: Handle, mode: u64) -> SceResult<bool> {
    hardware.display.check_open(handle)?;
    match mode {
        OUTPUT_MODE_DEFAULT | OUTPUT_MODE_120_HZ => Ok(mode == OUTPUT_MODE_DEFAULT),
        _ => Err(errors::UNSUPPORTED_OUTPUT_MODE),
    }
}

#[export]
fn sceVideoOutConfigureOutput(hardware: &Hardware, handle: Handle, mode: u64) -> SceResult {
    let supported = sceVideoOutIsOutputSupported(hardware, handle, mode)?;
    hardware.display.with(handle, |port| {
        supported.then(|| port.listeners.raise(events::Kind::OutputMode, mode)).ok_or(errors::UNAVAILABLE_OUTPUT_MODE)
    })
}

/// The screen's rate is fixed already.
#[export(offline, also = "sceVideoOutVrrUnpegFromFixedRate")]
fn sceVideoOutVrrPegToFixedRate(hardware: &Hardware, handle: Handle) -> SceResult {
    hardware.display.check_open(handle)
}

/// The margins say how near the screen's edges a late flip may tear. Ours never tear.
#[export]
fn sceVideoOutSetWindowModeMargins(hardware: &Hardware, handle: Handle, _top: i32, _bottom: i32) -> SceResult {
    hardware.display.check_open(handle)
}

#[export(partial = "it never holds the title back", also = "sceVideoOutLatencyMeasureSetStartPoint")]
fn sceVideoOutLatencyControlWaitBeforeInput(hardware: &Hardware, handle: Handle) -> SceResult {
    hardware.display.check_open(handle)
}

#[export]
fn sceVideoOutColorSettingsSetGamma_(settings: Out<f32>, gamma: f32) -> SceResult {
    settings.check().map_err(|_| errors::INVALID_ADDRESS)?;
    if (0.1..=2.0).contains(&gamma) { Ok(settings.write(gamma)?) } else { Err(errors::INVALID_VALUE) }
}

#[export(partial = "the picture's gamma does not change")]
fn sceVideoOutAdjustColor_(process: &Process, hardware: &Hardware, handle: Handle, settings: Ptr<f32>) -> SceResult {
    let gamma = settings.read().map_err(|_| errors::INVALID_ADDRESS)?;
    if gamma != 1.0 {
        process.warn("sceVideoOutAdjustColor", format_args!("a gamma of {gamma} is not applied"));
    }
    hardware.display.check_open(handle)
}
