//! Puts one module in memory.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use setebos_abi::{Ambient, GuestAddr, GuestFn, KernelResult, PAGE_SIZE, Ptr};
use setebos_cpu::{Code, PatchCounts, Patches};
use setebos_elf::{Kind, Module, RelocationKind, Span, SymbolKind};
use setebos_memory::{Place, Protection, Request, Usage};
use smallvec::SmallVec;

use super::module::Definition;
use super::{Cause, Linker, LoadedModule, ModuleHandle, Segment, UnwindTables, search};
use crate::files::GuestPath;
use crate::{Monitor, Process};

/// Where a console puts the executable.
const EXECUTABLE_BASE: GuestAddr = GuestAddr(0x40_0000);
pub(super) const NO_ADDRESSES: Cause = Cause::NoRoom("its addresses are taken, or too many");

/// Shares one copy of each library's name.
#[derive(Default)]
pub(super) struct Names<'a>(FxHashMap<&'a str, Arc<str>>);

impl<'a> Names<'a> {
    pub fn get(&mut self, name: Option<&'a str>) -> Option<Arc<str>> {
        name.map(|name| self.0.entry(name).or_insert_with(|| name.into()).clone())
    }
}

fn protection(access: setebos_elf::Access) -> Protection {
    let bits =
        [(access.read, Protection::READ), (access.write, Protection::WRITE), (access.execute, Protection::EXECUTE)];
    bits.into_iter().filter(|(allowed, _)| *allowed).map(|(_, bit)| bit).collect()
}

impl Linker {
    /// Maps, copies and patches a module. It is left writable, for relocation.
    pub(super) fn map(&self, file: &Module<'_>, path: GuestPath, host_path: PathBuf) -> Result<LoadedModule, Cause> {
        static NEXT_HANDLE: AtomicI32 = AtomicI32::new(0x2000);
        let name: Arc<str> = String::from_utf8_lossy(path.name()).escape_debug().to_string().into();
        let first = GuestAddr(file.segments[0].start.0).align_down(PAGE_SIZE).0;
        let size = file.end().0 - first;
        let is_kept = |start: GuestAddr| self.memory.kept_by_host(start..start + size).is_some();
        let request = match file.kind {
            Kind::Executable if is_kept(EXECUTABLE_BASE + first) => {
                Request::new(Place::Near(EXECUTABLE_BASE + first), size, "executable")
            }
            Kind::Executable => Request::new(Place::Exactly(EXECUTABLE_BASE + first), size, "executable"),
            Kind::FixedExecutable if is_kept(GuestAddr(first)) => {
                return Err(Cause::NoRoom("it cannot be moved, and Windows keeps some of its addresses"));
            }
            Kind::FixedExecutable => Request::new(Place::Exactly(GuestAddr(first)), size, "executable"),
            Kind::Library => Request::new(Place::Library, size, path.name()),
        };
        let start = self.memory.map(request, Usage::Module).map_err(|_| NO_ADDRESSES)?;
        let base = start - first;
        let span = |span: Span| span.start.at(base)..span.start.at(base) + span.size;
        let segments = file.segments.iter().map(|segment| Segment {
            range: segment.start.at(base)..segment.end().at(base),
            protection: protection(segment.access),
        });
        let mut module = LoadedModule {
            handle: match file.kind {
                Kind::Library => ModuleHandle(NEXT_HANDLE.fetch_add(1, Ordering::Relaxed)),
                _ => ModuleHandle::EXECUTABLE,
            },
            aliases: [Some(&*name), file.file_name, file.name.map(|it| it.name)]
                .into_iter()
                .flatten()
                .map(search::stem)
                .collect(),
            path,
            name,
            base,
            range: start..start + request.size,
            segments: segments.collect(),
            entry: GuestFn(file.entry.at(base)),
            parameters: file.process_param.or(file.module_param).map(span),
            unwind: None,
            patches: PatchCounts::default(),
            init: file.init.map(|init| GuestFn(init.at(base))),
            fini: file.fini.map(|fini| GuestFn(fini.at(base))),
            host_path,
            arrays: [file.preinit_array, file.init_array, file.fini_array].map(|it| it.map(span).unwrap_or_default()),
            trampolines: Vec::new(),
            detours: Vec::new(),
            tls: None,
            exports: exports(file, base),
            by_address: OnceLock::new(),
            imports: Mutex::default(),
            needs: Mutex::default(),
            deferred: true.into(),
            life: Monitor::default(),
        };
        self.fill(&mut module, file).inspect_err(|_| self.unmap(&module))?;
        Ok(module)
    }

