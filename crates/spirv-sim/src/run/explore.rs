//! Follows the other way from a branch that depends on an unknown input.
//!
//! A copy of the invocation runs alone to its end, for the sake of the pointers that it uses. Its stores are undone.

use rustc_hash::FxHashMap;

use super::{Invocation, Machine, State};
use crate::device::Location;
use crate::program::{Pc, Reg};
use crate::provenance::Tag;

/// How many assumptions one path may stack up.
const DEPTH: u32 = 32;

#[derive(Default)]
pub(super) struct Explorer {
    depth: u32,
    /// The steps on all other paths.
    steps: u64,
    /// How many paths have started at each branch: from the main path, and from others.
    forks: FxHashMap<(Pc, bool), u64>,
    /// What stores on other paths have replaced.
    pub journal: Vec<(Location, u8, u64, Tag)>,
}

impl Explorer {
    #[inline]
    pub fn is_exploring(&self) -> bool {
        self.depth > 0
    }
}

impl Machine<'_> {
    /// Settles an unknown condition as it is, after trying its opposite. The operation is then to be run again.
    pub(super) fn fork(&mut self, it: &mut Invocation, condition: Reg) {
        (it.pc, it.assumes, it.tags[condition.index()].unknown) = (it.at(), true, false);
        let (limits, explorer) = (self.dispatch.limits, &mut self.explorer);
        let forks = explorer.forks.entry((it.pc, explorer.depth > 0)).or_default();
        // However much the paths before it took, each branch of the main path gets one.
        let is_owed = explorer.depth == 0 && *forks == 0 && limits.paths > 0;
        let copy_bytes = (it.regs.len() * (8 + size_of::<Tag>())) as u64;
        let has_room =
            explorer.depth < DEPTH && self.report.memory + u64::from(explorer.depth + 1) * copy_bytes <= limits.memory;
        let is_paid = (is_owed || self.report.paths < limits.paths) && explorer.steps < limits.steps;
        if !(has_room && is_paid && *forks < limits.paths_per_branch) {
            return self.warn("a branch on an unknown input was followed one way, for lack of budget");
        }
        *forks += 1;
        self.report.paths += 1;

        let mut other = it.clone();
        other.regs[condition.index()] = u64::from(it[condition] == 0);
        let (steps, journal) = (self.report.steps, self.explorer.journal.len());
        self.explorer.depth += 1;
        self.follow(&mut other, steps.saturating_add(limits.path_steps));
        self.explorer.depth -= 1;
        self.explorer.steps += std::mem::replace(&mut self.report.steps, steps) - steps + other.regs.len() as u64;
        for (at, bytes, value, tag) in self.explorer.journal.drain(journal..).rev() {
            // Its pages are there, since it has been written.
            let _ = self
                .device
                .set_tag(at, bytes, &tag, self.host)
                .and_then(|()| self.device.store(at, bytes, value, self.host));
        }
    }

    fn follow(&mut self, it: &mut Invocation, end: u64) {
        while it.state != State::Ended {
            if self.report.steps >= end {
                return self.warn("a path from an unknown input was left before its end, for lack of budget");
            } else if self.resume::<true>(it).is_err() {
                return self.warn("a path from an unknown input ended in a fault");
            }
            match it.state {
                State::InSubgroup => {
                    let pc = it.pc;
                    self.meet(std::slice::from_mut(it), pc);
                }
                State::AtBarrier => it.state = State::Ready,
                _ => {}
            }
        }
    }
}
