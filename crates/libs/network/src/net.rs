//! `libSceNet`: the same sockets under the console's names and error codes, with its pools, resolver and epoll.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::time::{Duration, Instant};

use setebos_abi::{Ambient, Errno, KernelResult, Ptr, SceError, SceResult, Str, assert_size, export};
use setebos_kernel::files::{Fd, File};
use setebos_kernel::{Clock, Process, Thread, Wait};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::ids::{Id, Ids};
use crate::sockets::{self, Address};

const LIBRARY: &str = "libSceNet";

const CODES: u32 = 0x8041_0100;
const BAD_ID: SceError = SceError(CODES + Errno::EBADF.0 as u32);
/// The resolver's number for having no name server.
const NO_DNS: Errno = Errno(225);

const READABLE: u32 = 1;
const WRITABLE: u32 = 2;
const POLL_INTERVAL: Duration = Duration::from_millis(1);

static POOLS: Ids = Ids::new(BAD_ID);
/// Each with its last error.
static RESOLVERS: Ids<u32> = Ids::new(BAD_ID);
static EPOLLS: Ids<BTreeMap<Fd, Event>> = Ids::new(BAD_ID);

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Event {
    kinds: u32,
    padding: u32,
    socket: u64,
    data: u64,
}

assert_size!(Event, 24);

/// The calling thread's error number for this library.
#[export]
fn sceNetErrnoLoc() -> KernelResult<Ptr<i32>> {
    thread_local!(static LOCATION: Cell<Ptr<i32>> = const { Cell::new(Ptr::NULL) });
    if LOCATION.get().is_null() {
        LOCATION.set(Process::get().heap().copy(0)?);
    }
    Ok(LOCATION.get())
}

fn failure(errno: impl Into<Errno>) -> SceError {
    let Errno(number) = errno.into();
    _ = sceNetErrnoLoc().map(|location| location.write(number));
    SceError(CODES + number as u32)
}

macro_rules! renamed {
    ($($name:ident = $bsd:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[export]
        fn $name($($parameter: $type),*) -> SceResult<$result> {
            sockets::$bsd($($parameter),*).map_err(failure)
        }
    )*};
}

renamed! {
    sceNetBind = bind(fd: Fd, address: Ptr<Address>, length: u32) -> ();
    sceNetListen = listen(fd: Fd, backlog: i32) -> ();
    sceNetConnect = connect(fd: Fd, address: Ptr<Address>, length: u32) -> ();
    sceNetAccept = accept(fd: Fd, out: Ptr<Address>, length: Ptr<u32>) -> Fd;
    sceNetSend = send(fd: Fd, bytes: Ptr<u8>, size: u64, flags: u32) -> usize;
    sceNetSendto = sendto(fd: Fd, bytes: Ptr<u8>, size: u64, flags: u32, to: Ptr<Address>, length: u32) -> usize;
    sceNetRecv = recv(fd: Fd, out: Ptr<u8>, size: u64, flags: u32) -> usize;
    sceNetRecvfrom = recvfrom(fd: Fd, out: Ptr<u8>, size: u64, flags: u32, from: Ptr<Address>, length: Ptr<u32>) -> usize;
    sceNetShutdown = shutdown(fd: Fd, how: u32) -> ();
    sceNetGetsockname = getsockname(fd: Fd, out: Ptr<Address>, length: Ptr<u32>) -> ();
    sceNetGetpeername = getpeername(fd: Fd, out: Ptr<Address>, length: Ptr<u32>) -> ();
    sceNetSetsockopt = setsockopt(fd: Fd, level: i32, name: i32, value: Ptr<u8>, size: u32) -> ();
    sceNetGetsockopt = getsockopt(fd: Fd, level: i32, name: i32, out: Ptr<u8>, size: Ptr<u32>) -> ();
    sceNetInetPton = inet_pton(family: i32, text: Str, out: Ptr<u8>) -> bool;
}

#[export]
fn sceNetInetNtop(family: i32, address: Ptr<u8>, out: Ptr<u8>, size: u32) -> Ptr<u8> {
    sockets::inet_ntop(family, address, out, size).map_err(failure).unwrap_or_default()
}

#[export]
fn sceNetSocket(_name: Str, family: i32, kind: i32, protocol: i32) -> SceResult<Fd> {
    sockets::socket(family, kind, protocol).map_err(failure)
}

/// It wakes any thread that is waiting on the socket.
#[export]
fn sceNetSocketClose(process: &Process, fd: Fd) -> SceResult {
    sockets::get(fd).map_err(failure)?.shut_down(true, true);
    process.files().close(fd).map_err(failure)
}

