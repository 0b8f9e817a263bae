//! Gives one draw or dispatch its resources.

use std::ops::Range;

use setebos_abi::{GuestAddr, PAGE_SIZE};
use setebos_gpu::descriptor::{ImageDescriptor, SamplerDescriptor};
use setebos_gpu::{Error, Place};
use setebos_shader::{Binder, BufferRequest, DeviceAddress, ImageBinding, ImageUse, Memory, Module};
use zerocopy::IntoBytes;

use super::buffers::SLACK;
use super::hazards::Reads;
use super::images::{ImageId, NULL_IMAGE, Selection};
use super::mirror::peek_part;
use super::{Resources, Span};
use crate::Result;
use crate::range_map::intersection;
use crate::recorder::{Serial, Slice};

/// A range up to this size that is only read is copied for each draw, which is cheaper than tracking it.
const ALWAYS_COPIED: u64 = 256;
/// So is one up to this size, unless the CPU leaves its page alone.
const MAX_COPY: u64 = 2048;
/// To find that out, each page is tracked at one in this many resumes.
const TRIAL_PERIOD: u64 = 64;
/// The most of a range that is made reachable.
const MAX_RANGE: u64 = 1 << 30;
/// How often binding may start over before it is taken not to settle.
const MAX_ATTEMPTS: u32 = 64;

/// What the work that is being bound will touch.
#[derive(Default)]
pub(super) struct Uses {
    /// The batch in which binding began. What was bound is good only in that one.
    serial: Serial,
    attempts: u32,
    /// Whether a view that was bound has been dropped.
    pub is_outdated: bool,
    /// Whether small ranges must stay in place, because the work may write them by another way.
    in_place: bool,
    copies: Vec<Span>,
    /// What it reads in place. Only a dispatch keeps these.
    pub reads: Option<Reads>,
    pub writes: Vec<Span>,
    pub image_writes: Vec<(ImageId, Selection)>,
    /// Sampled images that have been targets.
    pub sampled_targets: Vec<(ImageId, Selection)>,
    /// Written ranges whose backing is in several pieces, and the one place that stands in for each.
    pub scattered: Vec<(GuestAddr, u64, Slice)>,
    pub pointers: Vec<GuestAddr>,
    pub border_colors: GuestAddr,
    pub writes_pages: bool,
    pub uses_tables: bool,
    /// Whether a shader may write the globals: GDS, or its misses.
    pub writes_globals: bool,
    failure: Option<Error>,
}

impl Resources {
    /// Starts to bind. Bind everything, ask [`Self::settled`], and if need be bind it all again.
    #[inline]
    pub fn begin(&mut self, border_colors: GuestAddr) {
        (self.uses.attempts, self.uses.in_place, self.uses.border_colors) = (0, false, border_colors);
        self.uses.reads = None;
        self.restart();
    }

    /// The same, for work that may run [alongside](Self::joins_dispatches) other dispatches.
    pub fn begin_dispatch(&mut self, border_colors: GuestAddr) {
        self.begin(border_colors);
        self.uses.reads = Some(Reads::default());
    }

    #[inline]
    fn restart(&mut self) {
        let uses = &mut self.uses;
        (uses.serial, uses.writes_pages, uses.uses_tables, uses.failure) = (self.recorder.serial(), false, false, None);
        (uses.is_outdated, uses.writes_globals) = (false, false);
        uses.copies.clear();
        uses.writes.clear();
        uses.image_writes.clear();
        uses.sampled_targets.clear();
        uses.scattered.clear();
        uses.pointers.clear();
    }

    /// Whether what has been bound so far is still good.
    pub fn is_in_first_batch(&self) -> bool {
        self.uses.serial == self.recorder.serial()
    }

    /// Prepares what a module reaches without a plan.
    #[inline]
    pub fn bind_tables(&mut self, module: &Module) -> Result<()> {
        self.uses.writes_pages |= module.writes_pages;
        self.uses.writes_globals |= module.uses_gds;
        if module.reads_pages || module.writes_pages || module.looks_up_descriptors {
            self.uses.writes_globals = true;
            self.prepare_tables(module)?;
            // With everything resident, a miss is only a stray pointer, and there is nothing to learn from it.
            self.uses.uses_tables |=
                module.writes_pages || module.looks_up_descriptors || !self.pages.holds_everything();
        }
        Ok(())
    }

    /// Whether what was bound still holds. If so, the work's writes are claimed, and it must be recorded next.
    #[inline]
    pub fn settled(&mut self) -> Result<bool> {
        let uses = &mut self.uses;
        uses.failure.take().map_or(Ok(()), Err)?;
        let written =
            |copy: &Span| uses.writes_pages || uses.writes.iter().any(|it| !intersection(it, copy).is_empty());
        let copied_too_soon = (uses.writes_pages || !uses.writes.is_empty()) && uses.copies.iter().any(written);
        if copied_too_soon || uses.is_outdated || uses.serial != self.recorder.serial() {
            uses.in_place |= copied_too_soon;
            uses.attempts += 1;
            Error::check_limit("the number of attempts to bind resources", uses.attempts.into(), MAX_ATTEMPTS.into())?;
            self.restart();
            return Ok(false);
        }
        for index in 0..self.uses.writes.len() {
            self.writable(&self.uses.writes[index].clone(), false)?;
        }
        for index in 0..self.uses.image_writes.len() {
            let (id, selection) = self.uses.image_writes[index].clone();
            self.claim_image(id, &selection)?;
        }
        Ok(true)
    }

    /// Whether the work may write anything but its targets.
    #[inline]
    pub fn has_stores(&self) -> bool {
        !self.uses.writes.is_empty() || !self.uses.image_writes.is_empty() || self.uses.writes_globals
    }

