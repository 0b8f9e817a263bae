//! Entry points and their execution modes.

use rspirv::spirv::{ExecutionMode, ExecutionModel, Op};

use super::Compiler;
use crate::error::Result;
use crate::module::{Id, Instruction};
use crate::{Entry, Error, Fault, Module, limits, program};

pub(super) struct EntryPoint {
    /// The instruction that declares it.
    pub index: usize,
    /// A graph has none.
    pub model: Option<ExecutionModel>,
    pub function: Id,
    name: String,
    /// The value of the `WorkgroupSize` constant, which outranks the modes.
    pub size: Option<Vec<u64>>,
}

impl EntryPoint {
    fn new(it: Instruction<'_>) -> Result<Self> {
        let model = (it.op == Op::EntryPoint).then(|| it.choice(0, ExecutionModel::from_u32)).transpose()?;
        let it = it.skip(model.is_some().into());
        Ok(Self { index: it.index, model, function: it.id(0)?, name: it.string(1), size: None })
    }

    pub fn find(module: &Module, wanted: &Entry) -> Result<Self, Error> {
        let all = module.instructions(0).filter(|it| matches!(it.op, Op::EntryPoint | Op::GraphEntryPointARM));
        let all = all.map(|it| Self::new(it).map_err(|fault| module.error(it.index, fault)));
        let mut all = all.collect::<Result<Vec<_>, _>>()?;
        let names: Vec<_> = all.iter().take(16).map(|it| format!("{:?} (id {})", it.name, it.function.0)).collect();
        all.retain(|entry| match wanted {
            Entry::Only => true,
            Entry::Name(name) => entry.name == *name,
            Entry::Id(id) => entry.function.0 == *id,
        });
        let problem = match all.pop() {
            _ if names.is_empty() => return Err(Fault::malformed("it has no entry point").into()),
            Some(entry) if entry.model == Some(ExecutionModel::Kernel) => {
                return Err(module.error(entry.index, Fault::Unsupported("OpenCL kernels".into())));
            }
            Some(entry) if all.is_empty() => return Ok(entry),
            Some(_) => "several entry points fit",
            None => "there is no such entry point",
        };
        Err(Fault::Input(format!("{problem}: choose among {}", names.join(", "))).into())
    }

    /// Whether the invocations of a workgroup write the same outputs.
    pub fn shares_outputs(&self) -> bool {
        use ExecutionModel::*;
        matches!(self.model, Some(TessellationControl | MeshEXT | MeshNV | TaskNV))
    }
}

impl Compiler<'_> {
    pub(super) fn apply_modes(&mut self) -> Result<()> {
        use ExecutionModel::*;
        let (mut size, function) = (None, self.entry.function);
        let modes = self.module.instructions(0).filter(|it| matches!(it.op, Op::ExecutionMode | Op::ExecutionModeId));
        for it in modes.filter(|it| it.operands[0] == function.0) {
            self.code.site = it.index;
            match ExecutionMode::from_u32(it.word(1)?) {
                Some(ExecutionMode::LocalSize) => size = Some(it.rest(2).iter().map(|&side| side.into()).collect()),
                Some(ExecutionMode::LocalSizeId) => {
                    size = Some(it.rest(2).iter().map(|&side| self.constant(Id(side))).collect::<Result<_>>()?);
                }
                Some(ExecutionMode::OutputVertices) if self.entry.model == Some(TessellationControl) => {
                    size = Some(vec![it.word(2)?.into(), 1, 1]);
                }
                Some(ExecutionMode::DenormFlushToZero) => _ = self.code.flushed.insert(it.word(2)? as u8),
                Some(ExecutionMode::RoundingModeRTZ) => {
                    self.truncated.insert(it.word(2)? as u8);
                    self.code.push(program::Op::Warn("arithmetic rounds to nearest even, and not toward zero"));
                }
                _ => {}
            }
        }
        if !matches!(self.entry.model, Some(GLCompute | TaskEXT | TaskNV)) && !self.entry.shares_outputs() {
            return Ok(());
        }
        self.code.site = self.entry.index;
        let size = self.entry.size.take().or(size).and_then(|size| <[u64; 3]>::try_from(size).ok());
        let size =
            size.filter(|size| !size.contains(&0)).ok_or_else(|| Fault::malformed("it has no workgroup size"))?;
        let count = size.into_iter().fold(1, u64::saturating_mul);
        Fault::check_limit(count, limits::WORKGROUP_SIZE, "invocations in a workgroup")?;
        self.code.program.workgroup = Some(size.map(|side| side as u32));
        Ok(())
    }
}
