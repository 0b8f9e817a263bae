//! `libSceNetCtl`: the link is down, and stays down, so no callback ever has anything to hear.

use setebos_abi::{GuestAddr, GuestFn, Plain, Ptr, SceError, SceResult, export};

use crate::ids::{Id, Ids};

const LIBRARY: &str = "libSceNetCtl";

const ID_NOT_FOUND: SceError = SceError(0x8041_2104);
const INVALID_ADDR: SceError = SceError(0x8041_2107);
const NOT_CONNECTED: SceError = SceError(0x8041_2108);

const DISCONNECTED: i32 = 0;

static CALLBACKS: Ids = Ids::new(ID_NOT_FOUND);

fn write<T: Plain>(out: Ptr<T>, value: T) -> SceResult {
    out.write(value).map_err(|_| INVALID_ADDR)
}

#[export(also = "sceNetCtlTerm", also = "sceNetCtlCheckCallback", offline)]
fn sceNetCtlInit() {}

#[export(also = "sceNetCtlGetStateV6", offline)]
fn sceNetCtlGetState(out: Ptr<i32>) -> SceResult {
    write(out, DISCONNECTED)
}

#[export(offline)]
fn sceNetCtlGetInfo(_which: i32, out: GuestAddr) -> SceResult {
    Err(if out.is_null() { INVALID_ADDR } else { NOT_CONNECTED })
}

#[export(offline)]
fn sceNetCtlGetNatInfo(out: GuestAddr) -> SceResult {
    sceNetCtlGetInfo(0, out)
}

/// No event has failed.
#[export(offline)]
fn sceNetCtlGetResult(_event: i32, out: Ptr<i32>) -> SceResult {
    write(out, 0)
}

#[export(offline)]
fn sceNetCtlRegisterCallback(callback: GuestFn, _argument: GuestAddr, out: Ptr<Id>) -> SceResult {
    if callback.is_null() { Err(INVALID_ADDR) } else { write(out, CALLBACKS.insert(())) }
}

#[export(offline)]
fn sceNetCtlUnregisterCallback(id: Id) -> SceResult {
    CALLBACKS.remove(id)
}
