//! The table of regions, and the indexes that must agree with it. It does not touch the host's mappings.

use std::collections::BTreeMap;
use std::ops::Range;

use setebos_abi::{Errno, GuestAddr, KernelResult};

use crate::aliases::Aliases;
use crate::free::FreeRanges;
use crate::{BackingAddr, Place, Region, Usage, windows};

pub struct Table {
    regions: BTreeMap<GuestAddr, Region>,
    gaps: FreeRanges,
    aliases: Aliases,
    flexible: u64,
    pooled: u64,
}

fn numbers(range: &Range<GuestAddr>) -> Range<u64> {
    range.start.0..range.end.0
}

impl Table {
    /// An empty table, in which nothing can be placed at the addresses that the host has `kept`.
    pub fn new(kept: &[Range<GuestAddr>]) -> Self {
        let mut gaps: FreeRanges = windows::ALL.iter().map(numbers).collect();
        kept.iter().for_each(|range| gaps.remove(numbers(range)));
        Self { regions: BTreeMap::new(), gaps, aliases: Aliases::default(), flexible: 0, pooled: 0 }
    }

    /// Bytes of flexible memory that are mapped.
    pub fn flexible(&self) -> u64 {
        self.flexible
    }

    /// Bytes of pool memory that are committed.
    pub fn pooled(&self) -> u64 {
        self.pooled
    }

    fn counter(&mut self, usage: Usage) -> Option<&mut u64> {
        match usage {
            Usage::Flexible => Some(&mut self.flexible),
            Usage::Pooled(_) => Some(&mut self.pooled),
            _ => None,
        }
    }

    pub fn at(&self, address: GuestAddr) -> Option<&Region> {
        self.regions.range(..=address).next_back().map(|(_, region)| region).filter(|region| region.end > address)
    }

    /// The regions that end above `address`, in order.
    pub fn from(&self, address: GuestAddr) -> impl Iterator<Item = &Region> {
        let first = self.at(address).map_or(address, |region| region.start);
        self.regions.range(first..).map(|(_, region)| region)
    }

    /// The parts of regions that lie in `range`, in order.
    pub fn within(&self, range: Range<GuestAddr>) -> impl Iterator<Item = Region> {
        let end = if range.is_empty() { GuestAddr::NULL } else { range.end };
        self.from(range.start).take_while(move |region| region.start < end).map(move |region| region.clipped(&range))
    }

    /// The parts of regions that show some of `range`.
    pub fn showing(&self, range: Range<BackingAddr>) -> impl Iterator<Item = Region> {
        self.aliases.showing(range).filter_map(|part| Some(self.at(part.start)?.clipped(&part)))
    }

    /// Chooses an address for `size` bytes.
    pub fn place(&self, place: Place, size: u64, align: u64) -> KernelResult<GuestAddr> {
        let search = |window: Range<GuestAddr>, from: GuestAddr| {
            self.gaps.first_fit(&numbers(&(window.start.max(from)..window.end)), size, align).map(GuestAddr)
        };
        let for_title = |from| search(windows::LOW, from).or_else(|| search(windows::USER, from));
        let found = match place {
            Place::Anywhere => for_title(windows::DEFAULT_SEARCH),
            Place::Near(hint) => for_title(hint).or_else(|| for_title(windows::DEFAULT_SEARCH)),
            Place::Library => search(windows::SYSTEM, windows::SYSTEM.start),
            Place::System => search(windows::SYSTEM, windows::SYSTEM_OBJECTS),
            Place::Replace(start) | Place::Exactly(start) => {
                if !start.is_aligned(align) || !windows::ALL.iter().any(|window| windows::holds(window, start, size)) {
                    return Err(Errno::EINVAL);
                }
                let taken = || self.within(start..start + size).any(|region| region.usage.is_committed());
                (matches!(place, Place::Replace(_)) || !taken()).then_some(start)
            }
        };
        found.ok_or(Errno::ENOMEM)
    }

    /// Adds a region over a gap, joining it to other parts of its mapping.
    pub fn insert(&mut self, mut region: Region) {
        self.gaps.remove(region.start.0..region.end.0);
        if let Some(&below) = self.at(region.start - 1).filter(|below| below.continues_into(&region)) {
            self.unlink(&below);
            region = Region { end: region.end, ..below };
        }
        if let Some(&above) = self.at(region.end).filter(|above| region.continues_into(above)) {
            self.unlink(&above);
            region.end = above.end;
        }
        self.link(region);
    }

    /// Makes `range` a gap, and returns what was there.
    pub fn remove(&mut self, range: &Range<GuestAddr>) -> Vec<Region> {
        let parts: Vec<Region> = self.within(range.clone()).collect();
        for part in &parts {
            let Some(&whole) = self.at(part.start) else { continue };
            self.unlink(&whole);
            for rest in [whole.start..part.start, part.end..whole.end] {
                if !rest.is_empty() {
                    self.link(whole.clipped(&rest));
                }
            }
            self.gaps.insert(part.start.0..part.end.0);
        }
        parts
    }

    fn link(&mut self, region: Region) {
        if let Some(bytes) = self.counter(region.usage) {
            *bytes += region.size();
        }
        self.aliases.insert(&region);
        self.regions.insert(region.start, region);
    }

    fn unlink(&mut self, region: &Region) {
        if let Some(bytes) = self.counter(region.usage) {
            *bytes -= region.size();
        }
        self.aliases.remove(region);
        self.regions.remove(&region.start);
    }
}
