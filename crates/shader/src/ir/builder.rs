//! Builds a function block by block, folding constants and branches and sharing equal values on the way.

use std::cell::{Ref, RefCell};

use rustc_hash::FxHashMap;
use setebos_rdna2::micro::{self, Alu, Machine, Val, Wave};
use smallvec::SmallVec;

use super::{Block, BlockId, Exit, Function, Input, Op, Type, Value};

/// Builds a function from the blocks of some source, visited in reverse postorder. Blocks that turn out to be
/// unreachable are left out, and straight runs are joined.
pub(crate) struct Builder {
    state: RefCell<State>,
}

/// An edge into a source block.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    /// The source block that it leaves.
    pub source: BlockId,
    built: BlockId,
}

pub(super) struct State {
    pub(super) function: Function,
    /// By source block.
    incoming: Vec<SmallVec<[Edge; 2]>>,
    /// For each source block that starts a built one, which.
    starts: Vec<Option<BlockId>>,
    /// The latest pure node with each hash.
    shared: FxHashMap<u64, Value>,
    /// Recent constants, which are asked for far more often than anything else.
    constants: [Option<(u64, Type, Value)>; 128],
    /// Booleans that a branch has settled, and the block from which on that holds.
    facts: FxHashMap<Value, (BlockId, bool)>,
    /// Whether the wave has only lane 0.
    pub(super) single_lane: bool,
}

impl Builder {
    pub(crate) fn new(source_blocks: usize, wave64: bool, capacity: usize) -> Self {
        let (nodes, args) = (Vec::with_capacity(capacity), Vec::with_capacity(2 * capacity));
        let state = State {
            function: Function { wave64, nodes, args, ..Function::default() },
            incoming: vec![SmallVec::new(); source_blocks],
            starts: vec![None; source_blocks],
            shared: FxHashMap::with_capacity_and_hasher(capacity / 4, Default::default()),
            constants: [None; 128],
            facts: FxHashMap::default(),
            single_lane: false,
        };
        Self { state: RefCell::new(state) }
    }

    /// Takes the wave to have only lane 0.
    pub(crate) fn assume_single_lane(&self) {
        self.state.borrow_mut().single_lane = true;
    }

