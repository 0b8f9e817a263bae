//! Windows: placeholders around what the system has mapped already, and a section for each part of the backing.

mod mirror;
mod placeholders;
mod threads;
mod views;

use std::io;
use std::ops::Range;

use parking_lot::Mutex;
use setebos_abi::{GuestAddr, PAGE_SIZE};
use windows_sys::Win32::System::Memory::{
    PAGE_EXECUTE_READ, PAGE_EXECUTE_READWRITE, PAGE_GUARD, PAGE_NOACCESS, PAGE_READONLY, PAGE_READWRITE,
};

use self::mirror::Mirror;
use self::placeholders::GRANULARITY;
pub use self::threads::GuestThread;
use self::views::Views;
use super::Rights;
use crate::BackingAddr;

const HOST_PAGE: u64 = 0x1000;

pub struct Host {
    guest: Mutex<Views>,
    kept: Vec<Range<GuestAddr>>,
    mirror: &'static Mirror,
}

fn check(succeeded: bool) -> io::Result<()> {
    if succeeded { Ok(()) } else { Err(io::Error::last_os_error()) }
}

fn protection(rights: Rights) -> u32 {
    match rights {
        Rights { execute: true, write: true, .. } => PAGE_EXECUTE_READWRITE,
        Rights { execute: true, .. } => PAGE_EXECUTE_READ,
        Rights { write: true, .. } => PAGE_READWRITE,
        Rights { read: true, .. } => PAGE_READONLY,
        _ => PAGE_NOACCESS,
    }
}

fn numbers(range: &Range<GuestAddr>) -> Range<u64> {
    range.start.0..range.end.0
}

impl Host {
    pub const DELIVERS_FAULTS_ON_THE_STACK: bool = true;

    pub fn new() -> io::Result<Self> {
        let (reserved, kept) = placeholders::reserve_free(GuestAddr::LOWEST.0..GuestAddr::LIMIT.0 + GRANULARITY)?;
        let kept = kept.into_iter().map(|range| GuestAddr(range.start)..GuestAddr(range.end)).collect();
        Ok(Self { guest: Mutex::new(Views::new(reserved)), kept, mirror: Mirror::new()? })
    }

    pub fn kept(&self) -> &[Range<GuestAddr>] {
        &self.kept
    }

    pub fn mirror(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.mirror.base as usize)
    }

    pub fn map(&self, range: &Range<GuestAddr>, backing: BackingAddr, rights: Rights) -> io::Result<()> {
        let parts = self.mirror.commit(backing..backing + (range.end - range.start))?;
        let (mut guest, mut start) = (self.guest.lock(), range.start.0);
        guest.clear(numbers(range))?;
        for (source, size) in parts {
            guest
                .show(start..start + size, source, protection(rights))
                .inspect_err(|_| _ = guest.clear(numbers(range)))?;
            start += size;
        }
        Ok(())
    }

    pub fn unmap(&self, range: &Range<GuestAddr>) -> io::Result<()> {
        self.guest.lock().clear(numbers(range))
    }

    pub fn protect(&self, range: &Range<GuestAddr>, rights: Rights) -> io::Result<()> {
        self.guest.lock().protect(numbers(range), protection(rights))
    }

    /// A fault is written below the stack pointer, so only the top quarter of each page faults, and only once.
    pub fn guard_stack(&self, range: &Range<GuestAddr>) -> io::Result<()> {
        let guest = self.guest.lock();
        guest.protect(numbers(range), PAGE_READWRITE)?;
        numbers(range).step_by(PAGE_SIZE as usize).try_for_each(|page| {
            guest.protect(page + PAGE_SIZE - HOST_PAGE..page + PAGE_SIZE, PAGE_READWRITE | PAGE_GUARD)
        })
    }

    pub fn write(&self, start: BackingAddr, bytes: &[u8]) -> io::Result<()> {
        assert!(start + bytes.len() as u64 <= BackingAddr::END);
        // SAFETY: the range lies in the mirror, where no Rust value lives.
        unsafe { self.mirror().add(start.0 as usize).copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    /// Frees the memory behind a range, which reads as zero from then on.
    pub fn discard(&self, range: &Range<BackingAddr>) {
        self.mirror.discard(range);
    }
}
