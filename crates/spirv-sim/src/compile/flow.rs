//! Functions, blocks and branches.

use std::ops::Range;
use std::rc::Rc;

use rspirv::spirv::Op;
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::TOO_LARGE;
use super::{Compiler, Regs, Value};
use crate::alu::{Alu, ones};
use crate::error::Result;
use crate::module::{Id, Instruction};
use crate::program::{self, GroupOp, Pc, Reg};
use crate::{Fault, limits};

pub(super) struct Function {
    parameters: Vec<Id>,
    blocks: FxHashMap<Id, Block>,
    /// Each construct is one run of blocks: a loop's continue target follows its body, and a merge block follows all.
    order: Vec<Id>,
}

struct Block {
    instructions: Range<usize>,
    phis: Vec<usize>,
    /// The merge block, the continue target, and then every id that the last instruction may branch to.
    successors: Vec<Id>,
}

/// One copy of a function.
struct Frame {
    function: Rc<Function>,
    block: Id,
    starts: FxHashMap<Id, Pc>,
    /// The jumps to each block that is yet to be written.
    jumps: FxHashMap<Id, Vec<Pc>>,
    phis: FxHashMap<Id, Regs>,
    result: Regs,
    returns: Vec<Pc>,
}

impl Compiler<'_> {
    fn function(&mut self, id: Id) -> Result<Rc<Function>> {
        if let Some(function) = self.functions.get(&id) {
            return Ok(function.clone());
        }
        let header = self.module.definition(id)?;
        if header.op != Op::Function {
            return Err(self.module.not_a(id, "a function"));
        }
        let mut function = Function { parameters: Vec::new(), blocks: FxHashMap::default(), order: Vec::new() };
        let (mut first, mut current) = (None, Id(0));
        for it in self.module.instructions(header.index + 1).take_while(|it| it.op != Op::FunctionEnd) {
            self.code.charge(1)?;
            if it.op == Op::FunctionParameter {
                function.parameters.push(it.result);
            } else if it.op == Op::Label {
                let instructions = it.index + 1..it.index + 1;
                function.blocks.insert(it.result, Block { instructions, phis: Vec::new(), successors: Vec::new() });
                (first, current) = (first.or(Some(it.result)), it.result);
            } else if let Some(block) = function.blocks.get_mut(&current) {
                block.instructions.end = it.index + 1;
                let targets = match it.op {
                    Op::Branch | Op::SelectionMerge => vec![it.word(0)?],
                    Op::LoopMerge => vec![it.word(0)?, it.word(1)?],
                    Op::BranchConditional => vec![it.word(2)?, it.word(1)?],
                    Op::Switch => self.cases(it)?.iter().rev().map(|case| case.1.0).chain([it.word(1)?]).collect(),
                    _ => Vec::new(),
                };
                block.successors.extend(targets.into_iter().map(Id));
                block.phis.extend((it.op == Op::Phi).then_some(it.index));
            }
        }
        function.order = structured_order(&function.blocks, first.ok_or_else(|| self.module.not_a(id, "defined"))?);
        Ok(self.functions.entry(id).or_insert(Rc::new(function)).clone())
    }

    fn cases(&self, switch: Instruction<'_>) -> Result<Vec<(u64, Id)>> {
        let bits = self.ty(self.module.definition(switch.id(0)?)?.ty)?.bits()?;
        let case = |words: &[u32]| match *words {
            [low, high, target] => (u64::from(high) << 32 | u64::from(low), Id(target)),
            _ => (u64::from(words[0]) & ones(bits), Id(words[1])),
        };
        Ok(switch.rest(2).chunks_exact(if bits == 64 { 3 } else { 2 }).map(case).collect())
    }

    /// How many instructions a function has with its calls inlined. What is wrong with it is left to [`Self::inline`].
    fn inlined_size(&mut self, id: Id, depth: u64, known: &mut FxHashMap<Id, u64>) -> u64 {
        if depth > limits::NESTING || known.contains_key(&id) {
            return known.get(&id).copied().unwrap_or(0);
        }
        known.insert(id, 0);
        let (Ok(function), mut size) = (self.function(id), 0_u64) else { return 0 };
        for index in function.order.iter().flat_map(|block| function.blocks[block].instructions.clone()) {
            let it = self.module.instruction(index);
            let callee = if it.op == Op::FunctionCall { it.id(0).ok() } else { None };
            let inner = callee.map_or(0, |callee| self.inlined_size(callee, depth + 1, known));
            size = size.saturating_add(inner).saturating_add(1);
        }
        known.insert(id, size);
        size
    }

    /// Writes a copy of a function, and gives its result to the call.
    pub(super) fn inline(&mut self, id: Id, arguments: &[Value], call: Option<Instruction<'_>>) -> Result<()> {
        if self.calls.contains(&id) {
            return Err(Fault::malformed("a function calls itself"));
        }
        Fault::check_limit(self.calls.len() as u64 + 1, limits::NESTING, "nested calls")?;
        let function = self.function(id)?;
        if self.calls.is_empty() {
            // A few calls can stand for more than is quick to count by writing it.
            let size = self.inlined_size(id, 0, &mut FxHashMap::default());
            Fault::check_limit(size, limits::PROGRAM_SIZE, TOO_LARGE)?;
        }
        if function.parameters.len() != arguments.len() {
            return Err(Fault::malformed("the arguments do not fit the function"));
        }
        self.code.charge((arguments.len() + function.order.len()) as u64)?;
        self.values.extend(function.parameters.iter().copied().zip(arguments.iter().cloned()));
        let count = call.map_or(Ok(0), |call| self.size_of(&*self.ty(call.ty)?))?;
        let mut frame = Frame {
            function: function.clone(),
            block: Id(0),
            starts: FxHashMap::default(),
            jumps: [(function.order[0], Vec::new())].into_iter().collect(),
            phis: FxHashMap::default(),
            result: self.code.registers(count),
            returns: Vec::new(),
        };
        self.calls.push(id);
        for &block in &function.order {
            let Some(jumps) = frame.jumps.remove(&block) else { continue };
            self.arrive(jumps);
            frame.starts.insert(block, self.code.here());
            frame.block = block;
            self.block(&mut frame, function.blocks[&block].instructions.clone())?;
        }
        if let Some(&block) = frame.jumps.keys().next() {
            return Err(self.module.not_a(block, "a block that can be reached"));
        }
        self.calls.pop();
        self.arrive(frame.returns);
        call.map_or(Ok(()), |call| {
            self.code.site = call.index;
            self.define(call, frame.result).map(drop)
        })
    }

    /// Makes jumps lead here. One that would only lead to the next operation is dropped.
    fn arrive(&mut self, mut jumps: Vec<Pc>) {
        if jumps.pop_if(|&mut last| last + 1 == self.code.here()).is_some() {
            self.code.program.ops.pop();
            self.code.program.sites.pop();
        }
        jumps.into_iter().for_each(|jump| self.code.land(jump));
    }

    fn block(&mut self, frame: &mut Frame, instructions: Range<usize>) -> Result<()> {
        for index in instructions {
            let it = self.module.instruction(index);
            self.code.site = index;
            self.code.charge(1 + it.operands.len() as u64 / 8)?;
            match it.op {
                Op::SelectionMerge | Op::LoopMerge => {}
                Op::Phi => {
                    let regs = self.phi(frame, it)?;
                    self.define(it, regs)?;
                }
                Op::FunctionCall => {
                    let arguments = it.rest(1).iter().map(|&id| self.value(Id(id))).collect::<Result<Vec<_>>>()?;
                    self.inline(it.id(0)?, &arguments, Some(it))?;
                }
                _ if self.terminator(frame, it)? => return Ok(()),
                _ => self.instruction(it)?,
            }
        }
        Err(Fault::malformed("a block ends with no branch"))
    }

    fn terminator(&mut self, frame: &mut Frame, it: Instruction<'_>) -> Result<bool> {
        match it.op {
            Op::Branch => self.edge(frame, it.id(0)?)?,
            Op::BranchConditional => {
                self.edge_if(frame, self.scalar_operand(it, 0)?, it.id(1)?)?;
                self.edge(frame, it.id(2)?)?;
            }
            Op::Switch => {
                let selector = self.scalar_operand(it, 0)?;
                for (value, target) in self.cases(it)? {
                    let matches = self.code.with(Alu::Eq, 64, selector, value);
                    self.edge_if(frame, matches, target)?;
                }
                self.edge(frame, it.id(1)?)?;
            }
            Op::Return | Op::ReturnValue => {
                let value = if it.op == Op::Return { Regs::new() } else { self.operand(it, 0)?.regs };
                if value.len() != frame.result.len() {
                    return Err(Fault::malformed("the value does not fit the function's type"));
                }
                frame.result.iter().zip(value).for_each(|(&to, from)| self.code.copy(to, from));
                frame.returns.push(self.code.push(program::Op::Jump(0)));
            }
            Op::Kill | Op::TerminateInvocation => {
                let yes = self.code.constant(1);
                self.code.copy(Reg::HELPER, yes);
                self.code.push(program::Op::End);
            }
            Op::IgnoreIntersectionKHR | Op::TerminateRayKHR | Op::EmitMeshTasksEXT => {
                self.code.push(program::Op::End);
            }
            Op::Unreachable => _ = self.code.push(program::Op::Unreachable),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn phi(&mut self, frame: &mut Frame, phi: Instruction<'_>) -> Result<Regs> {
        let count = self.size_of(&*self.ty(phi.ty)?)?;
        Ok(frame.phis.entry(phi.result).or_insert_with(|| self.code.registers(count)).clone())
    }

    fn edge_if(&mut self, frame: &mut Frame, condition: Reg, target: Id) -> Result<()> {
        let skip = self.code.push(program::Op::JumpUnless { condition, target: 0 });
        self.edge(frame, target)?;
        self.code.land(skip);
        Ok(())
    }

    /// Gives the phis of a block their values, all at once, and jumps there.
    fn edge(&mut self, frame: &mut Frame, target: Id) -> Result<()> {
        let function = frame.function.clone();
        let block =
            function.blocks.get(&target).ok_or_else(|| self.module.not_a(target, "a block of this function"))?;
        let mut moves = Vec::new();
        for phi in block.phis.iter().map(|&index| self.module.instruction(index)) {
            self.code.charge(phi.operands.len() as u64 / 8)?;
            let pair = phi.operands.as_chunks().0.iter().find(|&&[_, from]| from == frame.block.0);
            let [id, _] = *pair.ok_or_else(|| self.module.not_a(phi.result, "given a value from this block"))?;
            let (to, from) = (self.phi(frame, phi)?, self.value(Id(id))?.regs);
            if to.len() != from.len() {
                return Err(self.module.not_a(Id(id), "of its phi's type"));
            }
            moves.extend(to.into_iter().zip(from).filter(|(to, from)| to != from));
        }
        let mut written = FxHashSet::default();
        for (to, from) in &mut moves {
            if written.contains(from) {
                *from = self.code.make(|saved| program::Op::Copy { to: saved, from: *from });
            }
            written.insert(*to);
        }
        moves.into_iter().for_each(|(to, from)| self.code.copy(to, from));
        match frame.starts.get(&target) {
            Some(&start) => {
                if self.code.last_meeting >= Some(start) {
                    self.code.push(program::Op::Group(Box::new(GroupOp::Converge)));
                }
                self.code.push(program::Op::Repeat(start));
            }
            None => frame.jumps.entry(target).or_default().push(self.code.push(program::Op::Jump(0))),
        }
        Ok(())
    }
}

/// The reverse of a post-order in which a header's merge block and continue target are visited first.
fn structured_order(blocks: &FxHashMap<Id, Block>, first: Id) -> Vec<Id> {
    let (mut order, mut seen) = (Vec::new(), FxHashSet::from_iter([first]));
    let mut path = vec![(first, blocks[&first].successors.iter())];
    while let Some((block, successors)) = path.last_mut() {
        match successors.find(|&next| blocks.contains_key(next) && seen.insert(*next)) {
            Some(next) => path.push((*next, blocks[next].successors.iter())),
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
