//! How C's functions fail.

use setebos_abi::{BadAddress, Dialect, Errno, Failure, Frame, Outcome, Return};

/// The result of a function that can fail only as the console's would crash.
pub type Checked<T = ()> = Result<T, BadAddress>;

/// The result of a function that can also set `errno`.
pub type CResult<T = ()> = Result<T, Error>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Error {
    /// Returns -1 or null, and sets `errno`.
    Errno(Errno),
    /// Stops the title with a fault report.
    Fault(BadAddress),
}

impl From<Errno> for Error {
    fn from(errno: Errno) -> Self {
        Self::Errno(errno)
    }
}

impl From<BadAddress> for Error {
    fn from(address: BadAddress) -> Self {
        Self::Fault(address)
    }
}

impl Failure for Error {
    #[inline]
    fn report(self, dialect: Dialect, failed: u64) -> Outcome {
        match self {
            Self::Errno(errno) => errno.report(dialect, failed),
            Self::Fault(address) => address.report(dialect, failed),
        }
    }
}

/// A result that means something even when `errno` is set, as those of `strtol` and `fread` do.
#[derive(Debug, Clone, Copy)]
pub struct WithErrno<T>(pub T, pub Option<Errno>);

impl<T: Return> Return for WithErrno<T> {
    const FLOATS: bool = T::FLOATS;
    const FAILED: u64 = T::FAILED;

    #[inline]
    fn put(self, frame: &mut Frame, dialect: Dialect) -> Outcome {
        let outcome = self.0.put(frame, dialect);
        Outcome { flags: outcome.flags | self.1.map_or(0, |errno| errno.0 as u64), ..outcome }
    }
}
