//! Code for one operating system.

#[cfg(target_os = "linux")]
mod shortcuts;
