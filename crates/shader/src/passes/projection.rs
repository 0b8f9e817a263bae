//! Pushes a question about a value back through the phis and bitwise operations that make it.
//!
//! "This lane's bit of that mask" becomes boolean logic and boolean phis, and "lane 3 of that register" becomes the
//! scalar that was spilled there. The masks and registers then die, unless something uses them as numbers.

use rustc_hash::FxHashMap;
use setebos_rdna2::micro::{Alu, Wave};

use crate::ir::{Function, Op, Placement, Type, Value};

/// The two arguments of the operation that is being pushed back.
type Question = [Value; 2];

/// One step back.
enum Answer {
    Known(Value),
    /// The same as the answer to another question.
    Same(Question),
    /// An operation, on some values as they are and then on the answers to more questions.
    Built(Op, Vec<Value>, Vec<Question>),
    /// The question can only be asked as it is.
    Ask,
}

struct Projection<'f> {
    function: &'f mut Function,
    /// The operation that asks.
    ask: (Op, Type),
    step: fn(&Function, Question) -> Answer,
    answers: FxHashMap<Question, Value>,
    /// Nodes whose arguments are still questions.
    pending: Vec<(Value, Vec<Value>, Vec<Question>)>,
    placements: Vec<Placement>,
    /// How many more nodes may be built.
    budget: usize,
}

impl<'f> Projection<'f> {
    fn new(function: &'f mut Function, ask: (Op, Type), step: fn(&Function, Question) -> Answer) -> Self {
        let budget = 8 * function.values().count();
        Self { function, ask, step, answers: FxHashMap::default(), pending: Vec::new(), placements: Vec::new(), budget }
    }

    fn place(&mut self, op: Op, args: &[Value], anchor: Value, after: bool) -> Value {
        let value = self.function.push(op, self.ask.1, self.ask.1 == Type::Bool, self.function[anchor].block(), args);
        self.placements.push(Placement { anchor, after, value });
        value
    }

    fn answer(&mut self, mut question: Question) -> Value {
        loop {
            if let Some(&known) = self.answers.get(&question) {
                return known;
            }
            let placed = question.into_iter().filter(|&value| !self.function[value].op.floats());
            let anchor = placed.max().unwrap_or(Value(0));
            self.budget = self.budget.saturating_sub(1);
            let value = match if self.budget > 0 { (self.step)(self.function, question) } else { Answer::Ask } {
                Answer::Known(value) => value,
                Answer::Same(other) => {
                    question = other;
                    continue;
                }
                Answer::Ask => self.place(self.ask.0, &question, anchor, true),
                Answer::Built(op, given, questions) => {
                    let value = self.place(op, &[], anchor, false);
                    self.pending.push((value, given, questions));
                    value
                }
            };
            self.answers.insert(question, value);
            return value;
        }
    }

    /// Replaces a node that asks by the answer, if there is a step to take.
    fn replace(&mut self, value: Value) {
        let question = [0, 1].map(|index| self.function.args(value)[index]);
        if !matches!((self.step)(self.function, question), Answer::Ask) {
            let answer = self.answer(question);
            self.function.replace(value, Op::Copy, &[answer]);
            self.placements.push(Placement { anchor: value, after: true, value });
        }
    }

    fn finish(mut self) -> Option<Vec<Placement>> {
        while let Some((value, mut args, questions)) = self.pending.pop() {
            args.extend(questions.into_iter().map(|question| self.answer(question)));
            self.function.replace(value, self.function[value].op, &args);
        }
        (!self.placements.is_empty()).then_some(self.placements)
    }
}

