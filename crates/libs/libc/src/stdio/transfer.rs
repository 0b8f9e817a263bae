//! Reading and writing characters, lines and blocks.

use setebos_abi::{Errno, KernelResult, Ptr, Str, export};

use super::file::{File, Standard};
use super::stream::Stream;
use crate::error::{CResult, Checked, Error, WithErrno};
use crate::{LIBRARY, heap, system};

const EOF: i32 = -1;

fn write(file: File, parts: &[&[u8]]) -> CResult {
    file.with(|stream| parts.iter().try_for_each(|part| stream.write(part)).and_then(|()| stream.end_write()))
}

#[export(also = "getc", also = "getc_unlocked", also = "__srget")]
fn fgetc(file: File) -> CResult<i32> {
    Ok(file.with(Stream::read_byte)?.map_or(EOF, i32::from))
}

#[export(also = "getchar_unlocked")]
fn getchar() -> CResult<i32> {
    fgetc(Standard::Input.file()?)
}

#[export]
fn ungetc(character: i32, file: File) -> CResult<i32> {
    if character == EOF {
        Ok(EOF)
    } else {
        file.with(|stream| stream.unread(character as u8)).map(|()| character & 0xff)
    }
}

#[export(also = "putc", also = "putc_unlocked", also = "__swbuf")]
fn fputc(byte: u8, file: File) -> CResult<i32> {
    write(file, &[&[byte]]).map(|()| byte.into())
}

#[export(also = "putchar_unlocked")]
fn putchar(byte: u8) -> CResult<i32> {
    fputc(byte, Standard::Output.file()?)
}

#[export]
fn fgets(buffer: Ptr<u8>, size: i32, file: File) -> CResult<Ptr<u8>> {
    let limit = usize::try_from(i64::from(size) - 1).map_err(|_| Errno::EINVAL)?;
    let line = file.with(|stream| stream.read_until(b'\n', limit))?;
    if line.is_empty() && limit > 0 {
        return Ok(Ptr::NULL);
    }
    buffer.write_text(&line, size as u64)?;
    Ok(buffer)
}

#[export]
fn getdelim(buffer: Ptr<Ptr<u8>>, capacity: Ptr<u64>, delimiter: u8, file: File) -> CResult<i64> {
    let line = file.with(|stream| stream.read_until(delimiter, i32::MAX as usize))?;
    let size = line.len() as u64 + 1;
    if buffer.read()?.is_null() || capacity.read()? < size {
        buffer
            .write(heap::front::realloc(buffer.read()?, size.next_power_of_two()).and_then(heap::front::non_null)?)?;
        capacity.write(size.next_power_of_two())?;
    }
    buffer.read()?.write_text(&line, size)?;
    Ok(if line.is_empty() { -1 } else { line.len() as i64 })
}

#[export]
fn getline(buffer: Ptr<Ptr<u8>>, capacity: Ptr<u64>, file: File) -> CResult<i64> {
    getdelim(buffer, capacity, b'\n', file)
}

#[export]
fn fputs(text: Str, file: File) -> CResult {
    write(file, &[text.bytes()?])
}

#[export]
fn puts(text: Str) -> CResult<i32> {
    write(Standard::Output.file()?, &[text.bytes()?, b"\n"]).map(|()| b'\n'.into())
}

#[export]
fn perror(prefix: Str) -> CResult {
    let prefix = if prefix.is_null() { &[] } else { prefix.bytes()? };
    let message = format!("{}{}\n", if prefix.is_empty() { "" } else { ": " }, system::errno());
    write(Standard::Error.file()?, &[prefix, message.as_bytes()])
}

/// A number of whole items, with the error that cut them short.
fn items(bytes: usize, size: u64, result: CResult) -> Checked<WithErrno<u64>> {
    let count = (bytes as u64).checked_div(size).unwrap_or(0);
    match result {
        Ok(()) => Ok(WithErrno(count, None)),
        Err(Error::Errno(errno)) => Ok(WithErrno(count, Some(errno))),
        Err(Error::Fault(address)) => Err(address),
    }
}

#[export]
fn fread(buffer: Ptr<u8>, size: u64, count: u64, file: File) -> Checked<WithErrno<u64>> {
    let (buffer, mut done) = (buffer.bytes_mut(size.saturating_mul(count))?, 0);
    let result = file.with(|stream| {
        while done < buffer.len()
            && let count @ 1.. = stream.read(&mut buffer[done..])?
        {
            done += count;
        }
        KernelResult::Ok(())
    });
    items(done, size, result)
}

#[export]
fn fwrite(buffer: Ptr<u8>, size: u64, count: u64, file: File) -> Checked<WithErrno<u64>> {
    let bytes = buffer.bytes(size.saturating_mul(count))?;
    let result = write(file, &[bytes]);
    items(if result.is_ok() { bytes.len() } else { 0 }, size, result)
}
