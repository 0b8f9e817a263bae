//! The title's files: mounts, paths and descriptors.
//!
//! Paths ignore letter case, and nothing outside a mount can be reached: not by `..`, by a link, or by an odd name.

mod descriptors;
mod devices;
mod directory;
mod file;
mod mount;
pub mod names;
mod path;
mod regular;
mod tree;

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::RwLock;

pub use self::descriptors::Fd;
pub use self::file::{Entry, File, FileKind, OpenFlags, Stat, Whence};
pub use self::mount::Mount;
pub use self::path::{GuestPath, MAX_NAME, MAX_PATH};
pub use crate::os::canonical;

/// Makes an open file of a device.
pub type OpenDevice = Arc<dyn Fn() -> setebos_abi::KernelResult<Arc<dyn File>> + Send + Sync>;

/// The file system, as the process sees it.
pub struct Files {
    /// By their names in lower case. Each is a folder of the root.
    mounts: RwLock<BTreeMap<String, Arc<Mount>>>,
    devices: RwLock<BTreeMap<String, OpenDevice>>,
    current: RwLock<GuestPath>,
    descriptors: descriptors::Table,
}

impl Default for Files {
    fn default() -> Self {
        Self {
            mounts: RwLock::default(),
            devices: RwLock::new(devices::standard()),
            current: RwLock::new(GuestPath::app0()),
            descriptors: descriptors::Table::new(devices::standard_streams()),
        }
    }
}
