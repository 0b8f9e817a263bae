//! The shared object behind every mapping.

use std::fmt;
use std::ops::{Add, Range, Sub};

use setebos_abi::{PAGE_SIZE, PhysAddr};

/// A place in the backing. Two guest addresses that alias have the same one.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BackingAddr(pub u64);

impl BackingAddr {
    /// Direct memory lies below this, at its physical address. All other memory lies above.
    pub const DIRECT_END: Self = Self(16 << 30);
    /// The end of the backing.
    pub const END: Self = Self(64 << 30);

    /// The physical address, if this is direct memory.
    pub fn physical(self) -> Option<PhysAddr> {
        (self < Self::DIRECT_END).then_some(PhysAddr(self.0))
    }

    pub(crate) fn of_page(page: u64) -> Self {
        Self(page * PAGE_SIZE)
    }
}

/// The numbers of the pages that `range` touches.
pub(crate) fn pages(range: &Range<BackingAddr>) -> Range<u64> {
    if range.is_empty() {
        return 0..0;
    }
    range.start.0 / PAGE_SIZE..range.end.min(BackingAddr::END).0.div_ceil(PAGE_SIZE)
}

/// The bytes of some pages.
pub(crate) fn bytes(pages: Range<u64>) -> Range<BackingAddr> {
    BackingAddr::of_page(pages.start)..BackingAddr::of_page(pages.end)
}

impl From<PhysAddr> for BackingAddr {
    fn from(address: PhysAddr) -> Self {
        Self(address.0)
    }
}

impl Add<u64> for BackingAddr {
    type Output = Self;

    #[inline]
    fn add(self, bytes: u64) -> Self {
        Self(self.0 + bytes)
    }
}

impl Sub for BackingAddr {
    type Output = u64;

    #[inline]
    fn sub(self, lower: Self) -> u64 {
        self.0 - lower.0
    }
}

impl fmt::Debug for BackingAddr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "backing+{:#x}", self.0)
    }
}
