//! Streams: opening, closing and positioning them.

mod file;
mod formatted;
mod stream;
mod temporary;
mod transfer;

use setebos_abi::{Errno, GuestAddr, KernelResult, Ptr, Str, export};

use self::file::File;
pub use self::file::flush_all;
use self::stream::{Buffering, Mode, Stream};
use crate::LIBRARY;
use crate::error::CResult;
use crate::system::{self, Fd, Whence};

#[export]
fn fopen(path: Str, mode: Str) -> CResult<File> {
    File::new(Stream::open(path.bytes().map_err(Errno::from)?, Mode::parse(mode.bytes()?)?)?)
}

#[export(dialect = "pthread")]
fn fopen_s(out: Ptr<File>, path: Str, mode: Str) -> CResult {
    let opened = fopen(path, mode);
    out.write(opened.unwrap_or_default())?;
    opened.map(drop)
}

#[export]
fn fdopen(fd: Fd, mode: Str) -> CResult<File> {
    system::check(fd)?;
    File::new(Stream::new(fd, Mode::parse(mode.bytes()?)?, Buffering::Full))
}

/// With no path, it keeps the file and changes the mode.
#[export]
fn freopen(path: Str, mode: Str, file: File) -> CResult<File> {
    let mode = Mode::parse(mode.bytes()?)?;
    file.with(|stream| -> CResult<File> {
        if path.is_null() {
            stream.flush()?;
            *stream = Stream::new(stream.fd, mode, stream.buffering);
        } else {
            _ = stream.close();
            stream.fd = Fd(-1);
            *stream = Stream::open(path.bytes()?, mode)?;
        }
        Ok(file)
    })
}

#[export]
fn fclose(file: File) -> CResult {
    file.close()
}

#[export]
fn fflush(file: File) -> CResult {
    if file.is_null() { flush_all() } else { file.with(Stream::flush) }
}

#[export]
fn fileno(file: File) -> CResult<Fd> {
    file.with(|stream| KernelResult::Ok(stream.fd))
}

/// The stream keeps its own buffer, as C allows.
#[export]
fn setvbuf(file: File, _buffer: GuestAddr, mode: u32, _size: u64) -> CResult {
    let buffering = *[Buffering::Full, Buffering::Lines, Buffering::None].get(mode as usize).ok_or(Errno::EINVAL)?;
    file.with(|stream| {
        stream.buffering = buffering;
        stream.flush()
    })
}

#[export]
fn setbuf(file: File, buffer: GuestAddr) -> CResult {
    setvbuf(file, buffer, if buffer.is_null() { Buffering::None } else { Buffering::Full } as u32, 0)
}

#[export(also = "fseeko")]
fn fseek(file: File, offset: i64, whence: Whence) -> CResult {
    file.with(|stream| stream.seek(offset, whence))
}

#[export(also = "ftello")]
fn ftell(file: File) -> CResult<u64> {
    file.with(Stream::position)
}

#[export]
fn fgetpos(file: File, out: Ptr<u64>) -> CResult {
    Ok(out.write(ftell(file)?)?)
}

#[export]
fn fsetpos(file: File, position: Ptr<i64>) -> CResult {
    fseek(file, position.read()?, Whence::SET)
}

#[export]
fn rewind(file: File) -> CResult {
    fseek(file, 0, Whence::SET).and(clearerr(file))
}

#[export]
fn clearerr(file: File) -> CResult {
    file.with(|stream| {
        (stream.at_end, stream.failed) = (false, false);
        KernelResult::Ok(())
    })
}

#[export]
fn feof(file: File) -> CResult<bool> {
    file.with(|stream| KernelResult::Ok(stream.at_end))
}

#[export]
fn ferror(file: File) -> CResult<bool> {
    file.with(|stream| KernelResult::Ok(stream.failed))
}

#[export]
fn remove(path: Str) -> KernelResult {
    let path = path.bytes()?;
    if system::is_directory(path)? { system::rmdir(path) } else { system::unlink(path) }
}
