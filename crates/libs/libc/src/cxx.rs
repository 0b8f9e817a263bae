//! What C++ needs short of exceptions: `new`, `delete`, guarded statics and thread-local destructors.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Once;
use std::sync::atomic::Ordering;

use setebos_abi::{GuestAddr, GuestFn, Ptr, export};
use setebos_kernel::thread::ThreadId;
use setebos_kernel::{Monitor, Thread, Wait};

use crate::error::{CResult, Checked, Error};
use crate::{LIBRARY, heap, system};

fn or_abort(block: CResult<Ptr<u8>>, size: u64) -> Checked<Ptr<u8>> {
    block.and_then(heap::front::non_null).map_err(|error| match error {
        Error::Fault(address) => address,
        Error::Errno(_) => system::abort(format!("there is no memory for a new object of {size} bytes")),
    })
}

#[export(name = "_Znwm", also = "_Znam", partial = "it aborts where it should throw bad_alloc")]
fn new(size: u64) -> Checked<Ptr<u8>> {
    or_abort(heap::front::malloc(size), size)
}

#[export(
    name = "_ZnwmSt11align_val_t",
    also = "_ZnamSt11align_val_t",
    partial = "it aborts where it should throw bad_alloc"
)]
fn new_aligned(size: u64, align: u64) -> Checked<Ptr<u8>> {
    or_abort(heap::front::memalign(align, size), size)
}

#[export(name = "_ZnwmRKSt9nothrow_t", also = "_ZnamRKSt9nothrow_t")]
fn new_nothrow(size: u64) -> CResult<Ptr<u8>> {
    heap::front::malloc(size)
}

#[export(name = "_ZnwmSt11align_val_tRKSt9nothrow_t", also = "_ZnamSt11align_val_tRKSt9nothrow_t")]
fn new_aligned_nothrow(size: u64, align: u64) -> CResult<Ptr<u8>> {
    heap::front::memalign(align, size)
}

/// Every form: for arrays or not, with or without a size and an alignment.
#[export(name = "_ZdlPv", also = "_ZdlPvm", also = "_ZdlPvSt11align_val_t", also = "_ZdlPvmSt11align_val_t")]
fn delete(block: Ptr<u8>) -> CResult {
    heap::front::free(block).map(drop)
}

#[export(name = "_ZdaPv", also = "_ZdaPvm", also = "_ZdaPvSt11align_val_t", also = "_ZdaPvmSt11align_val_t")]
fn delete_array(block: Ptr<u8>) -> CResult {
    heap::front::free(block).map(drop)
}

#[export(also = "__cxa_deleted_virtual")]
fn __cxa_pure_virtual() -> ! {
    system::abort("it called a virtual function that has no body".into())
}

#[export(name = "_ZSt9terminatev")]
fn terminate() -> ! {
    system::abort("it called std::terminate".into())
}

/// Who is initialising each static. A guard's first byte says that it is done.
static INITIALISING: Monitor<BTreeMap<GuestAddr, ThreadId>> = Monitor::new(BTreeMap::new());

/// Says whether the caller must initialise the static.
#[export]
fn __cxa_guard_acquire(thread: &Thread, guard: Ptr<u32>) -> CResult<bool> {
    let (done, caller) = (guard.atomic()?, thread.id());
    if done.load(Ordering::Acquire) as u8 != 0 {
        return Ok(false);
    }
    if INITIALISING.read(|owners| owners.get(&guard.addr()) == Some(&caller)) {
        system::abort("a static variable's initialiser needs that variable".into());
    }
    Ok(INITIALISING.wait(thread, &Wait::new("static initialiser").at(guard.addr()), move |owners| {
        match owners.contains_key(&guard.addr()) {
            true => None,
            false if done.load(Ordering::Acquire) as u8 != 0 => Some(false),
            false => Some(owners.insert(guard.addr(), caller).is_none()),
        }
    })?)
}

#[export]
fn __cxa_guard_release(guard: Ptr<u32>) -> Checked {
    guard.atomic()?.fetch_or(1, Ordering::Release);
    __cxa_guard_abort(guard.addr());
    Ok(())
}

#[export]
fn __cxa_guard_abort(guard: GuestAddr) {
    INITIALISING.update(|owners| owners.remove(&guard));
}

thread_local! {
    static DESTRUCTORS: RefCell<Vec<(GuestFn, u64)>> = const { RefCell::new(Vec::new()) };
}

#[export(also = "__cxa_thread_atexit_impl", also = "_sceLibcInternalThreadAtexit")]
fn __cxa_thread_atexit(destructor: GuestFn, object: u64, _module: GuestAddr) {
    static HOOKED: Once = Once::new();
    HOOKED.call_once(|| system::on_thread_exit(destroy_thread_locals));
    DESTRUCTORS.with_borrow_mut(|destructors| destructors.push((destructor, object)));
}

/// Runs the calling thread's destructors, the latest first.
#[export(name = "_sceLibcInternalThreadDtors", library = "libSceLibcInternalExt")]
pub fn destroy_thread_locals() {
    while let Some((destructor, object)) = DESTRUCTORS.with_borrow_mut(Vec::pop) {
        system::call(destructor, &[object]);
    }
}
