//! An IPv4 network with one host and no way out.

use std::collections::{BTreeMap, VecDeque};
use std::net::{Ipv4Addr, SocketAddrV4};
use std::sync::Arc;
use std::time::Duration;

use setebos_abi::{Ambient, Errno, KernelResult};
use setebos_kernel::files::{File, FileKind, OpenFlags, Stat};
use setebos_kernel::{Clock, Monitor, Thread, Wait};

/// How many bytes may wait to be read from a socket.
pub const CAPACITY: usize = 256 << 10;
const MAX_DATAGRAM: usize = 65_507;
const MAX_BACKLOG: usize = 128;
const FIRST_FREE_PORT: u16 = 49_152;
pub const UNBOUND: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, 0);

static NETWORK: Monitor<Network> = Monitor::new(Network { ends: BTreeMap::new(), last: 0 });

type Key = u64;

struct Network {
    ends: BTreeMap<Key, End>,
    last: Key,
}

/// The state of one socket.
#[derive(Default)]
pub struct End {
    pub is_stream: bool,
    pub local: Option<SocketAddrV4>,
    pub peer: Option<SocketAddrV4>,
    pub is_non_blocking: bool,
    /// For receiving and for sending.
    pub timeouts: [Option<Duration>; 2],
    /// Options that change nothing on this network, by level and name.
    pub options: BTreeMap<(i32, i32), Vec<u8>>,
    /// It came from `accept`, and shares its listener's port.
    is_accepted: bool,
    /// The other end of a stream.
    link: Option<Key>,
    /// For a listener, the connections that wait.
    backlog: Option<VecDeque<Key>>,
    inbox: VecDeque<(SocketAddrV4, Vec<u8>)>,
    queued: usize,
    has_input_ended: bool,
    has_output_ended: bool,
}

impl Network {
    fn add(&mut self, end: End) -> Key {
        self.last += 1;
        self.ends.insert(self.last, end);
        self.last
    }

    /// A socket's end lives as long as the socket.
    fn end(&mut self, key: Key) -> &mut End {
        self.ends.entry(key).or_default()
    }

    fn owner(&self, is_stream: bool, port: u16) -> Option<Key> {
        let owns =
            |end: &End| end.is_stream == is_stream && !end.is_accepted && end.local.is_some_and(|it| it.port() == port);
        self.ends.iter().find(|(_, end)| owns(end)).map(|(&key, _)| key)
    }

    fn bind(&mut self, key: Key, mut address: SocketAddrV4) -> KernelResult<SocketAddrV4> {
        let is_stream = self.end(key).is_stream;
        let mut ports = if address.port() == 0 { FIRST_FREE_PORT..=u16::MAX } else { address.port()..=address.port() };
        address.set_port(ports.find(|&port| self.owner(is_stream, port).is_none()).ok_or(Errno::EADDRINUSE)?);
        Ok(*self.end(key).local.insert(address))
    }

    /// The address that others see, binding the socket if need be.
    fn source(&mut self, key: Key) -> KernelResult<SocketAddrV4> {
        let bound = self.end(key).local.map_or_else(|| self.bind(key, UNBOUND), Ok)?;
        Ok(SocketAddrV4::new(Ipv4Addr::LOCALHOST, bound.port()))
    }

    fn close(&mut self, key: Key) {
        let Some(end) = self.ends.remove(&key) else { return };
        end.backlog.into_iter().flatten().for_each(|waiting| self.close(waiting));
        if let Some(other) = end.link.and_then(|other| self.ends.get_mut(&other)) {
            (other.link, other.has_input_ended, other.has_output_ended) = (None, true, true);
        }
    }

