//! Windows. GS is the system's and FS does not survive a switch of threads, so the address of the guest's thread block
//! is in a slot of the system's own block, the TEB.

mod diversion;
mod exceptions;
mod slots;
mod thread;

use std::io;

pub use slots::{CONTEXT_SLOT, THREAD_POINTER, current};
pub use thread::{Attached, HostThread, allocate_stack};

pub fn install() -> io::Result<()> {
    slots::claim()?;
    exceptions::install()
}
