//! Guest threads. Each is a host thread.

mod attributes;
mod block;
mod cancel;
mod keys;
mod life;
mod stack;
mod table;

use std::mem::offset_of;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use setebos_abi::{Ambient, Errno, GuestAddr, Ptr, word};
use setebos_cpu::Context;

pub use self::attributes::{Attributes, Policy};
pub use self::block::{MAX_TLS_MODULES, TlsIndex};
pub(crate) use self::block::{OBJECT, ThreadBlock, TlsModule};
pub use self::cancel::CANCELLED;
pub use self::keys::Key;
pub use self::life::Prepared;
pub use self::stack::Stack;
pub use self::table::Threads;
use crate::signal::ThreadSignals;
use crate::{Monitor, Process, Wait, os};

word! {
    /// A thread's number. It is never zero.
    pub struct ThreadId(pub u32);
    /// A `pthread_t`: the address of the thread's object.
    pub struct ThreadHandle(pub GuestAddr);
}

/// A thread of the guest.
pub struct Thread {
    context: Context,
    id: ThreadId,
    block: ThreadBlock,
    stack: Stack,
    name: Mutex<String>,
    attributes: Mutex<Attributes>,
    life: Monitor<life::Life>,
    host: OnceLock<(std::thread::Thread, os::HostThread)>,
    specifics: keys::Specifics,
    cancellation: cancel::Cancellation,
    pub(crate) signals: ThreadSignals,
    read_locks: AtomicU32,
    /// The fiber that it is running, or 0. It means nothing to the kernel.
    pub fiber: AtomicU64,
    background: AtomicBool,
    waiting: Mutex<Option<Wait>>,
    /// How many waits it has begun, which tells one long wait from many short ones.
    waits: AtomicU64,
}

impl Ambient for Thread {
    #[inline(always)]
    fn get() -> &'static Self {
        Self::current().expect("system functions run only on guest threads")
    }
}

impl Thread {
    /// The calling thread, if it is the guest's. Ask again after a call into the guest, which may return on another.
    #[inline(always)]
    pub fn current<'a>() -> Option<&'a Self> {
        let context = std::ptr::from_ref(Context::current()?);
        // SAFETY: the only contexts that run are those inside a `Thread`, which its host thread keeps alive.
        Some(unsafe { &*context.byte_sub(offset_of!(Self, context)).cast::<Self>() })
    }

    /// Its number.
    #[inline]
    pub fn id(&self) -> ThreadId {
        self.id
    }

    /// Its `pthread_t`.
    #[inline]
    pub fn handle(&self) -> ThreadHandle {
        self.block.handle()
    }

    /// Its stack.
    pub fn stack(&self) -> &Stack {
        &self.stack
    }

    /// Its state on the CPU.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Its name.
    pub fn name(&self) -> String {
        self.name.lock().clone()
    }

    /// Renames it.
    pub fn rename(&self, name: String) {
        *self.name.lock() = name;
    }

    /// Its attributes as they are now.
    pub fn attributes(&self) -> Attributes {
        *self.attributes.lock()
    }

    /// Changes its attributes. The host takes a low priority as a hint.
    pub fn change_attributes(&self, change: impl FnOnce(&mut Attributes)) {
        let mut attributes = self.attributes.lock();
        change(&mut attributes);
        self.life.read(|life| self.host.get().filter(|_| life.result.is_none()).map(|(_, host)| attributes.hint(host)));
    }

    /// Where its bytes for [shortcuts](crate::linker::Shortcut) are.
    pub fn shortcut_area(&self) -> GuestAddr {
        self.block.pointer + crate::linker::Shortcut::THREAD_AREA
    }

    /// Where its `errno` is.
    #[inline]
    pub fn errno_location(&self) -> Ptr<i32> {
        self.block.errno()
    }

    /// Its `errno`.
    pub fn errno(&self) -> Errno {
        Errno(self.errno_location().read().unwrap_or_default())
    }

    /// Sets its `errno`, for a function that does so and still returns a result.
    pub fn set_errno(&self, errno: Errno) {
        // The block is in guest memory, so this cannot fail.
        let _ = self.errno_location().write(errno.0);
    }

    /// The processor time that it has used, while it runs.
    pub fn cpu_time(&self) -> Option<Duration> {
        self.life.read(|life| self.host.get().filter(|_| life.result.is_none())?.1.cpu_time())
    }

    /// Says that it only feeds a device, so that it does not keep the process alive by itself.
    pub fn mark_background(&self) {
        if !self.background.load(Ordering::Relaxed) {
            self.background.store(true, Ordering::SeqCst);
            Process::get().threads().end_process_if_idle();
        }
    }

    #[inline]
    pub(crate) fn read_locks(&self) -> &AtomicU32 {
        &self.read_locks
    }

    /// Makes it look again at whatever it waits for.
    pub(crate) fn wake(&self) {
        if let Some((host, _)) = self.host.get() {
            host.unpark();
        }
    }

    pub(crate) fn note_wait(&self, wait: Option<&Wait>) {
        *self.waiting.lock() = wait.cloned();
        self.waits.store(self.waits.load(Ordering::Relaxed) + 1, Ordering::Relaxed);
    }

    /// What it is blocked on, and a number that changes with each wait.
    pub(crate) fn waiting(&self) -> Option<(Wait, u64)> {
        self.waiting.lock().clone().map(|wait| (wait, self.waits.load(Ordering::Relaxed)))
    }

    /// Whether a wait must break off.
    pub(crate) fn is_interrupted(&self, cancellable: bool) -> bool {
        self.has_signal_due()
            || self.is_cancelled() && (cancellable || self.cancels_at_once())
            || Process::get().debugger().wants(self)
    }
}

impl std::fmt::Display for Thread {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "thread {} {:?}", self.id.0, self.name())
    }
}
