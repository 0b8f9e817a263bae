//! The extended instruction sets.

use std::f64::consts::PI;

use rspirv::spirv::{GlslStd450Op as Glsl, Op};

use super::types::Hints;
use super::{Code, Compiler, Regs};
use crate::Fault;
use crate::alu::{Alu, Function, ones};
use crate::error::Result;
use crate::module::{Id, Instruction};
use crate::program::{self, Print, Reg};
use crate::race::Order;

fn function(op: Glsl) -> Option<Function> {
    macro_rules! same {
        ($($name:ident)*) => {
            match op {
                $(Glsl::$name => Some(Function::$name),)*
                _ => None,
            }
        };
    }
    same!(Round RoundEven Trunc Floor Ceil Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Exp Log Exp2 Log2
        Sqrt InverseSqrt)
}

impl Code {
    fn function(&mut self, function: Function, bits: u8, x: Reg) -> Reg {
        self.alu(Alu::Function(function), bits, [x])
    }

    fn clamp(&mut self, [max, min]: [Alu; 2], bits: u8, [x, least, most]: [Reg; 3]) -> Reg {
        let raised = self.alu(max, bits, [x, least]);
        self.alu(min, bits, [raised, most])
    }

    fn clamp_real(&mut self, bits: u8, x: Reg, least: f64) -> Reg {
        let [least, most] = [least, 1.0].map(|end| self.real(bits, end));
        self.clamp([Alu::FMax, Alu::FMin], bits, [x, least, most])
    }

    /// `a` - `b` × `c`.
    fn less_product(&mut self, bits: u8, [a, b, c]: [Reg; 3]) -> Reg {
        let product = self.alu(Alu::FMul, bits, [b, c]);
        self.alu(Alu::FSub, bits, [a, product])
    }

    fn inner(&mut self, bits: u8, a: &[Reg], b: &[Reg]) -> Reg {
        self.dot(bits, a.iter().copied().zip(b.iter().copied()))
    }

    fn length(&mut self, bits: u8, vector: &[Reg]) -> Reg {
        let square = self.inner(bits, vector, vector);
        self.function(Function::Sqrt, bits, square)
    }

    /// The signed determinant of what is left of a square matrix without one column and one row.
    fn cofactor(&mut self, bits: u8, matrix: &[Reg], column: usize, row: usize) -> Reg {
        let side = matrix.len().isqrt();
        let kept = (0..matrix.len()).filter(|at| at / side != column && at % side != row);
        let minor = self.determinant(bits, &kept.map(|at| matrix[at]).collect::<Regs>());
        if (column + row).is_multiple_of(2) { minor } else { self.negate(bits, minor) }
    }

    fn determinant(&mut self, bits: u8, matrix: &[Reg]) -> Reg {
        if let [only] = *matrix {
            return only;
        }
        let cofactors: Regs = (0..matrix.len().isqrt()).map(|row| self.cofactor(bits, matrix, 0, row)).collect();
        self.inner(bits, matrix, &cofactors)
    }
}

