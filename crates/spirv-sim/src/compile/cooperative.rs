//! Cooperative matrices and tensors.

use rspirv::spirv::{CooperativeMatrixLayout, CooperativeMatrixOperands, Op, TensorOperands};

use super::types::{Form, Kind, Ty, Type};
use super::variables::Space;
use super::{Compiler, Regs, Value};
use crate::Fault;
use crate::alu::Alu;
use crate::error::Result;
use crate::module::{Id, Instruction};
use crate::program::{self, Access, AccessKind, Query, Reg, ScalarKind};
use crate::race::{Class, Order, Semantics};

/// The type of an element, and the numbers of rows and columns.
fn shape(ty: &Type) -> Result<(Ty, usize, usize)> {
    match &ty.kind {
        Kind::List { element, count, form: Form::Cooperative { columns }, .. } => {
            Ok((element.clone(), (count / columns) as usize, *columns as usize))
        }
        _ => Err(Fault::malformed("a cooperative matrix is needed")),
    }
}

impl Compiler<'_> {
    pub(super) fn cooperative(&mut self, it: Instruction<'_>) -> Result<bool> {
        let regs = match it.op {
            Op::CooperativeMatrixLengthKHR => [self.code.constant(self.ty(it.id(0)?)?.scalars)][..].into(),
            Op::CooperativeMatrixMulAddKHR => self.multiply_add(it)?,
            Op::CooperativeMatrixLoadKHR => {
                let (ty, order, mut regs) = (self.ty(it.ty)?, self.memory_operands(it.rest(3))?.0, Regs::new());
                for pointer in self.element_pointers(it.id(0)?, it.skip(1), &ty)? {
                    regs.extend(self.load(&pointer, &shape(&ty)?.0, order)?);
                }
                regs
            }
            Op::CooperativeMatrixStoreKHR => return self.store_matrix(it),
            Op::TensorQuerySizeARM => {
                let (handle, query) = (self.scalar_operand(it, 0)?, Query::TensorSize(self.scalar_operand(it, 1)?));
                [self.code.make(|to| program::Op::Query { to, handle, query })][..].into()
            }
            Op::TensorReadARM | Op::TensorWriteARM => return self.tensor_access(it),
            _ => return Ok(false),
        };
        self.define(it, regs)
    }

    /// A pointer to each element of a matrix in memory. The operands of `layout` are the layout and the stride.
    fn element_pointers(&mut self, start: Id, layout: Instruction<'_>, ty: &Type) -> Result<Vec<Value>> {
        let ((element, rows, columns), start) = (shape(ty)?, self.value(start)?);
        self.size_of(ty)?;
        let by_rows = self.constant(layout.id(0)?)? == CooperativeMatrixLayout::RowMajorKHR as u64;
        let (stride, pointee) = (self.index(layout.id(1)?)?, self.pointee(&start)?);
        let in_registers = self.pointer_space(&start)? == Space::Registers;
        let (unit, step) = if in_registers { (pointee.scalars, 1) } else { (pointee.bytes, element.bytes) };
        let pointer = |at: usize| {
            let (line, within) = if by_rows { (at / columns, at % columns) } else { (at % columns, at / columns) };
            let (mut pointer, within, last) = (start.clone(), self.code.constant(within as u64), start.regs.len() - 1);
            let line = self.code.offset(pointer.regs[last], stride, unit.wrapping_mul(line as u64));
            pointer.regs[last] = self.code.offset(line, (within, 64), step);
            pointer
        };
        Ok((0..rows * columns).map(pointer).collect())
    }

    /// Every invocation holds the whole matrix, so one of them stores it to memory that they share.
    fn store_matrix(&mut self, it: Instruction<'_>) -> Result<bool> {
        let (matrix, order) = (self.operand(it, 1)?, self.memory_operands(it.rest(4))?.0);
        let pointers = self.element_pointers(it.id(0)?, it.skip(2), &matrix.ty)?;
        let is_own = self.pointer_space(self.find(it.id(0)?)?)? == Space::Registers;
        let condition = if is_own { self.code.constant(1) } else { self.code.elect() };
        let skip = self.code.push(program::Op::JumpUnless { condition, target: 0 });
        for (pointer, reg) in pointers.iter().zip(matrix.regs) {
            self.store(pointer, &shape(&matrix.ty)?.0, &[reg], order)?;
        }
        self.code.land(skip);
        Ok(true)
    }

    fn multiply_add(&mut self, it: Instruction<'_>) -> Result<Regs> {
        let (result, flags) = (self.ty(it.ty)?.scalar()?, it.word(3).unwrap_or(0));
        let ((_, rows, inner), (_, depth, columns)) =
            (shape(&self.operand(it, 0)?.ty)?, shape(&self.operand(it, 1)?.ty)?);
        let mut matrices = [Regs::new(), Regs::new(), Regs::new()];
        for (operand, matrix) in matrices.iter_mut().enumerate() {
            let value = self.operand(it, operand)?;
            let bits = value.ty.bits()?;
            matrix.extend(value.regs.into_iter().map(|reg| match result.kind {
                ScalarKind::Float => self.code.convert(reg, bits, result.bits, 0),
                // The first three flags say which of the operands are signed.
                _ => self.code.resize(reg, bits, result.bits, flags >> operand & 1 != 0),
            }));
        }
        let [a, b, mut sums] = matrices;
        if inner != depth || sums.len() != rows * columns {
            return Err(Fault::malformed("the matrices' sizes do not fit"));
        }
        self.code.charge((2 * sums.len() * inner) as u64)?;
        let (times, plus) =
            if result.kind == ScalarKind::Float { (Alu::FMul, Alu::FAdd) } else { (Alu::Mul, Alu::Add) };
        let flags = CooperativeMatrixOperands::from_bits_retain(flags);
        for (at, sum) in sums.iter_mut().enumerate() {
            let pair = |step: usize| [a[at / columns * inner + step], b[step * columns + at % columns]];
            let products: Regs = (0..inner).map(|step| self.code.alu(times, result.bits, pair(step))).collect();
            let product = self.code.reduce(plus, result.bits, &products);
            *sum = if flags.contains(CooperativeMatrixOperands::SATURATING_ACCUMULATION_KHR) {
                let signed = flags.contains(CooperativeMatrixOperands::MATRIX_RESULT_SIGNED_COMPONENTS_KHR);
                self.code.saturating_add(result.bits, product, *sum, signed)
            } else {
                self.code.alu(plus, result.bits, [product, *sum])
            };
        }
        Ok(sums)
    }

    /// Reads or writes consecutive elements of a tensor, which is packed with its last axis innermost.
    fn tensor_access(&mut self, it: Instruction<'_>) -> Result<bool> {
        let (tensor, coordinates, writes) = (self.operand(it, 0)?, self.operand(it, 1)?, it.op == Op::TensorWriteARM);
        let Kind::Tensor { element, .. } = tensor.ty.kind else { return Err(Fault::malformed("a tensor is needed")) };
        let (handle, options) = (tensor.only()?, it.skip(2 + usize::from(writes)));
        let flags = TensorOperands::from_bits_retain(options.word(0).unwrap_or(0));
        let has_default = flags.contains(TensorOperands::OUT_OF_BOUNDS_VALUE_ARM);
        let default = if has_default { self.scalar_operand(options, 1)? } else { Reg::ZERO };
        let mut order = Order { private: !flags.contains(TensorOperands::NON_PRIVATE_ELEMENT_ARM), ..Order::PRIVATE };
        if flags.intersects(TensorOperands::MAKE_ELEMENT_AVAILABLE_ARM | TensorOperands::MAKE_ELEMENT_VISIBLE_ARM) {
            order.scope = self.scope(options.id(1 + usize::from(has_default))?)?;
        }
        let order = Some(self.ordered(order, Class::Image, tensor.hints.coherent));

        let (mut index, mut inside, mut room) = (Reg::ZERO, self.code.constant(1), Reg::ZERO);
        for (axis, coordinate) in (0..).zip(coordinates.regs) {
            let query = Query::TensorSize(self.code.constant(axis));
            let size = self.code.make(|to| program::Op::Query { to, handle, query });
            let fits = self.code.alu(Alu::ULt, 64, [coordinate, size]);
            inside = self.code.alu(Alu::And, 1, [inside, fits]);
            index = self.code.alu(Alu::Offset, 64, [coordinate, index, size]);
            room = self.code.alu(Alu::Sub, 64, [size, coordinate]);
        }
        let (bytes, count) = (element.bytes(), if writes { 0 } else { self.size_of(&*self.ty(it.ty)?)? });
        let address = self.code.offset(Reg::ZERO, (index, 64), bytes.into());
        let regs = if writes { self.operand(it, 2)?.regs } else { self.code.registers(count) };
        for (step, &reg) in (0..).zip(&regs) {
            let taken = self.code.constant(step);
            let fits = self.code.alu(Alu::ULt, 64, [taken, room]);
            let condition = self.code.alu(Alu::And, 1, [inside, fits]);
            if !writes {
                self.code.copy(reg, default);
            }
            let skip = self.code.push(program::Op::JumpUnless { condition, target: 0 });
            self.code.push(program::Op::Access(Box::new(Access {
                kind: if writes { AccessKind::Store } else { AccessKind::Load },
                bytes,
                handle: Some(handle),
                address,
                offset: step * u64::from(bytes),
                result: reg,
                operand: reg,
                order,
                semantics: Semantics::NONE,
            })));
            self.code.land(skip);
        }
        if writes { Ok(true) } else { self.define(it, regs) }
    }
}
