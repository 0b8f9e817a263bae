//! Signals, and the console's exceptions, which are signals with another kind of handler.
//!
//! A handler runs on the target thread: over its guest code, or inside a wait. It never runs over our own code.

mod context;
mod deliver;
mod set;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use setebos_abi::{Ambient, Errno, GuestFn, KernelResult};

pub use self::context::SignalInfo;
pub use self::set::{Signal, SignalSet};
use crate::{Process, Thread, Wait};

/// What a signal does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Handler {
    /// Ends the process, or nothing, by the signal.
    #[default]
    Default,
    /// Nothing.
    Ignore,
    /// Calls `handler(signal, info, context)`.
    Posix(GuestFn),
    /// Calls `handler(signal, context)`. Waits go on afterwards.
    Exception(GuestFn),
}

/// A handler, and how it is run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Action {
    /// The handler.
    pub handler: Handler,
    /// The `SA_*` bits.
    pub flags: u32,
    /// Signals to block while it runs.
    pub mask: SignalSet,
}

impl Action {
    /// The handler is for one signal only.
    pub const RESET_HANDLER: u32 = 0x04;
    /// The signal is not blocked in its own handler.
    pub const NO_DEFER: u32 = 0x10;
}

/// The process's handlers, and the signals that no thread has been able to take yet.
pub struct Signals {
    actions: Mutex<[Action; Signal::COUNT]>,
    pending: Mutex<VecDeque<SignalInfo>>,
}

impl Default for Signals {
    fn default() -> Self {
        Self { actions: Mutex::new([Action::default(); Signal::COUNT]), pending: Mutex::default() }
    }
}

/// A thread's share of the signal state.
#[derive(Default)]
pub(crate) struct ThreadSignals {
    state: Mutex<ThreadState>,
    /// Whether a signal that it does not block is pending.
    due: AtomicBool,
}

#[derive(Default)]
struct ThreadState {
    blocked: SignalSet,
    /// What it is in `sigwait` for.
    awaited: SignalSet,
    pending: VecDeque<SignalInfo>,
}

fn enqueue(pending: &mut VecDeque<SignalInfo>, info: SignalInfo) {
    // POSIX lets other signals merge, and a periodic timer would otherwise fill the queue.
    if info.signal.is_real_time() || pending.iter().all(|queued| queued.signal != info.signal) {
        pending.push_back(info);
    }
}

/// Takes the lowest-numbered signal that `wanted` accepts.
fn dequeue(pending: &mut VecDeque<SignalInfo>, wanted: impl Fn(Signal) -> bool) -> Option<SignalInfo> {
    let found = pending.iter().enumerate().filter(|(_, info)| wanted(info.signal)).min_by_key(|(_, info)| info.signal);
    pending.remove(found?.0)
}

impl Signals {
    /// What a signal does.
    pub fn action(&self, signal: Signal) -> KernelResult<Action> {
        Ok(self.actions.lock()[signal.index()?])
    }

    /// Changes what a signal does.
    pub fn change_action<R>(&self, signal: Signal, change: impl FnOnce(&mut Action) -> R) -> KernelResult<R> {
        if SignalSet::UNSTOPPABLE.has(signal) {
            return Err(Errno::EINVAL);
        }
        Ok(change(&mut self.actions.lock()[signal.index()?]))
    }

    /// Whether a signal has been sent, to the process or to any thread, and not yet taken.
    pub fn is_pending(&self, signal: Signal) -> bool {
        Process::get().threads().running().iter().any(|thread| thread.pending_signals().has(signal))
    }

    /// Sends a signal to the process: to the caller if it can take it, or else to any thread that can.
    pub fn send(&self, info: SignalInfo) -> KernelResult {
        info.signal.index()?;
        // The lock keeps a thread from opening its mask between the search and the queueing.
        let mut pending = self.pending.lock();
        let threads = Process::get().threads().running();
        let accepts = |thread: &&Thread| {
            let state = thread.signals.state.lock();
            !state.blocked.has(info.signal) || state.awaited.has(info.signal)
        };
        match Thread::current().into_iter().chain(threads.iter().map(|thread| &**thread)).find(accepts) {
            Some(thread) => thread.send_signal(info)?,
            None => enqueue(&mut pending, info),
        }
        Ok(())
    }
}

impl ThreadSignals {
    /// The state of a thread that the calling thread makes.
    pub fn inherited() -> Self {
        let blocked = Thread::current().map(Thread::blocked_signals).unwrap_or_default();
        Self { state: Mutex::new(ThreadState { blocked, ..ThreadState::default() }), due: false.into() }
    }
}

impl Thread {
    fn change_signals<R>(&self, change: impl FnOnce(&mut ThreadState) -> R) -> R {
        let mut state = self.signals.state.lock();
        let result = change(&mut state);
        self.signals.due.store(state.pending.iter().any(|info| !state.blocked.has(info.signal)), Ordering::SeqCst);
        result
    }

    /// Changes the state, and takes over the process's pending signals that this thread now accepts.
    fn open_to(&self, change: impl FnOnce(&mut ThreadState)) {
        let mut shared = Process::get().signals().pending.lock();
        self.change_signals(|state| {
            change(state);
            while let Some(info) =
                dequeue(&mut shared, |signal| !state.blocked.has(signal) || state.awaited.has(signal))
            {
                enqueue(&mut state.pending, info);
            }
        });
    }

    #[inline]
    pub(crate) fn has_signal_due(&self) -> bool {
        self.signals.due.load(Ordering::SeqCst)
    }

    /// Sends it a signal. Any thread may call this.
    pub fn send_signal(&self, info: SignalInfo) -> KernelResult {
        info.signal.index()?;
        self.change_signals(|state| enqueue(&mut state.pending, info));
        self.context().interrupt();
        self.wake();
        Ok(())
    }

    /// The signals that it blocks.
    pub fn blocked_signals(&self) -> SignalSet {
        self.signals.state.lock().blocked
    }

    /// Sets the signals that the calling thread blocks. Those that it lets in are handled before the guest goes on.
    pub fn block_signals(&self, blocked: SignalSet) {
        self.open_to(|state| state.blocked = blocked.without(SignalSet::UNSTOPPABLE));
        if self.has_signal_due() {
            self.context().interrupt();
        }
    }

    /// The signals that wait for it or for the process.
    pub fn pending_signals(&self) -> SignalSet {
        let shared = Process::get().signals().pending.lock();
        shared.iter().chain(&self.signals.state.lock().pending).map(|info| info.signal).collect()
    }

    /// Waits for one of some signals, and takes it without running its handler.
    pub fn await_signal(&self, awaited: SignalSet, wait: &Wait) -> KernelResult<SignalInfo> {
        self.open_to(|state| state.awaited = awaited);
        let info =
            self.sleep_for(wait, || self.change_signals(|state| dequeue(&mut state.pending, |it| awaited.has(it))));
        self.change_signals(|state| state.awaited = SignalSet::default());
        info
    }
}
