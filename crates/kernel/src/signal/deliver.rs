//! Runs handlers.

use setebos_abi::{Ambient, GuestAddr};
use setebos_cpu::{Fault, Registers};

use super::context::UserContext;
use super::{Action, Handler, Signal, SignalInfo, SignalSet, dequeue};
use crate::{Process, Thread, call_guest, lend_to_guest};

impl Thread {
    /// Runs the handlers that are due inside a system function. Says whether one of them was a POSIX handler.
    ///
    /// They see the registers that the guest had at the call, which a collector takes as roots.
    pub fn run_signal_handlers(&self) -> bool {
        self.context().take_interrupt();
        Process::get().debugger().in_call(None);
        self.take_interruptions(&mut setebos_cpu::registers().unwrap_or_default())
    }

    pub(crate) fn take_interruptions(&self, registers: &mut Registers) -> bool {
        let mut posix = false;
        while let Some(info) = self.change_signals(|state| dequeue(&mut state.pending, |it| !state.blocked.has(it))) {
            posix |= self.deliver(info, registers);
        }
        if self.cancels_at_once() {
            self.test_cancel();
        }
        posix
    }

    /// Stops the process's signals coming to a thread that is about to end, and handles those that have come.
    pub(crate) fn close_to_signals(&self) {
        let mut accepted = SignalSet::default();
        self.open_to(|state| {
            accepted = SignalSet(u128::MAX).without(state.blocked);
            state.blocked = SignalSet(u128::MAX);
        });
        while let Some(info) = self.change_signals(|state| dequeue(&mut state.pending, |it| accepted.has(it))) {
            self.deliver(info, &mut setebos_cpu::registers().unwrap_or_default());
        }
    }

    /// Does what a signal calls for. Says whether that was to run a POSIX handler.
    fn deliver(&self, info: SignalInfo, registers: &mut Registers) -> bool {
        let action = Process::get().signals().action(info.signal).unwrap_or_default();
        if action.handler == Handler::Default && !info.signal.is_harmless() {
            Process::get().abort(format_args!("signal {}, which has no handler", info.signal.0));
        }
        self.run_handler(action, info, registers);
        matches!(action.handler, Handler::Posix(_))
    }

    /// Gives a fault to the title's handler, and says whether it has one that can take it.
    pub(crate) fn take_fault(&self, fault: Fault, registers: &mut Registers) -> bool {
        let signal = Signal::of(fault);
        let address = match fault {
            Fault::Memory(address, _) | Fault::BadPointer(address) => address,
            Fault::Trap | Fault::Nesting => GuestAddr::NULL,
            _ => registers.rip,
        };
        let action = Process::get().signals().action(signal).unwrap_or_default();
        // An overflow leaves no stack to run the handler on.
        let room = registers.rsp() - 0x1000;
        let can_run = matches!(action.handler, Handler::Posix(_) | Handler::Exception(_))
            && !self.blocked_signals().has(signal)
            && Process::get().memory().prepare(room, 0x1000, setebos_memory::Access::Write).is_ok();
        if can_run {
            self.run_handler(action, SignalInfo::of_fault(signal, address), registers);
        }
        can_run
    }

    fn run_handler(&self, action: Action, info: SignalInfo, registers: &mut Registers) {
        let (Handler::Posix(function) | Handler::Exception(function)) = action.handler else { return };
        if action.flags & Action::RESET_HANDLER != 0 {
            let _ = Process::get().signals().change_action(info.signal, std::mem::take);
        }
        let blocked = self.blocked_signals();
        let own = if action.flags & Action::NO_DEFER == 0 { SignalSet::of(info.signal) } else { SignalSet::default() };
        self.open_to(|state| state.blocked = blocked.with(action.mask).with(own).without(SignalSet::UNSTOPPABLE));

        let (before, number) = (UserContext::new(registers, blocked, info.address), info.signal.0 as u64);
        let after = lend_to_guest(before, |context| {
            match action.handler {
                Handler::Exception(_) => call_guest(function, &[number, context.addr().0]),
                _ => lend_to_guest(info, |info| call_guest(function, &[number, info.addr().0, context.addr().0])),
            };
            context.read().unwrap_or(before)
        });
        after.restore(registers);
        self.open_to(|state| state.blocked = after.blocked.without(SignalSet::UNSTOPPABLE));
    }
}
