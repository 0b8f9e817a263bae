//! The guest's vocabulary: NIDs, error numbers, addresses, pointers and calls.

mod address;
mod nid;

pub use address::{GuestAddr, PAGE_SIZE, PhysAddr};
pub use nid::{InvalidNid, Nid};
