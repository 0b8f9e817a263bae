//! Writes operations, and folds those on constants.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::alu::{Alu, ones};
use crate::error::Result;
use crate::program::{GroupOp, Op, Pc, Program, Reg};
use crate::table::Table;
use crate::{Fault, float, limits};

/// What [`limits::PROGRAM_SIZE`] counts.
pub(super) const TOO_LARGE: &str = "instructions and scalars, with calls inlined,";

pub(super) type Regs = SmallVec<[Reg; 4]>;

pub(super) struct Code {
    pub program: Program,
    /// The instruction that is being compiled.
    pub site: usize,
    /// The widths whose denormals are flushed to zero.
    pub flushed: FxHashSet<u8>,
    /// The last operation at which invocations wait for each other.
    pub last_meeting: Option<Pc>,
    constants: FxHashMap<u64, Reg>,
    /// The value of each constant, and whether it follows from an input, whose provenance a run must then compute.
    known: Table<Reg, (u64, bool)>,
    work: u64,
}

impl Code {
    pub fn new() -> Self {
        let mut known = Table::default();
        known.insert(Reg::ZERO, (0, false));
        Self {
            program: Program { registers: Reg::FIRST_FREE.0, ..Program::default() },
            site: 0,
            flushed: FxHashSet::default(),
            last_meeting: None,
            constants: [(0, Reg::ZERO)].into_iter().collect(),
            known,
            work: 0,
        }
    }

    /// Counts work that is about to be done.
    pub fn charge(&mut self, work: u64) -> Result<()> {
        self.work = self.work.saturating_add(work);
        let size = self.work.max(self.program.registers.into()).max(self.here().into());
        Fault::check_limit(size, limits::PROGRAM_SIZE, TOO_LARGE)
    }

    pub fn here(&self) -> Pc {
        self.program.ops.len() as Pc
    }

    pub fn push(&mut self, op: Op) -> Pc {
        let pc = self.here();
        if matches!(op, Op::Group(_) | Op::Barrier(_)) {
            self.last_meeting = Some(pc);
        }
        self.program.ops.push(op);
        self.program.sites.push(self.site as u32);
        pc
    }

    /// Makes an earlier jump lead here.
    pub fn land(&mut self, jump: Pc) {
        let here = self.here();
        if let Op::Jump(target) | Op::JumpUnless { target, .. } = &mut self.program.ops[jump as usize] {
            *target = here;
        }
    }

    pub fn register(&mut self) -> Reg {
        self.program.registers += 1;
        Reg(self.program.registers - 1)
    }

    pub fn registers(&mut self, count: usize) -> Regs {
        (0..count).map(|_| self.register()).collect()
    }

    /// Writes an operation that has a result.
    pub fn make(&mut self, op: impl FnOnce(Reg) -> Op) -> Reg {
        let to = self.register();
        self.push(op(to));
        to
    }

    pub fn group(&mut self, op: impl FnOnce(Reg) -> GroupOp) -> Reg {
        self.make(|to| Op::Group(Box::new(op(to))))
    }

    pub fn copy(&mut self, to: Reg, from: Reg) {
        if to != from {
            self.push(Op::Copy { to, from });
        }
    }

    fn fixed(&mut self, value: u64, is_input: bool) -> Reg {
        let reg = self.register();
        self.known.insert(reg, (value, is_input));
        self.program.constants.push((reg, value));
        reg
    }

    pub fn constant(&mut self, value: u64) -> Reg {
        self.constants.get(&value).copied().unwrap_or_else(|| {
            let reg = self.fixed(value, false);
            *self.constants.entry(value).or_insert(reg)
        })
    }

    /// A constant that was read from an input.
    pub fn specialised(&mut self, value: u64) -> Reg {
        self.fixed(value, true)
    }

    pub fn real(&mut self, bits: u8, value: f64) -> Reg {
        self.constant(float::encode(bits, value))
    }

    pub fn known(&self, reg: Reg) -> Option<u64> {
        self.known.get(reg).map(|&(value, _)| value)
    }

