//! Reads and writes operands.

use half::f16;

use crate::instruction::{Instruction, Operand};
use crate::micro::{Access, AccessKind, Op, Register, Registers, Space, Type, Val, Value, Wave};
use crate::opcode::{Kind, Relative};

/// The high dword of flat addresses that mean LDS.
pub const SHARED_APERTURE: u32 = 0x1000_0000;
/// The high dword of flat addresses that mean scratch.
pub const PRIVATE_APERTURE: u32 = 0x2000_0000;

/// A wave, during one instruction.
#[derive(Clone, Copy)]
pub(crate) struct Context<'m> {
    registers: &'m dyn Registers,
    pub(super) wave64: bool,
    pub(super) literal: u32,
    /// EXEC as a boolean, as it was before a vector instruction.
    exec: Option<Value>,
}

impl<'m> Context<'m> {
    pub(super) fn new(registers: &'m dyn Registers, instruction: &Instruction) -> Self {
        let mut context = Self { registers, wave64: instruction.wave64, literal: instruction.literal, exec: None };
        if instruction.family >= crate::Family::Vop2 {
            context.exec = Some(context.exec().id);
        }
        context
    }

    /// The same wave, with reads that matter in inactive lanes too.
    pub(super) fn all_lanes(self) -> Self {
        Self { exec: None, ..self }
    }

