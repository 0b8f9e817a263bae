//! Guest stacks.

use std::ops::Range;

use setebos_abi::{Errno, GuestAddr, KernelResult, PAGE_SIZE};
use setebos_memory::{AddressSpace, Place, Request, Usage};

use super::Attributes;

/// The stacks of other threads lie below the main one, clear of where a title's own mappings start.
const SEARCH: GuestAddr = GuestAddr(0x7_0000_0000);

/// A thread's stack.
pub struct Stack {
    /// The usable bytes.
    pub range: Range<GuestAddr>,
    /// The mapping with its guard, if it is ours to unmap.
    mapping: Option<Range<GuestAddr>>,
}

impl Stack {
    pub(super) fn for_thread(memory: &AddressSpace, attributes: &Attributes) -> KernelResult<Self> {
        let Attributes { stack_address: low, stack_size: size, guard_size, .. } = *attributes;
        if low.is_null() {
            Self::map(memory, |_| Place::Near(SEARCH), size, guard_size, "stack").map_err(|_| Errno::EAGAIN)
        } else {
            low.spans_guest_space(size).then(|| Self { range: low..low + size, mapping: None }).ok_or(Errno::EINVAL)
        }
    }

    pub(crate) fn map_main(memory: &AddressSpace, top: GuestAddr, size: u64) -> KernelResult<Self> {
        Self::map(memory, |total| Place::Near(top - total), size, PAGE_SIZE, "main stack")
    }

    fn map(
        memory: &AddressSpace,
        place: impl Fn(u64) -> Place,
        size: u64,
        guard: u64,
        name: &str,
    ) -> KernelResult<Self> {
        let [size, guard] = [size, guard].map(|size| GuestAddr(size).align_up(PAGE_SIZE).0);
        let total = size.checked_add(guard).ok_or(Errno::ENOMEM)?;
        let low = memory.map(Request::new(place(total), total, name), Usage::Stack)?;
        if guard != 0 {
            memory.guard_stack(low, guard).inspect_err(|_| _ = memory.unmap(low, total))?;
        }
        Ok(Self { range: low + guard..low + total, mapping: Some(low..low + total) })
    }

    pub(super) fn unmap(&self, memory: &AddressSpace) {
        if let Some(mapping) = &self.mapping {
            // At worst the addresses stay taken.
            let _ = memory.unmap(mapping.start, mapping.end - mapping.start);
        }
    }
}
