//! The backing, and the emulator's view of it.
//!
//! Windows frees a section's memory only with the whole section. So the backing is many, each made when it is first
//! mapped, and closed when it is discarded.

use std::io;
use std::ops::Range;
use std::sync::OnceLock;

use parking_lot::Mutex;
use setebos_abi::PAGE_SIZE;
use windows_sys::Win32::Foundation::EXCEPTION_ACCESS_VIOLATION;
use windows_sys::Win32::System::Diagnostics::Debug::{
    AddVectoredExceptionHandler, EXCEPTION_CONTINUE_EXECUTION, EXCEPTION_CONTINUE_SEARCH, EXCEPTION_POINTERS,
};
use windows_sys::Win32::System::Memory::PAGE_READWRITE;

use super::views::{Source, Views};
use super::{check, placeholders};
use crate::BackingAddr;

/// No section is larger, which bounds the work of unmapping a part of a view. Direct memory is never discarded, so it
/// is committed in steps of this size.
const SECTION: u64 = 32 << 20;

pub struct Mirror {
    pub base: u64,
    views: Mutex<Views>,
}

static MIRROR: OnceLock<Mirror> = OnceLock::new();

impl Mirror {
    pub fn new() -> io::Result<&'static Self> {
        let base = placeholders::reserve(0, BackingAddr::END.0)?;
        let views = Mutex::new(Views::new(std::iter::once(base..base + BackingAddr::END.0)));
        // SAFETY: the handler has the signature that is called for, and lasts as long as the process.
        check(!unsafe { AddVectoredExceptionHandler(0, Some(commit_on_touch)) }.is_null())?;
        Ok(MIRROR.get_or_init(|| Self { base, views }))
    }

    fn addresses(&self, range: &Range<BackingAddr>) -> Range<u64> {
        self.base + range.start.0..self.base + range.end.0
    }

    /// Gives all of a range sections. Returns where each part of it is, and the part's size.
    pub fn commit(&self, range: Range<BackingAddr>) -> io::Result<Vec<(Source, u64)>> {
        let (mut views, mut parts, mut rest) = (self.views.lock(), Vec::new(), self.addresses(&range));
        while !rest.is_empty() {
            let piece = views.pieces(rest.clone()).next().cloned().ok_or(io::ErrorKind::InvalidInput)?;
            let end = piece.range.end.min(rest.end);
            if let Some(source) = piece.source {
                parts.push((source.after(rest.start - piece.range.start), end - rest.start));
                rest.start = end;
                continue;
            }
            let step = rest.start - (rest.start - self.base) % SECTION;
            let is_direct = range.start.physical().is_some();
            let section = if is_direct { step..step + SECTION } else { rest.start..end.min(rest.start + SECTION) };
            let source = Source::new((section.end - section.start) as u32)?;
            views.show(section, source, PAGE_READWRITE)?;
        }
        Ok(parts)
    }

    /// Closes the sections that lie wholly in a range, and zeroes its part of any other.
    pub fn discard(&self, range: &Range<BackingAddr>) {
        let (mut views, range) = (self.views.lock(), self.addresses(range));
        let sections = views.pieces(range.clone()).filter(|piece| piece.source.is_some());
        for whole in sections.map(|piece| piece.range.clone()).collect::<Vec<_>>() {
            let part = whole.start.max(range.start)..whole.end.min(range.end);
            if part != whole || views.clear(whole).is_err() && views.pieces(part.clone()).all(|it| it.source.is_some())
            {
                // SAFETY: the part is mapped, and no Rust value lives in the backing.
                unsafe { (part.start as *mut u8).write_bytes(0, (part.end - part.start) as usize) };
            }
        }
    }
}

/// The mirror must never fault, though the GPU may still be using a range that has just been discarded.
unsafe extern "system" fn commit_on_touch(exception: *mut EXCEPTION_POINTERS) -> i32 {
    // SAFETY: Windows passes a whole record.
    let record = unsafe { &*(*exception).ExceptionRecord };
    let commit = |mirror: &Mirror| {
        let page = BackingAddr((record.ExceptionInformation[1] as u64).wrapping_sub(mirror.base) & !(PAGE_SIZE - 1));
        let is_fetch = record.ExceptionInformation[0] > 1;
        page < BackingAddr::END && !is_fetch && mirror.commit(page..page + PAGE_SIZE).is_ok()
    };
    if record.ExceptionCode == EXCEPTION_ACCESS_VIOLATION && MIRROR.get().is_some_and(commit) {
        EXCEPTION_CONTINUE_EXECUTION
    } else {
        EXCEPTION_CONTINUE_SEARCH
    }
}
