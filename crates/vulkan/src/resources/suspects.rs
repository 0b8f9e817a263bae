//! A quick test that guest memory has a range's newest bytes, as it has for nearly all that a draw reads.

use setebos_abi::PAGE_SIZE;
use setebos_memory::BackingAddr;

use super::{Resources, Span, whole_pages};

/// A bit for each page. It is set at least for those that have an owner, or a write that is pending.
pub(super) struct Suspects(Vec<u64>);

/// Each page of a range, as a word and a bit.
#[inline]
fn bits(span: &Span) -> impl Iterator<Item = (usize, u64)> + use<> {
    (span.start.0 / PAGE_SIZE..span.end.0.div_ceil(PAGE_SIZE)).map(|page| ((page / 64) as usize, 1 << (page % 64)))
}

impl Default for Suspects {
    fn default() -> Self {
        Self(vec![0; (BackingAddr::END.0 / PAGE_SIZE / 64) as usize])
    }
}

impl Suspects {
    pub fn add(&mut self, span: &Span) {
        bits(span).for_each(|(word, bit)| self.0[word] |= bit);
    }
}

impl Resources {
    /// Whether no byte of a range has an owner or a pending write. It may say no when it could say yes.
    #[inline]
    pub(super) fn is_plain(&mut self, span: &Span) -> bool {
        bits(span).all(|(word, bit)| self.suspects.0[word] & bit == 0) || self.acquit(span)
    }

    #[cold]
    fn acquit(&mut self, span: &Span) -> bool {
        let pages = whole_pages(span);
        let is_plain = !self.owners.overlaps(&pages) && !self.pending.overlaps(&pages);
        bits(span).filter(|_| is_plain).for_each(|(word, bit)| self.suspects.0[word] &= !bit);
        is_plain
    }
}
