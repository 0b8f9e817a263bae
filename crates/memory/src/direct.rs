//! The allocator of direct memory. It hands out physical addresses; mapping them is a separate step.

use std::collections::BTreeMap;
use std::ops::Range;

use parking_lot::Mutex;
use setebos_abi::{Errno, KernelResult, PAGE_SIZE, PhysAddr, word};

use crate::free::FreeRanges;

word! {
    /// A cache policy. The host has one kind of memory, so it is only kept and reported.
    pub struct MemoryType(pub i32);
}

/// A run of allocated direct memory.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DirectBlock {
    /// Its physical addresses.
    pub range: Range<PhysAddr>,
    /// Its type.
    pub kind: MemoryType,
}

/// Which physical addresses a title owns.
pub struct DirectMemory {
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    size: u64,
    free: FreeRanges,
    /// By their ends, so that a search from an address finds the block that holds it, or else the next.
    blocks: BTreeMap<PhysAddr, DirectBlock>,
}

/// The alignment that the guest means by `align`, where 0 is a page.
pub(crate) fn page_alignment(align: u64) -> KernelResult<u64> {
    match align {
        0 => Ok(PAGE_SIZE),
        _ if align.is_power_of_two() && align >= PAGE_SIZE => Ok(align),
        _ => Err(Errno::EINVAL),
    }
}

impl DirectMemory {
    pub(crate) fn new(size: u64) -> Self {
        let memory = Self { state: Mutex::default() };
        memory.resize(size);
        memory
    }

    /// Moves the end of the pool. Blocks beyond it stay allocated.
    pub(crate) fn resize(&self, size: u64) {
        let mut state = self.state.lock();
        let old = std::mem::replace(&mut state.size, size);
        state.free.remove(size..old);
        if old < size {
            state.free.insert(old..size);
        }
    }

    /// The size of the pool.
    pub fn size(&self) -> u64 {
        self.state.lock().size
    }

    /// Allocates the lowest free run of `size` bytes inside `search`. When there is none it fails with `EAGAIN`, as a
    /// console does.
    pub fn allocate(&self, search: Range<PhysAddr>, size: u64, align: u64, kind: MemoryType) -> KernelResult<PhysAddr> {
        let align = page_alignment(align)?;
        if size == 0 || !size.is_multiple_of(PAGE_SIZE) || (search.start.0 as i64) < 0 {
            return Err(Errno::EINVAL);
        }
        let mut state = self.state.lock();
        let start = state.free.first_fit(&(search.start.0..search.end.0), size, align).ok_or(Errno::EAGAIN)?;
        state.free.remove(start..start + size);
        state.put(DirectBlock { range: PhysAddr(start)..PhysAddr(start + size), kind });
        Ok(PhysAddr(start))
    }

    /// The longest free run inside `search`.
    pub fn longest_free(&self, search: Range<PhysAddr>, align: u64) -> KernelResult<Range<PhysAddr>> {
        let found = self.state.lock().free.longest(&(search.start.0..search.end.0), page_alignment(align)?);
        found.map(|range| PhysAddr(range.start)..PhysAddr(range.end)).ok_or(Errno::ENOMEM)
    }

    /// The block that holds `address`, or else the next one above it.
    pub fn block_from(&self, address: PhysAddr) -> Option<DirectBlock> {
        self.state.lock().from(address).next().cloned()
    }

    /// The type of the first byte of `range`, if all of it is allocated.
    pub fn type_of(&self, range: &Range<PhysAddr>) -> Option<MemoryType> {
        let state = self.state.lock();
        let mut reached = range.start;
        for block in state.from(range.start) {
            if block.range.start > reached || reached >= range.end {
                break;
            }
            reached = block.range.end;
        }
        state.from(range.start).next().filter(|_| reached >= range.end).map(|block| block.kind)
    }

    /// Changes the type of whatever is allocated in `range`.
    pub(crate) fn retype(&self, range: &Range<PhysAddr>, kind: MemoryType) {
        let mut state = self.state.lock();
        for range in state.cut(range) {
            state.put(DirectBlock { range, kind });
        }
    }

    /// Frees whatever is allocated in `range`, in any shape.
    pub(crate) fn release(&self, range: &Range<PhysAddr>) {
        let mut state = self.state.lock();
        for part in state.cut(range) {
            state.free.insert(part.start.0..part.end.0);
        }
    }
}

impl State {
    fn from(&self, address: PhysAddr) -> impl Iterator<Item = &DirectBlock> {
        self.blocks.range(PhysAddr(address.0.saturating_add(1))..).map(|(_, block)| block)
    }

    fn put(&mut self, block: DirectBlock) {
        if !block.range.is_empty() {
            self.blocks.insert(block.range.end, block);
        }
    }

    /// Takes `range` out of the blocks, and returns the parts of it that were allocated.
    fn cut(&mut self, range: &Range<PhysAddr>) -> Vec<Range<PhysAddr>> {
        let touched: Vec<_> =
            self.from(range.start).take_while(|block| block.range.start < range.end).cloned().collect();
        let cut = |DirectBlock { range: whole, kind }| {
            self.blocks.remove(&whole.end);
            self.put(DirectBlock { range: whole.start..range.start, kind });
            self.put(DirectBlock { range: range.end..whole.end, kind });
            whole.start.max(range.start)..whole.end.min(range.end)
        };
        touched.into_iter().map(cut).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Budget;

    const ALL: Range<PhysAddr> = PhysAddr(0)..PhysAddr(i64::MAX as u64);

    fn pages(range: Range<u64>) -> Range<PhysAddr> {
        PhysAddr(range.start * PAGE_SIZE)..PhysAddr(range.end * PAGE_SIZE)
    }

    #[test]
    fn runs_out_where_a_console_does() {
        let memory = DirectMemory::new(Budget::default().direct);
        for block in 0..48 {
            assert_eq!(memory.allocate(ALL, 256 << 20, 0, MemoryType(12)), Ok(PhysAddr(block << 28)));
        }
        assert_eq!(memory.allocate(ALL, 256 << 20, 0, MemoryType(12)), Err(Errno::EAGAIN));
    }

    #[test]
    fn releases_any_shape_and_reuses_it_at_once() {
        let memory = DirectMemory::new(1 << 30);
        for kind in 0..3 {
            memory.allocate(ALL, 4 * PAGE_SIZE, 0, MemoryType(kind)).unwrap();
        }
        assert_eq!(memory.type_of(&pages(3..12)), Some(MemoryType(0)));
        memory.release(&pages(2..9));
        assert_eq!(memory.type_of(&pages(1..10)), None);
        assert_eq!(
            memory.block_from(pages(2..2).start),
            Some(DirectBlock { range: pages(9..12), kind: MemoryType(2) })
        );
        assert_eq!(memory.allocate(ALL, 7 * PAGE_SIZE, 0, MemoryType(0)), Ok(pages(2..9).start));
    }
}
