//! Finds the shader at an address, and the translation for a draw's resources, without a lock.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use setebos_abi::GuestAddr;
use setebos_gpu::Error;
use setebos_shader::layout::{PUSHED_BUFFERS, PushedBuffers};
use setebos_shader::{Evaluation, Key, Module, Source, Stage, VertexStage, WavePath};
use smallvec::SmallVec;
use zerocopy::IntoBytes;

use crate::compiler::{Background, Bindable, Compiler, Effort, Shader, Variant};
use crate::recorder::Recorder;
use crate::resources::Resources;
use crate::{Options, Result};

/// Names an analysed shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ShaderId(usize);

/// Names a translation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct VariantId(usize);

/// A shader as it was found at an address.
struct Placement {
    stage: Stage,
    shader: ShaderId,
    /// When the code was last compared with memory.
    epoch: u64,
}

struct UsedShader {
    shared: Arc<Shader>,
    variants: FxHashMap<Key, Result<VariantId, setebos_shader::Error>>,
}

struct UsedVariant {
    shared: Arc<Variant>,
    /// The compiler keeps it alive.
    compute_pipeline: Option<Bindable>,
}

/// What one stage of a draw or dispatch runs, and the address of its table.
#[derive(Clone, Copy)]
pub(crate) struct BoundStage {
    pub variant: VariantId,
    pub table: u64,
    /// What a draw pushes of that.
    pub buffers: [[u32; 3]; PUSHED_BUFFERS / 2],
}

pub(crate) struct Programs {
    pub background: Background,
    compiler: Arc<Compiler>,
    placements: FxHashMap<GuestAddr, SmallVec<[Placement; 1]>>,
    replays: FxHashMap<(VertexStage, u64, u32), ShaderId>,
    /// By the address of the shared shader.
    names: FxHashMap<usize, ShaderId>,
    shaders: Vec<UsedShader>,
    variants: Vec<UsedVariant>,
    evaluation: Evaluation,
    /// Counts the times that code may have changed.
    pub epoch: u64,
    dump_folder: Option<PathBuf>,
}

impl Programs {
    pub fn new(compiler: &Arc<Compiler>, options: &Options) -> Self {
        let (placements, replays, names, shaders, variants, evaluation) = Default::default();
        let (background, compiler) = (Background::start(compiler, options), Arc::clone(compiler));
        let dump_folder = options.dump_shaders.clone();
        Self { background, compiler, placements, replays, names, shaders, variants, evaluation, epoch: 0, dump_folder }
    }

    /// The shader whose code is at `entry` now.
    pub fn find(
        &mut self,
        resources: &mut Resources,
        entry: GuestAddr,
        stage: Stage,
        user_data: &[u32],
    ) -> Result<ShaderId> {
        let stage = stage.without_idle_scratch();
        let fits = |it: &Placement| it.stage == stage && self.shaders[it.shader.0].shared.calls_agree(user_data);
        if let Some(placements) = self.placements.get_mut(&entry)
            && let Some(index) = placements.iter().position(fits)
        {
            let placement = &mut placements[index];
            if placement.epoch == self.epoch || self.shaders[placement.shader.0].shared.is_at(resources, entry) {
                placement.epoch = self.epoch;
                return Ok(placement.shader);
            }
            placements.swap_remove(index);
        }
        self.place(resources, entry, stage, user_data)
    }

    #[cold]
    fn place(
        &mut self,
        resources: &mut Resources,
        entry: GuestAddr,
        stage: Stage,
        user_data: &[u32],
    ) -> Result<ShaderId> {
        let mut effort = resources.recorder.stats.effort;
        let found = self.compiler.shader(&mut effort, Source { memory: resources, entry, user_data }, &stage);
        resources.recorder.stats.effort = effort;
        let shader = self.name(entry, found.map_err(|error| Error::Shader(entry, error))?);
        self.placements.entry(entry).or_default().push(Placement { stage, shader, epoch: self.epoch });
        Ok(shader)
    }

    fn name(&mut self, entry: GuestAddr, shared: Arc<Shader>) -> ShaderId {
        self.background.note_shader(entry, &shared);
        *self.names.entry(Arc::as_ptr(&shared).addr()).or_insert_with(|| {
            self.shaders.push(UsedShader { shared, variants: FxHashMap::default() });
            ShaderId(self.shaders.len() - 1)
        })
    }

