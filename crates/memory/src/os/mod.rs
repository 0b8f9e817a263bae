//! The host's virtual memory.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod host;

pub use host::Host;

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
