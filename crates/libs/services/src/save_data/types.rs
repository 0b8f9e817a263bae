//! The structures and error codes that `libSceSaveData`'s functions share. Reserved tails that we never write are
//! left off.

use std::io;

use setebos_abi::{Plain, Ptr, SceError, SceResult, assert_size};
use setebos_saves::{BLOCK_SIZE, Description, Error};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use crate::text::Text;

pub const PARAMETER: SceError = SceError(0x809f_0000);
pub const BUSY: SceError = SceError(0x809f_0003);
pub const NOT_MOUNTED: SceError = SceError(0x809f_0004);
pub const NO_PERMISSION: SceError = SceError(0x809f_0005);
pub const EXISTS: SceError = SceError(0x809f_0007);
pub const NOT_FOUND: SceError = SceError(0x809f_0008);
pub const NO_SPACE: SceError = SceError(0x809f_000a);
pub const INTERNAL: SceError = SceError(0x809f_000b);
pub const MOUNT_FULL: SceError = SceError(0x809f_000c);
pub const BAD_MOUNTED: SceError = SceError(0x809f_000d);
pub const FILE_NOT_FOUND: SceError = SceError(0x809f_000e);
pub const BROKEN: SceError = SceError(0x809f_000f);
pub const INVALID_LOGIN_USER: SceError = SceError(0x809f_0011);
pub const MEMORY_NOT_READY: SceError = SceError(0x809f_0012);

pub const MAX_ICON_SIZE: u64 = 16 << 20;

pub type DirName = Text<32>;
pub type TitleId = Text<10>;

/// Tells the player what went wrong, and gives the title's code for it.
pub fn failure(error: Error) -> SceError {
    tracing::warn!("a save cannot be read or written: {error}");
    match error {
        Error::Busy => BUSY,
        Error::Damaged(..) => BROKEN,
        Error::Io(_, error) => match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => NO_SPACE,
            io::ErrorKind::NotFound => BROKEN,
            _ => INTERNAL,
        },
        Error::Empty(_) => NOT_FOUND,
    }
}

pub fn io_failure(path: &std::path::Path) -> impl FnOnce(io::Error) -> SceError {
    |error| failure(Error::Io(path.into(), error))
}

pub fn read<T: Plain>(pointer: Ptr<T>) -> SceResult<T> {
    pointer.read().map_err(|_| PARAMETER)
}

pub fn read_optional<T: Plain>(pointer: Ptr<T>) -> SceResult<Option<T>> {
    pointer.read_optional().map_err(|_| PARAMETER)
}

pub fn write<T: Plain>(pointer: Ptr<T>, value: T) -> SceResult {
    crate::write(pointer, value, PARAMETER)
}

pub fn write_optional<T: Plain>(pointer: Ptr<T>, value: T) -> SceResult {
    if pointer.is_null() { Ok(()) } else { write(pointer, value) }
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Param {
    title: Text<128>,
    subtitle: Text<128>,
    detail: Text<1024>,
    user_param: u32,
    padding: u32,
    modified: i64,
    reserved: [u8; 32],
}

assert_size!(Param, 1328);

impl Param {
    pub fn of(description: &Description) -> Self {
        Self {
            title: Text::new(&description.title),
            subtitle: Text::new(&description.subtitle),
            detail: Text::new(&description.detail),
            user_param: description.user_param,
            modified: description.modified,
            ..Self::new_zeroed()
        }
    }

    /// Copies the fields that a title may set.
    pub fn apply(&self, description: &mut Description) {
        description.title = self.title.string();
        description.subtitle = self.subtitle.string();
        description.detail = self.detail.string();
        description.user_param = self.user_param;
    }
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Space {
    pub blocks: u64,
    pub free_blocks: u64,
    reserved: [u8; 32],
}

impl Space {
    /// A save that was imported without a size gets room to grow.
    pub fn new(blocks: u64, bytes: u64) -> Self {
        let used = bytes.div_ceil(BLOCK_SIZE);
        let blocks = if blocks == 0 { used + 1024 } else { blocks };
        Self { blocks, free_blocks: blocks.saturating_sub(used), reserved: [0; 32] }
    }
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Icon {
    buffer: Ptr<u8>,
    capacity: u64,
    size: u64,
}

impl Icon {
    pub fn bytes(self) -> SceResult<Vec<u8>> {
        if self.size > self.capacity.min(MAX_ICON_SIZE) {
            return Err(PARAMETER);
        }
        self.buffer.bytes(self.size).map(Vec::from).map_err(|_| PARAMETER)
    }

    /// Copies as much as fits, and gives the whole size.
    pub fn fill(out: Ptr<Self>, bytes: &[u8]) -> SceResult {
        let (icon, size) = (read(out)?, bytes.len() as u64);
        icon.buffer.write_slice(&bytes[..size.min(icon.capacity) as usize]).map_err(|_| PARAMETER)?;
        write(out, Self { size, ..icon })
    }
}
