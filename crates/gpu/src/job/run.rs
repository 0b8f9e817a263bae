//! Runs jobs through the command processor and a renderer.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use setebos_abi::{BadAddress, GuestAddr, PAGE_SIZE};
use setebos_memory::{AddressSpace, Place, Protection, Request, Usage};

use super::{Mismatch, Region, Step};
use crate::{Error, Gpu, Listener, Renderer, StreamError};

/// How many errors of one job are kept.
const MAX_ERRORS: usize = 16;

/// Why a job could not go on.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    /// Its memory cannot be had.
    #[error("cannot map {} bytes at {}", .0.size, .0.address)]
    Map(Region),
    /// It touched memory that it had not mapped.
    #[error(transparent)]
    Address(#[from] BadAddress),
    /// The GPU failed.
    #[error(transparent)]
    Gpu(#[from] Error),
}

/// What some steps of a job gave.
#[derive(Debug, Default)]
pub struct Outcome {
    /// What each expectation read.
    pub reads: Vec<Vec<u8>>,
    /// The expectations that failed, by number.
    pub mismatches: Vec<(usize, Mismatch)>,
    /// The first errors that the GPU reported.
    pub errors: Vec<StreamError>,
}

impl Outcome {
    /// Whether nothing went wrong.
    pub fn passed(&self) -> bool {
        self.mismatches.is_empty() && self.errors.is_empty()
    }
}

struct Errors(Sender<StreamError>);

impl Listener for Errors {
    fn error(&self, error: StreamError) {
        drop(self.0.send(error));
    }
}

/// Plays the part of the title. A process has one address space, so it can use only one runner at a time.
pub struct Runner {
    space: &'static AddressSpace,
    gpu: Arc<Gpu>,
    errors: Receiver<StreamError>,
    /// By their starts.
    maps: BTreeMap<GuestAddr, Region>,
}

impl Runner {
    /// Starts a GPU.
    pub fn new(space: &'static AddressSpace, renderer: Box<dyn Renderer>) -> std::io::Result<Self> {
        let (sender, errors) = mpsc::channel();
        Ok(Self { space, gpu: Gpu::start(space, renderer, Arc::new(Errors(sender)))?, errors, maps: BTreeMap::new() })
    }

    /// The GPU.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Runs steps, going on from the state that earlier ones left.
    pub fn run<'a>(&mut self, steps: impl IntoIterator<Item = &'a Step>) -> Result<Outcome, RunError> {
        let mut outcome = Outcome::default();
        let mut busy = false;
        for step in steps {
            let submits = matches!(step, Step::Submit { .. });
            if std::mem::replace(&mut busy, submits) && !submits {
                self.gpu.finish()?;
            }
            match step {
                Step::Map(region) => self.map(*region)?,
                Step::Unmap(region) => self.unmap(*region)?,
                Step::Write { address, data } => self.space.write(*address, data)?,
                Step::Submit { queue, address, dwords } => self.gpu.submit(*queue, *address, *dwords),
                Step::Expect(expect) => {
                    let mut found = vec![0; expect.data.len()];
                    self.space.read(expect.address, &mut found)?;
                    outcome.mismatches.extend(expect.check(&found).err().map(|miss| (outcome.reads.len(), miss)));
                    outcome.reads.push(found);
                }
                Step::Resident(residency) => {
                    let residency = residency.clone();
                    self.gpu.with_renderer(move |renderer| renderer.make_resident(&residency))?;
                }
                Step::Mark { .. } => {}
            }
        }
        self.gpu.finish()?;
        outcome.errors = self.errors.try_iter().take(MAX_ERRORS).collect();
        self.errors.try_iter().for_each(drop);
        Ok(outcome)
    }

    /// Returns to a clean state, with nothing mapped.
    pub fn reset(&mut self) -> Result<(), RunError> {
        let reset = self.gpu.reset();
        while let Some((_, region)) = self.maps.pop_last() {
            self.unmap(region)?;
        }
        self.errors.try_iter().for_each(drop);
        Ok(reset?)
    }

    /// The guest pages of a region that no other map has a part of.
    fn own_pages(&self, region: Region) -> Range<GuestAddr> {
        let shared = |page: GuestAddr| {
            self.maps.range(..page + PAGE_SIZE).next_back().is_some_and(|(_, map)| page < map.range().end)
        };
        let (first, end) = (region.address.align_down(PAGE_SIZE), region.range().end.align_up(PAGE_SIZE));
        first + PAGE_SIZE * u64::from(shared(first))..end - PAGE_SIZE * u64::from(shared(end - PAGE_SIZE))
    }

    fn map(&mut self, region: Region) -> Result<(), RunError> {
        let pages = self.own_pages(region);
        if !pages.is_empty() {
            let request = Request::new(Place::Exactly(pages.start), pages.end - pages.start, "job");
            let request = Request { protection: Protection::SHARED, ..request };
            self.space.map(request, Usage::System).map_err(|_| RunError::Map(region))?;
        }
        self.maps.insert(region.address, region);
        // A page that was there already may hold what an earlier map left in it.
        let Range { start, end } = region.range();
        for stale in [start..pages.start.min(end), pages.end.max(start)..end].into_iter().filter(|it| !it.is_empty()) {
            self.space.write(stale.start, &vec![0; (stale.end - stale.start) as usize])?;
        }
        Ok(())
    }

    fn unmap(&mut self, region: Region) -> Result<(), RunError> {
        self.maps.remove(&region.address);
        let pages = self.own_pages(region);
        if pages.is_empty() {
            return Ok(());
        }
        self.space.unmap(pages.start, pages.end - pages.start).map_err(|_| RunError::Map(region))
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        drop(self.reset());
    }
}
