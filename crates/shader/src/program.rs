//! A shader, analysed once and translated for each key.

use std::ops::Range;

use setebos_abi::GuestAddr;

use crate::ir::{Function, Op};
use crate::lower::{Target, lower};
use crate::plan::{self, Sites};
use crate::{Error, Features, Key, Memory, Module, Plan, Stage, frontend, passes, spirv};

/// Where a shader's code is.
pub struct Source<'a> {
    /// Holds the code. Only what control flow reaches is decoded, so no length is needed.
    pub memory: &'a mut dyn Memory,
    /// The first instruction.
    pub entry: GuestAddr,
    /// The user data, consulted only for the targets of calls and jumps, such as a fetch shader or a back half.
    pub user_data: &'a [u32],
}

/// An analysed shader. It holds no address, so equal code anywhere can share one.
///
/// It displays as its IR.
#[derive(Clone, Debug)]
pub struct Program {
    stage: Stage,
    function: Function,
    plan: Plan,
    sites: Sites,
    code: Vec<Range<GuestAddr>>,
    call_user_data: u64,
    instructions: usize,
}

impl Program {
    /// Decodes and analyses a shader.
    pub fn new(source: Source<'_>, stage: &Stage) -> Result<Self, Error> {
        if matches!(stage, Stage::Compute(compute) if !(1..=1024).contains(&compute.thread_count())) {
            return Err(Error::Unsupported("groups of 1 to 1,024 threads"));
        }
        let frontend::Lifted { function, code, call_user_data, instructions } = frontend::read(source, stage)?;
        let function = passes::optimize(function, matches!(stage, Stage::Vertex(_)));
        let (plan, sites) = plan::slice(&function);
        let stage = declaring_exports(stage.clone(), &function);
        Ok(Self { stage, function, plan, sites, code, call_user_data, instructions })
    }

    /// The vertex shader that draws what a whole primitive shader exported, as a list of primitives with so many
    /// corners. `exports` is that shader's [`Interface::exports`](crate::Interface::exports).
    pub fn replay(stage: crate::VertexStage, exports: u64, corners: u32) -> Self {
        let function = passes::optimize(frontend::launch::replay(exports, corners), true);
        let (plan, sites) = plan::slice(&function);
        let stage = declaring_exports(Stage::Vertex(stage), &function);
        Self { stage, function, plan, sites, code: Vec::new(), call_user_data: 0, instructions: 0 }
    }

    /// Analyses code that stands alone, at address 0.
    pub fn from_words(mut words: &[u32], stage: &Stage) -> Result<Self, Error> {
        Self::new(Source { memory: &mut words, entry: GuestAddr(0), user_data: &[] }, stage)
    }

    /// The memory that the code was read from. The program is stale once any of it changes.
    pub fn code(&self) -> &[Range<GuestAddr>] {
        &self.code
    }

    /// How many instructions it has, counting each call's copy of a function.
    pub fn instructions(&self) -> usize {
        self.instructions
    }

    /// One bit for each dword of user data that a call target came from. The program fits only draws that agree
    /// with its [`Source`] on those.
    pub fn call_user_data(&self) -> u64 {
        self.call_user_data
    }

    /// Whether a vertex reads other lanes, which only a whole group has. One that culls does so too, but through LDS,
    /// and its slice leaves the culling to the host.
    pub fn needs_group(&self) -> bool {
        use setebos_rdna2::micro::{Space, Wave};
        let ops = || self.function.live_values().into_iter().map(|value| self.function[value].op);
        matches!(self.stage, Stage::Vertex(_))
            && ops().any(|op| matches!(op, Op::Wave(Wave::ReadLane | Wave::Shuffle(_))))
            && !ops().any(|op| matches!(op, Op::Memory(access) if access.space == Space::Lds))
    }

    /// One bit for each location that a vertex shader's modules declare.
    pub fn parameters(&self) -> u32 {
        if let Stage::Vertex(stage) = &self.stage { stage.required_parameters } else { 0 }
    }

    /// What to evaluate for each draw.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The key that draws most likely have, for translating before the first.
    pub fn likely_key(&self) -> Key {
        self.plan.likely_key()
    }

    fn target<'a>(&'a self, key: &'a Key, features: &'a Features) -> Target<'a> {
        Target {
            stage: &self.stage,
            features,
            plan: &self.plan,
            key,
            is_flat: false,
            module: Default::default(),
            drains_barriers: false.into(),
        }
    }

    /// Makes the module for a key that came from this program.
    pub fn translate(&self, key: &Key, features: &Features) -> Result<Module, Error> {
        self.emit(self.target(key, features))
    }

    /// As [`translate`](Self::translate), for a machine whose device addresses are guest addresses. The module follows
    /// every pointer itself, starting from the [`FlatInputs`](crate::layout::FlatInputs) just before its table.
    pub fn translate_flat(&self, key: &Key, features: &Features) -> Result<Module, Error> {
        self.emit(Target { is_flat: true, ..self.target(key, features) })
    }

    fn emit(&self, target: Target<'_>) -> Result<Module, Error> {
        let words = spirv::emit(&lower(&self.function, &self.sites, &target)?, &target)?;
        Ok(Module { words, ..target.module.into_inner() })
    }

    /// The text of the IR that [`translate`](Self::translate) emits from.
    pub fn lowered_ir(&self, key: &Key, features: &Features) -> Result<String, Error> {
        Ok(lower(&self.function, &self.sites, &self.target(key, features))?.to_string())
    }
}

/// Has a vertex shader declare each parameter that it may export, so that one module serves many pixel shaders.
fn declaring_exports(mut stage: Stage, function: &Function) -> Stage {
    if let Stage::Vertex(vertex) = &mut stage {
        for value in function.live_values() {
            if let Op::Export(export) = function[value].op
                && export.enabled != 0
                && let Some(location @ 0..32) = export.target.checked_sub(32)
            {
                vertex.required_parameters |= 1 << location;
            }
        }
    }
    stage
}

impl std::fmt::Display for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.function.fmt(f)
    }
}
