//! The core instructions on numbers and booleans.

use rspirv::spirv::{Decoration, FPRoundingMode, Op};

use super::{Code, Compiler, Regs};
use crate::Fault;
use crate::alu::{Alu, ones};
use crate::error::Result;
use crate::float::Shape;
use crate::module::Instruction;
use crate::program::Reg;

/// An instruction that is one operation, and whether its operands are swapped and its result inverted.
fn binary(op: Op) -> Option<(Alu, bool, bool)> {
    let plain = match op {
        Op::UGreaterThan => return Some((Alu::ULt, true, false)),
        Op::SGreaterThan => return Some((Alu::SLt, true, false)),
        Op::UGreaterThanEqual => return Some((Alu::ULe, true, false)),
        Op::SGreaterThanEqual => return Some((Alu::SLe, true, false)),
        Op::FOrdGreaterThan => return Some((Alu::FLt, true, false)),
        Op::FOrdGreaterThanEqual => return Some((Alu::FLe, true, false)),
        Op::FUnordEqual => return Some((Alu::FLg, false, true)),
        Op::FUnordNotEqual => return Some((Alu::FEq, false, true)),
        Op::FUnordLessThan => return Some((Alu::FLe, true, true)),
        Op::FUnordLessThanEqual => return Some((Alu::FLt, true, true)),
        Op::FUnordGreaterThan => return Some((Alu::FLe, false, true)),
        Op::FUnordGreaterThanEqual => return Some((Alu::FLt, false, true)),
        Op::IAdd => Alu::Add,
        Op::ISub => Alu::Sub,
        Op::IMul => Alu::Mul,
        Op::UDiv => Alu::UDiv,
        Op::SDiv => Alu::SDiv,
        Op::UMod => Alu::URem,
        Op::SRem => Alu::SRem,
        Op::SMod => Alu::SMod,
        Op::FAdd => Alu::FAdd,
        Op::FSub => Alu::FSub,
        Op::FMul | Op::VectorTimesScalar => Alu::FMul,
        Op::FDiv => Alu::FDiv,
        Op::FRem => Alu::FRem,
        Op::FMod => Alu::FMod,
        Op::BitwiseAnd | Op::LogicalAnd => Alu::And,
        Op::BitwiseOr | Op::LogicalOr => Alu::Or,
        Op::BitwiseXor => Alu::Xor,
        Op::ShiftLeftLogical => Alu::Shl,
        Op::ShiftRightLogical => Alu::Shr,
        Op::ShiftRightArithmetic => Alu::Sar,
        Op::IEqual | Op::LogicalEqual => Alu::Eq,
        Op::INotEqual | Op::LogicalNotEqual => Alu::Ne,
        Op::ULessThan => Alu::ULt,
        Op::SLessThan => Alu::SLt,
        Op::ULessThanEqual => Alu::ULe,
        Op::SLessThanEqual => Alu::SLe,
        Op::FOrdEqual => Alu::FEq,
        Op::FOrdNotEqual | Op::LessOrGreater => Alu::FLg,
        Op::FOrdLessThan => Alu::FLt,
        Op::FOrdLessThanEqual => Alu::FLe,
        _ => return None,
    };
    Some((plain, false, false))
}

impl Code {
    /// As many ones as `count`, which may be the whole width.
    pub(super) fn mask(&mut self, count: Reg) -> Reg {
        let [one, all] = [1, u64::MAX].map(|value| self.constant(value));
        let power = self.alu(Alu::Shl, 64, [one, count]);
        let (mask, partial) = (self.with(Alu::Sub, 64, power, 1), self.with(Alu::ULt, 64, count, 64));
        self.select(partial, mask, all)
    }

    fn extract_field(&mut self, bits: u8, [base, first, count]: [Reg; 3], signed: bool) -> Reg {
        let (moved, mask) = (self.alu(Alu::Shr, 64, [base, first]), self.mask(count));
        let field = self.alu(Alu::And, 64, [moved, mask]);
        if !signed {
            return field;
        }
        let spare = self.alu(Alu::Sub, 64, [Reg::ZERO, count]);
        let raised = self.alu(Alu::Shl, 64, [field, spare]);
        let extended = self.alu(Alu::Sar, 64, [raised, spare]);
        self.resize(extended, 64, bits, false)
    }

