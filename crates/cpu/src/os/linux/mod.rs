//! Linux. Rust needs FS, so the guest's thread block is in GS, and the patcher changes the guest's prefixes to match.

mod borders;
mod machine;
mod signals;
mod thread;

pub(crate) use borders::enter;
pub use borders::{current, emulator, resume, thunk};
pub use signals::install;
pub use thread::{Attached, HostThread, allocate_stack};
