//! The libraries of the PlayStation Network, for users who have no account. That never changes, so no callback is called.

use setebos_abi::{GuestAddr, GuestFn, Plain, Ptr, SceError, SceResult, export};

use crate::http::{accept, create, delete, fail, library, start};
use crate::ids::{Id, Ids};

const LIBRARY: &str = "libSceNpManager";

const INVALID_ARGUMENT: SceError = SceError(0x8055_0003);
const SIGNED_OUT: SceError = SceError(0x8055_0006);
const CALLBACK_NOT_REGISTERED: SceError = SceError(0x8055_0009);
const STATE_SIGNED_OUT: u32 = 1;
const UNREACHABLE: u32 = 0;

static REQUESTS: Ids<Request> = Ids::new(SceError(0x8055_0014));
static AUTH_REQUESTS: Ids<Request> = Ids::new(SceError(0x8055_0306));
static CALLBACKS: Ids = Ids::new(CALLBACK_NOT_REGISTERED);

/// Every request fails. An asynchronous one says so when it is polled.
struct Request {
    is_asynchronous: bool,
}

fn write<T: Plain>(out: Ptr<T>, value: T) -> SceResult {
    out.write(value).map_err(|_| INVALID_ARGUMENT)
}

/// Declares the life of a library's requests, and the questions that they can ask.
macro_rules! requests {
    ($library:literal $ids:ident: $create:ident $create_async:ident $delete:ident $abort:ident $poll:ident $wait:literal;
        $($question:ident)*) => {
        #[export(library = $library, offline)]
        fn $create() -> Id {
            $ids.insert(Request { is_asynchronous: false })
        }

        #[export(library = $library, offline)]
        fn $create_async(_options: GuestAddr) -> Id {
            $ids.insert(Request { is_asynchronous: true })
        }

        #[export(library = $library, offline)]
        fn $delete(request: Id) -> SceResult {
            $ids.remove(request)
        }

        #[export(library = $library, offline)]
        fn $abort(request: Id) -> SceResult {
            $ids.check(request)
        }

        #[export(library = $library, also = $wait, offline)]
        fn $poll(request: Id, result: Ptr<u32>) -> SceResult {
            $ids.check(request).and_then(|()| write(result, SIGNED_OUT.0))
        }

        $(
            #[export(library = $library, offline)]
            fn $question(request: Id) -> SceResult {
                if $ids.with(request, |request| request.is_asynchronous)? { Ok(()) } else { Err(SIGNED_OUT) }
            }
        )*
    };
}

requests! {
    "libSceNpManager" REQUESTS: sceNpCreateRequest sceNpCreateAsyncRequest sceNpDeleteRequest sceNpAbortRequest
        sceNpPollAsync "sceNpWaitAsync";
    sceNpCheckNpAvailability sceNpCheckNpAvailabilityA sceNpCheckNpReachability sceNpCheckPremium sceNpGetAccountAge
}

requests! {
    "libSceNpAuth" AUTH_REQUESTS: sceNpAuthCreateRequest sceNpAuthCreateAsyncRequest sceNpAuthDeleteRequest
        sceNpAuthAbortRequest sceNpAuthPollAsync "sceNpAuthWaitAsync";
    sceNpAuthGetAuthorizationCodeV3 sceNpAuthGetIdTokenV3
}

#[export(offline)]
fn sceNpGetState(_user: i32, out: Ptr<u32>) -> SceResult {
    write(out, STATE_SIGNED_OUT)
}

#[export(offline)]
fn sceNpGetNpReachabilityState(_user: i32, out: Ptr<u32>) -> SceResult {
    write(out, UNREACHABLE)
}

#[export(offline)]
fn sceNpHasSignedUp(_user: i32, out: Ptr<u8>) -> SceResult {
    write(out, 0)
}

#[export(also = "sceNpGetNpId", also = "sceNpGetAccountCountryA", offline)]
fn sceNpGetOnlineId(_user: i32, out: GuestAddr) -> SceResult {
    Err(if out.is_null() { INVALID_ARGUMENT } else { SIGNED_OUT })
}

#[export(offline)]
fn sceNpGetAccountIdA(_user: i32, out: Ptr<u64>) -> SceResult {
    write(out, 0).and(Err(SIGNED_OUT))
}

#[export(also = "sceNpSetContentRestriction", offline)]
fn sceNpSetNpTitleId(setting: GuestAddr) -> SceResult {
    if setting.is_null() { Err(INVALID_ARGUMENT) } else { Ok(()) }
}

#[export(also = "sceNpCheckCallbackForLib", also = "sceNpUnregisterStateCallback", offline)]
fn sceNpCheckCallback() {}

#[export(
    also = "sceNpRegisterNpReachabilityStateCallback",
    also = "sceNpRegisterGamePresenceCallback",
    also = "sceNpRegisterPlusEventCallback",
    also = "sceNpRegisterPremiumEventCallback",
    offline
)]
fn sceNpRegisterStateCallback(callback: GuestFn, _argument: GuestAddr) -> SceResult {
    if callback.is_null() { Err(INVALID_ARGUMENT) } else { Ok(()) }
}

#[export(offline)]
fn sceNpRegisterStateCallbackA(callback: GuestFn, argument: GuestAddr) -> SceResult<Id> {
    sceNpRegisterStateCallback(callback, argument).map(|()| CALLBACKS.insert(()))
}

#[export(offline)]
fn sceNpUnregisterStateCallbackA(id: Id) -> SceResult {
    CALLBACKS.remove(id)
}

const WEB_NOT_SIGNED_IN: u32 = 0x8055_3407;
const WEB_REQUEST_NOT_FOUND: u32 = 0x8055_3406;
static WEB: Ids = Ids::new(SceError(0x8055_3402));

library! { "libSceNpWebApi2", WEB;
    start => sceNpWebApi2Initialize;
    create => sceNpWebApi2CreateUserContext sceNpWebApi2PushEventCreateHandle sceNpWebApi2PushEventCreateFilter
        sceNpWebApi2PushEventRegisterCallback;
    delete => sceNpWebApi2Terminate sceNpWebApi2DeleteUserContext;
    accept => sceNpWebApi2PushEventDeleteHandle sceNpWebApi2PushEventDeleteFilter sceNpWebApi2PushEventDeletePushContext
        sceNpWebApi2PushEventUnregisterCallback;
    fail(WEB_NOT_SIGNED_IN) => sceNpWebApi2CreateRequest;
    |_, _| Err(SceError(WEB_REQUEST_NOT_FOUND)) => sceNpWebApi2AbortRequest sceNpWebApi2AddHttpRequestHeader
        sceNpWebApi2DeleteRequest sceNpWebApi2SendRequest sceNpWebApi2ReadData sceNpWebApi2GetHttpResponseHeaderValue
        sceNpWebApi2GetHttpResponseHeaderValueLength;
}

/// The title was not started from an invitation or an activity.
#[export(library = "libSceNpGameIntent", offline)]
fn sceNpGameIntentReceiveIntent(_out: GuestAddr) -> SceResult {
    Err(SceError(0x8055_3806))
}

/// The store's dialog is never open.
#[export(library = "libSceNpCommerce", offline)]
fn sceNpCommerceDialogUpdateStatus() -> i32 {
    0
}
