//! BSD's socket functions. There is only IPv4.

use std::any::Any;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddrV4};
use std::sync::Arc;
use std::time::Duration;

use setebos_abi::{Ambient, Errno, KernelResult, Ptr, Str, assert_size, export};
use setebos_kernel::Process;
use setebos_kernel::files::Fd;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::loopback::{CAPACITY, Socket, UNBOUND};

const LIBRARY: &str = "libScePosix";

const AF_INET: i32 = 2;
const AF_INET6: i32 = 28;
const STREAM: i32 = 1;
const DATAGRAM: i32 = 2;
/// The console's own kinds, for play between consoles.
const PEER_DATAGRAM: i32 = 6;
const PEER_STREAM: i32 = 10;

const PEEK: u32 = 0x2;
const WAIT_ALL: u32 = 0x40;
const DO_NOT_WAIT: u32 = 0x80;

const SOCKET_LEVEL: i32 = 0xffff;
const SEND_BUFFER: i32 = 0x1001;
const RECEIVE_BUFFER: i32 = 0x1002;
const SEND_TIMEOUT: i32 = 0x1005;
const RECEIVE_TIMEOUT: i32 = 0x1006;
const KIND: i32 = 0x1008;
/// The console's own options. Its timeouts are an `int` of microseconds.
const SCE_SEND_TIMEOUT: i32 = 0x1105;
const SCE_RECEIVE_TIMEOUT: i32 = 0x1106;
const SCE_NON_BLOCKING: i32 = 0x1200;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Address {
    length: u8,
    family: u8,
    port: [u8; 2],
    host: [u8; 4],
    padding: [u8; 8],
}

assert_size!(Address, 16);

fn read_address(address: Ptr<Address>, length: u32) -> KernelResult<SocketAddrV4> {
    if (length as usize) < size_of::<Address>() {
        return Err(Errno::EINVAL);
    }
    let Address { family, port, host, .. } = address.read()?;
    if i32::from(family) == AF_INET {
        Ok(SocketAddrV4::new(host.into(), u16::from_be_bytes(port)))
    } else {
        Err(Errno::EAFNOSUPPORT)
    }
}

/// Writes as much as there is room for, and then the length. The guest may decline both.
fn write_sized(bytes: &[u8], out: Ptr<u8>, length: Ptr<u32>) -> KernelResult {
    if !out.is_null() {
        let bytes = &bytes[..bytes.len().min(length.read()? as usize)];
        out.write_slice(bytes).and(length.write(bytes.len() as u32))?;
    }
    Ok(())
}

fn write_address(address: SocketAddrV4, out: Ptr<Address>, length: Ptr<u32>) -> KernelResult {
    let (port, host) = (address.port().to_be_bytes(), address.ip().octets());
    write_sized(
        Address { length: 16, family: AF_INET as u8, port, host, padding: [0; 8] }.as_bytes(),
        out.cast(),
        length,
    )
}

pub fn get(fd: Fd) -> KernelResult<Arc<Socket>> {
    let file: Arc<dyn Any + Send + Sync> = Process::get().files().get(fd)?;
    file.downcast().map_err(|_| Errno::ENOTSOCK)
}

fn insert(socket: Socket) -> KernelResult<Fd> {
    Process::get().files().insert(Arc::new(socket), Fd(0))
}

#[export]
pub fn socket(family: i32, kind: i32, _protocol: i32) -> KernelResult<Fd> {
    match (family, kind) {
        (AF_INET, STREAM | PEER_STREAM) => insert(Socket::new(true)),
        (AF_INET, DATAGRAM | PEER_DATAGRAM) => insert(Socket::new(false)),
        (AF_INET, _) => Err(Errno::EPROTONOSUPPORT),
        _ => Err(Errno::EAFNOSUPPORT),
    }
}

#[export]
pub fn bind(fd: Fd, address: Ptr<Address>, length: u32) -> KernelResult {
    get(fd)?.bind(read_address(address, length)?)
}

#[export]
pub fn listen(fd: Fd, _backlog: i32) -> KernelResult {
    get(fd)?.listen()
}

#[export]
pub fn connect(fd: Fd, address: Ptr<Address>, length: u32) -> KernelResult {
    get(fd)?.connect(read_address(address, length)?)
}

#[export]
pub fn accept(fd: Fd, out: Ptr<Address>, length: Ptr<u32>) -> KernelResult<Fd> {
    let socket = get(fd)?.accept()?;
    write_address(socket.with(|end| end.peer).unwrap_or(UNBOUND), out, length)?;
    insert(socket)
}

#[export]
pub fn send(fd: Fd, bytes: Ptr<u8>, size: u64, flags: u32) -> KernelResult<usize> {
    sendto(fd, bytes, size, flags, Ptr::NULL, 0)
}

#[export]
pub fn sendto(fd: Fd, bytes: Ptr<u8>, size: u64, flags: u32, to: Ptr<Address>, length: u32) -> KernelResult<usize> {
    let to = (!to.is_null()).then(|| read_address(to, length)).transpose()?;
    get(fd)?.send(bytes.bytes(size)?, to, flags & DO_NOT_WAIT == 0)
}

