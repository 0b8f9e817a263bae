//! The command processor's reads, writes, copies and fills.

use setebos_abi::GuestAddr;
use setebos_gpu::{BACK_ENDS, Error, Place, sample_reports};

use super::{Resources, Span};
use crate::Result;
use crate::range_map::intersection;
use crate::recorder::Slice;

/// A transfer up to this size goes through the CPU where it can. Such transfers often move labels, whose pages
/// should not be guarded.
const SMALL_TRANSFER: u64 = 1024;

impl Resources {
    /// Reads the newest bytes.
    #[inline]
    pub fn read(&mut self, address: GuestAddr, bytes: &mut [u8]) -> Result<()> {
        if self.read_plain(address, bytes) { Ok(()) } else { self.read_anyhow(address, bytes) }
    }

    /// Reads if it is as simple as a copy.
    #[inline(always)]
    pub(super) fn read_plain(&mut self, address: GuestAddr, bytes: &mut [u8]) -> bool {
        let size = bytes.len() as u64;
        let span = self.translator.start(address, size).filter(|it| it.end - it.start == size && self.is_plain(it));
        span.map(|span| super::mirror::peek_part(self.space, span.start, bytes)).is_some()
    }

    #[inline(never)]
    pub(super) fn read_anyhow(&mut self, address: GuestAddr, bytes: &mut [u8]) -> Result<()> {
        let size = bytes.len() as u64;
        match self.translator.start(address, size) {
            Some(span) if span.end - span.start == size => self.read_span(&span, bytes),
            _ => self
                .translator
                .pieces(address, size)?
                .iter()
                .try_for_each(|it| self.read_span(&it.span, &mut bytes[it.indices()])),
        }
    }

    #[inline]
    pub(super) fn read_span(&mut self, span: &Span, bytes: &mut [u8]) -> Result<()> {
        if self.owners.overlaps(span) {
            if let Some(value) = self.fills.covering(span) {
                (span.start.0..).zip(bytes).for_each(|(at, byte)| *byte = value.to_le_bytes()[at as usize % 4]);
                return Ok(());
            }
            // What lies near is likely to be read next.
            self.read_back(&super::whole_pages(span))?;
        }
        self.await_reports(span)?;
        self.pending.read(span, bytes);
        Ok(())
    }

    /// Waits for the GPU if a range is still to receive counts of samples. That starts a new batch.
    #[inline]
    pub(super) fn await_reports(&mut self, span: &Span) -> Result<()> {
        if self.pending.unknown.overlaps(span) {
            self.recorder.stats.stalls += 1;
            self.recorder.finish()?;
            self.pending.prune();
        }
        Ok(())
    }

    /// Writes the counts of samples once they are known, without waiting for them.
    pub fn report_samples(&mut self, address: GuestAddr) -> Result<()> {
        let mut spans = Vec::with_capacity(BACK_ENDS);
        for (offset, _) in sample_reports(0) {
            let address = address + offset;
            let span = self.translator.start(address, 8).ok_or(Error::Unmapped { address, size: 8 })?;
            self.owners.remove(&span);
            self.invalidate(&span, None);
            self.suspects.add(&span);
            spans.push(span);
        }
        let (space, token) = (self.space, self.pending.expect(&spans));
        self.recorder.after_samples(move |samples| {
            for (span, (_, report)) in spans.iter().zip(sample_reports(samples)) {
                super::mirror::poke(space, span.start, &report.to_le_bytes()[..(span.end - span.start) as usize]);
            }
            drop(token);
        });
        Ok(())
    }

    /// Whether reading a range would wait for the GPU.
    pub fn gpu_holds(&mut self, address: GuestAddr, size: u64) -> bool {
        self.translator.mapped(address, size, false).iter().any(|piece| self.owners.overlaps(&piece.span))
    }

    pub fn write(&mut self, to: Place, bytes: &[u8]) -> Result<()> {
        let size = bytes.len() as u64;
        let Place::Memory(address) = to else {
            let from = self.recorder.stage(bytes)?;
            return self.scatter(to, from, size);
        };
        for piece in self.translator.pieces(address, size)? {
            self.owners.remove(&piece.span);
            self.invalidate(&piece.span, None);
            self.suspects.add(&piece.span);
            let task = self.pending.push(piece.span.clone(), &bytes[piece.indices()]);
            self.recorder.after(task);
        }
        Ok(())
    }

