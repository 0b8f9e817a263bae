//! A guest thread's state on the host, and the kernel that decides what its faults mean.

use std::cell::{Cell, UnsafeCell};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{io, ptr};

use parking_lot::Mutex;
use setebos_abi::{Frame, GuestAddr, Outcome, Ptr};
use setebos_memory::AddressSpace;

use crate::history::History;
use crate::stack::HostStack;
use crate::{CallRecord, Fault, Registers, os};

/// The kernel, as the CPU sees it. Its methods run on the guest thread concerned, and may [`call`](crate::call) it.
pub trait Supervisor: Sync {
    /// The thread has been [interrupted](Context::interrupt). It resumes from `registers`.
    fn interrupt(&self, registers: &mut Registers);

    /// The guest ran a `syscall` instruction. It resumes from `registers`.
    fn system_call(&self, registers: &mut Registers);

    /// Guest code faulted. If this returns, it resumes from `registers`.
    fn fault(&self, fault: Fault, registers: &mut Registers);

    /// A system function faulted on the guest's behalf. It may hold locks, and cannot go on.
    fn fault_in_call(&self, fault: Fault, registers: &Registers) -> !;

    /// Runs a system function while [tracing](crate::set_tracing) is on.
    fn trace(&self, frame: &mut Frame, function: fn(&mut Frame) -> Outcome) -> Outcome;
}

/// Why guest code cannot run on this host.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    /// The processor is too old.
    #[error(
        "this processor lacks {0}, which every title uses: it takes an Intel Haswell, an AMD Zen or anything later"
    )]
    Lacks(&'static str),
    /// The host refused something.
    #[error("cannot prepare the host to run guest code: {0}")]
    Host(#[from] io::Error),
}

static INSTALLED: OnceLock<(&'static AddressSpace, &'static dyn Supervisor)> = OnceLock::new();

/// Checks the processor and installs the fault handlers. Only the first call's arguments count.
pub fn install(memory: &'static AddressSpace, supervisor: &'static dyn Supervisor) -> Result<(), SetupError> {
    if let Some(name) = os::lacking_feature() {
        return Err(SetupError::Lacks(name));
    }
    if INSTALLED.set((memory, supervisor)).is_ok() {
        os::install()?;
    }
    Ok(())
}

fn installed() -> &'static (&'static AddressSpace, &'static dyn Supervisor) {
    INSTALLED.get().expect("guest code runs only after `install`")
}

pub(crate) fn memory() -> &'static AddressSpace {
    installed().0
}

pub(crate) fn supervisor() -> &'static dyn Supervisor {
    installed().1
}

/// The host's side of one guest thread.
#[repr(C)]
pub struct Context {
    /// While guest code runs, the idle stack that its next call will use. Otherwise the stack that we are on.
    pub(crate) stack: Cell<*const HostStack>,
    /// An interrupt is due.
    pub(crate) attention: AtomicBool,
    /// Stands for the host thread's own stack.
    pub(crate) outermost: Cell<*const HostStack>,
    pub(crate) spare: UnsafeCell<Vec<&'static HostStack>>,
    pub(crate) thread_block: GuestAddr,
    pub(crate) errno: Ptr<i32>,
    pub(crate) history: History,
    host_thread: Mutex<Option<os::HostThread>>,
}

// SAFETY: the cells are used only by the thread that is inside `run`, which `host_thread` keeps to one at a time.
unsafe impl Sync for Context {}
// SAFETY: outside `run`, the cells point to nothing.
unsafe impl Send for Context {}

impl Context {
    /// A thread whose `fs:0` is at `thread_block`, and whose POSIX calls report failure in `errno`.
    pub fn new(thread_block: GuestAddr, errno: Ptr<i32>) -> Self {
        Self {
            stack: Cell::new(ptr::null()),
            attention: AtomicBool::new(false),
            outermost: Cell::new(ptr::null()),
            spare: UnsafeCell::default(),
            thread_block,
            errno,
            history: History::default(),
            host_thread: Mutex::new(None),
        }
    }

    /// Makes the calling host thread this guest thread while `body` runs. Guest functions that it
    /// [calls](crate::call) get the stack below `guest_stack`.
    ///
    /// # Panics
    /// If this guest thread is running already, or the host thread is another guest thread.
    pub fn run<R>(&self, guest_stack: GuestAddr, body: impl FnOnce() -> R) -> io::Result<R> {
        assert!(os::current().is_null(), "a host thread is one guest thread at a time");
        let outermost = HostStack::new(guest_stack);
        let (_attached, thread) = os::Attached::new(self)?;
        assert!(self.host_thread.lock().replace(thread).is_none(), "a guest thread runs once at a time");
        self.stack.set(&raw const outermost);
        self.outermost.set(&raw const outermost);
        let result = body();
        // SAFETY: this thread owns the cell, and no other borrow of it is live.
        HostStack::give_back(unsafe { &mut *self.spare.get() }.drain(..));
        *self.host_thread.lock() = None;
        Ok(result)
    }

    /// Has [`Supervisor::interrupt`] called on this thread: at once if it is in guest code, or else when it next is.
    pub fn interrupt(&self) {
        self.attention.store(true, Ordering::SeqCst);
        if let Some(thread) = &*self.host_thread.lock() {
            thread.interrupt();
        }
    }

    /// Takes an interrupt that is due, so that a wait can deliver it itself.
    #[inline]
    pub fn take_interrupt(&self) -> bool {
        self.attention.load(Ordering::SeqCst) && self.attention.swap(false, Ordering::SeqCst)
    }

    /// The thread's last system calls, oldest first.
    pub fn history(&self) -> Vec<CallRecord> {
        self.history.records()
    }

    /// The calling thread's context. Ask again after any call into the guest, which may return on another thread.
    #[inline(always)]
    pub fn current<'a>() -> Option<&'a Self> {
        // SAFETY: the pointer is null, or set by `run`, which outlives everything that runs on this thread meanwhile.
        unsafe { os::current().as_ref() }
    }

    #[inline(always)]
    pub(crate) fn stack(&self) -> &'static HostStack {
        // SAFETY: only this context's own thread calls this, inside `run`, where the pointer is always valid.
        unsafe { &*self.stack.get() }
    }
}

/// The calling thread's guest registers, as far as they are known. `None` if it is not a guest thread.
pub fn registers() -> Option<Registers> {
    let stack = Context::current()?.stack();
    // SAFETY: a non-null pointer is to registers lower on the stack that we are running on.
    if let Some(stopped) = unsafe { stack.stopped.get().as_ref() } {
        return Some(stopped.clone());
    }
    // SAFETY: this copies the frame of the call that we are inside, which nothing writes meanwhile.
    let frame = unsafe { stack.frame.get().read() };
    Some(Registers::of_call(&frame, memory().peek_value(frame.rsp).unwrap_or_default()))
}

pub(crate) fn fault_in_call(fault: Fault) -> ! {
    supervisor().fault_in_call(fault, &registers().unwrap_or_default())
}
