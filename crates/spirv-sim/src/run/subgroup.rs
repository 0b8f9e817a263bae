//! The operations at which the invocations of a subgroup meet.

use smallvec::SmallVec;

use super::{Invocation, Machine, State};
use crate::program::{GroupOp, Op, Pc, Reg, Span};
use crate::provenance::{Tag, propagate};
use crate::race::Scope;

impl Machine<'_> {
    /// Performs an operation for the invocations that wait after it, at `pc`.
    pub(super) fn meet(&mut self, subgroup: &mut [Invocation], pc: Pc) {
        let Op::Group(op) = &self.program.ops[pc as usize - 1] else { return };
        let waiting = subgroup.iter_mut().filter(|it| it.state == State::InSubgroup && it.pc == pc);
        let mut active: SmallVec<[&mut Invocation; 64]> = waiting.collect();
        active.iter_mut().for_each(|it| it.state = State::Ready);
        match **op {
            GroupOp::Converge => {}
            GroupOp::Barrier(semantics) => {
                if let Some(detector) = self.detector.as_mut().filter(|_| !self.explorer.is_exploring()) {
                    let mut members: Vec<_> = active.into_iter().map(|it| (&mut it.clock, semantics)).collect();
                    detector.barrier(&mut members, Scope::Subgroup);
                }
            }
            GroupOp::Ballot { to, from } => {
                let bits = active.iter().map(|it| u64::from(it[from] != 0) << it[Reg::LANE]).sum();
                let tag = if active.iter().any(|it| it.tag(from).unknown) { Tag::UNKNOWN } else { Tag::NONE };
                active.iter_mut().for_each(|it| it.set(to, bits, tag));
            }
            GroupOp::Shuffle { to, from, lane } => {
                let mut places = [None; 64];
                (0_u8..).zip(&active).for_each(|(place, it)| places[it[Reg::LANE] as usize] = Some(place));
                for own in 0..active.len() {
                    let place = places.get(active[own][lane] as usize).copied().flatten();
                    let source = &active[place.map_or(own, usize::from)];
                    let (value, mut tag) = (source[from], *source.tag(from));
                    tag.unknown |= active[own].tag(lane).unknown;
                    active[own].set(to, value, tag);
                }
            }
            GroupOp::Reduce { to, from, alu, bits, identity, span } => {
                let size = if let Span::Cluster(size) = span { size.into() } else { 64 };
                for cluster in active.chunk_by_mut(|a, b| a[Reg::LANE] / size == b[Reg::LANE] / size) {
                    let (mut total, mut sources) = (identity, Tag::NONE);
                    for (place, it) in cluster.iter_mut().enumerate() {
                        let (before, values) = ((total, sources), [total, it[from], 0]);
                        if place == 0 {
                            (total, sources) = (it[from], *it.tag(from));
                        } else {
                            propagate(alu, bits, values, [&before.1, it.tag(from), &Tag::NONE], &mut sources);
                            total = alu.evaluate(bits, values);
                        }
                        let (value, tag) = if let Span::Exclusive = span { before } else { (total, sources) };
                        it.set(to, value, tag);
                    }
                    if let Span::Cluster(_) = span {
                        cluster.iter_mut().for_each(|it| it.set(to, total, sources));
                    }
                }
            }
        }
    }
}
