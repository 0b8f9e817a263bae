//! Pointers, loads, stores and atomics.

use rspirv::spirv::{Decoration, MemoryAccess, Op};

use super::types::{Hints, Kind, Part, Type};
use super::variables::Space;
use super::{Compiler, Regs, Value};
use crate::Fault;
use crate::alu::Alu;
use crate::error::Result;
use crate::module::{Id, Instruction};
use crate::program::{self, Access, AccessKind, Query, Reg};
use crate::race::{Class, Order, Scope, Semantics};

fn atomic_update(op: Op) -> Option<Alu> {
    Some(match op {
        Op::AtomicIAdd | Op::AtomicIIncrement => Alu::Add,
        Op::AtomicISub | Op::AtomicIDecrement => Alu::Sub,
        Op::AtomicSMin => Alu::SMin,
        Op::AtomicUMin => Alu::UMin,
        Op::AtomicSMax => Alu::SMax,
        Op::AtomicUMax => Alu::UMax,
        Op::AtomicAnd => Alu::And,
        Op::AtomicOr => Alu::Or,
        Op::AtomicXor => Alu::Xor,
        Op::AtomicFAddEXT => Alu::FAdd,
        Op::AtomicFMinEXT => Alu::FMin,
        Op::AtomicFMaxEXT => Alu::FMax,
        _ => return None,
    })
}

