//! Draws: from registers to a pipeline, dynamic state and a Vulkan draw.

mod arguments;
mod assembler;
mod censor;
mod dynamic;
mod geometry;
mod groups;
mod launcher;
mod pipeline;
mod targets;
mod topology;

use ash::vk;
use setebos_abi::GuestAddr;
use setebos_gpu::geometry::HullLauncher;
use setebos_gpu::registers::{self, Dirty, Registers};
use setebos_gpu::state::{self, Blending, ColorMode, DepthStencil, Raster, Stages, Targets, Viewport};
use setebos_gpu::{Draw, DrawArguments, field};
use setebos_shader::layout::{Launch, PushConstants};
use setebos_shader::{Role, Stage, VertexStage};
use smallvec::SmallVec;
use zerocopy::IntoBytes;

use self::assembler::Assembler;
use self::censor::Censor;
pub(crate) use self::dynamic::DYNAMIC_STATES;
use self::geometry::{Counts, Geometry};
use self::groups::{GroupDraw, PatchTable, max_factor};
use self::pipeline::{PipelineKey, Pipelines};
use self::targets::BoundTargets;
pub(crate) use self::topology::list_of;

use crate::compiler::Bindable;
use crate::helpers::patches;
use crate::programs::{BoundStage, Programs, ShaderId};
use crate::recorder::{Recorder, Workspace};
use crate::resources::Resources;
use crate::{Options, Result};

/// What the registers said at the last draw.
#[derive(Default)]
struct State {
    targets: Targets,
    blending: Blending,
    depth_stencil: DepthStencil,
    raster: Raster,
    viewports: SmallVec<[Viewport; 1]>,
}

/// The shaders of the last draw.
#[derive(Default)]
struct Shaders {
    /// The epoch of the programs in which they were found.
    epoch: u64,
    pixel: Option<(GuestAddr, ShaderId)>,
    vertex: Option<(GuestAddr, VertexStage, ShaderId)>,
}

