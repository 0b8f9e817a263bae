//! Vector clocks, which the invocations of a group mostly share.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use super::{Agent, Scope};

/// Counts an invocation's releases, from 1. An access has the number of the next.
pub(super) type Epoch = u32;

/// How many results are remembered. The invocations that leave a barrier ask the same few questions in turn.
const REMEMBERED: usize = 24;

/// What is known of one invocation's accesses: for each property, the last epoch that has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Entry {
    pub agent: Agent,
    /// They happen before.
    pub ordered: Epoch,
    /// A release has made them available, at each scope.
    pub available: [Epoch; 3],
    /// An acquire has made them visible from the device to a workgroup.
    pub imported: Epoch,
}

impl Entry {
    fn raise(&mut self, other: &Self) {
        (self.ordered, self.imported) = (self.ordered.max(other.ordered), self.imported.max(other.imported));
        self.available = [0, 1, 2].map(|level| self.available[level].max(other.available[level]));
    }
}

struct Entries {
    sorted: Vec<Entry>,
    /// The number of entries that are alive, in all clocks.
    alive: Rc<Cell<usize>>,
}

impl Drop for Entries {
    fn drop(&mut self) {
        self.alive.set(self.alive.get() - self.sorted.len());
    }
}

/// The accesses to one storage class that some point of a program comes after.
#[derive(Clone, Default)]
pub(super) struct Knowledge(Option<Rc<Entries>>);

impl Knowledge {
    fn entries(&self) -> &[Entry] {
        self.0.as_ref().map_or(&[], |entries| &entries.sorted)
    }

    fn identity(&self) -> *const Entries {
        self.0.as_ref().map_or(std::ptr::null(), Rc::as_ptr)
    }

    pub fn get(&self, agent: Agent) -> Entry {
        let entries = self.entries();
        entries.binary_search_by_key(&agent, |entry| entry.agent).map_or_else(|_| Entry::default(), |at| entries[at])
    }
}

/// What a release passes on: what the invocation knew, and its own accesses.
#[derive(Clone)]
pub(super) struct Release {
    pub known: Knowledge,
    pub own: Entry,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Change {
    Join,
    /// Carries the writes of some invocations on to a wider scope.
    Promote(Scope, Range<Agent>),
    Import,
}

/// Makes new knowledge from old.
#[derive(Default)]
pub(super) struct Algebra {
    /// Each change, its two operands and its result.
    recent: Vec<(Change, [Knowledge; 3])>,
    alive: Rc<Cell<usize>>,
    /// The entries that have been handled.
    pub work: u64,
}

impl Algebra {
    pub fn bytes_held(&self) -> usize {
        self.alive.get() * size_of::<Entry>()
    }

    /// Keeps the largest of each invocation's entries, and shares an operand that is equal to the result.
    fn finish(&mut self, mut entries: Vec<Entry>, operands: &[&Knowledge]) -> Knowledge {
        self.work += entries.len() as u64;
        entries.sort_by_key(|entry| entry.agent);
        entries.dedup_by(|next, kept| (next.agent == kept.agent).then(|| kept.raise(next)).is_some());
        if let Some(&same) = operands.iter().find(|operand| operand.entries() == entries) {
            return same.clone();
        }
        entries.shrink_to_fit();
        self.alive.set(self.alive.get() + entries.len());
        Knowledge(Some(Rc::new(Entries { sorted: entries, alive: self.alive.clone() })))
    }

    fn apply(&mut self, change: Change, a: &Knowledge, b: &Knowledge) -> Knowledge {
        let is_same = |(earlier, [x, y, _]): &&(Change, [Knowledge; 3])| {
            (x.identity(), y.identity()) == (a.identity(), b.identity()) && *earlier == change
        };
        if let Some((_, [.., result])) = self.recent.iter().rfind(is_same) {
            return result.clone();
        }
        let mut entries = [a.entries(), b.entries()].concat();
        for entry in &mut entries {
            match &change {
                Change::Promote(scope, agents) if agents.contains(&entry.agent) => {
                    entry.available[..*scope as usize].fill(entry.ordered);
                }
                Change::Import => entry.imported = entry.ordered,
                _ => {}
            }
        }
        let result = self.finish(entries, &[b, a]);
        self.recent.drain(..(self.recent.len() + 1).saturating_sub(REMEMBERED));
        self.recent.push((change, [a.clone(), b.clone(), result.clone()]));
        result
    }

    pub fn change(&mut self, knowledge: &mut Knowledge, change: Change) {
        if knowledge.0.is_some() {
            *knowledge = self.apply(change, knowledge, &Knowledge::default());
        }
    }

    pub fn join(&mut self, into: &mut Knowledge, other: &Knowledge) {
        if into.0.is_none() {
            *into = other.clone();
        } else if other.0.is_some() && into.identity() != other.identity() {
            *into = self.apply(Change::Join, into, other);
        }
    }

    /// Joins some releases.
    pub fn gather<'r>(&mut self, releases: impl Iterator<Item = &'r Release>) -> Knowledge {
        let (mut known, mut own, mut last) = (Knowledge::default(), Vec::new(), std::ptr::null());
        for release in releases {
            if std::mem::replace(&mut last, release.known.identity()) != last {
                self.join(&mut known, &release.known);
            }
            own.push(release.own);
        }
        self.finish([known.entries(), &own].concat(), &[&known])
    }
}
