//! Arithmetic within a lane.

use setebos_rdna2::micro::Alu;
use spirv::{Decoration, GLOp, Op as Spv};

use super::{Emitted, Emitter, Id, Scalar, plain};
use crate::ir::{Type, Value};

/// The instruction that an operation is.
enum Form {
    Core(Spv),
    /// One that the driver must not fuse or reorder.
    Exact(Spv),
    Glsl(GLOp),
    Compound,
}

fn form(alu: Alu, boolean: bool) -> Form {
    use Form::*;
    match alu {
        Alu::And if boolean => Core(Spv::LogicalAnd),
        Alu::Or if boolean => Core(Spv::LogicalOr),
        Alu::Xor if boolean => Core(Spv::LogicalNotEqual),
        Alu::Not if boolean => Core(Spv::LogicalNot),
        Alu::Eq if boolean => Core(Spv::LogicalEqual),
        Alu::Add => Core(Spv::IAdd),
        Alu::Sub => Core(Spv::ISub),
        Alu::Mul => Core(Spv::IMul),
        Alu::UDiv => Core(Spv::UDiv),
        Alu::And => Core(Spv::BitwiseAnd),
        Alu::Or => Core(Spv::BitwiseOr),
        Alu::Xor => Core(Spv::BitwiseXor),
        Alu::Not => Core(Spv::Not),
        Alu::Shl => Core(Spv::ShiftLeftLogical),
        Alu::Shr => Core(Spv::ShiftRightLogical),
        Alu::Sar => Core(Spv::ShiftRightArithmetic),
        Alu::UMin => Glsl(GLOp::UMin),
        Alu::UMax => Glsl(GLOp::UMax),
        Alu::SMin => Glsl(GLOp::SMin),
        Alu::SMax => Glsl(GLOp::SMax),
        Alu::Eq => Core(Spv::IEqual),
        Alu::ULt => Core(Spv::ULessThan),
        Alu::SLt => Core(Spv::SLessThan),
        Alu::Select => Core(Spv::Select),
        Alu::PopCount32 => Core(Spv::BitCount),
        Alu::Reverse32 => Core(Spv::BitReverse),
        Alu::LowestBit32 => Glsl(GLOp::FindILsb),
        Alu::HighestBit32 => Glsl(GLOp::FindUMsb),
        Alu::Low => Core(Spv::UConvert),
        Alu::FAdd => Exact(Spv::FAdd),
        Alu::FMul => Exact(Spv::FMul),
        Alu::Fma => Glsl(GLOp::Fma),
        Alu::FNeg => Core(Spv::FNegate),
        Alu::FAbs => Glsl(GLOp::FAbs),
        Alu::FMin => Glsl(GLOp::NMin),
        Alu::FMax => Glsl(GLOp::NMax),
        Alu::Floor => Glsl(GLOp::Floor),
        Alu::Ceil => Glsl(GLOp::Ceil),
        Alu::Trunc => Glsl(GLOp::Trunc),
        Alu::RoundEven => Glsl(GLOp::RoundEven),
        Alu::Rsq => Glsl(GLOp::InverseSqrt),
        Alu::Sqrt => Glsl(GLOp::Sqrt),
        Alu::Exp32 => Glsl(GLOp::Exp2),
        Alu::Log32 => Glsl(GLOp::Log2),
        Alu::FEq => Core(Spv::FOrdEqual),
        Alu::FLt => Core(Spv::FOrdLessThan),
        Alu::FLe => Core(Spv::FOrdLessThanEqual),
        Alu::FLg => Core(Spv::FOrdNotEqual),
        Alu::IsNan => Core(Spv::IsNan),
        Alu::F32FromU32 | Alu::F64FromU32 => Core(Spv::ConvertUToF),
        Alu::F32FromI32 | Alu::F64FromI32 => Core(Spv::ConvertSToF),
        Alu::U32FromFloat => Core(Spv::ConvertFToU),
        Alu::I32FromFloat => Core(Spv::ConvertFToS),
        Alu::F32FromF64 | Alu::F64FromF32 => Core(Spv::FConvert),
        _ => Compound,
    }
}

pub(super) fn float(ty: Type) -> Scalar {
    if ty == Type::B64 { Scalar::F64 } else { Scalar::F32 }
}

