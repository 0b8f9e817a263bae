//! Arithmetic within a lane, and its exact definition.

use half::f16;

use super::Type;

/// Arithmetic within a lane. Unless its name has a width, an operation has that of its first argument.
///
/// Shift counts have 32 bits and wrap. `And`, `Or`, `Xor` and `Not` also take booleans.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "`Alu::evaluate` defines each")]
pub enum Alu {
    Add,
    Sub,
    Mul,
    /// Division by zero gives zero.
    UDiv,
    UMulHigh32,
    SMulHigh32,
    And,
    Or,
    Xor,
    Not,
    Shl,
    Shr,
    Sar,
    UMin,
    UMax,
    SMin,
    SMax,
    Eq,
    ULt,
    SLt,
    Select,
    PopCount32,
    Reverse32,
    /// The number of the lowest set bit, or -1.
    LowestBit32,
    /// The number of the highest set bit, or -1.
    HighestBit32,
    /// Sets all four bits of each group that has any.
    WholeQuads32,
    Pack,
    Low,
    High,
    FAdd,
    FMul,
    Fma,
    /// Rounds the product, and flushes denormals in any mode.
    FMad32,
    FNeg,
    FAbs,
    /// Of a NaN and a number, the number.
    FMin,
    FMax,
    Floor,
    Ceil,
    Trunc,
    RoundEven,
    Rcp,
    Rsq,
    Sqrt,
    Exp32,
    Log32,
    /// Of an angle in turns.
    Sin32,
    Cos32,
    Ldexp,
    FEq,
    FLt,
    FLe,
    /// Less or greater.
    FLg,
    IsNan,
    F32FromU32,
    F32FromI32,
    F64FromU32,
    F64FromI32,
    /// Truncates and saturates. A NaN gives zero.
    U32FromFloat,
    I32FromFloat,
    F32FromF64,
    F64FromF32,
    /// From the low 16 bits.
    F32FromF16,
    F16FromF32,
    F16FromF32TowardZero,
}

impl Alu {
    /// The type of the result, given that of the first argument (for `Select`, of the second).
    pub fn result(self, operand: Type) -> Type {
        use Alu::*;
        match self {
            Eq | ULt | SLt | FEq | FLt | FLe | FLg | IsNan => Type::Bool,
            Pack | F64FromU32 | F64FromI32 | F64FromF32 => Type::B64,
            Low | High | U32FromFloat | I32FromFloat | F32FromF64 => Type::B32,
            _ => operand,
        }
    }

    /// Whether its first two arguments can be exchanged.
    pub fn commutes(self) -> bool {
        use Alu::*;
        matches!(self, Add | Mul | UMulHigh32 | SMulHigh32 | And | Or | Xor | UMin | UMax | SMin | SMax | Eq)
    }

    /// Whether it computes on floats, and so obeys the denormal mode.
    pub fn is_float(self) -> bool {
        self as u8 >= Self::FAdd as u8
            && !matches!(self, Self::FNeg | Self::FAbs | Self::F32FromU32 | Self::F32FromI32)
            && !matches!(self, Self::F64FromU32 | Self::F64FromI32 | Self::F32FromF16)
    }

    /// Whether it may make a denormal of operands that are none.
    pub fn may_underflow(self) -> bool {
        use Alu::*;
        matches!(self, FAdd | FMul | Fma | FMad32 | Rcp | Exp32 | Ldexp | F32FromF64)
    }

