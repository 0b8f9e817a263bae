//! Buffers that mirror stretches of the backing.

use std::collections::BTreeMap;

use setebos_memory::BackingAddr;

use super::{Owner, Resources, Span};
use crate::Result;
use crate::device::{Buffer, Location};
use crate::range_map::RangeSet;
use crate::recorder::{Serial, Slice};

/// What a buffer's start and size are multiples of.
const GRANULE: u64 = 1 << 20;
/// The most that a buffer grows by beyond what is asked, so that a run of neighbours does not move it every time.
const MAX_HEADROOM: u64 = 64 << 20;
/// Shaders may read this far past a range.
pub(super) const SLACK: u64 = 16;

const RECENT: usize = 1024;

/// Ranges that were found fresh: at which count of changes, in which batch, and where.
struct Recent(Vec<(Span, (u64, Serial), Slice)>);

impl Default for Recent {
    fn default() -> Self {
        Self(vec![Default::default(); RECENT])
    }
}

struct Mirror {
    buffer: Buffer,
    span: Span,
    used: Serial,
}

#[derive(Default)]
pub(super) struct Buffers {
    /// By their starts. They never overlap.
    mirrors: BTreeMap<BackingAddr, Mirror>,
    /// Where the buffers hold the newest bytes.
    pub fresh: RangeSet<BackingAddr>,
    /// Where they hold bytes that were the newest when an image took over. An image keeps no padding, so it needs them.
    pub seeded: RangeSet<BackingAddr>,
    /// What the prologue of a batch writes.
    early: (Serial, RangeSet<BackingAddr>),
    recent: Recent,
    pub bytes: u64,
}

impl Buffers {
    pub fn oldest(&self) -> Option<(Serial, Span)> {
        self.mirrors.values().min_by_key(|mirror| mirror.used).map(|mirror| (mirror.used, mirror.span.clone()))
    }

    /// Widens a range to whole granules, and to every buffer that it overlaps.
    fn hull(&self, span: &Span) -> Span {
        let span = BackingAddr(span.start.0 / GRANULE * GRANULE)..BackingAddr(span.end.0.next_multiple_of(GRANULE));
        let overlapping = self.mirrors.range(..span.end).rev().take_while(|(_, it)| it.span.end > span.start);
        overlapping.fold(span.clone(), |all, (_, it)| all.start.min(it.span.start)..all.end.max(it.span.end))
    }
}

impl Resources {
    /// The place of a range in a buffer, whatever that holds. Making room may move other ranges, and then starts a
    /// new batch.
    #[inline]
    pub(super) fn mirror(&mut self, span: &Span) -> Result<Slice> {
        match self.buffers.mirrors.range_mut(..=span.start).next_back() {
            Some((&start, mirror)) if mirror.span.end >= span.end => {
                mirror.used = self.recorder.serial();
                Ok(Slice::of(&mirror.buffer).at(span.start - start))
            }
            _ => self.add_mirror(span),
        }
    }

    #[cold]
    fn add_mirror(&mut self, wanted: &Span) -> Result<Slice> {
        let mut span = self.buffers.hull(wanted);
        if span.start.0 + GRANULE <= wanted.start.0 {
            let headroom = ((span.end - span.start) / 2).min(MAX_HEADROOM);
            span = self.buffers.hull(&(span.start..span.end.max(wanted.end + headroom)));
        }
        let buffer = Buffer::new(&self.recorder.device, span.end - span.start + SLACK, Location::GpuOnly)?;
        let absorbed: Vec<BackingAddr> = self.buffers.mirrors.range(span.clone()).map(|(&start, _)| start).collect();
        for old in absorbed.iter().filter_map(|start| self.buffers.mirrors.remove(start)) {
            self.recorder.copy(
                Slice::of(&buffer).at(old.span.start - span.start),
                Slice::of(&old.buffer),
                old.span.end - old.span.start,
            );
            self.buffers.bytes -= old.buffer.size;
            self.recorder.retire(old.buffer);
        }
        let slice = Slice::of(&buffer).at(wanted.start - span.start);
        self.buffers.bytes += buffer.size;
        self.buffers.mirrors.insert(span.start, Mirror { buffer, span, used: self.recorder.serial() });
        if !absorbed.is_empty() {
            // An upload in this batch's prologue would be overwritten by those copies.
            self.recorder.flush()?;
        }
        Ok(slice)
    }

