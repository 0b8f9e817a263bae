//! A map from ranges to values.

use std::collections::BTreeMap;
use std::ops::Range;

use smallvec::SmallVec;

/// Disjoint ranges, each with a value. Neighbours with equal values are joined.
#[derive(Clone, Debug)]
pub(crate) struct RangeMap<K, V> {
    /// The start and value of each range, by its end.
    ranges: BTreeMap<K, (K, V)>,
}

/// A set of ranges.
pub(crate) type RangeSet<K> = RangeMap<K, ()>;

/// A few ranges, in order.
pub(crate) type Ranges<K> = SmallVec<[Range<K>; 4]>;

/// What two ranges share, which may be empty.
pub(crate) fn intersection<K: Ord + Copy>(a: &Range<K>, b: &Range<K>) -> Range<K> {
    a.start.max(b.start)..a.end.min(b.end)
}

impl<K, V> Default for RangeMap<K, V> {
    fn default() -> Self {
        Self { ranges: BTreeMap::new() }
    }
}

impl<K: Ord + Copy, V: Copy + PartialEq> RangeMap<K, V> {
    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }

    pub fn clear(&mut self) {
        self.ranges.clear();
    }

    pub fn iter(&self) -> impl Iterator<Item = (Range<K>, V)> {
        self.ranges.iter().map(|(&end, &(start, value))| (start..end, value))
    }

    /// The entries that overlap `range`, whole.
    pub fn touching(&self, range: &Range<K>) -> impl Iterator<Item = (Range<K>, V)> + use<'_, K, V> {
        use std::ops::Bound::{Excluded, Unbounded};
        let (limit, empty) = (range.end, range.is_empty());
        let later = self.ranges.range((Excluded(range.start), Unbounded));
        later.map(|(&end, &(start, value))| (start..end, value)).take_while(move |(it, _)| it.start < limit && !empty)
    }

    /// The entries that overlap `range`, cut to it.
    pub fn within(&self, range: &Range<K>) -> impl Iterator<Item = (Range<K>, V)> + use<'_, K, V> {
        let bounds = range.clone();
        self.touching(range).map(move |(entry, value)| (intersection(&entry, &bounds), value))
    }

    #[inline]
    pub fn overlaps(&self, range: &Range<K>) -> bool {
        !self.is_empty() && self.touching(range).next().is_some()
    }

    /// The value of all of `range`, if it has just one.
    pub fn covering(&self, range: &Range<K>) -> Option<V> {
        self.within(range).next().filter(|(entry, _)| entry == range).map(|(_, value)| value)
    }

    pub fn covers(&self, range: &Range<K>) -> bool {
        self.covering(range).is_some()
    }

    /// The parts of `range` that have no value.
    pub fn gaps(&self, range: &Range<K>) -> Ranges<K> {
        let (mut gaps, mut from) = (Ranges::new(), range.start);
        for (entry, _) in self.within(range) {
            gaps.push(from..entry.start);
            from = entry.end;
        }
        gaps.push(from..range.end);
        gaps.retain(|gap| !gap.is_empty());
        gaps
    }

    pub fn remove(&mut self, range: &Range<K>) {
        loop {
            let Some((entry, value)) = self.touching(range).next() else { return };
            self.ranges.remove(&entry.end);
            if entry.start < range.start {
                self.ranges.insert(range.start, (entry.start, value));
            }
            if entry.end > range.end {
                self.ranges.insert(entry.end, (range.end, value));
            }
        }
    }

    pub fn insert(&mut self, range: Range<K>, value: V) {
        if range.is_empty() || self.covering(&range) == Some(value) {
            return;
        }
        self.remove(&range);
        let Range { mut start, mut end } = range;
        if let Some(&(earlier, _)) = self.ranges.get(&start).filter(|entry| entry.1 == value) {
            self.ranges.remove(&start);
            start = earlier;
        }
        if let Some((&later, _)) = self.ranges.range(end..).next().filter(|(_, entry)| **entry == (end, value)) {
            end = later;
        }
        self.ranges.insert(end, (start, value));
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn agrees_with_an_array(steps in vec((0..32_usize, 0..32_usize, proptest::option::of(0..2_u8)), 0..24)) {
            let (mut map, mut model) = (RangeMap::default(), [None; 32]);
            for (a, b, value) in steps {
                let range = a.min(b)..a.max(b);
                let gaps: Vec<usize> = map.gaps(&range).into_iter().flatten().collect();
                prop_assert_eq!(gaps, range.clone().filter(|&at| model[at].is_none()).collect::<Vec<_>>());
                match value {
                    Some(value) => map.insert(range.clone(), value),
                    None => map.remove(&range),
                }
                model[range].fill(value);
                let runs: Vec<_> = model.chunk_by(|a, b| a == b).filter_map(|run| Some((run.len(), run[0]?))).collect();
                prop_assert_eq!(map.iter().map(|(range, value)| (range.len(), value)).collect::<Vec<_>>(), runs);
            }
        }
    }
}
