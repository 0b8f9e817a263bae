//! The guest's shaders: analysed once for each code and stage, and translated once for each key.

use std::path::PathBuf;

use ash::vk;
use rustc_hash::FxHashMap;
use setebos_abi::GuestAddr;
use setebos_gpu::Error;
use setebos_shader::layout::PushedBuffers;
use setebos_shader::{Evaluation, Key, Module, Program, Source, Stage, VertexStage, WavePath};
use smallvec::SmallVec;
use zerocopy::IntoBytes;

use crate::Result;
use crate::device::Owned;
use crate::recorder::Recorder;
use crate::resources::Resources;

/// Names an analysed shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ShaderId(usize);

/// Names a translation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct VariantId(usize);

/// Each stretch of a shader's code, and its distance from the entry.
type Code = Vec<(u64, Vec<u8>)>;

/// A shader as it was found at an address.
struct Placement {
    shader: ShaderId,
    code: Code,
    /// The user data that call targets came from, by index.
    calls: Vec<(usize, u32)>,
    /// When the code was last compared with memory.
    epoch: u64,
}

struct Shader {
    program: Program,
    needs_group: bool,
    variants: FxHashMap<Key, Result<VariantId, setebos_shader::Error>>,
}

impl Shader {
    fn new(program: Program) -> Self {
        Self { needs_group: program.needs_group(), program, variants: FxHashMap::default() }
    }
}

struct Variant {
    module: Module,
    compute_pipeline: Option<Owned<vk::Pipeline>>,
}

/// What one stage of a draw or dispatch runs, and the address of its table.
#[derive(Clone, Copy)]
pub(crate) struct BoundStage {
    pub variant: VariantId,
    pub table: u64,
}

#[derive(Default)]
pub(crate) struct Programs {
    placements: FxHashMap<(GuestAddr, Stage), SmallVec<[Placement; 1]>>,
    by_code: FxHashMap<(Code, Stage), ShaderId>,
    replays: FxHashMap<(VertexStage, u64, u32), ShaderId>,
    shaders: Vec<Shader>,
    variants: Vec<Variant>,
    evaluation: Evaluation,
    buffer: Vec<u8>,
    /// Counts the times that code may have changed.
    pub epoch: u64,
    pub dump_folder: Option<PathBuf>,
}

impl Programs {
    /// The shader whose code is at `entry` now.
    pub fn find(
        &mut self,
        resources: &mut Resources,
        entry: GuestAddr,
        stage: Stage,
        user_data: &[u32],
    ) -> Result<ShaderId> {
        let key = (entry, stage);
        if let Some(placements) = self.placements.get_mut(&key)
            && let Some(index) =
                placements.iter().position(|it| it.calls.iter().all(|&(at, value)| user_data[at] == value))
        {
            let placement = &mut placements[index];
            let mut unchanged = |(distance, bytes): &(u64, Vec<u8>)| {
                self.buffer.resize(bytes.len(), 0);
                resources.read(entry + *distance, &mut self.buffer).is_ok() && self.buffer == *bytes
            };
            if placement.epoch == self.epoch || placement.code.iter().all(&mut unchanged) {
                placement.epoch = self.epoch;
                return Ok(placement.shader);
            }
            placements.swap_remove(index);
        }
        let placement = self.analyse(resources, entry, &key.1, user_data)?;
        let shader = placement.shader;
        self.placements.entry(key).or_default().push(placement);
        Ok(shader)
    }

    #[cold]
    fn analyse(
        &mut self,
        resources: &mut Resources,
        entry: GuestAddr,
        stage: &Stage,
        user_data: &[u32],
    ) -> Result<Placement> {
        let program = Program::new(Source { memory: resources, entry, user_data }, stage)
            .map_err(|it| Error::Shader(entry, it))?;
        let mut code = Code::new();
        for range in program.code() {
            let mut bytes = vec![0; (range.end - range.start) as usize];
            resources.read(range.start, &mut bytes)?;
            code.push((range.start - entry, bytes));
        }
        let calls = user_data
            .iter()
            .copied()
            .enumerate()
            .take(32)
            .filter(|(at, _)| program.call_user_data() >> at & 1 != 0)
            .collect();
        let shader = *self.by_code.entry((code.clone(), stage.clone())).or_insert_with(|| {
            self.shaders.push(Shader::new(program));
            ShaderId(self.shaders.len() - 1)
        });
        Ok(Placement { shader, code, calls, epoch: self.epoch })
    }

