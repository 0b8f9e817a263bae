//! The identities that the builder applies. Most serve to turn lane masks back into booleans; plain algebra is left
//! to the driver.

use setebos_rdna2::micro::{Alu, Wave};

use super::builder::State;
use super::{Input, Op, Type, Value};

/// How far the rules look into their operands.
const DEPTH: u32 = 4;

impl State {
    fn alu(&mut self, alu: Alu, args: &[Value]) -> Value {
        let operand = self.function[args[usize::from(alu == Alu::Select)]].ty;
        self.add(Op::Alu(alu), alu.result(operand), args)
    }

    fn not(&mut self, value: Value) -> Value {
        self.alu(Alu::Not, &[value])
    }

    fn with_constant(&mut self, alu: Alu, value: Value, bits: u64) -> Value {
        let constant = self.constant(self.function[value].ty, bits);
        self.alu(alu, &[value, constant])
    }

    fn binary(&self, alu: Alu, value: Value) -> Option<(Value, Value)> {
        match self.function.parts(value) {
            (op, &[a, b]) if op == Op::Alu(alu) => Some((a, b)),
            _ => None,
        }
    }

    fn negated(&self, value: Value) -> Option<Value> {
        if let (Op::Alu(Alu::Not), &[inner]) = self.function.parts(value) { Some(inner) } else { None }
    }

    pub(super) fn simplify(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        match (op, args) {
            (Op::Copy, &[value]) => Some(value),
            (Op::Alu(alu), _) => self.simplify_alu(alu, ty, args),
            (Op::Wave(wave), _) => self.simplify_wave(wave, args),
            (Op::Vote | Op::QuadVote, &[bit]) => self.simplify_vote(op, bit),
            (Op::Extract(_), &[dwords]) if self.function.known(dwords).is_some() => Some(self.constant(ty, 0)),
            (
                Op::Memory(_) | Op::Buffer(_) | Op::Image(_) | Op::Output(..) | Op::Demote | Op::PageMiss,
                &[active, ..],
            ) => (self.function.known(active) == Some(0)).then(|| self.constant(ty, 0)),
            _ => None,
        }
    }

    fn simplify_alu(&mut self, alu: Alu, ty: Type, args: &[Value]) -> Option<Value> {
        let mut bits = [0; 3];
        if args.iter().zip(&mut bits).all(|(&arg, bits)| self.function.known(arg).map(|known| *bits = known).is_some())
        {
            let operand = self.function[args[usize::from(alu == Alu::Select)]].ty;
            return Some(self.constant(ty, alu.evaluate(operand, bits)));
        }
        let first = self.function.parts(args[0]);
        match (alu, args, first) {
            (Alu::Select, &[condition, yes, no], _) => self.simplify_select(ty, condition, yes, no),
            (Alu::Not, _, (Op::Alu(Alu::Not), &[inner])) | (Alu::FNeg, _, (Op::Alu(Alu::FNeg), &[inner])) => {
                Some(inner)
            }
            (Alu::Low, _, (Op::Alu(Alu::Pack), &[half, _])) | (Alu::High, _, (Op::Alu(Alu::Pack), &[_, half])) => {
                Some(half)
            }
            (Alu::Pack, &[_, high], (Op::Alu(Alu::Low), &[whole])) => {
                (self.function.parts(high) == (Op::Alu(Alu::High), &[whole])).then_some(whole)
            }
            (Alu::Not | Alu::WholeQuads32, _, (Op::Wave(Wave::Ballot(half)), &[bit])) => {
                let bit = if alu == Alu::Not { self.not(bit) } else { self.add(Op::QuadVote, Type::Bool, &[bit]) };
                Some(self.add(Op::Wave(Wave::Ballot(half)), ty, &[bit]))
            }
            (Alu::Not, _, (Op::Alu(Alu::Pack), &[low, high])) => {
                let halves = [low, high].map(|half| self.not(half));
                Some(self.alu(Alu::Pack, &halves))
            }
            (Alu::And | Alu::Or | Alu::Xor, &[a, b], _) => {
                self.with_known_operand(alu, ty, a, b).or_else(|| self.simplify_bitwise(alu, ty, a, b))
            }
            (Alu::Eq, &[a, b], _) => self.simplify_equality(a, b),
            (_, &[a, b], _) => self.with_known_operand(alu, ty, a, b),
            _ => None,
        }
    }

