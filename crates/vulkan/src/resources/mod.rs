//! The copies of guest memory, and the owner map that says which is the newest.
//!
//! All of it works on the backing, so aliases agree. A byte's newest value is in guest memory unless the owner map
//! names a buffer or an image. Bytes travel between guest memory and buffers, and between buffers and images:
//!
//! ```text
//! guest memory  --upload-->  buffer  --load (detile)-->  image
//! guest memory <--release--  buffer  <--store (tile)--   image
//! ```
//!
//! Whoever writes *claims* the bytes, which marks every other copy stale. The CPU's writes are found by page tracking.
//! Pages that hold the GPU's bytes are guarded, so that the CPU's first touch releases them.

mod ahead;
mod binder;
mod buffers;
mod hazards;
pub(crate) mod images;
mod mirror;
mod pages;
mod pending;
mod samplers;
mod streamed;
mod suspects;
mod transfers;
mod translate;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use setebos_abi::PAGE_SIZE;
use setebos_gpu::{Error, Place, Snapshot};
use setebos_memory::{AddressSpace, BackingAddr, Region};

use self::ahead::Ahead;
use self::binder::Uses;
use self::buffers::Buffers;
use self::hazards::Running;
use self::images::{ImageId, Images};
use self::pages::Pages;
use self::pending::PendingWrites;
use self::samplers::Samplers;
use self::suspects::Suspects;
use self::translate::Translator;
use crate::device::{Buffer, Device, Location};
use crate::helpers::Helpers;
use crate::range_map::{RangeMap, RangeSet, Ranges, intersection};
use crate::recorder::Recorder;
use crate::{Options, Result, Scale};

/// A range of the backing.
type Span = Range<BackingAddr>;

/// How much of an owned range around a touched page is released with it, since the CPU seldom reads just one.
const RELEASE_AHEAD: u64 = 16 << 20;
/// How many releases are remembered.
const RECENT_RELEASES: usize = 16;

/// Who holds bytes that are newer than guest memory's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Owner {
    Buffer,
    Image(ImageId),
}

pub(crate) struct Resources {
    pub recorder: Recorder,
    pub helpers: Helpers,
    pub space: &'static AddressSpace,
    scale: Scale,
    translator: Translator,
    owners: RangeMap<BackingAddr, Owner>,
    pending: PendingWrites,
    suspects: Suspects,
    /// Ranges that the GPU filled with a dword, which can be read without asking it.
    fills: RangeMap<BackingAddr, u32>,
    /// Pages whose CPU writes have been taken since the last resume. Later ones belong to later work.
    taken: RangeSet<BackingAddr>,
    recent_releases: VecDeque<Span>,
    ahead: Ahead,
    /// Counts resumes.
    epoch: u64,
    /// Counts the times that a copy became stale or an owner changed.
    changes: u64,
    budget: u64,
    buffers: Buffers,
    images: Images,
    samplers: Samplers,
    pages: Pages,
    streamed: Buffer,
    uses: Uses,
    running: Running,
}

fn whole_pages(span: &Span) -> Span {
    BackingAddr(span.start.0 / PAGE_SIZE * PAGE_SIZE)..BackingAddr(span.end.0.next_multiple_of(PAGE_SIZE))
}

impl Resources {
    pub fn new(device: &Arc<Device>, space: &'static AddressSpace, options: &Options) -> Result<Self> {
        let mut recorder = Recorder::new(device, options)?;
        Ok(Self {
            helpers: Helpers::default(),
            space,
            translator: Translator::new(space),
            owners: RangeMap::default(),
            pending: PendingWrites::new(space),
            suspects: Suspects::default(),
            fills: RangeMap::default(),
            taken: RangeSet::default(),
            recent_releases: VecDeque::new(),
            ahead: Ahead::default(),
            scale: options.scale,
            epoch: 1,
            changes: 1,
            budget: options.memory_budget.unwrap_or(device.capabilities.memory / 4 * 3),
            buffers: Buffers::default(),
            images: Images::new(&mut recorder, options)?,
            samplers: Samplers::new(&mut recorder)?,
            pages: Pages::new(&mut recorder)?,
            streamed: Buffer::new(device, streamed::BUFFER_BYTES, Location::GpuOnly)?,
            uses: Uses::default(),
            running: Running::default(),
            recorder,
        })
    }