    pub fn alu<const N: usize>(&mut self, alu: Alu, bits: u8, given: [Reg; N]) -> Reg {
        let mut args: [Reg; 3] = std::array::from_fn(|index| given.get(index).copied().unwrap_or(Reg::ZERO));
        let (floats, gives_float) = if self.flushed.contains(&bits) { alu.floats() } else { (0, false) };
        for arg in &mut args[..floats] {
            *arg = self.alu(Alu::Flush, bits, [*arg]);
        }
        let result = match args.map(|arg| self.known.get(arg).copied()) {
            [Some((a, false)), Some((b, false)), Some((c, false))] => self.constant(alu.evaluate(bits, [a, b, c])),
            [Some((a, _)), Some((b, _)), Some((c, _))] => {
                let to = self.make(|to| Op::Alu { alu, bits, to, args });
                self.known.insert(to, (alu.evaluate(bits, [a, b, c]), true));
                to
            }
            [_, Some((0, false)), _] if matches!(alu, Alu::Offset | Alu::Shl | Alu::Shr | Alu::Or) => args[0],
            _ => self.make(|to| Op::Alu { alu, bits, to, args }),
        };
        if gives_float { self.alu(Alu::Flush, bits, [result]) } else { result }
    }

    /// An operation whose second operand is a constant.
    pub fn with(&mut self, alu: Alu, bits: u8, a: Reg, b: u64) -> Reg {
        let b = self.constant(b);
        self.alu(alu, bits, [a, b])
    }

    pub fn with_real(&mut self, alu: Alu, bits: u8, a: Reg, b: f64) -> Reg {
        self.with(alu, bits, a, float::encode(bits, b))
    }

    pub fn not(&mut self, bits: u8, value: Reg) -> Reg {
        self.with(Alu::Xor, bits, value, ones(bits))
    }

    pub fn select(&mut self, condition: Reg, yes: Reg, no: Reg) -> Reg {
        self.alu(Alu::Select, 64, [condition, yes, no])
    }

    pub fn negate(&mut self, bits: u8, real: Reg) -> Reg {
        self.with(Alu::Xor, bits, real, 1 << (bits - 1))
    }

    pub fn magnitude(&mut self, bits: u8, real: Reg) -> Reg {
        self.with(Alu::And, bits, real, ones(bits) >> 1)
    }

    /// Changes an integer's width.
    pub fn resize(&mut self, mut value: Reg, from: u8, to: u8, signed: bool) -> Reg {
        let extends = signed && to > from;
        if extends {
            value = self.alu(Alu::SignExtend, from, [value]);
        }
        if to < from || extends && to < 64 { self.alu(Alu::Truncate, to, [value]) } else { value }
    }

    /// Changes a float's width, with an `FPRoundingMode`.
    pub fn convert(&mut self, value: Reg, from: u8, to: u8, rounding: u32) -> Reg {
        if from == to {
            return value;
        }
        let [width, rounding] = [to.into(), rounding.into()].map(|constant| self.constant(constant));
        let converted = self.alu(Alu::Convert, from, [value, width, rounding]);
        if self.flushed.contains(&to) { self.alu(Alu::Flush, to, [converted]) } else { converted }
    }

    /// `address` plus `index` elements of `stride` bytes.
    pub fn offset(&mut self, address: Reg, (index, bits): (Reg, u8), stride: u64) -> Reg {
        let stride = self.constant(stride);
        self.alu(Alu::Offset, bits, [address, index, stride])
    }

    pub fn reduce(&mut self, alu: Alu, bits: u8, values: &[Reg]) -> Reg {
        values.iter().copied().reduce(|all, next| self.alu(alu, bits, [all, next])).unwrap_or(Reg::ZERO)
    }

    pub fn dot(&mut self, bits: u8, pairs: impl Iterator<Item = (Reg, Reg)>) -> Reg {
        let products: Regs = pairs.map(|(a, b)| self.alu(Alu::FMul, bits, [a, b])).collect();
        self.reduce(Alu::FAdd, bits, &products)
    }

    /// The same bits, as scalars of another width.
    pub fn regroup(&mut self, values: &[Reg], from: u8, to: u8) -> Regs {
        let mut result = Regs::new();
        if to > from {
            for parts in values.chunks(usize::from(to / from)) {
                let shifts = (0..).step_by(from.into());
                let parts: Regs = parts.iter().zip(shifts).map(|(&it, by)| self.with(Alu::Shl, to, it, by)).collect();
                result.push(self.reduce(Alu::Or, to, &parts));
            }
            return result;
        }
        for &value in values {
            for first in (0..from).step_by(to.into()) {
                let part = self.with(Alu::Shr, from, value, first.into());
                result.push(self.resize(part, from - first, to, false));
            }
        }
        result
    }
}
