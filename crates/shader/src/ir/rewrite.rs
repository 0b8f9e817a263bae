//! Rebuilds a function, dropping what is dead and simplifying the rest.

use setebos_rdna2::micro::Val;
use smallvec::SmallVec;

use super::{BlockId, Builder, Exit, Function, Op, PerValue, Value};

/// Where a node that was pushed after the last block belongs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Placement {
    /// The node that it stands beside.
    pub anchor: Value,
    /// Whether it follows that node, or else precedes it.
    pub after: bool,
    pub value: Value,
}

/// The old function, and the new one so far.
struct Rewriter<'f> {
    old: &'f Function,
    builder: &'f Builder,
    new: PerValue<Option<Value>>,
    /// What each phi that only ever has one value stands for.
    alias: PerValue<Value>,
    /// The phis of loop headers, old and new.
    open: Vec<(Value, Value)>,
    /// Room for a node's new arguments, bare and with operators.
    args: Vec<Value>,
    vals: Vec<Val<'f>>,
}

/// Rebuilds a function. `lower` sees each live node but the phis, with its new arguments, and may give its
/// replacement. `extra` places the nodes that a pass has pushed.
pub(crate) fn rewrite(
    function: &Function,
    mut extra: Vec<Placement>,
    single_lane: bool,
    mut lower: impl for<'r> FnMut(&'r Builder, Value, &[Val<'r>]) -> Option<Val<'r>>,
) -> Function {
    let live = function.live();
    let capacity = live.0.iter().filter(|&&live| live).count();
    let builder = Builder::new(function.blocks.len(), function.wave64, capacity + capacity / 4);
    if single_lane {
        builder.assume_single_lane();
    }
    let alias = trivial_phis(function, &live);
    let (new, open, args, vals) = (function.table(None), Vec::new(), Vec::new(), Vec::new());
    let mut rewriter = Rewriter { old: function, builder: &builder, new, alias, open, args, vals };
    extra.sort_unstable();
    let mut extra = extra.into_iter().peekable();
    for (id, block) in function.blocks.iter().enumerate() {
        let reached = rewriter.builder.enter(id, function.is_loop_header(id));
        let mut visit = |value: Value| {
            if reached && live[value] && rewriter.alias[value] == value {
                rewriter.visit(id, value, &mut lower);
            }
        };
        for value in block.values() {
            while let Some(placed) = extra.next_if(|placed| placed.anchor == value && !placed.after) {
                visit(placed.value);
            }
            // Constants are made when they are used.
            if !matches!(function[value].op, Op::Const(_) | Op::Undef) {
                visit(value);
            }
            while let Some(placed) = extra.next_if(|placed| placed.anchor == value) {
                visit(placed.value);
            }
        }
        if id == 0 {
            // An input may first have been used in a block that is now gone, and its replacement must reach all.
            let later = function.values().skip(block.nodes.end as usize);
            later.filter(|&value| matches!(function[value].op, Op::Input(_))).for_each(&mut visit);
        }
        if reached {
            let exit = match block.exit {
                Exit::Branch { condition, yes, no } => Exit::Branch { condition: rewriter.get(condition), yes, no },
                exit => exit,
            };
            rewriter.builder.exit(id, exit);
        }
    }
    for (old, new) in std::mem::take(&mut rewriter.open) {
        let args = rewriter.phi_args(function[old].block(), old);
        rewriter.builder.close_phi(new, &args);
    }
    let mut function = builder.finish();
    refine_varying(&mut function);
    function
}

impl Rewriter<'_> {
    #[inline]
    fn get(&mut self, old: Value) -> Value {
        self.new[old].unwrap_or_else(|| self.find(old))
    }

    fn find(&mut self, old: Value) -> Value {
        let source = self.alias[old];
        let node = &self.old[source];
        let new = *self.new[source].get_or_insert_with(|| {
            debug_assert!(node.op.floats(), "{old:?} is used before it is made");
            self.builder.add(node.op, node.ty, &[])
        });
        *self.new[old].insert(new)
    }

    fn phi_args(&mut self, block: BlockId, phi: Value) -> SmallVec<[Value; 4]> {
        let predecessors = &self.old.blocks[block].predecessors;
        // Edges are only ever dropped, so both lists are in the same order.
        let mut old = predecessors.iter().zip(self.old.args(phi));
        let edges = self.builder.incoming(block);
        let kept = edges.iter().filter_map(|edge| old.find(|(from, _)| **from == edge.source));
        kept.map(|(_, &arg)| self.get(arg)).collect()
    }

    fn visit(
        &mut self,
        block: BlockId,
        value: Value,
        lower: &mut impl for<'r> FnMut(&'r Builder, Value, &[Val<'r>]) -> Option<Val<'r>>,
    ) {
        let node = self.old[value];
        let new = match node.op {
            _ if self.new[value].is_some() => return,
            Op::Phi if self.old.is_loop_header(block) => {
                let phi = self.builder.open_phi(node.ty, node.varying);
                self.open.push((value, phi));
                phi
            }
            Op::Phi => {
                let args = self.phi_args(block, value);
                self.builder.phi(node.ty, &args)
            }
            op => {
                self.args.clear();
                self.vals.clear();
                for &arg in self.old.args(value) {
                    let id = self.get(arg);
                    self.args.push(id);
                    self.vals.push(Val { machine: self.builder, id, ty: self.old[arg].ty });
                }
                lower(self.builder, value, &self.vals)
                    .map_or_else(|| self.builder.add(op, node.ty, &self.args), |new| new.id)
            }
        };
        self.new[value] = Some(new);
    }
}

/// Whether a rewrite would remove a phi that only ever has one value.
pub(crate) fn has_trivial_phis(function: &Function) -> bool {
    let is_trivial = |&phi: &Value| {
        let mut others = function.args(phi).iter().filter(|&&arg| arg != phi);
        others.next().is_some_and(|first| others.all(|other| other == first))
    };
    let headers = (0..function.blocks.len()).filter(|&block| function.is_loop_header(block));
    let phis = headers.flat_map(|block| function.blocks[block].values()).filter(|&value| function[value].op == Op::Phi);
    let mut trivial = phis.filter(is_trivial).peekable();
    trivial.peek().is_some() && {
        let live = function.live();
        trivial.any(|phi| live[phi])
    }
}

/// Maps each value to itself, or a phi that only ever has one value to that.
fn trivial_phis(function: &Function, live: &PerValue<bool>) -> PerValue<Value> {
    const SWEEPS: usize = 16;
    fn resolve(alias: &mut PerValue<Value>, mut value: Value) -> Value {
        while alias[value] != value {
            alias[value] = alias[alias[value]];
            value = alias[value];
        }
        value
    }

    let mut alias = PerValue(function.values().collect());
    let phis: Vec<_> = function.values().filter(|&value| live[value] && function[value].op == Op::Phi).collect();
    let mut left = phis.clone();
    for _ in 0..SWEEPS {
        let before = left.len();
        left.retain(|&phi| {
            let mut others = function.args(phi).iter().map(|&arg| resolve(&mut alias, arg)).filter(|&arg| arg != phi);
            let only = others.next().filter(|&first| others.all(|other| other == first));
            alias[phi] = only.unwrap_or(phi);
            only.is_none()
        });
        if left.len() == before {
            break;
        }
        left.reverse();
    }
    for phi in phis {
        alias[phi] = resolve(&mut alias, phi);
    }
    alias
}

/// The builder takes a loop's phi to vary if it did before. This finds those that have become uniform.
fn refine_varying(function: &mut Function) {
    if !function.has_loops() {
        return;
    }
    let varying = function.least_fixed_point(|value, varying| {
        function[value].varying && function[value].op.is_varying(function.args(value).iter().any(|&arg| varying[arg]))
    });
    if let Some(varying) = varying {
        function.nodes.iter_mut().zip(varying.0).for_each(|(node, varying)| node.varying = varying);
    }
}
