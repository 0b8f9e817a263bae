//! A host folder that the guest sees, and the search for a path in it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, io};

use parking_lot::RwLock;
use rustc_hash::FxHashMap;
use setebos_abi::{Errno, KernelResult};

use super::{Entry, FileKind, canonical, names};

/// A folder's entries by their folded names. Several may share one on a host that minds letter case.
type Listing = BTreeMap<Vec<u8>, Vec<(Entry, OsString)>>;

/// A host folder, or several laid over each other, as a folder of the guest's root.
pub struct Mount {
    /// Canonical, and topmost first.
    layers: Vec<PathBuf>,
    writable: bool,
    durable: bool,
    spoiled: Arc<AtomicBool>,
    /// What cannot be written does not change, so each of its folders is read once.
    listings: RwLock<FxHashMap<PathBuf, Arc<Listing>>>,
}

/// Where a guest path leads.
pub(super) enum Found {
    Present(PathBuf),
    /// Its folder exists, and this is what it would be called there.
    Absent(PathBuf),
}

impl Mount {
    /// A folder that the guest can only read. Its names are used as they are.
    pub fn read_only(folder: &Path) -> io::Result<Self> {
        let (layers, (spoiled, listings)) = (vec![canonical(folder)?], Default::default());
        Ok(Self { layers, writable: false, durable: false, spoiled, listings })
    }

    /// A folder that the guest can write, which is made if need be. Its names are [encoded](names::encode).
    pub fn writable(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        Ok(Self { writable: true, durable: true, ..Self::read_only(folder)? })
    }

    /// A writable folder whose contents do not outlive the run, so that syncing them would be a waste.
    pub fn scratch(folder: &Path) -> io::Result<Self> {
        Ok(Self { durable: false, ..Self::writable(folder)? })
    }

    /// Makes a writable mount read-only, and keeps its encoded names.
    #[must_use]
    pub fn frozen(self) -> Self {
        Self { writable: false, ..self }
    }

    /// Lays a folder over a read-only mount. Its files hide those of the same name.
    pub fn with_overlay(mut self, folder: &Path) -> io::Result<Self> {
        self.layers.insert(0, canonical(folder)?);
        Ok(self)
    }

    /// Whether the guest can write it.
    pub fn is_writable(&self) -> bool {
        self.writable
    }

    /// A flag that is set when the host's disk refuses a change, so that the folder may not be as the title meant.
    pub fn spoiled(&self) -> Arc<AtomicBool> {
        self.spoiled.clone()
    }

    /// Passes on the result of a change, noting if the disk was at fault.
    pub(super) fn watch<T>(&self, result: io::Result<T>) -> io::Result<T> {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
        result.inspect_err(|error| {
            if matches!(error.kind(), FileTooLarge | QuotaExceeded | ReadOnlyFilesystem | StorageFull)
                || crate::os::is_device_fault(error)
            {
                self.spoiled.store(true, Ordering::SeqCst);
            }
        })
    }

    pub(super) fn is_durable(&self) -> bool {
        self.durable
    }

    pub(super) fn find(&self, path: &[Vec<u8>]) -> KernelResult<Found> {
        let mut result = Err(Errno::ENOENT);
        for layer in &self.layers {
            result = self.find_in(layer, path);
            if matches!(result, Ok(Found::Present(_))) {
                break;
            }
        }
        result
    }

    fn find_in(&self, layer: &Path, path: &[Vec<u8>]) -> KernelResult<Found> {
        let mut host = layer.to_owned();
        for (index, name) in path.iter().enumerate() {
            match self.child(&host, name)? {
                Some(child) => host = child,
                None if index + 1 == path.len() => return Ok(Found::Absent(host.join(names::encode(name)))),
                None => return Err(Errno::ENOENT),
            }
            if host.is_symlink() {
                host = host.canonicalize().ok().filter(|target| target.starts_with(layer)).ok_or_else(|| {
                    tracing::warn!("{} is a link out of its folder, which a title may not follow", host.display());
                    Errno::EACCES
                })?;
            }
        }
        Ok(Found::Present(host))
    }

    /// The entry of that name: in the same letter case if there is one, and otherwise in any.
    fn child(&self, folder: &Path, name: &[u8]) -> KernelResult<Option<PathBuf>> {
        if self.writable {
            let exact = folder.join(names::encode(name));
            if exact.symlink_metadata().is_ok() {
                return Ok(Some(exact));
            }
        }
        let listing = self.listing(folder)?;
        let alike = listing.get(&names::fold(name)).map_or(&[][..], Vec::as_slice);
        Ok(alike.iter().find(|(entry, _)| entry.name == name).or(alike.first()).map(|(_, host)| folder.join(host)))
    }

    fn listing(&self, folder: &Path) -> KernelResult<Arc<Listing>> {
        if let Some(listing) = self.listings.read().get(folder) {
            return Ok(listing.clone());
        }
        let mut listing = Listing::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let (host, kind) = (entry.file_name(), entry.file_type()?);
            // A frozen mount is durable, and still has the names that it was written with.
            let encoded = self.writable || self.durable;
            let name = if encoded { names::decode(host.as_encoded_bytes()) } else { host.as_encoded_bytes().to_vec() };
            let is_folder = kind.is_dir() || kind.is_symlink() && entry.path().is_dir();
            let kind = if is_folder { FileKind::Directory } else { FileKind::Regular };
            listing.entry(names::fold(&name)).or_default().push((Entry { name, kind }, host));
        }
        listing.values_mut().for_each(|alike| alike.sort_by(|a, b| a.1.cmp(&b.1)));
        let listing = Arc::new(listing);
        if !self.writable {
            self.listings.write().insert(folder.to_owned(), listing.clone());
        }
        Ok(listing)
    }

    /// The entries of a folder in every layer, in order of name.
    pub(super) fn list(&self, path: &[Vec<u8>]) -> KernelResult<Vec<Entry>> {
        let mut merged = Listing::new();
        for layer in self.layers.iter().rev() {
            if let Ok(Found::Present(folder)) = self.find_in(layer, path)
                && folder.is_dir()
            {
                merged.extend(Listing::clone(&*self.listing(&folder)?));
            }
        }
        Ok(merged.into_values().flatten().map(|(entry, _)| entry).collect())
    }
}
