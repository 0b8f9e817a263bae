//! The word before every block.

use setebos_abi::{GuestAddr, Ptr, word};

/// Blocks are multiples of this, and aligned to it: the console's compiler assumes as much of `new`.
pub const GRAIN: u64 = 32;

const FOLLOWS_FREE: u64 = 1;
const STATE_SHIFT: u32 = 48;

word! {
    /// A block's state in the top 16 bits, its size with this word, and whether the block below it is free.
    pub struct Header(u64);
}

/// The values are unlike a pointer's or a small number's top bits, so that a stray `free` is noticed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// Allocated from an arena.
    Used = 0xa110,
    /// In an arena's bin.
    Free = 0xa111,
    /// Allocated from a run of equal blocks.
    Small = 0xa112,
    /// In a list of equal blocks.
    SmallFree = 0xa113,
    /// A mapping of its own.
    Mapped = 0xa114,
    /// The end of an arena's memory.
    Fence = 0xa115,
}

impl Header {
    pub const SIZE: u64 = 8;

    #[inline]
    pub fn new(state: State, size: u64) -> Self {
        Self((state as u64) << STATE_SHIFT | size)
    }

    #[inline]
    pub fn of(block: GuestAddr) -> Ptr<Self> {
        Ptr::new(block - Self::SIZE)
    }

    /// The size of the block that holds `payload` bytes, unless no such block can exist.
    #[inline]
    pub fn block_size(payload: u64) -> Option<u64> {
        (payload < GuestAddr::LIMIT.0).then(|| (payload + Self::SIZE + GRAIN - 1) & !(GRAIN - 1))
    }

    #[inline]
    pub fn is(self, state: State) -> bool {
        self.0 >> STATE_SHIFT == state as u64
    }

    pub fn state(self) -> Option<State> {
        use State::*;
        [Used, Free, Small, SmallFree, Mapped, Fence].into_iter().find(|&state| self.is(state))
    }

    #[inline]
    pub fn size(self) -> u64 {
        self.0 & ((1 << STATE_SHIFT) - GRAIN)
    }

    #[inline]
    pub fn payload_size(self) -> u64 {
        self.size().saturating_sub(Self::SIZE)
    }

    pub fn follows_free(self) -> bool {
        self.0 & FOLLOWS_FREE != 0
    }

    pub fn after_free(self, follows_free: bool) -> Self {
        Self(self.0 & !FOLLOWS_FREE | u64::from(follows_free))
    }
}
