//! A buffered file.

use std::collections::VecDeque;

use setebos_abi::{Errno, KernelResult};

use crate::error::{CResult, Checked};
use crate::system::{self, Fd, OpenFlags, Whence};
use crate::{format, scan};

const BUFFER_SIZE: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Buffering {
    Full,
    Lines,
    None,
}

/// What a mode string such as `"rb+"` asks for.
#[derive(Clone, Copy)]
pub struct Mode {
    reads: bool,
    writes: bool,
    pub flags: OpenFlags,
}

impl Mode {
    pub const READ: Self = Self { reads: true, writes: false, flags: OpenFlags::empty() };
    pub const WRITE: Self = Self { reads: false, writes: true, flags: OpenFlags::WRITE_ONLY };

    pub fn parse(text: &[u8]) -> KernelResult<Self> {
        let mut mode = match text.first() {
            Some(b'r') => Self::READ,
            Some(b'w') => {
                Self { flags: OpenFlags::WRITE_ONLY | OpenFlags::CREATE | OpenFlags::TRUNCATE, ..Self::WRITE }
            }
            Some(b'a') => Self { flags: OpenFlags::WRITE_ONLY | OpenFlags::CREATE | OpenFlags::APPEND, ..Self::WRITE },
            _ => return Err(Errno::EINVAL),
        };
        if text.contains(&b'+') {
            mode =
                Self { reads: true, writes: true, flags: (mode.flags - OpenFlags::WRITE_ONLY) | OpenFlags::READ_WRITE };
        }
        mode.flags.set(OpenFlags::EXCLUSIVE, text.contains(&b'x'));
        Ok(mode)
    }
}

/// At most one of `input` and `output` holds anything.
pub struct Stream {
    pub fd: Fd,
    pub buffering: Buffering,
    pub at_end: bool,
    pub failed: bool,
    /// A file to delete when the stream closes.
    pub temporary: Option<Vec<u8>>,
    mode: Mode,
    input: VecDeque<u8>,
    output: Vec<u8>,
}

impl Stream {
    pub fn new(fd: Fd, mode: Mode, buffering: Buffering) -> Self {
        let (input, output) = Default::default();
        Self { fd, buffering, at_end: false, failed: false, temporary: None, mode, input, output }
    }

    pub fn open(path: &[u8], mode: Mode) -> KernelResult<Self> {
        let stream = Self::new(system::open(path, mode.flags)?, mode, Buffering::Full);
        if mode.flags.contains(OpenFlags::APPEND) {
            _ = system::seek(stream.fd, 0, Whence::END);
        }
        Ok(stream)
    }

    pub fn close(&mut self) -> KernelResult {
        let result = self.flush().and(system::close(self.fd));
        (self.mode.reads, self.mode.writes) = (false, false);
        self.temporary.take().map_or(result, |path| result.and(system::unlink(&path)))
    }

    fn note<T>(&mut self, result: KernelResult<T>) -> KernelResult<T> {
        self.failed |= result.is_err();
        result
    }

    fn read_file(&mut self, buffer: &mut [u8]) -> KernelResult<usize> {
        let result = match self.mode.reads {
            false => Err(Errno::EBADF),
            true if self.at_end => Ok(0),
            true => self.flush().and_then(|()| system::read(self.fd, buffer)),
        };
        self.at_end |= result == Ok(0);
        self.note(result)
    }

    /// The bytes that come next. None are left at the end of the file.
    pub fn fill(&mut self) -> KernelResult<&[u8]> {
        if self.input.is_empty() {
            let mut buffer = Vec::from(std::mem::take(&mut self.input));
            buffer.resize(if self.buffering == Buffering::None { 1 } else { BUFFER_SIZE }, 0);
            let count = self.read_file(&mut buffer)?;
            buffer.truncate(count);
            self.input = buffer.into();
        }
        Ok(self.input.as_slices().0)
    }

    pub fn consume(&mut self, count: usize) {
        self.input.drain(..count);
    }

    pub fn read_byte(&mut self) -> KernelResult<Option<u8>> {
        self.fill()?;
        Ok(self.input.pop_front())
    }

