//! Decides whether any result depends on which lanes share a wave.
//!
//! If none does, each lane can run as a wave of its own, where a vote is just its boolean. That changes the path only
//! of lanes for which the boolean is false. So between a branch on a vote and the place where its paths meet again:
//!
//! - every effect must be for lanes where the boolean holds;
//! - whatever is used afterwards must be unchanged in the other lanes;
//! - there must be no barrier.

use rustc_hash::{FxHashMap, FxHashSet};
use setebos_rdna2::micro::{Alu, Lod, Wave};

use super::region::Region;
use crate::graph::{immediate_dominators, reverse_postorder};
use crate::ir::{BlockId, Function, Input, Op, PerValue, TextureKind, Value};

/// The proof that lanes are independent.
#[derive(Default)]
pub(crate) struct Independent {
    /// The votes that a quad must still take together, because derivatives depend on it.
    pub quad_votes: FxHashSet<Value>,
}

type Reason = &'static str;

struct Analysis<'f> {
    function: &'f Function,
    live: PerValue<bool>,
    /// The blocks that use each value.
    uses: FxHashMap<Value, Vec<BlockId>>,
    /// For the conditions that hold a vote, that vote.
    votes: FxHashMap<Value, Value>,
    /// The loops that repeat until each lane has been the first, by a block of theirs.
    waterfalls: FxHashSet<BlockId>,
    /// For each block, the number of the last region that had it.
    region_of: Vec<usize>,
    within: PerValue<bool>,
    budget: usize,
}

/// Gives the proof, or what stands against it. Quads exist only in a pixel shader.
pub(crate) fn check_independence(function: &Function, quads: bool) -> Result<Independent, Reason> {
    let mut analysis = Analysis {
        function,
        live: function.live(),
        uses: FxHashMap::default(),
        votes: FxHashMap::default(),
        waterfalls: FxHashSet::default(),
        region_of: vec![usize::MAX; function.blocks.len()],
        within: function.table(false),
        budget: 64 * function.values().count(),
    };
    analysis.check_operations(quads)?;
    let mut proof = Independent::default();
    if let Some(launched) = function.values().find(|&value| function[value].op == Op::Input(Input::Launched)) {
        // A region that no branch starts, and that has every block.
        let (start, values) = (function.blocks.len(), function.live_values());
        let region_of = vec![start; start];
        if !Region::new(function, &region_of, start, launched, &values, &mut analysis.within).confines_effects(&values)
        {
            return Err("lanes without a thread are turned on");
        }
    }
    if !analysis.votes.is_empty() {
        analysis.find_uses();
        let joins = post_dominators(function);
        for (id, block) in function.blocks.iter().enumerate() {
            if let Some(&vote) = block.exit.condition().and_then(|condition| analysis.votes.get(&condition))
                && analysis.check_region(id, joins[id], vote)?
            {
                proof.quad_votes.insert(vote);
            }
        }
    }
    if analysis.waterfalls.is_empty() { Ok(proof) } else { Err("it reads the first lane") }
}

/// The function's end is one past its last block.
fn post_dominators(function: &Function) -> Vec<BlockId> {
    let end = function.blocks.len();
    let returns = |block: BlockId| function.blocks[block].exit.targets().next().is_none();
    let last: Vec<_> = (0..end).filter(|&block| returns(block)).collect();
    let before = |block: BlockId| {
        if block == end { last.iter().copied() } else { function.blocks[block].predecessors.iter().copied() }
    };
    let order = reverse_postorder(end + 1, end, before);
    immediate_dominators(end + 1, &order, |block| {
        function.blocks[block].exit.targets().chain(returns(block).then_some(end))
    })
}

fn needs_quad(op: Op) -> bool {
    match op {
        Op::Texture(texture) => {
            texture.kind == TextureKind::QueryLod || matches!(texture.lod, Lod::Implicit | Lod::Bias)
        }
        _ => matches!(op, Op::Derivative { .. } | Op::QuadVote | Op::Wave(Wave::Shuffle(_))),
    }
}