    pub fn warn(&mut self, warning: &'static str) {
        self.recorder.stats.warn(warning);
    }

    /// A value that stays the same for as long as no copy can have become stale, and no owner has changed.
    pub fn version(&self) -> (u64, u64) {
        (self.epoch, self.changes)
    }

    /// Starts to see what the CPU has written up to now.
    pub fn resume(&mut self) -> Result<()> {
        self.epoch += 1;
        self.taken.clear();
        self.pending.prune();
        self.order_dispatches();
        self.heed_misses();
        self.trim()
    }

    /// Marks stale every copy of what the CPU has written in a range.
    #[inline]
    fn take_cpu_writes(&mut self, span: &Span) {
        if self.space.is_written(span) {
            self.taken.gaps(&whole_pages(span)).iter().for_each(|pages| self.take_cpu_writes_now(pages));
        }
    }

    fn take_cpu_writes_now(&mut self, span: &Span) {
        let mut written = Ranges::new();
        self.space.take_written(span, |pages| written.push(pages));
        for pages in written {
            // The CPU cannot have touched the GPU's bytes without releasing them.
            for part in self.owners.gaps(&pages) {
                self.invalidate(&part, None);
            }
            self.taken.insert(pages, ());
        }
    }

    /// Marks every copy of a range stale, but for that of `writer`.
    fn invalidate(&mut self, span: &Span, writer: Option<Owner>) {
        self.changes += 1;
        self.fills.remove(span);
        self.ahead.valid.remove(span);
        if writer.is_none() {
            self.buffers.seeded.remove(span);
        }
        if writer != Some(Owner::Buffer) {
            self.buffers.fresh.remove(span);
        }
        self.images.invalidate(span, if let Some(Owner::Image(id)) = writer { Some(id) } else { None });
    }

    /// Keeps the CPU from a range that the GPU is about to write.
    fn guard(&mut self, span: &Span) -> Result<()> {
        self.space
            .guard(span)
            .map_err(|error| Error::Device(format!("the host cannot protect guest memory: {error:?}")))
    }

    /// Records that `owner`, whose copy is up to date, is about to write a guarded range.
    fn claim(&mut self, span: &Span, owner: Owner) {
        self.owners.insert(span.clone(), owner);
        self.suspects.add(span);
        self.invalidate(span, Some(owner));
    }

    /// Puts the GPU's bytes in a range into guest memory. This waits for the GPU if it has any.
    fn read_back(&mut self, span: &Span) -> Result<()> {
        let owned: Vec<Span> = self.owners.within(span).map(|(part, _)| part).collect();
        if owned.is_empty() {
            return Ok(());
        }
        owned.iter().try_for_each(|part| self.refresh(part).map(drop))?;
        // Only now are the buffers settled: refreshing one part can move another.
        let pieces: Result<Vec<_>> = owned.iter().map(|part| Ok((self.mirror(part)?, part.end - part.start))).collect();
        let download = self.recorder.download(&pieces?)?;
        let mut bytes = download.bytes();
        for part in &owned {
            let (head, rest) = bytes.split_at((part.end - part.start) as usize);
            mirror::poke(self.space, part.start, head);
            self.owners.remove(part);
            bytes = rest;
        }
        self.changes += 1;
        Ok(())
    }

