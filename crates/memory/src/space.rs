//! Mapping, unmapping and protecting.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;
use setebos_abi::{Errno, GuestAddr, KernelResult, PAGE_SIZE, PhysAddr};

use crate::backing::pages;
use crate::bitmap::PageBits;
use crate::direct::page_alignment;
use crate::free::FreeRanges;
use crate::table::Table;
use crate::{BackingAddr, Budget, DirectMemory, MemoryType, Name, Observer, Place, Protection, Region, Usage, os};

/// Why the address space could not be made.
#[derive(Debug, Clone, thiserror::Error)]
#[error("cannot reserve the guest's address space ({0}){ADVICE}")]
pub struct SetupError(Arc<io::Error>);

const ADVICE: &str = if cfg!(target_os = "linux") {
    ". It needs 1.1 TiB of addresses, though little memory: lift any limit on virtual memory or file size \
     (`ulimit -v`, `ulimit -f`)"
} else {
    ""
};

/// A mapping to make.
#[derive(Debug, Clone, Copy)]
pub struct Request {
    /// Where.
    pub place: Place,
    /// Its size, a multiple of the page size.
    pub size: u64,
    /// A power of two that is at least a page, or 0 for a page.
    pub align: u64,
    /// Who may touch it.
    pub protection: Protection,
    /// Its name.
    pub name: Name,
}

impl Request {
    /// A request for at least `size` bytes that the CPU can read and write.
    pub fn new(place: Place, size: u64, name: impl AsRef<[u8]>) -> Self {
        let size = GuestAddr(size).align_up(PAGE_SIZE).0;
        Self { place, size, align: 0, protection: Protection::READ_WRITE, name: Name::new(name) }
    }
}

/// The guest's address space.
pub struct AddressSpace {
    pub(crate) host: os::Host,
    pub(crate) state: RwLock<State>,
    /// Pages that the CPU has not written since [`Self::take_written`] reported them.
    pub(crate) clean: PageBits,
    /// Pages that the CPU may not touch before the observer has been told.
    pub(crate) guarded: PageBits,
    pub(crate) observer: RwLock<Option<Arc<dyn Observer>>>,
    direct: DirectMemory,
    generation: AtomicU64,
}

/// Guest memory is never touched by its guest address while this is locked: the fault handler locks it too.
pub(crate) struct State {
    pub table: Table,
    spare_backing: FreeRanges,
    flexible_budget: u64,
}

