//! The signal handler.
//!
//! It deals with page tracking and missing instructions where it stands. For anything else in guest code it diverts
//! the thread: the interrupted state is copied to the idle host stack, and the handler returns to ordinary Rust there,
//! which may call the guest, and may never come back.

use std::sync::OnceLock;
use std::sync::atomic::Ordering;
use std::{io, mem, ptr};

use libc::{REG_EFL, REG_RIP, REG_RSP, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP, c_int, c_void, siginfo_t};
use setebos_abi::GuestAddr;
use setebos_memory::Access;

use super::machine::Machine;
use crate::context::{fault_in_call, memory, supervisor};
use crate::os::borders::{self, HOSTILE_FLAGS};
use crate::{Context, Fault, Registers, zen2};

/// Ignored by default, and passed on quietly by debuggers.
pub const INTERRUPT: c_int = libc::SIGURG;
const SIGNALS: [c_int; 7] = [SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, INTERRUPT];
const DEBUG_EXCEPTION: u64 = 1;
const PAGE_FAULT: u64 = 14;

static EARLIER: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();

pub fn install() -> io::Result<()> {
    // SAFETY: zeros are a valid `sigaction`.
    let (mut action, mut earlier): (libc::sigaction, [libc::sigaction; SIGNALS.len()]) = unsafe { mem::zeroed() };
    action.sa_sigaction = handle as *const () as usize;
    action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART | libc::SA_NODEFER;
    action.sa_mask = only_interrupts();
    for (signal, earlier) in SIGNALS.into_iter().zip(&mut earlier) {
        // SAFETY: the handler has the signature that SA_SIGINFO calls for.
        if unsafe { libc::sigaction(signal, &action, earlier) } != 0 {
            return Err(io::Error::last_os_error());
        }
    }
    EARLIER.get_or_init(|| earlier);
    Ok(())
}

fn only_interrupts() -> libc::sigset_t {
    // SAFETY: zeros are the empty set.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigaddset(&mut set, INTERRUPT);
        set
    }
}

fn mask_interrupts(how: c_int) {
    // SAFETY: the set is valid.
    unsafe { libc::pthread_sigmask(how, &only_interrupts(), ptr::null_mut()) };
}

extern "C" fn handle(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: these are the kernel's own arguments, and the C library's own `errno`.
    let (machine, code, errno) = unsafe { (Machine::new(context), (*info).si_code, *libc::__errno_location()) };
    if signal == INTERRUPT {
        if let Some(context) = Context::current().filter(|_| is_guest_code(machine)) {
            divert(context, machine, signal);
        }
    } else if code <= 0 || !handle_fault(signal, machine) {
        pass_on(signal, code <= 0);
    }
    // SAFETY: as above.
    unsafe { *libc::__errno_location() = errno };
}

fn is_guest_code(machine: Machine) -> bool {
    let rip = machine.get(REG_RIP);
    rip < GuestAddr::LIMIT.0 || borders::in_tail(rip).is_some()
}

fn handle_fault(signal: c_int, machine: Machine) -> bool {
    let fault = classify(signal, machine);
    if let Fault::Memory(address, access) = fault
        && signal == SIGSEGV
        && address.spans_guest_space(1)
        && memory().resolve_fault(address, access)
    {
        return true;
    }
    let Some(context) = Context::current() else { return false };
    if fault == Fault::Step && machine.get(REG_RIP) >= GuestAddr::LIMIT.0 {
        step_outside_guest(context, machine);
        return true;
    }
    // On a guest stack, even a jump to the host's addresses is the guest's doing.
    if !is_guest_code(machine) && machine.get(REG_RSP) >= GuestAddr::LIMIT.0 {
        return match fault {
            Fault::Memory(address, _) if address.spans_guest_space(0) => fault_in_call(fault),
            _ => false,
        };
    }
    if signal == SIGILL && borders::in_tail(machine.get(REG_RIP)) == Some(true) {
        machine.set(REG_RIP, machine.get(REG_RIP) + 2);
        divert(context, machine, INTERRUPT);
        return true;
    }
    let mut registers = machine.registers();
    if signal == SIGILL && zen2::emulate_trapped(&mut registers) {
        machine.set_registers(&registers);
    } else {
        divert(context, machine, signal);
    }
    true
}

