//! Scalar arithmetic. A register holds a value of up to 64 bits, zero-extended; a boolean has one bit.
//!
//! Where SPIR-V leaves a result undefined, shifts wrap, conversions saturate and a division by zero gives all ones.

use crate::float::{self, Rounding, Shape};

/// An operation on up to three scalars, `a`, `b` and `c`, of a width that is given with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Alu {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    SMod,
    UMulHigh,
    SMulHigh,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Sar,
    UMin,
    UMax,
    SMin,
    SMax,
    /// Keeps as many bits as the width.
    Truncate,
    /// From the width to 64 bits.
    SignExtend,
    PopCount,
    Reverse,
    /// Of zero, 32 ones.
    LowestBit,
    HighestBit,
    /// The address `a` plus `b` elements of `c` bytes. The width is that of `b`, which is signed.
    Offset,
    /// `b` if `a`, else `c`.
    Select,
    /// As `Select`, between values that may be parts of addresses.
    SelectAddress,
    Eq,
    Ne,
    ULt,
    ULe,
    SLt,
    SLe,
    FEq,
    FLt,
    FLe,
    /// Less or greater.
    FLg,
    IsNan,
    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
    FMod,
    Fma,
    FMin,
    FMax,
    Pow,
    Atan2,
    /// `b` is a signed 64-bit integer.
    Ldexp,
    Function(Function),
    /// As a signed 64-bit integer.
    Exponent,
    /// To an integer of `b` bits.
    FloatToSigned,
    FloatToUnsigned,
    /// From 64 bits, to a float of the width.
    SignedToFloat,
    UnsignedToFloat,
    /// To a float of `b` bits, with the rounding mode `c`.
    Convert,
    /// Makes a denormal zero.
    Flush,
}

/// A function of one float.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Function {
    Round,
    RoundEven,
    Trunc,
    Floor,
    Ceil,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    Exp,
    Log,
    Exp2,
    Log2,
    Sqrt,
    InverseSqrt,
    Mantissa,
}

impl Function {
    fn evaluate(self, x: f64) -> f64 {
        match self {
            Self::Round => x.round(),
            Self::RoundEven => x.round_ties_even(),
            Self::Trunc => x.trunc(),
            Self::Floor => x.floor(),
            Self::Ceil => x.ceil(),
            Self::Sin => x.sin(),
            Self::Cos => x.cos(),
            Self::Tan => x.tan(),
            Self::Asin => x.asin(),
            Self::Acos => x.acos(),
            Self::Atan => x.atan(),
            Self::Sinh => x.sinh(),
            Self::Cosh => x.cosh(),
            Self::Tanh => x.tanh(),
            Self::Asinh => x.asinh(),
            Self::Acosh => x.acosh(),
            Self::Atanh => x.atanh(),
            Self::Exp => x.exp(),
            Self::Log => x.ln(),
            Self::Exp2 => x.exp2(),
            Self::Log2 => x.log2(),
            Self::Sqrt => x.sqrt(),
            Self::InverseSqrt => x.sqrt().recip(),
            Self::Mantissa => float::split(x).0,
        }
    }
}

/// As many ones as `bits`, which is from 1 to 64.
#[inline(always)]
pub(crate) fn ones(bits: u8) -> u64 {
    u64::MAX.wrapping_shr(64_u32.wrapping_sub(bits.into()))
}

#[inline(always)]
pub(crate) fn signed(bits: u8, value: u64) -> i64 {
    let spare = 64_u32.wrapping_sub(bits.into());
    (value.wrapping_shl(spare) as i64).wrapping_shr(spare)
}

/// The distance of a shift.
#[inline(always)]
pub(crate) fn distance(bits: u8, value: u64) -> u32 {
    value as u32 & (u32::from(bits) - 1)
}

impl Alu {
    /// How many of the operands are floats, and whether the result is one of their width.
    pub fn floats(self) -> (usize, bool) {
        use Alu::*;
        match self {
            Fma => (3, true),
            FAdd | FSub | FMul | FDiv | FRem | FMod | FMin | FMax | Pow | Atan2 => (2, true),
            Ldexp | Function(_) => (1, true),
            FEq | FLt | FLe | FLg => (2, false),
            Exponent | Convert => (1, false),
            _ => (0, false),
        }
    }

