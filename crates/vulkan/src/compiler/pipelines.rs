//! Has the driver compile pipelines, whole or as libraries. Equal SPIR-V is compiled once, wherever it came from.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Subset};
use setebos_gpu::state::Fill;
use setebos_shader::{Corners, Module};

use super::pool::STACK_BYTES;
use super::shaders::{Digest, Variant, digest};
use super::{Compiler, Coverage, Effort, Fixed, Front, Output, PromisedPipeline};
use crate::Result;
use crate::device::Owned;
use crate::draw::{DYNAMIC_STATES, list_of};
use crate::helpers::fixup::{self, Fixup};
use crate::helpers::patches;
use crate::recorder::color_slots;

pub(crate) type Pipeline = Arc<Owned<vk::Pipeline>>;

const SUBSETS: [Subset; 4] = [
    Subset::PRE_RASTERIZATION_SHADERS,
    Subset::FRAGMENT_SHADER,
    Subset::VERTEX_INPUT_INTERFACE,
    Subset::FRAGMENT_OUTPUT_INTERFACE,
];

/// All that a graphics pipeline is made from.
#[derive(Clone)]
pub(crate) struct Graphics {
    pub vertex: Arc<Variant>,
    pub pixel: Option<Arc<Variant>>,
    pub fixed: Fixed,
}

/// The same, or as much of it as one library needs.
#[derive(Clone, Copy, Default)]
pub(super) struct Ingredients<'a> {
    pub vertex: Option<&'a Variant>,
    pub pixel: Option<&'a Variant>,
    pub fixed: Fixed,
}

/// Names a pipeline or a library.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Part {
    Compute(Digest),
    Whole([Option<Digest>; 2], Fixed),
    Input(vk::PrimitiveTopology),
    Front(Option<Digest>, Option<Corners>, Front),
    Pixel(Option<Digest>, Coverage),
    Output(Output, Coverage),
}

impl Graphics {
    fn ingredients(&self) -> Ingredients<'_> {
        Ingredients { vertex: Some(&self.vertex), pixel: self.pixel.as_deref(), fixed: self.fixed }
    }
}

impl Ingredients<'_> {
    fn corners(&self) -> Option<Corners> {
        self.pixel?.module.interface.corners
    }

    /// Any topology of the right class. The real one is dynamic.
    fn topology(&self) -> vk::PrimitiveTopology {
        let patches = self.vertex.is_some_and(|it| it.module.interface.tessellator.is_some());
        if patches { vk::PrimitiveTopology::PATCH_LIST } else { list_of(self.fixed.front.primitives) }
    }

    /// One library, or else the whole pipeline.
    fn part(&self, subset: Option<Subset>) -> Part {
        let (digests, fixed) = ([self.vertex, self.pixel].map(|it| it.map(|it| it.digest)), self.fixed);
        match subset {
            None => Part::Whole(digests, fixed),
            Some(Subset::VERTEX_INPUT_INTERFACE) => Part::Input(self.topology()),
            Some(Subset::PRE_RASTERIZATION_SHADERS) => Part::Front(digests[0], self.corners(), fixed.front),
            Some(Subset::FRAGMENT_SHADER) => Part::Pixel(digests[1], fixed.coverage),
            Some(_) => Part::Output(fixed.output, fixed.coverage),
        }
    }
}

impl Compiler {
    fn compile(
        &self,
        effort: &mut Effort,
        part: Part,
        make: impl FnOnce() -> Result<Owned<vk::Pipeline>>,
    ) -> Result<Pipeline> {
        self.pipelines.get(part, [&mut effort.cache_hits, &mut effort.compiles], || {
            let _span = tracing::trace_span!(target: "profile", "compile").entered();
            let made = make().map(Arc::new);
            self.compiled.fetch_add(1, Ordering::Relaxed);
            made
        })
    }

    pub(super) fn compute(&self, effort: &mut Effort, digest: Digest, module: &Module) -> Result<Pipeline> {
        let make = || self.device.new_compute_pipeline(**self.layout, &module.words, module.subgroup_size);
        self.compile(effort, Part::Compute(digest), make)
    }

    /// Whether a compute shader has been compiled.
    pub fn has_compute(&self, variant: &Variant) -> bool {
        self.has(Part::Compute(variant.digest))
    }

    fn has(&self, part: Part) -> bool {
        self.pipelines.promise(part).get().is_some()
    }

    /// The pipeline of one of the guest's compute shaders.
    pub fn compute_pipeline(&self, effort: &mut Effort, variant: &Variant) -> Result<Pipeline> {
        self.journal.lock().note_compute(variant);
        self.compute(effort, variant.digest, &variant.module)
    }