    fn wrap(self, id: Value, ty: Type) -> Val<'m> {
        Val { machine: self.registers, id, ty }
    }

    pub(super) fn apply(self, op: Op, ty: Type, args: &[Value]) -> Val<'m> {
        self.wrap(self.registers.apply(op, ty, args), ty)
    }

    pub(super) fn fence(self) {
        self.apply(Op::Fence, Type::Void, &[]);
    }

    pub(super) fn word(self, bits: u32) -> Val<'m> {
        Val::constant(self.registers, Type::B32, bits.into())
    }

    pub(super) fn always(self) -> Val<'m> {
        Val::constant(self.registers, Type::Bool, 1)
    }

    pub(super) fn lanes(self) -> u32 {
        if self.wave64 { 64 } else { 32 }
    }

    pub(crate) fn next_pc(self) -> Val<'m> {
        self.wrap(self.registers.next_pc(), Type::B64)
    }

    /// Reads a register in all lanes.
    pub(crate) fn read(self, register: Register) -> Val<'m> {
        match register {
            Register::NULL => self.word(0),
            Register::SCC => self.wrap(self.registers.read(register), Type::Bool),
            _ => self.wrap(self.registers.read(register), Type::B32),
        }
    }

    /// Writes a register in all lanes.
    pub(crate) fn write(self, register: Register, value: Val<'m>) {
        self.registers.write(register, value.id);
    }

    /// A lane mask, as wide as the wave.
    pub(crate) fn mask(self, low: Register) -> Val<'m> {
        self.value(Operand(low.0), self.lanes() / 32)
    }

    pub(crate) fn lane_bit(self, low: Register) -> Val<'m> {
        self.operand_lane_bit(Operand(low.0))
    }

    pub(super) fn operand_lane_bit(self, mask: Operand) -> Val<'m> {
        let halves = [0, u32::from(self.wave64)].map(|half| self.dword(mask, half).id);
        self.apply(Op::Wave(Wave::LaneBit), Type::Bool, &halves)
    }

    pub(super) fn exec(self) -> Val<'m> {
        self.exec.map_or_else(|| self.lane_bit(Register::EXEC_LO), |id| self.wrap(id, Type::Bool))
    }

    /// Writes the mask of the active lanes where `bit` holds.
    pub(super) fn set_mask(self, destination: Operand, bit: Val<'m>) {
        let bit = self.exec() & bit;
        for half in 0..self.lanes() / 32 {
            self.set_dword(destination, half, self.apply(Op::Wave(Wave::Ballot(half as u8)), Type::B32, &[bit.id]));
        }
    }

    /// The register at `index` from an operand. A range that runs past its file wraps.
    fn register(operand: Operand, index: u32) -> Option<Register> {
        let (first, number) = (operand.register()?, u32::from(operand.0) + index);
        Some(match first {
            Register::NULL => first,
            _ if first.is_vector() => Register::vector(number),
            _ => Register::scalar(number),
        })
    }

    /// One dword of an integer operand, in all lanes.
    pub(super) fn whole_dword(self, operand: Operand, index: u32) -> Val<'m> {
        match Self::register(operand, index) {
            Some(register) => self.read(register),
            None if index == 0 => self.constant(operand, Kind::B32),
            None => self.constant(operand, Kind::B64).high(),
        }
    }

    /// One dword of an integer operand, of which only the active lanes matter.
    pub(super) fn dword(self, operand: Operand, index: u32) -> Val<'m> {
        let value = self.whole_dword(operand, index);
        match self.exec {
            Some(exec) if operand.0 >= 256 => self.apply(Op::Wave(Wave::Under), Type::B32, &[exec, value.id]),
            _ => value,
        }
    }

    /// An integer operand of one or two dwords.
    pub(super) fn value(self, operand: Operand, dwords: u32) -> Val<'m> {
        self.source(operand, if dwords == 2 { Kind::B64 } else { Kind::B32 })
    }

    /// An operand's bits. Its kind only says how a constant is encoded, and whether there are two dwords.
    pub(super) fn source(self, operand: Operand, kind: Kind) -> Val<'m> {
        match operand.register() {
            None => self.constant(operand, kind),
            Some(_) if kind.dwords() == 1 => self.dword(operand, 0),
            Some(_) => self.dword(operand, 0).pack(self.dword(operand, 1)),
        }
    }

    fn constant(self, operand: Operand, kind: Kind) -> Val<'m> {
        let wide = kind.dwords() > 1;
        let flag = |flag: Val<'m>| if wide { flag.number().widen() } else { flag.number() };
        let bits = match (operand.0, operand.float(), kind) {
            (_, Some(float), Kind::F16 | Kind::RawF16) => f16::from_f64(float).to_bits().into(),
            (_, Some(float), _) if wide => float.to_bits(),
            (_, Some(float), _) => (float as f32).to_bits().into(),
            (235, ..) => u64::from(SHARED_APERTURE) << 32,
            (236, ..) => u64::from(SHARED_APERTURE) << 32 | 0xffff_ffff,
            (237, ..) => u64::from(PRIVATE_APERTURE) << 32,
            (238, ..) => u64::from(PRIVATE_APERTURE) << 32 | 0xffff_ffff,
            (251, ..) => return flag(self.mask(Register::VCC_LO).eq(0)),
            (252, ..) => return flag(self.mask(Register::EXEC_LO).eq(0)),
            (253, ..) => return flag(self.read(Register::SCC)),
            (254, ..) => return if wide { self.lds_direct().widen() } else { self.lds_direct() },
            (255, _, Kind::F64) => u64::from(self.literal) << 32,
            (255, _, Kind::I64) => self.literal as i32 as u64,
            (255, ..) => self.literal.into(),
            _ => operand.integer().unwrap_or(0) as u64,
        };
        Val::constant(self.registers, if wide { Type::B64 } else { Type::B32 }, bits)
    }

    /// M0 holds an address and, from bit 16, the type: unsigned byte, short, dword, none, signed byte, short.
    fn lds_direct(self) -> Val<'m> {
        let m0 = self.read(Register::M0);
        let access = Access { kind: AccessKind::Load, space: Space::Lds, bytes: 4, coherent: false, scalar: false };
        let loaded = self.apply(Op::Memory(access), Type::Dwords, &[self.always().id, (m0 & 0xfffc).id]);
        let spare = m0.bit(17).select(0, m0.bit(16).select(16, 24));
        let high = loaded.dword(0) >> ((m0 & 3) << 3) << spare;
        m0.bit(18).select(high.sar(spare), high >> spare)
    }

    /// Writes one dword of an operand; a vector register only in the lanes given.
    pub(super) fn set_dword_where(self, active: Val<'m>, operand: Operand, index: u32, value: Val<'m>) {
        match Self::register(operand, index) {
            Some(register) if register.is_vector() => {
                let args = [active.id, value.id, self.registers.read(register)];
                self.write(register, self.apply(Op::Wave(Wave::Merge), Type::B32, &args));
            }
            Some(register) => self.write(register, value),
            None => {}
        }
    }

    pub(super) fn set_dword(self, operand: Operand, index: u32, value: Val<'m>) {
        let active = self.exec.map_or(value, |id| self.wrap(id, Type::Bool));
        self.set_dword_where(active, operand, index, value);
    }

    /// Writes one or two dwords.
    pub(super) fn set(self, operand: Operand, value: Val<'m>) {
        if value.ty == Type::B64 {
            self.set_dword(operand, 0, value.low());
            self.set_dword(operand, 1, value.high());
        } else {
            self.set_dword(operand, 0, value);
        }
    }

    /// The offsets of a relative move's source and destination.
    pub(super) fn relative_offsets(self, relative: Relative) -> (Val<'m>, Val<'m>) {
        let (m0, zero) = (self.read(Register::M0), self.word(0));
        match relative {
            Relative::Source => (m0, zero),
            Relative::Destination => (zero, m0),
            Relative::Both => (m0, m0),
            Relative::Split => (m0.bits(0, 10), m0.bits(16, 10)),
        }
    }

    /// The offsets from `base` that stay within its register file and that `offset` may have.
    fn reachable(self, base: Operand, offset: Val<'m>) -> std::ops::Range<u32> {
        let end = if base.0 >= 256 { 256 + self.registers.vector_count() } else { 106 };
        let count = end.saturating_sub(base.0.into()).max(1);
        match offset.known() {
            Some(known) => known as u32..count.min((known as u32).saturating_add(1)),
            None => 0..count,
        }
    }

    /// Out of range, this reads the file's first register.
    pub(super) fn read_relative(self, base: Operand, offset: Val<'m>, dword: u32) -> Val<'m> {
        if base.register().is_none() {
            return self.dword(base, dword);
        }
        let first = self.dword(Operand(base.0 & 256), dword);
        self.reachable(base, offset).fold(first, |found, at| offset.eq(at).select(self.dword(base, at + dword), found))
    }

    /// Out of range, this writes nothing.
    pub(super) fn write_relative(self, base: Operand, offset: Val<'m>, dword: u32, value: Val<'m>) {
        for at in self.reachable(base, offset) {
            self.set_dword(base, at + dword, offset.eq(at).select(value, self.dword(base, at + dword)));
        }
    }
}
