//! The system libraries for users, settings, pads, saves and other services. They reach the host's pads through [`pad::Pads`].

mod app_content;
mod dialog;
mod gestures;
mod hardware;
pub mod pad;
pub mod peripherals;
mod play_go;
mod random;
mod rtc;
mod save_data;
mod settings;
mod system_service;
mod text;
pub mod trophies;
mod user_service;

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use setebos_abi::{Ambient, Plain, Ptr, SceError, SceResult};
use setebos_kernel::Process;
use setebos_overlay::Desk;
use setebos_saves::Store;
pub use settings::{Language, MAX_USERS, Settings};

/// What the libraries need from outside. Give it to the process with [`Process::provide`].
pub struct Services {
    /// The console's settings.
    pub settings: Settings,
    /// Where input comes from.
    pub pads: Arc<dyn pad::Pads>,
    /// The USB keyboard and mouse, if they are plugged in.
    pub peripherals: Option<Arc<peripherals::Peripherals>>,
    /// Where dialogs are answered.
    pub dialogs: Arc<Desk>,
    /// The name that the title's saves are kept under.
    pub title_id: String,
    /// Where saves go. With nowhere, saving fails.
    pub saves: Option<Store>,
    /// The folder that holds a folder for each of the title's add-ons.
    pub add_ons: Option<PathBuf>,
}

impl Default for Services {
    fn default() -> Self {
        Self {
            settings: Settings::default(),
            pads: Arc::new(pad::Idle),
            peripherals: None,
            dialogs: Arc::default(),
            title_id: String::new(),
            saves: None,
            add_ons: None,
        }
    }
}

/// Writes what the libraries still hold for the disk. Call it when the title has ended. Failures are logged.
pub fn finish() {
    _ = save_data::flush();
}

fn services() -> &'static Services {
    static DEFAULT: LazyLock<Services> = LazyLock::new(Services::default);
    Process::get().provided().unwrap_or(&DEFAULT)
}

/// Writes a result, or fails with the library's code for a bad pointer.
fn write<T: Plain>(out: Ptr<T>, value: T, invalid: SceError) -> SceResult {
    out.write(value).map_err(|_| invalid)
}
