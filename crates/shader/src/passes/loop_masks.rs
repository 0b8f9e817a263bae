//! On the fast path a lane leaves a loop as soon as its bit of EXEC is clear, so within the loop that bit is set.
//! Knowing this removes the selects of every write in the loop.

use setebos_rdna2::micro::Alu;

use super::Independent;
use crate::ir::{BlockId, Exit, Function, Op, Type, Value};

/// How many dominators are looked at for a branch that settles a boolean.
const REACH: usize = 16;

/// Replaces each boolean of a loop's header that every way in has branched on.
pub(crate) fn settle_loop_masks(function: &mut Function, proof: &Independent) {
    let headers: Vec<_> = (0..function.blocks.len()).filter(|&block| function.is_loop_header(block)).collect();
    for header in headers {
        for phi in function.blocks[header].values() {
            let (Op::Phi, Type::Bool, args @ [_, ..]) = (function[phi].op, function[phi].ty, function.args(phi)) else {
                continue;
            };
            let mut edges = function.blocks[header].predecessors.iter().zip(args);
            if edges.all(|(&from, &arg)| holds_on_edge(function, proof, [from, header], arg)) {
                let always = function.push(Op::Const(1), Type::Bool, false, 0, &[]);
                function.replace(phi, Op::Copy, &[always]);
            }
        }
    }
}

fn holds_on_edge(function: &Function, proof: &Independent, edge: [BlockId; 2], value: Value) -> bool {
    let dominators =
        std::iter::successors(Some(edge[0]), |&block| (block > 0).then(|| function.dominators.parent(block)));
    let only_ways_in = dominators.take(REACH).filter_map(|block| match *function.blocks[block].predecessors {
        [from] => Some([from, block]),
        _ => None,
    });
    function.known(value) == Some(1)
        || std::iter::once(edge).chain(only_ways_in).any(|[from, to]| {
            let Exit::Branch { condition, yes, no } = function.blocks[from].exit else { return false };
            let tested = match function.parts(condition) {
                (Op::Vote, &[bit]) if !proof.quad_votes.contains(&condition) => bit,
                _ => condition,
            };
            to != no && tested == value || to != yes && function.parts(value) == (Op::Alu(Alu::Not), &[tested])
        })
}
