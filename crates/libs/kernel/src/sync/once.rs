//! One-time initialisation.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use setebos_abi::{Ambient, BadAddress, Dialect, Errno, Export, GuestFn, KernelResult, Ptr, Return, Word, export};
use setebos_kernel::sync::{wait_on_address, wake_address};
use setebos_kernel::{Process, Thread, Wait, call_guest};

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
    let state = once.atomic().map_err(|_| Errno::EINVAL)?;
    while state.load(Acquire) != DONE {
        match state.compare_exchange(NEVER, RUNNING, AcqRel, Acquire) {
            Ok(_) => {
                Thread::get().push_cleanup(GuestFn(process.linker().system().address(&CANCELLED)?), once.addr().0);
                call_guest(routine, &[]);
                Thread::get().pop_cleanup(false);
                settle(once, DONE)?;
            }
            Err(DONE) => {}
            Err(RUNNING) => {
                let wait = Wait::new("one-time initialisation").at(once.addr());
                wait_on_address(Thread::get(), once.addr(), &wait, || state.load(Acquire) == RUNNING)?;
            }
            Err(_) => return Err(Errno::EINVAL),
        }
    }
    Ok(())
}
