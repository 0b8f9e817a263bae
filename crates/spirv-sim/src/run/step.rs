//! The interpreter's loop.

use super::{Invocation, Machine, State, TURN};
use crate::Fault;
use crate::alu::Alu;
use crate::error::Result;
use crate::program::{Op, Pc, Reg};
use crate::provenance::{Tag, propagate};

/// Runs operations that touch only registers, from `pc` up to another kind, or to a loop once `budget` is spent.
/// It gives the place of that operation, and the number that it ran.
#[inline(never)]
fn compute<const TRACK: bool>(ops: &[Op], it: &mut Invocation, budget: u64) -> (Pc, u64) {
    let (regs, tags, mut pc, mut steps) = (&mut it.regs[..], &mut it.tags[..], it.pc, 0);
    loop {
        pc = match ops[pc as usize] {
            Op::Alu { alu, bits, to, args } => {
                let values = [regs[args[0].index()], regs[args[1].index()], regs[args[2].index()]];
                if TRACK {
                    if alu == Alu::SelectAddress && is_open_choice(tags, args) {
                        break;
                    }
                    let (earlier, rest) = tags.split_at_mut(to.index());
                    let given = [&earlier[args[0].index()], &earlier[args[1].index()], &earlier[args[2].index()]];
                    propagate(alu, bits, values, given, &mut rest[0]);
                }
                regs[to.index()] = alu.evaluate(bits, values);
                pc + 1
            }
            Op::Copy { to, from } => {
                regs[to.index()] = regs[from.index()];
                if TRACK {
                    tags[to.index()] = tags[from.index()];
                }
                pc + 1
            }
            Op::Jump(target) => target,
            Op::Repeat(target) if steps < budget => target,
            Op::JumpUnless { condition, target } if !(TRACK && tags[condition.index()].unknown) => {
                if regs[condition.index()] == 0 { target } else { pc + 1 }
            }
            _ => break,
        };
        steps += 1;
    }
    (pc, steps)
}

/// Whether an unknown input selects between values from different places.
#[inline]
fn is_open_choice(tags: &[Tag], [condition, yes, no]: [Reg; 3]) -> bool {
    tags[condition.index()].unknown && !tags[yes.index()].has_same_terms(&tags[no.index()])
}

impl Machine<'_> {
    /// Runs an invocation until it must wait, ends, or has had its turn.
    pub(super) fn resume<const TRACK: bool>(&mut self, it: &mut Invocation) -> Result<()> {
        let (ops, end) = (&self.program.ops, self.report.steps + TURN);
        while it.state == State::Ready {
            let (pc, steps) = compute::<TRACK>(ops, it, end.saturating_sub(self.report.steps));
            (it.pc, self.report.steps) = (pc + 1, self.report.steps + steps + 1);
            match &ops[pc as usize] {
                Op::Access(access) => self.access::<TRACK>(access, it)?,
                Op::Repeat(target) => {
                    if !self.explorer.is_exploring() {
                        self.check_limits()?;
                    }
                    it.pc = *target;
                    break;
                }
                op => self.perform(op, it)?,
            }
        }
        Ok(())
    }

    fn perform(&mut self, op: &Op, it: &mut Invocation) -> Result<()> {
        let is_real = !self.explorer.is_exploring();
        match *op {
            Op::Alu { args: [condition, ..], .. } | Op::JumpUnless { condition, .. } => self.fork(it, condition),
            Op::Unknown { to } => it.set(to, 0, Tag::UNKNOWN),
            Op::LoadIndexed { to, first, count, index } => {
                let from = self.indexed(it, first, count, index)?.unwrap_or(Reg::ZERO);
                let mut tag = *it.tag(from);
                tag.unknown |= it.tag(index).unknown;
                it.set(to, it[from], tag);
            }
            Op::StoreIndexed { from, first, count, index } => {
                if let Some(to) = self.indexed(it, first, count, index)? {
                    it.set(to, it[from], *it.tag(from));
                }
            }
            Op::Image(ref image) => self.image(image, it)?,
            Op::Query { to, handle, query } => self.query(to, handle, query, it)?,
            Op::Group(_) => it.state = State::InSubgroup,
            Op::Barrier(_) => it.state = State::AtBarrier,
            Op::Fence(semantics) => {
                if let Some(detector) = self.detector.as_mut().filter(|_| is_real) {
                    detector.fence(&mut it.clock, semantics);
                }
            }
            Op::UseAddress(address) => {
                let target = self.device.physical(it[address], 0).ok();
                self.use_pointer(it, address, (it[address], 0), target, false);
            }
            Op::UseDescriptor(handle) => self.use_descriptor(it, handle),
            Op::Clock { to } => it.set(to, self.report.steps, Tag::NONE),
            Op::EmitVertex if is_real => self.outputs(it),
            Op::Print(ref print) if is_real => self.print(print, it),
            Op::Warn(warning) if is_real => self.warn(warning),
            Op::Unreachable if !it.assumes => return Err(Fault::Unreachable),
            Op::Unreachable | Op::End => it.state = State::Ended,
            _ => {}
        }
        Ok(())
    }

    /// The register that an index into a variable names.
    fn indexed(&mut self, it: &Invocation, first: Reg, count: u32, index: Reg) -> Result<Option<Reg>> {
        if it[index] < count.into() {
            return Ok(Some(Reg(first.0 + it[index] as u32)));
        }
        let fault = Fault::OutOfBounds { what: "the variable".into(), offset: it[index] as i64, size: count.into() };
        self.tolerate(fault, it.assumes || it.tag(index).unknown).map(|()| None)
    }
}
