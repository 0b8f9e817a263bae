//! Reads and writes that check the table first, and so never fault.

use std::ops::Range;

use setebos_abi::{BadAddress, GuestAddr, Plain};

use crate::{Access, AddressSpace, BackingAddr, Region};

impl AddressSpace {
    /// The emulator's own view of `range`. It never faults, and tracking does not see it.
    ///
    /// # Panics
    /// If the range runs past [`BackingAddr::END`].
    #[inline]
    pub fn backing(&self, range: &Range<BackingAddr>) -> *mut [u8] {
        assert!(range.start <= range.end && range.end <= BackingAddr::END, "{range:?} is not a part of the backing");
        let start = self.host.mirror().wrapping_add(range.start.0 as usize);
        std::ptr::slice_from_raw_parts_mut(start, (range.end - range.start) as usize)
    }

    /// Calls `visit` with each region under a range and the backing that the range has there, until it returns
    /// `false`. That, or a gap, is a failure at that address. No lock is held during a call.
    pub fn walk(
        &self,
        start: GuestAddr,
        size: u64,
        mut visit: impl FnMut(&Region, Range<BackingAddr>) -> bool,
    ) -> Result<(), BadAddress> {
        let mut rest = start..start.checked_add(size).ok_or(BadAddress(start))?;
        while !rest.is_empty() {
            let part = self.region(rest.start).map(|region| region.clipped(&rest));
            let visited = part.filter(|part| part.backing_range().is_some_and(|backing| visit(part, backing)));
            rest.start = visited.ok_or(BadAddress(rest.start))?.end;
        }
        Ok(())
    }

    /// Reads as the CPU would, whatever the protection.
    pub fn read(&self, start: GuestAddr, bytes: &mut [u8]) -> Result<(), BadAddress> {
        self.announce(start, bytes.len(), Access::Read)?;
        self.peek(start, bytes)
    }

    /// Writes as the CPU would, whatever the protection.
    pub fn write(&self, start: GuestAddr, bytes: &[u8]) -> Result<(), BadAddress> {
        self.announce(start, bytes.len(), Access::Write)?;
        self.poke(start, bytes)?;
        // Again, in case the pages were reported while they were being written.
        self.announce(start, bytes.len(), Access::Write)
    }

    fn announce(&self, start: GuestAddr, size: usize, access: Access) -> Result<(), BadAddress> {
        self.walk(start, size as u64, |_, backing| {
            self.touch(&backing, access);
            true
        })
    }

    /// Reads the bytes that are there now, unseen by tracking.
    pub fn peek(&self, start: GuestAddr, bytes: &mut [u8]) -> Result<(), BadAddress> {
        self.walk(start, bytes.len() as u64, |part, backing| {
            let (from, to) = (self.backing(&backing), &mut bytes[(part.start - start) as usize..]);
            // SAFETY: the mirror is always mapped, and `walk` clips each part to what is left of `bytes`.
            unsafe { std::ptr::copy(from.cast(), to.as_mut_ptr(), from.len()) };
            true
        })
    }

    /// [`Self::peek`] for one value.
    pub fn peek_value<T: Plain>(&self, start: GuestAddr) -> Result<T, BadAddress> {
        let mut value = T::new_zeroed();
        self.peek(start, value.as_mut_bytes()).map(|()| value)
    }

    /// [`Self::poke`] for many bytes of memory that has never been touched. It takes no page faults.
    pub fn fill(&self, start: GuestAddr, bytes: &[u8]) -> Result<(), BadAddress> {
        self.walk(start, bytes.len() as u64, |part, backing| {
            self.host.write(backing.start, &bytes[(part.start - start) as usize..][..part.size() as usize]).is_ok()
        })
    }

    /// Writes, unseen by tracking and whatever the protection.
    pub fn poke(&self, start: GuestAddr, bytes: &[u8]) -> Result<(), BadAddress> {
        self.walk(start, bytes.len() as u64, |part, backing| {
            let (from, to) = (&bytes[(part.start - start) as usize..], self.backing(&backing));
            // SAFETY: as in `peek`; no Rust value lives in the backing.
            unsafe { std::ptr::copy(from.as_ptr(), to.cast(), to.len()) };
            true
        })
    }
}