impl Compiler<'_> {
    pub(super) fn extended(&mut self, it: Instruction<'_>) -> Result<()> {
        let (set, number) = (self.import(it.id(0)?)?, it.word(1)?);
        let it = it.skip(2);
        let known = match &*set {
            "GLSL.std.450" => Glsl::from_u32(number).map_or(Ok(false), |op| self.glsl(op, it))?,
            "SPV_AMD_shader_trinary_minmax" if (1..=9).contains(&number) => self.trinary(number as usize - 1, it)?,
            "NonSemantic.DebugPrintf" => self.print(it)?,
            _ => set.starts_with("NonSemantic.") || set.contains("DebugInfo"),
        };
        if known { Ok(()) } else { Err(Fault::Unsupported(format!("instruction {number} of {set:?}"))) }
    }

    /// The name of an extended instruction set.
    pub(super) fn import(&self, id: Id) -> Result<String> {
        let import = self.module.definition(id)?;
        if import.op == Op::ExtInstImport { Ok(import.string(0)) } else { Err(self.module.not_a(id, "an import")) }
    }

    fn print(&mut self, it: Instruction<'_>) -> Result<bool> {
        let mut print = Print { format: self.module.definition(it.id(0)?)?.string(0), arguments: Vec::new() };
        self.code.charge(print.format.len() as u64)?;
        for &id in it.rest(1) {
            let value = self.value(Id(id))?;
            let scalar = value.ty.scalar()?;
            print.arguments.push(value.regs.iter().take(4).map(|&reg| (reg, scalar)).collect());
        }
        self.code.push(program::Op::Print(Box::new(print)));
        Ok(true)
    }

    /// The least, the greatest and the middle of three; each for floats, unsigned and signed integers.
    fn trinary(&mut self, number: usize, it: Instruction<'_>) -> Result<bool> {
        let [max, min] = [[Alu::FMax, Alu::FMin], [Alu::UMax, Alu::UMin], [Alu::SMax, Alu::SMin]][number % 3];
        let bits = self.operand_bits(it, 0)?;
        self.each(it, |code, [a, b, c]| match number / 3 {
            0 => code.reduce(min, bits, &[a, b, c]),
            1 => code.reduce(max, bits, &[a, b, c]),
            _ => {
                let [least, most] = [min, max].map(|alu| code.alu(alu, bits, [a, b]));
                code.clamp([max, min], bits, [c, least, most])
            }
        })
    }

    fn glsl(&mut self, op: Glsl, it: Instruction<'_>) -> Result<bool> {
        let bits = self.operand_bits(it, 0)?;
        if let Some(function) = function(op) {
            return self.each(it, |code, [x]| code.function(function, bits, x));
        }
        let binary = |alu| move |code: &mut Code, args: [Reg; 2]| code.alu(alu, bits, args);
        let clamp = |ends| move |code: &mut Code, args| code.clamp(ends, bits, args);
        match op {
            Glsl::FMin | Glsl::NMin => self.each(it, binary(Alu::FMin)),
            Glsl::FMax | Glsl::NMax => self.each(it, binary(Alu::FMax)),
            Glsl::UMin => self.each(it, binary(Alu::UMin)),
            Glsl::UMax => self.each(it, binary(Alu::UMax)),
            Glsl::SMin => self.each(it, binary(Alu::SMin)),
            Glsl::SMax => self.each(it, binary(Alu::SMax)),
            Glsl::Pow => self.each(it, binary(Alu::Pow)),
            Glsl::Atan2 => self.each(it, binary(Alu::Atan2)),
            Glsl::FClamp | Glsl::NClamp => self.each(it, clamp([Alu::FMax, Alu::FMin])),
            Glsl::UClamp => self.each(it, clamp([Alu::UMax, Alu::UMin])),
            Glsl::SClamp => self.each(it, clamp([Alu::SMax, Alu::SMin])),
            Glsl::Fma => self.each(it, |code, args: [_; 3]| code.alu(Alu::Fma, bits, args)),
            Glsl::FAbs => self.each(it, |code, [x]| code.magnitude(bits, x)),
            Glsl::Radians => self.each(it, |code, [x]| code.with_real(Alu::FMul, bits, x, PI / 180.0)),
            Glsl::Degrees => self.each(it, |code, [x]| code.with_real(Alu::FMul, bits, x, 180.0 / PI)),
            Glsl::FindILsb => self.each(it, |code, [x]| code.alu(Alu::LowestBit, bits, [x])),
            Glsl::FindUMsb => self.each(it, |code, [x]| code.alu(Alu::HighestBit, bits, [x])),
            Glsl::FindSMsb => self.each(it, |code, [x]| {
                let sign = code.with(Alu::Sar, bits, x, u64::from(bits) - 1);
                let differing = code.alu(Alu::Xor, bits, [x, sign]);
                code.alu(Alu::HighestBit, bits, [differing])
            }),
            Glsl::SAbs => self.each(it, |code, [x]| {
                let negated = code.alu(Alu::Sub, bits, [Reg::ZERO, x]);
                code.alu(Alu::SMax, bits, [x, negated])
            }),
            Glsl::SSign => self.each(it, |code, [x]| {
                let raised = code.with(Alu::SMax, bits, x, ones(bits));
                code.with(Alu::SMin, bits, raised, 1)
            }),
            Glsl::FSign => self.each(it, |code, [x]| {
                let [below, above] = [[x, Reg::ZERO], [Reg::ZERO, x]].map(|pair| code.alu(Alu::FLt, bits, pair));
                let [minus, plus] = [-1.0, 1.0].map(|sign| code.real(bits, sign));
                let not_below = code.select(above, plus, x);
                code.select(below, minus, not_below)
            }),
            Glsl::Fract => self.each(it, |code, [x]| {
                let whole = code.function(Function::Floor, bits, x);
                code.alu(Alu::FSub, bits, [x, whole])
            }),
            Glsl::FMix => self.each(it, |code, [x, y, share]| {
                let one = code.real(bits, 1.0);
                let rest = code.alu(Alu::FSub, bits, [one, share]);
                code.inner(bits, &[x, y], &[rest, share])
            }),
            Glsl::Step => self.each(it, |code, [edge, x]| {
                let (below, one) = (code.alu(Alu::FLt, bits, [x, edge]), code.real(bits, 1.0));
                code.select(below, Reg::ZERO, one)
            }),
            Glsl::SmoothStep => self.each(it, |code, [low, high, x]| {
                let distances = [x, high].map(|end| code.alu(Alu::FSub, bits, [end, low]));
                let share = code.alu(Alu::FDiv, bits, distances);
                let (t, [three, two]) = (code.clamp_real(bits, share, 0.0), [3.0, 2.0].map(|it| code.real(bits, it)));
                let slope = code.less_product(bits, [three, two, t]);
                code.reduce(Alu::FMul, bits, &[t, t, slope])
            }),
            Glsl::Ldexp => {
                let width = self.operand_bits(it, 1)?;
                self.each(it, |code, [x, exponent]| {
                    let exponent = code.resize(exponent, width, 64, true);
                    code.alu(Alu::Ldexp, bits, [x, exponent])
                })
            }
            Glsl::Modf | Glsl::ModfStruct | Glsl::Frexp | Glsl::FrexpStruct => self.split(op, it, bits),
            // An input has one value in an invocation.
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => {
                let pointer = self.operand(it, 0)?;
                let regs = self.load(&pointer, &*self.ty(it.ty)?, Order::PRIVATE)?;
                self.define(it, regs)
            }
            _ => Ok(self.packing(op, it)? || self.geometry(op, it, bits)?),
        }
    }

    /// An instruction that gives two parts of a float: as a structure, or the second through a pointer.
    fn split(&mut self, op: Glsl, it: Instruction<'_>, bits: u8) -> Result<bool> {
        let pointer = matches!(op, Glsl::Modf | Glsl::Frexp).then(|| self.operand(it, 1)).transpose()?;
        let ty = match &pointer {
            Some(pointer) => self.pointee(pointer)?,
            None => self.ty(it.ty)?.part(1, Hints::default())?.ty,
        };
        let (mut firsts, mut seconds) = (Regs::new(), Regs::new());
        for x in self.operand(it, 0)?.regs {
            if matches!(op, Glsl::Modf | Glsl::ModfStruct) {
                let whole = self.code.function(Function::Trunc, bits, x);
                firsts.push(self.code.alu(Alu::FSub, bits, [x, whole]));
                seconds.push(whole);
            } else {
                let exponent = self.code.alu(Alu::Exponent, bits, [x]);
                firsts.push(self.code.function(Function::Mantissa, bits, x));
                seconds.push(self.code.resize(exponent, 64, ty.bits()?, true));
            }
        }
        match pointer {
            Some(pointer) => self.store(&pointer, &ty, &seconds, Order::PRIVATE)?,
            None => firsts.extend(seconds),
        }
        self.define(it, firsts)
    }

    fn packing(&mut self, op: Glsl, it: Instruction<'_>) -> Result<bool> {
        // The width of a part, and whether it is signed, if it is normalised.
        let (bits, signed) = match op {
            Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32 => {
                return self.arithmetic(Instruction { op: Op::Bitcast, ..it });
            }
            Glsl::PackSnorm4x8 | Glsl::UnpackSnorm4x8 => (8, Some(true)),
            Glsl::PackUnorm4x8 | Glsl::UnpackUnorm4x8 => (8, Some(false)),
            Glsl::PackSnorm2x16 | Glsl::UnpackSnorm2x16 => (16, Some(true)),
            Glsl::PackUnorm2x16 | Glsl::UnpackUnorm2x16 => (16, Some(false)),
            Glsl::PackHalf2x16 | Glsl::UnpackHalf2x16 => (16, None),
            _ => return Ok(false),
        };
        let (given, code) = (self.operand(it, 0)?.regs, &mut self.code);
        let most = (ones(bits) >> u8::from(signed == Some(true))) as f64;
        let regs: Regs = if given.len() > 1 {
            let pack = |&x: &Reg| {
                let Some(signed) = signed else { return code.convert(x, 32, 16, 0) };
                let clamped = code.clamp_real(32, x, -f64::from(signed));
                let scaled = code.with_real(Alu::FMul, 32, clamped, most);
                let rounded = code.function(Function::RoundEven, 32, scaled);
                code.with(if signed { Alu::FloatToSigned } else { Alu::FloatToUnsigned }, 32, rounded, bits.into())
            };
            let parts: Regs = given.iter().map(pack).collect();
            code.regroup(&parts, bits, 32)
        } else {
            let parts = code.regroup(&given, 32, bits);
            let unpack = |part| {
                let Some(signed) = signed else { return code.convert(part, 16, 32, 0) };
                let wide = code.resize(part, bits, 64, signed);
                let real = code.alu(Alu::SignedToFloat, 32, [wide]);
                let scaled = code.with_real(Alu::FDiv, 32, real, most);
                code.clamp_real(32, scaled, -1.0)
            };
            parts.into_iter().map(unpack).collect()
        };
        self.define(it, regs)
    }

    fn geometry(&mut self, op: Glsl, it: Instruction<'_>, bits: u8) -> Result<bool> {
        let first = self.operand(it, 0)?;
        let a = &first.regs;
        let regs: Regs = match op {
            Glsl::Length => [self.code.length(bits, a)][..].into(),
            Glsl::Distance => {
                let pairs = a.iter().zip(self.operand(it, 1)?.regs);
                let difference: Regs = pairs.map(|(&a, b)| self.code.alu(Alu::FSub, bits, [a, b])).collect();
                [self.code.length(bits, &difference)][..].into()
            }
            Glsl::Normalize => {
                let length = self.code.length(bits, a);
                return self.each(it, |code, [x]| code.alu(Alu::FDiv, bits, [x, length]));
            }
            Glsl::Cross => {
                let (a, b): ([_; 3], [_; 3]) = (first.first()?, self.operand(it, 1)?.first()?);
                let component = |(p, q): (usize, usize)| {
                    let product = self.code.alu(Alu::FMul, bits, [a[p], b[q]]);
                    self.code.less_product(bits, [product, a[q], b[p]])
                };
                [(1, 2), (2, 0), (0, 1)].into_iter().map(component).collect()
            }
            Glsl::FaceForward => {
                let (incident, reference) = (self.operand(it, 1)?.regs, self.operand(it, 2)?.regs);
                let cosine = self.code.inner(bits, &incident, &reference);
                let faces = self.code.alu(Alu::FLt, bits, [cosine, Reg::ZERO]);
                return self.each(it, |code, [x]| {
                    let turned = code.negate(bits, x);
                    code.select(faces, x, turned)
                });
            }
            Glsl::Reflect | Glsl::Refract => {
                let normal = self.operand(it, 1)?.regs;
                let cosine = self.code.inner(bits, a, &normal);
                if op == Glsl::Refract {
                    return self.refract(it, bits, cosine);
                }
                let twice = self.code.with_real(Alu::FMul, bits, cosine, 2.0);
                return self.each(it, |code, [incident, normal]| code.less_product(bits, [incident, twice, normal]));
            }
            Glsl::Determinant | Glsl::MatrixInverse => {
                let (side, rows) = first.ty.matrix()?;
                if side != rows {
                    return Err(Fault::malformed("a square matrix is needed"));
                }
                let determinant = self.code.determinant(bits, a);
                if op == Glsl::Determinant {
                    return self.define(it, [determinant]);
                }
                let entry = |at: usize| {
                    let cofactor = self.code.cofactor(bits, a, at % side, at / side);
                    self.code.alu(Alu::FDiv, bits, [cofactor, determinant])
                };
                (0..a.len()).map(entry).collect()
            }
            _ => return Ok(false),
        };
        self.define(it, regs)
    }

    fn refract(&mut self, it: Instruction<'_>, bits: u8, cosine: Reg) -> Result<bool> {
        let ratio = self.code.convert(self.scalar_operand(it, 2)?, self.operand_bits(it, 2)?, bits, 0);
        let (one, code) = (self.code.real(bits, 1.0), &mut self.code);
        let (sine, square) = (code.less_product(bits, [one, cosine, cosine]), code.alu(Alu::FMul, bits, [ratio; 2]));
        let k = code.less_product(bits, [one, square, sine]);
        let (reflects, root) = (code.alu(Alu::FLt, bits, [k, Reg::ZERO]), code.function(Function::Sqrt, bits, k));
        let along = code.inner(bits, &[ratio, root], &[cosine, one]);
        self.each(it, |code, [incident, normal]| {
            let scaled = code.alu(Alu::FMul, bits, [ratio, incident]);
            let refracted = code.less_product(bits, [scaled, along, normal]);
            code.select(reflects, Reg::ZERO, refracted)
        })
    }
}
