//! A server for GDB's remote protocol, on the loopback address.

mod modules;
mod target;

use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use gdbstub::common::Signal;
use gdbstub::conn::ConnectionExt;
use gdbstub::stub::run_blocking::{BlockingEventLoop, Event, WaitForStopReasonError};
use gdbstub::stub::{DisconnectReason, GdbStub, MultiThreadStopReason};
use parking_lot::Mutex;
use setebos_kernel::signal::Signal as GuestSignal;
use setebos_kernel::{Ending, Process, Stop};

use self::target::{Guest, tid};

/// How often a running title's connection is checked for an interrupt.
const POLL: Duration = Duration::from_millis(20);
/// The status of a title that the debugger kills, as a shell reports `SIGKILL`.
const KILLED: i32 = 137;

/// The server. It takes one debugger at a time, and another once that has detached.
pub struct Server {
    session: Arc<Mutex<()>>,
}

impl Server {
    /// Listens, and holds the title at its first instruction until a debugger resumes it.
    pub fn start(process: &'static Process, port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        eprintln!("waiting for GDB: target remote {}", listener.local_addr()?);
        process.debugger().attach();
        let session = Arc::new(Mutex::new(()));
        let held = session.clone();
        std::thread::Builder::new().name("gdb".into()).spawn(move || {
            for connection in listener.incoming().flatten() {
                let _held = held.lock();
                serve(process, connection);
            }
        })?;
        Ok(Self { session })
    }

    /// Gives the debugger a moment to hear how the title ended.
    pub fn finish(self) {
        drop(self.session.try_lock_for(Duration::from_secs(1)));
    }
}

fn serve(process: &'static Process, connection: TcpStream) {
    while process.threads().running().is_empty() && process.wait(POLL).is_none() {}
    process.debugger().attach();
    match GdbStub::new(connection).run_blocking::<Events>(&mut Guest::new(process)) {
        Ok(DisconnectReason::Kill) => return process.end(Ending::Exited(KILLED)),
        Ok(_) => {}
        Err(error) => process.warn("debugger lost", error),
    }
    process.debugger().detach();
}

struct Events;

impl BlockingEventLoop for Events {
    type Target = Guest;
    type Connection = TcpStream;
    type StopReason = MultiThreadStopReason<u64>;

    fn wait_for_stop_reason(
        guest: &mut Guest,
        connection: &mut TcpStream,
    ) -> Result<Event<Self::StopReason>, WaitForStopReasonError<&'static str, io::Error>> {
        use gdbstub::stub::BaseStopReason::{Exited, Library, SignalWithThread, SwBreak, Terminated};
        let reason = loop {
            if let Some((thread, stop)) = guest.process.debugger().next_stop(POLL) {
                let tid = tid(thread);
                break match stop {
                    Stop::Breakpoint => SwBreak(tid),
                    Stop::Stepped => SignalWithThread { tid, signal: Signal::SIGTRAP },
                    Stop::ModulesChanged => Library(tid),
                    // GDB and FreeBSD number these signals alike.
                    Stop::Fatal(GuestSignal(number)) => SignalWithThread { tid, signal: Signal(number as u8) },
                };
            }
            match guest.process.wait(Duration::ZERO) {
                Some(Ending::Exited(status)) => break Exited(status as u8),
                Some(Ending::Faulted(_)) => break Terminated(Signal::SIGABRT),
                None => {}
            }
            if ConnectionExt::peek(connection).map_err(WaitForStopReasonError::Connection)?.is_some() {
                return connection.read().map(Event::IncomingData).map_err(WaitForStopReasonError::Connection);
            }
        };
        Ok(Event::TargetStopped(reason))
    }

    fn on_interrupt(guest: &mut Guest) -> Result<Option<Self::StopReason>, &'static str> {
        guest.process.debugger().stop();
        let first = guest.process.threads().running().first().map(|thread| tid(thread.id()));
        Ok(first.map(|tid| MultiThreadStopReason::SignalWithThread { tid, signal: Signal::SIGINT }))
    }
}
