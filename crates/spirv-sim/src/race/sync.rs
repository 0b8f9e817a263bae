//! Releases and acquires: by fences, by control barriers and by atomics.

use rspirv::spirv::MemorySemantics;
use smallvec::SmallVec;

use super::knowledge::{Change, Entry, Epoch, Knowledge, Release};
use super::{Agent, Class, Detector, Scope, Semantics};
use crate::device::Location;

/// What an invocation knows of one storage class. The arrays are by [`Scope::level`].
#[derive(Clone, Default)]
pub(super) struct View {
    pub known: Knowledge,
    /// What it knew when it last made memory visible.
    pub visible: [Knowledge; 3],
    /// Its last release fence, which its later atomic writes and control barriers pass on.
    released: [Option<Release>; 3],
    /// What its atomic reads and control barriers have been offered, which a later acquire takes.
    offered: [Knowledge; 3],
    /// The last of its own epochs that it has made available.
    available: [Epoch; 3],
}

/// An invocation's place in the order of events.
#[derive(Clone)]
pub(crate) struct Clock {
    pub(super) agent: Agent,
    pub(super) epoch: Epoch,
    /// By class, once it has synchronised.
    pub(super) views: Option<Box<[View; 4]>>,
}

impl Clock {
    pub fn new(agent: Agent) -> Self {
        Self { agent, epoch: 1, views: None }
    }

    fn view(&mut self, class: Class) -> &mut View {
        &mut self.views.get_or_insert_default()[class as usize]
    }

    fn released(&self, class: Class, scope: Scope) -> Option<&Release> {
        self.views.as_ref()?[class as usize].released[scope.level()].as_ref()
    }
}

/// What the release sequence of an atomic location offers to one instance of a scope.
pub(super) struct Message {
    class: Class,
    scope: Scope,
    instance: u64,
    knowledge: Knowledge,
}

impl Detector {
    fn release(&mut self, clock: &mut Clock, semantics: Semantics) -> SmallVec<[(Class, Release); 4]> {
        let (agent, epoch, mut releases) = (clock.agent, clock.epoch, SmallVec::new());
        for class in semantics.released() {
            let view = clock.view(class);
            if semantics.flags.contains(MemorySemantics::MAKE_AVAILABLE) {
                view.available[..semantics.scope as usize].fill(epoch);
                self.algebra.change(&mut view.known, Change::Promote(semantics.scope, self.shape.workgroup(agent)));
            }
            let own = Entry { agent, ordered: epoch, available: view.available, imported: 0 };
            releases.push((class, Release { known: view.known.clone(), own }));
            clock.epoch = epoch.saturating_add(1);
        }
        releases
    }

    fn release_fence(&mut self, clock: &mut Clock, semantics: Semantics) {
        for (class, release) in self.release(clock, semantics) {
            clock.view(class).released[..semantics.scope as usize].fill(Some(release));
        }
    }

    /// Takes what has been offered: by one location, or else by all.
    fn acquire(&mut self, clock: &mut Clock, semantics: Semantics, from: Option<Location>) {
        let agent = clock.agent;
        for class in semantics.acquired() {
            let view = clock.view(class);
            for scope in semantics.scope.and_within() {
                let offered = match from {
                    Some(at) => self.message(at, class, scope, agent),
                    None => std::mem::take(&mut view.offered[scope.level()]),
                };
                self.algebra.join(&mut view.known, &offered);
            }
            if semantics.flags.contains(MemorySemantics::MAKE_VISIBLE) {
                if semantics.scope == Scope::Device {
                    self.algebra.change(&mut view.known, Change::Import);
                }
                view.visible[..semantics.scope as usize].fill(view.known.clone());
            }
        }
    }

    /// `OpMemoryBarrier`. What it acquires, it also releases.
    pub fn fence(&mut self, clock: &mut Clock, semantics: Semantics) {
        self.acquire(clock, semantics, None);
        self.release_fence(clock, semantics);
    }

    /// `OpControlBarrier`, for the invocations that meet there, in order.
    pub fn barrier(&mut self, members: &mut [(&mut Clock, Semantics)], execution: Scope) {
        members.iter_mut().for_each(|(clock, semantics)| self.fence(clock, *semantics));
        let shape = self.shape;
        for (scope, class) in execution.and_within().flat_map(|scope| Class::ALL.map(|class| (scope, class))) {
            for together in members.chunk_by_mut(|a, b| shape.distance(a.0.agent, b.0.agent) <= scope) {
                if together.iter().any(|(clock, _)| clock.released(class, scope).is_some()) {
                    let all =
                        self.algebra.gather(together.iter().filter_map(|(clock, _)| clock.released(class, scope)));
                    for (clock, _) in together {
                        self.algebra.join(&mut clock.view(class).offered[scope.level()], &all);
                    }
                }
            }
        }
        for (clock, semantics) in members {
            // In GLSL's model, a memory barrier that comes before a control barrier works both ways.
            if self.is_glsl_model {
                self.acquire(clock, Semantics::acquire_all(execution), None);
            }
            self.acquire(clock, *semantics, None);
        }
    }

    fn message(&self, at: Location, class: Class, scope: Scope, agent: Agent) -> Knowledge {
        let wanted = (class, scope, self.shape.instance(agent, scope));
        let found = self.messages.get(&at).into_iter().flatten().find(|it| (it.class, it.scope, it.instance) == wanted);
        found.map(|message| message.knowledge.clone()).unwrap_or_default()
    }

    pub(super) fn atomic_read(&mut self, clock: &mut Clock, at: Location, semantics: Semantics) {
        for message in self.messages.get(&at).into_iter().flatten() {
            if message.scope <= semantics.scope && message.instance == self.shape.instance(clock.agent, message.scope) {
                self.algebra.join(&mut clock.view(message.class).offered[message.scope.level()], &message.knowledge);
            }
        }
        self.acquire(clock, semantics, Some(at));
    }

    pub(super) fn atomic_write(&mut self, clock: &mut Clock, at: Location, semantics: Semantics) {
        let own = self.release(clock, semantics);
        if clock.views.is_none() {
            return;
        }
        let (shape, agent) = (self.shape, clock.agent);
        for (scope, class) in semantics.scope.and_within().flat_map(|scope| Class::ALL.map(|class| (scope, class))) {
            let own = own.iter().find(|(released, _)| *released == class).map(|(_, release)| release);
            let Some(release) = own.or(clock.released(class, scope)) else { continue };
            let (mut knowledge, instance) = (self.message(at, class, scope, agent), shape.instance(agent, scope));
            let added = self.algebra.gather([release].into_iter());
            self.algebra.join(&mut knowledge, &added);
            let messages = self.messages.entry(at).or_default();
            // Workgroups run one after another, so what was offered within an earlier one is of no more use.
            let first = shape.instance(shape.workgroup(agent).start, scope);
            messages
                .retain(|it| (it.class, it.scope) != (class, scope) || it.instance != instance && it.instance >= first);
            messages.push(Message { class, scope, instance, knowledge });
        }
    }
}
