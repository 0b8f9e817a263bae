//! Signals and exceptions.

use setebos_abi::{Errno, GuestAddr, GuestFn, KernelResult, Out, Ptr, assert_size, export};
use setebos_kernel::signal::{Action, Handler, Signal, SignalInfo, SignalSet};
use setebos_kernel::thread::ThreadHandle;
use setebos_kernel::{Process, Thread, Timespec, Wait};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::process::PROCESS_ID;
use crate::{LIBRARY, timeout};

/// The signals that a title may have an exception handler for.
const EXCEPTIONS: [i32; 6] = [1, 4, 8, 10, 11, 30];
const RESTART: u32 = 0x2;

/// A `struct sigaction`.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct SigAction {
    handler: u64,
    flags: u32,
    mask: SignalSet,
    padding: u32,
}

assert_size!(SigAction, 32);

fn handler(word: u64) -> Handler {
    match word {
        0 => Handler::Default,
        1 => Handler::Ignore,
        _ => Handler::Posix(GuestFn(GuestAddr(word))),
    }
}

fn word(handler: Handler) -> u64 {
    match handler {
        Handler::Default => 0,
        Handler::Ignore => 1,
        Handler::Posix(function) | Handler::Exception(function) => function.0.0,
    }
}

#[export]
fn sceKernelInstallExceptionHandler(process: &Process, signal: Signal, function: GuestFn) -> KernelResult {
    if !EXCEPTIONS.contains(&signal.0) || function.is_null() {
        return Err(Errno::EINVAL);
    }
    process.signals().change_action(signal, |action| match action.handler {
        Handler::Exception(_) => Err(Errno::EAGAIN),
        _ => {
            *action = Action { handler: Handler::Exception(function), ..Action::default() };
            Ok(())
        }
    })?
}

#[export]
fn sceKernelRemoveExceptionHandler(process: &Process, signal: Signal) -> KernelResult {
    if !EXCEPTIONS.contains(&signal.0) {
        return Err(Errno::EINVAL);
    }
    process.signals().change_action(signal, |action| *action = Action::default())
}

/// Runs the handler on a thread, whether that is running or waiting. Collectors stop the world with this.
#[export]
fn sceKernelRaiseException(process: &Process, thread: ThreadHandle, signal: Signal) -> KernelResult {
    if signal == Signal::USER1 { pthread_kill(process, thread, signal) } else { Err(Errno::EINVAL) }
}

/// Signal 0 only asks whether the thread exists.
#[export]
fn pthread_kill(process: &Process, thread: ThreadHandle, signal: Signal) -> KernelResult {
    let thread = Some(process.threads().get(thread)?).filter(|thread| !thread.has_ended()).ok_or(Errno::ESRCH)?;
    if signal.0 == 0 { Ok(()) } else { thread.send_signal(SignalInfo::new(signal, SignalInfo::FROM_USER, 0)) }
}

#[export(library = "libSceLibcInternal")]
fn raise(thread: &Thread, signal: Signal) -> KernelResult {
    thread.send_signal(SignalInfo::new(signal, SignalInfo::FROM_USER, 0))
}

fn send(process: &Process, target: i32, info: SignalInfo) -> KernelResult {
    match target {
        PROCESS_ID | 0 | -1 if info.signal.0 == 0 => Ok(()),
        PROCESS_ID | 0 | -1 => process.signals().send(info),
        _ => Err(Errno::ESRCH),
    }
}

#[export]
fn kill(process: &Process, target: i32, signal: Signal) -> KernelResult {
    send(process, target, SignalInfo::new(signal, SignalInfo::FROM_USER, 0))
}

#[export]
fn sigqueue(process: &Process, target: i32, signal: Signal, value: u64) -> KernelResult {
    send(process, target, SignalInfo::new(signal, SignalInfo::FROM_QUEUE, value))
}

