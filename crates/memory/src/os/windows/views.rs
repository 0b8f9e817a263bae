//! Views of sections among placeholders. Windows maps, unmaps and protects only within one of either.

use std::collections::BTreeMap;
use std::ops::Range;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::sync::Arc;
use std::{io, ptr};

use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
use windows_sys::Win32::System::Memory::{
    CreateFileMappingW, MEM_PRESERVE_PLACEHOLDER, MEM_REPLACE_PLACEHOLDER, MEMORY_MAPPED_VIEW_ADDRESS, MapViewOfFile3,
    PAGE_EXECUTE_READWRITE, UnmapViewOfFileEx, VirtualProtect,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::{check, placeholders, threads};

/// A place in a section. The section lasts as long as one of these or a view does.
#[derive(Clone)]
pub struct Source {
    section: Arc<OwnedHandle>,
    offset: u64,
}

impl Source {
    /// The start of a new section of zeros. It counts against the commit limit now, and takes memory when touched.
    pub fn new(size: u32) -> io::Result<Self> {
        // SAFETY: the section has no file, name or security descriptor.
        let section = unsafe {
            CreateFileMappingW(INVALID_HANDLE_VALUE, ptr::null(), PAGE_EXECUTE_READWRITE, 0, size, ptr::null())
        };
        check(!section.is_null())?;
        // SAFETY: the handle is new, and nothing else owns it.
        Ok(Self { section: Arc::new(unsafe { OwnedHandle::from_raw_handle(section) }), offset: 0 })
    }

    pub fn after(&self, bytes: u64) -> Self {
        Self { section: self.section.clone(), offset: self.offset + bytes }
    }
}

/// A view, or without a source a placeholder.
#[derive(Clone)]
pub struct Piece {
    pub range: Range<u64>,
    pub source: Option<Source>,
}

/// Addresses that are ours, by their ends. Placeholders that touch are joined.
pub struct Views(BTreeMap<u64, Piece>);

fn overlap(a: &Range<u64>, b: &Range<u64>) -> Range<u64> {
    a.start.max(b.start)..a.end.min(b.end)
}

impl Views {
    pub fn new(placeholders: impl IntoIterator<Item = Range<u64>>) -> Self {
        Self(placeholders.into_iter().map(|range| (range.end, Piece { range, source: None })).collect())
    }

    /// The whole pieces that overlap `range`.
    pub fn pieces(&self, range: Range<u64>) -> impl Iterator<Item = &Piece> {
        self.0.range(range.start + 1..).map(|(_, piece)| piece).take_while(move |piece| piece.range.start < range.end)
    }

    fn put(&mut self, range: Range<u64>, source: Option<Source>) {
        if !range.is_empty() {
            self.0.insert(range.end, Piece { range, source });
        }
    }

    /// Maps a view, where there must be a placeholder.
    pub fn show(&mut self, range: Range<u64>, source: Source, protection: u32) -> io::Result<()> {
        let holds = |piece: &&Piece| piece.source.is_none() && overlap(&piece.range, &range) == range;
        let whole = self.pieces(range.clone()).find(holds).ok_or(io::ErrorKind::AddrInUse)?.range.clone();
        if whole != range {
            // SAFETY: the range lies in that placeholder.
            unsafe { placeholders::split(&range) }?;
            [whole.start..range.start, range.clone(), range.end..whole.end]
                .into_iter()
                .for_each(|it| self.put(it, None));
        }
        // SAFETY: the range is a placeholder of ours.
        unsafe { map(&range, &source) }.inspect_err(|_| _ = self.join_around(range.clone()))?;
        self.put(range.clone(), Some(source));
        self.protect(range, protection)
    }

    /// Unmaps whatever lies in `range`.
    pub fn clear(&mut self, range: Range<u64>) -> io::Result<()> {
        let views: Vec<_> = self.pieces(range.clone()).filter(|piece| piece.source.is_some()).cloned().collect();
        for Piece { range: whole, source } in views {
            let gone = overlap(&whole, &range);
            match source.filter(|_| gone != whole) {
                Some(source) => self.cut(whole, &source, &gone)?,
                // SAFETY: the view is ours, and holds no Rust value.
                None => unsafe { unmap(whole.start) }?,
            }
            self.put(gone.clone(), None);
            self.join_around(gone)?;
        }
        Ok(())
    }

    /// Unmaps a part of a view, by unmapping all of it and mapping the rest again as it was. Guest threads are stopped
    /// meanwhile: one might have its stack there, or write to a page that has yet to be protected again.
    fn cut(&mut self, whole: Range<u64>, source: &Source, gone: &Range<u64>) -> io::Result<()> {
        let rests = [whole.start..gone.start, gone.end..whole.end].into_iter().filter(|rest| !rest.is_empty());
        let rests: Vec<_> = rests.map(|rest| (source.after(rest.start - whole.start), rest)).collect();
        let mut runs = Vec::new();
        for (_, rest) in &rests {
            let mut start = rest.start;
            while start < rest.end {
                let run = placeholders::query(start)?;
                let end = rest.end.min(start + run.RegionSize as u64);
                runs.push((std::mem::replace(&mut start, end)..end, run.Protect));
            }
        }
        // SAFETY: the view is ours, and so is the placeholder that it leaves. Nothing here allocates.
        threads::while_stopped(|| unsafe {
            unmap(whole.start)?;
            placeholders::split(gone)?;
            rests.iter().try_for_each(|(source, rest)| map(rest, source))?;
            runs.iter().try_for_each(|(run, protection)| protect(run, *protection))
        })?;
        rests.into_iter().for_each(|(source, rest)| self.put(rest, Some(source)));
        Ok(())
    }

    /// Joins the placeholder `range` to those that touch it.
    fn join_around(&mut self, range: Range<u64>) -> io::Result<()> {
        let near = self.pieces(range.start - 1..range.end + 1).filter(|piece| piece.source.is_none());
        let near: Vec<_> = near.map(|piece| piece.range.clone()).collect();
        if let [first, .., last] = &near[..] {
            // SAFETY: these are placeholders of ours, end to end.
            unsafe { placeholders::join(&(first.start..last.end)) }?;
            near.iter().for_each(|piece| drop(self.0.remove(&piece.end)));
            self.put(first.start..last.end, None);
        }
        Ok(())
    }

    pub fn protect(&self, range: Range<u64>, protection: u32) -> io::Result<()> {
        let mut views = self.pieces(range.clone()).filter(|piece| piece.source.is_some());
        // SAFETY: each range lies in a view of ours.
        views.try_for_each(|view| unsafe { protect(&overlap(&view.range, &range), protection) })
    }
}

/// A view can never get a right that it was not mapped with, so it starts with all of them.
unsafe fn map(range: &Range<u64>, source: &Source) -> io::Result<()> {
    let (section, size) = (source.section.as_raw_handle(), (range.end - range.start) as usize);
    let (kind, rights) = (MEM_REPLACE_PLACEHOLDER, PAGE_EXECUTE_READWRITE);
    // SAFETY: this replaces only a placeholder of exactly that range.
    let view = unsafe {
        MapViewOfFile3(
            section,
            GetCurrentProcess(),
            range.start as _,
            source.offset,
            size,
            kind,
            rights,
            ptr::null_mut(),
            0,
        )
    };
    check(!view.Value.is_null())
}

unsafe fn unmap(start: u64) -> io::Result<()> {
    // SAFETY: the caller answers for the view.
    check(unsafe { UnmapViewOfFileEx(MEMORY_MAPPED_VIEW_ADDRESS { Value: start as _ }, MEM_PRESERVE_PLACEHOLDER) } != 0)
}

unsafe fn protect(range: &Range<u64>, protection: u32) -> io::Result<()> {
    // SAFETY: the caller answers for the range.
    check(unsafe { VirtualProtect(range.start as _, (range.end - range.start) as usize, protection, &mut 0) } != 0)
}
