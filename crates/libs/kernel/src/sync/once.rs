//! One-time initialisation.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use setebos_abi::{Ambient, BadAddress, Dialect, Errno, Export, GuestFn, KernelResult, Ptr, Return, Word, export};
use setebos_kernel::sync::{wait_on_address, wake_address};
use setebos_kernel::{Process, Thread, Wait, call_guest, lend_to_guest};

use crate::LIBRARY;

const NEVER: u32 = 0;
const DONE: u32 = 1;
const RUNNING: u32 = 2;

fn settle(once: Ptr<u32>, state: u32) -> Result<(), BadAddress> {
    once.atomic()?.store(state, Release);
    wake_address(once.addr(), u32::MAX);
    Ok(())
}

/// The clean-up handler of a routine that is under way: if its thread is cancelled, another must try.
static CANCELLED: Export = Export::internal("(once cancelled)", |frame| {
    settle(Ptr::from_word(frame.integers[0]), NEVER).put(frame, Dialect::Sce)
});

#[export(also = "pthread_once")]
fn scePthreadOnce(process: &Process, once: Ptr<u32>, routine: GuestFn) -> KernelResult {
    run_once(process, once, || Some(call_guest(routine, &[]))).map(drop)
}

/// What `std::call_once` is made of. A routine that returns 0 has failed, and another call may try again.
#[export(name = "_ZSt13_Execute_onceRSt9once_flagPFiPvS1_PS1_ES1_", library = "libSceLibcInternal")]
fn execute_once(process: &Process, once: Ptr<u32>, routine: GuestFn, argument: u64) -> bool {
    let call = |result: Ptr<u64>| call_guest(routine, &[once.addr().0, argument, result.addr().0]);
    run_once(process, once, || Some(lend_to_guest(0, call)).filter(|&done| done as i32 != 0)) == Ok(true)
}

/// Runs `routine` unless it has given something before. Says whether it has now.
fn run_once(process: &Process, once: Ptr<u32>, routine: impl Fn() -> Option<u64>) -> KernelResult<bool> {
    let state = once.atomic().map_err(|_| Errno::EINVAL)?;
    while state.load(Acquire) != DONE {
        match state.compare_exchange(NEVER, RUNNING, AcqRel, Acquire) {
            Ok(_) => {
                Thread::get().push_cleanup(GuestFn(process.linker().system().address(&CANCELLED)?), once.addr().0);
                let is_done = routine().is_some();
                Thread::get().pop_cleanup(false);
                settle(once, if is_done { DONE } else { NEVER })?;
                return Ok(is_done);
            }
            Err(DONE) => {}
            Err(RUNNING) => {
                let wait = Wait::new("one-time initialisation").at(once.addr());
                wait_on_address(Thread::get(), once.addr(), &wait, || state.load(Acquire) == RUNNING)?;
            }
            Err(_) => return Err(Errno::EINVAL),
        }
    }
    Ok(true)
}
