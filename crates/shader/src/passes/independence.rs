//! Decides whether any result depends on which lanes share a wave.
//!
//! If none does, each lane can run as a wave of its own, where a vote is just its boolean. That changes the path only
//! of lanes for which the boolean is false. So between a branch on a vote and the place where its paths meet again:
//!
//! - every effect, and every register write that outlasts the region, must be for lanes where the boolean holds;
//! - no scalar computed there may be used after it;
//! - there must be no barrier.

use rustc_hash::{FxHashMap, FxHashSet};
use setebos_rdna2::micro::{Alu, Lod, Space, Wave};

use crate::graph::{immediate_dominators, reverse_postorder};
use crate::ir::{BlockId, Function, Input, Op, PerValue, TextureKind, Type, Value};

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
        analysis.region_of.fill(usize::MAX - 1);
        let everything: Vec<_> = (0..function.blocks.len()).collect();
        if !analysis.is_confined(launched, &everything, usize::MAX - 1, false) {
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
                if !node.varying && !node.op.floats() && node.block() != id {
                    self.uses.entry(used).or_default().push(id);
                }
            }
        }
    }

    /// Checks the blocks between a branch and its join, and says whether they need whole quads.
    fn check_region(&mut self, branch: BlockId, join: BlockId, vote: Value) -> Result<bool, Reason> {
        let function = self.function;
        let (mut region, mut pending) = (Vec::new(), vec![branch]);
        while let Some(block) = pending.pop() {
            for target in function.blocks[block].exit.targets().filter(|&target| target != join) {
                if std::mem::replace(&mut self.region_of[target], branch) != branch {
                    region.push(target);
                    pending.push(target);
                }
            }
        }
        region.sort_unstable();
        let is_loop = self.region_of[branch] == branch;
        // A waterfall's branch is in the innermost loop around its read, so it is met before any other.
        let waterfall = is_loop && region.iter().fold(false, |any, block| self.waterfalls.remove(block) | any);
        let mut quads = false;
        for value in region.iter().flat_map(|&block| function.blocks[block].values()).filter(|&value| self.live[value])
        {
            self.budget = self.budget.checked_sub(1).ok_or("its votes nest too deeply to analyse")?;
            let node = &function[value];
            quads |= needs_quad(node.op);
            if node.op == Op::Barrier {
                return Err("a barrier depends on a vote");
            }
            let escapes =
                self.uses.get(&value).is_some_and(|uses| uses.iter().any(|&block| self.region_of[block] != branch));
            let counts_turns =
                waterfall && node.op == Op::Phi && !node.varying && function.is_loop_header(node.block());
            if escapes && !self.is_invariant(value, branch, 4) || counts_turns {
                return Err("a scalar depends on a vote");
            }
        }
        let rejoins = join < function.blocks.len();
        let chosen = |value| self.live[value] && function[value].op == Op::Phi && self.differs_by_path(value, branch);
        if rejoins && function.blocks[join].values().any(chosen) {
            return Err("a scalar depends on a vote");
        }
        // Derivatives after the paths' end do not exist, and those after a join have their quad back.
        match self.is_confined(function.args(vote)[0], &region, branch, rejoins) {
            true => Ok(quads),
            false => Err("a vote does more than skip work"),
        }
    }

    /// Whether a value of a loop is the same in every turn, and so whenever a lane leaves.
    fn is_invariant(&self, value: Value, region: usize, depth: u32) -> bool {
        let (op, args) = self.function.parts(value);
        op.floats()
            || self.region_of[self.function[value].block()] != region
            || depth > 0
                && op.is_pure()
                && !matches!(op, Op::Wave(_) | Op::Vote)
                && args.iter().all(|&arg| self.is_invariant(arg, region, depth - 1))
    }

    /// Whether a phi of the join takes different scalars from the region's paths.
    fn differs_by_path(&self, phi: Value, branch: BlockId) -> bool {
        let function = self.function;
        let edges = function.blocks[function[phi].block()].predecessors.iter().zip(function.args(phi));
        let inside = edges.filter(|&(&from, &arg)| {
            (from == branch || self.region_of[from] == branch) && function[arg].op != Op::Undef
        });
        let mut args = inside.map(|(_, &arg)| arg);
        let differs = args.next().is_some_and(|first| args.any(|arg| arg != first));
        // A register that is written for all lanes varies only by the path.
        differs && (!function[phi].varying || function[phi].ty != Type::Bool && !self.is_merged(phi))
    }

    fn is_merged(&self, phi: Value) -> bool {
        self.function.args(phi).iter().any(|&arg| matches!(self.function[arg].op, Op::Wave(Wave::Merge) | Op::Phi))
    }

    /// Whether the effects of a region, and if asked its register writes, are all for lanes where `guard` holds.
    fn is_confined(&mut self, guard: Value, blocks: &[BlockId], region: usize, writes: bool) -> bool {
        let function = self.function;
        let values: Vec<_> = blocks
            .iter()
            .flat_map(|&block| function.blocks[block].values())
            .filter(|&value| self.live[value])
            .collect();
        let booleans =
            || values.iter().copied().filter(|&value| function[value].ty == Type::Bool && !function[value].op.floats());
        // Assume that every boolean of the region lies within the guard, and strike those that cannot be shown to.
        booleans().for_each(|value| self.within[value] = true);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for value in booleans() {
                if self.within[value] && !self.derives(value, guard, region, 3) {
                    self.within[value] = false;
                    changed = true;
                }
            }
            self.budget = self.budget.saturating_sub(values.len() / 8);
            if self.budget == 0 {
                return false;
            }
        }
        values.iter().all(|&value| match function.parts(value) {
            (Op::Demote | Op::Output(..), _) => true,
            // Registers are spilled in all lanes, and no other lane sees that.
            (Op::Memory(access), _) if access.space == Space::Scratch => true,
            (op, &[active, ..]) if op.has_effect() || writes && op == Op::Wave(Wave::Merge) => {
                self.lies_within(active, guard, region, 6)
            }
            _ => true,
        })
    }

    fn lies_within(&self, value: Value, guard: Value, region: usize, depth: u32) -> bool {
        let node = &self.function[value];
        match node.op {
            _ if value == guard => true,
            Op::Const(0) | Op::Undef => true,
            op if !op.floats() && self.region_of[node.block()] == region => self.within[value],
            Op::Phi => false,
            _ => depth > 0 && self.derives(value, guard, region, depth - 1),
        }
    }

    fn derives(&self, value: Value, guard: Value, region: usize, depth: u32) -> bool {
        let within = |&arg: &Value| self.lies_within(arg, guard, region, depth);
        match self.function.parts(value) {
            _ if value == guard => true,
            (Op::Alu(Alu::And), args) => args.iter().any(within),
            (Op::Alu(Alu::Or | Alu::Xor), args) | (Op::Alu(Alu::Select), [_, args @ ..]) => args.iter().all(within),
            // Whole quads are kept together where that matters.
            (Op::QuadVote, args) => args.iter().all(within),
            (Op::Phi, args) => {
                // A lane that has reached the branch comes in only by the region's own edges.
                let edges = self.function.blocks[self.function[value].block()].predecessors.iter().zip(args);
                edges.filter(|&(&from, _)| from == region || self.region_of[from] == region).all(|(_, arg)| within(arg))
            }
            _ => false,
        }
    }
}
