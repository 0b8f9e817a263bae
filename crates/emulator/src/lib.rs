//! Wires a process together and runs it: the library API.
//!
//! [`Title::locate`] finds a title, and [`run`] runs it as its [`Options`] say. A [`FrameReader`] is given its pictures.
//! [`load`] only maps and links it. This is the example `frames`:
//!
//! ```no_run
#![doc = include_str!("../examples/frames.rs")]
//! ```
//!
//! Guest addresses are host addresses, so a host process can load one title, once. End the process afterwards with
//! [`exit`]. The title runs inside it, with the same rights.
//!
//! On Windows, a program must be linked with the flags in this crate's `build.rs`. Cargo does not pass them on to other
//! packages, so copy that file into yours.

mod devices;
mod display;
mod error;
pub mod findings;
mod frames;
mod gdb;
mod home;
mod load;
mod meter;
mod options;
mod os;
pub mod report;
mod run;
pub mod settings;
mod snapshots;
mod stats;
pub mod stored;
mod title;

pub use error::Error;
pub use frames::{Frame, FrameReader};
pub use home::Home;
pub use load::{Loaded, load};
pub use options::Options;
pub use os::exit;
pub use run::run;
pub use setebos_kernel::Ending;
pub use setebos_vulkan::{Scale, device_names};
pub use title::Title;

// A library's functions register themselves, provided that its crate is linked.
use setebos_libs_kernel as _;
use setebos_libs_libc as _;
use setebos_libs_media as _;
use setebos_libs_network as _;
use setebos_libs_text as _;
