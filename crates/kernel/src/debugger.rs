//! Stops, steps and resumes guest threads for a debugger.
//!
//! A thread stops itself, where it would run a signal handler: in guest code, on its way back from a system function,
//! or in a wait. So no stopped thread holds a lock of ours.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use setebos_abi::{Ambient, BadAddress, GuestAddr};
use setebos_cpu::{Fault, Registers};

use crate::signal::Signal;
use crate::thread::ThreadId;
use crate::{Process, Thread};

const INT3: u8 = 0xcc;
/// How long a thread gets to stop. One that the host blocks, as in a read of standard input, stops when it returns.
const PATIENCE: Duration = Duration::from_millis(500);

/// Why a thread has stopped the process.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// It is at a breakpoint.
    Breakpoint,
    /// It has run the one instruction that it was told to.
    Stepped,
    /// It has loaded or unloaded a module.
    ModulesChanged,
    /// It cannot go on. The process ends when it is resumed.
    Fatal(Signal),
}

/// Which threads may run.
#[derive(Debug, Clone, Default)]
pub struct Resumption {
    /// Only these, or else all.
    pub only: Option<BTreeSet<ThreadId>>,
    /// These stop again after one instruction. A call of a system function counts as one.
    pub stepping: BTreeSet<ThreadId>,
}

struct Paused {
    registers: Registers,
    /// It is inside a system function, which will not look at these registers again.
    in_call: bool,
}

#[derive(Default)]
struct State {
    /// `None` while the process is stopped.
    running: Option<Resumption>,
    paused: BTreeMap<ThreadId, Paused>,
    event: Option<(ThreadId, Stop)>,
    /// The byte that each breakpoint replaces. One that is removed stays as `None`, since a thread may have hit it.
    breakpoints: BTreeMap<GuestAddr, Option<u8>>,
}

impl State {
    fn may_run(&self, id: ThreadId) -> bool {
        self.running.as_ref().is_some_and(|running| running.only.as_ref().is_none_or(|only| only.contains(&id)))
    }

    fn is_stepping(&self, id: ThreadId) -> bool {
        self.running.as_ref().is_some_and(|running| running.stepping.contains(&id))
    }
}

/// A debugger's hold on the process.
#[derive(Default)]
pub struct Debugger {
    attached: AtomicBool,
    /// One has been attached, so stray steps and breakpoints are ours and not the title's.
    used: AtomicBool,
    state: Mutex<State>,
    changed: Condvar,
}

impl Debugger {
    /// Takes hold of the process, and stops it. If it has not started, it will stop at its first instruction.
    pub fn attach(&self) {
        self.used.store(true, Ordering::SeqCst);
        self.attached.store(true, Ordering::SeqCst);
        self.stop();
    }

    /// Removes every breakpoint, and lets the process run.
    pub fn detach(&self) {
        let addresses: Vec<_> = self.state.lock().breakpoints.keys().copied().collect();
        addresses.into_iter().for_each(|address| _ = self.remove_breakpoint(address));
        self.attached.store(false, Ordering::SeqCst);
        self.resume(Resumption::default());
    }

    /// Stops every thread.
    pub fn stop(&self) {
        self.state.lock().running = None;
        let deadline = Instant::now() + PATIENCE;
        let threads = Process::get().threads().running();
        for thread in &threads {
            thread.context().interrupt();
            thread.wake();
        }
        let any_runs = |state: &mut State| threads.iter().any(|it| !state.paused.contains_key(&it.id()));
        self.changed.wait_while_until(&mut self.state.lock(), any_runs, deadline);
    }

    /// Lets threads run.
    pub fn resume(&self, resumption: Resumption) {
        let mut state = self.state.lock();
        (state.running, state.event) = (Some(resumption), None);
        self.changed.notify_all();
    }

    /// Why the process has stopped, if it does within `patience`.
    pub fn next_stop(&self, patience: Duration) -> Option<(ThreadId, Stop)> {
        let mut state = self.state.lock();
        self.changed.wait_while_for(&mut state, |state| state.event.is_none(), patience);
        let event = state.event.take();
        drop(state);
        event.inspect(|_| self.stop())
    }

    /// A stopped thread's registers. In a system function, they are as if it had just returned.
    pub fn registers(&self, thread: ThreadId) -> Option<Registers> {
        self.state.lock().paused.get(&thread).map(|paused| paused.registers.clone())
    }

