//! Windows, as far as the standard library reaches. Guest threads do not run there.

use std::fs::{File, Metadata};
use std::io;
use std::os::windows::fs::{FileExt, MetadataExt};
use std::time::Duration;

pub struct HostThread;

impl HostThread {
    pub fn current() -> Self {
        Self
    }

    pub fn cpu_time(&self) -> Option<Duration> {
        None
    }

    pub fn set_background(&self, _: bool) {}
}

pub fn process_cpu_time() -> Duration {
    Duration::ZERO
}

pub fn sharpen_timers() {}

pub fn utc_offset_minutes() -> i32 {
    0
}

pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
    file.seek_read(bytes, offset)
}

pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<usize> {
    file.seek_write(bytes, offset)
}

pub fn is_bad_address(error: &io::Error) -> bool {
    const ERROR_NOACCESS: i32 = 998;
    error.raw_os_error() == Some(ERROR_NOACCESS)
}

pub fn file_number(metadata: &Metadata) -> u64 {
    metadata.creation_time()
}