    /// Computes the result, keeping denormals. `ty` is as for [`result`](Self::result).
    pub fn evaluate(self, ty: Type, [a, b, c]: [u64; 3]) -> u64 {
        use Alu::*;
        let wide = ty == Type::B64;
        let signed = |x: u64| if wide { x as i64 } else { i64::from(x as i32) };
        let count = b as u32 & if wide { 63 } else { 31 };
        let sign = if wide { 1 << 63 } else { 1 << 31 };
        let bits = match self {
            Add => a.wrapping_add(b),
            Sub => a.wrapping_sub(b),
            Mul => a.wrapping_mul(b),
            UDiv => a.checked_div(b).unwrap_or(0),
            UMulHigh32 => (a * b) >> 32,
            SMulHigh32 => ((signed(a) * signed(b)) >> 32) as u64,
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            Not => !a,
            Shl => a << count,
            Shr => a >> count,
            Sar => (signed(a) >> count) as u64,
            UMin => a.min(b),
            UMax => a.max(b),
            SMin => signed(a).min(signed(b)) as u64,
            SMax => signed(a).max(signed(b)) as u64,
            Eq => (a == b).into(),
            ULt => (a < b).into(),
            SLt => (signed(a) < signed(b)).into(),
            Select => [c, b][a as usize & 1],
            PopCount32 => a.count_ones().into(),
            Reverse32 => (a as u32).reverse_bits().into(),
            LowestBit32 => (a & a.wrapping_neg()).checked_ilog2().map_or(u64::MAX, u64::from),
            HighestBit32 => a.checked_ilog2().map_or(u64::MAX, u64::from),
            WholeQuads32 => ((a | a >> 1 | a >> 2 | a >> 3) & 0x1111_1111) * 15,
            Pack => a | b << 32,
            Low => a,
            High => a >> 32,
            FNeg => a ^ sign,
            FAbs => a & !sign,
            F32FromU32 => single(a as f32),
            F32FromI32 => single(a as i32 as f32),
            F64FromU32 => (a as f64).to_bits(),
            F64FromI32 => f64::from(a as i32).to_bits(),
            F32FromF16 => single(f16::from_bits(a as u16).to_f32()),
            _ => self.evaluate_float(wide, [a, b, c]),
        };
        bits & self.result(ty).ones()
    }

    /// Single precision is computed in double: for all but `Fma`, rounding twice then changes nothing.
    fn evaluate_float(self, wide: bool, bits: [u64; 3]) -> u64 {
        use Alu::*;
        let singles = bits.map(|x| f32::from_bits(x as u32));
        let [a, b, c] = if wide { bits.map(f64::from_bits) } else { singles.map(f64::from) };
        let value = match self {
            FAdd => a + b,
            FMul => a * b,
            Fma if wide => a.mul_add(b, c),
            Fma => singles[0].mul_add(singles[1], singles[2]).into(),
            FMad32 => {
                let [a, b, c] = singles.map(flush);
                flush(flush(a * b) + c).into()
            }
            FMin | FMax if a.is_nan() => b,
            FMin | FMax if b.is_nan() => a,
            FMin => std::cmp::min_by(a, b, f64::total_cmp),
            FMax => std::cmp::max_by(a, b, f64::total_cmp),
            Floor => a.floor(),
            Ceil => a.ceil(),
            Trunc => a.trunc(),
            RoundEven => a.round_ties_even(),
            Rcp => a.recip(),
            Rsq => a.sqrt().recip(),
            Sqrt => a.sqrt(),
            Exp32 => a.exp2(),
            Log32 => a.log2(),
            Sin32 => sine_of_turns(a),
            Cos32 => sine_of_turns(0.25 - (a - a.round()).abs()),
            Ldexp => scale(a, bits[1] as i32),
            FEq => return (a == b).into(),
            FLt => return (a < b).into(),
            FLe => return (a <= b).into(),
            FLg => return a.partial_cmp(&b).is_some_and(|order| order.is_ne()).into(),
            IsNan => return a.is_nan().into(),
            U32FromFloat => return (a as u32).into(),
            I32FromFloat => return a as i32 as u64,
            F32FromF64 => return single(a as f32),
            F64FromF32 => return a.to_bits(),
            F16FromF32 => return f16::from_f32(singles[0]).to_bits().into(),
            _ => {
                debug_assert_eq!(self, F16FromF32TowardZero);
                let nearest = f16::from_f32(singles[0]);
                return u64::from(nearest.to_bits()) - u64::from(nearest.to_f64().abs() > a.abs());
            }
        };
        if wide { value.to_bits() } else { single(value as f32) }
    }
}

fn single(value: f32) -> u64 {
    value.to_bits().into()
}

fn flush(value: f32) -> f32 {
    if value.is_subnormal() { 0f32.copysign(value) } else { value }
}

/// Folds the angle into a quarter turn first, so that the zeros are exact.
fn sine_of_turns(turns: f64) -> f64 {
    let near = if turns == 0.0 { turns } else { turns - turns.round() };
    let folded = if near.abs() > 0.25 { 0.5f64.copysign(near) - near } else { near };
    (folded * std::f64::consts::TAU).sin()
}

/// `value × 2^exponent`, rounded once: steps down stop 53 bits short of the denormals.
fn scale(mut value: f64, exponent: i32) -> f64 {
    let power = |exponent: i32| f64::from_bits(((exponent + 1023) as u64) << 52);
    let mut left = exponent.clamp(-2200, 2200);
    while !(-1022..=1023).contains(&left) {
        let step = if left > 0 { 1023 } else { -969 };
        value *= power(step);
        left -= step;
    }
    value * power(left)
}
