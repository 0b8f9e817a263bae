//! The command processor's own writes, which later packets see at once and the CPU only when their turn has come.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use setebos_gpu::Task;
use setebos_memory::{AddressSpace, BackingAddr};
use smallvec::SmallVec;

use super::Span;
use super::mirror::{peek, poke};
use crate::range_map::{RangeSet, intersection};

type Write = (Span, SmallVec<[u8; 16]>);

pub(super) struct PendingWrites {
    space: &'static AddressSpace,
    queue: Arc<Mutex<VecDeque<Write>>>,
    /// At least the ranges in the queue, so that most reads need not lock it.
    ranges: RangeSet<BackingAddr>,
    /// At least the ranges of writes whose bytes only the GPU knows yet. Each such write holds a clone of `awaited`.
    pub unknown: RangeSet<BackingAddr>,
    awaited: Arc<()>,
}

impl PendingWrites {
    pub fn new(space: &'static AddressSpace) -> Self {
        Self {
            space,
            queue: Arc::default(),
            ranges: RangeSet::default(),
            unknown: RangeSet::default(),
            awaited: Arc::default(),
        }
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

    /// Notes that a task will write some ranges. It must drop the token once it has.
    pub fn expect(&mut self, spans: &[Span]) -> Arc<()> {
        spans.iter().for_each(|span| self.unknown.insert(span.clone(), ()));
        Arc::clone(&self.awaited)
    }

    /// Whether a write to this range may be waiting.
    #[inline]
    pub fn overlaps(&self, span: &Span) -> bool {
        self.ranges.overlaps(span) || self.unknown.overlaps(span)
    }

    /// Forgets the writes that have been carried out.
    pub fn prune(&mut self) {
        if Arc::get_mut(&mut self.awaited).is_some() {
            self.unknown.clear();
        }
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
