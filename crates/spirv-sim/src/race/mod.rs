//! Finds data races, as Vulkan's memory model defines them.
//!
//! Happens-before is kept for each storage class apart, since semantics order only the classes that they name. Two
//! accesses that it orders still race if one is private, or a write does not become available and visible in between.

mod knowledge;
mod order;
mod sync;

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::device::Location;
use crate::program::Pc;
use crate::{Cause, limits};
use knowledge::{Algebra, Entry, Epoch};
pub(crate) use order::{Class, Order, Scope, Semantics};
pub(crate) use sync::Clock;
use sync::Message;

/// The most accesses that are remembered for a dword.
const RECORDS: usize = 8;

/// An invocation's number in a dispatch. Each workgroup has a whole number of subgroups.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Agent(pub u64);

/// The sizes of subgroups and workgroups.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub subgroup: u64,
    pub workgroup: u64,
}

impl Shape {
    fn instance(self, agent: Agent, scope: Scope) -> u64 {
        agent.0 / [1, self.subgroup, self.workgroup, u64::MAX][scope as usize]
    }

    fn workgroup(self, agent: Agent) -> Range<Agent> {
        let first = agent.0 - agent.0 % self.workgroup;
        Agent(first)..Agent(first + self.workgroup)
    }

    /// The narrowest scope that holds two invocations.
    fn distance(self, a: Agent, b: Agent) -> Scope {
        match a.0 ^ b.0 {
            0 => Scope::Invocation,
            differing if differing < self.subgroup => Scope::Subgroup,
            _ if a.0 / self.workgroup == b.0 / self.workgroup => Scope::Workgroup,
            _ => Scope::Device,
        }
    }
}

/// An access to a scalar.
#[derive(Clone, Copy)]
pub(crate) struct Event {
    pub pc: Pc,
    pub at: Location,
    pub bytes: u8,
    pub reads: bool,
    pub writes: bool,
    pub order: Order,
    pub semantics: Semantics,
}

/// An access to a dword.
#[derive(Clone, Copy)]
pub(crate) struct Record {
    pub agent: Agent,
    pub pc: Pc,
    pub writes: bool,
    epoch: Epoch,
    order: Order,
    /// One bit for each byte of the dword, and the size of the whole access.
    mask: u8,
    bytes: u8,
}

pub(crate) struct Found {
    pub at: Location,
    pub records: [Record; 2],
    pub cause: Cause,
    pub count: u64,
}

type Records = SmallVec<[Record; 2]>;

pub(crate) struct Detector {
    shape: Shape,
    is_glsl_model: bool,
    algebra: Algebra,
    /// For buffers, and for the memory of the current workgroup.
    records: [FxHashMap<Location, Records>; 2],
    spilled: usize,
    messages: FxHashMap<Location, Vec<Message>>,
    pub found: Vec<Found>,
    pub unlisted: u64,
    by_sites: FxHashMap<[u32; 2], usize>,
}

impl Detector {
    pub fn new(shape: Shape, is_glsl_model: bool) -> Self {
        Self {
            shape,
            is_glsl_model,
            algebra: Algebra::default(),
            records: Default::default(),
            spilled: 0,
            messages: FxHashMap::default(),
            found: Vec::new(),
            unlisted: 0,
            by_sites: FxHashMap::default(),
        }
    }

    /// Forgets the memory of the last workgroup.
    pub fn start_workgroup(&mut self) {
        for (at, records) in self.records[1].drain() {
            self.spilled -= usize::from(records.spilled());
            self.messages.remove(&at);
        }
    }

    /// The work that has been done on clocks since the last call, in steps.
    pub fn take_steps(&mut self) -> u64 {
        std::mem::take(&mut self.algebra.work)
    }

    pub fn bytes_held(&self) -> u64 {
        let slots = self.records.iter().map(FxHashMap::capacity).sum::<usize>() * size_of::<(Location, Records)>();
        let messages = self.messages.capacity() * 4 * size_of::<Message>();
        (slots + self.spilled * RECORDS * size_of::<Record>() + messages + self.algebra.bytes_held()) as u64
    }

