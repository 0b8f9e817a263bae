//! `libSceSystemGesture`. Recognisers can be set up, but no source gives the layout of their events.

use setebos_abi::{Ptr, SceError, SceResult, export};

use crate::write;

const LIBRARY: &str = "libSceSystemGesture";

const INVALID_ARGUMENT: SceError = SceError(0x8089_0001);
const INVALID_HANDLE: SceError = SceError(0x8089_0006);

const TOUCH_PAD: i32 = 0;
const HANDLE: i32 = 1;

#[export(also = "sceSystemGestureFinalizePrimitiveTouchRecognizer")]
fn sceSystemGestureInitializePrimitiveTouchRecognizer() {}

#[export]
fn sceSystemGestureOpen(device: i32) -> SceResult<i32> {
    if device == TOUCH_PAD { Ok(HANDLE) } else { Err(INVALID_ARGUMENT) }
}

#[export(
    also = "sceSystemGestureAppendTouchRecognizer",
    also = "sceSystemGestureRemoveTouchRecognizer",
    also = "sceSystemGestureUpdateAllTouchRecognizer",
    also = "sceSystemGestureUpdatePrimitiveTouchRecognizer",
    also = "sceSystemGestureUpdateTouchRecognizer"
)]
fn sceSystemGestureClose(handle: i32) -> SceResult {
    if handle == HANDLE { Ok(()) } else { Err(INVALID_HANDLE) }
}

#[export]
fn sceSystemGestureCreateTouchRecognizer(handle: i32, out: Ptr<[u64; 361]>) -> SceResult {
    sceSystemGestureClose(handle).and_then(|()| write(out, [0; 361], INVALID_ARGUMENT))
}

#[export(partial = "no gesture is ever recognised")]
fn sceSystemGestureGetTouchEventsCount(process: &setebos_kernel::Process, handle: i32) -> SceResult<u32> {
    process.warn("touch gestures", "the title asks for gestures on the touch pad, and none is recognised");
    sceSystemGestureClose(handle).map(|()| 0)
}
