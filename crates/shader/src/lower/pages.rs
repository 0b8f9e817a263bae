//! Accesses to guest memory through the page table.
//!
//! Accesses at small distances from one address lie on its page or the next, so they share those two look-ups, and
//! in a compute shader also the marks that say which pages were written.

use std::cell::RefCell;
use std::mem::offset_of;

use setebos_rdna2::execute::access as perform;
use setebos_rdna2::micro::{Access, AccessKind, Alu, Atomic, Space, Val};

use super::Target;
use crate::ir::{Builder, Op, Type, Value};
use crate::layout::{Globals, LEAF_PAGES, PAGE_SHIFT, PageTableLeaf, ROOT_LEAVES};

const PAGE: u32 = 1 << PAGE_SHIFT;
/// How many marks may wait, since each holds registers.
const MAX_WAITING: usize = 4;

/// The pages that stores have written, and that are still to be marked: the leaf, the entry, and whether.
#[derive(Default)]
pub(super) struct Marks(RefCell<Vec<[Value; 3]>>);

/// An entry of the page table.
#[derive(Clone, Copy)]
struct Page<'m> {
    leaf: Val<'m>,
    entry: Val<'m>,
    /// Its device address, or zero.
    start: Val<'m>,
}

/// The page of an address and the next one.
pub(super) struct Pages<'m> {
    builder: &'m Builder,
    pages: [Page<'m>; 2],
    /// The address that is shared, its place in the first page, and how far on the access is.
    anchor: Val<'m>,
    within: Val<'m>,
    distance: u32,
}

impl<'m> Pages<'m> {
    /// `address` is yet to be aligned down.
    pub(super) fn new(builder: &'m Builder, target: &Target<'_>, address: Val<'m>, alignment: u64) -> Self {
        let (anchor, distance) = match builder.function().parts(address.id) {
            (Op::Alu(Alu::Add), &[base, constant])
                if let Some(bits) = builder.function().known(constant)
                    && bits < u64::from(PAGE / 2)
                    && bits.is_multiple_of(alignment) =>
            {
                (Val { id: base, ..address }, bits as u32)
            }
            _ => (address, 0),
        };
        let fetch = |table: Val<'m>, index: Val<'m>| builder.op(Op::Fetch, Type::B64, &[table + (index << 3).widen()]);
        let root = target.global(builder, offset_of!(Globals, root));
        let pages = [0, 1].map(|step| {
            let number = (anchor >> PAGE_SHIFT).low() + step;
            let leaf = fetch(root, number.bits(LEAF_PAGES.ilog2(), ROOT_LEAVES.ilog2()));
            let entry = number.bits(0, LEAF_PAGES.ilog2());
            Page { leaf, entry, start: fetch(leaf, entry) }
        });
        Self { builder, pages, anchor, within: anchor.low() & (PAGE - alignment as u32), distance }
    }

    fn is_on_first(&self, byte: u32) -> Val<'m> {
        if self.distance + byte == 0 { self.builder.always() } else { self.within.ult(PAGE - self.distance - byte) }
    }

    /// The device address of a byte of the access, and whether its page is resident.
    pub(super) fn locate(&self, byte: u32) -> (Val<'m>, Val<'m>) {
        let [first, second] = self.pages.map(|page| (page.start + self.within.widen(), page.start.ne(0)));
        let on_first = self.is_on_first(byte);
        (on_first.select(first.0, second.0 - PAGE) + (self.distance + byte), on_first.select(first.1, second.1))
    }

    /// Reports a miss, and notes what a store writes. `last` is the start of the last dword.
    pub(super) fn touch(&self, active: Val<'m>, last: u32, marks: Option<&Marks>) {
        let touched = [active & self.is_on_first(0), active & !self.is_on_first(last)];
        for (step, (page, touched)) in (0..).zip(self.pages.into_iter().zip(touched)) {
            if touched.possible() {
                let missed = [touched & page.start.eq(0), self.anchor + step * PAGE];
                self.builder.op(Op::PageMiss, Type::Void, &missed);
                marks.inspect(|marks| marks.note(self.builder, page, touched & page.start.ne(0)));
            }
        }
    }
}

impl Marks {
    fn note<'m>(&self, builder: &'m Builder, page: Page<'m>, written: Val<'m>) {
        let mut waiting = self.0.borrow_mut();
        match waiting.iter_mut().find(|mark| mark[..2] == [page.leaf.id, page.entry.id]) {
            Some(mark) => mark[2] = (builder.val(mark[2]) | written).id,
            None => waiting.push([page.leaf.id, page.entry.id, written.id]),
        }
    }

    /// Sets the bits of the waiting pages, if that is `due` or there are too many.
    pub(super) fn flush(&self, builder: &Builder, due: bool) {
        let mut waiting = self.0.borrow_mut();
        if !due && waiting.len() <= MAX_WAITING {
            return;
        }
        for [leaf, entry, written] in waiting.drain(..).map(|mark| mark.map(|id| builder.val(id))) {
            let word = leaf + offset_of!(PageTableLeaf, dirty) as u64 + (entry >> 5 << 2).widen();
            let bit = builder.word(1) << (entry & 31);
            // A stale answer only repeats the atomic.
            let clean = (builder.op(Op::Fetch, Type::B32, &[word]) & bit).eq(0);
            let kind = AccessKind::Atomic(Atomic::Or);
            let mark = Access { kind, space: Space::Host, bytes: 4, coherent: false, scalar: false };
            perform(mark, written & clean, word, [bit; 4]);
        }
    }
}
