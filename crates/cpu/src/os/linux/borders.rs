//! The Rust side of `borders.s`.

use std::arch::{asm, global_asm};
use std::mem::offset_of;

use setebos_abi::{Frame, Outcome};

use crate::callback::Entry;
use crate::stack::HostStack;
use crate::{Context, Registers};

const _: () = assert!(offset_of!(HostStack, frame) == 0 && offset_of!(Registers, gpr) == 0);

global_asm!(
    include_str!("borders.s"),
    attention = const offset_of!(Context, attention),
    stack = const offset_of!(Context, stack),
    integers = const offset_of!(Frame, integers),
    preserved = const offset_of!(Frame, preserved),
    rsp = const offset_of!(Frame, rsp),
    export = const offset_of!(Frame, export),
    floats = const offset_of!(Frame, floats),
    st0 = const offset_of!(Frame, st0),
    x87 = const Outcome::X87.ilog2(),
    parked_at = const offset_of!(HostStack, parked_at),
    cookie = const offset_of!(HostStack, cookie),
    entry_function = const offset_of!(Entry, function),
    entry_rsp = const offset_of!(Entry, rsp),
    entry_cookie = const offset_of!(Entry, cookie),
    entry_integers = const offset_of!(Entry, integers),
    flags = const offset_of!(Registers, flags),
    xmm = const offset_of!(Registers, xmm),
    upper_halves = const size_of::<Registers>(),
    dispatch = sym crate::dispatch::dispatch,
    emulate = sym crate::zen2::emulate_patched,
    diverted = sym super::signals::diverted,
);

#[expect(improper_ctypes, reason = "the assembly is given the offsets that it uses")]
unsafe extern "sysv64" {
    /// Parks the current stack and calls a guest function.
    ///
    /// # Safety
    /// `parked` must be the stack that we are on, and the thread's context must have another as its idle one.
    #[link_name = "setebos_enter"]
    pub(crate) fn enter(parked: &HostStack, entry: &Entry) -> u64;

    /// Makes the [`enter`] that parked a stack return `value`.
    ///
    /// # Safety
    /// The stack must be parked. The frames of the current one are forgotten.
    #[link_name = "setebos_resume"]
    pub fn resume(parked: *const HostStack, value: u64) -> !;
}

/// The address of a label in the assembly.
macro_rules! label {
    ($($part:literal),*) => {{
        let address: usize;
        // SAFETY: this only computes an address.
        unsafe { asm!(concat!("lea {}, [rip + ", $($part,)* "]"), out(reg) address, options(pure, nomem, nostack)) };
        address
    }};
}

macro_rules! tails {
    ($($name:literal),*) => {
        [$((label!($name, "_tail")..label!($name, "_end"), label!($name, "_trap"))),*]
    };
}

pub fn thunk(floats: bool) -> usize {
    if floats { label!("setebos_float_thunk") } else { label!("setebos_thunk") }
}

pub fn emulator() -> usize {
    label!("setebos_emulate")
}

pub fn diversion() -> usize {
    label!("setebos_diverted")
}

/// If `rip` is in one of the tails that count as guest code: whether it is at the trap that takes an interrupt.
pub fn in_tail(rip: u64) -> Option<bool> {
    let tails = tails!("setebos_thunk", "setebos_float_thunk", "setebos_enter", "setebos_emulate");
    tails.into_iter().find(|(tail, _)| tail.contains(&(rip as usize))).map(|(_, trap)| trap == rip as usize)
}

/// The calling thread's context. It is read afresh each time, which a Rust thread-local does not promise.
#[inline(always)]
pub fn current() -> *const Context {
    let context;
    // SAFETY: this reads a thread-local that the assembly defines.
    unsafe {
        asm!(
            "mov {0}, [rip + setebos_context@gottpoff]",
            "mov {0}, fs:[{0}]",
            out(reg) context,
            options(nostack, readonly, preserves_flags),
        );
    }
    context
}

pub fn set_current(context: *const Context) {
    // SAFETY: this writes a thread-local that the assembly defines.
    unsafe {
        asm!(
            "mov {0}, [rip + setebos_context@gottpoff]",
            "mov fs:[{0}], {1}",
            out(reg) _,
            in(reg) context,
            options(nostack, preserves_flags),
        );
    }
}