    fn with_known_operand(&mut self, alu: Alu, ty: Type, a: Value, b: Value) -> Option<Value> {
        let bits = self.function.known(b)?;
        let inner = self.binary(alu, a).and_then(|(inner, constant)| Some((inner, self.function.known(constant)?)));
        Some(match (alu, bits, inner) {
            (Alu::Add | Alu::Sub | Alu::Or | Alu::Xor | Alu::Shl | Alu::Shr | Alu::Sar | Alu::UMax, 0, _) => a,
            (Alu::Mul | Alu::UDiv, 1, _) => a,
            (Alu::Mul | Alu::And | Alu::ULt, 0, _) => self.constant(ty, 0),
            (Alu::Or, ..) if bits == ty.ones() => b,
            (Alu::Xor, ..) if bits == ty.ones() => self.not(a),
            (Alu::Add | Alu::And, _, Some((inner, first))) => {
                self.with_constant(alu, inner, alu.evaluate(ty, [first, bits, 0]))
            }
            (Alu::And, ..) if self.possible_bits(a, DEPTH) & !bits == 0 => a,
            (Alu::And, ..) if self.possible_bits(a, DEPTH) & bits == 0 => self.constant(ty, 0),
            (Alu::And, ..) => {
                let (x, y) = self.binary(Alu::Or, a)?;
                let kept =
                    [(x, y), (y, x)].into_iter().find(|&(_, other)| self.possible_bits(other, DEPTH) & bits == 0)?;
                self.alu(Alu::And, &[kept.0, b])
            }
            // NVIDIA's driver gets the upper half of a widened half wrong.
            (Alu::Shr, ..) if alu.evaluate(ty, [self.possible_bits(a, 1), bits, 0]) == 0 => self.constant(ty, 0),
            (Alu::UMin, ..) if self.possible_bits(a, DEPTH) <= bits => a,
            (Alu::ULt, ..) if self.possible_bits(a, DEPTH) < bits => self.constant(ty, 1),
            _ => return None,
        })
    }

    /// The bits that may be set.
    fn possible_bits(&self, value: Value, depth: u32) -> u64 {
        let ty = self.function[value].ty;
        let of = |value| self.possible_bits(value, depth - 1);
        match self.function.parts(value) {
            (Op::Const(bits), _) => bits,
            (Op::Wave(Wave::LaneId), _) => u64::from(self.function.lanes()) - 1,
            (Op::Alu(Alu::F16FromF32 | Alu::F16FromF32TowardZero), _) => 0xffff,
            _ if depth == 0 || ty == Type::Bool => ty.ones(),
            (Op::Alu(Alu::And), &[a, b]) => of(a) & of(b),
            (Op::Alu(Alu::Or | Alu::Xor), &[a, b]) | (Op::Alu(Alu::Select), &[_, a, b]) => of(a) | of(b),
            (Op::Alu(shift @ (Alu::Shl | Alu::Shr)), &[a, count]) => {
                self.function.known(count).map_or(ty.ones(), |count| shift.evaluate(ty, [of(a), count, 0]))
            }
            _ => ty.ones(),
        }
    }

    /// The halves of a 64-bit value, if they are at hand.
    fn halves(&mut self, value: Value) -> Option<[Value; 2]> {
        match self.function.parts(value) {
            (Op::Alu(Alu::Pack), &[low, high]) => Some([low, high]),
            (Op::Const(bits), _) => Some([bits, bits >> 32].map(|half| self.constant(Type::B32, half))),
            _ => None,
        }
    }

