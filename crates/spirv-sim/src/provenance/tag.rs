//! The provenance of one scalar.

use std::ops::Range;

use crate::Source;
use crate::device::Location;

/// The most terms in a tag.
const TERMS: usize = 6;

/// Says that some bits of a value came from some bits of an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Term {
    /// The input bit that lines up with bit 0 of the value: eight times a location, plus a bit. So two halves that
    /// lay side by side have the same origin once they are side by side again.
    pub origin: u64,
    pub low: u8,
    pub high: u8,
    /// Whether the input was multiplied or otherwise changed, so that its bits do not line up with the value's.
    pub indirect: bool,
}

impl Term {
    pub fn first_bit(self) -> u64 {
        self.origin.wrapping_add(self.low.into())
    }

    /// The bits of the value.
    pub fn mask(self) -> u64 {
        crate::alu::ones(self.high - self.low) << self.low
    }

    pub fn source(self) -> Source {
        let spare = (self.first_bit() % 8) as u8;
        let (bytes, shift) = ((spare + self.high - self.low).div_ceil(8), self.low as i8 - spare as i8);
        Source { place: Location(self.first_bit() / 8).place(), bytes, shift }
    }
}

/// The inputs that a scalar came from, the likeliest to be an address first. Any beyond the first few are dropped.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tag {
    origins: [u64; TERMS],
    lows: [u8; TERMS],
    highs: [u8; TERMS],
    /// One bit for each term.
    indirect: u8,
    count: u8,
    /// Whether the value depends on an unknown input.
    pub unknown: bool,
}

impl Tag {
    pub const NONE: Self =
        Self { origins: [0; TERMS], lows: [0; TERMS], highs: [0; TERMS], indirect: 0, count: 0, unknown: false };
    pub const UNKNOWN: Self = Self { unknown: true, ..Self::NONE };

    /// The tag of an input that has just been read.
    #[inline]
    pub fn input(at: Location, bits: u8, unknown: bool) -> Self {
        let mut tag = Self { count: 1, unknown, ..Self::NONE };
        (tag.origins[0], tag.highs[0]) = (8 * at.0, bits);
        tag
    }

    #[inline]
    pub fn has_terms(&self) -> bool {
        self.count != 0
    }

    pub fn is_none(&self) -> bool {
        !self.has_terms() && !self.unknown
    }

    /// Makes it the tag of a value that holds nothing of any input.
    #[inline]
    pub fn reset(&mut self, unknown: bool) {
        (self.count, self.indirect, self.unknown) = (0, 0, unknown);
    }

    #[inline(always)]
    fn term(&self, at: usize) -> Term {
        Term {
            origin: self.origins[at],
            low: self.lows[at],
            high: self.highs[at],
            indirect: self.indirect >> at & 1 != 0,
        }
    }

    #[inline]
    pub(super) fn terms(&self) -> impl Iterator<Item = Term> {
        (0..usize::from(self.count).min(TERMS)).map(|at| self.term(at))
    }

    /// The likeliest of its terms to be an address.
    #[inline]
    pub(super) fn first_term(&self) -> Option<Term> {
        self.has_terms().then(|| self.term(0))
    }

    pub fn has_same_terms(&self, other: &Self) -> bool {
        self.terms().eq(other.terms())
    }

    #[inline(always)]
    fn push(&mut self, new: Term) {
        for at in 0..usize::from(self.count).min(TERMS) {
            let (low, high) = (self.lows[at], self.highs[at]);
            if self.origins[at] == new.origin
                && self.term(at).indirect == new.indirect
                && low <= new.high
                && new.low <= high
            {
                (self.lows[at], self.highs[at]) = (low.min(new.low), high.max(new.high));
                return;
            }
        }
        let at = match usize::from(self.count) {
            TERMS.. if new.indirect || self.indirect == 0 => return,
            TERMS.. => self.indirect.ilog2() as usize,
            free => free,
        };
        self.count = self.count.max(at as u8 + 1);
        (self.origins[at], self.lows[at], self.highs[at]) = (new.origin, new.low, new.high);
        self.indirect = self.indirect & !(1 << at) | u8::from(new.indirect) << at;
    }

    /// Adds what another tag says of some of its value's bits, which are moved up by `shift`, or down.
    #[inline]
    pub fn absorb(&mut self, other: &Self, bits: Range<u8>, shift: i32) {
        self.unknown |= other.unknown;
        let moved = |bit: u8| (i32::from(bit) + shift).clamp(0, 64) as u8;
        for term in other.terms() {
            let (low, high) = (moved(term.low.max(bits.start)), moved(term.high.min(bits.end)));
            if term.indirect {
                self.push(term);
            } else if low < high {
                self.push(Term { origin: term.origin.wrapping_sub(shift as u64), low, high, indirect: false });
            }
        }
    }

    /// Adds the inputs of another tag, as ones whose bits do not line up.
    #[inline]
    pub fn absorb_indirectly(&mut self, other: &Self) {
        self.unknown |= other.unknown;
        for term in other.terms() {
            self.push(Term { origin: term.first_bit(), low: 0, high: term.high - term.low, indirect: true });
        }
    }
}
