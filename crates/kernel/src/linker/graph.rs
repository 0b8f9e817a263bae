//! Loads a module with all that it needs.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use setebos_abi::{Ambient, Errno};
use setebos_elf::{Kind, Module};

use super::image::NO_ADDRESSES;
use super::{Cause, Linker, LoadError, LoadedModule, MAX_MODULE_SIZE, search};
use crate::Process;
use crate::files::GuestPath;

/// A module that is mapped but not linked, with the bytes of its file.
type Fresh = (Arc<LoadedModule>, FileBytes);

/// Larger files are mapped, not read: a module is only copied from, and a package given by mistake can be huge.
const SMALL: u64 = 64 << 10;

type FileBytes = Box<dyn std::ops::Deref<Target = [u8]>>;

fn read(host_path: &Path) -> Result<FileBytes, Cause> {
    let unreadable = |error: std::io::Error| Cause::Unreadable(error.into());
    // Look before opening, since opening a pipe waits for its writer.
    let metadata = std::fs::metadata(host_path).map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(Cause::Unreadable(Errno::EISDIR));
    }
    if metadata.len() <= SMALL {
        return Ok(Box::new(std::fs::read(host_path).map_err(unreadable)?));
    }
    let file = std::fs::File::open(host_path).map_err(unreadable)?;
    // SAFETY: the bytes are only parsed and copied, during loading. Nothing of ours writes a module's file meanwhile.
    let bytes = unsafe { memmap2::Mmap::map(&file) }.map_err(unreadable)?;
    if metadata.len() > MAX_MODULE_SIZE {
        Module::parse(&bytes)?;
        return Err(Cause::NoRoom("a module can be 4 GiB at most"));
    }
    Ok(Box::new(bytes))
}

impl Linker {
    /// Loads the title's executable from a host file, which the guest knows as `path`, with all that it needs.
    /// The `preloads` are mapped too, but start only when the title asks for them.
    pub fn load_executable(
        &self,
        host_path: &Path,
        path: GuestPath,
        preloads: &[GuestPath],
    ) -> Result<Arc<LoadedModule>, LoadError> {
        self.load(|fresh| {
            let executable = self.add(host_path, path, true, fresh)?;
            preloads.iter().try_for_each(|path| self.add_library(path, fresh).map(drop))?;
            Ok(executable)
        })
    }

    /// Loads a PRX with all that it needs, unless it is loaded.
    pub fn load_library(&self, path: &GuestPath) -> Result<Arc<LoadedModule>, LoadError> {
        self.load(|fresh| self.add_library(path, fresh))
    }

    /// The PRX that the title ships under a name, such as `libSceFace`.
    pub fn find_library(&self, name: &str) -> Option<GuestPath> {
        search::find(Process::get().files(), &GuestPath::app0().join(b"eboot.bin").ok()?, &search::stem(name))
    }

    fn load(
        &self,
        roots: impl FnOnce(&mut Vec<Fresh>) -> Result<Arc<LoadedModule>, LoadError>,
    ) -> Result<Arc<LoadedModule>, LoadError> {
        let (_loading, earlier, mut fresh) = (self.loading.lock(), self.modules(), Vec::new());
        let result = roots(&mut fresh).and_then(|root| self.link(&mut fresh).map(|()| root));
        let fresh: Vec<_> = fresh.into_iter().map(|(module, _)| module).collect();
        if result.is_err() {
            self.modules.write().truncate(earlier.len());
            fresh.iter().for_each(|module| self.unmap(module));
        } else if !fresh.is_empty() {
            // This fails only if the title has unmapped its own module.
            let _ = earlier.iter().try_for_each(|module| self.rebind(module, &fresh));
        }
        result
    }

    fn add_library(&self, path: &GuestPath, fresh: &mut Vec<Fresh>) -> Result<Arc<LoadedModule>, LoadError> {
        let host_path = Process::get().files().host_path(&path.to_bytes());
        let host_path = host_path.map_err(|errno| LoadError { path: path.clone(), cause: Cause::Unreadable(errno) })?;
        let loaded = self.find(|module| module.host_path == host_path);
        loaded.map_or_else(|| self.add(&host_path, path.clone(), false, fresh), Ok)
    }

    fn add(
        &self,
        host_path: &Path,
        path: GuestPath,
        executable: bool,
        fresh: &mut Vec<Fresh>,
    ) -> Result<Arc<LoadedModule>, LoadError> {
        let mapped = read(host_path).and_then(|bytes| {
            let file = Module::parse(&bytes)?;
            let module = match (file.kind, executable) {
                (Kind::Library, true) => Err(Cause::WrongKind("a PRX library, not a title's executable")),
                (Kind::Executable | Kind::FixedExecutable, false) => Err(Cause::WrongKind("an executable, not a PRX")),
                _ => self.map(&file, path.clone(), host_path.to_owned()),
            };
            Ok((Arc::new(module?), bytes))
        });
        let (module, bytes) = mapped.map_err(|cause| LoadError { path, cause })?;
        self.modules.write().push(module.clone());
        fresh.push((module.clone(), bytes));
        Ok(module)
    }

    fn link(&self, fresh: &mut Vec<Fresh>) -> Result<(), LoadError> {
        let failed = |module: &LoadedModule, cause| LoadError { path: module.path.clone(), cause };
        let mut next = 0;
        while let Some((module, bytes)) = fresh.get(next) {
            let (module, file) = (module.clone(), Module::parse(bytes).map_err(|error| failed(module, error.into()))?);
            let names = file.needed_files.iter().copied().chain(file.needed_modules.iter().map(|needed| needed.name));
            let mut stems: Vec<_> = names.map(search::stem).collect();
            let mut seen = std::collections::HashSet::new();
            stems.retain(|stem| seen.insert(stem.clone()));
            stems.iter().for_each(|stem| self.add_needed(&module, stem, fresh));
            next += 1;
        }
        let (modules, threads) = (self.modules(), Process::get().threads());
        for (module, bytes) in fresh.iter() {
            let file = Module::parse(bytes).map_err(|error| failed(module, error.into()))?;
            let linked = self.relocate(module, &file, &modules).and_then(|()| self.protect(module));
            let linked = linked.and_then(|()| Ok(module.tls.map_or(Ok(()), |tls| threads.add_tls(tls))?));
            linked.map_err(|_| failed(module, NO_ADDRESSES))?;
        }
        Ok(())
    }

    /// A needed module that the title does not ship is one of the system's. One that it ships but that cannot be
    /// loaded, as when it was left encrypted, is treated alike: we may have all that the title calls.
    fn add_needed(&self, importer: &LoadedModule, stem: &str, fresh: &mut Vec<Fresh>) {
        let process = Process::get();
        let needed = self.find(|module| module.aliases.iter().any(|alias| alias == stem)).or_else(|| {
            let path = search::find(process.files(), &importer.path, stem)?;
            self.add_library(&path, fresh).inspect_err(|error| process.warn(&format!("unusable {path}"), error)).ok()
        });
        if let Some(needed) = needed.as_ref().filter(|needed| search::is_usual(&importer.path, &needed.path)) {
            needed.deferred.store(false, Ordering::Relaxed);
        }
        let mut needs = importer.needs.lock();
        let needed = needed.map(|needed| needed.handle).filter(|it| *it != importer.handle && !needs.contains(it));
        needs.extend(needed);
    }
}