/// Where the host's vertex stage gets its vertices.
enum Vertices<'a> {
    /// From the guest's draw.
    Drawn(&'a Draw),
    /// From the exports of a primitive shader that has run whole.
    Exported { launch: Launch, exports: u64, counts: Counts },
    /// From the tessellator, for patches whose hull shader has run.
    Patches(&'a HullLauncher, PatchTable),
}

pub(crate) struct Drawing {
    /// Registers that have changed since their state was read.
    unread: Dirty,
    /// State that has changed since it was recorded.
    unrecorded: Dirty,
    state: State,
    targets: BoundTargets,
    shaders: Shaders,
    pipelines: Pipelines,
    key: PipelineKey,
    /// That of `key`, unless it is to be looked for again.
    pipeline: Option<Bindable>,
    /// The pipeline, topology and primitive restart that the open pass has.
    recorded: Option<(PipelineKey, vk::PrimitiveTopology, bool)>,
    /// Whether the stream has asked for a barrier within the open pass.
    barrier: bool,
    /// Whether a draw in the open pass has stored to memory, or sampled a target.
    hazards: bool,
    assembler: Assembler,
    censor: Censor,
    /// Holds the launch of groups whose primitives the GPU has assembled.
    records: Workspace,
    /// Holds the exports of a primitive shader that has run whole.
    exports: Workspace,
    /// A diagnostic switch: with it off, every primitive shader runs whole.
    slicing: bool,
}

impl Drawing {
    pub fn new(resources: &Resources, options: &Options) -> Result<Self> {
        let (state, targets, shaders, pipelines, key, records, exports) = Default::default();
        Ok(Self {
            unread: Dirty::all(),
            unrecorded: Dirty::all(),
            state,
            targets,
            shaders,
            pipelines,
            key,
            pipeline: None,
            recorded: None,
            barrier: false,
            hazards: false,
            assembler: Assembler::new(resources, options)?,
            censor: Censor::default(),
            records,
            exports,
            slicing: !options.without.iter().any(|name| name == "slicing"),
        })
    }

    /// Whether the primitive shader is sliced down to one vertex.
    fn slices(&self, registers: &Registers) -> bool {
        self.slicing && Stages::read(registers).can_slice()
    }

    pub fn barrier(&mut self) {
        self.barrier = true;
    }

    /// Has the next draw look for its pipeline again, which may have been optimised meanwhile.
    pub fn end_frame(&mut self) {
        self.pipeline = None;
    }

    pub fn trim(&mut self, recorder: &mut Recorder) {
        self.assembler.trim(recorder);
        self.records.trim(recorder);
        self.exports.trim(recorder);
    }

    pub fn draw(
        &mut self,
        resources: &mut Resources,
        programs: &mut Programs,
        registers: &mut Registers,
        draw: &Draw,
    ) -> Result<()> {
        self.unread |= registers.take_dirty();
        let registers = &*registers;
        match draw.arguments {
            DrawArguments::Direct { count: 0, .. } => return Ok(()),
            DrawArguments::Streamed(streamed) => {
                resources.count_streamed(streamed, registers[registers::GE_INDX_OFFSET])?
            }
            _ => {}
        }
        self.read_state(resources, registers)?;
        match self.state.targets.mode {
            ColorMode::Normal => {}
            ColorMode::Resolve => return targets::resolve(resources, &self.state),
            ColorMode::CopyDepth(copy) => {
                return resources.copy_depth(&self.state.targets, copy, self.state.viewports[0].scissor);
            }
            // Binding a target carries out its fast clears, and our images hold nothing else compressed.
            ColorMode::Decompress => return self.targets.refresh(resources, &self.state).map(drop),
        }
        let plain = self.slices(registers) && !Stages::read(registers).tessellation;
        if !(plain && self.rasterize(resources, programs, registers, &Vertices::Drawn(draw))?) {
            GroupDraw { drawing: self, resources, programs, registers }.draw(draw)?;
        }
        resources.recorder.stats.draws += 1;
        Ok(())
    }

    /// Records a draw, unless its primitive shader turns out to need a whole group. Returns whether it did.
    fn rasterize(
        &mut self,
        resources: &mut Resources,
        programs: &mut Programs,
        registers: &Registers,
        vertices: &Vertices<'_>,
    ) -> Result<bool> {
        let counts = registers[registers::DB_COUNT_CONTROL];
        let counts_samples = field(counts, 8, 4) != 0 && counts & 1 == 0;
        if counts_samples {
            resources.recorder.reserve_query()?;
        }

        resources.begin(registers.address(registers::TA_BC_BASE_ADDR, registers::TA_BC_BASE_ADDR_HI));
        let (vertex, pixel, (mut geometry, launch), planes, feedback) = loop {
            if self.targets.refresh(resources, &self.state)? {
                self.unread |= Dirty::PROGRAMS;
                self.unrecorded = Dirty::all();
            }
            let Some((vertex, pixel)) = self.bind_shaders(resources, programs, registers, vertices)? else {
                return Ok(false);
            };
            let geometry = self.bind_vertices(resources, registers, vertices)?;
            let planes = match self.state.raster.clip_planes {
                0 => 0,
                _ => resources.recorder.stage(registers.slice(registers::PA_CL_UCP).as_bytes())?.address.0,
            };
            let feedback = resources.allow_feedback(self.targets.all());
            if resources.settled()? {
                break (vertex, pixel, geometry, planes, feedback);
            }
        };
        self.choose_pipeline(resources, programs, vertex, pixel)?;
        self.targets.claim(resources, &self.state)?;

        let stores = resources.has_stores();
        let is_parted = self.barrier && (feedback || stores || self.hazards);
        let mut goes_on = !is_parted && resources.recorder.is_drawing_to(&self.targets.attachments);
        if let Some((draws, indexed)) = geometry.unchecked() {
            goes_on = self.censor.check(resources, draws, indexed, goes_on)?;
        }
        let (globals, recorder) = (resources.globals().0, &mut resources.recorder);
        if !goes_on {
            recorder.pass(&self.targets.attachments);
            (self.unrecorded, self.recorded, self.barrier, self.hazards) = (Dirty::all(), None, false, false);
        }
        if stores {
            recorder.note_stores();
        }
        self.hazards |= feedback || stores;
        self.record_state(recorder, &geometry);
        recorder.count_samples(counts_samples);
        let pixel_table = pixel.map_or(0, |pixel| pixel.table);
        let constants = PushConstants {
            table: vertex.table,
            pixel_table,
            globals,
            lds: planes,
            launch,
            pixel_size: 1.0 / self.targets.attachments.scale.factor(),
            ..PushConstants::default()
        };
        recorder.push_draw(constants, [vertex.buffers, pixel.map(|pixel| pixel.buffers).unwrap_or_default()]);
        // SAFETY: a pass is open, with a pipeline that matches it and all that pipeline's state.
        unsafe { geometry.record(recorder) };
        resources.end().map(|()| true)
    }

    /// What to draw, and the address of what the vertex stage needs to know about it.
    #[inline]
    fn bind_vertices(
        &mut self,
        resources: &mut Resources,
        registers: &Registers,
        vertices: &Vertices<'_>,
    ) -> Result<(Geometry, u64)> {
        let raster = &self.state.raster;
        Ok(match *vertices {
            Vertices::Drawn(draw) => (Geometry::new(resources, registers, raster, draw, &mut self.assembler)?, 0),
            Vertices::Exported { launch, counts, .. } => {
                let geometry = Geometry::without_indices(topology::list(raster.topology), counts);
                (geometry, resources.recorder.stage(launch.as_bytes())?.address.0)
            }
            Vertices::Patches(hull, table) => {
                let (patches, room, counts) = match table {
                    PatchTable::Listed => {
                        let count = hull.patches.len() as u32;
                        (resources.recorder.stage(hull.patches.as_bytes())?, count, Counts::vertices(count))
                    }
                    PatchTable::Written { patches, room, arguments } => (patches, room, Counts::written(arguments)),
                };
                let factors = resources.readable(hull.factor_ring, (room * hull.factor_bytes).into())?.address.0;
                let parameters = patches::Parameters {
                    patches: patches.address.0,
                    factors,
                    max_factor: max_factor(registers),
                    padding: 0,
                };
                let address = resources.recorder.stage(parameters.as_bytes())?.address.0;
                (Geometry::without_indices(vk::PrimitiveTopology::PATCH_LIST, counts), address)
            }
        })
    }

    /// Reads the fixed-function state whose registers have changed.
    #[inline]
    fn read_state(&mut self, resources: &mut Resources, registers: &Registers) -> Result<()> {
        let (state, mut changed) = (&mut self.state, self.unread);
        if changed.difference(Dirty::PROGRAMS).is_empty() {
            return Ok(());
        }
        if changed.contains(Dirty::TARGETS) {
            let targets = Targets::read(registers)?;
            if targets == state.targets {
                changed.remove(Dirty::TARGETS);
            } else {
                state.targets = targets;
                self.targets.forget();
            }
        }
        if changed.contains(Dirty::BLEND) {
            let dual_source = state.blending.dual_source();
            state.blending = Blending::read(registers)?;
            changed
                .set(Dirty::PROGRAMS, changed.contains(Dirty::PROGRAMS) || dual_source != state.blending.dual_source());
        }
        if changed.contains(Dirty::DEPTH_STENCIL) {
            state.depth_stencil = DepthStencil::read(registers);
        }
        if changed.contains(Dirty::RASTER) {
            state.raster = Raster::read(registers)?;
            changed |= Dirty::PROGRAMS | Dirty::VIEWPORTS;
        }
        if changed.contains(Dirty::VIEWPORTS) {
            state.viewports = (0..Viewport::count(registers)).map(|index| Viewport::read(registers, index)).collect();
            if Viewport::has_clip_rule(registers) {
                resources.warn("clip rectangles were ignored");
            }
            self.targets.viewports_changed();
        }
        self.unrecorded |= changed;
        self.unread = changed & Dirty::PROGRAMS;
        Ok(())
    }

    /// Finds the shaders, the pixel shader first since it decides what the other must pass on, and binds them.
    #[inline]
    fn bind_shaders(
        &mut self,
        resources: &mut Resources,
        programs: &mut Programs,
        registers: &Registers,
        vertices: &Vertices<'_>,
    ) -> Result<Option<(BoundStage, Option<BoundStage>)>> {
        let vertex_data = &state::user_data(registers, Role::Primitive);
        let pixel_data = registers.slice(registers::SPI_SHADER_USER_DATA_PS);
        let (shaders, raster) = (&mut self.shaders, &self.state.raster);
        if shaders.epoch != programs.epoch {
            shaders.vertex = None;
        }
        if shaders.vertex.is_none()
            || self.unread.contains(Dirty::PROGRAMS)
            || shaders.pixel.is_some_and(|it| programs.makes_calls(it.1))
        {
            shaders.pixel = match state::pixel_stage(registers, raster, self.targets.attachments.color_count > 0) {
                Some((entry, mut stage)) => {
                    (stage.targets, stage.dual_source) =
                        (self.targets.exports(registers, raster.alpha_to_coverage), self.state.blending.dual_source());
                    Some((entry, programs.find(resources, entry, Stage::Pixel(stage), pixel_data)?))
                }
                None => None,
            };
        }
        let pixel =
            shaders.pixel.map(|(entry, shader)| programs.bind(resources, shader, entry, pixel_data)).transpose()?;

        let (entry, mut stage) = state::vertex_stage(registers, raster)?;
        stage.required_parameters = pixel.map_or(0, |pixel| {
            let interface = &programs.module(pixel.variant).interface;
            interface.corners.map_or(interface.inputs, |corners| interface.inputs & !corners.spare | corners.spread)
        });
        stage.remap_depth =
            raster.symmetric_depth && !resources.recorder.device.capabilities.extensions.depth_clip_control;
        match vertices {
            Vertices::Drawn(Draw { arguments: DrawArguments::Indirect(draws), .. }) => stage.indirect = draws.user_data,
            Vertices::Patches(..) => stage.tessellator = Some(state::tessellator(registers)?),
            _ => {}
        }
        let shader = match &shaders.vertex {
            _ if let Vertices::Exported { exports, .. } = *vertices => {
                shaders.vertex = None;
                programs.replay(&mut resources.recorder, stage, exports, raster.topology.fill().corners())
            }
            Some((known, was, shader)) if (*known, was) == (entry, &stage) && !programs.makes_calls(*shader) => *shader,
            _ => {
                // A shader declares all that it exports, so only what is read beyond that makes another.
                let plain = VertexStage { required_parameters: 0, ..stage.clone() };
                let mut shader = programs.find(resources, entry, Stage::Vertex(plain.clone()), vertex_data)?;
                let required_parameters = stage.required_parameters & !programs.shader(shader).program.parameters();
                if required_parameters != 0 {
                    let stage = Stage::Vertex(VertexStage { required_parameters, ..plain });
                    shader = programs.find(resources, entry, stage, vertex_data)?;
                }
                shaders.vertex = Some((entry, stage, shader));
                shader
            }
        };
        shaders.epoch = programs.epoch;
        self.unread.remove(Dirty::PROGRAMS);
        if programs.shader(shader).needs_group {
            return Ok(None);
        }
        Ok(Some((programs.bind(resources, shader, entry, vertex_data)?, pixel)))
    }

    #[inline]
    fn choose_pipeline(
        &mut self,
        resources: &mut Resources,
        programs: &mut Programs,
        vertex: BoundStage,
        pixel: Option<BoundStage>,
    ) -> Result<()> {
        let (recorder, mut fixed) = (&mut resources.recorder, self.key.2);
        if self.unrecorded.intersects(Dirty::TARGETS | Dirty::BLEND | Dirty::RASTER | Dirty::VIEWPORTS) {
            fixed = self.pipelines.name(pipeline::fixed(recorder, &self.state, &self.targets));
        }
        let key = (vertex.variant, pixel.map(|pixel| pixel.variant), fixed);
        if key != self.key || self.pipeline.is_none() {
            (self.key, self.pipeline) = (key, None);
            self.pipeline = Some(self.pipelines.find(recorder, programs, key)?);
        }
        Ok(())
    }
}
