//! What can be done with an open file.

use setebos_abi::{Errno, GuestAddr, KernelResult, Out, Ptr, Word, export};
use setebos_kernel::Process;
use setebos_kernel::files::{Fd, OpenFlags, Stat, Whence};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::LIBRARY;

const MOST_VECTORS: u64 = 1024;

/// A `struct iovec`.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Vector {
    bytes: Ptr<u8>,
    size: u64,
}

fn position(offset: i64) -> KernelResult<u64> {
    u64::try_from(offset).map_err(|_| Errno::EINVAL)
}

fn transfer_size(size: u64) -> KernelResult<u64> {
    position(size as i64)
}

#[export(also = "close", also = "_close")]
fn sceKernelClose(process: &Process, fd: Fd) -> KernelResult {
    process.files().close(fd)
}

#[export(also = "read", also = "_read")]
fn sceKernelRead(process: &Process, fd: Fd, bytes: Ptr<u8>, size: u64) -> KernelResult<usize> {
    process.files().get(fd)?.read(bytes.bytes_mut(transfer_size(size)?)?, None)
}

#[export(also = "write", also = "_write")]
fn sceKernelWrite(process: &Process, fd: Fd, bytes: Ptr<u8>, size: u64) -> KernelResult<usize> {
    process.files().get(fd)?.write(bytes.bytes(transfer_size(size)?)?, None)
}

#[export(also = "pread")]
fn sceKernelPread(process: &Process, fd: Fd, bytes: Ptr<u8>, size: u64, offset: i64) -> KernelResult<usize> {
    process.files().get(fd)?.read(bytes.bytes_mut(transfer_size(size)?)?, Some(position(offset)?))
}

#[export(also = "pwrite")]
fn sceKernelPwrite(process: &Process, fd: Fd, bytes: Ptr<u8>, size: u64, offset: i64) -> KernelResult<usize> {
    process.files().get(fd)?.write(bytes.bytes(transfer_size(size)?)?, Some(position(offset)?))
}

/// Runs `step` on each vector, with its offset if there is one, until one comes up short.
fn vectored(
    vectors: Ptr<Vector>,
    count: u32,
    offset: Option<u64>,
    step: impl Fn(Vector, Option<u64>) -> KernelResult<usize>,
) -> KernelResult<u64> {
    let count = Some(u64::from(count)).filter(|count| (1..=MOST_VECTORS).contains(count)).ok_or(Errno::EINVAL)?;
    let mut done = 0;
    for vector in vectors.iter(count)? {
        match step(vector, offset.map(|offset| offset + done)) {
            Ok(moved) if moved as u64 == vector.size => done += vector.size,
            Ok(moved) => return Ok(done + moved as u64),
            Err(error) => return if done == 0 { Err(error) } else { Ok(done) },
        }
    }
    Ok(done)
}

fn read_vectors(process: &Process, fd: Fd, vectors: Ptr<Vector>, count: u32, offset: Option<u64>) -> KernelResult<u64> {
    let file = process.files().get(fd)?;
    vectored(vectors, count, offset, |vector, offset| file.read(vector.bytes.bytes_mut(vector.size)?, offset))
}

fn write_vectors(
    process: &Process,
    fd: Fd,
    vectors: Ptr<Vector>,
    count: u32,
    offset: Option<u64>,
) -> KernelResult<u64> {
    let file = process.files().get(fd)?;
    vectored(vectors, count, offset, |vector, offset| file.write(vector.bytes.bytes(vector.size)?, offset))
}

#[export(also = "readv", also = "_readv")]
fn sceKernelReadv(process: &Process, fd: Fd, vectors: Ptr<Vector>, count: u32) -> KernelResult<u64> {
    read_vectors(process, fd, vectors, count, None)
}

#[export(also = "writev", also = "_writev")]
fn sceKernelWritev(process: &Process, fd: Fd, vectors: Ptr<Vector>, count: u32) -> KernelResult<u64> {
    write_vectors(process, fd, vectors, count, None)
}

#[export(also = "preadv")]
fn sceKernelPreadv(process: &Process, fd: Fd, vectors: Ptr<Vector>, count: u32, offset: i64) -> KernelResult<u64> {
    read_vectors(process, fd, vectors, count, Some(position(offset)?))
}

