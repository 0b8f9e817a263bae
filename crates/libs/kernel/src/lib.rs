//! libkernel and the libraries beside it: Posix, Sysmodule, Fiber, Ult and Ampr.

mod ampr;
mod equeue;
mod fiber;
mod files;
mod memory;
mod modules;
mod object;
mod os;
mod process;
mod signals;
mod sync;
mod sysctl;
mod sysmodule;
mod thread;
mod time;
mod timeout;
mod timers;
mod ult;
mod worker;

/// Titles import the POSIX names from `libScePosix` too. The linker finds them by NID.
const LIBRARY: &str = "libkernel";