    /// The shader that draws the exports of a primitive shader that ran whole.
    pub fn replay(&mut self, recorder: &mut Recorder, stage: VertexStage, exports: u64, corners: u32) -> ShaderId {
        let key = (stage, exports, corners);
        self.replays.get(&key).copied().unwrap_or_else(|| {
            let shared = self.compiler.replay(&mut recorder.stats.effort, &key.0, exports, corners);
            let shader = self.name(GuestAddr::NULL, shared);
            *self.replays.entry(key).or_insert(shader)
        })
    }

    #[inline]
    pub fn shader(&self, id: ShaderId) -> &Shader {
        &self.shaders[id.0].shared
    }

    /// Whether which shader an address holds also depends on user data.
    #[inline]
    pub fn makes_calls(&self, id: ShaderId) -> bool {
        self.shader(id).program.call_user_data() != 0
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
        shader.shared.program.plan().evaluate(user_data, entry, resources, &mut self.evaluation);
        let variant = match shader.variants.get(self.evaluation.key()) {
            Some(&Ok(known)) => known,
            Some(Err(error)) => return Err(Error::Shader(entry, error.clone())),
            None => self.translate(resources, id, entry).map_err(|error| Error::Shader(entry, error))?,
        };
        resources.bind_tables(self.module(variant))?;
        let table = self.evaluation.table().as_bytes();
        // Shaders may read a little past the end.
        let (slice, room) = resources.recorder.allocate(table.len() as u64 + 16, 0)?;
        room[..table.len()].copy_from_slice(table);
        Ok(BoundStage { variant, table: slice.address.0, buffers: self.evaluation.pushed_buffers() })
    }

    #[cold]
    fn translate(
        &mut self,
        resources: &mut Resources,
        id: ShaderId,
        entry: GuestAddr,
    ) -> Result<VariantId, setebos_shader::Error> {
        let (shader, key) = (&mut self.shaders[id.0], self.evaluation.key());
        self.background.note_key(&shader.shared, key);
        let variant = self.compiler.variant(&mut resources.recorder.stats.effort, &shader.shared, key).map(|shared| {
            let (module, stats) = (&shared.module, &mut resources.recorder.stats);
            stats.shaders += 1;
            if let WavePath::General(reason) = module.path {
                tracing::debug!("the shader at {entry} takes the general path: {reason}");
                stats.general_shaders += 1;
            }
            module.warnings.iter().for_each(|warning| stats.warn(warning));
            if module.reads_pages || module.looks_up_descriptors {
                resources.expect_misses();
            }
            if let Some(path) =
                self.dump_folder.as_ref().map(|it| it.join(format!("{}-{entry}.spv", self.variants.len())))
                && let Err(error) = std::fs::write(&path, module.words.as_bytes())
            {
                tracing::warn!("cannot write {}: {error}", path.display());
            }
            self.variants.push(UsedVariant { shared, compute_pipeline: None });
            VariantId(self.variants.len() - 1)
        });
        shader.variants.insert(key.clone(), variant.clone());
        variant
    }

    pub fn compute_pipeline(&mut self, recorder: &mut Recorder, id: VariantId) -> Result<Bindable> {
        let UsedVariant { shared, compute_pipeline } = &mut self.variants[id.0];
        if let Some(pipeline) = compute_pipeline {
            pipeline.settle();
            return Ok(pipeline.clone());
        }
        recorder.stats.pipelines += 1;
        let pipeline = if self.compiler.has_compute(shared) {
            Bindable::Ready(**self.compiler.compute_pipeline(&mut recorder.stats.effort, shared)?)
        } else {
            recorder.stats.effort.compiles += 1;
            let variant = Arc::clone(shared);
            let make = move |compiler: &Compiler| compiler.compute_pipeline(&mut Effort::default(), &variant);
            Bindable::Ordered(self.background.order(recorder, make))
        };
        Ok(compute_pipeline.insert(pipeline).clone())
    }

    /// What a dispatch of the shader that was bound last pushes.
    pub fn pushed_buffers(&self) -> PushedBuffers {
        self.evaluation.pushed_buffers()
    }

    pub fn variant(&self, id: VariantId) -> Arc<Variant> {
        Arc::clone(&self.variants[id.0].shared)
    }

    #[inline]
    pub fn module(&self, id: VariantId) -> &Module {
        &self.variants[id.0].shared.module
    }

    /// Forgets where shaders were. Their translations stay, for equal code anywhere.
    pub fn forget_places(&mut self) {
        self.placements.clear();
        self.epoch += 1;
    }
}
