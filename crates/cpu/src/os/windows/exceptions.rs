//! The vectored exception handler.
//!
//! Windows calls it on the stack that faulted, which may be a small one of the guest's. So for guest code it only
//! diverts the thread, and the fault is dealt with on a host stack.

use std::io;
use std::sync::atomic::Ordering;

use setebos_abi::GuestAddr;
use setebos_memory::Access;
use windows_sys::Win32::Foundation::{
    EXCEPTION_ACCESS_VIOLATION, EXCEPTION_BREAKPOINT, EXCEPTION_DATATYPE_MISALIGNMENT, EXCEPTION_FLT_DENORMAL_OPERAND,
    EXCEPTION_GUARD_PAGE, EXCEPTION_ILLEGAL_INSTRUCTION, EXCEPTION_INT_OVERFLOW, EXCEPTION_PRIV_INSTRUCTION,
    EXCEPTION_SINGLE_STEP, STATUS_ASSERTION_FAILURE, STATUS_FLOAT_MULTIPLE_FAULTS, STATUS_FLOAT_MULTIPLE_TRAPS,
    STATUS_INVALID_LOCK_SEQUENCE,
};
use windows_sys::Win32::System::Diagnostics::Debug::{
    AddVectoredExceptionHandler, CONTEXT, EXCEPTION_CONTINUE_EXECUTION, EXCEPTION_CONTINUE_SEARCH, EXCEPTION_POINTERS,
    EXCEPTION_RECORD,
};

use super::diversion::{self, Cause, is_guest_address};
use crate::context::{fault_in_call, memory};
use crate::os::borders;
use crate::{Context, Fault, Registers};

const STEP: u32 = Registers::STEP as u32;

pub fn install() -> io::Result<()> {
    // SAFETY: the handler has the signature that is called for, and lasts as long as the process.
    if unsafe { AddVectoredExceptionHandler(1, Some(handle)) }.is_null() {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}

unsafe extern "system" fn handle(exception: *mut EXCEPTION_POINTERS) -> i32 {
    // SAFETY: Windows passes a whole record and context, which are ours until we return.
    let (record, machine) = unsafe { (&*(*exception).ExceptionRecord, &mut *(*exception).ContextRecord) };
    let is_handled = classify(record).is_some_and(|fault| match Context::current() {
        Some(context) if fault == Fault::Step && !is_guest_address(machine.Rip) => step_outside_guest(context, machine),
        // On a guest stack, even a jump to the host's addresses is the guest's doing.
        Some(context) if diversion::is_guest_code(machine.Rip) || is_guest_address(machine.Rsp) => {
            in_guest(context, machine, fault)
        }
        context => in_host(context, fault),
    });
    if is_handled { EXCEPTION_CONTINUE_EXECUTION } else { EXCEPTION_CONTINUE_SEARCH }
}

fn in_guest(context: &Context, machine: &mut CONTEXT, fault: Fault) -> bool {
    let is_interrupt = fault == Fault::IllegalInstruction && borders::in_tail(machine.Rip) == Some(true);
    // Windows reports a breakpoint at the `int3`, and FreeBSD after it.
    machine.Rip += if is_interrupt { 2 } else { u64::from(fault == Fault::Breakpoint) };
    // SAFETY: the thread was in guest code.
    unsafe { diversion::divert(context, machine, if is_interrupt { Cause::Interrupt } else { Cause::Fault(fault) }) };
    true
}

#[inline(never)]
fn in_host(context: Option<&Context>, fault: Fault) -> bool {
    match fault {
        Fault::Memory(address, access) if address.spans_guest_space(0) => {
            memory().resolve_fault(address, access) || context.is_some() && fault_in_call(fault)
        }
        _ => false,
    }
}

/// A tail is stepped through to the guest. Any other code of ours runs freely, and its tail takes an interrupt.
fn step_outside_guest(context: &Context, machine: &mut CONTEXT) -> bool {
    if borders::in_tail(machine.Rip).is_some() {
        machine.EFlags |= STEP;
    } else {
        machine.EFlags &= !STEP;
        context.attention.store(true, Ordering::SeqCst);
    }
    true
}

/// `None` for an exception that software raised.
fn classify(record: &EXCEPTION_RECORD) -> Option<Fault> {
    let [kind, address, ..] = record.ExceptionInformation;
    Some(match record.ExceptionCode {
        // A general protection fault has no address.
        EXCEPTION_ACCESS_VIOLATION if address == usize::MAX => Fault::Trap,
        EXCEPTION_ACCESS_VIOLATION | EXCEPTION_GUARD_PAGE => {
            let access = match kind {
                0 => Access::Read,
                1 => Access::Write,
                _ => Access::Execute,
            };
            Fault::Memory(GuestAddr(address as u64), access)
        }
        EXCEPTION_PRIV_INSTRUCTION | EXCEPTION_DATATYPE_MISALIGNMENT | STATUS_ASSERTION_FAILURE => Fault::Trap,
        EXCEPTION_BREAKPOINT => Fault::Breakpoint,
        EXCEPTION_SINGLE_STEP => Fault::Step,
        EXCEPTION_ILLEGAL_INSTRUCTION | STATUS_INVALID_LOCK_SEQUENCE => Fault::IllegalInstruction,
        EXCEPTION_FLT_DENORMAL_OPERAND..=EXCEPTION_INT_OVERFLOW
        | STATUS_FLOAT_MULTIPLE_FAULTS
        | STATUS_FLOAT_MULTIPLE_TRAPS => Fault::Arithmetic,
        _ => return None,
    })
}
