//! Wires a process together and runs it: the library API.
//!
//! ```no_run
//! use setebos_emulator::{Ending, Options, Title, run};
//!
//! let title = Title::locate("games/example".as_ref(), None)?;
//! let ending = run(&title, &Options { headless: true, frames: Some(60), ..Options::default() })?;
//! assert_eq!(ending, Ending::Exited(0));
//! # Ok::<(), setebos_emulator::Error>(())
//! ```
//!
//! Guest addresses are host addresses, so a host process can load one title, once. Its threads outlive [`run`]: end
//! the process afterwards with `_exit`, so that no exit handler destroys the graphics driver beneath them.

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