    pub fn unread(&mut self, byte: u8) -> KernelResult {
        if !self.mode.reads {
            return Err(Errno::EBADF);
        }
        if !self.output.is_empty() {
            self.flush()?;
        }
        self.at_end = false;
        self.input.push_front(byte);
        Ok(())
    }

    /// Reads some bytes. A large read goes straight to the file.
    pub fn read(&mut self, buffer: &mut [u8]) -> KernelResult<usize> {
        if self.input.is_empty() && (buffer.len() >= BUFFER_SIZE || self.buffering == Buffering::None) {
            return self.read_file(buffer);
        }
        let available = self.fill()?;
        let count = available.len().min(buffer.len());
        buffer[..count].copy_from_slice(&available[..count]);
        self.consume(count);
        Ok(count)
    }

    /// Reads through the next `delimiter`, but no more than `limit` bytes.
    pub fn read_until(&mut self, delimiter: u8, limit: usize) -> KernelResult<Vec<u8>> {
        let mut line = Vec::new();
        while line.len() < limit && line.last() != Some(&delimiter) {
            let available = self.fill()?;
            let count =
                memchr::memchr(delimiter, available).map_or(available.len(), |at| at + 1).min(limit - line.len());
            if count == 0 {
                break;
            }
            line.extend_from_slice(&available[..count]);
            self.consume(count);
        }
        Ok(line)
    }

    /// Adds to the output. Call [`Self::end_write`] once the C function has written all that it will.
    pub fn write(&mut self, bytes: &[u8]) -> KernelResult {
        if !self.mode.writes {
            return self.note(Err(Errno::EBADF));
        }
        if !self.input.is_empty() || self.output.len() + bytes.len() > BUFFER_SIZE {
            self.flush()?;
            self.input.clear();
        }
        if bytes.len() >= BUFFER_SIZE {
            return self.write_file(bytes);
        }
        self.output.extend_from_slice(bytes);
        Ok(())
    }

    pub fn end_write(&mut self) -> KernelResult {
        match self.buffering {
            Buffering::Full => Ok(()),
            Buffering::Lines if memchr::memrchr(b'\n', &self.output).is_none() => Ok(()),
            Buffering::Lines | Buffering::None => self.flush(),
        }
    }

    fn write_file(&mut self, mut bytes: &[u8]) -> KernelResult {
        while !bytes.is_empty() {
            let written =
                system::write(self.fd, bytes).and_then(|count| if count > 0 { Ok(count) } else { Err(Errno::EIO) });
            bytes = &bytes[self.note(written)?..];
        }
        Ok(())
    }

    /// Brings the file up to date, and its position back to the stream's if it can seek.
    pub fn flush(&mut self) -> KernelResult {
        if !self.input.is_empty() && system::seek(self.fd, -(self.input.len() as i64), Whence::CURRENT).is_ok() {
            self.input.clear();
        }
        let mut output = std::mem::take(&mut self.output);
        let result = self.write_file(&output);
        output.clear();
        self.output = output;
        result
    }

    pub fn position(&mut self) -> KernelResult<u64> {
        // Where appended bytes land is known only once they have.
        if self.mode.flags.contains(OpenFlags::APPEND) && !self.output.is_empty() {
            self.flush()?;
        }
        let position = system::seek(self.fd, 0, Whence::CURRENT)? + self.output.len() as u64;
        Ok(position.saturating_sub(self.input.len() as u64))
    }

    pub fn seek(&mut self, offset: i64, whence: Whence) -> KernelResult {
        let unread = if whence == Whence::CURRENT { self.input.len() as i64 } else { 0 };
        if !self.output.is_empty() {
            self.flush()?;
        }
        system::seek(self.fd, offset.saturating_sub(unread), whence)?;
        self.input.clear();
        self.at_end = false;
        Ok(())
    }
}

impl format::Sink for Stream {
    fn put(&mut self, text: &[u8]) -> CResult {
        Ok(self.write(text)?)
    }
}

impl scan::Source for Stream {
    fn next(&mut self) -> Checked<Option<u8>> {
        Ok(self.read_byte().unwrap_or(None))
    }

    fn back(&mut self, byte: u8) {
        _ = self.unread(byte);
    }
}