    /// Changes a thread's registers, and says whether it could: the thread must have stopped in guest code.
    pub fn set_registers(&self, thread: ThreadId, registers: Registers) -> bool {
        let mut state = self.state.lock();
        state.paused.get_mut(&thread).filter(|it| !it.in_call).map(|it| it.registers = registers).is_some()
    }

    /// Puts a breakpoint at an instruction.
    pub fn add_breakpoint(&self, address: GuestAddr) -> Result<(), BadAddress> {
        let (memory, mut state) = (Process::get().memory(), self.state.lock());
        let original = memory.peek_value(address)?;
        state.breakpoints.entry(address).or_default().get_or_insert(original);
        memory.poke(address, &[INT3])
    }

    /// Removes a breakpoint, and says whether there was one.
    pub fn remove_breakpoint(&self, address: GuestAddr) -> bool {
        let (memory, mut state) = (Process::get().memory(), self.state.lock());
        let original = state.breakpoints.get_mut(&address).and_then(Option::take);
        // Its module may have been unloaded, and another put in its place.
        if let Some(original) = original.filter(|_| memory.peek_value(address) == Ok(INT3)) {
            let _ = memory.poke(address, &[original]);
        }
        original.is_some()
    }

    #[inline]
    pub(crate) fn is_attached(&self) -> bool {
        self.attached.load(Ordering::SeqCst)
    }

    /// Whether a thread must leave its wait to stop.
    #[inline]
    pub(crate) fn wants(&self, thread: &Thread) -> bool {
        self.is_attached() && !self.state.lock().may_run(thread.id())
    }

    /// The calling thread has been interrupted, in guest code or on its way there.
    pub(crate) fn interrupted(&self, registers: &mut Registers) {
        if !self.is_attached() {
            return;
        }
        let (id, state) = (Thread::get().id(), self.state.lock());
        if registers.rip >= GuestAddr::LIMIT && (state.is_stepping(id) || !state.may_run(id)) {
            // The debugger is shown only guest code, which is a few steps away.
            registers.flags |= Registers::STEP;
        } else if !state.may_run(id) {
            self.pause(state, None, registers, false);
        }
    }

    /// Stops the calling thread inside a system function, if it has a reason to or the process is stopped.
    pub(crate) fn in_call(&self, reason: Option<Stop>) {
        if let Some(mut registers) = self.is_attached().then(setebos_cpu::registers).flatten() {
            self.pause(self.state.lock(), reason, &mut registers, true);
            // For a step, or a stop that comes before the function returns.
            Thread::get().context().interrupt();
        }
    }

    /// Takes a fault, if it is a step or a breakpoint of the debugger's.
    pub(crate) fn takes(&self, fault: Fault, registers: &mut Registers) -> bool {
        if !self.used.load(Ordering::SeqCst) {
            return false;
        }
        let (state, place) = (self.state.lock(), registers.rip - 1);
        let reason = match (fault, state.breakpoints.get(&place)) {
            (Fault::Step, _) => state.is_stepping(Thread::get().id()).then_some(Stop::Stepped),
            (Fault::Breakpoint, Some(original))
                if original.is_some() || Process::get().memory().peek_value(place) != Ok(INT3) =>
            {
                registers.rip = place;
                original.map(|_| Stop::Breakpoint)
            }
            _ => return false,
        };
        self.pause(state, reason, registers, false);
        true
    }

    /// Shows the debugger the calling thread, which is about to end the process.
    pub(crate) fn last_look(&self, signal: Signal, registers: &Registers) {
        if self.is_attached() {
            let mut registers = registers.clone();
            self.pause(self.state.lock(), None, &mut registers, true);
            self.pause(self.state.lock(), Some(Stop::Fatal(signal)), &mut registers, true);
        }
    }

    /// Of threads that have a reason to stop at once, only the first is reported. One at a breakpoint hits it again.
    fn pause(&self, mut state: MutexGuard<State>, reason: Option<Stop>, registers: &mut Registers, in_call: bool) {
        let id = Thread::get().id();
        if let Some(reason) = reason.filter(|_| self.is_attached() && state.may_run(id)) {
            (state.running, state.event) = (None, Some((id, reason)));
        }
        registers.flags &= !Registers::STEP;
        state.paused.insert(id, Paused { registers: registers.clone(), in_call });
        self.changed.notify_all();
        self.changed.wait_while(&mut state, |state| !state.may_run(id));
        if let Some(paused) = state.paused.remove(&id) {
            *registers = paused.registers;
        }
        if state.is_stepping(id) {
            registers.flags |= Registers::STEP;
        }
    }
}