/// There is nothing to start or stop.
#[export(also = "sceNetTerm")]
fn sceNetInit() {}

#[export(also = "sceNetNtohs")]
fn sceNetHtons(value: u16) -> u16 {
    value.swap_bytes()
}

#[export(also = "sceNetNtohl")]
fn sceNetHtonl(value: u32) -> u32 {
    value.swap_bytes()
}

#[export(also = "sceNetNtohll")]
fn sceNetHtonll(value: u64) -> u64 {
    value.swap_bytes()
}

/// A locally administered address that says nothing of the host.
#[export]
fn sceNetGetMacAddress(out: Ptr<[u8; 6]>, _flags: u32) -> SceResult {
    out.write([2, 0, 0, 0, 0, 1]).map_err(failure)
}

#[export]
fn sceNetPoolCreate(_name: Str, _size: i32, _flags: u32) -> Id {
    POOLS.insert(())
}

#[export]
fn sceNetPoolDestroy(pool: Id) -> SceResult {
    POOLS.remove(pool)
}

#[export]
fn sceNetResolverCreate(_name: Str, _pool: Id, _flags: u32) -> Id {
    RESOLVERS.insert(0)
}

#[export]
fn sceNetResolverDestroy(resolver: Id) -> SceResult {
    RESOLVERS.remove(resolver)
}

/// It knows only numbers and `localhost`.
#[export(offline)]
fn sceNetResolverStartNtoa(resolver: Id, name: Str, out: Ptr<[u8; 4]>) -> SceResult {
    let name = name.name(256).map_err(failure)?;
    let address = name.parse().ok().or(name.eq_ignore_ascii_case("localhost").then_some(Ipv4Addr::LOCALHOST));
    let result =
        address.ok_or_else(|| failure(NO_DNS)).and_then(|address| out.write(address.octets()).map_err(failure));
    RESOLVERS.with(resolver, |error| *error = result.err().map_or(0, |error| error.0)).and(result)
}

#[export]
fn sceNetResolverGetError(resolver: Id, out: Ptr<u32>) -> SceResult {
    out.write(RESOLVERS.with(resolver, |error| *error)?).map_err(failure)
}

#[export]
fn sceNetEpollCreate(_name: Str, _flags: u32) -> Id {
    EPOLLS.insert(BTreeMap::new())
}

#[export]
fn sceNetEpollDestroy(epoll: Id) -> SceResult {
    EPOLLS.remove(epoll)
}

/// Adds (1), changes (2) or removes (3) a socket.
#[export(partial = "a resolver cannot be watched")]
fn sceNetEpollControl(epoll: Id, operation: u32, fd: Fd, event: Ptr<Event>) -> SceResult {
    let control = |watched: &mut BTreeMap<Fd, Event>| match (operation, watched.contains_key(&fd)) {
        (1, true) => Err(Errno::EEXIST),
        (2 | 3, false) => Err(Errno::ENOENT),
        (1 | 2, _) => sockets::get(fd).and_then(|_| Ok(_ = watched.insert(fd, event.read()?))),
        (3, _) => Ok(_ = watched.remove(&fd)),
        _ => Err(Errno::EINVAL),
    };
    EPOLLS.with(epoll, control)?.map_err(failure)
}

/// A negative timeout never ends.
#[export]
fn sceNetEpollWait(thread: &Thread, epoll: Id, out: Ptr<Event>, room: u32, microseconds: i32) -> SceResult<usize> {
    if room == 0 {
        return Err(failure(Errno::EINVAL));
    }
    let deadline = u64::try_from(microseconds).ok().and_then(|span| Clock::after(Duration::from_micros(span)));
    let fired = |(fd, event): (Fd, Event)| {
        let (readable, writable) = sockets::get(fd).ok()?.readiness();
        let kinds = event.kinds & (u32::from(readable) * READABLE + u32::from(writable) * WRITABLE);
        (kinds != 0).then_some(Event { kinds, socket: fd.0 as u64, ..event })
    };
    loop {
        let events: Vec<_> =
            EPOLLS.with(epoll, |watched| watched.clone())?.into_iter().filter_map(fired).take(room as usize).collect();
        if !events.is_empty() || deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            return out.write_slice(&events).map(|()| events.len()).map_err(failure);
        }
        thread.sleep(&Wait::new("epoll").lasting(POLL_INTERVAL)).map_err(failure)?;
    }
}
