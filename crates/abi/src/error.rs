//! The ways in which a system function fails.

use std::fmt;

use crate::{Errno, GuestAddr};

/// The result of a function that fails with an error number. How the guest sees the number depends on the
/// [`Dialect`](crate::Dialect) of the name that it called.
pub type KernelResult<T = ()> = Result<T, Errno>;

/// The result of a function that fails with its library's own codes.
pub type SceResult<T = ()> = Result<T, SceError>;

/// A library's error code, such as `0x8029_0001`, as the guest sees it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SceError(pub u32);

/// The guest passed a pointer to where guest memory cannot be.
///
/// With `?` it becomes `EFAULT`. Returned as it is, from a function such as `strlen` that has no way to fail, it
/// stops the title with a fault report, as the access would on a console.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{0} is not an address of guest memory")]
pub struct BadAddress(pub GuestAddr);

impl From<Errno> for SceError {
    #[inline]
    fn from(errno: Errno) -> Self {
        Self(0x8002_0000 | errno.0 as u32)
    }
}

impl From<BadAddress> for Errno {
    #[inline]
    fn from(_: BadAddress) -> Self {
        Self::EFAULT
    }
}

impl From<BadAddress> for SceError {
    #[inline]
    fn from(_: BadAddress) -> Self {
        Errno::EFAULT.into()
    }
}

impl fmt::Display for SceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#010x}", self.0)
    }
}

impl fmt::Debug for SceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for SceError {}
