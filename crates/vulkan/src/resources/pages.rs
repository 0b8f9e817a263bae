//! The tables through which shaders follow pointers and pick descriptors that no plan resolves.

use std::collections::BTreeMap;
use std::mem::offset_of;
use std::ops::Range;

use rustc_hash::FxHashMap;
use setebos_abi::GuestAddr;
use setebos_gpu::descriptor::{ImageDescriptor, SamplerDescriptor};
use setebos_gpu::job::{Region, Residency};
use setebos_memory::Protection;
use setebos_shader::layout::{
    DESCRIPTOR_PROBES, DESCRIPTOR_SLOTS, DescriptorSlot, DescriptorTag, Globals, LEAF_PAGES, MISSES, PAGE_SHIFT,
    PageTableLeaf, ROOT_LEAVES, descriptor_slot,
};
use setebos_shader::{DeviceAddress, Module};
use zerocopy::{FromBytes, IntoBytes};

use super::images::{ImageId, NULL_IMAGE, Selection};
use super::{Owner, Resources};
use crate::Result;
use crate::device::{Buffer, Location};
use crate::range_map::{RangeMap, RangeSet, intersection};
use crate::recorder::{Recorder, Serial, SharedWords, Slice};

const PAGE: u64 = 1 << PAGE_SHIFT;
const LEAF_BYTES: u64 = PAGE * LEAF_PAGES as u64;
/// If the GPU has no more memory than this, all of it is resident for a shader that follows pointers.
const ALL_RESIDENT: u64 = 256 << 20;
/// Otherwise, this much around each pointer and each miss is.
const NEIGHBOURHOOD: u64 = 16 << 20;
/// The start of the globals, which reports the misses.
const REPORT_BYTES: usize = offset_of!(Globals, gds);

/// After this many shaders in a row have missed nothing, misses are not waited for.
const CALM: u32 = 8;

/// The version of the resources and the batch for which a table is ready.
type Readiness = Option<((u64, u64), Serial)>;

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
    pages_ready: Readiness,
    descriptors_ready: Readiness,
    /// Those descriptors that are stored to, and the targets among them all.
    written: Vec<Tagged>,
    targets: Vec<(ImageId, Selection)>,
    /// How many shaders in a row are known to have missed nothing.
    calm: u32,
    /// Whether the batch has shaders whose misses nobody has looked at, and where it leaves its two counts of them.
    unchecked: bool,
    late_misses: SharedWords,
}

