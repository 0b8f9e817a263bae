//! Addresses, virtual and physical.

use std::fmt;
use std::ops::{Add, AddAssign, Sub};

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

/// The size of a guest page.
pub const PAGE_SIZE: u64 = 0x4000;

macro_rules! address {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        ///
        /// The operators wrap, as the guest's own arithmetic does. Check sizes that come from the guest with
        /// `checked_add`.
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
        #[repr(transparent)]
        pub struct $name(pub u64);

        impl $name {
            /// The address `bytes` higher, unless that overflows.
            #[inline]
            pub fn checked_add(self, bytes: u64) -> Option<Self> {
                self.0.checked_add(bytes).map(Self)
            }

            /// Rounds down to a multiple of `align`, a power of two.
            #[inline]
            pub const fn align_down(self, align: u64) -> Self {
                Self(self.0 & !(align - 1))
            }

            /// Rounds up to a multiple of `align`, a power of two. The last multiple stands for any beyond it.
            #[inline]
            pub const fn align_up(self, align: u64) -> Self {
                Self(self.0.saturating_add(align - 1)).align_down(align)
            }

            /// Whether this is a multiple of `align`, a power of two.
            #[inline]
            pub const fn is_aligned(self, align: u64) -> bool {
                self.0 & (align - 1) == 0
            }
        }

        impl Add<u64> for $name {
            type Output = Self;
            #[inline]
            fn add(self, bytes: u64) -> Self {
                Self(self.0.wrapping_add(bytes))
            }
        }

        impl AddAssign<u64> for $name {
            #[inline]
            fn add_assign(&mut self, bytes: u64) {
                *self = *self + bytes;
            }
        }

        impl Sub<u64> for $name {
            type Output = Self;
            #[inline]
            fn sub(self, bytes: u64) -> Self {
                Self(self.0.wrapping_sub(bytes))
            }
        }

        impl Sub for $name {
            type Output = u64;
            #[inline]
            fn sub(self, lower: Self) -> u64 {
                self.0.wrapping_sub(lower.0)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:#x}", self.0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    };
}

address! {
    /// A virtual address of the guest. Its CPU and GPU use the same ones, and so does the host.
    GuestAddr
}

address! {
    /// An offset into direct memory.
    PhysAddr
}

impl GuestAddr {
    /// The null pointer.
    pub const NULL: Self = Self(0);
    /// No guest memory lies below this.
    pub const LOWEST: Self = Self(0x4_0000);
    /// No guest memory lies at or above this.
    pub const LIMIT: Self = Self(0xfc_0000_0000);

    /// Whether this is the null pointer.
    #[inline]
    pub const fn is_null(self) -> bool {
        self.0 == 0
    }

    /// Whether `size` bytes from here lie where guest memory can be. They need not be mapped.
    #[inline]
    pub const fn spans_guest_space(self, size: u64) -> bool {
        self.0 >= Self::LOWEST.0 && self.0 <= Self::LIMIT.0 && size <= Self::LIMIT.0 - self.0
    }
}