impl AddressSpace {
    /// The process's address space. The first call reserves it, with the default budget.
    pub fn get() -> Result<&'static Self, SetupError> {
        static SPACE: OnceLock<Result<AddressSpace, SetupError>> = OnceLock::new();
        SPACE.get_or_init(|| Self::new().map_err(|error| SetupError(error.into()))).as_ref().map_err(Clone::clone)
    }

    fn new() -> io::Result<Self> {
        let budget = Budget::default();
        let spare_backing = std::iter::once(BackingAddr::DIRECT_END.0..BackingAddr::END.0).collect();
        let host = os::Host::new()?;
        let table = Table::new(host.kept());
        Ok(Self {
            host,
            state: RwLock::new(State { table, spare_backing, flexible_budget: budget.flexible }),
            clean: PageBits::new(),
            guarded: PageBits::new(),
            observer: RwLock::new(None),
            direct: DirectMemory::new(budget.direct),
            generation: AtomicU64::new(0),
        })
    }

    /// Divides the supply. Call it before the title runs.
    pub fn set_budget(&self, budget: Budget) {
        self.direct.resize(budget.direct.min(BackingAddr::DIRECT_END.0));
        self.state.write().flexible_budget = budget.flexible;
    }

    /// The allocator of direct memory.
    pub fn direct(&self) -> &DirectMemory {
        &self.direct
    }

    /// The first run of addresses in `range` that the host had taken before we could. Nothing can be mapped there.
    /// Only Windows has any.
    pub fn kept_by_host(&self, range: Range<GuestAddr>) -> Option<Range<GuestAddr>> {
        self.host.kept().iter().find(|kept| kept.start < range.end && range.start < kept.end).cloned()
    }

    /// The size of flexible memory.
    pub fn flexible_size(&self) -> u64 {
        self.state.read().flexible_budget
    }

    /// How much flexible memory is left.
    pub fn flexible_available(&self) -> u64 {
        let state = self.state.read();
        state.flexible_budget.saturating_sub(state.table.flexible())
    }

    /// How much pool memory is committed.
    pub fn pooled_size(&self) -> u64 {
        self.state.read().table.pooled()
    }

    /// A number that changes whenever a mapping is made or removed, for those who cache what [`Self::region`] said.
    #[inline]
    pub fn generation(&self) -> u64 {
        self.generation.load(Ordering::Acquire)
    }

    /// The region that holds `address`.
    pub fn region(&self, address: GuestAddr) -> Option<Region> {
        self.state.read().table.at(address).copied()
    }

    /// The region that holds `address`, or else the next one above it.
    pub fn region_from(&self, address: GuestAddr) -> Option<Region> {
        self.state.read().table.from(address).next().copied()
    }

    /// The parts of regions that lie in `range`, in order.
    pub fn regions(&self, range: Range<GuestAddr>) -> Vec<Region> {
        self.state.read().table.within(range).collect()
    }

    /// The parts of regions that show some of `range`.
    pub fn aliases(&self, range: Range<BackingAddr>) -> Vec<Region> {
        self.state.read().table.showing(range).collect()
    }

    /// Maps fresh zeroed memory, or only sets addresses aside if `usage` is a reservation.
    pub fn map(&self, request: Request, usage: Usage) -> KernelResult<GuestAddr> {
        self.insert(request, usage, None)
    }

    /// Maps direct memory, all of which must be allocated. With a `kind`, that becomes its type.
    pub fn map_direct(&self, request: Request, start: PhysAddr, kind: Option<MemoryType>) -> KernelResult<GuestAddr> {
        let end = start.checked_add(request.size).filter(|_| request.size != 0 && start.is_aligned(PAGE_SIZE));
        let range = start..end.ok_or(Errno::EINVAL)?;
        let allocated = self.direct.type_of(&range).ok_or(Errno::EACCES)?;
        let address = self.insert(request, Usage::Direct(kind.unwrap_or(allocated)), Some(start.into()))?;
        if let Some(kind) = kind {
            self.direct.retype(&range, kind);
        }
        Ok(address)
    }

    fn insert(&self, request: Request, usage: Usage, shared: Option<BackingAddr>) -> KernelResult<GuestAddr> {
        let Request { place, size, align, protection, name } = request;
        let align = page_alignment(align)?;
        if size == 0 || !size.is_multiple_of(PAGE_SIZE) {
            return Err(Errno::EINVAL);
        }
        if let Place::Replace(start) | Place::Exactly(start) = place
            && self.kept_by_host(start..start + size).is_some()
        {
            return Err(Errno::ENOMEM);
        }
        if let Place::Replace(start) = place {
            self.state.read().table.place(place, size, align)?;
            self.announce_unmap(start..start + size);
        }

        let mut state = self.state.write();
        let start = state.table.place(place, size, align)?;
        let range = start..start + size;
        if usage == Usage::Flexible {
            let replaced = state.table.within(range.clone()).filter(|old| old.usage == usage).map(|old| old.size());
            if state.table.flexible() - replaced.sum::<u64>() + size > state.flexible_budget {
                return Err(Errno::ENOMEM);
            }
        }
        let fresh = usage.is_committed() && shared.is_none();
        let backing = if fresh {
            let found = state.spare_backing.first_fit(&(0..u64::MAX), size, PAGE_SIZE);
            Some(BackingAddr(found.ok_or(Errno::ENOMEM)?))
        } else {
            shared
        };
        let protection = if backing.is_some() { protection } else { Protection::empty() };
        let region = Region { start, end: range.end, backing, usage, protection, name, serial: self.generation() };

        match backing {
            Some(backing) => self.host.map(&range, backing, self.first_rights(&region)),
            None => self.host.unmap(&range),
        }
        .map_err(|_| Errno::ENOMEM)?;
        if let Some(backing) = backing.filter(|_| fresh) {
            state.spare_backing.remove(backing.0..backing.0 + size);
        }
        self.forget(&mut state, &range);
        state.table.insert(region);
        if self.is_tracked(&region) {
            self.apply_rights(&region)?;
        }
        Ok(start)
    }

    /// Removes whatever lies in the pages that `size` bytes from `start` touch. Gaps among them are no error.
    pub fn unmap(&self, start: GuestAddr, size: u64) -> KernelResult {
        let range = page_range(start, size)?;
        self.announce_unmap(range.clone());
        let mut state = self.state.write();
        self.host.unmap(&range).map_err(|_| Errno::ENOMEM)?;
        self.forget(&mut state, &range);
        Ok(())
    }

    /// Frees direct memory in any shape, and unmaps every view of it. Its contents stay, as on a console.
    pub fn release_direct(&self, start: PhysAddr, size: u64) -> KernelResult {
        let end = start.checked_add(size).filter(|end| start.is_aligned(PAGE_SIZE) && end.is_aligned(PAGE_SIZE));
        let range = start..end.ok_or(Errno::EINVAL)?.min(PhysAddr(BackingAddr::DIRECT_END.0));
        if !range.is_empty() {
            for view in self.aliases(range.start.into()..range.end.into()) {
                self.unmap(view.start, view.size())?;
            }
            self.direct.release(&range);
        }
        Ok(())
    }

    /// Takes `range`, which the host has stopped showing, out of the table, and gives back the memory that only it had.
    fn forget(&self, state: &mut State, range: &Range<GuestAddr>) {
        for region in state.table.remove(range) {
            if let Some(backing) = region.backing_range().filter(|backing| backing.start.physical().is_none()) {
                self.host.discard(&backing);
                self.clean.set(pages(&backing), false);
                self.guarded.set(pages(&backing), false);
                state.spare_backing.insert(backing.start.0..backing.end.0);
            }
        }
        self.generation.fetch_add(1, Ordering::AcqRel);
    }

    /// Changes the protection of the memory in a range, and with a `kind` the type of what has one.
    pub fn protect(
        &self,
        start: GuestAddr,
        size: u64,
        protection: Protection,
        kind: Option<MemoryType>,
    ) -> KernelResult {
        let mut state = self.state.write();
        let mut result = Ok(());
        for mut region in state.table.remove(&page_range(start, size)?) {
            if region.usage.is_committed() {
                region.protection = protection;
                result = result.and(self.apply_rights(&region));
            }
            if let (Usage::Direct(old) | Usage::Pooled(old) | Usage::Supplied(old), Some(kind)) =
                (&mut region.usage, kind)
            {
                *old = kind;
                if let Some(start) = region.backing.and_then(BackingAddr::physical) {
                    self.direct.retype(&(start..start + region.size()), kind);
                }
            }
            state.table.insert(region);
        }
        result
    }

    /// Makes mapped pages the guard below a stack, where an overflow faults in a way that can be reported.
    pub fn guard_stack(&self, start: GuestAddr, size: u64) -> KernelResult {
        self.protect(start, size, Protection::empty(), None)?;
        self.host.guard_stack(&page_range(start, size)?).map_err(|_| Errno::ENOMEM)
    }

    /// Names whatever lies in a range.
    pub fn rename(&self, start: GuestAddr, size: u64, name: Name) -> KernelResult {
        let mut state = self.state.write();
        for region in state.table.remove(&page_range(start, size)?) {
            state.table.insert(Region { name, ..region });
        }
        Ok(())
    }
}

fn page_range(start: GuestAddr, size: u64) -> KernelResult<Range<GuestAddr>> {
    if size == 0 || !start.spans_guest_space(size) {
        return Err(Errno::EINVAL);
    }
    Ok(start.align_down(PAGE_SIZE)..(start + size).align_up(PAGE_SIZE))
}
