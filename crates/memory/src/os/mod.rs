//! The host's virtual memory.

cfg_select! {
    all(target_arch = "x86_64", target_os = "linux") => {
        mod linux;
        pub use linux::Host;
    }
    all(target_arch = "x86_64", windows) => {
        mod windows;
        pub use windows::{GuestThread, Host};
    }
    _ => {
        mod unsupported;
        pub use unsupported::Host;
    }
}

use crate::{Access, Protection};

/// What the host lets the CPU do with a page.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Rights {
    pub read: bool,
    pub write: bool,
    pub execute: bool,
}

impl Rights {
    pub fn of(protection: Protection) -> Self {
        let [read, write, execute] = [Access::Read, Access::Write, Access::Execute].map(|it| protection.allows(it));
        Self { read, write, execute }
    }
}
