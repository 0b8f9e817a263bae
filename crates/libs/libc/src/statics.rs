//! The library's static data, which must lie in guest memory.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};
use std::thread::LocalKey;

use parking_lot::Mutex;
use setebos_abi::{Plain, Ptr, Str, export};

use crate::error::CResult;
use crate::{LIBRARY, heap};

/// A value that is made on first use and never freed.
pub struct Static<T>(OnceLock<CResult<Ptr<T>>>);

impl<T: Plain> Static<T> {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    pub fn get(&self, make: impl FnOnce() -> CResult<T>) -> CResult<Ptr<T>> {
        *self.0.get_or_init(|| heap::boxed(make()?))
    }
}

/// A buffer that each call on a thread overwrites, such as `localtime`'s.
pub struct Scratch<T>(Cell<Ptr<T>>);

impl<T: Plain> Scratch<T> {
    pub const fn new() -> Self {
        Self(Cell::new(Ptr::NULL))
    }

    pub fn get(key: &'static LocalKey<Self>) -> CResult<Ptr<T>> {
        key.with(|Self(buffer)| {
            if buffer.get().is_null() {
                buffer.set(heap::allocate(size_of::<T>() as u64)?.cast());
            }
            Ok(buffer.get())
        })
    }
}

/// A guest's copy of a string literal.
pub fn literal(text: &'static str) -> CResult<Str> {
    static COPIES: LazyLock<Mutex<HashMap<&str, CResult<Str>>>> = LazyLock::new(Mutex::default);
    *COPIES.lock().entry(text).or_insert_with(|| heap::text(text.as_bytes()))
}

/// Modules refer to this only so that the library is linked.
#[export(object, also = "Need_sceLibc")]
fn Need_sceLibcInternal(process: &setebos_kernel::Process) -> setebos_abi::KernelResult<setebos_abi::GuestAddr> {
    Ok(process.heap().copy(1_u32)?.addr())
}
