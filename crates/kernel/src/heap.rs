//! Small allocations in guest memory, for objects that the system hands the title pointers to.

use parking_lot::Mutex;
use setebos_abi::{Errno, GuestAddr, KernelResult, Plain, Ptr, Str};
use setebos_memory::{AddressSpace, Place, Request, Usage};

/// A cache line, so that two locks never share one.
const SMALLEST: u64 = 64;
const CLASSES: usize = 8;
const CHUNK: u64 = 1 << 20;

/// An allocator whose own records lie in host memory, where the title cannot damage them.
pub struct SystemHeap {
    memory: &'static AddressSpace,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    free: [Vec<GuestAddr>; CLASSES],
    unused: std::ops::Range<GuestAddr>,
}

fn class(size: u64) -> Option<usize> {
    (0..CLASSES).find(|class| size <= SMALLEST << class)
}

impl SystemHeap {
    pub(crate) fn new(memory: &'static AddressSpace) -> Self {
        Self { memory, state: Mutex::default() }
    }

    fn map(&self, size: u64) -> KernelResult<GuestAddr> {
        self.memory.map(Request::new(Place::System, size, "system objects"), Usage::System).map_err(|_| Errno::ENOMEM)
    }

    /// Allocates zeroed bytes, aligned to 64.
    pub fn allocate(&self, size: u64) -> KernelResult<GuestAddr> {
        let Some(class) = class(size) else { return self.map(size) };
        let size = SMALLEST << class;
        let mut state = self.state.lock();
        if let Some(reused) = state.free[class].pop() {
            Ptr::new(reused).bytes_mut(size)?.fill(0);
            return Ok(reused);
        }
        if state.unused.end - state.unused.start < size {
            let chunk = self.map(CHUNK)?;
            state.unused = chunk..chunk + CHUNK;
        }
        state.unused.start += size;
        Ok(state.unused.start - size)
    }

    /// Frees what [`Self::allocate`] gave for this `size`.
    pub fn free(&self, address: GuestAddr, size: u64) {
        match class(size) {
            Some(class) => self.state.lock().free[class].push(address),
            None => drop(self.memory.unmap(address, size)),
        }
    }

    /// Allocates a copy of `value`.
    pub fn copy<T: Plain>(&self, value: T) -> KernelResult<Ptr<T>> {
        let copy = Ptr::new(self.allocate(size_of::<T>() as u64)?);
        copy.write(value)?;
        Ok(copy)
    }

    /// Allocates a terminated copy of `text`.
    pub fn copy_text(&self, text: &[u8]) -> KernelResult<Str> {
        let copy = Str::new(self.allocate(text.len() as u64 + 1)?);
        copy.0.write_slice(text)?;
        Ok(copy)
    }
}