    /// What is built so far.
    pub(crate) fn function(&self) -> Ref<'_, Function> {
        Ref::map(self.state.borrow(), |state| &state.function)
    }

    /// The edges into a source block so far, in the order of a phi's arguments.
    pub(crate) fn incoming(&self, source: BlockId) -> SmallVec<[Edge; 2]> {
        self.state.borrow().incoming[source].clone()
    }

    /// Starts a source block, or says that nothing reaches it.
    pub(crate) fn enter(&self, source: BlockId, loop_header: bool) -> bool {
        let edges = self.incoming(source);
        let state = &mut *self.state.borrow_mut();
        let function = &mut state.function;
        let block = function.blocks.len();
        let only = if let ([edge], false) = (&*edges, loop_header) { Some(edge.built) } else { None };
        match only.map(|from| (from, function.blocks[from].exit)) {
            None if edges.is_empty() && source != 0 => return false,
            Some((from, Exit::Jump(_))) if from + 1 == block => return true,
            _ => {}
        }
        let start = function.nodes.len() as u32;
        function.blocks.push(Block { nodes: start..start, predecessors: SmallVec::new(), exit: Exit::Return });
        function.dominators.push(edges.iter().map(|edge| edge.built));
        state.starts[source] = Some(block);
        if let Some(Exit::Branch { condition, yes, .. }) = only.map(|from| function.blocks[from].exit) {
            state.learn(condition, yes == source, 4);
        }
        true
    }

    /// Ends a source block. The exit names source blocks.
    pub(crate) fn exit(&self, source: BlockId, mut exit: Exit) {
        let state = &mut *self.state.borrow_mut();
        if let Exit::Branch { condition, yes, no } = exit {
            let condition = state.settled(condition);
            exit = match state.function.parts(condition) {
                (Op::Const(0) | Op::Undef, _) => Exit::Jump(no),
                (Op::Const(_), _) => Exit::Jump(yes),
                (Op::Alu(Alu::Not), &[condition]) => Exit::Branch { condition, yes: no, no: yes },
                _ => exit,
            };
        }
        let built = state.block();
        exit.targets().for_each(|target| state.incoming[target].push(Edge { source, built }));
        let block = &mut state.function.blocks[built];
        (block.nodes.end, block.exit) = (state.function.nodes.len() as u32, exit);
    }

    /// Joins the values of the edges into a block that is no loop's header.
    pub(crate) fn phi(&self, ty: Type, args: &[Value]) -> Value {
        if args.iter().all(|&arg| arg == args[0]) {
            return args[0];
        }
        let state = &mut *self.state.borrow_mut();
        let varying = args.iter().any(|&arg| state.function[arg].varying);
        state.function.push(Op::Phi, ty, varying, state.block(), args)
    }

    /// Starts a phi of a loop's header. It must be [closed](Self::close_phi) if anything uses it.
    pub(crate) fn open_phi(&self, ty: Type, varying: bool) -> Value {
        let state = &mut *self.state.borrow_mut();
        state.function.push(Op::Phi, ty, varying, state.block(), &[])
    }

    pub(crate) fn close_phi(&self, phi: Value, args: &[Value]) {
        self.state.borrow_mut().function.replace(phi, Op::Phi, args);
    }

    pub(crate) fn add(&self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.state.borrow_mut().add(op, ty, args)
    }

    pub(crate) fn val(&self, id: Value) -> Val<'_> {
        Val { machine: self, id, ty: self.function()[id].ty }
    }

    /// Adds an operation on values with operators.
    pub(crate) fn op(&self, op: Op, ty: Type, args: &[Val<'_>]) -> Val<'_> {
        let args: SmallVec<[Value; 8]> = args.iter().map(|arg| arg.id).collect();
        Val { machine: self, id: self.add(op, ty, &args), ty }
    }

    pub(crate) fn input(&self, input: Input) -> Val<'_> {
        self.op(Op::Input(input), input.ty(), &[])
    }

    pub(crate) fn word(&self, bits: u32) -> Val<'_> {
        Val::constant(self, Type::B32, bits.into())
    }

    pub(crate) fn always(&self) -> Val<'_> {
        Val::constant(self, Type::Bool, 1)
    }

    pub(crate) fn finish(self) -> Function {
        let State { mut function, incoming, starts, .. } = self.state.into_inner();
        for (edges, start) in incoming.iter().zip(&starts) {
            if let Some(block) = *start {
                function.blocks[block].predecessors = edges.iter().map(|edge| edge.built).collect();
            }
        }
        let built = |source: BlockId| starts[source].expect("a block with an edge into it was entered");
        for block in &mut function.blocks {
            match &mut block.exit {
                Exit::Return => {}
                Exit::Jump(target) => *target = built(*target),
                Exit::Branch { yes, no, .. } => (*yes, *no) = (built(*yes), built(*no)),
            }
        }
        function
    }
}

impl Machine for Builder {
    fn constant(&self, ty: Type, bits: u64) -> Value {
        self.state.borrow_mut().constant(ty, bits)
    }

    fn apply(&self, op: micro::Op, ty: Type, args: &[Value]) -> Value {
        self.add(op.into(), ty, args)
    }

    fn known(&self, value: Value) -> Option<u64> {
        self.function().known(value)
    }
}

impl State {
    fn block(&self) -> BlockId {
        self.function.blocks.len().saturating_sub(1)
    }