    pub fn copy(&mut self, to: Place, from: Place, size: u64) -> Result<()> {
        let source = match from {
            Place::Memory(address) => self.translator.pieces(address, size)?,
            Place::Gds(_) => Default::default(),
        };
        if let Place::Memory(address) = from
            && size <= SMALL_TRANSFER
            && !source.iter().any(|piece| self.owners.overlaps(&piece.span))
        {
            let mut bytes = vec![0; size as usize];
            self.read(address, &mut bytes)?;
            return self.write(to, &bytes);
        }
        // Making room in a buffer can move others and start a batch, so all that comes first.
        self.reserve(to, size)?;
        self.reserve(from, size)?;
        source.iter().try_for_each(|piece| self.refresh(&piece.span).map(drop))?;
        if let (Place::Memory(address), [source]) = (to, source.as_slice())
            && let [target] = self.translator.pieces(address, size)?.as_slice()
            && intersection(&source.span, &target.span).is_empty()
        {
            let (from, to) = (self.mirror(&source.span)?, self.writable(&target.span, true)?);
            self.recorder.copy(to, from, size);
            return Ok(());
        }
        // By way of a third place, so that the ranges may overlap.
        let between = self.recorder.temporary(size)?;
        self.gather(between, from, size)?;
        self.scatter(to, between, size)
    }

    pub fn fill(&mut self, to: Place, value: u32, size: u64) -> Result<()> {
        match to {
            Place::Memory(address) if size > SMALL_TRANSFER && address.is_aligned(4) && size.is_multiple_of(4) => {
                self.translator.pieces(address, size)?.iter().try_for_each(|piece| self.fill_span(&piece.span, value))
            }
            _ => {
                self.reserve(to, size)?;
                self.write(to, &value.to_le_bytes().into_iter().cycle().take(size as usize).collect::<Vec<u8>>())
            }
        }
    }

    pub(super) fn fill_span(&mut self, span: &Span, value: u32) -> Result<()> {
        let slice = self.writable(span, true)?;
        self.recorder.fill(slice, value, span.end - span.start);
        self.fills.insert(span.clone(), value);
        Ok(())
    }

    /// Checks that a range is there, and that it has buffers.
    fn reserve(&mut self, place: Place, size: u64) -> Result<()> {
        match place {
            Place::Memory(address) => {
                self.translator.pieces(address, size)?.iter().try_for_each(|it| self.mirror(&it.span).map(drop))
            }
            Place::Gds(offset) => self.gds(offset, size).map(drop),
        }
    }

    fn gds(&self, offset: u32, size: u64) -> Result<Slice> {
        Error::check_limit("the end of a range of GDS", u64::from(offset) + size, Place::GDS_BYTES)?;
        Ok(self.pages.gds().at(offset.into()))
    }

    /// Copies the newest bytes of a range to one place.
    pub(super) fn gather(&mut self, to: Slice, from: Place, size: u64) -> Result<()> {
        match from {
            Place::Gds(offset) => self.gds(offset, size).map(|gds| self.recorder.copy(to, gds, size)),
            Place::Memory(address) => self.translator.pieces(address, size)?.iter().try_for_each(|piece| {
                self.refresh(&piece.span).map(|from| self.recorder.copy(to.at(piece.offset), from, piece.size()))
            }),
        }
    }

    /// The reverse of [`Self::gather`].
    pub(super) fn scatter(&mut self, to: Place, from: Slice, size: u64) -> Result<()> {
        match to {
            Place::Gds(offset) => self.gds(offset, size).map(|gds| self.recorder.copy(gds, from, size)),
            Place::Memory(address) => self.translator.pieces(address, size)?.iter().try_for_each(|piece| {
                self.writable(&piece.span, true).map(|to| self.recorder.copy(to, from.at(piece.offset), piece.size()))
            }),
        }
    }
}
