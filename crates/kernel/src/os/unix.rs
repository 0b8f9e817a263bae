//! What every Unix does alike.

use std::fs::{File, FileTimes, Metadata};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(super) fn read_clock(clock: libc::clockid_t) -> Option<Duration> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the output is valid.
    (unsafe { libc::clock_gettime(clock, &mut time) } == 0)
        .then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

pub fn process_cpu_time() -> Duration {
    read_clock(libc::CLOCK_PROCESS_CPUTIME_ID).unwrap_or_default()
}

/// A timed wait ends on time by itself.
pub fn unpark_after(_: Duration) {}

pub fn utc_offset_minutes() -> i32 {
    // SAFETY: zeros are a valid `tm`, and both pointers are to locals.
    unsafe {
        let mut local: libc::tm = std::mem::zeroed();
        libc::localtime_r(&libc::time(std::ptr::null_mut()), &mut local);
        (local.tm_gmtoff / 60) as i32
    }
}

pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(bytes, offset)
}

pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<usize> {
    file.write_at(bytes, offset)
}

/// Whether the disk itself failed.
pub fn is_device_fault(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::EIO)
}

/// Whether a transfer failed because the host's kernel met a page that it could not touch.
pub fn is_bad_address(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::EFAULT)
}

/// The facts about an open file, and a number that tells it from others.
pub fn describe(file: &File) -> io::Result<(Metadata, u64)> {
    file.metadata().map(numbered)
}

/// The same for a file or a folder that is not open.
pub fn describe_path(path: &Path) -> io::Result<(Metadata, u64)> {
    path.metadata().map(numbered)
}

fn numbered(metadata: Metadata) -> (Metadata, u64) {
    let number = metadata.ino();
    (metadata, number)
}

/// Sets the times of a file or a folder.
pub fn set_times(path: &Path, times: FileTimes) -> io::Result<()> {
    File::options().read(true).write(path.is_file()).open(path)?.set_times(times)
}

/// Removes a file's name at once, even if the file is open.
pub fn remove_file(path: &Path) -> io::Result<()> {
    std::fs::remove_file(path)
}

/// The absolute path of what exists, without links.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}
