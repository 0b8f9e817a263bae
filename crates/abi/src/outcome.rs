//! Handing a function's result back to the guest.

use zerocopy::IntoBytes;

use crate::{BadAddress, Dialect, Errno, Frame, LongDouble, SceError, Str, Word};

/// What a system function leaves for the thunk to do. It travels in two registers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Outcome {
    /// The guest's `rax`; with [`Self::FAULT`], the bad address.
    pub value: u64,
    /// An error number to store in `errno`, in the low half, and the flags below. Zero on the usual path.
    pub flags: u64,
}

impl Outcome {
    /// The function failed.
    pub const FAILED: u64 = 1 << 32;
    /// The result is in [`Frame::st0`].
    pub const X87: u64 = 1 << 33;
    /// The function was given an address that would have made it fault.
    pub const FAULT: u64 = 1 << 34;

    /// A plain result.
    #[inline]
    pub const fn of(value: u64) -> Self {
        Self { value, flags: 0 }
    }

    /// The error number to store in `errno`.
    #[inline]
    pub fn errno(self) -> Option<Errno> {
        (self.flags as i32 != 0).then_some(Errno(self.flags as i32))
    }
}

/// A type that a system function can return.
pub trait Return {
    /// Whether it comes back in a vector register.
    const FLOATS: bool = false;
    /// What a POSIX function of this type returns when it fails and sets `errno`.
    const FAILED: u64 = u64::MAX;

    /// Puts it where the guest looks for it.
    fn put(self, frame: &mut Frame, dialect: Dialect) -> Outcome;
}

/// A type that a system function can fail with.
pub trait Failure {
    /// Tells the guest, where `failed` is the result type's [`Return::FAILED`].
    fn report(self, dialect: Dialect, failed: u64) -> Outcome;
}

/// A structure of two integer words, returned in `rax` and `rdx`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pair(pub u64, pub u64);

impl Return for () {
    #[inline]
    fn put(self, _: &mut Frame, _: Dialect) -> Outcome {
        Outcome::of(0)
    }
}

impl<T: Word> Return for T {
    const FAILED: u64 = T::FAILED;

    #[inline]
    fn put(self, _: &mut Frame, _: Dialect) -> Outcome {
        Outcome::of(self.to_word())
    }
}

impl Return for Str {
    const FAILED: u64 = 0;

    #[inline]
    fn put(self, frame: &mut Frame, dialect: Dialect) -> Outcome {
        self.0.put(frame, dialect)
    }
}

impl Return for Pair {
    #[inline]
    fn put(self, frame: &mut Frame, _: Dialect) -> Outcome {
        frame.integers[2] = self.1;
        Outcome::of(self.0)
    }
}

impl Return for f32 {
    const FLOATS: bool = true;

    #[inline]
    fn put(self, frame: &mut Frame, _: Dialect) -> Outcome {
        frame.floats[0] = self.to_bits().into();
        Outcome::of(frame.floats[0])
    }
}

impl Return for f64 {
    const FLOATS: bool = true;

    #[inline]
    fn put(self, frame: &mut Frame, _: Dialect) -> Outcome {
        frame.floats[0] = self.to_bits();
        Outcome::of(frame.floats[0])
    }
}

impl Return for LongDouble {
    #[inline]
    fn put(self, frame: &mut Frame, _: Dialect) -> Outcome {
        frame.st0.copy_from_slice(self.as_bytes());
        Outcome { value: 0, flags: Outcome::X87 }
    }
}

impl<T: Return, E: Failure> Return for Result<T, E> {
    const FLOATS: bool = T::FLOATS;
    const FAILED: u64 = T::FAILED;

    #[inline]
    fn put(self, frame: &mut Frame, dialect: Dialect) -> Outcome {
        match self {
            Ok(value) => value.put(frame, dialect),
            Err(error) => error.report(dialect, T::FAILED),
        }
    }
}

impl Failure for Errno {
    #[inline]
    fn report(self, dialect: Dialect, failed: u64) -> Outcome {
        match dialect {
            Dialect::Sce => SceError::from(self).report(dialect, failed),
            Dialect::Pthread => Outcome { value: self.0 as u64, flags: Outcome::FAILED },
            Dialect::Posix => Outcome { value: failed, flags: Outcome::FAILED | u64::from(self.0 as u32) },
        }
    }
}

impl Failure for SceError {
    #[inline]
    fn report(self, _: Dialect, _: u64) -> Outcome {
        Outcome { value: self.0 as i32 as u64, flags: Outcome::FAILED }
    }
}

impl Failure for BadAddress {
    #[inline]
    fn report(self, _: Dialect, _: u64) -> Outcome {
        Outcome { value: self.0.0, flags: Outcome::FAILED | Outcome::FAULT }
    }
}
