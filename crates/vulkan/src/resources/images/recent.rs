//! The textures that draws have bound, laid out so that binding one again reads as few lines of the cache as it can.
//!
//! A scene binds thousands, each once or twice a frame, so every line is a miss. An entry is one line, whose place
//! follows from the descriptor alone and so can be fetched ahead. All that may change is in a small array of stamps.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use setebos_memory::{AddressSpace, BackingAddr};
use setebos_shader::{ImageBinding, ImageUse};

use super::Span;
use crate::recorder::Serial;

/// Each set has two entries.
const SETS: usize = 1 << 13;

/// An image's place among the stamps.
#[derive(Clone, Copy)]
pub(super) struct StampId(u32);

struct Stamp {
    /// Changes whenever the image's entries stop holding, and so also when another image takes the place.
    version: u32,
    /// When the CPU was last found not to have written it. Wrapping takes months of submits.
    epoch: u32,
    used: Serial,
    /// From the first byte of its backing to the last.
    hull: Span,
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Entry {
    descriptor: [u32; 8],
    usage: ImageUse,
    binding: ImageBinding,
    stamp: StampId,
    version: u32,
}

const _: () = assert!(size_of::<Option<Entry>>() == 64);

pub(super) struct Recent {
    sets: Box<[[Option<Entry>; 2]]>,
    stamps: Vec<Stamp>,
    vacant: Vec<StampId>,
}

impl Default for Recent {
    fn default() -> Self {
        Self { sets: vec![[None; 2]; SETS].into(), stamps: Vec::new(), vacant: Vec::new() }
    }
}

/// The first dwords hold the address, and the fourth the levels.
#[inline]
fn set_of(descriptor: &[u32; 8]) -> usize {
    FxBuildHasher.hash_one((descriptor[0], descriptor[1], descriptor[3], descriptor[4])) as usize % SETS
}

impl Recent {
    pub fn add_image(&mut self, hull: Span) -> StampId {
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.stamps.push(Stamp { version: 0, epoch: 0, used: Serial(0), hull: BackingAddr(0)..BackingAddr(0) });
            StampId(self.stamps.len() as u32 - 1)
        });
        self.stamps[id.0 as usize].hull = hull;
        id
    }

    pub fn remove_image(&mut self, id: StampId) {
        self.outdate(id);
        self.vacant.push(id);
    }

    pub fn outdate(&mut self, id: StampId) {
        let version = &mut self.stamps[id.0 as usize].version;
        *version = version.wrapping_add(1);
    }

    pub fn clear(&mut self) {
        self.stamps.iter_mut().for_each(|stamp| stamp.version = stamp.version.wrapping_add(1));
    }

    /// The last batch that bound the image from here.
    pub fn used(&self, id: StampId) -> Serial {
        self.stamps[id.0 as usize].used
    }

    /// Remembers a binding of an image that is up to date.
    pub fn insert(&mut self, descriptor: [u32; 8], usage: ImageUse, binding: ImageBinding, stamp: StampId) {
        let (set, version) = (&mut self.sets[set_of(&descriptor)], |id: StampId| self.stamps[id.0 as usize].version);
        if set[0].is_some_and(|first| first.version == version(first.stamp)) {
            set[1] = set[0];
        }
        set[0] = Some(Entry { descriptor, usage, binding, stamp, version: version(stamp) });
    }

    #[inline]
    pub fn fetch_ahead(&self, descriptor: &[u32; 8]) {
        prefetch_index::prefetch_index(&self.sets, set_of(descriptor));
    }

    /// The binding, if it still holds at this count of resumes. It is then used in `batch`.
    #[inline]
    pub fn find(
        &mut self,
        space: &AddressSpace,
        descriptor: &[u32; 8],
        usage: ImageUse,
        epoch: u64,
        batch: Serial,
    ) -> Option<ImageBinding> {
        let entry = self.sets[set_of(descriptor)]
            .iter()
            .flatten()
            .find(|it| it.descriptor == *descriptor && it.usage == usage)?;
        let stamp = &mut self.stamps[entry.stamp.0 as usize];
        let holds = stamp.version == entry.version && (stamp.epoch == epoch as u32 || !space.is_written(&stamp.hull));
        holds.then(|| {
            (stamp.epoch, stamp.used) = (epoch as u32, batch);
            entry.binding
        })
    }
}
