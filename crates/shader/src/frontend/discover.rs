//! Follows control flow from the entry. Each call gets its own copy of the function that it calls.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use setebos_rdna2::{Control, Instruction};

use super::code::Code;
use super::targets::Tracker;
use crate::limits::{self, MAX_CALL_DEPTH, MAX_INSTRUCTIONS};
use crate::{Error, Stage};

/// An instruction, within one chain of calls.
pub(super) struct Step {
    pub instruction: Instruction,
    pub address: u64,
    /// The step that follows, and for a branch the one that it takes.
    pub next: [Option<usize>; 2],
    /// The step from which this was first reached.
    pub parent: Option<usize>,
    pub role: Role,
}

/// A step's part in an indirect jump or call.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    None,
    /// It is one, with the target that was followed if there is only one.
    Jump(Option<u64>),
    /// It runs nothing, but branches if the jump before it has this target.
    Test(u64),
}

/// The targets of the jumps that are known to have several, by the jumps' addresses.
pub(super) type Targets = FxHashMap<u64, BTreeSet<u64>>;

/// The step at each address within each call, in lines of dwords, since most follow the one before.
#[derive(Default)]
struct Found {
    numbers: FxHashMap<(usize, u64), usize>,
    lines: Vec<[u32; 16]>,
    last: Option<((usize, u64), usize)>,
}

impl Found {
    /// The step at an address, which becomes `new` if there is none yet.
    fn step_or(&mut self, frame: usize, address: u64, new: usize) -> usize {
        // A misaligned entry has lines of its own.
        let key = (frame, address & !0x3c);
        let line = self
            .last
            .filter(|last| last.0 == key)
            .map_or_else(|| *self.numbers.entry(key).or_insert(self.lines.len()), |last| last.1);
        self.lines.resize(self.lines.len().max(line + 1), [u32::MAX; 16]);
        self.last = Some((key, line));
        let step = &mut self.lines[line][address as usize / 4 % 16];
        *step = (*step).min(new as u32);
        *step as usize
    }
}

/// A call that has not returned.
#[derive(Clone, Copy)]
struct Frame {
    caller: usize,
    return_address: u64,
    depth: usize,
}

/// Gives the steps, the entry first, and the user data that call targets came from.
pub(super) fn walk(
    code: &mut Code<'_>,
    stage: &Stage,
    user_data: &[u32],
    targets: &Targets,
) -> Result<(Vec<Step>, u64), Error> {
    let mut steps: Vec<Step> = Vec::new();
    let mut frames = vec![Frame { caller: 0, return_address: 0, depth: 0 }];
    let mut found = Found::default();
    let mut tracker = Tracker::new(stage, user_data);
    // A frame, an address, and the step and slot that lead there.
    let mut pending = vec![(0, code.entry.0, None::<(usize, usize)>)];
    while let Some((frame, address, edge)) = pending.pop() {
        let index = found.step_or(frame, address, steps.len());
        if let Some((from, slot)) = edge {
            steps[from].next[slot] = Some(index);
        }
        if index < steps.len() {
            continue;
        }
        limits::check(index + 1, MAX_INSTRUCTIONS, "instructions")?;
        let instruction = code.instruction(address)?;
        steps.push(Step {
            instruction,
            address,
            next: [None; 2],
            parent: edge.map(|(from, _)| from),
            role: Role::None,
        });

        let next = address.wrapping_add(instruction.bytes());
        let relative = |distance: i32| next.wrapping_add_signed(distance.into());
        let mut go = |target: u64, call: bool, edge: (usize, usize)| {
            if call {
                frames.push(Frame { caller: frame, return_address: next, depth: frames[frame].depth + 1 });
                limits::check(frames[frame].depth + 1, MAX_CALL_DEPTH, "nested calls")?;
            }
            pending.push((if call { frames.len() - 1 } else { frame }, target, Some(edge)));
            Ok(())
        };
        match instruction.control() {
            Control::End => {}
            Control::Next => go(next, false, (index, 0))?,
            Control::Jump(distance) => go(relative(distance), false, (index, 0))?,
            Control::Call(distance) => go(relative(distance), true, (index, 0))?,
            Control::Branch(distance) => {
                go(relative(distance), false, (index, 1))?;
                go(next, false, (index, 0))?;
            }
            Control::Indirect { call: false, .. } if frame != 0 && !follows_getpc(&steps, index) => {
                pending.push((frames[frame].caller, frames[frame].return_address, Some((index, 0))));
            }
            Control::Indirect { call, .. } if let Some(all) = targets.get(&address) => {
                steps[index].role = Role::Jump(None);
                let mut last = index;
                for &target in all.iter().skip(1) {
                    steps[last].next[0] = Some(steps.len());
                    steps.push(Step {
                        instruction,
                        address,
                        next: [None; 2],
                        parent: Some(last),
                        role: Role::Test(target),
                    });
                    last = steps.len() - 1;
                    go(target, call, (last, 1))?;
                }
                all.first().map_or(Ok(()), |&target| go(target, call, (last, 0)))?;
            }
            // One that leads nowhere yet is looked at again in the IR.
            Control::Indirect { target, call } => {
                let target = tracker.target(code, &steps, index, target).map(|target| target & !3);
                steps[index].role = Role::Jump(target);
                target.map_or(Ok(()), |target| go(target, call, (index, 0)))?;
            }
        }
    }
    Ok((steps, tracker.user_data_used))
}

/// Within a function, `s_setpc_b64` returns, unless its target was just made from the program counter: that is a tail
/// call or a long branch.
fn follows_getpc(steps: &[Step], index: usize) -> bool {
    let operands = |step: &Step| match step.instruction.fields {
        setebos_rdna2::Fields::Scalar(fields) => Some((fields.dst, fields.src[0])),
        _ => None,
    };
    let target = operands(&steps[index]).map(|(_, source)| source);
    let earlier =
        std::iter::successors(steps[index].parent, |&step| steps[step].parent).take(64).map(|step| &steps[step]);
    let mut within =
        earlier.take_while(|step| matches!(step.instruction.control(), Control::Next | Control::Branch(_)));
    within.any(|step| step.instruction.opcode.name == "s_getpc_b64" && operands(step).map(|(dst, _)| dst) == target)
}
