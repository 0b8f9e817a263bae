//! The command processor's own writes, which later packets see at once and the CPU only when their turn has come.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use setebos_gpu::Task;
use setebos_memory::{AddressSpace, BackingAddr};
use smallvec::SmallVec;

use super::Span;
use crate::range_map::{RangeSet, intersection};

type Write = (Span, SmallVec<[u8; 16]>);

pub(super) struct PendingWrites {
    space: &'static AddressSpace,
    queue: Arc<Mutex<VecDeque<Write>>>,
    /// At least the ranges in the queue, so that most reads need not lock it.
    ranges: RangeSet<BackingAddr>,
}

/// Writes guest memory, unseen by tracking.
pub(super) fn poke(space: &AddressSpace, start: BackingAddr, bytes: &[u8]) {
    // SAFETY: the mirror is always mapped and holds no Rust value, and `backing` checks the range.
    unsafe { space.backing(&(start..start + bytes.len() as u64)).cast::<u8>().copy_from(bytes.as_ptr(), bytes.len()) }
}

#[inline]
fn peek(space: &AddressSpace, start: BackingAddr, bytes: &mut [u8]) {
    // SAFETY: as in `poke`. The guest may write meanwhile, and then any mixture of bytes is what the GPU would see.
    unsafe { space.backing(&(start..start + bytes.len() as u64)).cast::<u8>().copy_to(bytes.as_mut_ptr(), bytes.len()) }
}

impl PendingWrites {
    pub fn new(space: &'static AddressSpace) -> Self {
        Self { space, queue: Arc::default(), ranges: RangeSet::default() }
    }

    /// Queues a write, and returns the task that carries it out. These tasks must run in order.
    pub fn push(&mut self, span: Span, bytes: &[u8]) -> Task {
        self.ranges.insert(span.clone(), ());
        self.queue.lock().push_back((span, bytes.into()));
        let (queue, space) = (Arc::clone(&self.queue), self.space);
        Box::new(move || {
            let mut queue = queue.lock();
            if let Some((span, bytes)) = queue.pop_front() {
                poke(space, span.start, &bytes);
            }
        })
    }

    /// Whether a write to this range may be waiting.
    #[inline]
    pub fn overlaps(&self, span: &Span) -> bool {
        self.ranges.overlaps(span)
    }

    /// Forgets the writes that have been carried out.
    pub fn prune(&mut self) {
        self.ranges.clear();
        self.queue.lock().iter().for_each(|(span, _)| self.ranges.insert(span.clone(), ()));
    }

    /// Reads guest memory as it will be once all the writes are carried out.
    #[inline]
    pub fn read(&self, span: &Span, bytes: &mut [u8]) {
        if !self.overlaps(span) {
            return peek(self.space, span.start, bytes);
        }
        let queue = self.queue.lock();
        peek(self.space, span.start, bytes);
        for (written, data) in queue.iter() {
            let shared = intersection(written, span);
            if !shared.is_empty() {
                let size = (shared.end - shared.start) as usize;
                let from = &data[(shared.start - written.start) as usize..][..size];
                bytes[(shared.start - span.start) as usize..][..size].copy_from_slice(from);
            }
        }
    }
}
