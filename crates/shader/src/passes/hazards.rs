//! Finds where the lanes of a wave may talk through memory with no barrier, which lockstep makes safe on the guest.

use rustc_hash::FxHashSet;
use setebos_rdna2::micro::{AccessKind, Space};

use crate::ir::{Function, Input, Op, TextureKind, Value};

/// The accesses since the last barrier.
const LDS_READ: u8 = 1;
const LDS_WRITE: u8 = 2;
const LDS_ATOMIC: u8 = 4;
const MEMORY_WRITE: u8 = 8;
const IMAGE_WRITE: u8 = 16;

#[derive(Default)]
pub(crate) struct Hazards {
    /// The accesses that must wait for the other lanes' earlier ones.
    pub waits: FxHashSet<Value>,
}

/// What an operation is, and which earlier accesses it must follow.
fn classify(op: Op) -> (u8, u8) {
    match op {
        Op::Memory(access) => match (access.space, access.kind) {
            (Space::Scratch, _) => (0, 0),
            (Space::Lds, AccessKind::Load) => (LDS_READ, LDS_WRITE | LDS_ATOMIC),
            (Space::Lds, AccessKind::Store) => (LDS_WRITE, LDS_READ | LDS_ATOMIC),
            (Space::Lds, AccessKind::Atomic(_)) => (LDS_ATOMIC, LDS_READ | LDS_WRITE),
            (_, AccessKind::Load) if access.scalar && !access.coherent => (0, 0),
            (_, AccessKind::Load) => (0, MEMORY_WRITE),
            _ => (MEMORY_WRITE, 0),
        },
        Op::Texture(texture) if texture.storage && texture.kind == TextureKind::Load => (0, IMAGE_WRITE),
        Op::Texture(_) if op.has_effect() => (IMAGE_WRITE, 0),
        _ => (0, 0),
    }
}

impl Hazards {
    pub(crate) fn find(function: &Function) -> Self {
        let live = function.live();
        let mut hazards = Self::default();
        let mut at_start = vec![0; function.blocks.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (id, block) in function.blocks.iter().enumerate() {
                let mut pending = at_start[id];
                for value in block.values().filter(|&value| live[value]) {
                    let (is, follows) = classify(function[value].op);
                    if pending & follows != 0 {
                        hazards.waits.insert(value);
                    }
                    let ordered = function[value].op == Op::Barrier || follows != 0 && hazards.waits.contains(&value);
                    pending = if ordered { is } else { pending | is };
                }
                for target in block.exit.targets() {
                    changed |= target <= id && pending & !at_start[target] != 0;
                    at_start[target] |= pending;
                }
            }
        }
        hazards
    }
}

/// Whether one wave of a group may end while another has a barrier still to meet: whether they may part at a branch
/// from which one way leads to a barrier and the other does not.
pub(crate) fn waves_may_skip_barriers(function: &Function) -> bool {
    let mut pending: Vec<_> = function
        .values()
        .filter(|&value| function[value].op == Op::Barrier)
        .map(|value| function[value].block())
        .collect();
    if pending.is_empty() {
        return false;
    }
    let mut meets = vec![false; function.blocks.len()];
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut meets[block], true) {
            pending.extend(&function.blocks[block].predecessors);
        }
    }
    let differs = function.least_fixed_point(|value, differs| {
        let (op, args) = function.parts(value);
        function[value].varying || op == Op::Input(Input::WaveInGroup) || args.iter().any(|&arg| differs[arg])
    });
    function.blocks.iter().any(|block| {
        let parts =
            block.exit.condition().is_some_and(|condition| differs.as_ref().is_none_or(|differs| differs[condition]));
        parts && block.exit.targets().filter(|&target| meets[target]).count() == 1
    })
}
