//! Values with operators, so that a meaning reads like the manual's pseudo-code.

use std::ops;

use super::{Alu, Machine, Op, Type, Value, Wave};

/// A value on a [`Machine`]. `>>` is the logical shift.
#[derive(Clone, Copy)]
pub struct Val<'m> {
    /// Where it lives.
    pub machine: &'m dyn Machine,
    /// Its name there.
    pub id: Value,
    /// Its width.
    pub ty: Type,
}

/// A [`Val`], or a literal that takes the width of the value that it is used with.
pub trait IntoVal<'m>: Copy {
    /// The value, on the machine and in the width of `like` if it is a literal.
    fn beside(self, like: Val<'m>) -> Val<'m>;

    /// The value, unless it is a literal.
    fn typed(self) -> Option<Val<'m>> {
        None
    }
}

impl<'m> IntoVal<'m> for Val<'m> {
    fn beside(self, _: Val<'m>) -> Val<'m> {
        self
    }

    fn typed(self) -> Option<Val<'m>> {
        Some(self)
    }
}

macro_rules! integer_literals {
    ($($ty:ty)*) => {$(
        impl<'m> IntoVal<'m> for $ty {
            fn beside(self, like: Val<'m>) -> Val<'m> {
                Val::constant(like.machine, like.ty, self as u64)
            }
        }
    )*};
}
integer_literals!(i32 u32 u64 bool);

impl<'m> IntoVal<'m> for f64 {
    fn beside(self, like: Val<'m>) -> Val<'m> {
        let bits = if like.ty == Type::B64 { self.to_bits() } else { (self as f32).to_bits().into() };
        Val::constant(like.machine, like.ty, bits)
    }
}

macro_rules! unary {
    ($($name:ident $op:ident),*) => {$(
        #[doc = concat!("[`Alu::", stringify!($op), "`].")]
        pub fn $name(self) -> Self {
            self.apply(Op::Alu(Alu::$op), Alu::$op.result(self.ty), &[self.id])
        }
    )*};
}

macro_rules! binary {
    ($($name:ident $op:ident),*) => {$(
        #[doc = concat!("[`Alu::", stringify!($op), "`].")]
        pub fn $name(self, other: impl IntoVal<'m>) -> Self {
            self.binary(Alu::$op, other.beside(self))
        }
    )*};
}

impl<'m> Val<'m> {
    /// A constant, cut to the width.
    pub fn constant(machine: &'m dyn Machine, ty: Type, bits: u64) -> Self {
        Self { machine, id: machine.constant(ty, bits & ty.ones()), ty }
    }

    /// A 32-bit constant on the same machine.
    pub fn word(self, bits: u32) -> Self {
        Self::constant(self.machine, Type::B32, bits.into())
    }

    /// A boolean constant on the same machine.
    pub fn boolean(self, value: bool) -> Self {
        Self::constant(self.machine, Type::Bool, value.into())
    }

    /// A constant of the same width.
    pub fn like(self, literal: impl IntoVal<'m>) -> Self {
        literal.beside(self)
    }

    /// Performs any operation on the same machine.
    pub fn apply(self, op: Op, ty: Type, args: &[Value]) -> Self {
        Self { machine: self.machine, id: self.machine.apply(op, ty, args), ty }
    }

    /// See [`Machine::known`].
    pub fn known(self) -> Option<u64> {
        self.machine.known(self.id)
    }

    /// False only for a boolean that is known not to hold.
    pub fn possible(self) -> bool {
        self.known() != Some(0)
    }

    /// 32 or 64.
    pub fn width(self) -> u32 {
        self.ty.ones().count_ones()
    }

    fn binary(self, op: Alu, other: Self) -> Self {
        self.apply(Op::Alu(op), op.result(self.ty), &[self.id, other.id])
    }

    fn counted(self, op: Alu, count: impl IntoVal<'m>) -> Self {
        self.binary(op, count.beside(Self { ty: Type::B32, ..self }))
    }

    unary!(pop_count PopCount32, reverse Reverse32, lowest_bit LowestBit32, highest_bit HighestBit32);
    unary!(whole_quads WholeQuads32, low Low, high High, fneg FNeg, fabs FAbs, floor Floor, ceil Ceil, trunc Trunc);
    unary!(round_even RoundEven, rcp Rcp, rsq Rsq, sqrt Sqrt, exp2 Exp32, log2 Log32, sin Sin32, cos Cos32);
    unary!(is_nan IsNan, f32_from_u32 F32FromU32, f32_from_i32 F32FromI32, f64_from_u32 F64FromU32);
    unary!(f64_from_i32 F64FromI32, u32_from_float U32FromFloat, i32_from_float I32FromFloat);
    unary!(f32_from_f64 F32FromF64, f64_from_f32 F64FromF32, f32_from_f16 F32FromF16, f16_from_f32 F16FromF32);
    unary!(f16_toward_zero F16FromF32TowardZero);
    binary!(udiv UDiv, umul_high UMulHigh32, smul_high SMulHigh32, umin UMin, umax UMax, smin SMin, smax SMax);
    binary!(eq Eq, ult ULt, slt SLt, pack Pack, fadd FAdd, fmul FMul, fmin FMin, fmax FMax);
    binary!(feq FEq, flt FLt, fle FLe, flg FLg);

    /// The arithmetic shift.
    pub fn sar(self, count: impl IntoVal<'m>) -> Self {
        self.counted(Alu::Sar, count)
    }

    /// [`Alu::Ldexp`].
    pub fn ldexp(self, exponent: impl IntoVal<'m>) -> Self {
        self.counted(Alu::Ldexp, exponent)
    }

    /// `self × b + c`, fused.
    pub fn fma(self, b: impl IntoVal<'m>, c: impl IntoVal<'m>) -> Self {
        self.apply(Op::Alu(Alu::Fma), self.ty, &[self.id, b.beside(self).id, c.beside(self).id])
    }

    /// [`Alu::FMad32`].
    pub fn fmad(self, b: Self, c: Self) -> Self {
        self.apply(Op::Alu(Alu::FMad32), self.ty, &[self.id, b.id, c.id])
    }

    /// Float subtraction.
    pub fn fsub(self, other: impl IntoVal<'m>) -> Self {
        self.fadd(other.beside(self).fneg())
    }

    /// Not equal.
    pub fn ne(self, other: impl IntoVal<'m>) -> Self {
        !self.eq(other)
    }

    /// Unsigned greater or equal.
    pub fn uge(self, other: impl IntoVal<'m>) -> Self {
        !self.ult(other)
    }

    /// Signed greater or equal.
    pub fn sge(self, other: impl IntoVal<'m>) -> Self {
        !self.slt(other)
    }

    /// `if self { yes } else { no }`. Two literals have 32 bits.
    pub fn select(self, yes: impl IntoVal<'m>, no: impl IntoVal<'m>) -> Self {
        let like = yes.typed().or(no.typed()).unwrap_or(Self { ty: Type::B32, ..self });
        self.apply(Op::Alu(Alu::Select), like.ty, &[self.id, yes.beside(like).id, no.beside(like).id])
    }

    /// A boolean as 1 or 0.
    pub fn number(self) -> Self {
        self.select(1, 0)
    }

    /// An unsigned bit field.
    pub fn bits(self, first: u32, count: u32) -> Self {
        if first + count >= self.width() { self >> first } else { (self >> first) & ((1u64 << count) - 1) }
    }

    /// A signed bit field.
    pub fn signed_bits(self, first: u32, count: u32) -> Self {
        (self << (self.width() - first - count)).sar(self.width() - count)
    }

    /// One bit, as a boolean.
    pub fn bit(self, number: u32) -> Self {
        (self & (1u64 << number)).ne(0)
    }

    /// Replaces a bit field.
    pub fn with_bits(self, first: u32, count: u32, field: Self) -> Self {
        let mask = u64::MAX >> (64 - count) << first;
        self & !mask | (field << first) & mask
    }

    /// Two 16-bit halves as a dword.
    pub fn pack16(self, high: Self) -> Self {
        self & 0xffff | high << 16
    }

    /// Zero-extends to 64 bits.
    pub fn widen(self) -> Self {
        self.pack(0)
    }

    /// Sign-extends to 64 bits.
    pub fn widen_signed(self) -> Self {
        self.pack(self.sar(31))
    }

    /// Limits a signed integer.
    pub fn sclamp(self, least: impl IntoVal<'m>, most: impl IntoVal<'m>) -> Self {
        self.smax(least).smin(most)
    }

    /// Limits a float. A NaN gives `least`.
    pub fn fclamp(self, least: f64, most: f64) -> Self {
        self.fmax(least).fmin(most)
    }

    /// [`Op::Extract`].
    pub fn dword(self, index: u32) -> Self {
        self.apply(Op::Extract(index as u8), Type::B32, &[self.id])
    }

    /// [`Wave::LaneId`], on the same machine.
    pub fn lane_id(self) -> Self {
        self.apply(Op::Wave(Wave::LaneId), Type::B32, &[])
    }

    /// [`Wave::Shuffle`].
    pub fn shuffle(self, span: u32, lane: Self) -> Self {
        self.apply(Op::Wave(Wave::Shuffle(span as u8)), self.ty, &[self.id, lane.id])
    }

    /// [`Wave::ReadFirstLane`].
    pub fn first_lane(self, active: Self) -> Self {
        self.apply(Op::Wave(Wave::ReadFirstLane), self.ty, &[self.id, active.id])
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident $how:ident),*) => {$(
        impl<'m, T: IntoVal<'m>> ops::$name<T> for Val<'m> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                operators!(@$how self, other, $op)
            }
        }
    )*};
    (@same $a:ident, $b:ident, $op:ident) => { $a.binary(Alu::$op, $b.beside($a)) };
    (@count $a:ident, $b:ident, $op:ident) => { $a.counted(Alu::$op, $b) };
}
operators!(Add add Add same, Sub sub Sub same, Mul mul Mul same, Shl shl Shl count, Shr shr Shr count);
operators!(BitAnd bitand And same, BitOr bitor Or same, BitXor bitxor Xor same);

impl ops::Not for Val<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.apply(Op::Alu(Alu::Not), self.ty, &[self.id])
    }
}
