//! The system libraries for users, settings and pads. They reach the host's pads through [`pad::Pads`].

pub mod pad;
mod settings;
mod system_service;
mod user_service;

use std::sync::{Arc, LazyLock};

use setebos_abi::{Ambient, Plain, Ptr, SceError, SceResult};
use setebos_kernel::Process;
pub use settings::{Language, MAX_USERS, Settings};

/// What the libraries need from outside. Give it to the process with [`Process::provide`].
pub struct Services {
    /// The console's settings.
    pub settings: Settings,
    /// Where input comes from.
    pub pads: Arc<dyn pad::Pads>,
}

impl Default for Services {
    fn default() -> Self {
        Self { settings: Settings::default(), pads: Arc::new(pad::Idle) }
    }
}

fn services() -> &'static Services {
    static DEFAULT: LazyLock<Services> = LazyLock::new(Services::default);
    Process::get().provided().unwrap_or(&DEFAULT)
}

/// Writes a result, or fails with the library's code for a bad pointer.
fn write<T: Plain>(out: Ptr<T>, value: T, invalid: SceError) -> SceResult {
    out.write(value).map_err(|_| invalid)
}
