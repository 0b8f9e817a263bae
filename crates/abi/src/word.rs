//! Values that travel in one integer register.

use crate::{GuestAddr, PhysAddr};

/// A value that is passed and returned in one integer register.
pub trait Word: Copy {
    /// What a POSIX function of this type returns when it fails and sets `errno`.
    const FAILED: u64 = u64::MAX;

    /// Reads a register. Bits beyond the type's width are junk.
    fn from_word(word: u64) -> Self;

    /// Fills a register.
    fn to_word(self) -> u64;
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Word for $type {
            #[inline]
            fn from_word(word: u64) -> Self {
                word as Self
            }

            #[inline]
            fn to_word(self) -> u64 {
                self as u64
            }
        }
    )*};
}

integers!(u8 i8 u16 i16 u32 i32 u64 i64 usize isize);

impl Word for bool {
    #[inline]
    fn from_word(word: u64) -> Self {
        word as u8 != 0
    }

    #[inline]
    fn to_word(self) -> u64 {
        self.into()
    }
}

/// Declares a handle or another number with a type of its own. It can be an argument, a result, or a field of a
/// guest structure. The calling crate must depend on `zerocopy`.
#[macro_export]
macro_rules! word {
    ($($(#[$meta:meta])* $visibility:vis struct $name:ident($field:vis $inner:ty);)*) => {$(
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(::zerocopy::FromBytes, ::zerocopy::IntoBytes, ::zerocopy::Immutable, ::zerocopy::KnownLayout)]
        #[repr(transparent)]
        $visibility struct $name($field $inner);

        impl $crate::Word for $name {
            const FAILED: u64 = <$inner as $crate::Word>::FAILED;

            #[inline]
            fn from_word(word: u64) -> Self {
                Self(<$inner as $crate::Word>::from_word(word))
            }

            #[inline]
            fn to_word(self) -> u64 {
                $crate::Word::to_word(self.0)
            }
        }
    )*};
}

word! {
    /// A pointer to a function of the guest.
    pub struct GuestFn(pub GuestAddr);
}

impl GuestFn {
    /// Whether the guest gave no function.
    #[inline]
    pub const fn is_null(self) -> bool {
        self.0.is_null()
    }
}

impl Word for GuestAddr {
    const FAILED: u64 = 0;

    #[inline]
    fn from_word(word: u64) -> Self {
        Self(word)
    }

    #[inline]
    fn to_word(self) -> u64 {
        self.0
    }
}

impl Word for PhysAddr {
    #[inline]
    fn from_word(word: u64) -> Self {
        Self(word)
    }

    #[inline]
    fn to_word(self) -> u64 {
        self.0
    }
}
