//! Open files that the host holds.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{fs, io};

use parking_lot::Mutex;
use setebos_abi::{Errno, GuestAddr, KernelResult};
use setebos_memory::{Access, AddressSpace};

use super::{File, Mount, OpenFlags, Stat, Whence};
use crate::os;

pub(super) struct Regular {
    file: fs::File,
    flags: AtomicU32,
    position: Mutex<u64>,
    /// Kept so that the mount knows that it is in use.
    mount: Arc<Mount>,
}

impl Regular {
    pub fn new(file: fs::File, flags: OpenFlags, mount: Arc<Mount>) -> Self {
        Self { file, flags: flags.bits().into(), position: Mutex::new(0), mount }
    }

    fn size(&self) -> KernelResult<u64> {
        Ok(self.file.metadata()?.len())
    }

    /// Runs a transfer at `offset`, or at the position, which it moves.
    fn at(
        &self,
        offset: Option<u64>,
        append: bool,
        run: impl FnOnce(u64) -> KernelResult<usize>,
    ) -> KernelResult<usize> {
        if let Some(offset) = offset {
            return run(offset);
        }
        let mut position = self.position.lock();
        let start = if append { self.size()? } else { *position };
        run(start).inspect(|&count| *position = start + count as u64)
    }
}

/// Repeats `step` until all of `size` bytes at `address` have moved, or the file has ended.
///
/// The host's kernel takes no faults, so it fails on guest pages that are being tracked. Those are opened, and the
/// step is tried again.
fn transfer(
    address: *const u8,
    size: usize,
    access: Access,
    mut step: impl FnMut(usize) -> io::Result<usize>,
) -> KernelResult<usize> {
    let mut done = 0;
    while done < size {
        let error = match step(done) {
            Ok(0) => break,
            Ok(count) => {
                done += count;
                continue;
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) if os::is_bad_address(&error) => {
                let rest = GuestAddr(address as u64) + done as u64;
                match AddressSpace::get().map(|memory| memory.prepare(rest, (size - done) as u64, access)) {
                    Ok(Ok(())) => continue,
                    _ => Errno::EFAULT,
                }
            }
            Err(error) => error.into(),
        };
        return if done == 0 { Err(error) } else { Ok(done) };
    }
    Ok(done)
}

impl File for Regular {
    fn stat(&self) -> KernelResult<Stat> {
        Ok(Stat::of_host(os::describe(&self.file)?, self.mount.is_writable()))
    }

    fn read(&self, bytes: &mut [u8], offset: Option<u64>) -> KernelResult<usize> {
        if !self.flags().reads() {
            return Err(Errno::EBADF);
        }
        self.at(offset, false, |start| {
            transfer(bytes.as_ptr(), bytes.len(), Access::Write, |done| {
                os::read_at(&self.file, &mut bytes[done..], start + done as u64)
            })
        })
    }

    fn write(&self, bytes: &[u8], offset: Option<u64>) -> KernelResult<usize> {
        let flags = self.flags();
        if !flags.writes() {
            return Err(Errno::EBADF);
        }
        let written = self.at(offset, flags.contains(OpenFlags::APPEND), |start| {
            transfer(bytes.as_ptr(), bytes.len(), Access::Read, |done| {
                self.mount.watch(os::write_at(&self.file, &bytes[done..], start + done as u64))
            })
        })?;
        if flags.contains(OpenFlags::SYNC) { self.sync().map(|()| written) } else { Ok(written) }
    }

    fn seek(&self, offset: i64, whence: Whence) -> KernelResult<u64> {
        let mut position = self.position.lock();
        *position = whence.apply(offset, *position, || self.size())?;
        Ok(*position)
    }

    fn truncate(&self, size: u64) -> KernelResult {
        if self.flags().writes() { Ok(self.mount.watch(self.file.set_len(size))?) } else { Err(Errno::EINVAL) }
    }

    fn sync(&self) -> KernelResult {
        if self.flags().writes() && self.mount.is_durable() {
            Ok(self.mount.watch(self.file.sync_all())?)
        } else {
            Ok(())
        }
    }

    fn flags(&self) -> OpenFlags {
        OpenFlags::from_bits_retain(self.flags.load(Ordering::Relaxed))
    }

    fn set_flags(&self, flags: OpenFlags) {
        let changeable = OpenFlags::APPEND | OpenFlags::NON_BLOCKING | OpenFlags::SYNC;
        self.flags.store(((self.flags() - changeable) | (flags & changeable)).bits(), Ordering::Relaxed);
    }
}
