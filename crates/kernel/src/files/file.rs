//! What an open file can do.

use std::any::Any;
use std::fs::Metadata;
use std::time::SystemTime;

use setebos_abi::{Errno, GuestAddr, KernelResult, Word, assert_size, word};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::Timespec;

bitflags::bitflags! {
    /// FreeBSD's flags for `open`. With neither of the first two, a file is only read.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub struct OpenFlags: u32 {
        /// `O_WRONLY`.
        const WRITE_ONLY = 0x1;
        /// `O_RDWR`.
        const READ_WRITE = 0x2;
        /// `O_NONBLOCK`.
        const NON_BLOCKING = 0x4;
        /// `O_APPEND`.
        const APPEND = 0x8;
        /// `O_SYNC`.
        const SYNC = 0x80;
        /// `O_CREAT`.
        const CREATE = 0x200;
        /// `O_TRUNC`.
        const TRUNCATE = 0x400;
        /// `O_EXCL`.
        const EXCLUSIVE = 0x800;
        /// `O_DIRECTORY`.
        const DIRECTORY = 0x2_0000;
        const _ = !0;
    }
}

impl OpenFlags {
    /// Whether the file may be read.
    pub fn reads(self) -> bool {
        !self.contains(Self::WRITE_ONLY)
    }

    /// Whether the file may be written.
    pub fn writes(self) -> bool {
        self.intersects(Self::WRITE_ONLY | Self::READ_WRITE)
    }
}

impl Word for OpenFlags {
    fn from_word(word: u64) -> Self {
        Self::from_bits_retain(word as u32)
    }

    fn to_word(self) -> u64 {
        self.bits().into()
    }
}

word! {
    /// What a seek is measured from.
    pub struct Whence(pub i32);
}

impl Whence {
    /// The start.
    pub const SET: Self = Self(0);
    /// The position.
    pub const CURRENT: Self = Self(1);
    /// The end.
    pub const END: Self = Self(2);

    pub(super) fn apply(
        self,
        offset: i64,
        position: u64,
        size: impl FnOnce() -> KernelResult<u64>,
    ) -> KernelResult<u64> {
        let base = match self {
            Self::SET => 0,
            Self::CURRENT => position,
            Self::END => size()?,
            _ => return Err(Errno::EINVAL),
        };
        u64::try_from((base as i64).checked_add(offset).ok_or(Errno::EOVERFLOW)?).map_err(|_| Errno::EINVAL)
    }
}

/// What a name leads to, by its number in a directory entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// A device.
    Device = 2,
    /// A folder.
    Directory = 4,
    /// A file.
    Regular = 8,
    /// A socket.
    Socket = 12,
}

/// A name in a folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// The name.
    pub name: Vec<u8>,
    /// What it leads to.
    pub kind: FileKind,
}

/// A `struct stat`.
#[derive(Debug, Clone, Copy, Default, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Stat {
    device: u32,
    number: u32,
    mode: u16,
    links: u16,
    owner: [u32; 3],
    accessed: Timespec,
    /// When it was last written.
    pub modified: Timespec,
    changed: Timespec,
    /// Its size in bytes.
    pub size: u64,
    blocks: u64,
    block_size: u32,
    flags: [u32; 3],
    created: Timespec,
}

assert_size!(Stat, 120);

impl Stat {
    /// The facts about something that the host does not hold.
    pub fn of_kind(kind: FileKind) -> Self {
        Self {
            device: 1,
            number: 1,
            mode: (kind as u16) << 12 | 0o555,
            links: 1,
            block_size: 0x1_0000,
            ..Self::default()
        }
    }

    pub(super) fn of_host((metadata, number): (Metadata, u64), writable: bool) -> Self {
        let time = |time: std::io::Result<SystemTime>| time.ok()?.duration_since(SystemTime::UNIX_EPOCH).ok();
        let modified = time(metadata.modified()).unwrap_or_default().into();
        let plain = Self::of_kind(if metadata.is_dir() { FileKind::Directory } else { FileKind::Regular });
        let size = if metadata.is_dir() { plain.block_size.into() } else { metadata.len() };
        Self {
            number: (number ^ number >> 32) as u32,
            mode: plain.mode | if writable { 0o222 } else { 0 },
            accessed: time(metadata.accessed()).map_or(modified, Into::into),
            modified,
            changed: modified,
            size,
            blocks: size.div_ceil(512),
            created: time(metadata.created()).map_or(modified, Into::into),
            ..plain
        }
    }

    /// Whether it is of this kind.
    pub fn is(&self, kind: FileKind) -> bool {
        self.mode >> 12 == kind as u16
    }

    /// Whether it can be written.
    pub fn is_writable(&self) -> bool {
        self.mode & 0o200 != 0
    }
}

/// An open file, folder, device or socket. The slices may be guest memory.
pub trait File: Any + Send + Sync {
    /// The facts about it.
    fn stat(&self) -> KernelResult<Stat>;

    /// Reads at `offset`, or else at its position. Returns how many bytes.
    fn read(&self, _bytes: &mut [u8], _offset: Option<u64>) -> KernelResult<usize> {
        Err(Errno::EBADF)
    }

    /// Writes at `offset`, or else at its position. Returns how many bytes.
    fn write(&self, _bytes: &[u8], _offset: Option<u64>) -> KernelResult<usize> {
        Err(Errno::EBADF)
    }

    /// Moves its position, and returns that.
    fn seek(&self, _offset: i64, _whence: Whence) -> KernelResult<u64> {
        Err(Errno::ESPIPE)
    }

    /// Sets its size.
    fn truncate(&self, _size: u64) -> KernelResult {
        Err(Errno::EINVAL)
    }

    /// Waits until what was written is on the disk.
    fn sync(&self) -> KernelResult {
        Ok(())
    }

    /// Fills `bytes` with as many `dirent` records as fit. Returns how many bytes, which is 0 at the end.
    fn read_directory(&self, _bytes: &mut [u8]) -> KernelResult<usize> {
        Err(Errno::EINVAL)
    }

    /// Answers an `ioctl`.
    fn control(&self, _request: u64, _argument: GuestAddr) -> KernelResult {
        Err(Errno::ENOTTY)
    }

    /// The flags that it was opened with.
    fn flags(&self) -> OpenFlags {
        OpenFlags::READ_WRITE
    }

    /// Changes those of its flags that can change.
    fn set_flags(&self, _flags: OpenFlags) {}

    /// Whether a read, and whether a write, would return without waiting.
    fn readiness(&self) -> (bool, bool) {
        (true, true)
    }
}