    /// The boolean of which a dword is that half of the ballot.
    fn ballot_of(&mut self, value: Value, half: u8) -> Option<Value> {
        const ONES: u64 = u32::MAX as u64;
        match self.function.parts(value) {
            (Op::Wave(Wave::Ballot(which)), &[bit]) if which == half => Some(bit),
            (Op::Const(bits @ (0 | ONES)), _) => Some(self.constant(Type::Bool, bits)),
            (Op::Alu(Alu::Select), &[condition, yes, no]) if !self.function[condition].varying => {
                match (self.function.known(yes)?, self.function.known(no)?) {
                    (ONES, 0) => Some(condition),
                    (0, ONES) => Some(self.not(condition)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// The boolean of which two dwords are the whole ballot.
    fn mask_of(&mut self, low: Value, high: Value) -> Option<Value> {
        let bit = self.ballot_of(low, 0)?;
        (self.ballot_of(high, self.function.wave64.into())? == bit).then_some(bit)
    }

    fn simplify_bitwise(&mut self, alu: Alu, ty: Type, a: Value, b: Value) -> Option<Value> {
        if a == b {
            return Some(if alu == Alu::Xor { self.constant(ty, 0) } else { a });
        }
        if ty == Type::Bool {
            return self.simplify_logic(alu, a, b);
        }
        if ty == Type::B64 {
            let (a, b) = (self.halves(a)?, self.halves(b)?);
            let halves = [0, 1].map(|half| self.alu(alu, &[a[half], b[half]]));
            return Some(self.alu(Alu::Pack, &halves));
        }
        let half = [a, b].into_iter().find_map(|mask| match self.function[mask].op {
            Op::Wave(Wave::Ballot(half)) => Some(half),
            _ => None,
        })?;
        let bits = [self.ballot_of(a, half)?, self.ballot_of(b, half)?];
        let bit = self.alu(alu, &bits);
        Some(self.add(Op::Wave(Wave::Ballot(half)), ty, &[bit]))
    }

    fn simplify_logic(&mut self, alu: Alu, a: Value, b: Value) -> Option<Value> {
        for (narrow, wide) in [(a, b), (b, a)] {
            if self.implies(narrow, wide, DEPTH) {
                return Some(match alu {
                    Alu::And => narrow,
                    Alu::Or => wide,
                    _ => {
                        let outside = self.not(narrow);
                        self.alu(Alu::And, &[wide, outside])
                    }
                });
            }
            if self.negated(narrow) == Some(wide) {
                return Some(self.constant(Type::Bool, (alu != Alu::And).into()));
            }
        }
        if alu == Alu::And {
            return [(a, b), (b, a)].into_iter().find_map(|(given, other)| {
                let rest = self.assuming(given, other, DEPTH);
                (rest != other).then(|| self.alu(Alu::And, &[given, rest]))
            });
        }
        // The two arms of an `if` together are the lanes that entered it.
        let (a, b) = (self.binary(Alu::And, a)?, self.binary(Alu::And, b)?);
        let orders = [(a, b), (a, (b.1, b.0)), ((a.1, a.0), b), ((a.1, a.0), (b.1, b.0))];
        let ((common, x), (_, y)) = orders.into_iter().find(|(a, b)| a.0 == b.0)?;
        (self.negated(x) == Some(y) || self.negated(y) == Some(x)).then_some(common)
    }

    /// Whether `wide` holds wherever `narrow` does.
    fn implies(&self, narrow: Value, wide: Value, depth: u32) -> bool {
        narrow == wide
            || depth > 0
                && (self
                    .binary(Alu::And, narrow)
                    .is_some_and(|(a, b)| self.implies(a, wide, depth - 1) || self.implies(b, wide, depth - 1))
                    || match self.function.parts(wide) {
                        (Op::Alu(Alu::Or), &[a, b]) => narrow == a || narrow == b,
                        (Op::QuadVote, &[bit]) => narrow == bit,
                        _ => false,
                    })
    }

    /// What a boolean comes to where `given` holds.
    fn assuming(&mut self, given: Value, value: Value, depth: u32) -> Value {
        match self.function.parts(value) {
            _ if self.implies(given, value, DEPTH) => self.constant(Type::Bool, 1),
            _ if depth == 0 => value,
            (Op::Alu(alu @ (Alu::And | Alu::Or | Alu::Xor)), &[a, b]) => {
                let simpler = [a, b].map(|operand| self.assuming(given, operand, depth - 1));
                if simpler == [a, b] { value } else { self.alu(alu, &simpler) }
            }
            (Op::Alu(Alu::Not), &[inner]) => match self.assuming(given, inner, depth - 1) {
                same if same == inner => value,
                simpler => self.not(simpler),
            },
            _ => value,
        }
    }

    fn simplify_select(&mut self, ty: Type, condition: Value, yes: Value, no: Value) -> Option<Value> {
        if let Some(holds) = self.function.known(condition) {
            return Some(if holds != 0 { yes } else { no });
        }
        if let Some(inner) = self.negated(condition) {
            return Some(self.alu(Alu::Select, &[inner, no, yes]));
        }
        match (ty, self.function.known(yes), self.function.known(no)) {
            _ if yes == no => Some(yes),
            (Type::Bool, Some(1), _) => Some(self.alu(Alu::Or, &[condition, no])),
            (Type::Bool, _, Some(0)) => Some(self.alu(Alu::And, &[condition, yes])),
            (Type::Bool, Some(0), Some(1)) => Some(self.not(condition)),
            (Type::B64, ..) if !self.function[condition].varying => {
                let (yes, no) = (self.halves(yes)?, self.halves(no)?);
                let halves = [0, 1].map(|half| self.alu(Alu::Select, &[condition, yes[half], no[half]]));
                Some(self.alu(Alu::Pack, &halves))
            }
            _ => None,
        }
    }

    fn simplify_equality(&mut self, a: Value, b: Value) -> Option<Value> {
        if a == b {
            return Some(self.constant(Type::Bool, 1));
        }
        if let ((Op::Alu(Alu::Select), &[condition, yes, no]), Some(bits)) =
            (self.function.parts(a), self.function.known(b))
            && let (Some(yes), Some(no)) = (self.function.known(yes), self.function.known(no))
        {
            let [yes, no] = [yes, no].map(|choice| self.constant(Type::Bool, (choice == bits).into()));
            return Some(self.alu(Alu::Select, &[condition, yes, no]));
        }
        let wide = self.function[a].ty == Type::B64;
        if wide != self.function.wave64 || self.function[a].varying {
            return None;
        }
        let (a, b) = if wide { (self.halves(a)?, self.halves(b)?) } else { ([a; 2], [b; 2]) };
        let bits = [self.mask_of(a[0], a[1])?, self.mask_of(b[0], b[1])?];
        let differs = self.alu(Alu::Xor, &bits);
        let any = self.add(Op::Vote, Type::Bool, &[differs]);
        Some(self.not(any))
    }

    fn simplify_vote(&mut self, op: Op, bit: Value) -> Option<Value> {
        let never_empty = self.function[bit].op == Op::Input(Input::Launched)
            || self.negated(bit).is_some_and(|inner| self.function[inner].op == Op::Input(Input::Helper));
        if never_empty {
            return Some(self.constant(Type::Bool, 1));
        }
        if self.single_lane || !self.function[bit].varying {
            return Some(bit);
        }
        if let (Op::QuadVote, &[inner]) = self.function.parts(bit) {
            return Some(self.add(op, Type::Bool, &[inner]));
        }
        let (a, b) = self.binary(Alu::And, bit)?;
        let (uniform, rest) = [(a, b), (b, a)].into_iter().find(|&(first, _)| !self.function[first].varying)?;
        let vote = self.add(op, Type::Bool, &[rest]);
        Some(self.alu(Alu::And, &[vote, uniform]))
    }

    fn simplify_wave(&mut self, wave: Wave, args: &[Value]) -> Option<Value> {
        match (wave, args) {
            (Wave::LaneId, _) => self.single_lane.then(|| self.constant(Type::B32, 0)),
            (Wave::Ballot(_), &[bit]) => {
                self.function.known(bit).map(|bit| self.constant(Type::B32, bit.wrapping_neg()))
            }
            (Wave::LaneBit, &[low, high]) => match self.function.known(low) {
                Some(bits) if self.single_lane => Some(self.constant(Type::Bool, bits)),
                _ => self.mask_of(low, high),
            },
            (Wave::Merge, &[active, new, old]) => self.simplify_merge(active, new, old),
            (Wave::Under, &[active, value]) => self.simplify_under(active, value),
            (Wave::ReadLane | Wave::ReadFirstLane | Wave::Shuffle(_), &[value, _]) if !self.function[value].varying => {
                Some(value)
            }
            (Wave::ReadLane, &[mut value, lane]) => {
                let wanted = self.function.known(lane)?;
                for _ in 0..256 {
                    let (Op::Wave(Wave::WriteLane), &[old, new, written]) = self.function.parts(value) else { break };
                    match self.function.known(written) {
                        Some(written) if written == wanted => return Some(new),
                        Some(_) => value = old,
                        None => break,
                    }
                }
                (value != args[0]).then(|| self.add(Op::Wave(wave), Type::B32, &[value, lane]))
            }
            _ => None,
        }
    }

    fn simplify_merge(&mut self, active: Value, new: Value, mut old: Value) -> Option<Value> {
        match self.function.known(active) {
            Some(holds) => return Some(if holds != 0 { new } else { old }),
            None if new == old => return Some(new),
            None => {}
        }
        let first = old;
        while let (Op::Wave(Wave::Merge), &[inner, _, older]) = self.function.parts(old)
            && self.implies(inner, active, DEPTH)
        {
            old = older;
        }
        (old != first).then(|| self.add(Op::Wave(Wave::Merge), Type::B32, &[active, new, old]))
    }

    /// The promise is kept only where a later pass may still find a write to look through.
    fn simplify_under(&mut self, active: Value, value: Value) -> Option<Value> {
        match self.function.parts(value) {
            _ if self.function.known(active).is_some() => Some(value),
            (Op::Wave(Wave::Merge), &[written, new, _]) if self.implies(active, written, 2 * DEPTH) => Some(new),
            (Op::Wave(Wave::Merge) | Op::Phi, _) => None,
            _ => Some(value),
        }
    }
}
