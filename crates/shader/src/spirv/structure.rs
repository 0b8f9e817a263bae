//! Gives a reducible graph the nested shape that SPIR-V asks for.
//!
//! A block with one predecessor is written inside the branch that leads to it. Any other follows its dominator, or
//! the loop that it leaves. Control gets there by naming the block in a variable and falling out of every construct
//! between, and a block tests that variable only if control may be passing it by. In compiled code it rarely is.

use spirv::Op as Spv;

use super::{Emitter, Id, Scalar};
use crate::Error;
use crate::ir::{BlockId, Exit, Function, Op, PerValue, Value};
use crate::limits::{self, MAX_NESTING};

pub(super) struct Structure {
    /// The header of the innermost loop around each block. A header is in its own loop.
    loop_of: Vec<Option<BlockId>>,
    /// For a header, that of the next loop out.
    outer: Vec<Option<BlockId>>,
    inline: Vec<bool>,
    /// For the header of an outermost loop, all its blocks.
    members: Vec<Vec<BlockId>>,
    after_block: Vec<Vec<BlockId>>,
    after_loop: Vec<Vec<BlockId>>,
}

/// The blocks that control may be on its way to. None: it has returned.
type Pending = Vec<BlockId>;

struct Walk<'a, 'e> {
    structure: &'a Structure,
    emitter: &'a mut Emitter<'e>,
    phis: Vec<Vec<Value>>,
    /// The variable that names the next block.
    next: Id,
}

impl Structure {
    pub(super) fn new(function: &Function) -> Self {
        let count = function.blocks.len();
        let mut structure = Self {
            loop_of: vec![None; count],
            outer: vec![None; count],
            inline: vec![false; count],
            members: vec![Vec::new(); count],
            after_block: vec![Vec::new(); count],
            after_loop: vec![Vec::new(); count],
        };
        (0..count)
            .rev()
            .filter(|&block| function.is_loop_header(block))
            .for_each(|header| structure.find_loop(function, header));
        for block in 1..count {
            if let Some(header) = structure.loops(block).last() {
                structure.members[header].push(block);
            }
            let dominator = function.dominators.parent(block);
            let left = structure.loops(dominator).take_while(|&header| !structure.contains(header, block)).last();
            match (left, function.blocks[block].predecessors.iter().filter(|&&from| from < block).count()) {
                (Some(header), _) => structure.after_loop[header].push(block),
                (None, 1) => structure.inline[block] = true,
                (None, _) => structure.after_block[dominator].push(block),
            }
        }
        structure
    }

    /// The loops inside this one are already known.
    fn find_loop(&mut self, function: &Function, header: BlockId) {
        self.loop_of[header] = Some(header);
        let mut pending: Vec<_> =
            function.blocks[header].predecessors.iter().copied().filter(|&from| from >= header).collect();
        while let Some(mut block) = pending.pop() {
            match self.loops(block).last() {
                Some(outermost) if outermost == header => continue,
                Some(outermost) => (self.outer[outermost], block) = (Some(header), outermost),
                None => self.loop_of[block] = Some(header),
            }
            pending.extend(function.blocks[block].predecessors.iter().filter(|&&from| from < block));
        }
    }

    /// The loops around a block, from the inside.
    fn loops(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self.loop_of[block], |&header| self.outer[header])
    }

    fn contains(&self, header: BlockId, block: BlockId) -> bool {
        self.loops(block).find(|&around| around <= header) == Some(header)
    }

    /// The values that are used outside the loop that makes them. Its exit does not follow from their block alone.
    pub(super) fn escapes(&self, function: &Function, live: &PerValue<bool>) -> PerValue<bool> {
        let mut escapes = function.table(false);
        let mut used = |value: Value, block: BlockId| {
            escapes[value] |= self.loop_of[function[value].block()].is_some_and(|header| !self.contains(header, block));
        };
        for (id, block) in function.blocks.iter().enumerate() {
            for value in block.values().filter(|&value| live[value]) {
                match function.parts(value) {
                    (Op::Phi, args) => args.iter().zip(&block.predecessors).for_each(|(&arg, &from)| used(arg, from)),
                    (_, args) => args.iter().for_each(|&arg| used(arg, id)),
                }
            }
            block.exit.condition().into_iter().for_each(|condition| used(condition, id));
        }
        escapes
    }

    pub(super) fn emit(&self, emitter: &mut Emitter<'_>) -> Result<(), Error> {
        let function = emitter.function;
        let is_phi = |&value: &Value| emitter.live[value] && function[value].op == Op::Phi;
        let phis = function.blocks.iter().map(|block| block.values().filter(is_phi).collect()).collect();
        let next = emitter.local(Scalar::U32, 1);
        let mut walk = Walk { structure: self, emitter, phis, next };
        let pending = walk.sequence(0, false, 0)?;
        // Only a loop with no way out is left pending.
        if !pending.is_empty() {
            walk.emitter.writer.statement(Spv::Return, &[]);
        }
        Ok(())
    }
}

