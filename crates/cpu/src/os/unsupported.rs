//! A host on which guest code cannot run. No thread can be attached, so nothing else here is reached.

use std::io;

use crate::callback::Entry;
use crate::stack::HostStack;
use crate::{Context, Extensions};

/// Where, from GS, guest code would find the address of its thread block.
pub const THREAD_POINTER: u32 = 0;

pub struct Attached;

pub struct HostThread;

impl Attached {
    pub fn new(_: &Context) -> io::Result<(Self, HostThread)> {
        Err(unsupported())
    }
}

impl HostThread {
    pub fn interrupt(&self) {}
}

fn unsupported() -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, "titles run only on x86-64, under Linux or Windows")
}

pub fn install() -> io::Result<()> {
    Err(unsupported())
}

pub fn lacking_feature() -> Option<&'static str> {
    None
}

pub fn missing_extensions() -> Extensions {
    Extensions::all()
}

/// The time-stamp counter, which only guest code would read.
pub fn time_stamp() -> u64 {
    0
}

pub fn processor_id() -> u32 {
    0
}

pub fn float_control() -> (u32, u16) {
    (0, 0)
}

pub fn set_float_control(_: u16, _: u16) {}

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
