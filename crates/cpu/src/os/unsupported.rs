//! A host on which guest code cannot run. No thread can be attached, so nothing else here is reached.

use std::io;

use crate::Context;
use crate::callback::Entry;
use crate::stack::HostStack;

pub struct Attached;

pub struct HostThread;

impl Attached {
    pub fn new(_: &Context) -> io::Result<Self> {
        Err(unsupported())
    }

    pub fn thread(&self) -> HostThread {
        HostThread
    }
}

impl HostThread {
    pub fn interrupt(&self) {}
}

fn unsupported() -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, "titles run only on Linux")
}

pub fn install() -> io::Result<()> {
    Err(unsupported())
}

pub fn current() -> *const Context {
    std::ptr::null()
}

pub fn allocate_stack(_: usize) -> Option<*mut u8> {
    None
}

pub fn thunk(_: bool) -> usize {
    0
}

pub fn emulator() -> usize {
    0
}

/// # Safety
/// Never safe: there is no guest thread.
pub(crate) unsafe fn enter(_: &HostStack, _: &Entry) -> u64 {
    unreachable!("no guest thread exists")
}

/// # Safety
/// Never safe: there is no guest thread.
pub unsafe fn resume(_: *const HostStack, _: u64) -> ! {
    unreachable!("no guest thread exists")
}
