//! Text in arrays of a fixed size.

use zerocopy::{FromBytes, Immutable, IntoBytes};

/// Text of fewer than `N` bytes, and zeros.
#[derive(Clone, Copy, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub struct Text<const N: usize>([u8; N]);

/// Such as `/savedata0`.
pub type MountPoint = Text<16>;

impl<const N: usize> Text<N> {
    /// Cuts the bytes short if it must.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self(std::array::from_fn(|index| bytes.get(index).copied().filter(|_| index + 1 < N).unwrap_or(0)))
    }

    /// Cuts the text short, between characters, if it must.
    pub fn new(text: &str) -> Self {
        Self::from_bytes(&text.as_bytes()[..text.floor_char_boundary(N - 1)])
    }

    pub fn bytes(&self) -> &[u8] {
        self.0[..N - 1].split(|&byte| byte == 0).next().unwrap_or_default()
    }

    pub fn string(&self) -> String {
        String::from_utf8_lossy(self.bytes()).into_owned()
    }
}
