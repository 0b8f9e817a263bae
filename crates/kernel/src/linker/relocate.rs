//! Finds who provides each import, and fills in the words that use it.

use std::sync::Arc;

use setebos_abi::{GuestAddr, KernelResult, Ptr};
use setebos_elf::{Binding, Module, RelocationKind, Symbol, SymbolKind};

use super::image::Names;
use super::module::Definition;
use super::{Import, Linker, LoadedModule, Provider};
use crate::thread::TlsModule;

/// What a symbol stands for.
#[derive(Clone, Copy, Default)]
struct Target {
    /// An address, or an offset among thread-local variables.
    value: u64,
    /// Those of the module that defines it.
    tls: Option<TlsModule>,
}

impl Target {
    fn word(self, kind: RelocationKind, addend: i64) -> u64 {
        let sum = self.value.wrapping_add_signed(addend);
        match kind {
            RelocationKind::Relative | RelocationKind::Absolute | RelocationKind::TlsOffset => sum,
            RelocationKind::GlobalData | RelocationKind::JumpSlot => self.value,
            RelocationKind::TlsModule => self.tls.map_or(0, |tls| tls.id),
            RelocationKind::ThreadOffset => sum.wrapping_sub(self.tls.map_or(0, |tls| tls.offset)),
        }
    }
}

/// The first of `modules` that exports what `import` asks for: from the library that it names, or from any.
fn search<'a>(
    modules: &'a [Arc<LoadedModule>],
    import: &Import,
    any_library: bool,
) -> Option<(&'a LoadedModule, Target)> {
    let suits = |definition: &&Definition| {
        (definition.kind == SymbolKind::Tls) == (import.kind == SymbolKind::Tls)
            && (any_library || import.library.is_none() || definition.library == import.library)
    };
    modules.iter().find_map(|module| {
        let definition = module.exports.get(&import.nid)?.iter().find(suits)?;
        Some((&**module, Target { value: definition.value, tls: module.tls }))
    })
}

fn bind(importer: &LoadedModule, import: &mut Import, provider: &LoadedModule) {
    import.provider = Provider::Module(provider.name.clone());
    let mut needs = importer.needs.lock();
    if !needs.contains(&provider.handle) {
        needs.push(provider.handle);
    }
}

impl Linker {
    /// A title's own module wins where the import names its library, as with a shipped `libc.prx`. Ours come next, so
    /// that a module which happens to export a system function does not capture it.
    fn resolve(
        &self,
        module: &LoadedModule,
        import: &mut Import,
        modules: &[Arc<LoadedModule>],
    ) -> KernelResult<Target> {
        let library = import.library.clone();
        let ours = self.system.find(import.nid, library.as_deref()).filter(|_| import.kind != SymbolKind::Tls);
        let theirs =
            search(modules, import, false).or_else(|| search(modules, import, true).filter(|_| ours.is_none()));
        let address = match (theirs, ours) {
            (Some((provider, target)), _) => {
                bind(module, import, provider);
                return Ok(target);
            }
            (None, Some(export)) => {
                import.provider = Provider::System(export);
                self.system.address(export)?
            }
            (None, None) if import.weak || import.kind == SymbolKind::Tls => GuestAddr::NULL,
            (None, None) if import.kind == SymbolKind::Object => {
                self.system.unknown_object(import.nid, library.as_deref())?
            }
            (None, None) => self.system.unknown_function(import.nid, library.as_deref())?,
        };
        Ok(Target { value: address.0, tls: None })
    }

    pub(super) fn relocate(
        &self,
        module: &LoadedModule,
        file: &Module<'_>,
        modules: &[Arc<LoadedModule>],
    ) -> KernelResult {
        let (mut imports, mut names) = (Vec::new(), Names::default());
        // Each symbol's target, and its place in `imports` if it is missing.
        let mut targets = Vec::with_capacity(file.symbols.len());
        for symbol @ &Symbol { nid, kind, binding, value, .. } in &file.symbols {
            if symbol.is_import() {
                let (library, weak) = (names.get(symbol.library), binding == Binding::Weak);
                let mut import = Import { nid, library, kind, weak, provider: Provider::Missing, uses: Vec::new() };
                let target = self.resolve(module, &mut import, modules)?;
                targets.push((target, matches!(import.provider, Provider::Missing).then_some(imports.len())));
                imports.push(import);
            } else {
                let value =
                    value.map_or(0, |value| if kind == SymbolKind::Tls { value.0 } else { value.at(module.base).0 });
                targets.push((Target { value, tls: module.tls }, None));
            }
        }
        for relocation in file.relocations() {
            let (target, missing) = match (relocation.kind, relocation.symbol) {
                (RelocationKind::Relative, _) => (Target { value: module.base.0, tls: None }, None),
                (_, Some(symbol)) => targets[symbol],
                (_, None) => (Target { value: 0, tls: module.tls }, None),
            };
            let address = relocation.target.at(module.base);
            Ptr::new(address).write(target.word(relocation.kind, relocation.addend))?;
            if let Some(index) = missing {
                imports[index].uses.push((address, relocation.kind, relocation.addend));
            }
        }
        *module.imports.lock() = imports;
        Ok(())
    }

    /// Binds what a module lacked to modules that have just been loaded. Other threads may be running its code.
    pub(super) fn rebind(&self, module: &LoadedModule, fresh: &[Arc<LoadedModule>]) -> KernelResult {
        for import in module.imports.lock().iter_mut().filter(|import| matches!(import.provider, Provider::Missing)) {
            if let Some((provider, target)) = search(fresh, import, false).or_else(|| search(fresh, import, true)) {
                bind(module, import, provider);
                for (address, kind, addend) in std::mem::take(&mut import.uses) {
                    self.memory.poke(address, &target.word(kind, addend).to_le_bytes())?;
                }
            }
        }
        Ok(())
    }
}
