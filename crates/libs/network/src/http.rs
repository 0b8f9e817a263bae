//! `libSceSsl`, `libSceHttp` and `libSceHttp2`. Their objects live and die as usual, and no request can be sent.

use setebos_abi::{Ptr, SceError, SceResult, export};

use crate::ids::{Id, Ids};

/// Declares the functions of a library by what they do with the object that their first argument names.
macro_rules! library {
    ($library:literal, $ids:ident; $($action:expr => $($name:ident)+;)*) => {$($(
        #[export(library = $library, offline)]
        fn $name(id: Id) -> SceResult<Id> {
            ($action)(&$ids, id)
        }
    )+)*};
}
pub(crate) use library;

/// The success that is not an object.
const OK: Id = Id::NONE;

pub fn start(ids: &Ids, _: Id) -> SceResult<Id> {
    Ok(ids.insert(()))
}

pub fn create(ids: &Ids, parent: Id) -> SceResult<Id> {
    ids.check(parent).map(|()| ids.insert(()))
}

pub fn delete(ids: &Ids, id: Id) -> SceResult<Id> {
    ids.remove(id).map(|()| OK)
}

/// For a setting that would matter only on a network.
pub fn accept(ids: &Ids, id: Id) -> SceResult<Id> {
    ids.check(id).map(|()| OK)
}

pub fn fail(code: u32) -> impl Fn(&Ids, Id) -> SceResult<Id> {
    move |ids, id| ids.check(id).and(Err(SceError(code)))
}

const SSL_NOT_FOUND: u32 = 0x8095_f004;
static SSL: Ids = Ids::new(SceError(0x8095_f006));

library! { "libSceSsl", SSL;
    start => sceSslInit;
    delete => sceSslTerm;
    accept => sceSslFreeCaCerts;
    fail(SSL_NOT_FOUND) => sceSslGetCaCerts;
}

const HTTP_NETWORK: u32 = 0x8043_1063;
const HTTP_BEFORE_SEND: u32 = 0x8043_1065;
const HTTP_INVALID_VALUE: SceError = SceError(0x8043_11fe);
static HTTP: Ids = Ids::new(SceError(0x8043_1100));

library! { "libSceHttp", HTTP;
    start => sceHttpInit;
    create => sceHttpCreateTemplate sceHttpCreateConnection sceHttpCreateConnectionWithURL sceHttpCreateRequest
        sceHttpCreateRequest2 sceHttpCreateRequestWithURL sceHttpCreateRequestWithURL2;
    delete => sceHttpTerm sceHttpDeleteTemplate sceHttpDeleteConnection sceHttpDeleteRequest;
    accept => sceHttpAbortRequest sceHttpAddRequestHeader sceHttpSetNonblock sceHttpSetEpoll sceHttpUnsetEpoll
        sceHttpDestroyEpoll sceHttpSetAutoRedirect sceHttpSetAuthEnabled sceHttpSetRequestContentLength
        sceHttpSetConnectTimeOut sceHttpSetRecvTimeOut sceHttpSetSendTimeOut sceHttpSetResolveTimeOut
        sceHttpSetResolveRetry sceHttpsSetSslCallback sceHttpsEnableOption sceHttpsDisableOption;
    fail(HTTP_NETWORK) => sceHttpSendRequest;
    fail(HTTP_BEFORE_SEND) => sceHttpGetStatusCode sceHttpGetAllResponseHeaders sceHttpGetResponseContentLength
        sceHttpReadData;
}

/// An epoll never has a request to wait for, so its handle only names its context.
#[export(library = "libSceHttp", offline)]
fn sceHttpCreateEpoll(context: Id, out: Ptr<[Id; 2]>) -> SceResult {
    HTTP.check(context).and_then(|()| out.write([context, OK]).map_err(|_| HTTP_INVALID_VALUE))
}

#[export(library = "libSceHttp", offline)]
fn sceHttpWaitRequest(epoll: Id) -> SceResult {
    HTTP.check(epoll).and(Err(SceError(HTTP_NETWORK)))
}

const HTTP2_NETWORK: u32 = 0x817b_1063;
const HTTP2_BEFORE_SEND: u32 = 0x817b_1065;
static HTTP2: Ids = Ids::new(SceError(0x817b_1100));

library! { "libSceHttp2", HTTP2;
    start => sceHttp2Init;
    create => sceHttp2CreateTemplate sceHttp2CreateRequestWithURL;
    delete => sceHttp2Term sceHttp2DeleteTemplate sceHttp2DeleteRequest;
    accept => sceHttp2AbortRequest sceHttp2AddRequestHeader sceHttp2SetAuthEnabled sceHttp2SetAutoRedirect
        sceHttp2SetConnectTimeOut sceHttp2SetRecvTimeOut sceHttp2SetSendTimeOut sceHttp2SetResolveTimeOut
        sceHttp2SetTimeOut sceHttp2SetRedirectCallback sceHttp2SetRequestContentLength sceHttp2SetSslCallback
        sceHttp2SslDisableOption sceHttp2SslEnableOption;
    fail(HTTP2_NETWORK) => sceHttp2SendRequest sceHttp2SendRequestAsync;
    fail(HTTP2_BEFORE_SEND) => sceHttp2GetStatusCode sceHttp2GetAllResponseHeaders sceHttp2GetResponseContentLength
        sceHttp2ReadData;
}