impl Walk<'_, '_> {
    /// Writes a block and all that it dominates, but for what follows a loop around it. `inside` says that the block
    /// is a header whose loop has been opened.
    fn sequence(&mut self, first: BlockId, mut inside: bool, depth: usize) -> Result<Pending, Error> {
        limits::check(depth, MAX_NESTING, "levels of nested control flow")?;
        let structure = self.structure;
        let (mut pending, mut queue) = (vec![first], vec![first]);
        while let Some(block) = queue.pop() {
            if pending != [block] {
                pending.retain(|&other| other != block);
                let condition = self.is_next(block);
                let merge = self.emitter.writer.begin_if(condition);
                let inner = self.sequence(block, false, depth + 1)?;
                self.leave(&inner, merge, &mut pending);
                self.emitter.writer.begin(merge);
            } else if self.emitter.function.is_loop_header(block) && !std::mem::take(&mut inside) {
                pending = self.repeat(block, depth + 1)?;
                queue.extend(structure.after_loop[block].iter().rev());
            } else {
                self.emitter.block(block);
                queue.extend(structure.after_block[block].iter().rev());
                pending = self.exit(block, depth, &mut queue)?;
            }
        }
        Ok(pending)
    }

    fn is_next(&mut self, block: BlockId) -> Id {
        let writer = &mut self.emitter.writer;
        let operands = [writer.make(Spv::Load, Scalar::U32, &[self.next]), writer.word(block as u32)];
        writer.make(Spv::IEqual, Scalar::Bool, &operands)
    }

    /// Ends one arm of a construct.
    fn leave(&mut self, arm: &Pending, merge: Id, all: &mut Pending) {
        if !arm.is_empty() {
            self.emitter.writer.statement(Spv::Branch, &[merge]);
        }
        all.extend(arm);
        all.sort_unstable();
        all.dedup();
    }

    fn repeat(&mut self, header: BlockId, depth: usize) -> Result<Pending, Error> {
        self.emitter.hoist(self.structure.members[header].iter().copied());
        let writer = &mut self.emitter.writer;
        let [top, body, latch, merge] = [(); 4].map(|()| writer.id());
        writer.flow_to(top);
        writer.statement(Spv::LoopMerge, &[merge, latch, 0]);
        writer.flow_to(body);
        let mut pending = self.sequence(header, true, depth)?;
        self.emitter.writer.flow_to(latch);
        let again = self.is_next(header);
        self.emitter.writer.statement(Spv::BranchConditional, &[again, top, merge]);
        self.emitter.writer.begin(merge);
        pending.retain(|&block| block != header);
        // Control never gets here, but the block is open, and must fall out to the end like any other.
        Ok(if pending.is_empty() { vec![BlockId::MAX] } else { pending })
    }

    /// Takes an edge, and says whether its target is to be written here.
    fn take(&mut self, from: BlockId, to: BlockId) -> bool {
        self.emitter.edge(from, to, &self.phis[to]);
        let inline = from < to && self.structure.inline[to];
        if !inline {
            let operands = [self.next, self.emitter.writer.word(to as u32)];
            self.emitter.writer.statement(Spv::Store, &operands);
        }
        inline
    }

    fn exit(&mut self, block: BlockId, depth: usize, queue: &mut Vec<BlockId>) -> Result<Pending, Error> {
        let mut pending = Pending::new();
        match self.emitter.function.blocks[block].exit {
            Exit::Return => self.emitter.end(),
            Exit::Jump(target) => {
                queue.extend(self.take(block, target).then_some(target));
                pending.push(target);
            }
            Exit::Branch { condition, yes, no } => {
                let condition = self.emitter.get(condition, 0, Scalar::Bool);
                let writer = &mut self.emitter.writer;
                let [first, second, merge] = [(); 3].map(|()| writer.id());
                writer.statement(Spv::SelectionMerge, &[merge, 0]);
                writer.statement(Spv::BranchConditional, &[condition, first, second]);
                for (label, target) in [(first, yes), (second, no)] {
                    self.emitter.writer.begin(label);
                    let arm =
                        if self.take(block, target) { self.sequence(target, false, depth + 1)? } else { vec![target] };
                    self.leave(&arm, merge, &mut pending);
                }
                self.emitter.writer.begin(merge);
                if pending.is_empty() {
                    self.emitter.writer.statement(Spv::Unreachable, &[]);
                }
            }
        }
        Ok(pending)
    }
}
