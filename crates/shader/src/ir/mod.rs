//! The intermediate representation: SSA over the instruction set's micro-operations.
//!
//! A function describes a whole wave, so a value is either uniform or *varying* by lane, and every branch is uniform.
//! Blocks are in reverse postorder, the graph is reducible, and the nodes of a block are consecutive. A pass never
//! edits a function: it [rewrites](rewrite) it through a [`Builder`], which simplifies as it goes.

mod builder;
mod op;
mod print;
mod range;
mod rewrite;
mod simplify;
mod verify;

use std::ops::{Index, Range};

use smallvec::SmallVec;

pub(crate) use builder::Builder;
pub(crate) use op::{Input, Interpolation, Op, Output, Sampling, Texture, TextureKind};
pub(crate) use range::MAX_WAYS;
pub(crate) use rewrite::{Placement, has_trivial_phis, rewrite};
pub(crate) use setebos_rdna2::micro::{Type, Value};

use crate::graph::Tree;

/// An index into [`Function::blocks`].
pub(crate) type BlockId = usize;

/// One operation and its result.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub op: Op,
    pub ty: Type,
    /// Whether lanes may differ in it.
    pub varying: bool,
    arg_count: u32,
    first_arg: u32,
    block: u32,
}

impl Node {
    pub(crate) fn block(&self) -> BlockId {
        self.block as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Return,
    Jump(BlockId),
    Branch { condition: Value, yes: BlockId, no: BlockId },
}

impl Exit {
    pub(crate) fn targets(self) -> impl Iterator<Item = BlockId> {
        let targets = match self {
            Self::Return => [None, None],
            Self::Jump(target) => [Some(target), None],
            Self::Branch { yes, no, .. } => [Some(yes), Some(no)],
        };
        targets.into_iter().flatten()
    }

    pub(crate) fn condition(self) -> Option<Value> {
        if let Self::Branch { condition, .. } = self { Some(condition) } else { None }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    nodes: Range<u32>,
    /// In the order of a phi's arguments: forward edges, then back edges.
    pub predecessors: SmallVec<[BlockId; 2]>,
    pub exit: Exit,
}

impl Block {
    /// Where its nodes start.
    pub(crate) fn start(&self) -> Value {
        Value(self.nodes.start)
    }

    /// Its nodes, among them the [floating](Op::floats) ones that were first used here.
    pub(crate) fn values(&self) -> impl DoubleEndedIterator<Item = Value> + use<> {
        self.nodes.clone().map(Value)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Function {
    nodes: Vec<Node>,
    args: Vec<Value>,
    pub blocks: Vec<Block>,
    pub dominators: Tree,
    pub wave64: bool,
}

impl Index<Value> for Function {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.0 as usize]
    }
}

impl Function {
    pub(crate) fn lanes(&self) -> u32 {
        if self.wave64 { 64 } else { 32 }
    }

    pub(crate) fn values(&self) -> impl DoubleEndedIterator<Item = Value> + use<> {
        (0..self.nodes.len() as u32).map(Value)
    }

    pub(crate) fn args(&self, value: Value) -> &[Value] {
        let node = &self[value];
        &self.args[node.first_arg as usize..][..node.arg_count as usize]
    }

    /// A node's operation and arguments, for matching.
    pub(crate) fn parts(&self, value: Value) -> (Op, &[Value]) {
        (self[value].op, self.args(value))
    }

    pub(crate) fn known(&self, value: Value) -> Option<u64> {
        if let Op::Const(bits) = self[value].op { Some(bits) } else { None }
    }

    /// The nodes that follow one in its block.
    pub(crate) fn rest_of_block(&self, value: Value) -> impl Iterator<Item = Value> + use<> {
        (value.0 + 1..self.blocks[self[value].block()].nodes.end).map(Value)
    }

    pub(crate) fn is_loop_header(&self, block: BlockId) -> bool {
        self.blocks[block].predecessors.last().is_some_and(|&last| last >= block)
    }

    pub(crate) fn has_loops(&self) -> bool {
        (0..self.blocks.len()).any(|block| self.is_loop_header(block))
    }

    /// Adds a node after all others.
    #[inline]
    pub(crate) fn push(&mut self, op: Op, ty: Type, varying: bool, block: BlockId, args: &[Value]) -> Value {
        let (first_arg, arg_count) = (self.args.len() as u32, args.len() as u32);
        args.iter().for_each(|&arg| self.args.push(arg));
        self.nodes.push(Node { op, ty, varying, arg_count, first_arg, block: block as u32 });
        Value(self.nodes.len() as u32 - 1)
    }

    /// Changes what a node computes.
    pub(crate) fn replace(&mut self, value: Value, op: Op, args: &[Value]) {
        let node = &mut self.nodes[value.0 as usize];
        (node.op, node.first_arg, node.arg_count) = (op, self.args.len() as u32, args.len() as u32);
        self.args.extend_from_slice(args);
    }

    /// A table with an entry for each value.
    pub(crate) fn table<T: Clone>(&self, initial: T) -> PerValue<T> {
        PerValue(vec![initial; self.nodes.len()])
    }

    /// The values that an effect or a branch depends on.
    pub(crate) fn live(&self) -> PerValue<bool> {
        let mut live = self.table(false);
        self.blocks.iter().filter_map(|block| block.exit.condition()).for_each(|condition| live[condition] = true);
        // One sweep backwards finds all but what phis take from later nodes.
        let mut late = Vec::new();
        for value in self.values().rev() {
            live[value] |= self[value].op.has_effect();
            if live[value] {
                for &arg in self.args(value) {
                    if !std::mem::replace(&mut live[arg], true) && arg > value {
                        late.push(arg);
                    }
                }
            }
        }
        while let Some(value) = late.pop() {
            late.extend(self.args(value).iter().filter(|&&arg| !std::mem::replace(&mut live[arg], true)));
        }
        live
    }

    /// The live values, in order.
    pub(crate) fn live_values(&self) -> Vec<Value> {
        let live = self.live();
        self.values().filter(|&value| live[value]).collect()
    }

    /// The least set that `rule` is stable on, where it may look at the answers for a node's arguments. Gives `None`
    /// if chains of loop phis make that slow to find.
    pub(crate) fn least_fixed_point(&self, rule: impl Fn(Value, &PerValue<bool>) -> bool) -> Option<PerValue<bool>> {
        const SWEEPS: usize = 12;
        let mut set = self.table(false);
        let phis: Vec<_> = self.values().filter(|&value| self[value].op == Op::Phi).collect();
        let mut start = Value(0);
        for _ in 0..SWEEPS {
            for value in (start.0..self.nodes.len() as u32).map(Value) {
                set[value] = set[value] || rule(value, &set);
            }
            match phis.iter().find(|&&phi| !set[phi] && rule(phi, &set)) {
                Some(&phi) => start = phi,
                None => return Some(set),
            }
        }
        None
    }
}

/// Something for each value of a function.
#[derive(Clone, Debug, Default)]
pub(crate) struct PerValue<T>(Vec<T>);

impl<T> Index<Value> for PerValue<T> {
    type Output = T;

    fn index(&self, value: Value) -> &T {
        &self.0[value.0 as usize]
    }
}

impl<T> std::ops::IndexMut<Value> for PerValue<T> {
    fn index_mut(&mut self, value: Value) -> &mut T {
        &mut self.0[value.0 as usize]
    }
}
