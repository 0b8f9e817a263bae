//! What the standard library does not offer on every host.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod host;

pub use host::*;
