//! Prepares a host thread to run guest code, and interrupts it.

use std::sync::atomic::Ordering;
use std::{io, ptr};

use setebos_memory::GuestThread;
use windows_sys::Win32::System::Diagnostics::Debug::{CONTEXT, CONTEXT_CONTROL_AMD64, SetThreadContext};
use windows_sys::Win32::System::Memory::{MEM_COMMIT, MEM_RESERVE, PAGE_NOACCESS, PAGE_READWRITE, VirtualAlloc};

use super::diversion::{self, Cause};
use super::slots::{self, CONTEXT_SLOT, THREAD_POINTER};
use crate::Context;

const GUARD: u64 = 64 << 10;
/// The TEB's words for the top of the stack, the lowest part that is committed, and the bottom of its reservation.
const STACK_BASE: u32 = 0x08;
const STACK_LIMIT: u32 = 0x10;
const STACK_BOTTOM: u32 = 0x1478;
/// Every address that a process can have. With null among them, Wine would take that for a frame.
const ANY_STACK: [u64; 2] = [0x1_0000, 0x7fff_ffff_0000];
/// The flags of a context that was read from a thread inside the kernel: for a fault, or for a system call.
const IN_EXCEPTION: u32 = 0x0800_0000;
const IN_SERVICE: u32 = 0x1000_0000;

/// # Safety
/// The range must be a part of a stack of ours.
unsafe fn commit(low: u64, high: u64) -> bool {
    // SAFETY: committing keeps what is committed already.
    low >= high || !unsafe { VirtualAlloc(low as _, (high - low) as usize, MEM_COMMIT, PAGE_READWRITE) }.is_null()
}

/// Commits a stack above a guard, and returns its top.
pub fn allocate_stack(size: usize) -> Option<*mut u8> {
    // SAFETY: the system chooses the address, and what is committed is a part of the new reservation.
    unsafe {
        let low = VirtualAlloc(ptr::null(), size, MEM_RESERVE, PAGE_NOACCESS).cast::<u8>();
        (!low.is_null() && commit(low as u64 + GUARD, low as u64 + size as u64)).then(|| low.add(size))
    }
}

/// While this lives, the calling thread has a guest's thread block, and Windows takes any address to be in its stack.
///
/// Windows checks frames against the stack's limits when it unwinds, and a function with a large frame touches every
/// page down from the lower one. Limits that hold all stacks need not change on each call.
pub struct Attached {
    limits: [u64; 2],
}

/// A way to interrupt an attached thread.
pub struct HostThread {
    thread: GuestThread,
    context: usize,
}

impl Attached {
    pub fn new(context: &Context) -> io::Result<(Self, HostThread)> {
        let (thread, address) = (GuestThread::current()?, ptr::from_ref(context).expose_provenance());
        let (low, limit) = (slots::read::<STACK_BOTTOM>() + GUARD, slots::read::<STACK_LIMIT>());
        let limits = [low.min(limit), slots::read::<STACK_BASE>()];
        // SAFETY: the slots are ours. The thread's own stack need not grow, since all of it is committed.
        unsafe {
            if !commit(low, limit) {
                return Err(io::Error::last_os_error());
            }
            set(ANY_STACK, context.thread_block.0, address as u64);
            // Windows starts the x87 at the precision of a `double`. System V's is the full one, as after a reset.
            std::arch::asm!("fninit", clobber_abi("C"), options(nomem, nostack));
        }
        Ok((Self { limits }, HostThread { thread, context: address }))
    }
}

unsafe fn set([limit, base]: [u64; 2], thread_block: u64, context: u64) {
    // SAFETY: the caller answers for the limits.
    unsafe {
        slots::write::<STACK_LIMIT>(limit);
        slots::write::<STACK_BASE>(base);
        slots::write::<THREAD_POINTER>(thread_block);
        slots::write::<CONTEXT_SLOT>(context);
    }
}

impl Drop for Attached {
    fn drop(&mut self) {
        // SAFETY: we are back on the thread's own stack, whose limits these are.
        unsafe { set(self.limits, 0, 0) };
    }
}

impl HostThread {
    /// Stops the thread, and diverts it if it is in guest code. That writes nothing to its stack.
    pub fn interrupt(&self) {
        // SAFETY: the context owns this value.
        let context = unsafe { &*ptr::with_exposed_provenance::<Context>(self.context) };
        let attempt = |thread, machine: &mut CONTEXT| {
            let is_guest_code = diversion::is_guest_code(machine.Rip);
            if !is_guest_code && !diversion::is_resuming(machine.Rip) {
                return true;
            }
            // The kernel may be about to replace the registers, for a fault that is on its way to a handler.
            if machine.ContextFlags & (IN_EXCEPTION | IN_SERVICE) != 0 {
                return false;
            }
            if is_guest_code {
                // SAFETY: the thread is stopped in guest code.
                unsafe { diversion::divert(context, machine, Cause::Interrupt) };
            } else {
                diversion::restart(machine);
            }
            machine.ContextFlags = CONTEXT_CONTROL_AMD64;
            // SAFETY: the thread is stopped, and these registers are its own or those of a diversion.
            unsafe { SetThreadContext(thread, machine) };
            true
        };
        while context.attention.load(Ordering::SeqCst) && self.thread.while_stopped(attempt) == Some(false) {
            std::thread::yield_now();
        }
    }
}
