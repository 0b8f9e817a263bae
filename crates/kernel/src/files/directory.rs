//! Open folders. One lists what it held when it was opened.

use parking_lot::Mutex;
use setebos_abi::{Errno, KernelResult};

use super::{Entry, File, FileKind, MAX_NAME, OpenFlags, Stat, Whence};

/// A `dirent`: a file number, the record's length, the kind, the name's length, and the name with its terminator.
const HEADER: usize = 8;

pub(super) struct Directory {
    stat: Stat,
    entries: Vec<Entry>,
    /// The index of the next entry.
    position: Mutex<u64>,
}

impl Directory {
    pub fn new(stat: Stat, entries: Vec<Entry>) -> Self {
        let dots = [".", ".."].map(|name| Entry { name: name.into(), kind: FileKind::Directory });
        let entries = dots.into_iter().chain(entries).filter(|entry| entry.name.len() <= MAX_NAME).collect();
        Self { stat, entries, position: Mutex::new(0) }
    }
}

impl File for Directory {
    fn stat(&self) -> KernelResult<Stat> {
        Ok(self.stat)
    }

    fn read(&self, bytes: &mut [u8], _: Option<u64>) -> KernelResult<usize> {
        self.read_directory(bytes)
    }

    fn seek(&self, offset: i64, whence: Whence) -> KernelResult<u64> {
        let mut position = self.position.lock();
        *position = whence.apply(offset, *position, || Ok(self.entries.len() as u64))?;
        Ok(*position)
    }

    fn read_directory(&self, bytes: &mut [u8]) -> KernelResult<usize> {
        let (mut position, mut filled) = (self.position.lock(), 0);
        while let Some(Entry { name, kind }) = self.entries.get(*position as usize) {
            let length = (HEADER + name.len() + 1).next_multiple_of(4);
            let Some(record) = bytes.get_mut(filled..filled + length) else {
                return if filled == 0 { Err(Errno::EINVAL) } else { Ok(filled) };
            };
            *position += 1;
            record.fill(0);
            record[..4].copy_from_slice(&(*position as u32).to_le_bytes());
            record[4..6].copy_from_slice(&(length as u16).to_le_bytes());
            (record[6], record[7]) = (*kind as u8, name.len() as u8);
            record[HEADER..][..name.len()].copy_from_slice(name);
            filled += length;
        }
        Ok(filled)
    }

    fn flags(&self) -> OpenFlags {
        OpenFlags::empty()
    }
}
