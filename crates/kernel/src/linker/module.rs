//! A module that is in memory.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use setebos_abi::{Export, GuestAddr, GuestFn, Nid, Ptr, word};
use setebos_cpu::PatchCounts;
use setebos_elf::{RelocationKind, SymbolKind};
use setebos_memory::{AddressSpace, Protection};
use smallvec::SmallVec;

use super::UnwindTables;
use super::life::Life;
use crate::Monitor;
use crate::files::GuestPath;
use crate::thread::TlsModule;

word! {
    /// A `SceKernelModule`.
    pub struct ModuleHandle(pub i32);
}

impl ModuleHandle {
    /// The title's executable.
    pub const EXECUTABLE: Self = Self(0);
}

/// A part of a module, and who may touch it.
#[derive(Debug, Clone)]
pub struct Segment {
    /// Its bytes.
    pub range: Range<GuestAddr>,
    /// Its protection.
    pub protection: Protection,
}

/// Something that a module exports.
#[derive(Debug, Clone)]
pub(super) struct Definition {
    pub library: Option<Arc<str>>,
    /// Its address, or for a thread-local variable its offset.
    pub value: u64,
    pub kind: SymbolKind,
}

/// Who supplies an import.
#[derive(Debug, Clone)]
pub enum Provider {
    /// One of the title's modules, by its file name.
    Module(Arc<str>),
    /// One of our libraries.
    System(&'static Export),
    /// Nobody.
    Missing,
}

/// Something that a module needs.
#[derive(Debug, Clone)]
pub struct Import {
    /// Its NID.
    pub nid: Nid,
    /// The library that it is asked from.
    pub library: Option<Arc<str>>,
    /// What it is.
    pub kind: SymbolKind,
    /// Whether the module can do without it.
    pub weak: bool,
    /// Who supplies it.
    pub provider: Provider,
    /// While it is missing, the words to fill in if a module that has it is loaded later.
    pub(super) uses: Vec<(GuestAddr, RelocationKind, i64)>,
}

/// An executable or a PRX that has been mapped.
pub struct LoadedModule {
    /// Its handle.
    pub handle: ModuleHandle,
    /// Its file.
    pub path: GuestPath,
    /// Its file's name.
    pub name: Arc<str>,
    /// Where its address 0 is.
    pub base: GuestAddr,
    /// The pages that it takes.
    pub range: Range<GuestAddr>,
    /// Its segments, in order.
    pub segments: Vec<Segment>,
    /// An executable's entry point.
    pub entry: GuestFn,
    /// An executable's process parameters, or a PRX's module parameters.
    pub parameters: Option<Range<GuestAddr>>,
    /// Its unwind tables.
    pub unwind: Option<UnwindTables>,
    /// What the patcher did to it.
    pub patches: PatchCounts,
    /// `DT_INIT`.
    pub init: Option<GuestFn>,
    /// `DT_FINI`.
    pub fini: Option<GuestFn>,
    /// The names by which others may ask for it, in lower case and without an extension.
    pub(super) aliases: Vec<String>,
    pub(super) host_path: PathBuf,
    /// The arrays of functions to call before start-up, at start-up and at the end.
    pub(super) arrays: [Range<GuestAddr>; 3],
    pub(super) trampolines: Vec<Range<GuestAddr>>,
    pub(super) detours: Vec<setebos_cpu::Detours>,
    pub(super) tls: Option<TlsModule>,
    pub(super) exports: FxHashMap<Nid, SmallVec<[Definition; 1]>>,
    pub(super) by_address: OnceLock<Vec<(GuestAddr, Nid)>>,
    pub(super) imports: Mutex<Vec<Import>>,
    /// The modules that it names or imports from.
    pub(super) needs: Mutex<Vec<ModuleHandle>>,
    /// It was only preloaded, or found where a console would not look. So it starts when the title loads it, with the
    /// title's arguments, even if others import from it.
    pub(super) deferred: AtomicBool,
    pub(super) life: Monitor<Life>,
}

impl LoadedModule {
    /// What it imports, and from whom.
    pub fn imports(&self) -> Vec<Import> {
        self.imports.lock().clone()
    }

    /// The modules that it names or imports from.
    pub fn needs(&self) -> Vec<ModuleHandle> {
        self.needs.lock().clone()
    }

    /// How many names it exports.
    pub fn export_count(&self) -> usize {
        self.exports.len()
    }

    /// The address of a function or object that it exports.
    pub fn export(&self, nid: Nid) -> Option<GuestAddr> {
        let found = self.exports.get(&nid)?.iter().find(|definition| definition.kind != SymbolKind::Tls);
        found.map(|definition| GuestAddr(definition.value))
    }

    /// The exported function that starts nearest at or below `address`.
    pub fn export_below(&self, address: GuestAddr) -> Option<(GuestAddr, Nid)> {
        let sorted = self.by_address.get_or_init(|| {
            let all = self.exports.iter().flat_map(|(&nid, found)| found.iter().map(move |it| (it, nid)));
            let functions = all.filter(|(definition, _)| definition.kind == SymbolKind::Function);
            let mut sorted: Vec<_> = functions.map(|(definition, nid)| (GuestAddr(definition.value), nid)).collect();
            sorted.sort_unstable();
            sorted
        });
        sorted[..sorted.partition_point(|(start, _)| *start <= address)].last().copied()
    }

    /// Whether `address` is in its code.
    pub fn is_code(&self, address: GuestAddr) -> bool {
        self.segments.iter().any(|it| it.range.contains(&address) && it.protection.contains(Protection::EXECUTE))
    }

    /// Its thread-local variables: their module id, their first values, and their whole size.
    pub fn thread_locals(&self) -> Option<(u64, Range<GuestAddr>, u64)> {
        self.tls.map(|tls| (tls.id, tls.template..tls.template + tls.template_size, tls.size))
    }

    /// The pointer at `offset` in its parameters, if they are that long and it is not null.
    pub fn process_parameter(&self, memory: &AddressSpace, offset: u64) -> Option<GuestAddr> {
        let block = self.parameters.as_ref()?;
        let size = memory.peek_value::<u64>(block.start).ok()?.min(block.end - block.start);
        memory
            .peek_value(block.start + offset)
            .ok()
            .filter(|pointer: &GuestAddr| offset + 8 <= size && !pointer.is_null())
    }

    pub(super) fn array(&self, index: usize) -> Vec<GuestFn> {
        let Range { start, end } = self.arrays[index];
        Ptr::new(start).iter((end - start) / 8).map(Iterator::collect).unwrap_or_default()
    }
}