impl Compiler<'_> {
    pub(super) fn memory(&mut self, it: Instruction<'_>) -> Result<bool> {
        match it.op {
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain
            | Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR
            | Op::UntypedPtrAccessChainKHR
            | Op::UntypedInBoundsPtrAccessChainKHR => return self.access_chain(it),
            Op::Load => {
                let (pointer, (order, _)) = (self.operand(it, 0)?, self.memory_operands(it.rest(1))?);
                let regs = self.load(&pointer, &*self.ty(it.ty)?, order)?;
                // An image keeps what its variable says of it.
                let coherent = pointer.hints.coherent && self.pointer_space(&pointer)? == Space::Descriptors;
                self.define_with(it, &regs, Hints { coherent, ..Hints::default() })?;
            }
            Op::Store => {
                let (pointer, value) = (self.operand(it, 0)?, self.operand(it, 1)?);
                self.store(&pointer, &value.ty, &value.regs, self.memory_operands(it.rest(2))?.0)?;
            }
            Op::CopyMemory => {
                let (to, from) = (self.operand(it, 0)?, self.operand(it, 1)?);
                let (ty, (writing, rest)) = (self.pointee(&from)?, self.memory_operands(it.rest(2))?);
                let reading = if rest.is_empty() { writing } else { self.memory_operands(rest)?.0 };
                let regs = self.load(&from, &ty, reading)?;
                self.store(&to, &ty, &regs, writing)?;
            }
            Op::ArrayLength | Op::UntypedArrayLengthKHR => {
                let typed = it.op == Op::ArrayLength;
                let (pointer, member) = (self.operand(it, (!typed).into())?, it.word(2 - usize::from(typed))?);
                let block = if typed { self.pointee(&pointer)? } else { self.ty(it.id(0)?)? };
                let array = block.part(member.into(), pointer.hints)?;
                let stride = array.ty.element(array.hints).ok_or_else(|| Fault::malformed("an array is needed"))?.bytes;
                let query = Query::ArrayLength { start: array.bytes as u32, stride: (stride as u32).max(1) };
                let [handle, _] = pointer.first()?;
                let length = self.code.make(|to| program::Op::Query { to, handle, query });
                self.define(it, [length])?;
            }
            Op::PtrEqual | Op::PtrNotEqual => {
                let pairs = self.operand(it, 0)?.regs.into_iter().zip(self.operand(it, 1)?.regs);
                let same: Regs = pairs.map(|(a, b)| self.code.alu(Alu::Eq, 64, [a, b])).collect();
                let same = self.code.reduce(Alu::And, 1, &same);
                let result = if it.op == Op::PtrEqual { same } else { self.code.not(1, same) };
                self.define(it, [result])?;
            }
            Op::PtrDiff => {
                let (a, b) = (self.operand(it, 0)?, self.operand(it, 1)?);
                let stride = self.stride(&a, &*self.pointee(&a)?);
                let offsets = [&a, &b].map(|pointer| pointer.regs.last().copied().unwrap_or(Reg::ZERO));
                let bytes = self.code.alu(Alu::Sub, 64, offsets);
                let elements = self.code.with(Alu::SDiv, 64, bytes, stride);
                let elements = self.code.resize(elements, 64, self.ty(it.ty)?.bits()?, true);
                self.define(it, [elements])?;
            }
            Op::MemoryBarrier => {
                self.code.push(program::Op::Fence(self.semantics(it.id(0)?, it.id(1)?, u32::MAX)?));
            }
            _ => return self.atomic(it),
        }
        Ok(true)
    }

    fn stride(&self, pointer: &Value, pointee: &Type) -> u64 {
        self.decorations.word(pointer.ty.id, None, Decoration::ArrayStride).map_or(pointee.bytes, u64::from)
    }

    fn access_chain(&mut self, it: Instruction<'_>) -> Result<bool> {
        use Op::*;
        let typed = matches!(it.op, AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain);
        let mut pointer = self.operand(it, (!typed).into())?;
        let mut ty = if typed { self.pointee(&pointer)? } else { self.ty(it.id(0)?)? };
        let (space, mut indices) = (self.pointer_space(&pointer)?, it.rest(2 - usize::from(typed)));
        let (last, in_registers) = (pointer.regs.len() - 1, space == Space::Registers);
        if !matches!(it.op, AccessChain | InBoundsAccessChain | UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR) {
            let element = indices.split_off_first().ok_or_else(|| Fault::malformed("an operand is missing"))?;
            let stride = if in_registers { ty.scalars } else { self.stride(&pointer, &ty) };
            pointer.regs[last] = self.code.offset(pointer.regs[last], self.index(Id(*element))?, stride);
        }
        let mut fixed = 0_u64;
        for &index in indices {
            let part = match ty.element(pointer.hints) {
                Some(element) if pointer.hints.descriptors => {
                    // Only the low 32 bits count, so that no index leads to the handle of another variable.
                    let (index, bits) = self.index(Id(index))?;
                    let index = self.code.resize(index, bits, 32, false);
                    let index = self.code.with(Alu::Mul, 32, index, descriptors_in(&element.ty));
                    pointer.regs[0] = self.code.alu(Alu::Add, 64, [pointer.regs[0], index]);
                    let descriptors = matches!(element.ty.kind, Kind::List { .. });
                    Part { hints: Hints { descriptors, ..element.hints }, ..element }
                }
                Some(element) => {
                    let stride = if in_registers { element.scalars } else { element.bytes };
                    pointer.regs[last] = self.code.offset(pointer.regs[last], self.index(Id(index))?, stride);
                    element
                }
                None => {
                    let member = ty.part(self.constant(Id(index))?, pointer.hints)?;
                    fixed = fixed.wrapping_add(if in_registers { member.scalars } else { member.bytes });
                    member
                }
            };
            (ty, pointer.hints) = (part.ty, part.hints);
        }
        let fixed = self.code.constant(fixed);
        pointer.regs[last] = self.code.offset(pointer.regs[last], (fixed, 64), 1);
        self.define_with(it, &pointer.regs, pointer.hints)
    }

    /// Reads one set of memory operands, and gives the words after it.
    pub(super) fn memory_operands<'w>(&self, mut words: &'w [u32]) -> Result<(Order, &'w [u32])> {
        let mask = MemoryAccess::from_bits_retain(words.split_off_first().map_or(0, |&mask| mask));
        let mut order = Order { private: !mask.contains(MemoryAccess::NON_PRIVATE_POINTER), ..Order::PRIVATE };
        for flag in [MemoryAccess::ALIGNED, MemoryAccess::MAKE_POINTER_AVAILABLE, MemoryAccess::MAKE_POINTER_VISIBLE] {
            if mask.contains(flag) {
                let word = *words.split_off_first().ok_or_else(|| Fault::malformed("an operand is missing"))?;
                if flag != MemoryAccess::ALIGNED {
                    order.scope = self.scope(Id(word))?;
                }
            }
        }
        Ok((order, words))
    }

    /// Gives an access its class. In GLSL's memory model, decorations stand for the operands.
    pub(super) fn ordered(&self, order: Order, class: Class, coherent: bool) -> Order {
        let scope = match class {
            _ if order.atomic || !self.code.program.is_glsl_model => return Order { class, ..order },
            Class::Workgroup | Class::Output => Scope::Workgroup,
            _ if coherent => Scope::Device,
            _ => return Order { class, ..order },
        };
        Order { class, scope, private: false, atomic: false }
    }

    /// A load of a scalar at some offset from a pointer into memory.
    fn access(&self, pointer: &Value, (offset, bytes, coherent): (u64, u8, bool), order: Order) -> Result<Access> {
        let (handle, address, class) = match (self.pointer_space(pointer)?, &pointer.regs[..]) {
            (Space::Physical, &[address]) => (None, address, Some(Class::Buffer)),
            (Space::Memory(class), &[handle, offset]) => (Some(handle), offset, class),
            _ => return Err(Fault::malformed("the storage class does not allow this access")),
        };
        let order = class.map(|class| self.ordered(order, class, coherent));
        let (kind, result, operand, semantics) = (AccessKind::Load, Reg::ZERO, Reg::ZERO, Semantics::NONE);
        Ok(Access { kind, bytes, handle, address, offset, result, operand, order, semantics })
    }

    /// For scalar `at` behind a pointer into registers: the first register that it can be, how many, and the index.
    fn reach(&self, pointer: &Value, at: usize) -> Result<(Reg, u32, Reg)> {
        let [range, index] = pointer.first()?;
        let range = self.code.known(range).filter(|range| self.homes.registers.contains(range));
        let range = range.ok_or_else(|| Fault::Unsupported("a variable pointer in this storage class".into()))?;
        let (first, count) = ((range >> 32) as u32, range as u32);
        Ok(match self.code.known(index) {
            Some(known) if known.saturating_add(at as u64) < count.into() => {
                (Reg(first + known as u32 + at as u32), 1, Reg::ZERO)
            }
            _ => (Reg(first + at as u32), count.saturating_sub(at as u32), index),
        })
    }

    pub(super) fn load(&mut self, pointer: &Value, ty: &Type, order: Order) -> Result<Regs> {
        let (count, mut regs) = (self.size_of(ty)?, Regs::new());
        match self.pointer_space(pointer)? {
            Space::Descriptors => {
                let each = (count as u64 / descriptors_in(ty)).max(1);
                for at in 0..count as u64 {
                    let element = self.code.constant(at / each);
                    regs.push(self.code.offset(pointer.regs[0], (element, 64), 1));
                }
            }
            Space::Registers => {
                for at in 0..count {
                    let reach = self.reach(pointer, at)?;
                    regs.push(self.code.make(|to| match reach {
                        (from, 1.., Reg::ZERO) => program::Op::Copy { to, from },
                        (first, count, index) => program::Op::LoadIndexed { to, first, count, index },
                    }));
                }
            }
            _ => {
                for (offset, scalar, coherent) in self.flatten(ty, pointer.hints)? {
                    let access = self.access(pointer, (offset, scalar.bytes(), coherent), order)?;
                    let loaded = self.code.make(|result| program::Op::Access(Box::new(Access { result, ..access })));
                    regs.push(if scalar.bits == 1 { self.code.with(Alu::Ne, 32, loaded, 0) } else { loaded });
                }
            }
        }
        Ok(regs)
    }

    pub(super) fn store(&mut self, pointer: &Value, ty: &Type, regs: &[Reg], order: Order) -> Result<()> {
        if self.pointer_space(pointer)? == Space::Registers {
            self.code.charge(regs.len() as u64)?;
            for (at, &from) in regs.iter().enumerate() {
                self.code.push(match self.reach(pointer, at)? {
                    (to, 1.., Reg::ZERO) => program::Op::Copy { to, from },
                    (first, count, index) => program::Op::StoreIndexed { from, first, count, index },
                });
            }
            return Ok(());
        }
        for ((offset, scalar, coherent), &operand) in self.flatten(ty, pointer.hints)?.into_iter().zip(regs) {
            let access = self.access(pointer, (offset, scalar.bytes(), coherent), order)?;
            self.code.push(program::Op::Access(Box::new(Access { kind: AccessKind::Store, operand, ..access })));
        }
        Ok(())
    }

    fn atomic(&mut self, it: Instruction<'_>) -> Result<bool> {
        let (kind, operand) = match (it.op, atomic_update(it.op)) {
            (Op::AtomicLoad, _) => (AccessKind::Load, Reg::ZERO),
            (Op::AtomicStore, _) => (AccessKind::Store, self.scalar_operand(it, 3)?),
            (Op::AtomicExchange, _) => (AccessKind::Exchange, self.scalar_operand(it, 3)?),
            (Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak, _) => {
                let (expected, unequal) =
                    (self.scalar_operand(it, 5)?, self.semantics(it.id(1)?, it.id(3)?, u32::MAX)?);
                (AccessKind::CompareExchange { expected, unequal }, self.scalar_operand(it, 4)?)
            }
            (Op::AtomicIIncrement | Op::AtomicIDecrement, Some(alu)) => {
                (AccessKind::Update(alu), self.code.constant(1))
            }
            (_, Some(alu)) => (AccessKind::Update(alu), self.scalar_operand(it, 3)?),
            _ => return Ok(false),
        };
        let ty = if kind == AccessKind::Store { self.operand(it, 3)?.ty } else { self.ty(it.ty)? };
        let (pointer, semantics) = (self.operand(it, 0)?, self.semantics(it.id(1)?, it.id(2)?, u32::MAX)?);
        let order = Order { atomic: true, private: false, scope: semantics.scope, ..Order::PRIVATE };
        let access = self.access(&pointer, (0, ty.scalar()?.bytes(), false), order)?;
        let access = |result| Access { kind, result, operand, semantics, ..access };
        let result = self.code.make(|result| program::Op::Access(Box::new(access(result))));
        if kind == AccessKind::Store { Ok(true) } else { self.define(it, [result]) }
    }
}

/// How many descriptors an array of them holds, or 1 for any other type.
fn descriptors_in(ty: &Type) -> u64 {
    match &ty.kind {
        Kind::List { element, count, .. } => count.saturating_mul(descriptors_in(element)).max(1),
        _ => 1,
    }
}
