//! Finds the dispatches that need no barrier between them: by byte for buffers, and by level and layer for images.

use setebos_memory::BackingAddr;
use setebos_shader::Module;
use smallvec::SmallVec;

use super::images::{ImageId, Selection};
use super::{Resources, Span};
use crate::range_map::RangeSet;

/// Past this many images, a barrier is cheaper than comparing them.
const MAX_IMAGES: usize = 64;

/// What one dispatch reads.
#[derive(Default)]
pub(super) struct Reads {
    pub buffers: SmallVec<[Span; 8]>,
    pub images: SmallVec<[(ImageId, Selection); 8]>,
}

#[derive(Default)]
struct Footprint {
    buffers: RangeSet<BackingAddr>,
    images: Vec<(ImageId, Selection)>,
}

impl Footprint {
    fn meets(&self, buffers: &[Span], images: &[(ImageId, Selection)]) -> bool {
        let has = |(id, selection): &(ImageId, Selection)| {
            self.images.iter().any(|it| it.0 == *id && it.1.overlaps(selection))
        };
        buffers.iter().any(|span| self.buffers.overlaps(span)) || images.iter().any(has)
    }

    fn add(&mut self, buffers: &[Span], images: &[(ImageId, Selection)]) {
        buffers.iter().for_each(|span| self.buffers.insert(span.clone(), ()));
        for image in images {
            if !self.images.contains(image) {
                self.images.push(image.clone());
            }
        }
    }
}

/// What the dispatches since the last barrier touch. Two copies of the same bytes never meet here, since moving bytes
/// between them takes a barrier.
#[derive(Default)]
pub(super) struct Running {
    read: Footprint,
    written: Footprint,
    /// Whether one of them reaches what no plan names.
    unknown: bool,
    /// Whether the stream has asked for order since the first of them.
    ordered: bool,
}

impl Resources {
    /// Until the stream asks for this, dispatches may store to one image together, as they do on the console.
    pub fn order_dispatches(&mut self) {
        self.running.ordered = true;
    }

    /// Whether the dispatch that has settled is independent of those since the last barrier. It is counted among them.
    pub fn joins_dispatches(&mut self, module: &Module) -> bool {
        let (uses, running) = (&self.uses, &mut self.running);
        let unknown = module.uses_gds
            || module.reads_pages
            || module.writes_pages
            || module.looks_up_descriptors
            || module.lds_bytes_per_group > 0
            || !uses.scattered.is_empty();
        let Some(reads) = &uses.reads else { return false };
        let depends = unknown
            || running.unknown
            || running.read.images.len() + running.written.images.len() >= MAX_IMAGES
            || running.written.meets(&reads.buffers, &reads.images)
            || running.read.meets(&uses.writes, &uses.image_writes)
            || running.written.meets(&uses.writes, if running.ordered { &uses.image_writes } else { &[] });
        let independent = self.recorder.has_only_dispatches() && !depends;
        if !independent {
            *running = Running { unknown, ..Running::default() };
        }
        running.read.add(&reads.buffers, &reads.images);
        running.written.add(&uses.writes, &uses.image_writes);
        independent
    }
}
