//! Runs a dispatch, a workgroup at a time.
//!
//! An invocation runs alone until it must meet others, ends, or has had its turn. Of those that wait within a
//! subgroup, the ones at the lowest address go on together, which gives maximal reconvergence.

mod access;
mod explore;
mod image;
mod interface;
mod print;
mod step;
mod subgroup;

use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::program::{Op, Pc, Reg, Resource};
use crate::provenance::{Tag, Uses};
use crate::race::{Agent, Clock, Detector, Found, Scope, Shape};
use crate::{BufferId, Device, Dispatch, Error, Fault, Host, InvocationId, Party, Program, Race, Report};
pub(crate) use access::Window;

/// The steps for which an invocation, or a subgroup, runs before the next has a turn.
const TURN: u64 = 20_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Ready,
    /// It waits for its subgroup, at the operation before its `pc`.
    InSubgroup,
    AtBarrier,
    Ended,
}

#[derive(Clone)]
struct Invocation {
    agent: Agent,
    state: State,
    pc: Pc,
    /// Empty before it starts, and after it ends.
    regs: Vec<u64>,
    /// Empty if provenance is off.
    tags: Vec<Tag>,
    clock: Clock,
    /// Whether it has taken a branch that depends on an unknown input.
    assumes: bool,
}

impl std::ops::Index<Reg> for Invocation {
    type Output = u64;

    #[inline(always)]
    fn index(&self, reg: Reg) -> &u64 {
        &self.regs[reg.index()]
    }
}

impl Invocation {
    #[inline(always)]
    fn tag(&self, reg: Reg) -> &Tag {
        self.tags.get(reg.index()).unwrap_or(&Tag::NONE)
    }

    #[inline(always)]
    fn set(&mut self, reg: Reg, value: u64, tag: Tag) {
        self.regs[reg.index()] = value;
        if let Some(slot) = self.tags.get_mut(reg.index()) {
            *slot = tag;
        }
    }

    /// The operation that it is running, or waits at.
    fn at(&self) -> Pc {
        self.pc.saturating_sub(1)
    }
}

pub(crate) struct Machine<'a> {
    pub program: &'a Program,
    pub dispatch: &'a Dispatch,
    pub device: &'a mut Device,
    pub host: &'a mut dyn Host,
    pub report: Report,
    shape: Shape,
    windows: FxHashMap<u64, Window<'a>>,
    uses: Uses,
    detector: Option<Detector>,
    explorer: explore::Explorer,
    /// The registers of invocations that have ended, with their constants still in place.
    spare: Vec<(Vec<u64>, Vec<Tag>)>,
    /// The bytes of registers and of the report.
    held: u64,
}

impl Device {
    /// Runs a program, after everything that has been run before.
    pub fn run(&mut self, program: &Program, dispatch: &Dispatch) -> Result<Report, Error> {
        self.run_with(program, dispatch, &mut ())
    }

    /// As [`run`](Self::run), for a device that has buffers of the host's.
    pub fn run_with(&mut self, program: &Program, dispatch: &Dispatch, host: &mut dyn Host) -> Result<Report, Error> {
        let subgroup = u64::from(dispatch.subgroup_size);
        if !(subgroup.is_power_of_two() && (4..=64).contains(&subgroup)) {
            return Err(Fault::Input(format!("a subgroup has 4, 8, 16, 32 or 64 invocations, not {subgroup}")).into());
        }
        if !dispatch.provenance {
            self.forget_provenance();
        }
        self.memory_limit = dispatch.limits.memory;
        let size = program.workgroup.map_or(subgroup, |size| size.into_iter().map(u64::from).product());
        let shape = Shape { subgroup, workgroup: size.next_multiple_of(subgroup) };
        let mut machine = Machine {
            program,
            dispatch,
            device: self,
            host,
            report: Report::default(),
            shape,
            windows: FxHashMap::default(),
            uses: Uses::default(),
            detector: dispatch.races.then(|| Detector::new(shape, program.is_glsl_model)),
            explorer: explore::Explorer::default(),
            spare: Vec::new(),
            held: 0,
        };
        let outcome = match &program.graph {
            Some(graph) => machine.run_graph(graph),
            None => machine.run_groups(size),
        };
        let report = outcome.map(|()| machine.finish());
        self.memory_limit = u64::MAX;
        report
    }
}

