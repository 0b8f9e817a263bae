//! Composites, and the algebra of vectors and matrices.

use std::ops::Range;

use rspirv::spirv::Op;

use super::types::{Form, Hints, Kind};
use super::{Code, Compiler, Regs, Value};
use crate::Fault;
use crate::alu::Alu;
use crate::error::Result;
use crate::module::{Id, Instruction};
use crate::program::{Reg, ScalarKind};

/// The registers of a part of a composite.
fn locate(whole: &Value, indices: &[u32]) -> Result<Range<usize>> {
    let (mut ty, mut first) = (whole.ty.clone(), 0);
    for &index in indices {
        let part = ty.part(index.into(), Hints::default())?;
        (ty, first) = (part.ty, first + part.scalars as usize);
    }
    Ok(first..first + ty.scalars as usize)
}

impl Code {
    /// The product of two matrices that are kept by columns, of which the first has `inner`.
    fn product(&mut self, bits: u8, left: &[Reg], right: &[Reg], inner: usize) -> Result<Regs> {
        if inner == 0 || !left.len().is_multiple_of(inner) || !right.len().is_multiple_of(inner) {
            return Err(Fault::malformed("the operands' sizes do not fit"));
        }
        let (rows, mut result) = (left.len() / inner, Regs::new());
        self.charge((rows * right.len()) as u64)?;
        for column in right.chunks(inner) {
            for row in 0..rows {
                result.push(self.dot(bits, left[row..].iter().copied().step_by(rows).zip(column.iter().copied())));
            }
        }
        Ok(result)
    }
}

impl Compiler<'_> {
    pub(super) fn composite(&mut self, it: Instruction<'_>) -> Result<bool> {
        let regs = match it.op {
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR | Op::ArithmeticFenceEXT => {
                let value = self.operand(it, 0)?;
                return self.define_with(it, &value.regs, value.hints);
            }
            Op::CompositeConstruct
            | Op::ConstantComposite
            | Op::SpecConstantComposite
            | Op::CompositeConstructReplicateEXT
            | Op::ConstantCompositeReplicateEXT
            | Op::SpecConstantCompositeReplicateEXT => self.construct(it)?,
            Op::CompositeExtract => {
                let whole = self.find(it.id(0)?)?;
                whole.regs[locate(whole, it.rest(1))?].into()
            }
            Op::CompositeInsert => {
                let (part, mut whole) = (self.operand(it, 0)?, self.operand(it, 1)?);
                let range = locate(&whole, it.rest(2))?;
                if range.len() != part.regs.len() {
                    return Err(Fault::malformed("the object does not fit its place"));
                }
                whole.regs[range].copy_from_slice(&part.regs);
                whole.regs
            }
            Op::VectorShuffle => {
                let both = [self.operand(it, 0)?.regs, self.operand(it, 1)?.regs].concat();
                let pick =
                    |&index: &u32| both.get(index as usize).copied().or((index == u32::MAX).then_some(Reg::ZERO));
                let picked: Option<Regs> = it.rest(2).iter().map(pick).collect();
                picked.ok_or_else(|| Fault::malformed("a component is out of range"))?
            }
            Op::VectorExtractDynamic => {
                let (vector, index, mut picked) = (self.operand(it, 0)?, self.scalar_operand(it, 1)?, Reg::ZERO);
                for (at, component) in (0..).zip(vector.regs) {
                    let is_it = self.code.with(Alu::Eq, 64, index, at);
                    picked = self.code.select(is_it, component, picked);
                }
                [picked][..].into()
            }
            Op::VectorInsertDynamic => {
                let (new, index, mut at) = (self.scalar_operand(it, 1)?, self.scalar_operand(it, 2)?, 0..);
                return self.each(it, |code, [old]| {
                    let is_it = code.with(Alu::Eq, 64, index, at.next().unwrap_or(0));
                    code.select(is_it, new, old)
                });
            }
            Op::Select => {
                let scalar = self.ty(it.ty)?.scalar();
                let is_number = scalar.is_ok_and(|scalar| scalar.kind == ScalarKind::Float || scalar.bits < 32);
                let alu = if is_number { Alu::Select } else { Alu::SelectAddress };
                return self.each(it, |code, args: [_; 3]| code.alu(alu, 64, args));
            }
            Op::MatrixTimesScalar => {
                let scalar = self.ty(it.ty)?.scalar()?;
                let alu = if scalar.kind == ScalarKind::Float { Alu::FMul } else { Alu::Mul };
                return self.each(it, |code, args: [_; 2]| code.alu(alu, scalar.bits, args));
            }
            Op::Transpose => {
                let matrix = self.operand(it, 0)?;
                let (_, rows) = matrix.ty.matrix()?;
                (0..rows).flat_map(|row| matrix.regs[row..].iter().copied().step_by(rows)).collect()
            }
            Op::Dot | Op::OuterProduct | Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix => {
                let (left, right) = (self.operand(it, 0)?, self.operand(it, 1)?);
                let inner = match it.op {
                    Op::OuterProduct => 1,
                    Op::Dot | Op::VectorTimesMatrix => left.regs.len(),
                    _ => left.ty.matrix()?.0,
                };
                self.code.product(left.ty.bits()?, &left.regs, &right.regs, inner)?
            }
            _ => return Ok(false),
        };
        self.define(it, regs)
    }

    fn construct(&mut self, it: Instruction<'_>) -> Result<Regs> {
        let (ty, mut regs) = (self.ty(it.ty)?, Regs::new());
        let count = self.size_of(&ty)?;
        for &id in it.operands {
            regs.extend(self.value(Id(id))?.regs);
            if regs.len() > count {
                return Err(Fault::malformed("there are too many constituents"));
            }
        }
        let is_plain = matches!(it.op, Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite);
        let repeats = !is_plain || matches!(ty.kind, Kind::List { form: Form::Cooperative { .. }, .. });
        Ok(if repeats { regs.iter().copied().cycle().take(count).collect() } else { regs })
    }
}