    /// The commonest operations are written here, so that they become a part of the interpreter's loop.
    #[inline(always)]
    pub fn evaluate(self, bits: u8, [a, b, c]: [u64; 3]) -> u64 {
        use Alu::*;
        let real = |value| float::decode(bits, value);
        match self {
            Add => a.wrapping_add(b) & ones(bits),
            Sub => a.wrapping_sub(b) & ones(bits),
            Mul => a.wrapping_mul(b) & ones(bits),
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            Shl => a << distance(bits, b) & ones(bits),
            Shr => a >> distance(bits, b),
            Sar => (signed(bits, a) >> distance(bits, b)) as u64 & ones(bits),
            Truncate => a & ones(bits),
            SignExtend => signed(bits, a) as u64,
            Offset => a.wrapping_add((signed(bits, b) as u64).wrapping_mul(c)),
            Select | SelectAddress => [c, b][usize::from(a != 0)],
            Eq => (a == b).into(),
            Ne => (a != b).into(),
            ULt => (a < b).into(),
            ULe => (a <= b).into(),
            SLt => (signed(bits, a) < signed(bits, b)).into(),
            SLe => (signed(bits, a) <= signed(bits, b)).into(),
            FAdd => float::encode(bits, real(a) + real(b)),
            FSub => float::encode(bits, real(a) - real(b)),
            FMul => float::encode(bits, real(a) * real(b)),
            _ => self.evaluate_rare(bits, a, b, c),
        }
    }

    #[inline(never)]
    fn evaluate_rare(self, bits: u8, a: u64, b: u64, c: u64) -> u64 {
        use Alu::*;
        let (left, right) = (signed(bits, a), signed(bits, b));
        let integer = match self {
            UDiv | SDiv | URem | SRem | SMod if right == 0 => u64::MAX,
            UDiv => a / b,
            URem => a % b,
            SDiv => left.wrapping_div(right) as u64,
            SRem => left.wrapping_rem(right) as u64,
            SMod => {
                let rest = left.wrapping_rem(right);
                (if rest != 0 && (rest < 0) != (right < 0) { rest + right } else { rest }) as u64
            }
            UMulHigh => ((u128::from(a) * u128::from(b)) >> bits) as u64,
            SMulHigh => ((i128::from(left) * i128::from(right)) >> bits) as u64,
            UMin => a.min(b),
            UMax => a.max(b),
            SMin => left.min(right) as u64,
            SMax => left.max(right) as u64,
            PopCount => a.count_ones().into(),
            Reverse => a.reverse_bits() >> (64 - bits),
            LowestBit => return (a & a.wrapping_neg()).checked_ilog2().unwrap_or(u32::MAX).into(),
            HighestBit => return a.checked_ilog2().unwrap_or(u32::MAX).into(),
            _ => return self.evaluate_float(bits, a, b, c),
        };
        integer & ones(bits)
    }

    fn evaluate_float(self, bits: u8, a: u64, b: u64, c: u64) -> u64 {
        use Alu::*;
        let (x, y, z) = (float::decode(bits, a), float::decode(bits, b), float::decode(bits, c));
        let real = match self {
            FEq => return (x == y).into(),
            FLt => return (x < y).into(),
            FLe => return (x <= y).into(),
            FLg => return x.partial_cmp(&y).is_some_and(std::cmp::Ordering::is_ne).into(),
            IsNan => return x.is_nan().into(),
            Exponent => return float::split(x).1 as u64,
            FloatToUnsigned => return (x as u64).min(ones(b as u8)),
            FloatToSigned => {
                let most = (ones(b as u8) >> 1) as i64;
                return (x as i64).clamp(-most - 1, most) as u64 & ones(b as u8);
            }
            Convert if c == 0 => return float::encode(b as u8, x),
            Convert => return float::round(b as u8, x, Rounding::from_bits(c)),
            Flush => return if a & Shape::of(bits).infinity() == 0 { a & 1 << (bits - 1) } else { a },
            // These three would be rounded twice on their way through `f64`.
            SignedToFloat if bits == 32 => (a as i64 as f32).into(),
            UnsignedToFloat if bits == 32 => (a as f32).into(),
            Fma if bits == 32 => (x as f32).mul_add(y as f32, z as f32).into(),
            SignedToFloat => a as i64 as f64,
            UnsignedToFloat => a as f64,
            Fma => x.mul_add(y, z),
            FDiv => x / y,
            FRem => x % y,
            FMod if x % y != 0.0 && (x < 0.0) != (y < 0.0) => x % y + y,
            FMod => x % y,
            FMin | FMax if x == y => return if self == FMin { a | b } else { a & b },
            FMin => x.min(y),
            FMax => x.max(y),
            Pow => x.powf(y),
            Atan2 => x.atan2(y),
            Ldexp => float::scale(x, b as i64),
            Function(function) => function.evaluate(x),
            _ => unreachable!("{self:?} is an operation on integers"),
        };
        float::encode(bits, real)
    }
}
