//! The guest's C strings.

use std::ffi::CStr;

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::{BadAddress, GuestAddr, Ptr};

/// A guest's `const char *`. As an argument, its text appears in traces.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(transparent)]
pub struct Str(pub Ptr<u8>);

impl Str {
    /// A string at `address`.
    #[inline]
    pub const fn new(address: GuestAddr) -> Self {
        Self(Ptr::new(address))
    }

    /// Whether this is the null pointer.
    #[inline]
    pub const fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// Borrows the text, without its terminator. Do not keep it beyond the call.
    #[inline]
    pub fn bytes<'a>(self) -> Result<&'a [u8], BadAddress> {
        // SAFETY: the scan starts in the guest's range and cannot leave it, as the page above is never mapped.
        Ok(unsafe { CStr::from_ptr(self.0.host(1)?.cast()) }.to_bytes())
    }

    /// Borrows the text, looking at no more than `limit` bytes.
    #[inline]
    pub fn prefix<'a>(self, limit: u64) -> Result<&'a [u8], BadAddress> {
        let mut length = 0;
        while length < limit && self.0.at(length).read()? != 0 {
            length += 1;
        }
        self.0.bytes(length)
    }

    /// Copies a name of up to `limit` bytes. Null is the empty name, and bytes that are not UTF-8 are replaced.
    pub fn name(self, limit: u64) -> Result<String, BadAddress> {
        if self.is_null() {
            return Ok(String::new());
        }
        Ok(String::from_utf8_lossy(self.prefix(limit)?).into_owned())
    }
}