    /// The pipeline of a compute shader of our own.
    pub fn helper_pipeline(&self, effort: &mut Effort, words: Vec<u32>) -> Result<Pipeline> {
        self.journal.lock().note_helper(&words);
        let module = Module { words, ..Module::default() };
        self.compute(effort, digest(&module), &module)
    }

    /// One library, or else the whole pipeline.
    pub(super) fn part(&self, effort: &mut Effort, from: &Ingredients<'_>, subset: Option<Subset>) -> Result<Pipeline> {
        self.compile(effort, from.part(subset), || self.create(from, subset))
    }

    /// The pipeline that the driver has optimised as a whole.
    pub(super) fn optimized(&self, effort: &mut Effort, graphics: &Graphics) -> Result<Pipeline> {
        self.part(effort, &graphics.ingredients(), None)
    }

    /// Where the optimised pipeline will appear, if it is not there and another can be linked meanwhile.
    pub fn better(&self, graphics: &Graphics) -> Option<PromisedPipeline> {
        let can_link = self.device.capabilities.links_pipelines && !graphics.fixed.front.discard;
        Some(self.pipelines.promise(graphics.ingredients().part(None))).filter(|it| can_link && it.get().is_none())
    }

    /// How many compiles [`Self::graphics_pipeline`] would make or wait for.
    pub fn missing(&self, graphics: &Graphics, links: bool) -> u64 {
        let subsets = if links { &SUBSETS.map(Some)[..] } else { &[None] };
        subsets.iter().filter(|&&subset| !self.has(graphics.ingredients().part(subset))).count() as u64
    }