    /// The shader that draws the exports of a primitive shader that ran whole.
    pub fn replay(&mut self, stage: VertexStage, exports: u64, corners: u32) -> ShaderId {
        *self.replays.entry((stage, exports, corners)).or_insert_with_key(|(stage, ..)| {
            let program = Program::replay(stage.clone(), exports, corners);
            self.shaders.push(Shader::new(program));
            ShaderId(self.shaders.len() - 1)
        })
    }

    /// Whether a shader turns out not to work as a slice.
    pub fn needs_group(&self, shader: ShaderId) -> bool {
        self.shaders[shader.0].needs_group
    }

    /// Whether which shader an address holds also depends on user data.
    pub fn makes_calls(&self, shader: ShaderId) -> bool {
        self.shaders[shader.0].program.call_user_data() != 0
    }

    /// Binds a shader's resources, and finds the translation for them.
    #[inline]
    pub fn bind(
        &mut self,
        resources: &mut Resources,
        id: ShaderId,
        entry: GuestAddr,
        user_data: &[u32],
    ) -> Result<BoundStage> {
        let shader = &self.shaders[id.0];
        shader.program.plan().evaluate(user_data, entry, resources, &mut self.evaluation);
        let variant = match shader.variants.get(self.evaluation.key()) {
            Some(known) => known.clone(),
            None => self.translate(resources, id, entry),
        };
        let variant = variant.map_err(|error| Error::Shader(entry, error))?;
        resources.bind_tables(&self.variants[variant.0].module)?;
        let table = self.evaluation.table().as_bytes();
        // Shaders may read a little past the end.
        let (slice, room) = resources.recorder.allocate(table.len() as u64 + 16, 0)?;
        room[..table.len()].copy_from_slice(table);
        Ok(BoundStage { variant, table: slice.address.0 })
    }

    #[cold]
    fn translate(
        &mut self,
        resources: &mut Resources,
        id: ShaderId,
        entry: GuestAddr,
    ) -> Result<VariantId, setebos_shader::Error> {
        let (shader, key, recorder) = (&mut self.shaders[id.0], self.evaluation.key(), &mut resources.recorder);
        let variant = shader.program.translate(key, &recorder.device.capabilities.shader).map(|module| {
            recorder.stats.shaders += 1;
            if let WavePath::General(reason) = module.path {
                tracing::debug!("the shader at {entry} takes the general path: {reason}");
                recorder.stats.general_shaders += 1;
            }
            module.warnings.iter().for_each(|warning| recorder.stats.warn(warning));
            if let Some(path) =
                self.dump_folder.as_ref().map(|it| it.join(format!("{}-{entry}.spv", self.variants.len())))
                && let Err(error) = std::fs::write(&path, module.words.as_bytes())
            {
                tracing::warn!("cannot write {}: {error}", path.display());
            }
            self.variants.push(Variant { module, compute_pipeline: None });
            VariantId(self.variants.len() - 1)
        });
        shader.variants.insert(key.clone(), variant.clone());
        variant
    }

    pub fn compute_pipeline(&mut self, recorder: &mut Recorder, id: VariantId) -> Result<vk::Pipeline> {
        let Variant { module, compute_pipeline } = &mut self.variants[id.0];
        if let Some(pipeline) = compute_pipeline {
            return Ok(**pipeline);
        }
        recorder.stats.pipelines += 1;
        let made = recorder.device.new_compute_pipeline(*recorder.heap.layout, &module.words, module.subgroup_size)?;
        Ok(**compute_pipeline.insert(made))
    }

    /// What a dispatch of the shader that was bound last pushes.
    pub fn pushed_buffers(&self) -> PushedBuffers {
        self.evaluation.pushed_buffers()
    }

    pub fn module(&self, id: VariantId) -> &Module {
        &self.variants[id.0].module
    }

    /// Forgets where shaders were. Their translations stay, for equal code anywhere.
    pub fn forget_places(&mut self) {
        self.placements.clear();
        self.epoch += 1;
    }
}