/// A tail is stepped through to the guest. Any other code of ours runs freely, and its tail takes an interrupt.
fn step_outside_guest(context: &Context, machine: Machine) {
    if is_guest_code(machine) {
        machine.set(REG_EFL, machine.get(REG_EFL) | Registers::STEP);
    } else {
        machine.set(REG_EFL, machine.get(REG_EFL) & !Registers::STEP);
        context.attention.store(true, Ordering::SeqCst);
    }
}

fn classify(signal: c_int, machine: Machine) -> Fault {
    match signal {
        SIGSEGV | SIGBUS if machine.get(libc::REG_TRAPNO) == PAGE_FAULT => {
            let access = match machine.get(libc::REG_ERR) {
                error if error & 0x10 != 0 => Access::Execute,
                error if error & 0x02 != 0 => Access::Write,
                _ => Access::Read,
            };
            Fault::Memory(GuestAddr(machine.get(libc::REG_CR2)), access)
        }
        SIGTRAP if machine.get(libc::REG_TRAPNO) == DEBUG_EXCEPTION => Fault::Step,
        SIGTRAP => Fault::Breakpoint,
        SIGILL => Fault::IllegalInstruction,
        SIGFPE => Fault::Arithmetic,
        _ => Fault::Trap,
    }
}

/// Gives a signal that is not about the guest to whoever had it before us. A fault recurs by itself.
fn pass_on(signal: c_int, was_sent: bool) {
    let earlier = EARLIER.get().zip(SIGNALS.iter().position(|&known| known == signal));
    // SAFETY: this puts back an action that the process had, or the default.
    unsafe {
        match earlier.filter(|_| !was_sent) {
            Some((earlier, index)) => drop(libc::sigaction(signal, &earlier[index], ptr::null_mut())),
            None => drop(libc::signal(signal, libc::SIG_DFL)),
        }
        if was_sent || matches!(signal, SIGTRAP | SIGSYS) {
            libc::raise(signal);
        }
    }
}

fn divert(context: &Context, machine: Machine, signal: c_int) {
    // SAFETY: guest code was running, so the context's stack is idle.
    let copy = unsafe { machine.copy_below(context.stack.get().cast_mut().cast()) };
    machine.set(REG_RIP, diversion as *const () as u64);
    machine.set(REG_RSP, copy.address() - 64);
    machine.set(libc::REG_RDI, copy.address());
    machine.set(libc::REG_RSI, signal as u64);
    machine.set(REG_EFL, machine.get(REG_EFL) & !HOSTILE_FLAGS);
}

/// A handler returns to here, on the idle host stack, with `rdi` pointing to a copy of its context.
#[unsafe(naked)]
extern "sysv64" fn diversion() -> ! {
    std::arch::naked_asm!(
        "fninit",
        "vzeroupper",
        "mov rbx, rdi",
        "call {diverted}",
        "mov rsp, rbx",
        "mov eax, {rt_sigreturn}",
        "syscall",
        "ud2",
        diverted = sym diverted,
        rt_sigreturn = const libc::SYS_rt_sigreturn,
    )
}

/// Runs outside the handler. When it returns, the thread resumes from `machine`, whose mask lets interrupts in again.
extern "sysv64" fn diverted(machine: Machine, signal: c_int) {
    let current = || Context::current().expect("only guest threads are diverted");
    let mut registers = machine.registers();
    let (stopped, stack) = (registers.clone(), current().stack());
    stack.stop_at(&stopped);

    match signal {
        INTERRUPT => {}
        SIGSYS => supervisor().system_call(&mut registers),
        _ => supervisor().fault(classify(signal, machine), &mut registers),
    }
    loop {
        mask_interrupts(libc::SIG_BLOCK);
        if !current().take_interrupt() {
            break;
        }
        mask_interrupts(libc::SIG_UNBLOCK);
        supervisor().interrupt(&mut registers);
    }
    stack.stopped.set(ptr::null());
    machine.set_registers(&registers);
}
