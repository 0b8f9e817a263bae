//! A job's memory as the CPU leaves it, without running anything.

use std::collections::BTreeMap;

use setebos_abi::GuestAddr;
use zerocopy::IntoBytes;

use super::{MAP_ALIGNMENT, Region, Residency, Step};

const PAGE: usize = MAP_ALIGNMENT as usize;
const MAX_SUBMIT_DWORDS: u32 = 1 << 26;
/// The most regions, or descriptors, of one step.
const MAX_RESIDENT: usize = 1 << 16;

/// Follows a job's maps and CPU writes.
#[derive(Default)]
pub struct MemoryImage {
    /// The end of each map, by its start.
    maps: BTreeMap<GuestAddr, GuestAddr>,
    pages: BTreeMap<GuestAddr, Box<[u8; PAGE]>>,
}

impl MemoryImage {
    /// Follows a step of a job that has been parsed.
    pub fn apply(&mut self, step: &Step) {
        match (step, self.check(step)) {
            (Step::Write { address, data }, Ok(())) => {
                for (page, within, part) in pieces(*address, data.len()) {
                    let page = self.pages.entry(page).or_insert_with(|| Box::new([0; PAGE]));
                    page[within..][..part.len()].copy_from_slice(&data[part]);
                }
            }
            (Step::Unmap(region), Ok(())) => self.pages.extract_if(region.range(), |_, _| true).for_each(drop),
            _ => {}
        }
    }

    /// Dwords of memory, if all are mapped.
    pub fn read(&self, address: GuestAddr, dwords: u32) -> Option<Vec<u32>> {
        let mut words = self.holds(address, u64::from(dwords) * 4).then(|| vec![0_u32; dwords as usize])?;
        for (page, within, part) in pieces(address, dwords as usize * 4) {
            if let Some(page) = self.pages.get(&page) {
                words.as_mut_bytes()[part.clone()].copy_from_slice(&page[within..][..part.len()]);
            }
        }
        Some(words)
    }

    /// Follows maps and unmaps, and says what is wrong with a step.
    pub(super) fn check(&mut self, step: &Step) -> Result<(), &'static str> {
        let require = |good: bool, problem: &'static str| if good { Ok(()) } else { Err(problem) };
        match step {
            &Step::Map(Region { address, size }) => {
                let aligned = address.is_aligned(MAP_ALIGNMENT) && size.is_multiple_of(MAP_ALIGNMENT) && size != 0;
                require(aligned, "a map's address and size must be multiples of 4 KiB")?;
                require(address.spans_guest_space(size), "the map lies outside the guest's address space")?;
                let before = self.maps.range(..address + size).next_back();
                require(before.is_none_or(|(_, &end)| end <= address), "the map overlaps an earlier one")?;
                self.maps.insert(address, address + size);
                Ok(())
            }
            Step::Unmap(region) => {
                require(self.maps.remove(&region.address) == Some(region.range().end), "no such map")
            }
            Step::Write { address, data } => {
                require(self.holds(*address, data.len() as u64), "the write is not mapped")
            }
            Step::Expect(expect) => {
                require(expect.data.len().is_multiple_of(expect.element.size()), "the data is not whole elements")?;
                require(self.holds(expect.address, expect.data.len() as u64), "the expected memory is not mapped")
            }
            Step::Submit { dwords, .. } => require(*dwords <= MAX_SUBMIT_DWORDS, "the submit has more than 2²⁶ dwords"),
            Step::Resident(Residency { regions, descriptors }) => {
                let is_sane = |it: &Region| it.size > 0 && it.address.spans_guest_space(it.size);
                require(regions.iter().all(is_sane), "a resident region is empty, or outside the guest's addresses")?;
                require(regions.len().max(descriptors.len()) <= MAX_RESIDENT, "more than 2¹⁶ things are resident")
            }
            Step::Mark { .. } => Ok(()),
        }
    }

    fn holds(&self, mut address: GuestAddr, size: u64) -> bool {
        let Some(end) = address.checked_add(size) else { return false };
        while address < end {
            match self.maps.range(..=address).next_back() {
                Some((_, &map_end)) if map_end > address => address = map_end,
                _ => return false,
            }
        }
        true
    }
}

/// Splits bytes by page: the page, the offset in it, and which of the bytes lie there.
fn pieces(address: GuestAddr, size: usize) -> impl Iterator<Item = (GuestAddr, usize, std::ops::Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let at = address + done as u64;
        let within = at.0 as usize % PAGE;
        let part = done..size.min(done + PAGE - within);
        done = part.end;
        (!part.is_empty()).then(|| (at.align_down(MAP_ALIGNMENT), within, part))
    })
}
