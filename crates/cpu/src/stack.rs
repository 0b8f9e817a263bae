//! The pool of host stacks.

use std::cell::{Cell, UnsafeCell};
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use setebos_abi::{Export, Frame, GuestAddr, Outcome};

use crate::{Registers, context, os};

/// The most stacks that may exist: two for each thread, and one for each callback that is under way.
const LIMIT: usize = 16_384;

/// What a frame names before any call has filled it.
static NO_CALL: Export = Export::internal("(no call)", |_| Outcome::of(0));

/// The header of a host stack. The stack grows down from it.
#[repr(C)]
pub struct HostStack {
    /// The call that is running on this stack.
    pub frame: UnsafeCell<Frame>,
    /// The guest's registers, if it came here by a fault or an interrupt and not by a call.
    pub stopped: Cell<*const Registers>,
    /// Bytes of the guest's stack that are lent out, which callbacks must run below.
    pub lent: Cell<u64>,
    /// The host's stack pointer while this stack is parked.
    pub parked_at: Cell<u64>,
    /// Non-zero while it is parked. The guest's stack holds a copy at `anchor` for as long as it can return here.
    pub cookie: AtomicU64,
    pub anchor: AtomicU64,
    next_cookie: Cell<u64>,
    /// Always zero. Windows's unwinder is told that this is the return address of the stack's first frame.
    pub unwind_end: u64,
}

// SAFETY: one thread at a time runs on a stack. Others use only the atomics, until they have won the stack by them.
unsafe impl Sync for HostStack {}

struct Pool {
    all: Vec<&'static HostStack>,
    free: Vec<&'static HostStack>,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { all: Vec::new(), free: Vec::new() });

impl HostStack {
    /// Room for anything that a system function does, a graphics driver's calls included. Only what is used takes
    /// memory.
    pub const SIZE: usize = 2 << 20;

    /// A header whose callbacks will run below `guest_stack`.
    pub fn new(guest_stack: GuestAddr) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        Self {
            frame: UnsafeCell::new(Frame { rsp: guest_stack, ..Frame::new(&NO_CALL) }),
            stopped: Cell::new(std::ptr::null()),
            lent: Cell::new(0),
            parked_at: Cell::new(0),
            cookie: AtomicU64::new(0),
            anchor: AtomicU64::new(0),
            next_cookie: Cell::new(SERIAL.fetch_add(1, Ordering::Relaxed).wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1),
            unwind_end: 0,
        }
    }

    /// A value that this stack has not been parked with before. It is odd, and so never zero.
    #[inline]
    pub fn fresh_cookie(&self) -> u64 {
        self.next_cookie.replace(self.next_cookie.get().wrapping_add(2))
    }

    /// Takes a stack from the pool, unless the limit has been reached.
    pub fn take() -> Option<&'static Self> {
        let mut pool = POOL.lock();
        if pool.free.is_empty() {
            pool.free = pool.all.iter().copied().filter(|stack| stack.reclaim()).collect();
        }
        if pool.free.is_empty() && pool.all.len() < LIMIT {
            let header = os::allocate_stack(Self::SIZE)?.cast::<Self>().wrapping_sub(1);
            // SAFETY: the memory is fresh, aligned and never freed.
            let stack = unsafe {
                header.write(Self::new(GuestAddr::NULL));
                &*header
            };
            pool.all.push(stack);
            return Some(stack);
        }
        pool.free.pop().inspect(|stack| stack.abandon())
    }

    /// Notes the registers with which the guest was diverted to this stack. Clear `stopped` before they go.
    pub fn stop_at(&self, registers: &Registers) {
        self.stopped.set(registers);
        // SAFETY: no call is using the frame. Callbacks take the guest's stack pointer from it.
        unsafe { (*self.frame.get()).rsp = registers.rsp() };
    }

    /// Forgets what was running on this stack.
    pub fn abandon(&self) {
        self.stopped.set(std::ptr::null());
        self.lent.set(0);
    }

    pub fn give_back(stacks: impl IntoIterator<Item = &'static Self>) {
        POOL.lock().free.extend(stacks);
    }

    /// Wins this stack if it is parked, and the guest has overwritten or unmapped the frame that would return to it.
    fn reclaim(&self) -> bool {
        let cookie = self.cookie.load(Ordering::Acquire);
        cookie != 0
            && context::memory().peek_value(GuestAddr(self.anchor.load(Ordering::Acquire))) != Ok(cookie)
            && self.cookie.compare_exchange(cookie, 0, Ordering::AcqRel, Ordering::Relaxed).is_ok()
    }
}
