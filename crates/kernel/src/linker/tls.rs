//! Gives modules their places among the thread-local variables.

use setebos_abi::{GuestAddr, PAGE_SIZE};
use setebos_elf::TlsTemplate;

use super::Cause;
use crate::thread::{MAX_TLS_MODULES, TlsModule};

/// The room that each thread has for modules that are loaded once it runs. Only what is used is committed.
const SURPLUS: u64 = 4 << 20;

#[derive(Default)]
pub(super) struct Layout {
    /// Nearest the thread pointer first.
    modules: Vec<TlsModule>,
    align: u64,
    /// Fixed when the first thread is made.
    room: Option<u64>,
}

impl Layout {
    /// The executable must come first: its code has its offset built in.
    pub fn add(&mut self, template: TlsTemplate, base: GuestAddr) -> Result<TlsModule, Cause> {
        let TlsTemplate { start, data_size, size, align } = template;
        // The first byte keeps its place within a unit of alignment.
        let bias = start.0 % align;
        let below = |used: u64| (used + size + bias).next_multiple_of(align) - bias;
        let used = |index: usize| index.checked_sub(1).map_or(0, |before| self.modules[before].offset);
        let fits = |&index: &usize| below(used(index)) <= self.modules[index].offset - self.modules[index].size;
        let index = (0..self.modules.len()).find(fits).unwrap_or(self.modules.len());
        let offset = below(used(index));
        if self.room.is_some() && align > self.align {
            return Err(Cause::NoRoom(
                "a module loaded at run time may align thread-local variables to 16 KiB at most",
            ));
        }
        if self.room.is_some_and(|room| offset > room) {
            return Err(Cause::NoRoom("modules loaded at run time have 4 MiB of thread-local variables in all"));
        }
        let id = (1..=MAX_TLS_MODULES).find(|&id| self.modules.iter().all(|module| module.id != id));
        let id = id.ok_or(Cause::NoRoom("too many modules have thread-local variables"))?;
        let module = TlsModule { id, offset, size, template: start.at(base), template_size: data_size };
        self.align = self.align.max(align);
        self.modules.insert(index, module);
        Ok(module)
    }

    pub fn remove(&mut self, id: u64) {
        self.modules.retain(|module| module.id != id);
    }

    pub fn freeze(&mut self) -> (u64, u64) {
        self.align = self.align.max(PAGE_SIZE);
        let used = self.modules.last().map_or(0, |module| module.offset);
        (*self.room.get_or_insert((used + SURPLUS).next_multiple_of(self.align)), self.align)
    }
}
