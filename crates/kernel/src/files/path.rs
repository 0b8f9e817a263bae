//! Guest paths.

use std::fmt;

use setebos_abi::{Errno, KernelResult};

/// The longest path, in bytes.
pub const MAX_PATH: usize = 1023;
/// The longest name of a file or folder, in bytes.
pub const MAX_NAME: usize = 255;

/// An absolute path with no `.` or `..` in it. Its names are bytes, and need not be UTF-8.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct GuestPath(pub(super) Vec<Vec<u8>>);

impl GuestPath {
    /// The title's own folder.
    pub fn app0() -> Self {
        Self(vec![b"app0".to_vec()])
    }

    /// The path that `text` means from here. A backslash separates names too, so that none reaches a Windows host.
    pub fn join(&self, text: &[u8]) -> KernelResult<Self> {
        let is_separator = |byte: &u8| matches!(byte, b'/' | b'\\');
        let mut names = if text.first().ok_or(Errno::ENOENT).map(is_separator)? { Vec::new() } else { self.0.clone() };
        for name in text.split(is_separator) {
            match name {
                _ if name.len() > MAX_NAME || text.len() > MAX_PATH => return Err(Errno::ENAMETOOLONG),
                _ if name.contains(&0) => return Err(Errno::EINVAL),
                b"" | b"." => {}
                b".." => drop(names.pop()),
                _ => names.push(name.to_vec()),
            }
        }
        Ok(Self(names))
    }

    /// The folder that holds it.
    #[must_use]
    pub fn parent(&self) -> Self {
        Self(self.0[..self.0.len().saturating_sub(1)].to_vec())
    }

    /// Its last name.
    pub fn name(&self) -> &[u8] {
        self.0.last().map_or(&[], Vec::as_slice)
    }

    /// Its text.
    pub fn to_bytes(&self) -> Vec<u8> {
        [b"/".as_slice(), &self.0.join(&b'/')].concat()
    }
}

impl fmt::Display for GuestPath {
    /// Control characters are escaped, so that the title's text stays text in a log.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", String::from_utf8_lossy(&self.to_bytes()).escape_debug())
    }
}
