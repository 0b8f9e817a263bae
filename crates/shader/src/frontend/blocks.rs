//! Groups steps into basic blocks, in reverse postorder, and makes the graph reducible.

use super::discover::Step;
use crate::Error;
use crate::graph::{Tree, reverse_postorder};
use crate::limits::{self, MAX_BLOCKS};

#[derive(Clone, Default)]
pub(super) struct GuestBlock {
    pub steps: Vec<usize>,
    /// The block that follows, and the one that a branch takes.
    pub next: [Option<usize>; 2],
    pub dispatch: Option<Dispatch>,
    pub loop_header: bool,
}

/// A block's part in the dispatcher, whose selector names the block to go on with.
#[derive(Clone, Copy)]
pub(super) enum Dispatch {
    /// Sets the selector.
    Select(u32),
    /// Branches if the selector has this value.
    Test(u32),
}

/// The first block is empty, and has no predecessor.
pub(super) fn group(steps: &[Step]) -> Result<Vec<GuestBlock>, Error> {
    let mut entries = vec![0; steps.len()];
    entries[0] = 2;
    for step in steps {
        step.next.into_iter().flatten().for_each(|next| entries[next] += 1 + usize::from(step.next[1].is_some()));
    }
    let leaders: Vec<_> = (0..steps.len()).filter(|&step| entries[step] > 1).collect();
    limits::check(leaders.len(), MAX_BLOCKS, "blocks")?;
    let mut blocks = vec![GuestBlock { next: [Some(1), None], ..GuestBlock::default() }];
    for &leader in &leaders {
        let run = std::iter::successors(Some(leader), |&step| steps[step].next[0].filter(|&next| entries[next] == 1));
        let run: Vec<_> = run.collect();
        let mut next = steps[run[run.len() - 1]].next.map(|next| Some(1 + leaders.binary_search(&next?).ok()?));
        next[1] = next[1].filter(|_| next[0] != next[1]);
        blocks.push(GuestBlock { steps: run, next, ..GuestBlock::default() });
    }
    let blocks = sort(blocks);
    Ok(if is_reducible(&blocks) { blocks } else { sort(add_dispatcher(blocks)) })
}

fn sort(mut blocks: Vec<GuestBlock>) -> Vec<GuestBlock> {
    let order = reverse_postorder(blocks.len(), 0, |block| blocks[block].next.into_iter().rev().flatten());
    let mut rank = vec![0; blocks.len()];
    order.iter().enumerate().for_each(|(new, &old)| rank[old] = new);
    let mut sorted: Vec<_> = order.iter().map(|&old| std::mem::take(&mut blocks[old])).collect();
    for id in 0..sorted.len() {
        sorted[id].loop_header = false;
        sorted[id].next = sorted[id].next.map(|next| Some(rank[next?]));
        for next in sorted[id].next.into_iter().flatten().filter(|&next| next <= id) {
            sorted[next].loop_header = true;
        }
    }
    sorted
}

/// Whether every edge that runs backwards goes to a block that dominates its source.
fn is_reducible(blocks: &[GuestBlock]) -> bool {
    let mut predecessors = vec![Vec::new(); blocks.len()];
    let mut dominators = Tree::default();
    blocks.iter().enumerate().all(|(id, block)| {
        dominators.push(predecessors[id].iter().copied());
        block.next.into_iter().flatten().all(|next| {
            predecessors[next].push(id);
            next > id || dominators.contains(next, id)
        })
    })
}

/// Sends every backward edge through one loop around the whole program, which leaves no other cycle.
fn add_dispatcher(mut blocks: Vec<GuestBlock>) -> Vec<GuestBlock> {
    let count = blocks.len();
    let mut first_test = blocks[0].next[0];
    let mut selects = vec![None; count];
    for target in (0..count).filter(|&block| blocks[block].loop_header).collect::<Vec<_>>() {
        let dispatch = Some(Dispatch::Test(target as u32));
        blocks.push(GuestBlock { next: [first_test, Some(target)], dispatch, ..GuestBlock::default() });
        first_test = Some(blocks.len() - 1);
    }
    (blocks[0].next[0], blocks[0].dispatch) = (first_test, Some(Dispatch::Select(0)));
    for id in 1..count {
        for slot in 0..2 {
            let Some(target) = blocks[id].next[slot].filter(|&target| target <= id) else { continue };
            blocks[id].next[slot] = Some(*selects[target].get_or_insert_with(|| {
                let dispatch = Some(Dispatch::Select(target as u32));
                blocks.push(GuestBlock { next: [first_test, None], dispatch, ..GuestBlock::default() });
                blocks.len() - 1
            }));
        }
    }
    blocks
}