    pub(super) fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let bits = bits & ty.ones();
        let slot = ((bits ^ (ty as u64) << 60).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 57) as usize;
        match self.constants[slot] {
            Some((recent, width, value)) if (recent, width) == (bits, ty) => value,
            _ => {
                let value = self.share(Op::Const(bits), ty, &[]);
                self.constants[slot].insert((bits, ty, value)).2
            }
        }
    }

    pub(super) fn add(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if let Op::Const(bits) = op {
            return self.constant(ty, bits);
        }
        // Most operations have few arguments, and a copy of a fixed length is much the quickest.
        let (mut few, mut many);
        let args: &mut [Value] = match *args {
            [a] => {
                few = [a; 3];
                &mut few[..1]
            }
            [a, b] => {
                few = [a, b, b];
                &mut few[..2]
            }
            [a, b, c] => {
                few = [a, b, c];
                &mut few
            }
            _ => {
                many = SmallVec::<[Value; 32]>::from_slice(args);
                &mut many
            }
        };
        let keeps_undef = matches!(op, Op::Copy | Op::Wave(Wave::Merge | Wave::WriteLane));
        let (mut varying, mut constant) = (false, false);
        for arg in &mut *args {
            let node = &self.function[*arg];
            (varying, constant) = (varying | node.varying, constant | matches!(node.op, Op::Const(_) | Op::Undef));
            if matches!(node.op, Op::Undef) && !keeps_undef {
                *arg = self.constant(node.ty, 0);
            } else if node.ty == Type::Bool && !matches!(node.op, Op::Const(_)) {
                *arg = self.settled(*arg);
            }
        }
        // Masks, addresses and descriptors must be shared, for the rules to see that they are equal. A lane's float
        // arithmetic is the bulk of a shader, has no rules and rarely repeats: keeping it out keeps the table small.
        if varying && ty != Type::Bool && matches!(op, Op::Alu(alu) if alu.is_float()) {
            return self.function.push(op, ty, true, self.block(), args);
        }
        if let (Op::Alu(alu), [a, b]) = (op, &mut *args)
            && constant
            && alu.commutes()
            && self.function.known(*a).is_some()
        {
            std::mem::swap(a, b);
        }
        match self.simplify(op, ty, args) {
            Some(simpler) => simpler,
            None if op.is_pure() && !matches!(op, Op::Wave(Wave::Merge)) => self.share(op, ty, args),
            None => self.push(op, ty, args),
        }
    }

    fn push(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let varying = op.is_varying(args.iter().any(|&arg| self.function[arg].varying));
        self.function.push(op, ty, varying, if op.floats() { 0 } else { self.block() }, args)
    }

    /// Finds an equal value that dominates this place, or else makes one.
    fn share(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        use std::hash::BuildHasher;
        let hash = rustc_hash::FxBuildHasher.hash_one((op, ty, args));
        let (function, next) = (&self.function, Value(self.function.nodes.len() as u32));
        let found = self.shared.entry(hash).or_insert(next);
        if *found != next {
            let (node, block) = (&function[*found], function.blocks.len().saturating_sub(1));
            let reaches = || node.block() == block || function.dominators.contains(node.block(), block);
            if node.op == op && node.ty == ty && function.args(*found).iter().eq(args) && reaches() {
                return *found;
            }
            *found = next;
        }
        self.push(op, ty, args)
    }

    fn reaches_here(&self, block: BlockId) -> bool {
        block == self.block() || self.function.dominators.contains(block, self.block())
    }

    fn learn(&mut self, condition: Value, truth: bool, depth: u32) {
        self.facts.insert(condition, (self.block(), truth));
        match (self.function.parts(condition), truth) {
            _ if depth == 0 => {}
            ((Op::Alu(Alu::Not), &[inner]), _) => self.learn(inner, !truth, depth - 1),
            ((Op::Alu(Alu::And), &[a, b]), true) | ((Op::Alu(Alu::Or), &[a, b]), false) => {
                self.learn(a, truth, depth - 1);
                self.learn(b, truth, depth - 1);
            }
            _ => {}
        }
    }

    /// A constant, if the branches that lead here settle the boolean.
    pub(super) fn settled(&mut self, value: Value) -> Value {
        match self.facts.get(&value) {
            Some(&(from, truth)) if self.reaches_here(from) => self.constant(Type::Bool, truth.into()),
            _ => value,
        }
    }
}
