//! The Rust side of `borders.s`.

use std::arch::global_asm;
use std::mem::offset_of;

use setebos_abi::{Frame, Outcome};

use crate::callback::Entry;
use crate::stack::HostStack;
use crate::{Context, Registers};

const _: () = assert!(offset_of!(HostStack, frame) == 0 && offset_of!(Registers, gpr) == 0);

global_asm!(
    #[cfg(target_os = "linux")]
    include_str!("linux/macros.s"),
    #[cfg(windows)]
    include_str!("windows/macros.s"),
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
    dispatch = sym dispatch,
    emulate = sym emulate,
    unwind_end = const offset_of!(HostStack, unwind_end),
    #[cfg(windows)]
    context_slot = const super::windows::CONTEXT_SLOT,
);

extern "sysv64" fn dispatch(frame: &mut Frame, context: *const Context) -> Outcome {
    crate::dispatch::dispatch(frame, context)
}

extern "sysv64" fn emulate(instruction: &iced_x86::Instruction, registers: &mut Registers) {
    crate::zen2::emulate_patched(instruction, registers);
}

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

/// The trap, direction, nested-task and alignment-check flags, none of which our code can run with.
pub const HOSTILE_FLAGS: u64 = 1 << 8 | 1 << 10 | 1 << 14 | 1 << 18;

/// The address of a label in the assembly.
macro_rules! label {
    ($($part:literal),*) => {{
        let address: usize;
        // SAFETY: this only computes an address.
        unsafe { std::arch::asm!(concat!("lea {}, [rip + ", $($part,)* "]"), out(reg) address, options(pure, nomem, nostack)) };
        address
    }};
}
#[cfg(windows)]
pub(super) use label;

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

/// If `rip` is in one of the tails that count as guest code: whether it is at the trap that takes an interrupt.
pub fn in_tail(rip: u64) -> Option<bool> {
    let tails = tails!("setebos_thunk", "setebos_float_thunk", "setebos_enter", "setebos_emulate");
    tails.into_iter().find(|(tail, _)| tail.contains(&(rip as usize))).map(|(_, trap)| trap == rip as usize)
}