/// Follows `v_readlane_b32` back to the `v_writelane_b32` that it reads, across blocks.
pub(super) fn spilled_scalars(function: &mut Function) -> Option<Vec<Placement>> {
    let read = Op::Wave(Wave::ReadLane);
    let constant = |value| function[value].op == read && function.known(function.args(value)[1]).is_some();
    let reads: Vec<_> = function.values().filter(|&value| constant(value)).collect();
    if !function.values().any(|value| function[value].op == Op::Wave(Wave::WriteLane)) {
        return None;
    }
    let mut projection =
        Projection::new(function, (read, Type::B32), |function, [register, lane]| match function.parts(register) {
            (Op::Phi, args) => Answer::Built(Op::Phi, Vec::new(), args.iter().map(|&arg| [arg, lane]).collect()),
            (Op::Wave(Wave::WriteLane), &[_, new, written]) if written == lane => Answer::Known(new),
            (Op::Wave(Wave::WriteLane), &[old, _, written]) if function.known(written).is_some() => {
                Answer::Same([old, lane])
            }
            _ => Answer::Ask,
        });
    reads.into_iter().for_each(|value| projection.replace(value));
    projection.finish()
}

fn is_bitwise(op: Op) -> bool {
    matches!(op, Op::Phi | Op::Alu(Alu::And | Alu::Or | Alu::Xor | Alu::Not | Alu::Select | Alu::WholeQuads32))
}

fn mask_step(function: &Function, [low, high]: Question) -> Answer {
    let ((op, lows), (high_op, highs)) = (function.parts(low), function.parts(high));
    let pairs = |skip| lows.iter().zip(highs).skip(skip).map(|(&low, &high)| [low, high]).collect();
    match op {
        Op::Wave(Wave::Ballot(0)) if high_op == Op::Wave(Wave::Ballot(function.wave64.into())) && lows == highs => {
            Answer::Known(lows[0])
        }
        _ if op != high_op || !is_bitwise(op) => Answer::Ask,
        Op::Phi if function[low].block() != function[high].block() => Answer::Ask,
        Op::Alu(Alu::Select) if lows[0] != highs[0] => Answer::Ask,
        Op::Alu(Alu::Select) => Answer::Built(op, vec![lows[0]], pairs(1)),
        Op::Alu(Alu::WholeQuads32) => Answer::Built(Op::QuadVote, Vec::new(), pairs(0)),
        _ => Answer::Built(op, Vec::new(), pairs(0)),
    }
}

/// Turns each lane's bit of a mask into a boolean, and each comparison of masks into a vote.
pub(super) fn lane_masks(function: &mut Function) -> Option<Vec<Placement>> {
    let bit = Op::Wave(Wave::LaneBit);
    let is_mask = function.least_fixed_point(|value, is_mask| match function.parts(value) {
        (Op::Wave(Wave::Ballot(_)), _) => true,
        (op, args) => !function[value].varying && is_bitwise(op) && args.iter().any(|&arg| is_mask[arg]),
    });
    let values = function.live_values();
    let mut projection = Projection::new(function, (bit, Type::Bool), mask_step);
    for value in values {
        match projection.function.parts(value) {
            (op, _) if op == bit => projection.replace(value),
            (Op::Alu(Alu::Eq), &[a, b]) if !projection.function[value].varying => {
                let (Some(a), Some(b)) = (halves(projection.function, a), halves(projection.function, b)) else {
                    continue;
                };
                let masked = |half: Value| {
                    !projection.function[half].op.floats() && is_mask.as_ref().is_some_and(|set| set[half])
                };
                if masked(a[0]) || masked(b[0]) {
                    let bits = [a, b].map(|question| projection.answer(question));
                    let differs = projection.place(Op::Alu(Alu::Xor), &bits, value, false);
                    let any = projection.place(Op::Vote, &[differs], value, false);
                    projection.function.replace(value, Op::Alu(Alu::Not), &[any]);
                }
            }
            _ => {}
        }
    }
    projection.finish()
}

/// The halves of a value that is as wide as the wave.
fn halves(function: &mut Function, value: Value) -> Option<Question> {
    match (function[value].ty, function.wave64, function.parts(value)) {
        (Type::B32, false, _) => Some([value; 2]),
        (Type::B64, true, (Op::Alu(Alu::Pack), &[low, high])) => Some([low, high]),
        (Type::B64, true, (Op::Const(bits), _)) => {
            Some([bits & 0xffff_ffff, bits >> 32].map(|half| function.push(Op::Const(half), Type::B32, false, 0, &[])))
        }
        _ => None,
    }
}