    fn insert_field(&mut self, bits: u8, [base, field, first, count]: [Reg; 4]) -> Reg {
        let mask = self.mask(count);
        let [mask, field] = [mask, field].map(|value| self.alu(Alu::Shl, bits, [value, first]));
        let rest = self.not(bits, mask);
        let parts = [[base, rest], [field, mask]].map(|pair| self.alu(Alu::And, bits, pair));
        self.alu(Alu::Or, bits, parts)
    }

    /// A sum that stops at the ends of its range.
    pub(super) fn saturating_add(&mut self, bits: u8, a: Reg, b: Reg, signed: bool) -> Reg {
        let sum = self.alu(Alu::Add, bits, [a, b]);
        let (overflows, end) = if signed {
            let changes = [a, b].map(|operand| self.alu(Alu::Xor, bits, [sum, operand]));
            let (both, sign) = (self.alu(Alu::And, bits, changes), self.with(Alu::Shr, bits, a, u64::from(bits) - 1));
            (self.with(Alu::SLt, bits, both, 0), self.with(Alu::Add, bits, sign, ones(bits) >> 1))
        } else {
            (self.alu(Alu::ULt, bits, [sum, a]), self.constant(ones(bits)))
        };
        self.select(overflows, end, sum)
    }
}

impl Compiler<'_> {
    pub(super) fn arithmetic(&mut self, it: Instruction<'_>) -> Result<bool> {
        if let Some((alu, swapped, inverted)) = binary(it.op) {
            let bits = self.operand_bits(it, 0)?;
            return self.each(it, |code, [a, b]| {
                let result = code.alu(alu, bits, if swapped { [b, a] } else { [a, b] });
                if inverted { code.not(1, result) } else { result }
            });
        }
        let (Ok(bits), Ok(result)) = (self.operand_bits(it, 0), self.ty(it.ty)) else { return Ok(false) };
        let (to, infinity) = (result.bits(), Shape::of(bits).infinity());
        match it.op {
            Op::SNegate => self.each(it, |code, [a]| code.alu(Alu::Sub, bits, [Reg::ZERO, a])),
            Op::FNegate => self.each(it, |code, [a]| code.negate(bits, a)),
            Op::Not | Op::LogicalNot => self.each(it, |code, [a]| code.not(bits, a)),
            Op::FmaKHR => self.each(it, |code, args: [_; 3]| code.alu(Alu::Fma, bits, args)),
            Op::BitReverse => self.each(it, |code, [a]| code.alu(Alu::Reverse, bits, [a])),
            Op::BitCount => self.each(it, |code, [a]| code.alu(Alu::PopCount, bits, [a])),
            Op::BitFieldUExtract => self.each(it, |code, args| code.extract_field(bits, args, false)),
            Op::BitFieldSExtract => self.each(it, |code, args| code.extract_field(bits, args, true)),
            Op::BitFieldInsert => self.each(it, |code, args| code.insert_field(bits, args)),
            Op::IsNan => self.each(it, |code, [a]| code.alu(Alu::IsNan, bits, [a])),
            Op::IsInf | Op::IsFinite => self.each(it, |code, [a]| {
                let magnitude = code.magnitude(bits, a);
                code.with(if it.op == Op::IsInf { Alu::Eq } else { Alu::ULt }, bits, magnitude, infinity)
            }),
            Op::UConvert | Op::SConvert | Op::ConvertPtrToU | Op::ConvertUToPtr => {
                let to = to?;
                self.each(it, |code, [a]| code.resize(a, bits, to, it.op == Op::SConvert))
            }
            Op::ConvertFToU | Op::ConvertFToS => {
                let (to, alu) = (to?, if it.op == Op::ConvertFToS { Alu::FloatToSigned } else { Alu::FloatToUnsigned });
                self.each(it, |code, [a]| code.with(alu, bits, a, to.into()))
            }
            Op::ConvertUToF | Op::ConvertSToF => {
                let (to, signed) = (to?, it.op == Op::ConvertSToF);
                self.each(it, |code, [a]| {
                    let wide = code.resize(a, bits, 64, signed);
                    code.alu(if signed { Alu::SignedToFloat } else { Alu::UnsignedToFloat }, to, [wide])
                })
            }
            Op::FConvert => {
                let to = to?;
                let mode = if self.truncated.contains(&to) { FPRoundingMode::RTZ } else { FPRoundingMode::RTE };
                let mode = self.decorations.word(it.result, None, Decoration::FPRoundingMode).unwrap_or(mode as u32);
                self.each(it, |code, [a]| code.convert(a, bits, to, mode))
            }
            Op::QuantizeToF16 => self.each(it, |code, [a]| {
                let half = code.convert(a, bits, 16, 0);
                let half = code.alu(Alu::Flush, 16, [half]);
                code.convert(half, 16, bits, 0)
            }),
            Op::Bitcast => {
                let (value, to) = (self.operand(it, 0)?, to?);
                if value.regs.len() * usize::from(bits) != self.size_of(&result)? * usize::from(to) {
                    return Err(Fault::malformed("the types differ in size"));
                }
                let regs = self.code.regroup(&value.regs, bits, to);
                self.define_with(it, &regs, value.hints)
            }
            Op::Any | Op::All => {
                let value = self.operand(it, 0)?;
                let result = self.code.reduce(if it.op == Op::Any { Alu::Or } else { Alu::And }, 1, &value.regs);
                self.define(it, [result])
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => self.wide(it, bits),
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                self.integer_dot(it, to?)
            }
            _ => Ok(false),
        }
    }

    /// An instruction that gives a low half and a high half.
    fn wide(&mut self, it: Instruction<'_>, bits: u8) -> Result<bool> {
        let (left, right) = (self.operand(it, 0)?.regs, self.operand(it, 1)?.regs);
        let (mut lows, mut highs) = (Regs::new(), Regs::new());
        for (a, b) in left.into_iter().zip(right) {
            let (low, high) = match it.op {
                Op::IAddCarry => (Alu::Add, Alu::ULt),
                Op::ISubBorrow => (Alu::Sub, Alu::ULt),
                Op::UMulExtended => (Alu::Mul, Alu::UMulHigh),
                _ => (Alu::Mul, Alu::SMulHigh),
            };
            let low = self.code.alu(low, bits, [a, b]);
            highs.push(self.code.alu(high, bits, [if it.op == Op::IAddCarry { low } else { a }, b]));
            lows.push(low);
        }
        self.define(it, [lows, highs].concat())
    }

    fn integer_dot(&mut self, it: Instruction<'_>, to: u8) -> Result<bool> {
        let signed = [!matches!(it.op, Op::UDot | Op::UDotAccSat), matches!(it.op, Op::SDot | Op::SDotAccSat)];
        let mut factors = [Regs::new(), Regs::new()];
        for (operand, factor) in factors.iter_mut().enumerate() {
            let value = self.operand(it, operand)?;
            let whole = value.ty.bits()?;
            let bits = if value.regs.len() == 1 { 8 } else { whole };
            let parts = self.code.regroup(&value.regs, whole, bits);
            *factor = parts.into_iter().map(|part| self.code.resize(part, bits, to, signed[operand])).collect();
        }
        let [left, right] = factors;
        if left.len() != right.len() {
            return Err(Fault::malformed("the vectors differ in length"));
        }
        let products: Regs = left.into_iter().zip(right).map(|(a, b)| self.code.alu(Alu::Mul, to, [a, b])).collect();
        let mut sum = self.code.reduce(Alu::Add, to, &products);
        if matches!(it.op, Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat) {
            sum = self.code.saturating_add(to, sum, self.scalar_operand(it, 2)?, signed[0]);
        }
        self.define(it, [sum])
    }
}
