//! The tables through which shaders follow pointers and pick descriptors that no plan resolves.

use std::collections::BTreeMap;
use std::mem::offset_of;
use std::ops::Range;

use rustc_hash::FxHashMap;
use setebos_abi::GuestAddr;
use setebos_gpu::descriptor::{ImageDescriptor, SamplerDescriptor};
use setebos_memory::Protection;
use setebos_shader::layout::{
    DESCRIPTOR_PROBES, DESCRIPTOR_SLOTS, DescriptorSlot, DescriptorTag, Globals, LEAF_PAGES, MISSES, PAGE_SHIFT,
    PageTableLeaf, ROOT_LEAVES, descriptor_slot,
};
use setebos_shader::{DeviceAddress, Module};
use zerocopy::{FromBytes, IntoBytes};

use super::images::NULL_IMAGE;
use super::{Owner, Resources};
use crate::Result;
use crate::device::{Buffer, Location};
use crate::range_map::{RangeMap, RangeSet, intersection};
use crate::recorder::{Recorder, Slice};

const PAGE: u64 = 1 << PAGE_SHIFT;
const LEAF_BYTES: u64 = PAGE * LEAF_PAGES as u64;
/// If the GPU has no more memory than this, all of it is resident for a shader that follows pointers.
const ALL_RESIDENT: u64 = 256 << 20;
/// Otherwise, this much around each pointer and each miss is.
const NEIGHBOURHOOD: u64 = 16 << 20;
/// The start of the globals, which reports the misses.
const REPORT_BYTES: usize = offset_of!(Globals, gds);

/// A descriptor, and the bits of its [`DescriptorTag`].
type Tagged = ([u32; 8], u32);

pub(super) struct Pages {
    globals: Buffer,
    empty_leaf: Buffer,
    /// By their number in the root.
    leaves: BTreeMap<u64, Buffer>,
    /// What the page table holds: the difference between a device address and the guest's.
    mapped: RangeMap<GuestAddr, u64>,
    /// What shaders are known to reach.
    wanted: RangeSet<GuestAddr>,
    /// The address space's generation, and all that the GPU can reach in it if that is little.
    everything: (u64, Vec<Range<GuestAddr>>),
    /// The descriptors that shaders are known to pick, and the slot and heap index that each has in the table.
    descriptors: FxHashMap<Tagged, Option<(usize, u32)>>,
    occupied: Vec<bool>,
}

impl Pages {
    pub fn new(recorder: &mut Recorder) -> Result<Self> {
        let new = |size: usize| Buffer::new(&recorder.device, size as u64, Location::GpuOnly);
        let (globals, empty_leaf) = (new(size_of::<Globals>())?, new(size_of::<PageTableLeaf>())?);
        let (leaves, mapped, wanted, descriptors, occupied) = Default::default();
        let mut pages = Self {
            globals,
            empty_leaf,
            leaves,
            mapped,
            wanted,
            everything: (u64::MAX, Vec::new()),
            descriptors,
            occupied,
        };
        pages.reset(recorder)?;
        Ok(pages)
    }

    pub fn reset(&mut self, recorder: &mut Recorder) -> Result<()> {
        recorder.fill(Slice::of(&self.globals), 0, self.globals.size);
        recorder.fill(Slice::of(&self.empty_leaf), 0, self.empty_leaf.size);
        let root = [self.empty_leaf.address.0].repeat(ROOT_LEAVES);
        put(recorder, self.field(offset_of!(Globals, root)), root.as_bytes())?;
        recorder.retire(std::mem::take(&mut self.leaves));
        (self.mapped, self.wanted, self.descriptors) = Default::default();
        self.occupied = vec![false; DESCRIPTOR_SLOTS];
        Ok(())
    }

    fn field(&self, offset: usize) -> Slice {
        Slice::of(&self.globals).at(offset as u64)
    }

    pub fn holds_everything(&self) -> bool {
        !self.everything.1.is_empty()
    }

    pub fn zeros(&self) -> Slice {
        self.field(offset_of!(Globals, zeros))
    }

    pub fn gds(&self) -> Slice {
        self.field(offset_of!(Globals, gds))
    }