    /// Checks an access and remembers it. `sites` gives the instruction of each operation.
    pub fn access(&mut self, clock: &mut Clock, event: Event, sites: &[u32]) {
        let Event { pc, at, bytes, reads, writes, order, semantics } = event;
        if order.atomic && reads {
            self.atomic_read(clock, at, semantics);
        }
        for (dword, covered) in at.dwords(bytes) {
            let mask = (1 << covered.end) - (1 << covered.start);
            self.check(
                clock,
                dword,
                Record { agent: clock.agent, pc, writes, epoch: clock.epoch, order, mask, bytes },
                reads,
                sites,
            );
        }
        // Only an atomic that also reads carries a release sequence on.
        if writes && !reads && !self.messages.is_empty() {
            self.messages.remove(&at);
        }
        if order.atomic && writes {
            self.atomic_write(clock, at, semantics);
        }
    }

    fn check(&mut self, clock: &Clock, dword: Location, new: Record, reads: bool, sites: &[u32]) {
        let is_shared = matches!(new.order.class, Class::Workgroup | Class::Output);
        let (records, shape) = (self.records[usize::from(is_shared)].entry(dword).or_default(), self.shape);
        for old in records.iter().filter(|old| old.mask & new.mask != 0 && (old.writes || new.writes)) {
            let Some(cause) = conflict(old, &new, reads, clock, shape.distance(old.agent, new.agent)) else { continue };
            let mut pair = [old, &new].map(|record| sites[record.pc as usize]);
            pair.sort_unstable();
            if let Some(&index) = self.by_sites.get(&pair) {
                self.found[index].count += 1;
            } else if self.found.len() < limits::LISTED {
                let at = dword.plus((old.mask & new.mask).trailing_zeros().into());
                self.by_sites.insert(pair, self.found.len());
                self.found.push(Found { at, records: [*old, new], cause, count: 1 });
            } else {
                self.unlisted += 1;
            }
        }
        let was_spilled = records.spilled();
        remember(records, new, shape);
        self.spilled += usize::from(records.spilled() && !was_spilled);
    }
}

/// Why two accesses race, of which one writes. `need` is the narrowest scope that holds both invocations.
fn conflict(old: &Record, new: &Record, reads: bool, clock: &Clock, need: Scope) -> Option<Cause> {
    let both_atomic = old.order.atomic && new.order.atomic;
    let in_scope = old.order.scope >= need && new.order.scope >= need;
    if need == Scope::Invocation || both_atomic && in_scope && old.bytes == new.bytes {
        return None;
    }
    let view = clock.views.as_ref().map(|views| &views[new.order.class as usize]);
    let Some((view, entry)) = view.map(|view| (view, view.known.get(old.agent))).filter(|it| it.1.ordered >= old.epoch)
    else {
        return Some(if both_atomic { Cause::Scope } else { Cause::Unordered });
    };
    let is_available =
        |it: Entry| it.ordered >= old.epoch && (old.order.scope >= need || it.available[need.level()] >= old.epoch);
    let is_visible = || {
        // Another invocation may have brought the write as far as this workgroup.
        let in_group = if new.order.scope >= Scope::Workgroup {
            entry
        } else {
            view.visible[Scope::Workgroup.level()].get(old.agent)
        };
        new.order.scope >= need
            || is_available(view.visible[need.level()].get(old.agent))
            || in_group.imported >= old.epoch
    };
    if old.order.private || new.order.private {
        Some(Cause::Private)
    } else if old.writes && !is_available(entry) {
        Some(Cause::NotAvailable)
    } else {
        (old.writes && reads && !is_visible()).then_some(Cause::NotVisible)
    }
}

/// A plain write hides all that came before it. Among too many others, the one most like the newest makes room.
fn remember(records: &mut Records, new: Record, shape: Shape) {
    let is_plain_write = |record: &Record| record.writes && !record.order.atomic;
    records.retain(|old| {
        if is_plain_write(&new) || (old.agent, old.writes, old.order) == (new.agent, new.writes, new.order) {
            old.mask &= !new.mask;
        }
        old.mask != 0
    });
    let difference = |old: &&mut Record| {
        let kind = (old.writes, old.order, old.mask) != (new.writes, new.order, new.mask);
        (is_plain_write(old), kind, shape.distance(old.agent, new.agent))
    };
    if records.len() < RECORDS {
        records.push(new);
    } else if let Some(old) = records.iter_mut().min_by_key(difference) {
        *old = new;
    }
}
