//! Linux: one reservation for all the windows, and a `memfd` for the backing.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::FileExt;

use libc::{MAP_ANONYMOUS, MAP_FIXED, MAP_NORESERVE, MAP_PRIVATE, MAP_SHARED, PROT_NONE, PROT_READ, PROT_WRITE, c_int};
use setebos_abi::{GuestAddr, PAGE_SIZE};

use super::Rights;
use crate::BackingAddr;

const RESERVE: c_int = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

pub struct Host {
    backing: File,
    mirror: usize,
}

fn bits(rights: Rights) -> c_int {
    let bit = |wanted, bit| if wanted { bit } else { 0 };
    bit(rights.read, PROT_READ) | bit(rights.write, PROT_WRITE) | bit(rights.execute, libc::PROT_EXEC)
}

/// # Safety
/// With `MAP_FIXED`, nothing of the host's may lie in the range.
unsafe fn mmap(start: u64, size: u64, rights: c_int, flags: c_int, file: c_int, offset: u64) -> io::Result<usize> {
    // SAFETY: the caller answers for what is replaced.
    let address = unsafe { libc::mmap(start as _, size as usize, rights, flags, file, offset as i64) };
    if address == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(address.expose_provenance()) }
}

fn size_in_guest_space(range: &Range<GuestAddr>) -> u64 {
    let size = range.end - range.start;
    assert!(range.start.spans_guest_space(size), "{range:?} is not the guest's");
    size
}

impl Host {
    pub const DELIVERS_FAULTS_ON_THE_STACK: bool = false;

    pub fn new() -> io::Result<Self> {
        let (start, size) = (GuestAddr::LOWEST.0, GuestAddr::LIMIT - GuestAddr::LOWEST + PAGE_SIZE);
        // SAFETY: this flag replaces nothing.
        if unsafe { mmap(start, size, PROT_NONE, RESERVE | libc::MAP_FIXED_NOREPLACE, -1, 0) }? as u64 != start {
            return Err(io::ErrorKind::AddrInUse.into());
        }
        // SAFETY: the name is a C string.
        let file = unsafe { libc::memfd_create(c"guest memory".as_ptr(), libc::MFD_CLOEXEC) };
        if file < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the descriptor is new, and nothing else owns it.
        let backing = unsafe { File::from_raw_fd(file) };
        backing.set_len(BackingAddr::END.0)?;
        // SAFETY: the kernel chooses the address.
        let mirror = unsafe { mmap(0, BackingAddr::END.0, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) }?;
        // SAFETY: this only keeps a core dump from walking, and so committing, the whole backing.
        unsafe { libc::madvise(mirror as _, BackingAddr::END.0 as usize, libc::MADV_DONTDUMP) };
        Ok(Self { backing, mirror })
    }

    pub fn kept(&self) -> &[Range<GuestAddr>] {
        &[]
    }

    pub fn mirror(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.mirror)
    }

    pub fn map(&self, range: &Range<GuestAddr>, backing: BackingAddr, rights: Rights) -> io::Result<()> {
        let (size, file) = (size_in_guest_space(range), self.backing.as_raw_fd());
        // SAFETY: the range lies in our reservation.
        unsafe { mmap(range.start.0, size, bits(rights), MAP_SHARED | MAP_FIXED, file, backing.0) }.map(drop)
    }

    /// Gives a range back to the reservation, so that the host never allocates there.
    pub fn unmap(&self, range: &Range<GuestAddr>) -> io::Result<()> {
        // SAFETY: the range lies in our reservation.
        unsafe { mmap(range.start.0, size_in_guest_space(range), PROT_NONE, RESERVE | MAP_FIXED, -1, 0) }.map(drop)
    }

    pub fn protect(&self, range: &Range<GuestAddr>, rights: Rights) -> io::Result<()> {
        // SAFETY: the range lies in our reservation.
        match unsafe { libc::mprotect(range.start.0 as _, size_in_guest_space(range) as usize, bits(rights)) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    pub fn guard_stack(&self, range: &Range<GuestAddr>) -> io::Result<()> {
        self.protect(range, Rights::default())
    }

    pub fn write(&self, start: BackingAddr, bytes: &[u8]) -> io::Result<()> {
        self.backing.write_all_at(bytes, start.0)
    }

    /// Frees the memory behind a range, which reads as zero from then on.
    pub fn discard(&self, range: &Range<BackingAddr>) {
        let mode = libc::FALLOC_FL_PUNCH_HOLE | libc::FALLOC_FL_KEEP_SIZE;
        let size = range.end - range.start;
        // SAFETY: the file is ours, and no Rust value lives in it.
        if unsafe { libc::fallocate(self.backing.as_raw_fd(), mode, range.start.0 as i64, size as i64) } != 0 {
            // SAFETY: the range lies in the mirror. Some sandboxes cannot punch holes, but the zeros are still owed.
            unsafe { self.mirror().add(range.start.0 as usize).write_bytes(0, size as usize) };
        }
    }
}
