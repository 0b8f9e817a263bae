//! A map from ids or registers. They are nearly always dense, so a list keeps neighbours together in the cache.

use std::marker::PhantomData;

use rustc_hash::FxHashMap;

/// The list has at most twice as many places as there are keys, and this many more.
const SLACK: usize = 4096;

#[derive(Clone, Debug)]
pub(crate) struct Table<K, V> {
    dense: Vec<Option<V>>,
    /// What was too far beyond the list when it came. No key is in both.
    sparse: FxHashMap<u32, V>,
    keys: usize,
    key: PhantomData<K>,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self { dense: Vec::new(), sparse: FxHashMap::default(), keys: 0, key: PhantomData }
    }
}

impl<K: Into<u32>, V> Table<K, V> {
    pub fn get(&self, key: K) -> Option<&V> {
        let key = key.into();
        self.dense.get(key as usize).and_then(Option::as_ref).or_else(|| self.sparse.get(&key))
    }

    /// Returns the value that it replaces.
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        let key = key.into();
        let old = if key as usize >= 2 * self.keys + SLACK {
            self.sparse.insert(key, value)
        } else {
            self.dense.resize_with(self.dense.len().max(key as usize + 1), || None);
            self.dense[key as usize].replace(value).or_else(|| self.sparse.remove(&key))
        };
        self.keys += usize::from(old.is_none());
        old
    }
}

impl<K: Into<u32>, V> Extend<(K, V)> for Table<K, V> {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, entries: I) {
        entries.into_iter().for_each(|(key, value)| _ = self.insert(key, value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_answers_as_a_map_does_and_far_keys_take_no_room() {
        let (mut table, mut map) = (Table::default(), FxHashMap::default());
        let keys = (0..40_000u32).map(|step| step.wrapping_mul(0x9e37_79b9) % 20_000).chain([u32::MAX; 2]);
        for (value, key) in keys.enumerate() {
            assert_eq!(table.insert(key, value), map.insert(key, value));
        }
        assert!((0..20_001).chain([u32::MAX]).all(|key| table.get(key) == map.get(&key)));
        assert!(table.dense.len() <= 20_000);
    }
}
