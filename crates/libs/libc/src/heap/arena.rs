//! A two-level segregated-fit allocator over ranges of guest memory. Each operation takes constant time.
//!
//! A block is known by its payload's address. The word before that is its [`Header`]. A free block holds the links of
//! its bin in its first two words and its size in its last, where its upper neighbour can find it.

use setebos_abi::{GuestAddr, Ptr};

use super::header::{GRAIN, Header, State};
use crate::error::Checked;

/// Each power of two is split into this many bins.
const SPLIT: u64 = 16;
const BINS: usize = 36 * SPLIT as usize;
/// How far to look in a bin whose blocks may be too small.
const PATIENCE: usize = 64;

pub struct Arena {
    heads: [GuestAddr; BINS],
    occupied: [u64; BINS.div_ceil(64)],
    pub capacity: u64,
    pub used: u64,
    pub most_used: u64,
}

fn bin(size: u64) -> usize {
    let grains = size / GRAIN;
    let shift = (grains | SPLIT).ilog2() - SPLIT.ilog2();
    ((u64::from(shift) * SPLIT + (grains >> shift)) as usize).min(BINS - 1)
}

fn next_link(block: GuestAddr) -> Ptr<GuestAddr> {
    Ptr::new(block)
}

fn previous_link(block: GuestAddr) -> Ptr<GuestAddr> {
    Ptr::new(block + 8)
}

fn size_below(block: GuestAddr) -> Ptr<u64> {
    Ptr::new(block - 16)
}

impl Arena {
    pub const fn new() -> Self {
        Self { heads: [GuestAddr::NULL; BINS], occupied: [0; _], capacity: 0, used: 0, most_used: 0 }
    }

    /// Adds memory, which must be large enough for three blocks.
    pub fn add(&mut self, start: GuestAddr, size: u64) -> Checked {
        let (first, end) = ((start + Header::SIZE).align_up(GRAIN), (start + size).align_down(GRAIN));
        Header::of(end).write(Header::new(State::Fence, 0))?;
        self.capacity += size;
        self.link(first, end - first)
    }

    /// `align` is a power of two.
    pub fn allocate(&mut self, size: u64, align: u64) -> Checked<Option<GuestAddr>> {
        let Some(size) = Header::block_size(size).filter(|_| align < GuestAddr::LIMIT.0) else { return Ok(None) };
        let Some((found, room)) = self.find(size + align.saturating_sub(GRAIN))? else { return Ok(None) };
        self.unlink(found, room)?;
        let block = found.align_up(align);
        self.occupy(block, room.wrapping_sub(block - found), size, false)?;
        if block != found {
            self.link(found, block - found)?;
        }
        Ok(Some(block))
    }

    /// Frees a block whose header says that it is in use.
    pub fn free(&mut self, mut block: GuestAddr, header: Header) -> Checked {
        Header::of(block).write(Header::new(State::Free, header.size()))?;
        self.used = self.used.saturating_sub(header.size());
        let mut size = header.size() + self.absorb(block + header.size())?;
        if header.follows_free() {
            let below = size_below(block).read()?;
            (block, size) = (block - below, size.wrapping_add(below));
            self.unlink(block, below)?;
        }
        self.link(block, size)
    }

    /// Changes a block's size where it is, if there is room.
    pub fn resize(&mut self, block: GuestAddr, header: Header, size: u64) -> Checked<bool> {
        let above = Header::of(block + header.size()).read()?;
        let room = header.size() + if above.state() == Some(State::Free) { above.size() } else { 0 };
        let Some(size) = Header::block_size(size).filter(|&size| size <= room) else { return Ok(false) };
        self.absorb(block + header.size())?;
        self.used = self.used.saturating_sub(header.size());
        self.occupy(block, room, size, header.follows_free()).map(|()| true)
    }

    /// Uses the first `size` of `room` unlinked bytes, and frees the rest.
    fn occupy(&mut self, block: GuestAddr, room: u64, size: u64, follows_free: bool) -> Checked {
        Header::of(block).write(Header::new(State::Used, size).after_free(follows_free))?;
        self.used += size;
        self.most_used = self.most_used.max(self.used);
        if room > size {
            self.link(block + size, room - size)
        } else {
            Header::of(block + size).update(|above| *above = above.after_free(false))
        }
    }

    /// Unlinks a block if it is free, and returns how many bytes that gained.
    fn absorb(&mut self, block: GuestAddr) -> Checked<u64> {
        let header = Header::of(block).read()?;
        if header.state() == Some(State::Free) {
            self.unlink(block, header.size()).map(|()| header.size())
        } else {
            Ok(0)
        }
    }

    fn find(&self, size: u64) -> Checked<Option<(GuestAddr, u64)>> {
        let own = bin(size);
        let larger = (own + 1) / 64..self.occupied.len();
        let larger = larger.into_iter().find_map(|word| {
            let bits = self.occupied[word] & u64::MAX << (own + 1).saturating_sub(word * 64);
            (bits != 0).then(|| self.heads[word * 64 + bits.trailing_zeros() as usize])
        });
        // Any block of a larger bin will do, so search our own only when there is none.
        let mut block = self.heads[own];
        for _ in 0..if larger.is_some() { 1 } else { PATIENCE } {
            if block.is_null() {
                break;
            }
            let room = Header::of(block).read()?.size();
            if room >= size {
                return Ok(Some((block, room)));
            }
            block = next_link(block).read()?;
        }
        larger.map(|block| Ok((block, Header::of(block).read()?.size()))).transpose()
    }

    fn link(&mut self, block: GuestAddr, size: u64) -> Checked {
        let bin = bin(size);
        let next = std::mem::replace(&mut self.heads[bin], block);
        self.occupied[bin / 64] |= 1 << (bin % 64);
        Header::of(block).write(Header::new(State::Free, size))?;
        next_link(block).write(next)?;
        previous_link(block).write(GuestAddr::NULL)?;
        if !next.is_null() {
            previous_link(next).write(block)?;
        }
        size_below(block + size).write(size)?;
        Header::of(block + size).update(|above| *above = above.after_free(true))
    }

    fn unlink(&mut self, block: GuestAddr, size: u64) -> Checked {
        let (next, previous) = (next_link(block).read()?, previous_link(block).read()?);
        if !next.is_null() {
            previous_link(next).write(previous)?;
        }
        if !previous.is_null() {
            return next_link(previous).write(next);
        }
        let bin = bin(size);
        self.heads[bin] = next;
        self.occupied[bin / 64] &= !(u64::from(next.is_null()) << (bin % 64));
        Ok(())
    }
}
