//! `libSceMouse`, and `libSceIme`'s keyboards, on a console that has neither: the host's keyboard is a pad.

use setebos_abi::{GuestAddr, Ptr, SceError, SceResult, export};

use crate::user_service::UserId;
use crate::write;

const LIBRARY: &str = "libSceMouse";

const INVALID_ARG: SceError = SceError(0x80df_0001);
const INVALID_HANDLE: SceError = SceError(0x80df_0003);
const NO_RESOURCE_ID: SceError = SceError(0x80bc_0023);
const INVALID_ADDRESS: SceError = SceError(0x80bc_0031);

const MOUSE: i32 = 1;

#[export]
fn sceMouseInit() {}

#[export]
fn sceMouseOpen(_user: UserId, kind: i32, index: u32, _options: GuestAddr) -> SceResult<i32> {
    if kind == 0 && index < 2 { Ok(MOUSE) } else { Err(INVALID_ARG) }
}

#[export]
fn sceMouseClose(handle: i32) -> SceResult {
    if handle == MOUSE { Ok(()) } else { Err(INVALID_HANDLE) }
}

/// Gives one sample, which says that nothing is connected.
#[export(offline)]
fn sceMouseRead(handle: i32, out: Ptr<[u64; 5]>, room: i32) -> SceResult<i32> {
    sceMouseClose(handle)?;
    if room < 1 { Err(INVALID_ARG) } else { write(out, [0; 5], INVALID_ARG).map(|()| 1) }
}

#[export(library = "libSceIme", offline)]
fn sceImeKeyboardOpen(_user: UserId, options: GuestAddr) -> SceResult {
    if options.is_null() { Err(INVALID_ADDRESS) } else { Ok(()) }
}

#[export(library = "libSceIme", also = "sceImeKeyboardSetMode")]
fn sceImeKeyboardClose(_user: UserId) {}

/// The user, and the ids of their five keyboards.
#[export(library = "libSceIme")]
fn sceImeKeyboardGetResourceId(user: UserId, out: Ptr<UserId>) -> SceResult {
    write(out, user, INVALID_ADDRESS).and(write(out.at(1).cast(), [0_u32; 5], INVALID_ADDRESS))
}

#[export(library = "libSceIme")]
fn sceImeKeyboardGetInfo(_keyboard: u32, _out: GuestAddr) -> SceResult {
    Err(NO_RESOURCE_ID)
}
