//! Takes a thread out of guest code to ordinary Rust on its idle host stack, which may call the guest, and may never
//! come back. Only its instruction and stack pointers are changed for that; `diversion.s` saves the rest.

use std::mem::{offset_of, replace};
use std::ptr;

use setebos_abi::GuestAddr;
use windows_sys::Win32::System::Diagnostics::Debug::CONTEXT;

use super::slots::CONTEXT_SLOT;
use crate::context::{memory, supervisor};
use crate::os::borders::{self, HOSTILE_FLAGS, label};
use crate::patch::{SYSTEM_CALL, detours};
use crate::{Context, Fault, Gpr, Registers, zen2};

#[derive(Clone, Copy)]
pub enum Cause {
    Interrupt,
    Fault(Fault),
}

/// What `iretq` takes.
#[repr(C)]
struct Control {
    rip: GuestAddr,
    cs: u64,
    flags: u64,
    rsp: u64,
    ss: u64,
}

/// What `fxsave` writes.
#[repr(C, align(16))]
struct Legacy {
    x87: [u8; 160],
    xmm: [u128; 16],
    unused: [u8; 96],
}

#[repr(C)]
struct Machine {
    control: Control,
    /// Zero, which Windows's unwinder takes for the return address.
    unwind_end: u64,
    gpr: [u64; 16],
    legacy: Legacy,
    upper_halves: [u128; 16],
    cause: Cause,
}

std::arch::global_asm!(
    include_str!("diversion.s"),
    gpr = const offset_of!(Machine, gpr),
    legacy = const offset_of!(Machine, legacy),
    upper_halves = const offset_of!(Machine, upper_halves),
    unwind_end = const offset_of!(Machine, unwind_end),
    attention = const offset_of!(Context, attention),
    context_slot = const CONTEXT_SLOT,
    diverted = sym diverted,
);

pub fn is_guest_address(address: u64) -> bool {
    let address = GuestAddr(address);
    address < GuestAddr::LIMIT && memory().kept_by_host(address..address + 1).is_none()
}

pub fn is_guest_code(rip: u64) -> bool {
    is_guest_address(rip) || borders::in_tail(rip).is_some()
}

/// Whether a thread is on its way back from a diversion, and past its last look for an interrupt.
pub fn is_resuming(rip: u64) -> bool {
    (label!("setebos_diversion_resume")..label!("setebos_diversion_end")).contains(&(rip as usize))
}

/// Makes a thread that [is resuming](is_resuming) look again.
pub fn restart(thread: &mut CONTEXT) {
    thread.Rip = label!("setebos_diversion_again") as u64;
}

/// # Safety
/// The thread must be the context's, and be stopped in guest code, so that its host stack is idle.
pub unsafe fn divert(context: &Context, thread: &mut CONTEXT, cause: Cause) {
    let machine = context.stack.get().cast_mut().cast::<Machine>().wrapping_sub(1);
    let (rip, flags, rsp) = (GuestAddr(thread.Rip), thread.EFlags.into(), thread.Rsp);
    // SAFETY: this is the top of the idle stack, which is aligned.
    unsafe {
        (&raw mut (*machine).control).write(Control {
            rip,
            cs: thread.SegCs.into(),
            flags,
            rsp,
            ss: thread.SegSs.into(),
        });
        (&raw mut (*machine).unwind_end).write(0);
        (&raw mut (*machine).cause).write(cause);
    }
    (thread.Rip, thread.Rsp) = (label!("setebos_diversion") as u64, machine.expose_provenance() as u64);
    thread.EFlags &= !HOSTILE_FLAGS as u32;
}

extern "sysv64" fn diverted(machine: &mut Machine) {
    let current = || Context::current().expect("only guest threads are diverted");
    let cause = replace(&mut machine.cause, Cause::Interrupt);
    if let Cause::Fault(Fault::Memory(address, access)) = cause
        && address.spans_guest_space(1)
        && memory().resolve_fault(address, access)
    {
        return;
    }

    let Control { rip, flags, rsp, .. } = machine.control;
    let mut registers = Registers { gpr: machine.gpr, rip, flags, xmm: machine.legacy.xmm };
    registers[Gpr::Rsp] = rsp;
    let (stopped, stack) = (registers.clone(), current().stack());
    stack.stop_at(&stopped);
    match cause {
        Cause::Fault(fault) => take_fault(fault, &mut registers),
        Cause::Interrupt if current().take_interrupt() => {
            detours::as_in_the_original(&mut registers, |registers| supervisor().interrupt(registers));
        }
        Cause::Interrupt => {}
    }
    // `iretq` itself would fault at such an address, in our code.
    while registers.rip.0 >> 47 != 0 {
        supervisor().fault(Fault::Trap, &mut registers);
    }
    stack.stopped.set(ptr::null());
    machine.control = Control { rip: registers.rip, flags: registers.flags, rsp: registers.rsp().0, ..machine.control };
    (machine.gpr, machine.legacy.xmm) = (registers.gpr, registers.xmm);
}

fn take_fault(fault: Fault, registers: &mut Registers) {
    if fault == Fault::IllegalInstruction {
        if memory().peek_value(registers.rip) == Ok(SYSTEM_CALL) {
            registers.rip += SYSTEM_CALL.len() as u64;
            return supervisor().system_call(registers);
        }
        if detours::enter(registers) {
            return zen2::count_trap();
        }
        if zen2::emulate_trapped(registers) {
            return;
        }
    }
    detours::as_in_the_original(registers, |registers| supervisor().fault(fault, registers));
}