    /// None means that it must wait for room.
    fn send(&mut self, key: Key, bytes: &[u8], to: Option<SocketAddrV4>) -> KernelResult<Option<usize>> {
        let End { is_stream, link, peer, has_output_ended, .. } = *self.end(key);
        let target = match is_stream {
            _ if has_output_ended => return Err(Errno::EPIPE),
            true => Some(link.ok_or(Errno::ENOTCONN)?),
            false if bytes.len() > MAX_DATAGRAM => return Err(Errno::EMSGSIZE),
            false => self.owner(false, reachable(to.or(peer).ok_or(Errno::EDESTADDRREQ)?)?.port()),
        };
        let source = self.source(key)?;
        let Some(target) = target.map(|target| self.end(target)) else { return Ok(Some(bytes.len())) };
        let room = CAPACITY.saturating_sub(target.queued);
        let count = match is_stream {
            true if bytes.is_empty() => return Ok(Some(0)),
            true if room == 0 => return Ok(None),
            // A datagram that does not fit, or is not wanted, is lost.
            false if room <= bytes.len() || target.inbox.len() >= 4096 => return Ok(Some(bytes.len())),
            false if target.peer.is_some_and(|peer| peer.port() != source.port()) => return Ok(Some(bytes.len())),
            _ => room.min(bytes.len()),
        };
        target.inbox.push_back((source, bytes[..count].to_vec()));
        target.queued += count;
        Ok(Some(count))
    }
}

impl End {
    /// None means that it must wait for something to come.
    fn receive(&mut self, room: usize, peek: bool) -> KernelResult<Option<(SocketAddrV4, Vec<u8>)>> {
        if self.is_stream && self.peer.is_none() {
            return Err(Errno::ENOTCONN);
        }
        let Some(&(source, _)) = self.inbox.front() else {
            return Ok(self.has_input_ended.then(|| (UNBOUND, Vec::new())));
        };
        let pieces = self.inbox.iter().take(if self.is_stream { usize::MAX } else { 1 });
        let bytes: Vec<u8> = pieces.flat_map(|(_, piece)| piece).take(room).copied().collect();
        let mut left = bytes.len();
        while !peek && let Some((_, mut piece)) = self.inbox.pop_front() {
            let taken = if self.is_stream { left.min(piece.len()) } else { piece.len() };
            (self.queued, left) = (self.queued - taken, left.saturating_sub(taken));
            piece.drain(..taken);
            if !piece.is_empty() {
                self.inbox.push_front((source, piece));
            }
            if left == 0 {
                break;
            }
        }
        Ok(Some((source, bytes)))
    }
}

fn reachable(address: SocketAddrV4) -> KernelResult<SocketAddrV4> {
    if address.ip().is_loopback() || address.ip().is_unspecified() { Ok(address) } else { Err(Errno::ENETUNREACH) }
}

/// A socket, as a file. Dropping it closes it.
pub struct Socket(Key);

