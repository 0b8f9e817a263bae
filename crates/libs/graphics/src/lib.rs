//! The system libraries for graphics: `libSceAgc`, `libSceAgcDriver` and `libSceVideoOut`.
//!
//! Whoever makes the process provides it with [`Devices`], and calls [`finish`] when the title has ended. The GPU
//! starts when the title first needs it.

mod agc;
mod devices;
mod driver;
mod hardware;
mod undescribed;
mod video_out;

pub use devices::add_devices;
pub use hardware::{Devices, OpenRenderer, Screen, counters, finish, save_caches};
