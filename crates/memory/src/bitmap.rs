//! One bit for each page of the backing, readable without a lock.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use setebos_abi::PAGE_SIZE;

use crate::BackingAddr;

pub struct PageBits(Box<[AtomicU64]>);

impl PageBits {
    pub fn new() -> Self {
        Self((0..BackingAddr::END.0 / PAGE_SIZE / 64).map(|_| AtomicU64::new(0)).collect())
    }

    pub fn get(&self, page: u64) -> bool {
        self.0[(page / 64) as usize].load(Ordering::Acquire) >> (page % 64) & 1 != 0
    }

    pub fn set(&self, pages: Range<u64>, value: bool) {
        let mut page = pages.start;
        while page < pages.end {
            let count = (64 - page % 64).min(pages.end - page);
            let (word, mask) = (&self.0[(page / 64) as usize], u64::MAX >> (64 - count) << (page % 64));
            if value {
                word.fetch_or(mask, Ordering::AcqRel);
            } else {
                word.fetch_and(!mask, Ordering::AcqRel);
            }
            page += count;
        }
    }

    /// The first of `pages` whose bit is `value`, or else their end.
    #[inline]
    pub fn find(&self, pages: Range<u64>, value: bool) -> u64 {
        let mut page = pages.start;
        while page < pages.end {
            let word = self.0[(page / 64) as usize].load(Ordering::Acquire);
            let matches = if value { word } else { !word } >> (page % 64);
            if matches != 0 {
                return pages.end.min(page + u64::from(matches.trailing_zeros()));
            }
            page += 64 - page % 64;
        }
        pages.end
    }

    /// The longest runs of `pages` whose bits are `value`.
    #[inline]
    pub fn runs(&self, mut pages: Range<u64>, value: bool) -> impl Iterator<Item = Range<u64>> {
        std::iter::from_fn(move || {
            let start = self.find(pages.clone(), value);
            if start >= pages.end {
                return None;
            }
            pages.start = self.find(start + 1..pages.end, !value);
            Some(start..pages.start)
        })
    }
}
