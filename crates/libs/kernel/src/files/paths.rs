//! What can be done with a path.

use std::fs::FileTimes;
use std::time::SystemTime;

use setebos_abi::{Errno, KernelResult, Out, Ptr, Str, export};
use setebos_kernel::Process;
use setebos_kernel::files::{Fd, MAX_NAME, MAX_PATH, OpenFlags, Stat};

use crate::LIBRARY;
use crate::time::Timeval;

/// A path's bytes, or one more than the longest may have, which is then refused.
pub fn text<'a>(path: Str) -> KernelResult<&'a [u8]> {
    Ok(path.prefix(MAX_PATH as u64 + 1)?)
}

#[export(also = "open", also = "_open")]
fn sceKernelOpen(process: &Process, path: Str, flags: OpenFlags) -> KernelResult<Fd> {
    process.files().open(text(path)?, flags)
}

/// The guest never sees a link.
#[export(also = "stat", also = "lstat")]
fn sceKernelStat(process: &Process, path: Str, out: Out<Stat>) -> KernelResult {
    out.write(process.files().stat(text(path)?)?)
}

#[export]
fn sceKernelCheckReachability(process: &Process, path: Str) -> KernelResult {
    process.files().stat(text(path)?).map(drop)
}

#[export]
fn access(process: &Process, path: Str, mode: i32) -> KernelResult {
    const WRITE: i32 = 2;
    if process.files().stat(text(path)?)?.is_writable() || mode & WRITE == 0 { Ok(()) } else { Err(Errno::EROFS) }
}

/// A title's files have no permissions of their own: their mount decides.
#[export(also = "chmod")]
fn sceKernelChmod(process: &Process, path: Str, _mode: u16) -> KernelResult {
    access(process, path, 2)
}

#[export(also = "mkdir")]
fn sceKernelMkdir(process: &Process, path: Str) -> KernelResult {
    process.files().make_directory(text(path)?)
}

#[export(also = "rmdir")]
fn sceKernelRmdir(process: &Process, path: Str) -> KernelResult {
    process.files().remove_directory(text(path)?)
}

#[export(also = "unlink")]
fn sceKernelUnlink(process: &Process, path: Str) -> KernelResult {
    process.files().unlink(text(path)?)
}

#[export(also = "rename")]
fn sceKernelRename(process: &Process, from: Str, to: Str) -> KernelResult {
    process.files().rename(text(from)?, text(to)?)
}

#[export(also = "truncate")]
fn sceKernelTruncate(process: &Process, path: Str, size: i64) -> KernelResult {
    let size = u64::try_from(size).map_err(|_| Errno::EINVAL)?;
    process.files().open_file(text(path)?, OpenFlags::WRITE_ONLY)?.truncate(size)
}

#[export(also = "utimes")]
fn sceKernelUtimes(process: &Process, path: Str, times: Ptr<[Timeval; 2]>) -> KernelResult {
    let moment = |time: Timeval| SystemTime::UNIX_EPOCH.checked_add(time.duration()?).ok_or(Errno::EINVAL);
    let [accessed, modified] = times.read_optional()?.map_or([Ok(SystemTime::now()); 2], |times| times.map(moment));
    process.files().set_times(text(path)?, FileTimes::new().set_accessed(accessed?).set_modified(modified?))
}

#[export]
fn chdir(process: &Process, path: Str) -> KernelResult {
    process.files().change_directory(text(path)?)
}

#[export]
fn getcwd(process: &Process, out: Ptr<u8>, size: u64) -> KernelResult<Ptr<u8>> {
    let path = process.files().absolute(b".")?.to_bytes();
    if path.len() as u64 >= size {
        return Err(Errno::ERANGE);
    }
    out.write_text(&path, size)?;
    Ok(out)
}

/// By FreeBSD's `_PC_*` numbers: the longest name, and the longest path with its terminator.
#[export]
fn pathconf(process: &Process, path: Str, name: i32) -> KernelResult<usize> {
    process.files().stat(text(path)?)?;
    match name {
        4 => Ok(MAX_NAME),
        5 => Ok(MAX_PATH + 1),
        _ => Err(Errno::EINVAL),
    }
}