impl Socket {
    pub fn new(is_stream: bool) -> Self {
        Self(NETWORK.update(|network| network.add(End { is_stream, ..End::default() })))
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut End) -> R) -> R {
        NETWORK.update(|network| work(network.end(self.0)))
    }

    /// Tries until `attempt` gives something. `direction` indexes the timeouts.
    fn block<R: Send + 'static>(
        &self,
        may_wait: bool,
        direction: usize,
        attempt: impl Fn(&mut Network) -> KernelResult<Option<R>> + Send + Clone + 'static,
    ) -> KernelResult<R> {
        let (is_non_blocking, timeout) = self.with(|end| (end.is_non_blocking, end.timeouts[direction]));
        if let Some(result) = NETWORK.update(&attempt)? {
            return Ok(result);
        }
        if is_non_blocking || !may_wait {
            return Err(Errno::EAGAIN);
        }
        let wait = Wait::new("socket").until(timeout.and_then(Clock::after)).interruptible().cancellable();
        let result = NETWORK.wait(Thread::get(), &wait, move |network| attempt(network).transpose());
        // What it did may be what another waits for.
        NETWORK.update(|_| ());
        result.map_err(|errno| if errno == Errno::ETIMEDOUT { Errno::EAGAIN } else { errno })?
    }

    pub fn bind(&self, address: SocketAddrV4) -> KernelResult {
        reachable(address).map_err(|_| Errno::EADDRNOTAVAIL)?;
        NETWORK.update(|network| match network.end(self.0).local {
            Some(_) => Err(Errno::EINVAL),
            None => network.bind(self.0, address).map(drop),
        })
    }

    pub fn listen(&self) -> KernelResult {
        NETWORK.update(|network| {
            network.source(self.0)?;
            match network.end(self.0) {
                End { is_stream: false, .. } => Err(Errno::ENOTSUP),
                End { peer: Some(_), .. } => Err(Errno::EINVAL),
                end => Ok(_ = end.backlog.get_or_insert_default()),
            }
        })
    }

    pub fn connect(&self, address: SocketAddrV4) -> KernelResult {
        NETWORK.update(|network| {
            let (address, source) = (reachable(address)?, network.source(self.0)?);
            let end = network.end(self.0);
            if end.is_stream {
                if end.peer.is_some() || end.backlog.is_some() {
                    return Err(Errno::EISCONN);
                }
                let has_room = |key: &Key| network.ends[key].backlog.as_ref().is_some_and(|it| it.len() < MAX_BACKLOG);
                let listener = network.owner(true, address.port()).filter(has_room).ok_or(Errno::ECONNREFUSED)?;
                let (local, peer, link) = (Some(address), Some(source), Some(self.0));
                let other =
                    network.add(End { is_stream: true, is_accepted: true, local, peer, link, ..End::default() });
                network.end(listener).backlog.get_or_insert_default().push_back(other);
                network.end(self.0).link = Some(other);
            }
            network.end(self.0).peer = Some(address);
            Ok(())
        })
    }

    pub fn accept(&self) -> KernelResult<Self> {
        let key = self.0;
        let next = move |network: &mut Network| match network.end(key) {
            End { has_input_ended: true, .. } => Err(Errno::ECONNABORTED),
            end => Ok(end.backlog.as_mut().ok_or(Errno::EINVAL)?.pop_front()),
        };
        self.block(true, 0, next).map(Self)
    }

    /// A stream that may wait takes all of the bytes, unless it fails first.
    pub fn send(&self, bytes: &[u8], to: Option<SocketAddrV4>, may_wait: bool) -> KernelResult<usize> {
        let (key, mut sent) = (self.0, 0);
        loop {
            let piece: Arc<[u8]> = bytes[sent..bytes.len().min(sent + CAPACITY)].into();
            match self.block(may_wait, 1, move |network| network.send(key, &piece, to)) {
                Ok(count) if sent + count < bytes.len() => sent += count,
                Ok(count) => return Ok(sent + count),
                Err(errno) => return if sent > 0 { Ok(sent) } else { Err(errno) },
            }
        }
    }

    pub fn receive(&self, out: &mut [u8], peek: bool, may_wait: bool) -> KernelResult<(SocketAddrV4, usize)> {
        let (key, room) = (self.0, out.len());
        let (source, bytes) = self.block(may_wait, 0, move |network| network.end(key).receive(room, peek))?;
        out[..bytes.len()].copy_from_slice(&bytes);
        Ok((source, bytes.len()))
    }

    pub fn shut_down(&self, input: bool, output: bool) {
        NETWORK.update(|network| {
            let end = network.end(self.0);
            end.has_input_ended |= input;
            end.has_output_ended |= output;
            if let Some(other) = end.link {
                network.end(other).has_input_ended |= output;
            }
        });
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        NETWORK.update(|network| network.close(self.0));
    }
}

impl File for Socket {
    fn stat(&self) -> KernelResult<Stat> {
        Ok(Stat::of_kind(FileKind::Socket))
    }

    fn read(&self, bytes: &mut [u8], offset: Option<u64>) -> KernelResult<usize> {
        offset.map_or_else(|| self.receive(bytes, false, true).map(|(_, count)| count), |_| Err(Errno::ESPIPE))
    }

    fn write(&self, bytes: &[u8], offset: Option<u64>) -> KernelResult<usize> {
        offset.map_or_else(|| self.send(bytes, None, true), |_| Err(Errno::ESPIPE))
    }

    fn flags(&self) -> OpenFlags {
        OpenFlags::READ_WRITE
            | if self.with(|end| end.is_non_blocking) { OpenFlags::NON_BLOCKING } else { OpenFlags::empty() }
    }

    fn set_flags(&self, flags: OpenFlags) {
        self.with(|end| end.is_non_blocking = flags.contains(OpenFlags::NON_BLOCKING));
    }

    fn readiness(&self) -> (bool, bool) {
        NETWORK.read(|network| {
            let end = &network.ends[&self.0];
            let has_caller = end.backlog.as_ref().is_some_and(|backlog| !backlog.is_empty());
            let has_room = end.link.map_or(!end.is_stream, |other| network.ends[&other].queued < CAPACITY);
            (has_caller || !end.inbox.is_empty() || end.has_input_ended, has_room || end.has_output_ended)
        })
    }
}
