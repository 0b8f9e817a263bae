//! What depends on the host.

#[cfg(all(target_arch = "x86_64", any(target_os = "linux", windows)))]
mod shortcuts;