#[export(also = "_sigaction")]
fn sigaction(process: &Process, signal: Signal, new: Ptr<SigAction>, old: Out<SigAction>) -> KernelResult {
    let Action { handler: before, flags, mask } = match new.read_optional()? {
        None => process.signals().action(signal)?,
        Some(SigAction { handler: word, flags, mask, .. }) => {
            let new = Action { handler: handler(word), flags, mask };
            process.signals().change_action(signal, |action| std::mem::replace(action, new))?
        }
    };
    old.write_optional(SigAction { handler: word(before), flags, mask, padding: 0 })
}

#[export]
fn signal(process: &Process, signal: Signal, function: u64) -> KernelResult<u64> {
    let new = Action { handler: handler(function), flags: RESTART, mask: SignalSet::default() };
    process.signals().change_action(signal, |action| word(std::mem::replace(action, new).handler))
}

#[export(also = "_sigprocmask", also = "pthread_sigmask")]
fn sigprocmask(thread: &Thread, how: i32, set: Ptr<SignalSet>, old: Out<SignalSet>) -> KernelResult {
    let before = thread.blocked_signals();
    if let Some(set) = set.read_optional()? {
        thread.block_signals(match how {
            1 => before.with(set),
            2 => before.without(set),
            3 => set,
            _ => return Err(Errno::EINVAL),
        });
    }
    old.write_optional(before)
}

#[export]
fn sigpending(thread: &Thread, out: Out<SignalSet>) -> KernelResult {
    out.write(thread.pending_signals())
}

#[export]
fn sigsuspend(thread: &Thread, mask: Ptr<SignalSet>) -> KernelResult {
    let before = thread.blocked_signals();
    thread.block_signals(mask.read()?);
    let interrupted = pause(thread);
    thread.block_signals(before);
    interrupted
}

#[export]
fn pause(thread: &Thread) -> KernelResult {
    thread.sleep(&Wait::new("a signal").interruptible().cancellable())
}

#[export(dialect = "pthread")]
fn sigwait(thread: &Thread, set: Ptr<SignalSet>, out: Out<Signal>) -> KernelResult {
    out.write(thread.await_signal(set.read()?, &Wait::new("a signal").cancellable())?.signal)
}

#[export]
fn sigtimedwait(
    thread: &Thread,
    set: Ptr<SignalSet>,
    out: Out<SignalInfo>,
    limit: Ptr<Timespec>,
) -> KernelResult<Signal> {
    let wait = Wait::new("a signal").until(timeout::relative(limit)?).interruptible().cancellable();
    let info = thread
        .await_signal(set.read()?, &wait)
        .map_err(|it| if it == Errno::ETIMEDOUT { Errno::EAGAIN } else { it })?;
    out.write_optional(info).map(|()| info.signal)
}

#[export]
fn sigwaitinfo(thread: &Thread, set: Ptr<SignalSet>, out: Out<SignalInfo>) -> KernelResult<Signal> {
    sigtimedwait(thread, set, out, Ptr::NULL)
}

#[export]
fn sigemptyset(set: Out<SignalSet>) -> KernelResult {
    set.write(SignalSet(0))
}

#[export]
fn sigfillset(set: Out<SignalSet>) -> KernelResult {
    set.write(SignalSet(u128::MAX))
}

#[export]
fn sigaddset(set: Ptr<SignalSet>, signal: Signal) -> KernelResult {
    signal.index()?;
    Ok(set.update(|set| *set = set.with(SignalSet::of(signal)))?)
}

#[export]
fn sigdelset(set: Ptr<SignalSet>, signal: Signal) -> KernelResult {
    signal.index()?;
    Ok(set.update(|set| *set = set.without(SignalSet::of(signal)))?)
}

#[export]
fn sigismember(set: Ptr<SignalSet>, signal: Signal) -> KernelResult<bool> {
    signal.index()?;
    Ok(set.read()?.has(signal))
}

/// An unwinder asks whether a return address is in the system's signal trampoline. Ours is not guest code.
#[export]
fn _is_signal_return(_address: GuestAddr) -> bool {
    false
}
