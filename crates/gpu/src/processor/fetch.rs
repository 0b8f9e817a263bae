//! Reading packets from memory as the queue reaches them.

use setebos_abi::GuestAddr;
use zerocopy::IntoBytes;

use crate::pm4::Header;
use crate::{Error, Renderer};

/// How many dwords are read at a time.
const WINDOW: u32 = 512;

/// A place in a command buffer.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    pub start: GuestAddr,
    pub offset: u32,
    pub dwords: u32,
}

impl Cursor {
    pub fn address(self) -> GuestAddr {
        self.start + u64::from(self.offset) * 4
    }

    pub fn remaining(self) -> u32 {
        self.dwords - self.offset
    }
}

/// The dwords just ahead of a queue.
#[derive(Default)]
pub(super) struct Prefetch {
    start: GuestAddr,
    words: Vec<u32>,
}

impl Prefetch {
    pub fn discard(&mut self) {
        self.words.clear();
    }

    /// The header at `address`, if it has been fetched.
    pub fn peek(&self, address: GuestAddr) -> Option<Header> {
        self.words.get(((address - self.start) / 4) as usize).copied().map(Header)
    }

    /// The whole packet at `cursor`, which is not at the end of its buffer.
    #[inline]
    pub fn packet(&mut self, renderer: &mut dyn Renderer, cursor: Cursor) -> Result<&[u32], Error> {
        let dwords = Header(self.words(renderer, cursor, 1)?[0]).dwords()?;
        if dwords > cursor.remaining() {
            return Err(Error::Malformed("the packet runs past the end of its buffer"));
        }
        self.words(renderer, cursor, dwords)
    }

    #[inline]
    fn words(&mut self, renderer: &mut dyn Renderer, cursor: Cursor, count: u32) -> Result<&[u32], Error> {
        let mut first = ((cursor.address() - self.start) / 4) as usize;
        if first + count as usize > self.words.len() {
            // Reading ahead can run into unmapped memory that the queue would never reach.
            let ahead = count.max(WINDOW).min(cursor.remaining());
            self.fill(renderer, cursor.address(), ahead).or_else(|_| self.fill(renderer, cursor.address(), count))?;
            first = 0;
        }
        Ok(&self.words[first..][..count as usize])
    }

    fn fill(&mut self, renderer: &mut dyn Renderer, start: GuestAddr, count: u32) -> Result<(), Error> {
        self.start = start;
        self.words.resize(count as usize, 0);
        renderer.read(start, self.words.as_mut_bytes()).inspect_err(|_| self.words.clear())
    }
}
