//! Compiles one entry point of a module to a [`Program`].
//!
//! A value is a list of registers, so taking composites apart and putting them together costs nothing at run time.

mod arithmetic;
mod code;
mod composite;
mod cooperative;
mod decorations;
mod entry;
mod extended;
mod flow;
mod graph;
mod group;
mod image;
mod memory;
mod stages;
mod types;
mod variables;

use std::rc::Rc;

use rspirv::spirv::{self, BuiltIn, Decoration, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::alu::ones;
use crate::error::Result;
use crate::module::{Id, Instruction};
use crate::program::{self, Program, Reg, ScalarKind, Settings};
use crate::table::Table;
use crate::{Device, Error, Fault, Module};
use code::{Code, Regs};
use decorations::Decorations;
use types::{Hints, Kind, Ty};

#[derive(Clone)]
struct Value {
    ty: Ty,
    regs: Regs,
    hints: Hints,
}

impl Value {
    fn only(&self) -> Result<Reg> {
        if let [reg] = self.regs[..] { Ok(reg) } else { Err(Fault::malformed("a scalar is needed")) }
    }

    /// The first `N` scalars.
    fn first<const N: usize>(&self) -> Result<[Reg; N]> {
        self.regs.first_chunk().copied().ok_or_else(|| Fault::malformed("an operand has too few components"))
    }
}

struct Compiler<'m> {
    module: &'m Module,
    settings: &'m Settings,
    device: &'m Device,
    decorations: Decorations,
    types: FxHashMap<Id, Ty>,
    /// Each call's copy of a function gives its ids new values.
    values: Table<Id, Value>,
    functions: FxHashMap<Id, Rc<flow::Function>>,
    /// The functions that are being inlined.
    calls: Vec<Id>,
    code: Code,
    entry: entry::EntryPoint,
    homes: variables::Homes,
    /// The widths whose floats are rounded toward zero.
    truncated: FxHashSet<u8>,
}

pub(crate) fn compile(module: &Module, settings: &Settings, device: &Device) -> Result<Program, Error> {
    let mut compiler = Compiler {
        module,
        settings,
        device,
        decorations: Decorations::default(),
        types: FxHashMap::default(),
        values: Table::default(),
        functions: FxHashMap::default(),
        calls: Vec::new(),
        code: Code::new(),
        entry: entry::EntryPoint::find(module, &settings.entry)?,
        homes: variables::Homes::default(),
        truncated: FxHashSet::default(),
    };
    compiler.run().map_err(|fault| module.error(compiler.code.site, fault))?;
    Ok(compiler.code.program)
}