impl Machine<'_> {
    /// In a stage with no workgroups, each subgroup stands alone.
    fn run_groups(&mut self, size: u64) -> Result<(), Error> {
        let total = match self.program.workgroup {
            Some(_) => self.dispatch.groups.into_iter().map(u64::from).fold(size, u64::saturating_mul),
            None => self.dispatch.invocations.into(),
        };
        Fault::check_limit(total, self.dispatch.limits.steps.min(1 << 48), "steps, at one for each invocation,")?;
        let mut invocations = Vec::new();
        for group in 0..total.div_ceil(size) {
            let agents = (group * self.shape.workgroup..).take(size.min(total - group * size) as usize).map(Agent);
            invocations.clear();
            invocations.extend(agents.map(|agent| {
                let (regs, tags, clock) = (Vec::new(), Vec::new(), Clock::new(agent));
                Invocation { agent, state: State::Ready, pc: 0, regs, tags, clock, assumes: false }
            }));
            self.device.clear_shared();
            self.detector.iter_mut().for_each(Detector::start_workgroup);
            self.run_group(&mut invocations)?;
            self.shared_outputs(invocations[0].agent)?;
        }
        Ok(())
    }

    fn run_group(&mut self, invocations: &mut [Invocation]) -> Result<(), Error> {
        loop {
            for subgroup in invocations.chunks_mut(self.shape.subgroup as usize) {
                self.run_subgroup(subgroup)?;
            }
            if invocations.iter().all(|it| it.state == State::Ended) {
                return Ok(());
            } else if invocations.iter().all(|it| matches!(it.state, State::Ended | State::AtBarrier)) {
                self.pass_barrier(invocations);
            }
        }
    }

    fn run_subgroup(&mut self, subgroup: &mut [Invocation]) -> Result<(), Error> {
        let end = self.report.steps + TURN;
        loop {
            for it in subgroup.iter_mut().filter(|it| it.state == State::Ready) {
                self.take_turn(it).map_err(|fault| self.error(it, fault))?;
            }
            let waiting = subgroup.iter().filter(|it| it.state == State::InSubgroup).map(|it| it.pc).min();
            let Some(pc) = waiting.filter(|_| subgroup.iter().all(|it| it.state != State::Ready)) else {
                return Ok(());
            };
            self.meet(subgroup, pc);
            if self.report.steps >= end {
                let met = subgroup.iter().find(|it| it.pc == pc).unwrap_or(&subgroup[0]);
                return self.check_limits().map_err(|fault| self.error(met, fault));
            }
        }
    }

    fn take_turn(&mut self, it: &mut Invocation) -> Result<()> {
        if it.regs.is_empty() {
            self.start(it)?;
        }
        if self.dispatch.provenance { self.resume::<true>(it) } else { self.resume::<false>(it) }?;
        if it.state == State::Ended {
            self.end(it);
        } else if it.state == State::InSubgroup && self.report.steps <= self.dispatch.limits.steps {
            return Ok(());
        }
        self.check_limits()
    }

    /// Lets a workgroup go on from its barrier. An invocation that has ended does not hold it up.
    fn pass_barrier(&mut self, invocations: &mut [Invocation]) {
        if invocations.iter().any(|it| it.pc != invocations[0].pc) {
            self.warn("the invocations of a workgroup are not all at the same barrier");
        }
        let mut members = Vec::new();
        for it in invocations.iter_mut().filter(|it| it.state == State::AtBarrier) {
            it.state = State::Ready;
            if let Op::Barrier(semantics) = self.program.ops[it.at() as usize] {
                members.push((&mut it.clock, semantics));
            }
        }
        if let Some(detector) = &mut self.detector {
            detector.barrier(&mut members, Scope::Workgroup);
        }
    }

    pub fn check_limits(&mut self) -> Result<()> {
        let (detector, limits) = (self.detector.as_mut(), self.dispatch.limits);
        let (steps, records) = detector.map_or((0, 0), |detector| (detector.take_steps(), detector.bytes_held()));
        let memory = self.device.bytes_held() + self.uses.bytes_held() + records + self.held;
        (self.report.steps, self.report.memory) = (self.report.steps + steps, self.report.memory.max(memory));
        Fault::check_limit(self.report.steps, limits.steps, "steps")?;
        Fault::check_limit(memory, limits.memory, "bytes of memory")
    }

    pub fn hold(&mut self, bytes: u64) -> Result<()> {
        self.held = self.held.saturating_add(bytes);
        self.check_limits()
    }

    fn warn(&mut self, warning: &'static str) {
        *self.report.warnings.entry(warning).or_default() += 1;
    }

    fn identify(&self, Agent(agent): Agent) -> InvocationId {
        if self.program.workgroup.is_none() {
            return InvocationId { group: [0; 3], index: agent as u32 };
        }
        let (mut rest, Dispatch { groups, first_group, .. }) = (agent / self.shape.workgroup, self.dispatch);
        let group = [0, 1, 2].map(|axis| {
            let place = rest % u64::from(groups[axis]);
            rest /= u64::from(groups[axis]);
            first_group[axis].wrapping_add(place as u32)
        });
        InvocationId { group, index: (agent % self.shape.workgroup) as u32 }
    }

    fn error(&self, it: &Invocation, fault: Fault) -> Error {
        Error { invocation: Some(self.identify(it.agent)), ..Error::at(self.program.site(it.at()), fault) }
    }

    fn race(&self, Found { at, records, cause, count }: Found) -> Race {
        let mut place = at.place();
        let variable = self.program.resources.iter().find_map(|resource| match resource {
            Resource::Shared { name, bytes } if place.buffer == BufferId::SHARED && bytes.contains(&place.offset) => {
                place.offset -= bytes.start;
                Some(name.clone())
            }
            _ => None,
        });
        let parties = records.map(|record| Party {
            site: self.program.site(record.pc),
            invocation: self.identify(record.agent),
            writes: record.writes,
        });
        Race { place, variable, parties, cause, count }
    }

    fn finish(mut self) -> Report {
        if let Some(detector) = self.detector.take() {
            self.report.races = detector.found.into_iter().map(|found| self.race(found)).collect();
            if detector.unlisted > 0 {
                self.report.warnings.insert("there are more races than are listed", detector.unlisted);
            }
        }
        self.uses.report(self.program, self.device, self.host, &mut self.report);
        self.report
    }
}