impl Pages {
    pub fn new(recorder: &mut Recorder) -> Result<Self> {
        let new = |size: usize| Buffer::new(&recorder.device, size as u64, Location::GpuOnly);
        let (globals, empty_leaf) = (new(size_of::<Globals>())?, new(size_of::<PageTableLeaf>())?);
        let (leaves, mapped, wanted, descriptors, occupied, written, targets) = Default::default();
        let mut pages = Self {
            globals,
            empty_leaf,
            leaves,
            mapped,
            wanted,
            everything: (u64::MAX, Vec::new()),
            descriptors,
            occupied,
            pages_ready: None,
            descriptors_ready: None,
            written,
            targets,
            calm: 0,
            unchecked: false,
            late_misses: SharedWords::new(&recorder.device, 2)?,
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
        (self.mapped, self.wanted, self.descriptors, self.pages_ready, self.descriptors_ready, self.calm) =
            Default::default();
        self.occupied = vec![false; DESCRIPTOR_SLOTS];
        Ok(())
    }

    fn field(&self, offset: usize) -> Slice {
        Slice::of(&self.globals).at(offset as u64)
    }

    pub fn holds_everything(&self) -> bool {
        !self.everything.1.is_empty()
    }

    /// What shaders are known to reach.
    pub fn residency(&self) -> Residency {
        let ranges = self.wanted.iter().map(|(range, ())| intersection(&range, &(GuestAddr::LOWEST..GuestAddr::LIMIT)));
        let regions = ranges.map(|range| Region { address: range.start, size: range.end - range.start });
        let mut descriptors: Vec<_> = self.descriptors.keys().copied().collect();
        descriptors.sort_unstable();
        Residency { regions: regions.collect(), descriptors }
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
        self.pages_ready = None;
        mapped.into_iter().try_for_each(|(part, _)| self.map(recorder, part, None))
    }

    pub fn unmap_all(&mut self, recorder: &mut Recorder) -> Result<()> {
        self.forget(recorder, GuestAddr::NULL..GuestAddr::LIMIT)
    }

    fn want_around(&mut self, address: GuestAddr) {
        if address.spans_guest_space(1) {
            let start = GuestAddr(address.0.saturating_sub(NEIGHBOURHOOD / 4)).align_down(NEIGHBOURHOOD / 4);
            if !self.wanted.covers(&(start..start + NEIGHBOURHOOD)) {
                self.wanted.insert(start..start + NEIGHBOURHOOD, ());
                self.pages_ready = None;
            }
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

    /// Learns what [`Pages::residency`] said in another run.
    pub fn make_resident(&mut self, Residency { regions, descriptors }: &Residency) {
        for Range { start, end } in regions.iter().map(|region| region.range()) {
            self.pages.wanted.insert(start.align_down(PAGE)..end.align_up(PAGE), ());
        }
        descriptors.iter().for_each(|&tagged| _ = self.pages.descriptors.entry(tagged).or_default());
        (self.pages.pages_ready, self.pages.descriptors_ready) = (None, None);
    }

    /// Makes resident what a shader may reach, since it cannot restart after a miss.
    pub(super) fn prepare_tables(&mut self, module: &Module) -> Result<()> {
        if module.reads_pages || module.writes_pages {
            self.prepare_pages()?;
        }
        if module.looks_up_descriptors {
            self.prepare_descriptors()?;
        }
        Ok(())
    }

    fn readiness(&self) -> Readiness {
        Some((self.version(), self.recorder.serial()))
    }

    fn prepare_descriptors(&mut self) -> Result<()> {
        let (now, earlier_targets) = (self.readiness(), self.uses.sampled_targets.len());
        let is_ready = self.pages.descriptors_ready == now;
        let due = if is_ready { self.pages.written.clone() } else { self.pages.descriptors.keys().copied().collect() };
        for &(words, tag) in &due {
            let bound = match DescriptorTag::from_bits(tag) {
                Some(DescriptorTag::Image(usage)) => self.bind_image(ImageDescriptor(words), usage).map(|it| it.index),
                Some(DescriptorTag::Sampler { compare }) => {
                    self.bind_sampler(SamplerDescriptor(words_at(words.as_bytes(), 0)), compare)
                }
                None => continue,
            };
            let index = self.tolerate(bound, NULL_IMAGE.index);
            self.pages.enter(&mut self.recorder, words, tag, index)?;
        }
        if is_ready {
            self.uses.sampled_targets.extend_from_slice(&self.pages.targets);
        } else {
            let is_written = |it: &Tagged| matches!(DescriptorTag::from_bits(it.1), Some(DescriptorTag::Image(usage)) if usage.written);
            self.pages.written = due.into_iter().filter(is_written).collect();
            self.pages.targets = self.uses.sampled_targets[earlier_targets..].to_vec();
            self.pages.descriptors_ready = now;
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
            self.pages.pages_ready = None;
            self.pages.everything = (generation, regions.iter().map(|region| region.start..region.end).collect());
        }
        self.uses.pointers.iter().for_each(|&pointer| self.pages.want_around(pointer));
        let now = self.readiness();
        if self.pages.pages_ready == now {
            return Ok(());
        }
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
        self.pages.pages_ready = now;
        Ok(())
    }

    /// Has the next shaders waited for, so that what one misses is there for those after it.
    pub fn expect_misses(&mut self) {
        self.pages.calm = 0;
    }

    /// Follows a shader that has used the tables.
    pub(super) fn check_tables(&mut self) -> Result<()> {
        let waits = self.uses.writes_pages || self.pages.calm < CALM;
        self.pages.unchecked = !waits;
        if waits { self.collect_tables() } else { Ok(()) }
    }

    /// Has the batch say, when it ends, whether anything was missed.
    pub(super) fn report_misses(&mut self) {
        if std::mem::take(&mut self.pages.unchecked) {
            self.recorder.copy(self.pages.late_misses.slice(), self.pages.field(0), 8);
        }
    }

    /// Looks at what earlier batches have said.
    pub(super) fn heed_misses(&mut self) {
        if (0..2).any(|index| self.pages.late_misses.get(index) != 0) {
            (0..2).for_each(|index| self.pages.late_misses.clear(index));
            self.warn("a shader missed memory or a descriptor, and that was noticed a frame late");
            self.expect_misses();
        }
    }

    /// Learns what a shader wrote through the page table, and what it missed. This waits for the GPU.
    fn collect_tables(&mut self) -> Result<()> {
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
            self.pages.descriptors_ready = None;
        }
        if pages > 0 {
            self.warn("a shader followed a pointer to memory that was not resident");
        }
        if descriptors > 0 {
            self.warn("a shader picked a descriptor that was not resident");
        }
        self.pages.calm = self.pages.calm.saturating_add(1);
        if pages + descriptors > 0 {
            self.expect_misses();
            self.recorder.fill(self.pages.field(0), 0, 8);
        }
    }
}