    /// Sets the entries of whole pages: to their addresses plus `shift`, or to nothing.
    fn map(&mut self, recorder: &mut Recorder, range: Range<GuestAddr>, shift: Option<u64>) -> Result<()> {
        for number in range.start.0 / LEAF_BYTES..range.end.0.div_ceil(LEAF_BYTES) {
            if !self.leaves.contains_key(&number) {
                let leaf = Buffer::new(&recorder.device, size_of::<PageTableLeaf>() as u64, Location::GpuOnly)?;
                recorder.fill(Slice::of(&leaf), 0, leaf.size);
                put(recorder, self.field(offset_of!(Globals, root)).at(number * 8), leaf.address.0.as_bytes())?;
                self.leaves.insert(number, leaf);
            }
            let part = intersection(&(range.start.0..range.end.0), &(number * LEAF_BYTES..(number + 1) * LEAF_BYTES));
            let entry = |page: u64| shift.map_or(0, |shift| page.wrapping_add(shift));
            let entries: Vec<u64> = part.clone().step_by(PAGE as usize).map(entry).collect();
            put(recorder, Slice::of(&self.leaves[&number]).at(part.start % LEAF_BYTES / PAGE * 8), entries.as_bytes())?;
        }
        match shift {
            Some(shift) => self.mapped.insert(range, shift),
            None => self.mapped.remove(&range),
        }
        Ok(())
    }

    pub fn forget(&mut self, recorder: &mut Recorder, range: Range<GuestAddr>) -> Result<()> {
        let mapped: Vec<_> = self.mapped.within(&range).collect();
        mapped.into_iter().try_for_each(|(part, _)| self.map(recorder, part, None))
    }

    pub fn unmap_all(&mut self, recorder: &mut Recorder) -> Result<()> {
        self.forget(recorder, GuestAddr::NULL..GuestAddr::LIMIT)
    }

    fn want_around(&mut self, address: GuestAddr) {
        if address.spans_guest_space(1) {
            let start = GuestAddr(address.0.saturating_sub(NEIGHBOURHOOD / 4)).align_down(NEIGHBOURHOOD / 4);
            self.wanted.insert(start..start + NEIGHBOURHOOD, ());
        }
    }

    /// Enters a descriptor in the table.
    fn enter(&mut self, recorder: &mut Recorder, words: [u32; 8], tag: u32, index: u32) -> Result<()> {
        let known = self.descriptors.get(&(words, tag)).copied().flatten();
        if known.is_some_and(|(_, entered)| entered == index) {
            return Ok(());
        }
        let mut probes = (0..DESCRIPTOR_PROBES).map(|step| (descriptor_slot(&words, tag) + step) % DESCRIPTOR_SLOTS);
        let Some(slot) = known.map(|(slot, _)| slot).or_else(|| probes.find(|&slot| !self.occupied[slot])) else {
            recorder.stats.warn("the table of descriptors is too full");
            return Ok(());
        };
        self.occupied[slot] = true;
        self.descriptors.insert((words, tag), Some((slot, index)));
        let place = self.field(offset_of!(Globals, descriptors) + slot * size_of::<DescriptorSlot>());
        put(recorder, place, [words.as_slice(), &[tag, index]].concat().as_bytes())
    }
}

fn put(recorder: &mut Recorder, to: Slice, bytes: &[u8]) -> Result<()> {
    let from = recorder.stage(bytes)?;
    recorder.copy(to, from, bytes.len() as u64);
    Ok(())
}

fn words_at<T: FromBytes>(bytes: &[u8], offset: usize) -> T {
    T::read_from_prefix(&bytes[offset..]).map_or_else(|_| T::new_zeroed(), |(value, _)| value)
}

impl Resources {
    pub fn globals(&self) -> DeviceAddress {
        self.pages.globals.address
    }

    /// Makes resident what a shader may reach, since it cannot restart after a miss.
    pub(super) fn prepare_tables(&mut self, module: &Module) -> Result<()> {
        if module.reads_pages || module.writes_pages {
            self.prepare_pages()?;
        }
        if module.looks_up_descriptors {
            let known: Vec<_> = self.pages.descriptors.keys().copied().collect();
            for (words, tag) in known {
                let bound = match DescriptorTag::from_bits(tag) {
                    Some(DescriptorTag::Image(usage)) => {
                        self.bind_image(ImageDescriptor(words), usage).map(|it| it.index)
                    }
                    Some(DescriptorTag::Sampler { compare }) => {
                        self.bind_sampler(SamplerDescriptor(words_at(words.as_bytes(), 0)), compare)
                    }
                    None => continue,
                };
                let index = self.tolerate(bound, NULL_IMAGE.index);
                self.pages.enter(&mut self.recorder, words, tag, index)?;
            }
        }
        Ok(())
    }