#[export(also = "pwritev")]
fn sceKernelPwritev(process: &Process, fd: Fd, vectors: Ptr<Vector>, count: u32, offset: i64) -> KernelResult<u64> {
    write_vectors(process, fd, vectors, count, Some(position(offset)?))
}

#[export(also = "lseek")]
fn sceKernelLseek(process: &Process, fd: Fd, offset: i64, whence: Whence) -> KernelResult<u64> {
    process.files().get(fd)?.seek(offset, whence)
}

#[export(also = "fstat", also = "_fstat")]
fn sceKernelFstat(process: &Process, fd: Fd, out: Out<Stat>) -> KernelResult {
    out.write(process.files().get(fd)?.stat()?)
}

#[export(also = "ftruncate")]
fn sceKernelFtruncate(process: &Process, fd: Fd, size: i64) -> KernelResult {
    process.files().get(fd)?.truncate(position(size)?)
}

#[export(also = "fsync", also = "sceKernelFdatasync", also = "fdatasync")]
fn sceKernelFsync(process: &Process, fd: Fd) -> KernelResult {
    process.files().get(fd)?.sync()
}

#[export(also = "sync")]
fn sceKernelSync(process: &Process) -> KernelResult {
    process.files().sync_all()
}

/// A title's files have no permissions of their own: their mount decides.
#[export(also = "fchmod")]
fn sceKernelFchmod(process: &Process, fd: Fd, _mode: u16) -> KernelResult {
    process.files().get(fd)?.stat()?.is_writable().then_some(()).ok_or(Errno::EROFS)
}

#[export(also = "getdirentries", also = "_getdirentries")]
fn sceKernelGetdirentries(
    process: &Process,
    fd: Fd,
    bytes: Ptr<u8>,
    size: i32,
    before: Out<u64>,
) -> KernelResult<usize> {
    let folder = process.files().get(fd)?;
    before.write_optional(folder.seek(0, Whence::CURRENT).map_err(|_| Errno::EINVAL)?)?;
    folder.read_directory(bytes.bytes_mut(position(size.into())?)?)
}

#[export(also = "getdents")]
fn sceKernelGetdents(process: &Process, fd: Fd, bytes: Ptr<u8>, size: i32) -> KernelResult<usize> {
    sceKernelGetdirentries(process, fd, bytes, size, Out(Ptr::NULL))
}

#[export]
fn dup(process: &Process, fd: Fd) -> KernelResult<Fd> {
    process.files().insert(process.files().get(fd)?, Fd(0))
}

#[export]
fn dup2(process: &Process, fd: Fd, to: Fd) -> KernelResult<Fd> {
    process.files().replace(to, process.files().get(fd)?).map(|()| to)
}

/// There is no other process: none to inherit a descriptor, and none for a record lock to keep out.
#[export(also = "fcntl", also = "_fcntl")]
fn sceKernelFcntl(process: &Process, fd: Fd, command: i32, argument: u64) -> KernelResult<i32> {
    const LOCK_TYPE: u64 = 20;
    const UNLOCKED: i16 = 2;
    let file = process.files().get(fd)?;
    match command {
        0 | 17 => return Ok(process.files().insert(file, Fd::from_word(argument))?.0),
        3 => return Ok((file.flags() - (OpenFlags::CREATE | OpenFlags::TRUNCATE | OpenFlags::EXCLUSIVE)).bits() as i32),
        4 => file.set_flags(OpenFlags::from_word(argument)),
        11 => Ptr::new(GuestAddr(argument) + LOCK_TYPE).write(UNLOCKED)?,
        1 | 2 | 12 | 13 => {}
        _ => return Err(Errno::EINVAL),
    }
    Ok(0)
}

#[export(partial = "two descriptors of one process do not keep each other out")]
fn flock(process: &Process, fd: Fd, _operation: i32) -> KernelResult {
    process.files().get(fd).map(drop)
}

#[export(also = "_ioctl")]
fn ioctl(process: &Process, fd: Fd, request: u64, argument: GuestAddr) -> KernelResult {
    process.files().get(fd)?.control(request, argument)
}
