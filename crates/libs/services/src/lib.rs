//! The system libraries for users, settings and pads. They reach the host's pads through [`pad::Pads`].

pub mod pad;
mod settings;
mod system_service;
mod user_service;

use std::sync::{Arc, OnceLock};

use setebos_abi::{Plain, Ptr, SceError, SceResult};
pub use settings::{Language, MAX_USERS, Settings};

/// What the libraries need from outside.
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

static SERVICES: OnceLock<Services> = OnceLock::new();

/// Connects the libraries, before the title starts. Otherwise they use the default.
pub fn install(services: Services) {
    _ = SERVICES.set(services);
}

fn services() -> &'static Services {
    SERVICES.get_or_init(Services::default)
}

/// Writes a result, or fails with the library's code for a bad pointer.
fn write<T: Plain>(out: Ptr<T>, value: T, invalid: SceError) -> SceResult {
    out.write(value).map_err(|_| invalid)
}

fn process_microseconds() -> u64 {
    static START: std::sync::LazyLock<std::time::Instant> = std::sync::LazyLock::new(std::time::Instant::now);
    START.elapsed().as_micros() as u64
}