    fn fill(&self, module: &mut LoadedModule, file: &Module<'_>) -> Result<(), Cause> {
        let base = module.base;
        for segment in &file.segments {
            self.memory.fill(segment.start.at(base), segment.data).map_err(|_| NO_ADDRESSES)?;
        }
        let ranges: Vec<_> = module.segments.iter().map(|segment| segment.range.clone()).collect();
        let index = file.eh_frame_hdr.map(|index| index.start.at(base)..index.start.at(base) + index.size);
        module.unwind = index.and_then(|index| UnwindTables::locate(self.memory, index, &ranges));
        module.tls = file.tls.map(|template| self.tls.lock().add(template, base)).transpose()?;
        self.patch(module, file).map_err(|_| NO_ADDRESSES)
    }

    fn patch(&self, module: &mut LoadedModule, file: &Module<'_>) -> KernelResult {
        let base = module.base;
        let functions = module.unwind.as_ref().map(|tables| tables.functions(self.memory)).unwrap_or_default();
        let pointed_to =
            file.relocations().filter(|it| it.kind == RelocationKind::Relative).map(|it| base + it.addend as u64);
        let symbols = file.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Function);
        let named = symbols.filter_map(|symbol| symbol.value).chain(file.init).chain(file.fini).chain([file.entry]);
        let entries: Vec<_> = named.map(|entry| entry.at(base)).chain(pointed_to).collect();

        for segment in file.segments.iter().filter(|segment| segment.access.execute) {
            let address = segment.start.at(base);
            let code = Code { address, bytes: segment.data, functions: &functions, entries: &entries };
            let patches = Patches::find(&code, self.emulated, Process::get().config().patch_cache.as_deref());
            let mut trampolines = GuestAddr::NULL;
            if patches.trampoline_size() != 0 {
                // Near enough for a 32-bit jump, and clear of where the title's own mappings start.
                let place = if file.kind == Kind::Library { Place::Library } else { Place::Near(module.range.end) };
                let request = Request::new(place, patches.trampoline_size(), "trampolines");
                trampolines = self.memory.map(Request { protection: Protection::EXECUTE, ..request }, Usage::System)?;
                module.trampolines.push(trampolines..trampolines + request.size);
            }
            let bytes = Ptr::new(address).bytes_mut(segment.data.len() as u64)?;
            let applied = patches.apply(bytes, trampolines, &mut module.patches);
            self.memory.poke(trampolines, &applied.code)?;
            module.detours.extend(applied.detours);
        }
        Ok(())
    }

    /// Gives each page the protections of all the segments that touch it.
    pub(super) fn protect(&self, module: &LoadedModule) -> KernelResult {
        let pages =
            |segment: &Segment| segment.range.start.align_down(PAGE_SIZE)..segment.range.end.align_up(PAGE_SIZE);
        let edges: BTreeSet<_> = module.segments.iter().map(pages).flat_map(|it| [it.start, it.end]).collect();
        edges.iter().zip(edges.iter().skip(1)).try_for_each(|(&start, &end)| {
            let touching = module.segments.iter().filter(|segment| pages(segment).contains(&start));
            self.memory.protect(start, end - start, touching.map(|segment| segment.protection).collect(), None)
        })
    }

    pub(super) fn unmap(&self, module: &LoadedModule) {
        if let Some(tls) = module.tls {
            Process::get().threads().remove_tls(tls.id);
            self.tls.lock().remove(tls.id);
        }
        for Range { start, end } in module.trampolines.iter().chain([&module.range]) {
            // At worst the addresses stay taken.
            let _ = self.memory.unmap(*start, *end - *start);
        }
    }
}

fn exports(file: &Module<'_>, base: GuestAddr) -> FxHashMap<setebos_abi::Nid, SmallVec<[Definition; 1]>> {
    let (mut exports, mut names) = (FxHashMap::<_, SmallVec<_>>::default(), Names::default());
    for symbol in file.exports() {
        let Some(value) = symbol.value else { continue };
        let value = if symbol.kind == SymbolKind::Tls { value.0 } else { value.at(base).0 };
        let definition = Definition { library: names.get(symbol.library), value, kind: symbol.kind };
        exports.entry(symbol.nid).or_default().push(definition);
    }
    exports
}