impl Compiler<'_> {
    fn run(&mut self) -> Result<()> {
        self.code.program.model = self.entry.model;
        for it in self.module.instructions(0).take_while(|it| !matches!(it.op, Op::Function | Op::GraphARM)) {
            self.code.site = it.index;
            self.code.charge(1)?;
            self.declare(it)?;
        }
        self.apply_modes()?;
        self.code.site = self.entry.index;
        if self.entry.model.is_none() {
            self.code.program.graph = Some(self.graph(self.entry.function)?);
            return Ok(());
        }
        self.inline(self.entry.function, &[], None)?;
        self.code.push(program::Op::End);
        Ok(())
    }

    /// Takes in an instruction that lies outside every function.
    fn declare(&mut self, it: Instruction<'_>) -> Result<()> {
        match it.op {
            Op::MemoryModel => self.code.program.is_glsl_model = it.word(1)? != spirv::MemoryModel::Vulkan as u32,
            Op::Name
            | Op::MemberName
            | Op::Decorate
            | Op::MemberDecorate
            | Op::GroupDecorate
            | Op::GroupMemberDecorate => self.code.charge(self.decorations.add(it)?)?,
            Op::Capability
            | Op::Extension
            | Op::ExtInstImport
            | Op::EntryPoint
            | Op::GraphEntryPointARM
            | Op::GraphConstantARM
            | Op::ExecutionMode
            | Op::ExecutionModeId
            | Op::ModuleProcessed
            | Op::DecorateId => {}
            op if op.is_debug() || op.is_annotation() => {}
            op if op.is_type() || op == Op::TypeForwardPointer => self.declare_type(it)?,
            Op::ConstantComposite if matches!(self.ty(it.ty)?.kind, Kind::Tensor { .. }) => {}
            _ => self.instruction(it)?,
        }
        if self.decorations.word(it.result, None, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32)
            && !matches!(it.op, Op::Variable | Op::DecorationGroup)
        {
            self.entry.size = Some(self.constants(it.result)?);
        }
        Ok(())
    }

    /// Compiles any instruction but those of control flow.
    fn instruction(&mut self, it: Instruction<'_>) -> Result<()> {
        let regs = match it.op {
            Op::Nop | Op::Line | Op::NoLine | Op::LifetimeStart | Op::LifetimeStop | Op::AssumeTrueKHR => return Ok(()),
            Op::Variable | Op::UntypedVariableKHR => return self.variable(it),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => return self.extended(it),
            Op::ConstantTrue | Op::SpecConstantTrue => self.literal(it, &[1])?,
            Op::ConstantFalse | Op::SpecConstantFalse => self.literal(it, &[0])?,
            Op::Constant | Op::SpecConstant => self.literal(it, it.operands)?,
            Op::ConstantNull | Op::Undef => smallvec::smallvec![Reg::ZERO; self.size_of(&*self.ty(it.ty)?)?],
            Op::SpecConstantOp => {
                let op = it.choice(0, |word| Op::from_u32(word).filter(|&op| op != Op::SpecConstantOp))?;
                return self.instruction(Instruction { op, ..it.skip(1) });
            }
            _ => {
                let families = [
                    Self::arithmetic,
                    Self::composite,
                    Self::memory,
                    Self::group,
                    Self::image,
                    Self::cooperative,
                    Self::stage,
                ];
                for family in families {
                    if family(self, it)? {
                        return Ok(());
                    }
                }
                return Err(Fault::Unsupported("this instruction, with these operands".into()));
            }
        };
        self.define(it, regs).map(drop)
    }

    fn literal(&mut self, it: Instruction<'_>, words: &[u32]) -> Result<Regs> {
        let scalar = self.ty(it.ty)?.scalar()?;
        let given = self.decorations.word(it.result, None, Decoration::SpecId);
        let Some(&place) = given.and_then(|id| self.settings.constants.get(&id)) else {
            let value = words.iter().take(2).rev().fold(0, |value, &word| value << 32 | u64::from(word));
            return Ok([self.code.constant(value & ones(scalar.bits))][..].into());
        };
        let mut bytes = [0; 8];
        self.device.read(place, &mut bytes[..scalar.bytes().into()])?;
        let value = u64::from_le_bytes(bytes);
        let reg = self.code.specialised(if scalar.kind == ScalarKind::Bool { value.min(1) } else { value });
        self.code.program.specialised.push((reg, place, scalar.bits));
        Ok([reg][..].into())
    }

    /// Gives an instruction its result. The answer says that the instruction was recognised.
    fn define(&mut self, it: Instruction<'_>, regs: impl AsRef<[Reg]>) -> Result<bool> {
        self.define_with(it, regs.as_ref(), Hints::default())
    }

    fn define_with(&mut self, it: Instruction<'_>, regs: &[Reg], hints: Hints) -> Result<bool> {
        let ty = self.ty(it.ty)?;
        if self.size_of(&ty)? != regs.len() {
            return Err(Fault::malformed("the operands do not fit the result's type"));
        }
        self.values.insert(it.result, Value { ty, regs: regs.into(), hints });
        Ok(true)
    }

    fn find(&self, id: Id) -> Result<&Value> {
        self.values.get(id).ok_or_else(|| self.module.not_a(id, "a value here"))
    }

    fn value(&mut self, id: Id) -> Result<Value> {
        let value = self.find(id)?.clone();
        self.code.charge(value.regs.len() as u64 / 8).map(|()| value)
    }

    fn operand(&mut self, it: Instruction<'_>, operand: usize) -> Result<Value> {
        self.value(it.id(operand)?)
    }

    fn scalar_operand(&self, it: Instruction<'_>, operand: usize) -> Result<Reg> {
        self.find(it.id(operand)?)?.only()
    }

    /// An integer operand, with its width.
    fn index(&self, id: Id) -> Result<(Reg, u8)> {
        let value = self.find(id)?;
        Ok((value.only()?, value.ty.bits()?))
    }

    fn constant(&self, id: Id) -> Result<u64> {
        self.code.known(self.find(id)?.only()?).ok_or_else(|| self.module.not_a(id, "a constant"))
    }

    fn constants(&self, id: Id) -> Result<Vec<u64>> {
        let known = |&reg: &Reg| self.code.known(reg).ok_or_else(|| self.module.not_a(id, "a constant"));
        self.find(id)?.regs.iter().map(known).collect()
    }

    /// Computes each scalar of the result from those of the first `N` operands. A scalar operand serves for all.
    fn each<const N: usize>(
        &mut self,
        it: Instruction<'_>,
        mut compute: impl FnMut(&mut Code, [Reg; N]) -> Reg,
    ) -> Result<bool> {
        let count = self.size_of(&*self.ty(it.ty)?)?;
        let operands = (0..N).map(|operand| self.operand(it, operand)).collect::<Result<Vec<_>>>()?;
        if operands.iter().any(|operand| ![1, count].contains(&operand.regs.len())) {
            return Err(Fault::malformed("the operands do not fit the result's type"));
        }
        let args = |at: usize| std::array::from_fn(|index| operands[index].regs[at % operands[index].regs.len()]);
        let regs: Regs = (0..count).map(|at| compute(&mut self.code, args(at))).collect();
        self.define(it, regs)
    }

    /// The width of an operand's scalars.
    fn operand_bits(&self, it: Instruction<'_>, operand: usize) -> Result<u8> {
        self.find(it.id(operand)?)?.ty.bits()
    }

    /// Gives an instruction a result that stands for any value.
    fn define_unknown(&mut self, it: Instruction<'_>) -> Result<bool> {
        let count = self.size_of(&*self.ty(it.ty)?)?;
        let regs: Regs = (0..count).map(|_| self.code.make(|to| program::Op::Unknown { to })).collect();
        self.define(it, regs)
    }
}