    /// Drops the buffer that starts here. It must own nothing.
    pub(super) fn drop_buffer(&mut self, start: BackingAddr) -> Result<()> {
        let Some(Mirror { buffer, span, .. }) = self.buffers.mirrors.remove(&start) else { return Ok(()) };
        self.changes += 1;
        self.buffers.fresh.remove(&span);
        self.buffers.seeded.remove(&span);
        self.buffers.bytes -= buffer.size;
        self.recorder.retire(buffer);
        self.pages.unmap_all(&mut self.recorder)
    }

    /// The place of a range in a buffer, with the newest bytes in it.
    #[inline]
    pub(super) fn refresh(&mut self, span: &Span) -> Result<Slice> {
        self.take_cpu_writes(span);
        let (now, index) = (
            (self.changes, self.recorder.serial()),
            (span.start.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize % RECENT,
        );
        match &self.buffers.recent.0[index] {
            (known, then, slice) if (known, then) == (span, &now) => Ok(*slice),
            _ => {
                let slice = self.bring_up_to_date(span)?;
                self.buffers.recent.0[index] = (span.clone(), now, slice);
                Ok(slice)
            }
        }
    }

    fn bring_up_to_date(&mut self, span: &Span) -> Result<Slice> {
        let slice = self.mirror(span)?;
        if self.buffers.fresh.covers(span) {
            return Ok(slice);
        }
        for gap in self.buffers.fresh.gaps(span) {
            let owned: Vec<_> = self.owners.within(&gap).collect();
            self.owners.gaps(&gap).iter().try_for_each(|part| self.upload(part))?;
            for (part, owner) in owned {
                if let Owner::Image(id) = owner {
                    self.buffers.seeded.gaps(&part).iter().try_for_each(|padding| self.upload(padding))?;
                    self.store_image(id, &part, slice.at(part.start - span.start))?;
                    self.owners.insert(part, Owner::Buffer);
                    self.changes += 1;
                }
            }
            self.buffers.fresh.insert(gap, ());
        }
        Ok(slice)
    }

    /// Copies guest memory to its buffer.
    fn upload(&mut self, span: &Span) -> Result<()> {
        let (to, size) = (self.mirror(span)?, span.end - span.start);
        let from = self.snapshot(span, 0)?;
        self.recorder.stats.bytes_uploaded += size;
        let (serial, early) = &mut self.buffers.early;
        if std::mem::replace(serial, self.recorder.serial()) != *serial {
            early.clear();
        }
        // The CPU may not change what unfinished work reads, so its bytes can go first. The stream's own cannot.
        if self.pending.overlaps(span) || early.overlaps(span) || self.buffers.seeded.overlaps(span) {
            self.recorder.copy(to, from, size);
        } else {
            self.recorder.copy_early(to, from, size);
        }
        early.insert(span.clone(), ());
        self.buffers.seeded.insert(span.clone(), ());
        Ok(())
    }

    /// A copy of guest memory for this batch, at an address that is `phase` more than a multiple of 16.
    #[inline]
    pub(super) fn snapshot(&mut self, span: &Span, phase: u64) -> Result<Slice> {
        self.await_reports(span)?;
        let size = span.end - span.start;
        let (slice, room) = self.recorder.allocate(size + SLACK, phase)?;
        self.pending.read(span, &mut room[..size as usize]);
        Ok(slice)
    }

    /// The place of a range that is about to be written, in part or, if `whole`, altogether.
    pub(super) fn writable(&mut self, span: &Span, whole: bool) -> Result<Slice> {
        if self.owners.covering(span) != Some(Owner::Buffer) {
            // In this order, no write of the CPU can fall between the upload and the guard.
            self.guard(span)?;
            self.take_cpu_writes_now(span);
        }
        let slice = if whole { self.mirror(span) } else { self.refresh(span) }?;
        self.buffers.fresh.insert(span.clone(), ());
        self.buffers.seeded.insert(span.clone(), ());
        self.claim(span, Owner::Buffer);
        Ok(slice)
    }
}
