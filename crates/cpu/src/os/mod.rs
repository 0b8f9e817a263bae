//! What depends on the host: the assembly at the guest's borders, and the handling of faults.

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod host;

pub use host::*;
