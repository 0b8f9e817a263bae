//! The way from our code into a guest function.

use std::sync::atomic::Ordering;

use setebos_abi::{BadAddress, GuestAddr, GuestFn, Plain, Ptr};

use crate::context::fault_in_call;
use crate::stack::HostStack;
use crate::{Context, Fault, os};

/// The most arguments that [`call`] takes.
pub const MAX_ARGUMENTS: usize = 16;
/// The bytes below its stack pointer that a guest function may be using.
const RED_ZONE: u64 = 128;

/// What the assembly needs to enter a function.
#[repr(C)]
pub(crate) struct Entry {
    pub function: GuestFn,
    pub rsp: GuestAddr,
    pub cookie: u64,
    pub integers: [u64; 6],
}

/// Calls a guest function with integer arguments, and returns its `rax`. A bad `function` is a guest fault.
///
/// It may return on another thread, or never: hold no lock guard across it.
///
/// # Panics
/// If the calling thread is not a guest thread, or there are more than [`MAX_ARGUMENTS`].
pub fn call(function: GuestFn, arguments: &[u64]) -> u64 {
    assert!(arguments.len() <= MAX_ARGUMENTS);
    let context = Context::current().expect("only a guest thread can call the guest");
    let parked = context.stack();
    let entry = prepare(parked, function, arguments).unwrap_or_else(|bad| fault_in_call(Fault::BadPointer(bad.0)));

    // SAFETY: only this thread uses its spares, and the borrow ends here.
    let idle = unsafe { &mut *context.spare.get() }.pop().or_else(HostStack::take);
    context.stack.set(idle.unwrap_or_else(|| fault_in_call(Fault::Nesting)));
    parked.cookie.store(entry.cookie, Ordering::Release);
    // SAFETY: the entry's stack is the guest's, and the thread has an idle host stack for the guest's own calls.
    let result = unsafe { os::enter(parked, &entry) };

    let context = Context::current().expect("guest code runs only on guest threads");
    // SAFETY: as above.
    unsafe { &mut *context.spare.get() }.push(context.stack());
    context.stack.set(parked);
    result
}

/// Builds the guest's stack frame. Beside the cookie it holds the registers of the call that we are inside, which are
/// otherwise only on a host stack, where a garbage collector would not find them.
#[inline]
fn prepare(parked: &HostStack, function: GuestFn, arguments: &[u64]) -> Result<Entry, BadAddress> {
    if !function.0.spans_guest_space(1) {
        return Err(BadAddress(function.0));
    }
    let frame = parked.frame.get();
    // SAFETY: the frame is that of the call that we are inside, which nothing writes meanwhile.
    let (rsp, preserved, outer) = unsafe { ((*frame).rsp, (*frame).preserved, (*frame).integers) };
    let anchor = Ptr::<u64>::new((rsp - RED_ZONE - parked.lent.get() - 13 * 8).align_down(16));
    let cookie = parked.fresh_cookie();
    anchor.write(cookie)?;
    anchor.at(1).cast().write([preserved, outer])?;
    parked.anchor.store(anchor.addr().0, Ordering::Release);

    let (in_registers, on_stack) = arguments.split_at(arguments.len().min(6));
    let rsp = (anchor.addr() - size_of_val(on_stack) as u64).align_down(16);
    Ptr::new(rsp).write_slice(on_stack)?;
    let integers = std::array::from_fn(|index| in_registers.get(index).copied().unwrap_or(0));
    Ok(Entry { function, rsp, cookie, integers })
}

/// Lends `body` a copy of `value` on the guest's stack, to pass to a [`call`].
///
/// # Panics
/// If the calling thread is not a guest thread.
pub fn lend<T: Plain, R>(value: T, body: impl FnOnce(Ptr<T>) -> R) -> R {
    let stack = Context::current().expect("only a guest thread has a guest stack").stack();
    // SAFETY: the frame is that of the call that we are inside, which nothing writes meanwhile.
    let top = unsafe { (*stack.frame.get()).rsp } - RED_ZONE;
    let copy = Ptr::new((top - stack.lent.get() - size_of::<T>() as u64).align_down(64));
    copy.write(value).unwrap_or_else(|bad| fault_in_call(Fault::BadPointer(bad.0)));
    let earlier = stack.lent.replace(top - copy.addr());
    let result = body(copy);
    stack.lent.set(earlier);
    result
}

/// Abandons everything that this thread is doing, and makes its outermost [`call`] return `value`.
///
/// # Panics
/// Unless the caller is in a system function, or a handler, of a guest thread.
pub fn return_from_outermost(value: u64) -> ! {
    let context = Context::current().expect("only a guest thread can leave the guest");
    assert!(context.stack.get() != context.outermost.get(), "no guest call is under way");
    context.stack().abandon();
    // SAFETY: the outermost stack is parked, since we are on another, and it is never reclaimed.
    unsafe { os::resume(context.outermost.get(), value) }
}
