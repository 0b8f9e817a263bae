//! The table of open files.

use std::sync::Arc;

use parking_lot::RwLock;
use setebos_abi::{Errno, KernelResult, word};

use super::{File, Files};

/// One more than the highest descriptor.
const LIMIT: usize = 1 << 16;

word! {
    /// A file descriptor.
    pub struct Fd(pub i32);
}

pub(super) struct Table(RwLock<Vec<Option<Arc<dyn File>>>>);

impl Table {
    pub fn new(first: impl IntoIterator<Item = Arc<dyn File>>) -> Self {
        Self(RwLock::new(first.into_iter().map(Some).collect()))
    }
}

fn put(table: &mut Vec<Option<Arc<dyn File>>>, index: usize, file: Arc<dyn File>) -> Option<Arc<dyn File>> {
    table.resize(table.len().max(index + 1), None);
    table[index].replace(file)
}

impl Files {
    /// The file that a descriptor names. It stays open while this is held, even if the descriptor is closed.
    pub fn get(&self, fd: Fd) -> KernelResult<Arc<dyn File>> {
        self.descriptors.0.read().get(fd.0 as usize).cloned().flatten().ok_or(Errno::EBADF)
    }

    /// Gives a file the lowest free descriptor from `lowest`.
    pub fn insert(&self, file: Arc<dyn File>, lowest: Fd) -> KernelResult<Fd> {
        let lowest = usize::try_from(lowest.0).map_err(|_| Errno::EINVAL)?;
        let mut table = self.descriptors.0.write();
        let free = (lowest..LIMIT).find(|&index| table.get(index).is_none_or(Option::is_none)).ok_or(Errno::EMFILE)?;
        put(&mut table, free, file);
        Ok(Fd(free as i32))
    }

    /// Gives a file a descriptor, closing what had it.
    pub fn replace(&self, fd: Fd, file: Arc<dyn File>) -> KernelResult {
        let index = usize::try_from(fd.0).ok().filter(|&index| index < LIMIT).ok_or(Errno::EBADF)?;
        let closed = put(&mut self.descriptors.0.write(), index, file);
        drop(closed);
        Ok(())
    }

    /// Closes a descriptor.
    pub fn close(&self, fd: Fd) -> KernelResult {
        let closed = self.descriptors.0.write().get_mut(fd.0 as usize).and_then(Option::take);
        closed.map(drop).ok_or(Errno::EBADF)
    }

    /// Waits until everything that was written to open files is on the disk.
    pub fn sync_all(&self) -> KernelResult {
        let open: Vec<_> = self.descriptors.0.read().iter().flatten().cloned().collect();
        open.iter().try_for_each(|file| file.sync())
    }
}
