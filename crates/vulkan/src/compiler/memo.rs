//! Values that are made once, by whichever thread first needs them.

use std::hash::Hash;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

/// A value that may not have been made yet.
pub(super) type Promise<V> = Arc<OnceLock<V>>;

pub(super) struct Memo<K, V>(Mutex<FxHashMap<K, Promise<V>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub fn promise(&self, key: K) -> Promise<V> {
        Arc::clone(self.0.lock().entry(key).or_default())
    }

    /// Makes the value, or waits for the thread that is making it. One of the counts says whether it was ready.
    pub fn get(&self, key: K, [ready, unready]: [&mut u64; 2], make: impl FnOnce() -> V) -> V {
        let promise = self.promise(key);
        *if promise.get().is_some() { ready } else { unready } += 1;
        promise.get_or_init(make).clone()
    }
}
