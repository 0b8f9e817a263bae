//! All that the library asks of the kernel.

use std::time::Duration;

use setebos_abi::{Ambient, Errno, GuestAddr, KernelResult};
pub use setebos_kernel::call_guest as call;
pub use setebos_kernel::files::{Fd, OpenFlags, Whence};
use setebos_kernel::files::{FileKind, Files};
use setebos_kernel::{Process, Thread};

fn files() -> &'static Files {
    Process::get().files()
}

/// Zeroed memory, committed as it is touched.
pub fn map(size: u64) -> KernelResult<GuestAddr> {
    Process::get().map_system(size, "libc heap").map_err(|_| Errno::ENOMEM)
}

pub fn unmap(start: GuestAddr, size: u64) -> KernelResult {
    Process::get().memory().unmap(start, size)
}

/// The C library's block of the process parameters.
pub fn libc_parameters() -> Option<GuestAddr> {
    Process::get().linker().executable()?.process_parameter(Process::get().memory(), 0x38)
}

pub fn exit(status: i32) -> ! {
    Process::get().exit(status)
}

/// Ends the title with a fault report.
pub fn abort(reason: String) -> ! {
    Process::get().abort(reason)
}

/// The calling thread's bytes for shortcuts, if it is the guest's.
pub fn thread_area() -> Option<GuestAddr> {
    Thread::current().map(Thread::shortcut_area)
}

pub fn errno() -> Errno {
    Thread::get().errno()
}

/// Has every thread call `hook` as it ends.
pub fn on_thread_exit(hook: fn()) {
    Process::get().threads().at_exit(hook);
}

pub fn process_time() -> Duration {
    Process::get().clock().process_time()
}

pub fn wall_time() -> Duration {
    Process::get().clock().real_time()
}

pub fn seconds_east() -> i64 {
    i64::from(Process::get().clock().utc_offset_minutes()) * 60
}

pub fn open(path: &[u8], flags: OpenFlags) -> KernelResult<Fd> {
    files().open(path, flags)
}

/// Fails unless the descriptor is open.
pub fn check(fd: Fd) -> KernelResult {
    files().get(fd).map(drop)
}

pub fn close(fd: Fd) -> KernelResult {
    files().close(fd)
}

pub fn read(fd: Fd, bytes: &mut [u8]) -> KernelResult<usize> {
    files().get(fd)?.read(bytes, None)
}

pub fn write(fd: Fd, bytes: &[u8]) -> KernelResult<usize> {
    files().get(fd)?.write(bytes, None)
}

pub fn seek(fd: Fd, offset: i64, whence: Whence) -> KernelResult<u64> {
    files().get(fd)?.seek(offset, whence)
}

pub fn read_directory(fd: Fd, bytes: &mut [u8]) -> KernelResult<usize> {
    files().get(fd)?.read_directory(bytes)
}

pub fn is_directory(path: &[u8]) -> KernelResult<bool> {
    Ok(files().stat(path)?.is(FileKind::Directory))
}

pub fn unlink(path: &[u8]) -> KernelResult {
    files().unlink(path)
}

pub fn rmdir(path: &[u8]) -> KernelResult {
    files().remove_directory(path)
}
