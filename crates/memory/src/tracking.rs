//! Finds out what the CPU writes, and stops it reading what the GPU has yet to hand back.
//!
//! Both work on the backing, by taking rights from every alias of a page. There is one consumer: the GPU's owner map.

use std::ops::Range;
use std::sync::Arc;

use setebos_abi::{BadAddress, Errno, GuestAddr, KernelResult, PAGE_SIZE};

use crate::backing::{bytes, pages};
use crate::os::{Host, Rights};
use crate::table::Table;
use crate::{Access, AddressSpace, BackingAddr, Region, Usage};

/// Is told when the CPU needs memory that may be stale. No lock of the address space is held during a call.
pub trait Observer: Send + Sync {
    /// The CPU is about to touch these guarded pages. Bring their bytes up to date through
    /// [`AddressSpace::backing`]; the pages are unguarded on return. This may run in a fault handler, on the thread
    /// that faulted, and on several threads at once.
    fn touching(&self, pages: Range<BackingAddr>);

    /// This part of a region is about to be unmapped. Unless it is direct memory, its bytes go with it, and its pages
    /// count as written and unguarded from then on.
    fn unmapping(&self, region: &Region);
}

/// Windows ends a process whose fault it cannot write to the thread's stack, so there a stack keeps its rights.
fn can_watch(table: &Table, pages: &Range<u64>) -> bool {
    !Host::DELIVERS_FAULTS_ON_THE_STACK || table.showing(bytes(pages.clone())).all(|view| view.usage != Usage::Stack)
}

impl AddressSpace {
    /// Sets or removes the observer.
    pub fn observe(&self, observer: Option<Arc<dyn Observer>>) {
        *self.observer.write() = observer;
    }

    /// Whether [`Self::take_written`] would report anything. Takes no lock.
    #[inline]
    pub fn is_written(&self, range: &Range<BackingAddr>) -> bool {
        self.clean.runs(pages(range), false).next().is_some()
    }

    /// Reports the runs of pages in `range` that the CPU may have written since they were last reported, which at
    /// first is all of them. Copy a run after it is reported: later writes are reported next time.
    pub fn take_written(&self, range: &Range<BackingAddr>, mut written: impl FnMut(Range<BackingAddr>)) {
        for run in self.clean.runs(pages(range), false) {
            let state = self.state.write();
            let can_watch = can_watch(&state.table, &run);
            self.clean.set(run.clone(), can_watch);
            if can_watch
                && state.table.showing(bytes(run.clone())).try_for_each(|view| self.apply_rights(&view)).is_err()
            {
                // The host has run out of mappings. The run stays written, which is slow but right.
                self.clean.set(run.clone(), false);
            }
            drop(state);
            written(bytes(run));
        }
    }

    /// Stops watching the pages of `range`, so that the CPU writes them without a fault. They count as written.
    pub fn mark_written(&self, range: &Range<BackingAddr>) {
        self.lift(&self.clean, pages(range));
    }

    /// Makes the CPU's next access to any page of `range` call [`Observer::touching`] first.
    pub fn guard(&self, range: &Range<BackingAddr>) -> KernelResult {
        self.guarded.runs(pages(range), false).try_for_each(|run| {
            let state = self.state.write();
            if !can_watch(&state.table, &run) {
                return Err(Errno::ENOTSUP);
            }
            self.guarded.set(run.clone(), true);
            state.table.showing(bytes(run)).try_for_each(|view| self.apply_rights(&view))
        })
    }

    /// Undoes [`Self::guard`].
    pub fn unguard(&self, range: &Range<BackingAddr>) {
        self.lift(&self.guarded, pages(range));
    }

    fn lift(&self, bits: &crate::bitmap::PageBits, pages: Range<u64>) {
        for run in bits.runs(pages, true) {
            let state = self.state.write();
            bits.set(run.clone(), false);
            for view in state.table.showing(bytes(run)) {
                // A page that keeps too few rights only faults again, and `resolve_fault` deals with it.
                let _ = self.apply_rights(&view);
            }
        }
    }

    /// Does for a range what faults would do, so that the host's kernel, which takes none, can make this access.
    /// Fails at the first byte that the guest could not access.
    pub fn prepare(&self, start: GuestAddr, size: u64, access: Access) -> Result<(), BadAddress> {
        self.walk(start, size, |region, backing| {
            let allowed = region.protection.allows(access);
            if allowed {
                self.touch(&backing, access);
            }
            allowed
        })
    }

    pub(crate) fn touch(&self, backing: &Range<BackingAddr>, access: Access) {
        for run in self.guarded.runs(pages(backing), true) {
            if let Some(observer) = self.current_observer() {
                observer.touching(bytes(run.clone()));
            }
            self.lift(&self.guarded, run);
        }
        if access == Access::Write {
            self.mark_written(backing);
        }
    }

    /// Handles a host fault at `address`. Returns whether tracking caused it, so that the access can be retried.
    pub fn resolve_fault(&self, address: GuestAddr, access: Access) -> bool {
        let page = address.align_down(PAGE_SIZE);
        if self.prepare(page, PAGE_SIZE, access).is_err() {
            return false;
        }
        let state = self.state.write();
        let Some(&region) = state.table.at(page) else { return false };
        if self.apply_rights(&region.clipped(&(page..page + PAGE_SIZE))).is_ok() {
            return true;
        }
        // Splitting a host mapping failed, so the host has run out of them. Joining this region's frees some.
        drop(state);
        region.backing_range().inspect(|backing| self.touch(backing, Access::Write));
        let state = self.state.write();
        state.table.at(page).is_some_and(|region| self.apply_rights(region).is_ok())
    }

    fn current_observer(&self) -> Option<Arc<dyn Observer>> {
        self.observer.read().clone()
    }

    pub(crate) fn announce_unmap(&self, range: Range<GuestAddr>) {
        if let Some(observer) = self.current_observer() {
            self.regions(range).iter().filter(|region| region.backing.is_some()).for_each(|it| observer.unmapping(it));
        }
    }

    pub(crate) fn is_tracked(&self, region: &Region) -> bool {
        let pages = region.backing_range().map_or(0..0, |backing| pages(&backing));
        [&self.clean, &self.guarded].iter().any(|bits| bits.find(pages.clone(), true) < pages.end)
    }

    /// The rights to map a region with, such that no access slips past tracking before they are applied page by page.
    pub(crate) fn first_rights(&self, region: &Region) -> Rights {
        if self.is_tracked(region) { Rights::default() } else { Rights::of(region.protection) }
    }

    /// Gives each page of a region its protection, less what tracking takes. The state must be locked for writing.
    pub(crate) fn apply_rights(&self, region: &Region) -> KernelResult {
        let Some(backing) = region.backing_range() else { return Ok(()) };
        let mut rest = pages(&backing);
        while !rest.is_empty() {
            let (guarded, clean) = (self.guarded.get(rest.start), self.clean.get(rest.start));
            let end = self.guarded.find(rest.start..self.clean.find(rest.clone(), !clean), !guarded);
            let mut rights = if guarded { Rights::default() } else { Rights::of(region.protection) };
            rights.write &= !clean;
            let address = |page| region.start + (BackingAddr::of_page(page) - backing.start);
            self.host.protect(&(address(rest.start)..address(end)), rights).map_err(|_| Errno::ENOMEM)?;
            rest.start = end;
        }
        Ok(())
    }
}