    /// Hands pages to the CPU, with what the GPU holds near them.
    pub fn release(&mut self, pages: &Span) -> Result<()> {
        let _span = tracing::trace_span!(target: "profile", "read back").entered();
        if self.recent_releases.len() == RECENT_RELEASES {
            self.recent_releases.pop_front();
        }
        self.recent_releases.push_back(pages.clone());
        if self.release_copies(pages)? {
            return Ok(());
        }
        let near = BackingAddr(pages.start.0.saturating_sub(RELEASE_AHEAD))..pages.end + RELEASE_AHEAD;
        let runs = self.owners.touching(pages).map(|(run, _)| intersection(&run, &near));
        let span = whole_pages(&runs.fold(pages.clone(), |all, run| all.start.min(run.start)..all.end.max(run.end)));
        self.learn_habit(&span);
        self.read_back(&span)?;
        self.space.unguard(&span);
        Ok(())
    }

    /// Submits the work so far.
    pub fn flush(&mut self) -> Result<()> {
        // The thread that asked for a release lifts the guard itself, perhaps after the pages were claimed again.
        let claimed: Vec<Span> =
            self.recent_releases.iter().flat_map(|it| self.owners.within(it)).map(|it| it.0).collect();
        claimed.iter().try_for_each(|span| self.guard(span))?;
        if self.recorder.is_used() {
            self.copy_ahead()?;
            self.report_misses();
        }
        self.recorder.flush()
    }

    /// Drops the copies of a region that is about to be unmapped.
    pub fn forget(&mut self, region: &Region) -> Result<()> {
        let Some(span) = region.backing_range() else { return Ok(()) };
        if span.start.physical().is_none() {
            if self.pending.overlaps(&span) {
                self.recorder.finish()?;
            }
            self.owners.remove(&span);
            self.invalidate(&span, None);
        }
        // An image knows its memory by the mapping, while direct memory itself stays, and its buffers with it.
        self.drop_images_in(&span)?;
        self.pages.forget(&mut self.recorder, region.start..region.end)
    }

    /// Tells a snapshot of every range that is used from now on, or stops.
    pub fn watch(&mut self, snapshot: Option<Arc<Snapshot>>) -> Result<()> {
        if let Some(snapshot) = &snapshot {
            let owned: Vec<Span> = self.owners.iter().map(|(span, _)| span).collect();
            owned.iter().try_for_each(|span| self.read_back(span))?;
            // An image would be used without its address being looked up.
            self.drop_images_in(&(BackingAddr(0)..BackingAddr::END))?;
            self.recorder.finish()?;
            snapshot.keep_residency(self.pages.residency());
            snapshot.keep_gds(self.recorder.download(&[(self.pages.gds(), Place::GDS_BYTES)])?.bytes());
        }
        self.translator.snapshot = snapshot;
        Ok(())
    }

    /// Drops everything.
    pub fn reset(&mut self) -> Result<()> {
        let everything = BackingAddr(0)..BackingAddr::END;
        self.owners.iter().for_each(|(span, _)| self.space.unguard(&span));
        self.owners.clear();
        self.drop_images_in(&everything)?;
        self.invalidate(&everything, None);
        self.recorder.retire((std::mem::take(&mut self.buffers), std::mem::take(&mut self.ahead)));
        self.pages.reset(&mut self.recorder)?;
        self.samplers.clear(&mut self.recorder);
        self.recorder.finish()
    }

    /// Evicts what was used longest ago until the rest fits the budget.
    fn trim(&mut self) -> Result<()> {
        while self.buffers.bytes + self.images.bytes > self.budget {
            let _span = tracing::trace_span!(target: "profile", "evict").entered();
            match (self.buffers.oldest(), self.images.oldest()) {
                (Some((used, span)), image) if image.is_none_or(|(later, _)| used <= later) => {
                    // The buffer also holds the padding of images that have taken over from it.
                    let owned: Vec<_> =
                        self.owners.within(&span).filter(|it| self.buffers.seeded.overlaps(&it.0)).collect();
                    owned.iter().try_for_each(|(part, _)| self.read_back(part))?;
                    self.drop_buffer(span.start)?;
                }
                (_, Some((_, id))) => self.drop_image(id)?,
                _ => break,
            }
            self.recorder.stats.evictions += 1;
        }
        Ok(())
    }
}
