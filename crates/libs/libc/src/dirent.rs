//! Reading directories an entry at a time.

use setebos_abi::{Errno, Ptr, Str, export};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::error::CResult;
use crate::system::{self, Fd, OpenFlags, Whence};
use crate::{LIBRARY, heap};

const BUFFER_SIZE: u64 = 0x1000;
/// A title may copy a whole `struct dirent` from the end of the buffer.
const DIRENT_SIZE: u64 = 264;
const RECORD_LENGTH_OFFSET: u64 = 4;

/// A `DIR`. The kernel's records follow it.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Directory {
    fd: Fd,
    next: u16,
    filled: u16,
}

#[export]
fn opendir(path: Str) -> CResult<Ptr<Directory>> {
    let fd = system::open(path.bytes().map_err(Errno::from)?, OpenFlags::DIRECTORY)?;
    let directory = heap::allocate(size_of::<Directory>() as u64 + BUFFER_SIZE + DIRENT_SIZE)?.cast();
    directory.write(Directory { fd, next: 0, filled: 0 })?;
    Ok(directory)
}

#[export]
fn readdir(directory: Ptr<Directory>) -> CResult<Ptr<u8>> {
    let (mut state, buffer) = (directory.read()?, directory.at(1).cast::<u8>());
    if state.next >= state.filled {
        (state.next, state.filled) = (0, system::read_directory(state.fd, buffer.bytes_mut(BUFFER_SIZE)?)? as u16);
    }
    if state.filled == 0 {
        return Ok(Ptr::NULL);
    }
    let entry = buffer.at(state.next.into());
    state.next = state.next.saturating_add(entry.at(RECORD_LENGTH_OFFSET).cast().read()?);
    directory.write(state)?;
    Ok(entry)
}

#[export]
fn rewinddir(directory: Ptr<Directory>) -> CResult {
    directory.update(|state| state.filled = 0)?;
    Ok(system::seek(directory.read()?.fd, 0, Whence::SET).map(drop)?)
}

#[export]
fn closedir(directory: Ptr<Directory>) -> CResult {
    system::close(directory.read()?.fd)?;
    Ok(heap::free(directory.cast())?)
}
