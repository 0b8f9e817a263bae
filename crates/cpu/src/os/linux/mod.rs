//! Linux. Rust needs FS, so the guest's thread block is in GS, and the patcher changes the guest's prefixes to match.

mod current;
mod machine;
mod signals;
mod thread;

pub use current::current;
pub use signals::install;
pub use thread::{Attached, HostThread, allocate_stack};

/// Where, from GS, guest code finds the address of its thread block.
pub const THREAD_POINTER: u32 = 0;
