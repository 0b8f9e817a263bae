//! Enters and leaves guest code, patches it, contains its faults and switches stacks.
//!
//! Guest code runs natively, on guest stacks. Our code runs on host stacks, which come from a pool:
//!
//! - A call of a system function goes through its [`stub`] to a thunk, which saves the guest's registers in a `Frame`
//!   at the top of the thread's idle host stack and runs the function there.
//! - [`call`] runs a guest function. The host stack that it was made on is parked, and another becomes the idle one,
//!   so the guest function may return on another thread, as a fiber does.
//! - If it never returns, after a `longjmp`, a throw or a thread's exit, the parked stack is reclaimed later. Its Rust
//!   frames are forgotten, not dropped. So no frame may hold a lock guard or a thread-local's address across a
//!   [`call`].
//! - An [interrupt](Context::interrupt) never runs over Rust. It waits for the thunk's exit, or for a wait that asks.

#![cfg_attr(
    not(all(target_arch = "x86_64", any(target_os = "linux", windows))),
    allow(dead_code, unused_imports, reason = "on this host there is no assembly or fault handler to call the rest")
)]

mod callback;
mod context;
mod dispatch;
mod fault;
mod floats;
mod history;
mod os;
mod patch;
mod registers;
mod stack;
mod zen2;

pub use callback::{MAX_ARGUMENTS, call, lend, return_from_outermost};
pub use context::{Context, SetupError, Supervisor, install, registers};
pub use dispatch::{STUB_SIZE, set_tracing, stub};
pub use fault::{Fault, disassemble};
pub use floats::FloatControl;
pub use history::CallRecord;
pub use os::{THREAD_POINTER, time_stamp};
pub use patch::{Applied, Code, Detours, PatchCounts, Patches};
pub use registers::{Gpr, Registers};
pub use zen2::{Extensions, trap_count};
