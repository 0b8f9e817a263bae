//! From guest addresses to the backing, without taking the address space's lock for each.

use std::sync::Arc;

use setebos_abi::GuestAddr;
use setebos_gpu::{Error, Snapshot};
use setebos_memory::{AddressSpace, BackingAddr};
use smallvec::SmallVec;

use super::Span;
use crate::Result;

const ENTRIES: usize = 1024;
/// The log2 of the bytes of address space that share an entry.
const ENTRY_SHIFT: u32 = 16;

/// A part of a guest range whose backing is consecutive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Piece {
    /// Where it starts within the range.
    pub offset: u64,
    pub span: Span,
}

impl Piece {
    pub fn size(&self) -> u64 {
        self.span.end - self.span.start
    }

    /// Its bytes, as indices into the range's.
    pub fn indices(&self) -> std::ops::Range<usize> {
        self.offset as usize..(self.offset + self.size()) as usize
    }
}

pub(super) type Pieces = SmallVec<[Piece; 1]>;

#[derive(Clone, Copy, Default)]
struct Mapping {
    start: GuestAddr,
    size: u64,
    backing: BackingAddr,
    /// The address space's, when this was so.
    generation: u64,
}

pub(super) struct Translator {
    space: &'static AddressSpace,
    recent: Box<[Mapping; ENTRIES]>,
    /// Hears of every range, while a frame is captured.
    pub snapshot: Option<Arc<Snapshot>>,
}

impl Translator {
    pub fn new(space: &'static AddressSpace) -> Self {
        Self { space, recent: Box::new([Mapping::default(); ENTRIES]), snapshot: None }
    }

    /// The backing of as much of a range as lies in the mapping that it starts in.
    #[inline(always)]
    pub fn start(&mut self, address: GuestAddr, size: u64) -> Option<Span> {
        let index = ((address.0 >> ENTRY_SHIFT) ^ (address.0 >> 26)) as usize % ENTRIES;
        let mut entry = self.recent[index];
        if entry.generation != self.space.generation() || address - entry.start >= entry.size {
            entry = self.look_up(address, index)?;
        }
        let offset = address - entry.start;
        let size = size.min(entry.size - offset);
        if let Some(snapshot) = &self.snapshot {
            snapshot.touch(address, size);
        }
        Some(entry.backing + offset..entry.backing + offset + size)
    }

    #[cold]
    fn look_up(&mut self, address: GuestAddr, index: usize) -> Option<Mapping> {
        let (generation, region) = (self.space.generation(), self.space.region(address)?);
        self.recent[index] = Mapping { start: region.start, size: region.size(), backing: region.backing?, generation };
        Some(self.recent[index])
    }

    /// The pieces of a range up to its first hole or, with `holes`, all that are mapped.
    pub fn mapped(&mut self, address: GuestAddr, size: u64, holes: bool) -> Pieces {
        let (mut pieces, mut offset) = (Pieces::new(), 0);
        while offset < size {
            let at = address + offset;
            let Some(span) = self.start(at, size - offset) else {
                let Some(region) = holes.then(|| self.space.region_from(at)).flatten() else { break };
                offset = if region.start > at { region.start - address } else { region.end - address };
                continue;
            };
            let next = offset + (span.end - span.start);
            match pieces.last_mut() {
                Some(last) if last.span.end == span.start && last.offset + last.size() == offset => {
                    last.span.end = span.end
                }
                _ => pieces.push(Piece { offset, span }),
            }
            offset = next;
        }
        pieces
    }

    /// The pieces of a range that must be mapped.
    #[inline]
    pub fn pieces(&mut self, address: GuestAddr, size: u64) -> Result<Pieces> {
        let pieces = self.mapped(address, size, false);
        let whole = pieces.last().map_or(0, |last| last.offset + last.size()) == size;
        if whole { Ok(pieces) } else { Err(Error::Unmapped { address, size }) }
    }
}
