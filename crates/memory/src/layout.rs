//! Where things go in the address space, and how much memory there is.

use setebos_abi::GuestAddr;

/// The ranges in which guest memory can lie.
pub mod windows {
    use std::ops::Range;

    use setebos_abi::GuestAddr;

    /// The executable, the main stack, and what a title maps without naming an address.
    pub const LOW: Range<GuestAddr> = GuestAddr::LOWEST..GuestAddr(0x7_ffff_c000);
    /// Libraries and the system's own objects. A title cannot map here.
    pub const SYSTEM: Range<GuestAddr> = GuestAddr(0x8_0000_0000)..GuestAddr(0xf_c000_0000);
    /// The graphics driver's memory and registers.
    pub const DEVICE: Range<GuestAddr> = GuestAddr(0xf_e000_0000)..GuestAddr(0xf_f000_0000);
    /// A title's large reservations.
    pub const USER: Range<GuestAddr> = GuestAddr(0x10_0000_0000)..GuestAddr::LIMIT;
    /// All four, in order.
    pub const ALL: [Range<GuestAddr>; 4] = [LOW, SYSTEM, DEVICE, USER];

    /// Where the search starts when a title names no address. Homebrew's shaders rely on the high word being 2.
    pub const DEFAULT_SEARCH: GuestAddr = GuestAddr(0x2_0000_0000);
    /// Where thread objects and the system's other allocations start.
    pub const SYSTEM_OBJECTS: GuestAddr = GuestAddr(0x8_8000_0000);

    /// Whether `size` bytes from `start` lie within `window`.
    pub fn holds(window: &Range<GuestAddr>, start: GuestAddr, size: u64) -> bool {
        start >= window.start && start.checked_add(size).is_some_and(|end| end <= window.end)
    }

    /// Whether a title may map or unmap `size` bytes from `start`.
    pub fn open_to_title(start: GuestAddr, size: u64) -> bool {
        holds(&LOW, start, size) || holds(&USER, start, size)
    }
}

/// How the address of a mapping is chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// Where a console puts a title's mapping that names no address.
    Anywhere,
    /// The first gap at or above the address, or else anywhere.
    Near(GuestAddr),
    /// Exactly there, replacing what is there.
    Replace(GuestAddr),
    /// Exactly there, where only gaps and reservations may be.
    Exactly(GuestAddr),
    /// Among the libraries.
    Library,
    /// Among the system's objects.
    System,
}

/// The one supply that direct and flexible memory are cut from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Budget {
    /// Bytes of direct memory.
    pub direct: u64,
    /// Bytes of flexible memory.
    pub flexible: u64,
}

impl Budget {
    /// What a console gave two homebrew titles in all.
    pub const MEASURED_TOTAL: u64 = 12_736 << 20;
    /// The flexible memory of a title that does not ask for a size.
    pub const DEFAULT_FLEXIBLE: u64 = 448 << 20;

    /// The supply with `flexible` bytes of it set aside, rounded to what can be given.
    pub const fn with_flexible(flexible: u64) -> Self {
        const STEP: u64 = 2 << 20;
        let most = Self::MEASURED_TOTAL - STEP;
        let flexible = if flexible < most { flexible.next_multiple_of(STEP) } else { most };
        Self { direct: Self::MEASURED_TOTAL - flexible, flexible }
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self::with_flexible(Self::DEFAULT_FLEXIBLE)
    }
}