    /// Finishes what can only follow the work's recording.
    #[inline]
    pub fn end(&mut self) -> Result<()> {
        while let Some((address, size, stand_in)) = self.uses.scattered.pop() {
            self.scatter(Place::Memory(address), stand_in, size)?;
        }
        if self.uses.uses_tables {
            self.check_tables()?;
        }
        if self.recorder.count_work() { self.flush() } else { Ok(()) }
    }

    /// The place of a range that must be mapped, and is only read.
    pub fn readable(&mut self, address: GuestAddr, size: u64) -> Result<Slice> {
        match self.reach(BufferRequest { address, size, written: false })? {
            (slice, reached) if reached == size => Ok(slice),
            _ => Err(Error::Unmapped { address, size }),
        }
    }

    /// The place of a range, and how much of it is there.
    #[inline]
    pub fn reach(&mut self, request: BufferRequest) -> Result<(Slice, u64)> {
        let Some(mut span) = self.translator.start(request.address, request.size.min(MAX_RANGE)) else {
            return Ok((self.pages.zeros(), 0));
        };
        if span.end - span.start < request.size {
            // A range that runs into a hole only claims to be that large, and its first piece is all that it means.
            let pieces = self.translator.mapped(request.address, request.size.min(MAX_RANGE), false);
            if pieces.len() > 1 && pieces.last().is_some_and(|last| last.offset + last.size() == request.size) {
                return self.stand_in(request);
            }
            span = pieces.first().map_or(span, |first| first.span.clone());
        }
        let (size, phase) = (span.end - span.start, request.address.0 % 16);
        let copies = !request.written
            && !self.uses.in_place
            && (size <= ALWAYS_COPIED || size <= MAX_COPY && self.is_restless(&span));
        let is_plain = copies && self.is_plain(&span);
        if is_plain || copies && !self.owners.overlaps(&span) {
            let slice = if is_plain {
                let (slice, room) = self.recorder.allocate(size + SLACK, phase)?;
                peek_part(self.space, span.start, &mut room[..size as usize]);
                slice
            } else {
                self.snapshot(&span, phase)?
            };
            self.uses.copies.push(span);
            return Ok((slice, size));
        }
        let slice = self.refresh(&span)?;
        if request.written {
            self.uses.writes.push(span);
        } else if let Some(reads) = &mut self.uses.reads {
            reads.buffers.push(span);
        }
        Ok((slice, size))
    }

    #[inline]
    fn is_restless(&self, span: &Span) -> bool {
        self.space.is_written(span) && !(self.epoch + span.start.0 / PAGE_SIZE).is_multiple_of(TRIAL_PERIOD)
    }

    #[cold]
    fn stand_in(&mut self, BufferRequest { address, size, written }: BufferRequest) -> Result<(Slice, u64)> {
        let covers = |range: Range<GuestAddr>| range.start <= address && address + size <= range.end;
        if let Some(&(start, _, slice)) = self.uses.scattered.iter().find(|it| covers(it.0..it.0 + it.1)) {
            return Ok((slice.at(address - start), size));
        }
        let slice = self.recorder.temporary(size + 2 * SLACK)?.at(address.0 % 16);
        if self.is_in_first_batch() {
            for piece in self.translator.pieces(address, size)? {
                let from = self.refresh(&piece.span)?;
                if self.is_in_first_batch() {
                    self.recorder.copy(slice.at(piece.offset), from, piece.size());
                }
            }
        }
        self.uses.scattered.extend(written.then_some((address, size, slice)));
        Ok((slice, size))
    }

    /// A plan asks for descriptors that its shader never uses, so only a failure of the device is an error.
    #[inline(always)]
    pub(super) fn tolerate<T>(&mut self, outcome: Result<T>, null: T) -> T {
        outcome.map_err(|error| self.note_failure(error)).unwrap_or(null)
    }

    #[cold]
    fn note_failure(&mut self, error: Error) {
        match error {
            Error::Device(_) => self.uses.failure = Some(error),
            Error::Unsupported(what) => self.warn(what),
            _ => {
                tracing::debug!("a descriptor reads as null: {error}");
                self.warn("an invalid descriptor read as null");
            }
        }
    }
}

impl Memory for Resources {
    #[inline(always)]
    fn read(&mut self, address: GuestAddr, words: &mut [u32]) -> bool {
        self.read_plain(address, words.as_mut_bytes())
            || match self.read_anyhow(address, words.as_mut_bytes()) {
                Err(Error::Unmapped { .. }) => false,
                outcome => self.tolerate(outcome.map(|()| true), false),
            }
    }
}

impl Binder for Resources {
    #[inline]
    fn buffer(&mut self, request: BufferRequest) -> (DeviceAddress, u64) {
        let reached = self.reach(request);
        self.tolerate(reached.map(|(slice, size)| (slice.address, size)), (self.pages.zeros().address, 0))
    }

    #[inline]
    fn expect_image(&mut self, descriptor: &[u32; 8]) {
        Self::expect_image(self, descriptor);
    }

    #[inline]
    fn image(&mut self, descriptor: &[u32; 8], usage: ImageUse) -> ImageBinding {
        let bound = self.bind_image(ImageDescriptor(*descriptor), usage);
        self.tolerate(bound, NULL_IMAGE)
    }

    #[inline]
    fn sampler(&mut self, descriptor: &[u32; 4], compare: bool) -> u32 {
        let bound = self.bind_sampler(SamplerDescriptor(*descriptor), compare);
        self.tolerate(bound, 0)
    }

    fn pointer(&mut self, address: GuestAddr) {
        self.uses.pointers.push(address);
    }
}
