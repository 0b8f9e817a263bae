//! The guest address space, its backing, and access tracking.
//!
//! Guest addresses are host addresses, so a process has one [`AddressSpace`]. Every mapping is a view of one sparse
//! shared object, the backing: two mappings of the same direct memory alias, and nothing is committed until it is
//! touched. The emulator has a second view of all of the backing, which no protection ever applies to.

mod access;
mod aliases;
mod backing;
mod bitmap;
mod direct;
mod free;
mod layout;
mod os;
mod region;
mod space;
mod table;
mod tracking;

pub use backing::BackingAddr;
pub use direct::{DirectBlock, DirectMemory, MemoryType};
pub use layout::{Budget, Place, windows};
#[cfg(all(target_arch = "x86_64", windows))]
pub use os::GuestThread;
pub use region::{Access, Name, Protection, Region, Usage};
pub use space::{AddressSpace, Request, SetupError};
pub use tracking::Observer;
