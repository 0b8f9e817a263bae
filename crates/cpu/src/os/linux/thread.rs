//! Prepares a host thread to run guest code.

use std::{io, ptr};

use setebos_abi::{GuestAddr, PAGE_SIZE};

use super::current::set_current;
use super::signals;
use crate::Context;
use crate::stack::HostStack;

const GUARD: usize = 64 << 10;
const ARCH_SET_GS: libc::c_long = 0x1001;
const PR_SET_SYSCALL_USER_DISPATCH: libc::c_int = 59;

/// Maps a stack above a guard, and returns its top.
pub fn allocate_stack(size: usize) -> Option<*mut u8> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
    // SAFETY: the kernel chooses the address, and the guard is a part of the new mapping.
    unsafe {
        let low = libc::mmap(ptr::null_mut(), size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
        (low != libc::MAP_FAILED && libc::mprotect(low, GUARD, libc::PROT_NONE) == 0).then(|| low.add(size).cast())
    }
}

/// While this lives, the calling thread has a guest's thread block, and a roomy stack for signal handlers.
pub struct Attached {
    signal_stack: &'static HostStack,
    earlier_signal_stack: libc::stack_t,
}

/// A way to interrupt an attached thread.
pub struct HostThread(libc::pthread_t);

impl Attached {
    pub fn new(context: &Context) -> io::Result<(Self, HostThread)> {
        // SAFETY: neither Rust nor the C library uses GS.
        if unsafe { libc::syscall(libc::SYS_arch_prctl, ARCH_SET_GS, context.thread_block.0) } != 0 {
            return Err(io::Error::last_os_error());
        }
        let signal_stack = HostStack::take().ok_or(io::ErrorKind::OutOfMemory)?;
        let ss_size = HostStack::SIZE / 2;
        let ss_sp = ptr::from_ref(signal_stack).cast_mut().wrapping_byte_sub(ss_size).cast();
        let mut earlier_signal_stack = libc::stack_t { ss_sp: ptr::null_mut(), ss_flags: 0, ss_size: 0 };
        // SAFETY: the stack is ours until `drop`, which takes it away again.
        unsafe { libc::sigaltstack(&libc::stack_t { ss_sp, ss_flags: 0, ss_size }, &mut earlier_signal_stack) };

        // System calls made from the guest's addresses raise SIGSYS. Kernels before 5.11 refuse this, and let them by.
        let host = (GuestAddr::LIMIT + PAGE_SIZE).0;
        // SAFETY: all of the host's code lies in the range that is exempt.
        unsafe { libc::prctl(PR_SET_SYSCALL_USER_DISPATCH, 1_u64, host, (1_u64 << 56) - host, 0_u64) };
        set_current(context);
        // SAFETY: this has no preconditions.
        Ok((Self { signal_stack, earlier_signal_stack }, HostThread(unsafe { libc::pthread_self() })))
    }
}

impl Drop for Attached {
    fn drop(&mut self) {
        set_current(ptr::null());
        // SAFETY: this puts back what the thread had.
        unsafe { libc::sigaltstack(&self.earlier_signal_stack, ptr::null_mut()) };
        HostStack::give_back([self.signal_stack]);
    }
}

impl HostThread {
    pub fn interrupt(&self) {
        // SAFETY: the context drops this value before the thread ends.
        unsafe { libc::pthread_kill(self.0, signals::INTERRUPT) };
    }
}