    /// A pipeline that is linked from libraries, or else the optimised one.
    pub fn graphics_pipeline(&self, effort: &mut Effort, graphics: &Graphics, links: bool) -> Result<Pipeline> {
        if !links {
            return self.optimized(effort, graphics);
        }
        let from = &graphics.ingredients();
        let is_missing = |&subset: &Subset| !self.has(from.part(Some(subset)));
        let libraries = std::thread::scope(|scope| {
            // If no thread can be had, this one compiles both stages.
            if SUBSETS[..2].iter().all(is_missing) {
                let pixel = || self.part(&mut Effort::default(), from, Some(Subset::FRAGMENT_SHADER));
                drop(std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, pixel));
            }
            SUBSETS.iter().map(|&subset| Ok(**self.part(effort, from, Some(subset))?)).collect::<Result<Vec<_>>>()
        })?;
        let _span = tracing::trace_span!(target: "profile", "link").entered();
        effort.links += 1;
        let mut libraries = vk::PipelineLibraryCreateInfoKHR::default().libraries(&libraries);
        let info = vk::GraphicsPipelineCreateInfo::default().layout(**self.layout).push_next(&mut libraries);
        self.device.link_pipeline(info).map(Arc::new)
    }

    /// The stages before the rasteriser.
    fn front_stages(&self, from: &Ingredients<'_>, vertex: &Module) -> Vec<(vk::ShaderStageFlags, Vec<u32>)> {
        use vk::ShaderStageFlags as Stage;
        let (front, corners, mut words) = (from.fixed.front, from.corners(), vertex.words.clone());
        let geometry = (front.fixup != Fixup::default() || corners.is_some()).then(|| {
            fixup::redirect_built_ins(&mut words, &vertex.interface);
            let sized = self.device.capabilities.features.shader_tessellation_and_geometry_point_size == vk::TRUE;
            let points = sized && front.primitives.min(front.polygon_fill) == Fill::Points;
            (Stage::GEOMETRY, fixup::shader(front.fixup, front.primitives, &vertex.interface, points, corners))
        });
        let first = match vertex.interface.tessellator {
            None => vec![(Stage::VERTEX, words)],
            Some(tessellator) => vec![
                (Stage::VERTEX, patches::vertex_shader()),
                (Stage::TESSELLATION_CONTROL, patches::control_shader(tessellator)),
                (Stage::TESSELLATION_EVALUATION, words),
            ],
        };
        first.into_iter().chain(geometry).collect()
    }

    fn create(&self, from: &Ingredients<'_>, subset: Option<Subset>) -> Result<Owned<vk::Pipeline>> {
        let [has_front, has_pixel, has_input, has_output] = SUBSETS.map(|part| subset.is_none_or(|it| it == part));
        let Fixed { front, coverage, output } = from.fixed;
        let vertex = from.vertex.filter(|_| has_front).into_iter().flat_map(|it| self.front_stages(from, &it.module));
        let pixel =
            from.pixel.filter(|_| has_pixel).map(|it| (vk::ShaderStageFlags::FRAGMENT, it.module.words.clone()));
        let modules = vertex.chain(pixel).map(|(stage, words)| Ok((stage, self.device.new_shader(&words)?)));
        let modules = modules.collect::<Result<Vec<_>>>()?;
        let stage = vk::PipelineShaderStageCreateInfo::default().name(c"main");
        let stages: Vec<_> = modules.iter().map(|(flags, module)| stage.stage(*flags).module(**module)).collect();

        let mut symmetric = vk::PipelineViewportDepthClipControlCreateInfoEXT::default().negative_one_to_one(true);
        let mut viewports = vk::PipelineViewportStateCreateInfo::default();
        if front.symmetric_depth {
            viewports = viewports.push_next(&mut symmetric);
        }
        let mut clip =
            vk::PipelineRasterizationDepthClipStateCreateInfoEXT::default().depth_clip_enable(!front.clamps_depth);
        let mut provoking = vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT::default()
            .provoking_vertex_mode(vk::ProvokingVertexModeEXT::LAST_VERTEX);
        let (pattern, factor) = front.line_stipple.unwrap_or((u16::MAX, 1));
        let mut lines = vk::PipelineRasterizationLineStateCreateInfoKHR::default()
            .line_rasterization_mode(vk::LineRasterizationModeKHR::BRESENHAM)
            .stippled_line_enable(front.line_stipple.is_some())
            .line_stipple_pattern(pattern)
            .line_stipple_factor(factor);
        let mut raster = vk::PipelineRasterizationStateCreateInfo::default()
            .depth_clamp_enable(front.clamps_depth)
            .rasterizer_discard_enable(front.discard)
            .polygon_mode(match front.polygon_fill {
                Fill::Points => vk::PolygonMode::POINT,
                Fill::Lines => vk::PolygonMode::LINE,
                Fill::Solid => vk::PolygonMode::FILL,
            });
        if self.device.capabilities.extensions.depth_clip_enable {
            raster = raster.depth_clamp_enable(true).push_next(&mut clip);
        }
        if front.last_provokes {
            raster = raster.push_next(&mut provoking);
        }
        if front.thin_lines {
            raster = raster.push_next(&mut lines);
        }

        let sample_mask = [coverage.sample_mask];
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::from_raw(coverage.samples))
            .sample_shading_enable(coverage.shaded_samples > 1)
            .min_sample_shading(coverage.shaded_samples as f32 / coverage.samples as f32)
            .sample_mask(&sample_mask)
            .alpha_to_coverage_enable(coverage.alpha_to_coverage);
        let colors = output.colors.iter().take(color_slots(output.colors.iter().filter(|it| it.format != 0).count()));
        let (blends, formats): (Vec<_>, Vec<_>) =
            colors.map(|it| (it.state(), vk::Format::from_raw(it.format))).unzip();
        // Vulkan numbers its logic operations by the same truth table, read from the other end.
        let logic = vk::LogicOp::from_raw((output.logic.unwrap_or(0).reverse_bits() >> 4).into());
        let blending = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        let blending = blending.logic_op_enable(output.logic.is_some()).logic_op(logic);
        let mut rendering = vk::PipelineRenderingCreateInfo::default();

        let (no_attributes, dynamic_tests) = Default::default();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(from.topology());
        let patches = vk::PipelineTessellationStateCreateInfo::default().patch_control_points(1);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(DYNAMIC_STATES);
        let mut info = vk::GraphicsPipelineCreateInfo::default().dynamic_state(&dynamic).layout(**self.layout);
        if !stages.is_empty() {
            info = info.stages(&stages);
        }
        if has_input {
            info = info.vertex_input_state(&no_attributes).input_assembly_state(&assembly);
        }
        if has_front {
            info = info.tessellation_state(&patches).viewport_state(&viewports).rasterization_state(&raster);
        }
        if has_pixel {
            info = info.multisample_state(&multisample).depth_stencil_state(&dynamic_tests);
        }
        if has_output {
            info = info.multisample_state(&multisample).color_blend_state(&blending);
            rendering = (rendering.color_attachment_formats(&formats))
                .depth_attachment_format(vk::Format::from_raw(output.depth_format))
                .stencil_attachment_format(vk::Format::from_raw(output.stencil_format));
        }
        let mut library = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(subset.unwrap_or_default());
        if subset.is_some() {
            info = info.flags(vk::PipelineCreateFlags::LIBRARY_KHR).push_next(&mut library);
        }
        self.device.new_graphics_pipeline(info.push_next(&mut rendering))
    }
}
