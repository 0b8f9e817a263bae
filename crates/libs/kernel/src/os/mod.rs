//! What depends on the host.

#[cfg(target_os = "linux")]
mod shortcuts;
