//! Tables of host objects that the guest names by number.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::RwLock;
use rustc_hash::FxHashMap;

/// Objects by handle. Handles are positive `int`s, and all tables draw on one sequence, so one that is stale or of
/// the wrong kind finds nothing.
pub struct Handles<T>(RwLock<FxHashMap<u32, Arc<T>>>);

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<T> Handles<T> {
    /// Adds an object.
    pub fn insert(&self, object: impl Into<Arc<T>>) -> u32 {
        static NEXT: AtomicU32 = AtomicU32::new(0x100);
        let mut table = self.0.write();
        loop {
            let handle = NEXT.fetch_add(1, Ordering::Relaxed) & i32::MAX as u32;
            if handle != 0 && !table.contains_key(&handle) {
                table.insert(handle, object.into());
                return handle;
            }
        }
    }

    /// The object that a handle names.
    pub fn get(&self, handle: impl Into<u32>) -> Option<Arc<T>> {
        self.0.read().get(&handle.into()).cloned()
    }

    /// Takes an object out.
    pub fn remove(&self, handle: impl Into<u32>) -> Option<Arc<T>> {
        self.0.write().remove(&handle.into())
    }
}