    fn prepare_pages(&mut self) -> Result<()> {
        let generation = self.space.generation();
        if self.pages.everything.0 != generation {
            let mut regions = self.space.regions(GuestAddr::LOWEST..GuestAddr::LIMIT);
            regions.retain(|it| {
                it.backing.is_some() && it.protection.intersects(Protection::GPU_READ | Protection::GPU_WRITE)
            });
            if regions.iter().map(|region| region.size()).sum::<u64>() > ALL_RESIDENT {
                regions.clear();
            }
            self.pages.everything = (generation, regions.iter().map(|region| region.start..region.end).collect());
        }
        self.uses.pointers.iter().for_each(|&pointer| self.pages.want_around(pointer));
        let mut wanted = self.pages.wanted.clone();
        self.pages.everything.1.iter().for_each(|range| wanted.insert(range.clone(), ()));
        for (range, ()) in wanted.iter() {
            for piece in self.translator.mapped(range.start, range.end - range.start, true) {
                let start = range.start + piece.offset;
                let shift = self.refresh(&piece.span)?.address.0.wrapping_sub(start.0);
                if self.pages.mapped.covering(&(start..start + piece.size())) != Some(shift) {
                    self.pages.map(&mut self.recorder, start..start + piece.size(), Some(shift))?;
                }
            }
        }
        Ok(())
    }

    /// Learns what a shader wrote through the page table, and what it missed. This waits for the GPU.
    pub(super) fn collect_tables(&mut self) -> Result<()> {
        const DIRTY_BYTES: u64 = LEAF_PAGES as u64 / 8;
        let dirty_bits = |leaf: &Buffer| Slice::of(leaf).at(offset_of!(PageTableLeaf, dirty) as u64);
        let leaves: Vec<(u64, Slice)> =
            self.pages.leaves.iter().map(|(&number, leaf)| (number, dirty_bits(leaf))).collect();
        let mut pieces = vec![(self.pages.field(0), REPORT_BYTES as u64)];
        pieces.extend(leaves.iter().map(|&(_, bits)| (bits, DIRTY_BYTES)));
        let download = self.recorder.download(&pieces)?;
        let (report, bitmaps) = download.bytes().split_at(REPORT_BYTES);

        let mut written = RangeSet::default();
        for (&(number, bits), bitmap) in leaves.iter().zip(bitmaps.chunks(DIRTY_BYTES as usize)) {
            if bitmap.iter().any(|&byte| byte != 0) {
                self.recorder.fill(bits, 0, DIRTY_BYTES);
                for page in (0..LEAF_PAGES).filter(|page| bitmap[page / 8] >> (page % 8) & 1 != 0) {
                    let start = GuestAddr(number * LEAF_BYTES + page as u64 * PAGE);
                    written.insert(start..start + PAGE, ());
                }
            }
        }
        for (range, ()) in written.iter() {
            for piece in self.translator.mapped(range.start, range.end - range.start, true) {
                self.guard(&piece.span)?;
                // An image that the same work wrote keeps its part of a page.
                let images: Vec<_> = self.owners.within(&piece.span).filter(|it| it.1 != Owner::Buffer).collect();
                let mut rest = RangeSet::default();
                rest.insert(piece.span, ());
                images.iter().for_each(|(part, _)| rest.remove(part));
                rest.iter().for_each(|(part, ())| self.claim(&part, Owner::Buffer));
            }
        }
        self.repair_misses(report);
        Ok(())
    }

    fn repair_misses(&mut self, report: &[u8]) {
        let [pages, descriptors] =
            words_at::<[u32; 2]>(report, offset_of!(Globals, page_misses)).map(|it| MISSES.min(it as usize));
        for miss in 0..pages {
            self.pages.want_around(GuestAddr(words_at(report, offset_of!(Globals, missed_pages) + 8 * miss)));
        }
        for miss in 0..descriptors {
            let slot = offset_of!(Globals, missed_descriptors) + size_of::<DescriptorSlot>() * miss;
            let key = (words_at(report, slot), words_at(report, slot + offset_of!(DescriptorSlot, tag)));
            self.pages.descriptors.entry(key).or_default();
        }
        if pages > 0 {
            self.warn("a shader followed a pointer to memory that was not resident");
        }
        if descriptors > 0 {
            self.warn("a shader picked a descriptor that was not resident");
        }
        if pages + descriptors > 0 {
            self.recorder.fill(self.pages.field(0), 0, 8);
        }
    }
}