impl Emitter<'_> {
    pub(super) fn alu(&mut self, alu: Alu, args: &[Value], slot: u32) -> Emitted {
        let function = self.function;
        let ty = function[args[usize::from(alu == Alu::Select)]].ty;
        let was_float = |arg: &Value| {
            self.first_slot[*arg]
                .is_some_and(|first| matches!(self.emitted[first as usize].scalar, Scalar::F32 | Scalar::F64))
        };
        // Signs are bits, and a driver may quieten a NaN or flush a denormal that passes through a float operation.
        let operand = match alu {
            Alu::Select
                if args[1..].iter().all(|arg| was_float(arg) || function.known(*arg).is_some())
                    && args[1..].iter().any(was_float) =>
            {
                float(ty)
            }
            Alu::FNeg | Alu::FAbs if !was_float(&args[0]) => return self.sign_bits(alu, args[0], slot),
            Alu::FNeg | Alu::FAbs => float(ty),
            _ if alu.is_float() => float(ty),
            _ => plain(ty),
        };
        let mut ids = [0; 3];
        for (index, (id, &arg)) in ids.iter_mut().zip(args).enumerate() {
            let same = function[arg].ty == ty && !(alu == Alu::Select && index == 0);
            *id = self.get(arg, slot, if same { operand } else { plain(function[arg].ty) });
        }
        self.arithmetic(alu, ty, operand, &ids[..args.len()])
    }

    fn sign_bits(&mut self, alu: Alu, value: Value, slot: u32) -> Emitted {
        let ty = self.function[value].ty;
        let (op, mask) =
            if alu == Alu::FNeg { (Spv::BitwiseXor, ty.ones() / 2 + 1) } else { (Spv::BitwiseAnd, ty.ones() / 2) };
        let operands = [self.get(value, slot, plain(ty)), self.writer.constant(plain(ty), mask)];
        Emitted::new(self.writer.make(op, plain(ty), &operands), plain(ty))
    }

    /// An operation on operands that have the type `operand`.
    pub(super) fn arithmetic(&mut self, alu: Alu, ty: Type, operand: Scalar, ids: &[Id]) -> Emitted {
        use Alu::*;
        let result = match alu {
            F32FromU32 | F32FromI32 | F32FromF64 | F32FromF16 | F64FromU32 | F64FromI32 | F64FromF32 => {
                float(alu.result(ty))
            }
            U32FromFloat | I32FromFloat | F16FromF32 => Scalar::U32,
            _ if alu.result(ty) != ty => plain(alu.result(ty)),
            _ => operand,
        };
        let result_type = self.writer.scalar(result);
        let id = match form(alu, ty == Type::Bool) {
            Form::Core(op) | Form::Exact(op) => self.writer.op(op, result_type, ids),
            Form::Glsl(op) => self.writer.extended(op, result_type, ids),
            Form::Compound => self.compound(alu, result, ids),
        };
        if matches!(form(alu, false), Form::Exact(_) | Form::Glsl(GLOp::Fma)) {
            self.writer.decorate(id, Decoration::NoContraction, &[]);
        }
        Emitted::new(id, result)
    }

    fn compound(&mut self, alu: Alu, result: Scalar, ids: &[Id]) -> Id {
        let writer = &mut self.writer;
        let result_type = writer.scalar(result);
        match alu {
            Alu::UMulHigh32 | Alu::SMulHigh32 => {
                let pair = writer.ty(Spv::TypeStruct, &[result_type, result_type]);
                let product =
                    writer.op(if alu == Alu::UMulHigh32 { Spv::UMulExtended } else { Spv::SMulExtended }, pair, ids);
                writer.op(Spv::CompositeExtract, result_type, &[product, 1])
            }
            Alu::Pack => {
                let pair = writer.vector(Scalar::U32, 2);
                let halves = writer.op(Spv::CompositeConstruct, pair, ids);
                writer.op(Spv::Bitcast, result_type, &[halves])
            }
            Alu::High => {
                let pair = writer.vector(Scalar::U32, 2);
                let halves = writer.op(Spv::Bitcast, pair, ids);
                writer.op(Spv::CompositeExtract, result_type, &[halves, 1])
            }
            Alu::Rcp => {
                let one =
                    writer.constant(result, if result == Scalar::F64 { 1f64.to_bits() } else { 1f32.to_bits().into() });
                writer.op(Spv::FDiv, result_type, &[one, ids[0]])
            }
            Alu::Sin32 | Alu::Cos32 => {
                let whole = writer.extended(GLOp::RoundEven, result_type, ids);
                let turn = writer.op(Spv::FSub, result_type, &[ids[0], whole]);
                let tau = writer.constant(result, std::f32::consts::TAU.to_bits().into());
                let angle = writer.op(Spv::FMul, result_type, &[turn, tau]);
                writer.extended(if alu == Alu::Sin32 { GLOp::Sin } else { GLOp::Cos }, result_type, &[angle])
            }
            Alu::F32FromF16 => {
                let short = writer.make(Spv::UConvert, Scalar::U16, ids);
                let half = writer.make(Spv::Bitcast, Scalar::F16, &[short]);
                writer.op(Spv::FConvert, result_type, &[half])
            }
            _ => {
                debug_assert_eq!(alu, Alu::F16FromF32, "lowering expands the rest");
                let half = writer.make(Spv::FConvert, Scalar::F16, ids);
                let short = writer.make(Spv::Bitcast, Scalar::U16, &[half]);
                writer.op(Spv::UConvert, result_type, &[short])
            }
        }
    }
}
