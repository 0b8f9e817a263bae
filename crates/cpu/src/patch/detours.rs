//! Where instructions have been moved to, so that a fault in a copy can be shown at the original.

use std::sync::Arc;

use parking_lot::RwLock;
use setebos_abi::GuestAddr;

/// One instruction's two places.
#[derive(Clone, Copy)]
#[cfg_attr(not(windows), expect(dead_code, reason = "nothing is listed here"))]
pub struct Detour {
    pub original: GuestAddr,
    pub copy: GuestAddr,
    /// How much lower the stack pointer is in the copy.
    pub depth: u64,
}

/// A list for each segment, the newest last.
static ALL: RwLock<Vec<Arc<[Detour]>>> = RwLock::new(Vec::new());

/// Keeps the places of a segment's moved instructions known. Drop it with the segment.
pub struct Detours(Arc<[Detour]>);

impl Detours {
    pub(super) fn new(list: Vec<Detour>) -> Self {
        let list = Arc::<[Detour]>::from(list);
        ALL.write().extend(Some(list.clone()).filter(|list| !list.is_empty()));
        Self(list)
    }
}

impl Drop for Detours {
    fn drop(&mut self) {
        ALL.write().retain(|list| !Arc::ptr_eq(list, &self.0));
    }
}

#[cfg(windows)]
pub use lookup::*;

#[cfg(windows)]
mod lookup {
    use super::{ALL, Detour};
    use crate::{Gpr, Registers};

    /// A list is in order of the copies, and also of the originals.
    fn find(key: impl Fn(&Detour) -> setebos_abi::GuestAddr, registers: &Registers) -> Option<Detour> {
        ALL.read().iter().rev().find_map(|list| {
            list.get(list.partition_point(|it| key(it) < registers.rip)).copied().filter(|it| key(it) == registers.rip)
        })
    }

    /// Moves a thread from an instruction to its copy, if it has one.
    pub fn enter(registers: &mut Registers) -> bool {
        let Some(detour) = find(|it| it.original, registers) else { return false };
        (registers.rip, registers[Gpr::Rsp]) = (detour.copy, (registers.rsp() - detour.depth).0);
        true
    }

    /// Runs `handle` with the registers that the thread would have if its code had not been moved.
    pub fn as_in_the_original(registers: &mut Registers, handle: impl FnOnce(&mut Registers)) {
        let Some(detour) = find(|it| it.copy, registers) else { return handle(registers) };
        (registers.rip, registers[Gpr::Rsp]) = (detour.original, (registers.rsp() + detour.depth).0);
        handle(registers);
        enter(registers);
    }
}
