//! Files. The standard library gives a long path the form that lifts the limit of 260 characters.

use std::fs::{File, FileTimes, Metadata};
use std::io;
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};

use windows_sys::Win32::Foundation::{
    ERROR_CRC, ERROR_INVALID_USER_BUFFER, ERROR_IO_DEVICE, ERROR_NOACCESS, ERROR_WRITE_FAULT,
};
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, DELETE, FILE_DISPOSITION_FLAG_DELETE, FILE_DISPOSITION_FLAG_POSIX_SEMANTICS,
    FILE_FLAG_BACKUP_SEMANTICS, FILE_READ_ATTRIBUTES, FILE_WRITE_ATTRIBUTES, FileDispositionInfoEx,
    GetFileInformationByHandle, SetFileInformationByHandle,
};

pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
    file.seek_read(bytes, checked(offset)?)
}

pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<usize> {
    file.seek_write(bytes, checked(offset)?)
}

/// To Windows, negative offsets stand for the end of the file and its own position.
fn checked(offset: u64) -> io::Result<u64> {
    if (offset as i64) < 0 { Err(io::ErrorKind::InvalidInput.into()) } else { Ok(offset) }
}

/// Whether the disk itself failed.
pub fn is_device_fault(error: &io::Error) -> bool {
    matches!(error.raw_os_error().map(|code| code as u32), Some(ERROR_CRC | ERROR_IO_DEVICE | ERROR_WRITE_FAULT))
}

/// Whether a transfer failed because the host's kernel met a page that it could not touch.
pub fn is_bad_address(error: &io::Error) -> bool {
    matches!(error.raw_os_error().map(|code| code as u32), Some(ERROR_NOACCESS | ERROR_INVALID_USER_BUFFER))
}

/// Opens a file or a folder.
fn open(path: &Path, access: u32) -> io::Result<File> {
    File::options().access_mode(access).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
}

/// The facts about an open file, and a number that tells it from others.
pub fn describe(file: &File) -> io::Result<(Metadata, u64)> {
    let mut facts = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open, and the output is whole. A file system that has no numbers leaves zeros.
    unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut facts) };
    Ok((file.metadata()?, u64::from(facts.nFileIndexHigh) << 32 | u64::from(facts.nFileIndexLow)))
}

/// The same for a file or a folder that is not open.
pub fn describe_path(path: &Path) -> io::Result<(Metadata, u64)> {
    describe(&open(path, FILE_READ_ATTRIBUTES)?)
}

/// Sets the times of a file or a folder.
pub fn set_times(path: &Path, times: FileTimes) -> io::Result<()> {
    open(path, FILE_WRITE_ATTRIBUTES)?.set_times(times)
}

/// Removes a file's name at once, even if the file is open. Where the file system cannot, it goes with the last handle.
pub fn remove_file(path: &Path) -> io::Result<()> {
    let how = FILE_DISPOSITION_FLAG_DELETE | FILE_DISPOSITION_FLAG_POSIX_SEMANTICS;
    // SAFETY: the handle is open, and this class of information is one word of flags.
    let remove = |file: File| unsafe {
        SetFileInformationByHandle(file.as_raw_handle(), FileDispositionInfoEx, (&raw const how).cast(), 4) != 0
    };
    if open(path, DELETE).is_ok_and(remove) { Ok(()) } else { std::fs::remove_file(path) }
}

/// The absolute path of what exists, without links if they can be resolved. On some RAM disks they cannot, nor under
/// Wine in a long path.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|_| path.metadata().and_then(|_| std::path::absolute(path)))
}
