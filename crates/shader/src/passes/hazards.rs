//! Finds where the lanes of a wave may talk through memory with no barrier, which lockstep makes safe on the guest.

use rustc_hash::FxHashSet;
use setebos_rdna2::micro::{AccessKind, Alu, Space};

use crate::ir::{Function, Input, MAX_WAYS, Op, TextureKind, Value};

/// The kinds of access, each as its bit.
const LDS_READ: u8 = 1;
const LDS_WRITE: u8 = 2;
const LDS_ATOMIC: u8 = 4;
const MEMORY_WRITE: u8 = 8;
const IMAGE_WRITE: u8 = 16;

/// The first and the last byte that an access may touch.
type Span = [u32; 2];

const NOWHERE: Span = [u32::MAX, 0];

/// For each kind of access, where those since the last barrier went.
#[derive(Clone, Copy, PartialEq)]
struct Pending([Span; 5]);

impl Pending {
    const NONE: Self = Self([NOWHERE; 5]);

    fn of(kinds: u8, span: Span) -> Self {
        Self(std::array::from_fn(|kind| if kinds >> kind & 1 != 0 { span } else { NOWHERE }))
    }

    fn with(self, other: Self) -> Self {
        Self(std::array::from_fn(|kind| [self.0[kind][0].min(other.0[kind][0]), self.0[kind][1].max(other.0[kind][1])]))
    }

    fn meets(self, other: Self) -> bool {
        self.0.iter().zip(other.0).any(|(a, b)| a[0].max(b[0]) <= a[1].min(b[1]))
    }
}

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

/// Whether the wait before an access orders all kinds of memory, or else only LDS.
pub(crate) fn waits_for_all(op: Op) -> bool {
    !matches!(op, Op::Memory(access) if access.space == Space::Lds)
}

/// Only places in LDS are told apart.
fn span(function: &Function, value: Value, lanes: u32) -> Span {
    match function.parts(value) {
        (Op::Memory(access), args) if access.space == Space::Lds => {
            match function.range(args[1], lanes).end().checked_add(u32::from(access.bytes) - 1) {
                Some(last) => [function.range(args[1], lanes).start() & !7, last],
                None => [lowest_of_rising(function, args[1], lanes) & !7, u32::MAX],
            }
        }
        _ => [0, u32::MAX],
    }
}

/// Where an address starts that loops only raise, by small steps. It is long out of LDS before it could wrap.
fn lowest_of_rising(function: &Function, address: Value, lanes: u32) -> u32 {
    const SMALL: u64 = 1 << 16;
    let (mut lowest, mut seen, mut pending) = (u32::MAX, Vec::new(), vec![((None, address), 0)]);
    while let Some((way @ (mask, value), added)) = pending.pop() {
        if seen.iter().any(|&(other, before)| other == way && before <= added) {
            continue;
        }
        seen.push((way, added));
        match function.parts(value) {
            _ if seen.len() > MAX_WAYS => return 0,
            _ if let Some(ways) = function.ways(way) => pending.extend(ways.into_iter().map(|way| (way, added))),
            (Op::Alu(Alu::Add), &[rest, step]) if let Some(step @ ..SMALL) = function.known(step) => {
                pending.push(((mask, rest), added + step as u32));
            }
            _ => match function.range(value, lanes).into_inner() {
                (first, ..0x8000_0000) => lowest = lowest.min(first + added),
                _ => return 0,
            },
        }
    }
    lowest
}

impl Hazards {
    /// `lanes` counts those of the whole group.
    pub(crate) fn find(function: &Function, lanes: u32) -> Self {
        let live = function.live();
        let mut hazards = Self::default();
        let mut at_start = vec![Pending::NONE; function.blocks.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (id, block) in function.blocks.iter().enumerate() {
                let mut pending = at_start[id];
                for value in block.values().filter(|&value| live[value]) {
                    let op = function[value].op;
                    let (is, follows) = classify(op);
                    if op == Op::Barrier {
                        pending = Pending::NONE;
                    } else if is | follows != 0 {
                        let span = span(function, value, lanes);
                        if pending.meets(Pending::of(follows, span)) || hazards.waits.contains(&value) {
                            hazards.waits.insert(value);
                            pending.0[..if waits_for_all(op) { 5 } else { 3 }].fill(NOWHERE);
                        }
                        pending = pending.with(Pending::of(is, span));
                    }
                }
                for target in block.exit.targets() {
                    let joined = at_start[target].with(pending);
                    changed |= std::mem::replace(&mut at_start[target], joined) != joined && target <= id;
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
