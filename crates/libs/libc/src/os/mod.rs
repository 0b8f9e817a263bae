//! Code for one operating system.

#[cfg(all(target_arch = "x86_64", any(target_os = "linux", windows)))]
mod shortcuts;
