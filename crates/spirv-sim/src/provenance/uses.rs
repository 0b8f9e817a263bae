//! Collects the pointers and descriptors that a run uses.

use std::collections::hash_map::Entry;
use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::tag::{Tag, Term};
use crate::device::Location;
use crate::program::Pc;
use crate::{BindingPoint, BufferId, Descriptor, Device, Host, Pointer, Program, Report};

/// The most offsets that are listed for a pointer.
const OFFSETS: usize = 8;

type Terms = SmallVec<[Term; 2]>;

/// One use of a physical address.
pub(crate) struct Use {
    pub pc: Pc,
    pub address: u64,
    pub bytes: u8,
    /// The buffer that it led to.
    pub target: Option<BufferId>,
    pub writes: bool,
    pub uncertain: bool,
}

struct Found {
    first: Use,
    base: Terms,
    offsets: Vec<Term>,
    reached: Range<u64>,
}

#[derive(Default)]
pub(crate) struct Uses {
    pointers: Vec<Found>,
    /// Addresses that come from no input are told apart by their buffers.
    by_base: FxHashMap<(Terms, Option<BufferId>), usize>,
    last: usize,
    descriptors: Vec<(BindingPoint, Terms, Pc, bool)>,
    by_index: FxHashMap<(BindingPoint, Terms), usize>,
}

/// Sorts the terms of an address. The first to cover each bit are its base, and the others are offsets.
fn classify(tag: &Tag) -> impl Iterator<Item = (Term, bool)> {
    let mut covered = 0;
    tag.terms().map(move |term| {
        let is_base = !term.indirect && covered & term.mask() == 0;
        covered |= if is_base { term.mask() } else { 0 };
        (term, is_base)
    })
}

impl Uses {
    pub fn pointer(&mut self, tag: &Tag, it: Use) {
        let base = || classify(tag).filter_map(|(term, is_base)| is_base.then_some(term));
        // Most addresses have one source, which leaves no bits for another.
        let whole = tag.first_term().filter(|term| !term.indirect && term.mask() == u64::MAX);
        let is_last = |last: &Found| match whole {
            Some(whole) => last.base[..] == [whole],
            None => !last.base.is_empty() && last.base.iter().copied().eq(base()),
        };
        if !self.pointers.get(self.last).is_some_and(is_last) {
            let mut base: Terms = base().collect();
            base.sort_unstable_by_key(|term| term.low);
            let target = it.target.filter(|_| base.is_empty());
            self.last = *self.by_base.entry((base, target)).or_insert_with_key(|(base, _)| {
                let (first, reached) = (Use { ..it }, it.address..it.address);
                self.pointers.push(Found { first, base: base.clone(), offsets: Vec::new(), reached });
                self.pointers.len() - 1
            });
        }
        let (found, end) = (&mut self.pointers[self.last], it.address.saturating_add(it.bytes.into()));
        // What a wild access reached is of interest only while there is no other.
        found.reached = match (found.first.target, it.target) {
            (Some(_), None) => found.reached.clone(),
            (None, Some(_)) => it.address..end,
            _ => found.reached.start.min(it.address)..found.reached.end.max(end),
        };
        found.first.target = found.first.target.or(it.target);
        found.first.writes |= it.writes;
        found.first.uncertain &= it.uncertain;
        for (term, is_base) in classify(tag) {
            let is_listed = |old: &Term| old.first_bit() == term.first_bit();
            if !is_base && found.offsets.len() < OFFSETS && !found.offsets.iter().any(is_listed) {
                found.offsets.push(term);
            }
        }
    }

    pub fn descriptor(&mut self, point: BindingPoint, tag: &Tag, pc: Pc, uncertain: bool) {
        match self.by_index.entry((point, tag.terms().collect())) {
            Entry::Occupied(entry) => self.descriptors[*entry.get()].3 &= uncertain,
            Entry::Vacant(entry) => {
                self.descriptors.push((point, entry.key().1.clone(), pc, uncertain));
                entry.insert(self.descriptors.len() - 1);
            }
        }
    }

    /// With what the report will take.
    pub fn bytes_held(&self) -> u64 {
        ((self.pointers.len() + self.descriptors.len()) * 2 * (size_of::<Found>() + size_of::<Pointer>())) as u64
    }

    pub fn report(self, program: &Program, device: &mut Device, host: &mut dyn Host, report: &mut Report) {
        let sources = |terms: &[Term]| terms.iter().map(|term| term.source()).collect();
        let mut sites = FxHashMap::default();
        let mut site = |pc| sites.entry(pc).or_insert_with(|| program.site(pc)).clone();
        for Found { first, mut base, offsets, reached } in self.pointers {
            base.dedup_by(|next, last| {
                let joins = (last.origin, last.high) == (next.origin, next.low);
                last.high = if joins { next.high } else { last.high };
                joins
            });
            // Bits above every source are constant, and so are as they were in the address.
            let constant = first.address & base.last().map_or(u64::MAX, |top| !crate::alu::ones(top.high));
            report.pointers.push(Pointer {
                value: base.iter().fold(constant, |value, &term| value | stored(term, device, host)),
                sources: sources(&base),
                offsets: sources(&offsets),
                reached,
                written: first.writes,
                uncertain: first.uncertain,
                wild: first.target.is_none(),
                site: site(first.pc),
            });
        }
        for (point, terms, pc, uncertain) in self.descriptors {
            report.descriptors.push(Descriptor { point, sources: sources(&terms), uncertain, site: site(pc) });
        }
    }
}

/// The bits that a term stands for, in their place in the value.
fn stored(term: Term, device: &mut Device, host: &mut dyn Host) -> u64 {
    let start = Location(term.first_bit() / 8);
    let bytes = (0..term.source().bytes).rev().map(|byte| device.input(start.plus(byte.into()), host));
    let bits = bytes.fold(0_u128, |bits, byte| bits << 8 | u128::from(byte)) >> (term.first_bit() % 8);
    (bits as u64) << term.low & term.mask()
}
