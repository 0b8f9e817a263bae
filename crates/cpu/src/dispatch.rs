//! The way from guest code into a system function.

use std::sync::atomic::{AtomicBool, Ordering};

use setebos_abi::{Body, Export, Frame, GuestAddr, Outcome};

use crate::context::{fault_in_call, supervisor};
use crate::{Context, Fault, os};

/// The bytes that a [`stub`] takes.
pub const STUB_SIZE: usize = 32;

static TRACING: AtomicBool = AtomicBool::new(false);

/// Sends every call through [`Supervisor::trace`](crate::Supervisor::trace), or stops doing so.
pub fn set_tracing(on: bool) {
    TRACING.store(on, Ordering::Relaxed);
}

/// Code that calls `export`, to be put anywhere in executable guest memory.
pub fn stub(export: &'static Export) -> [u8; STUB_SIZE] {
    let mut code = [0xcc; STUB_SIZE];
    code[..2].copy_from_slice(&[0x49, 0xbb]); // mov r11, export
    code[2..10].copy_from_slice(&std::ptr::from_ref(export).expose_provenance().to_le_bytes());
    code[10..12].copy_from_slice(&[0x49, 0xba]); // mov r10, thunk
    code[12..20].copy_from_slice(&os::thunk(export.uses_floats()).to_le_bytes());
    code[20..23].copy_from_slice(&[0x41, 0xff, 0xe2]); // jmp r10
    code
}

/// What the thunk calls, on a host stack.
#[inline(always)]
pub(crate) fn dispatch(frame: &mut Frame, context: *const Context) -> Outcome {
    // SAFETY: the thunk passes this thread's context.
    let number = unsafe { &*context }.history.begin(frame);
    let outcome = match frame.export.body {
        Body::Function(function) if TRACING.load(Ordering::Relaxed) => supervisor().trace(frame, function),
        Body::Function(function) => function(frame),
        Body::Object(_) => fault_in_call(Fault::IllegalInstruction),
    };
    if outcome.flags != 0 {
        unusual(outcome);
    }
    // A callback may have returned on another thread, and the first may be gone.
    if let Some(context) = Context::current().filter(|&now| std::ptr::eq(now, context)) {
        context.history.finish(number, outcome.value);
    }
    outcome
}

#[cold]
fn unusual(outcome: Outcome) {
    if outcome.flags & Outcome::FAULT != 0 {
        fault_in_call(Fault::BadPointer(GuestAddr(outcome.value)));
    }
    if let Some((errno, context)) = outcome.errno().zip(Context::current()) {
        context.errno.write(errno.0).unwrap_or_else(|bad| fault_in_call(Fault::BadPointer(bad.0)));
    }
}