impl Analysis<'_> {
    fn check_operations(&mut self, quads: bool) -> Result<(), Reason> {
        let function = self.function;
        let mut unmatched = FxHashSet::default();
        for value in function.values().filter(|&value| self.live[value]) {
            let (op, args) = function.parts(value);
            match op {
                Op::Wave(Wave::Ballot(_)) if function[args[0]].varying => {
                    return Err("a lane mask is used as a number");
                }
                Op::Wave(Wave::Shuffle(4)) | Op::QuadVote if quads => {}
                Op::Wave(Wave::Shuffle(_) | Wave::ReadLane) | Op::QuadVote => {
                    return Err("it moves data between lanes");
                }
                Op::Memory(access) if access.scalar && op.has_effect() => return Err("it stores once for a wave"),
                Op::Wave(Wave::ReadFirstLane) => {
                    unmatched.insert(value);
                    self.waterfalls.insert(function[value].block());
                }
                Op::Alu(Alu::Eq) => self.match_first_lanes(args[0], args[1], &mut unmatched),
                Op::Vote => _ = self.votes.insert(value, value),
                _ => {}
            }
            if self.votes.is_empty() {
                continue;
            }
            let mut voted = args.iter().filter_map(|arg| self.votes.get(arg));
            match (voted.next(), voted.next(), op) {
                (None, ..) => {}
                (Some(&vote), None, Op::Alu(Alu::And | Alu::Or | Alu::Not)) if !function[value].varying => {
                    self.votes.insert(value, vote);
                }
                _ => return Err("a vote is used as a value"),
            }
        }
        let carried = |value| {
            self.live[value]
                && function[value].op == Op::Phi
                && function.args(value).iter().any(|arg| self.votes.contains_key(arg))
        };
        if !self.votes.is_empty() && function.values().any(carried) {
            return Err("a vote is used as a value");
        }
        if unmatched.is_empty() { Ok(()) } else { Err("it reads the first lane") }
    }

    /// A waterfall loop compares what it read from the first lane with the same in every lane.
    fn match_first_lanes(&self, a: Value, b: Value, unmatched: &mut FxHashSet<Value>) {
        let function = self.function;
        if let ((Op::Alu(Alu::Pack), a), (Op::Alu(Alu::Pack), b)) = (function.parts(a), function.parts(b)) {
            return (0..2).for_each(|half| self.match_first_lanes(a[half], b[half], unmatched));
        }
        for (first, each) in [(a, b), (b, a)] {
            if function[first].op == Op::Wave(Wave::ReadFirstLane) && function.args(first)[0] == each {
                unmatched.remove(&first);
            }
        }
    }

    fn find_uses(&mut self) {
        let function = self.function;
        for (id, block) in function.blocks.iter().enumerate() {
            let args =
                block.values().filter(|&value| self.live[value]).flat_map(|value| function.args(value).iter().copied());
            for used in args.chain(block.exit.condition()) {
                let node = &function[used];
                if !node.op.floats() && node.block() != id {
                    self.uses.entry(used).or_default().push(id);
                }
            }
        }
    }

    /// Checks the blocks between a branch and its join, and says whether they need whole quads.
    fn check_region(&mut self, branch: BlockId, join: BlockId, vote: Value) -> Result<bool, Reason> {
        let function = self.function;
        let (mut blocks, mut pending) = (Vec::new(), vec![branch]);
        while let Some(block) = pending.pop() {
            for target in function.blocks[block].exit.targets().filter(|&target| target != join) {
                if std::mem::replace(&mut self.region_of[target], branch) != branch {
                    blocks.push(target);
                    pending.push(target);
                }
            }
        }
        blocks.sort_unstable();
        // A waterfall's branch is in the innermost loop around its read, so it is met before any other.
        let repeats = self.region_of[branch] == branch;
        let waterfall = repeats && blocks.iter().fold(false, |any, block| self.waterfalls.remove(block) | any);
        let values: Vec<_> = blocks
            .iter()
            .flat_map(|&block| function.blocks[block].values())
            .filter(|&value| self.live[value])
            .collect();
        self.budget = self.budget.checked_sub(values.len()).ok_or("its votes nest too deeply to analyse")?;
        if values.iter().any(|&value| function[value].op == Op::Barrier) {
            return Err("a barrier depends on a vote");
        }
        let counts_turns = |&value: &Value| {
            function[value].op == Op::Phi
                && !function[value].varying
                && function.is_loop_header(function[value].block())
        };
        if waterfall && values.iter().any(counts_turns) {
            return Err("a waterfall loop counts its turns");
        }

        let region = Region::new(function, &self.region_of, branch, function.args(vote)[0], &values, &mut self.within);
        if !region.confines_effects(&values) {
            return Err("a vote does more than skip work");
        }
        let escapes =
            |value: &&Value| self.uses.get(value).is_some_and(|uses| uses.iter().any(|&block| !region.contains(block)));
        let joined = function.blocks.get(join).into_iter().flat_map(|block| block.values());
        let mut joined = joined.filter(|&value| self.live[value] && function[value].op == Op::Phi);
        if !values.iter().filter(escapes).all(|&value| region.preserves(vec![value], &mut self.budget))
            || !joined.all(|phi| region.preserves(region.incoming(phi).map(|(_, arg)| arg).collect(), &mut self.budget))
        {
            return Err("a result depends on a vote");
        }
        Ok(values.iter().any(|&value| needs_quad(function[value].op)))
    }
}