#[export]
pub fn recv(fd: Fd, out: Ptr<u8>, size: u64, flags: u32) -> KernelResult<usize> {
    recvfrom(fd, out, size, flags, Ptr::NULL, Ptr::NULL)
}

#[export]
pub fn recvfrom(
    fd: Fd,
    out: Ptr<u8>,
    size: u64,
    flags: u32,
    from: Ptr<Address>,
    length: Ptr<u32>,
) -> KernelResult<usize> {
    let (socket, out, may_wait) = (get(fd)?, out.bytes_mut(size)?, flags & DO_NOT_WAIT == 0);
    let (source, mut count) = socket.receive(out, flags & PEEK != 0, may_wait)?;
    let wants_all = flags & (WAIT_ALL | PEEK) == WAIT_ALL && socket.with(|end| end.is_stream);
    while wants_all
        && count < out.len()
        && let Ok((_, more @ 1..)) = socket.receive(&mut out[count..], false, may_wait)
    {
        count += more;
    }
    write_address(source, from, length).map(|()| count)
}

/// Ends input (0), output (1) or both (2).
#[export]
pub fn shutdown(fd: Fd, how: u32) -> KernelResult {
    if how > 2 { Err(Errno::EINVAL) } else { get(fd).map(|socket| socket.shut_down(how != 1, how != 0)) }
}

#[export]
pub fn getsockname(fd: Fd, out: Ptr<Address>, length: Ptr<u32>) -> KernelResult {
    write_address(get(fd)?.with(|end| end.local).unwrap_or(UNBOUND), out, length)
}

#[export]
pub fn getpeername(fd: Fd, out: Ptr<Address>, length: Ptr<u32>) -> KernelResult {
    write_address(get(fd)?.with(|end| end.peer).ok_or(Errno::ENOTCONN)?, out, length)
}

#[export]
pub fn setsockopt(fd: Fd, level: i32, name: i32, value: Ptr<u8>, size: u32) -> KernelResult {
    let value = value.bytes(size.min(256).into())?.to_vec();
    let number = u32::read_from_prefix(&value).map(|(number, _)| number).map_err(|_| Errno::EINVAL);
    let timeout = match <[u64; 2]>::read_from_prefix(&value) {
        Ok(([seconds, micros], _)) => Ok(Duration::from_secs(seconds).saturating_add(Duration::from_micros(micros))),
        Err(_) => number.map(|micros| Duration::from_micros(micros.into())),
    };
    let timeout = timeout.map(|timeout| Some(timeout).filter(|timeout| !timeout.is_zero()));
    get(fd)?.with(|end| {
        match (level, name) {
            (SOCKET_LEVEL, RECEIVE_TIMEOUT | SCE_RECEIVE_TIMEOUT) => end.timeouts[0] = timeout?,
            (SOCKET_LEVEL, SEND_TIMEOUT | SCE_SEND_TIMEOUT) => end.timeouts[1] = timeout?,
            (SOCKET_LEVEL, SCE_NON_BLOCKING) => end.is_non_blocking = number? != 0,
            _ => {}
        }
        end.options.insert((level, name), value);
        Ok(())
    })
}

#[export]
pub fn getsockopt(fd: Fd, level: i32, name: i32, out: Ptr<u8>, size: Ptr<u32>) -> KernelResult {
    let value = get(fd)?.with(|end| {
        let usual = match (level, name) {
            (SOCKET_LEVEL, KIND) => [DATAGRAM, STREAM][usize::from(end.is_stream)],
            (SOCKET_LEVEL, SEND_BUFFER | RECEIVE_BUFFER) => CAPACITY as i32,
            (SOCKET_LEVEL, SCE_NON_BLOCKING) => end.is_non_blocking.into(),
            _ => 0,
        };
        end.options.get(&(level, name)).cloned().unwrap_or(usual.as_bytes().into())
    });
    write_sized(&value, out, size)
}

/// Says whether the text was an address.
#[export]
pub fn inet_pton(family: i32, text: Str, out: Ptr<u8>) -> KernelResult<bool> {
    let text = String::from_utf8_lossy(text.prefix(64)?);
    let bytes = match family {
        AF_INET => text.parse().map(|address: Ipv4Addr| address.octets().to_vec()),
        AF_INET6 => text.parse().map(|address: Ipv6Addr| address.octets().to_vec()),
        _ => return Err(Errno::EAFNOSUPPORT),
    };
    Ok(bytes.ok().map(|bytes| out.write_slice(&bytes)).transpose()?.is_some())
}

#[export]
pub fn inet_ntop(family: i32, address: Ptr<u8>, out: Ptr<u8>, size: u32) -> KernelResult<Ptr<u8>> {
    let text = match family {
        AF_INET => Ipv4Addr::from(address.cast::<[u8; 4]>().read()?).to_string(),
        AF_INET6 => Ipv6Addr::from(address.cast::<[u8; 16]>().read()?).to_string(),
        _ => return Err(Errno::EAFNOSUPPORT),
    };
    if text.len() >= size as usize {
        return Err(Errno::ENOSPC);
    }
    out.write_text(text.as_bytes(), size.into())?;
    Ok(out)
}
