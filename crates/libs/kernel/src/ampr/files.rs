//! The numbers by which APR knows files.

use std::sync::Arc;

use parking_lot::RwLock;
use rustc_hash::FxHashMap;
use setebos_abi::{Ambient, Errno, KernelResult, Out, Ptr, SceError, Str, export};
use setebos_kernel::files::{File, MAX_PATH, OpenFlags, Stat, names};
use setebos_kernel::{Process, library_state};

use crate::LIBRARY;

/// The id that a path gets when it names nothing. Engines then fall back to loose files.
const NO_FILE: u32 = u32::MAX;
/// Titles resolve far more files than the host lets a process hold open.
const KEPT_OPEN: usize = 128;

#[derive(Default)]
pub struct FileIds(RwLock<Table>);

#[derive(Default)]
struct Table {
    paths: Vec<Vec<u8>>,
    by_folded_path: FxHashMap<Vec<u8>, u32>,
    open: FxHashMap<u32, Arc<dyn File>>,
}

library_state!(FileIds);

impl FileIds {
    fn resolve(&self, prefix: Str, path: Str) -> KernelResult<(u32, u64)> {
        let (files, limit) = (Process::get().files(), MAX_PATH as u64 + 1);
        let prefix = if prefix.is_null() { &[] } else { prefix.prefix(limit)? };
        let path = files.absolute(&[prefix, &b"/"[..prefix.len().min(1)], path.prefix(limit)?].concat())?.to_bytes();
        let (size, mut table) = (files.stat(&path)?.size, self.0.write());
        let next = table.paths.len() as u32 + 1;
        let id = *table.by_folded_path.entry(names::fold(&path)).or_insert(next);
        if id == next {
            table.paths.push(path);
        }
        Ok((id, size))
    }

    fn path(&self, id: u32) -> KernelResult<Vec<u8>> {
        self.0.read().paths.get((id as usize).wrapping_sub(1)).cloned().ok_or(Errno::ENOENT)
    }

    pub fn open(&self, id: u32) -> KernelResult<Arc<dyn File>> {
        if let Some(file) = self.0.read().open.get(&id) {
            return Ok(file.clone());
        }
        let path = self.path(id)?;
        let file = Process::get().files().open_file(&path, OpenFlags::empty())?;
        // Any other file may be replaced, or would keep its mount busy when the title unmounts it.
        if names::fold(&path).starts_with(b"/app0/") && !file.stat()?.is_writable() {
            let mut table = self.0.write();
            if table.open.len() == KEPT_OPEN {
                table.open.clear();
            }
            table.open.insert(id, file.clone());
        }
        Ok(file)
    }
}

/// A list of paths to resolve, and where their ids and sizes go.
struct Resolution {
    prefix: Str,
    paths: Ptr<Str>,
    count: u32,
    ids: Ptr<u32>,
    sizes: Ptr<u64>,
}

impl Resolution {
    /// Resolves each path, and tells `note` its index and how that went.
    fn run(&self, mut note: impl FnMut(u32, KernelResult) -> KernelResult) -> KernelResult {
        if self.count == 0 || self.paths.is_null() || self.ids.is_null() {
            return Err(Errno::EINVAL);
        }
        (0..self.count).try_for_each(|index| {
            let found = FileIds::get().resolve(self.prefix, self.paths.at(index.into()).read()?);
            let (id, size) = found.unwrap_or((NO_FILE, 0));
            self.ids.at(index.into()).write(id)?;
            if !self.sizes.is_null() {
                self.sizes.at(index.into()).write(size)?;
            }
            note(index, found.map(drop))
        })
    }

    fn until_one_fails(&self, failed: Ptr<u32>) -> KernelResult {
        self.run(|index, result| result.or_else(|errno| Out(failed).write_optional(index).and(Err(errno))))
    }

    /// Returns how many were found.
    fn each(&self, results: Ptr<u32>) -> KernelResult<u32> {
        let mut found = 0;
        self.run(|index, result| {
            found += u32::from(result.is_ok());
            Ok(results.at(index.into()).write(result.map_or_else(|errno| SceError::from(errno).0, |()| 0))?)
        })?;
        Ok(found)
    }
}

/// Declares the resolvers. Like all of APR's own calls they are bare system calls, which fail with -1 and `errno`.
macro_rules! resolvers {
    ($($name:ident($($prefix:ident)?; $($sizes:ident)?) $how:ident -> $result:ty;)*) => {$(
        #[export(dialect = "posix")]
        fn $name(
            $($prefix: Str,)? paths: Ptr<Str>, count: u32, ids: Ptr<u32>, $($sizes: Ptr<u64>,)? outcome: Ptr<u32>
        ) -> KernelResult<$result> {
            let (prefix, sizes) = (None$(.or(Some($prefix)))?, None$(.or(Some($sizes)))?);
            let (prefix, sizes) = (Option::<Str>::unwrap_or_default(prefix), Option::<Ptr<u64>>::unwrap_or_default(sizes));
            Resolution { prefix, paths, count, ids, sizes }.$how(outcome)
        }
    )*};
}

resolvers! {
    sceKernelAprResolveFilepathsToIds(;) until_one_fails -> ();
    sceKernelAprResolveFilepathsToIdsAndFileSizes(; sizes) until_one_fails -> ();
    sceKernelAprResolveFilepathsWithPrefixToIds(prefix;) until_one_fails -> ();
    sceKernelAprResolveFilepathsWithPrefixToIdsAndFileSizes(prefix; sizes) until_one_fails -> ();
    sceKernelAprResolveFilepathsToIdsForEach(;) each -> u32;
    sceKernelAprResolveFilepathsToIdsAndFileSizesForEach(; sizes) each -> u32;
    sceKernelAprResolveFilepathsWithPrefixToIdsForEach(prefix;) each -> u32;
    sceKernelAprResolveFilepathsWithPrefixToIdsAndFileSizesForEach(prefix; sizes) each -> u32;
}

#[export(dialect = "posix")]
fn sceKernelAprGetFileStat(process: &Process, ids: &FileIds, id: u32, out: Out<Stat>) -> KernelResult {
    out.write(process.files().stat(&ids.path(id)?)?)
}

#[export(dialect = "posix")]
fn sceKernelAprGetFileSize(process: &Process, ids: &FileIds, id: u32, out: Out<u64>) -> KernelResult {
    out.write(process.files().stat(&ids.path(id)?)?.size)
}
