//! A set of free ranges with first-fit search in logarithmic time.
//!
//! It is a treap ordered by address, in which each node knows the longest range beneath it.

use std::ops::Range;

type Link = Option<Box<Node>>;

struct Node {
    range: Range<u64>,
    longest: u64,
    left: Link,
    right: Link,
}

/// Disjoint ranges, of which no two touch.
#[derive(Default)]
pub struct FreeRanges {
    root: Link,
}

impl FreeRanges {
    /// Makes `range` free, whatever parts of it are free already.
    pub fn insert(&mut self, mut range: Range<u64>) {
        while let Some(touching) = self.last_from(range.end).filter(|found| found.end >= range.start) {
            range = range.start.min(touching.start)..range.end.max(touching.end);
            self.delete(touching.start);
        }
        self.add(range);
    }

    /// Makes `range` used, whatever parts of it are used already.
    pub fn remove(&mut self, range: Range<u64>) {
        if range.is_empty() {
            return;
        }
        while let Some(found) = self.last_from(range.end - 1).filter(|found| found.end > range.start) {
            self.delete(found.start);
            self.add(found.start..range.start);
            self.add(range.end..found.end);
        }
    }

    /// The lowest multiple of `align` from which `size` bytes are free and inside `bounds`.
    pub fn first_fit(&self, bounds: &Range<u64>, size: u64, align: u64) -> Option<u64> {
        fn search(link: &Link, bounds: &Range<u64>, size: u64, align: u64) -> Option<u64> {
            let node = link.as_ref().filter(|node| node.longest >= size)?;
            let below = || (bounds.start < node.range.start).then(|| search(&node.left, bounds, size, align))?;
            let here = || usable(&node.range, bounds, align).filter(|part| part.end - part.start >= size);
            let above = || (node.range.end < bounds.end).then(|| search(&node.right, bounds, size, align))?;
            below().or_else(|| Some(here()?.start)).or_else(above)
        }
        search(&self.root, bounds, size, align)
    }

    /// The longest free range inside `bounds` that starts at a multiple of `align`; of equals, the lowest.
    pub fn longest(&self, bounds: &Range<u64>, align: u64) -> Option<Range<u64>> {
        fn visit(link: &Link, bounds: &Range<u64>, align: u64, best: &mut Range<u64>) {
            let Some(node) = link.as_ref().filter(|node| node.longest > best.end - best.start) else { return };
            visit(&node.left, bounds, align, best);
            let here = usable(&node.range, bounds, align);
            if let Some(part) = here.filter(|part| part.end - part.start > best.end - best.start) {
                *best = part;
            }
            visit(&node.right, bounds, align, best);
        }
        let mut best = 0..0;
        visit(&self.root, bounds, align, &mut best);
        (!best.is_empty()).then_some(best)
    }

    /// The highest range that starts at or below `address`.
    fn last_from(&self, address: u64) -> Option<Range<u64>> {
        let (mut link, mut found) = (&self.root, None);
        while let Some(node) = link {
            if node.range.start <= address {
                (link, found) = (&node.right, Some(node.range.clone()));
            } else {
                link = &node.left;
            }
        }
        found
    }

    fn add(&mut self, range: Range<u64>) {
        if !range.is_empty() {
            let (below, above) = split(self.root.take(), range.start);
            let node = Box::new(Node { longest: range.end - range.start, range, left: None, right: None });
            self.root = join(join(below, Some(node)), above);
        }
    }

    fn delete(&mut self, start: u64) {
        let (below, rest) = split(self.root.take(), start);
        self.root = join(below, split(rest, start + 1).1);
    }
}

impl FromIterator<Range<u64>> for FreeRanges {
    fn from_iter<I: IntoIterator<Item = Range<u64>>>(ranges: I) -> Self {
        let mut free = Self::default();
        ranges.into_iter().for_each(|range| free.insert(range));
        free
    }
}

fn usable(range: &Range<u64>, bounds: &Range<u64>, align: u64) -> Option<Range<u64>> {
    let part = range.start.max(bounds.start).checked_next_multiple_of(align)?..range.end.min(bounds.end);
    (!part.is_empty()).then_some(part)
}

impl Node {
    /// A well-mixed function of the address, which keeps the tree balanced without a source of randomness.
    fn priority(&self) -> u64 {
        let mixed = self.range.start.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
    }

    fn updated(mut self: Box<Self>) -> Link {
        let longest = |link: &Link| link.as_ref().map_or(0, |node| node.longest);
        self.longest = (self.range.end - self.range.start).max(longest(&self.left)).max(longest(&self.right));
        Some(self)
    }
}

/// The ranges that start below `address`, and the rest.
fn split(link: Link, address: u64) -> (Link, Link) {
    let Some(mut node) = link else { return (None, None) };
    if node.range.start < address {
        let above;
        (node.right, above) = split(node.right.take(), address);
        (node.updated(), above)
    } else {
        let below;
        (below, node.left) = split(node.left.take(), address);
        (below, node.updated())
    }
}

fn join(below: Link, above: Link) -> Link {
    match (below, above) {
        (None, only) | (only, None) => only,
        (Some(mut below), Some(above)) if below.priority() > above.priority() => {
            below.right = join(below.right.take(), Some(above));
            below.updated()
        }
        (below, Some(mut above)) => {
            above.left = join(below, above.left.take());
            above.updated()
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn agrees_with_a_plain_array(
            steps in prop::collection::vec((any::<bool>(), 0..200_u64, 1..30_u64, 0..4_u32), 1..60),
        ) {
            let (mut free, mut model) = (FreeRanges::default(), [false; 256]);
            for (make_free, start, size, shift) in steps {
                if make_free { free.insert(start..start + size) } else { free.remove(start..start + size) }
                model[start as usize..][..size as usize].fill(make_free);

                let (bounds, align) = (start / 2..220, 1 << shift);
                let run = |from: u64| (from..bounds.end).take_while(|&at| model[at as usize]).count() as u64;
                let starts = || bounds.clone().filter(|at| at % align == 0);
                prop_assert_eq!(free.first_fit(&bounds, size, align), starts().find(|&at| run(at) >= size));
                let longest = free.longest(&bounds, align).map_or(0, |range| range.end - range.start);
                prop_assert_eq!(longest, starts().map(run).max().unwrap_or(0));
            }
        }
    }
}
