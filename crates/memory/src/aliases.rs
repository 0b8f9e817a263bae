//! Finds the regions that show a part of the backing.

use std::collections::BTreeSet;
use std::ops::Range;

use setebos_abi::GuestAddr;

use crate::{BackingAddr, Region};

/// Regions by their backing. They may overlap, so they are kept apart by the power of two of their size: that bounds
/// how far below a range the start of an overlapping region can be.
#[derive(Default)]
pub struct Aliases {
    by_size: Vec<BTreeSet<(BackingAddr, GuestAddr, u64)>>,
}

fn size_class(region: &Region) -> usize {
    region.size().next_power_of_two().ilog2() as usize
}

impl Aliases {
    pub fn insert(&mut self, region: &Region) {
        let Some(backing) = region.backing else { return };
        let class = size_class(region);
        if self.by_size.len() <= class {
            self.by_size.resize_with(class + 1, BTreeSet::new);
        }
        self.by_size[class].insert((backing, region.start, region.size()));
    }

    pub fn remove(&mut self, region: &Region) {
        if let Some(backing) = region.backing {
            self.by_size[size_class(region)].remove(&(backing, region.start, region.size()));
        }
    }

    /// The guest ranges that show some of `range`. Each lies within one region.
    pub fn showing(&self, range: Range<BackingAddr>) -> impl Iterator<Item = Range<GuestAddr>> {
        let Range { start, end } = range;
        let classes = self.by_size.iter().enumerate().filter(move |(_, set)| start < end && !set.is_empty());
        classes.flat_map(move |(class, set)| {
            let lowest = BackingAddr(start.0.saturating_sub(1 << class));
            let candidates = set.range((lowest, GuestAddr::NULL, 0)..(end, GuestAddr::NULL, 0));
            candidates.filter(move |&&(backing, _, size)| backing + size > start).map(move |&(backing, guest, size)| {
                guest + (start.max(backing) - backing)..guest + (end.min(backing + size) - backing)
            })
        })
    }
}
