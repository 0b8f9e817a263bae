//! Ending the process, and the handlers that run first.

use parking_lot::Mutex;
use setebos_abi::{GuestAddr, GuestFn, Str, export};

use crate::error::Checked;
use crate::{LIBRARY, cxx, heap, stdio, system};

struct Handler {
    function: GuestFn,
    argument: u64,
    module: GuestAddr,
}

type Handlers = Mutex<Vec<Handler>>;

static AT_EXIT: Handlers = Mutex::new(Vec::new());
static AT_QUICK_EXIT: Handlers = Mutex::new(Vec::new());

/// Runs a module's handlers, or with null all, the latest first. A handler may add more.
fn run(handlers: &Handlers, module: GuestAddr) {
    let take = || {
        let mut handlers = handlers.lock();
        let index = handlers.iter().rposition(|handler| module.is_null() || handler.module == module)?;
        Some(handlers.remove(index))
    };
    while let Some(handler) = take() {
        system::call(handler.function, &[handler.argument]);
    }
}

#[export]
fn __cxa_atexit(function: GuestFn, argument: u64, module: GuestAddr) {
    AT_EXIT.lock().push(Handler { function, argument, module });
}

#[export]
fn atexit(function: GuestFn) {
    __cxa_atexit(function, 0, GuestAddr::NULL);
}

#[export]
fn at_quick_exit(function: GuestFn) {
    AT_QUICK_EXIT.lock().push(Handler { function, argument: 0, module: GuestAddr::NULL });
}

#[export]
fn __cxa_finalize(module: GuestAddr) {
    run(&AT_EXIT, module);
}

#[export]
fn exit(status: i32) -> ! {
    cxx::destroy_thread_locals();
    run(&AT_EXIT, GuestAddr::NULL);
    _ = stdio::flush_all();
    heap::front::finalize();
    system::exit(status)
}

#[export]
fn quick_exit(status: i32) -> ! {
    run(&AT_QUICK_EXIT, GuestAddr::NULL);
    system::exit(status)
}

#[export]
fn _Exit(status: i32) -> ! {
    system::exit(status)
}

/// The console's start-up code calls this between `main` and `exit`, for a debugger to stop at.
#[export]
fn catchReturnFromMain(_status: i32) {}

#[export]
fn abort() -> ! {
    system::abort("it called abort".into())
}

#[export]
fn __assert(function: Str, file: Str, line: i32, expression: Str) -> Checked {
    let (function, file, expression) = (function.name(256)?, file.name(1024)?, expression.name(1024)?);
    system::abort(format!("the assertion {expression:?} failed in {function:?}, at line {line} of {file:?}"))
}

/// The console's form: the message holds the file, the line and the expression.
#[export]
fn _Assert(message: Str, function: Str) -> Checked {
    system::abort(format!("the assertion {:?} failed in {:?}", message.name(2048)?, function.name(256)?))
}

/// A title's own C library reports a damaged heap with this, before it aborts.
#[export]
fn sceLibcInternalHeapErrorReportForGame(
    process: &setebos_kernel::Process,
    heap: GuestAddr,
    block: GuestAddr,
    error: u32,
) {
    process.warn("heap error", format_args!("the title reports error {error:#x} at {block}, in its heap {heap}"));
}
