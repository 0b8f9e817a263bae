//! Graphics pipelines, and the state that Vulkan bakes into them.

use ash::vk;
use rustc_hash::FxHashMap;
use setebos_gpu::state::{Blend, BlendFactor, BlendFormula, BlendOperation, Fill};
use setebos_shader::NumberType;

use super::State;
use super::targets::{BoundColor, BoundTargets};
use crate::Result;
use crate::device::{Device, Owned};
use crate::helpers::fixup::{self, Fixup};
use crate::helpers::patches;
use crate::programs::{Programs, VariantId};
use crate::recorder::Recorder;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct ColorKey {
    format: vk::Format,
    write_mask: u8,
    blend: Option<Blend>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct PipelineKey {
    /// The vertex and the pixel shader.
    pub shaders: (VariantId, Option<VariantId>),
    fixup: Fixup,
    primitives: Fill,
    polygon_fill: Fill,
    colors: smallvec::SmallVec<[ColorKey; 8]>,
    depth_format: vk::Format,
    stencil_format: vk::Format,
    logic: Option<u8>,
    samples: u32,
    sample_mask: u32,
    shaded_samples: u32,
    alpha_to_coverage: bool,
    discard: bool,
    depth_clip: bool,
    symmetric_depth: bool,
    last_provokes: bool,
    line_stipple: Option<(u16, u32)>,
}

impl PipelineKey {
    pub fn new(device: &Device, state: &State, targets: &BoundTargets, fixup: Fixup) -> Self {
        let (raster, attachments) = (&state.raster, &targets.attachments);
        let color = |slot: usize| {
            let (Some(bound), Some(target)) = (&targets.colors[slot], &state.targets.colors[slot]) else {
                return ColorKey::default();
            };
            let blend = state.blending.targets[slot].filter(|_| bound.can_blend && bound.number == NumberType::Float);
            let blend = blend.map(|blend| adapt(blend, bound, target.opaque));
            ColorKey { format: bound.attachment.format, write_mask: bound.write_mask, blend }
        };
        let format_if = |view: vk::ImageView| {
            targets.depth.as_ref().filter(|it| it.view == view).map(|it| it.format).unwrap_or_default()
        };
        let guest_samples = state.targets.samples.max(1);
        let covers = |sample: &u32| raster.sample_mask >> (sample % guest_samples) & 1 != 0;
        let colors: smallvec::SmallVec<_> = (0..8).filter(|&slot| targets.colors[slot].is_some()).map(color).collect();
        let drawn = raster.topology.fill().min(raster.polygon_fill);
        Self {
            shaders: Default::default(),
            fixup,
            primitives: raster.topology.fill(),
            polygon_fill: raster.polygon_fill,
            logic: state.blending.logic.filter(|_| colors.iter().all(|color: &ColorKey| color.blend.is_none())),
            colors,
            depth_format: format_if(attachments.depth),
            stencil_format: format_if(attachments.stencil),
            samples: targets.samples,
            sample_mask: (0..targets.samples).filter(covers).fold(0, |mask, sample| mask | 1 << sample),
            shaded_samples: (raster.shaded_samples * targets.samples / guest_samples).clamp(1, targets.samples),
            alpha_to_coverage: raster.alpha_to_coverage,
            discard: raster.discard,
            depth_clip: raster.depth_clip && !raster.window_space,
            symmetric_depth: raster.symmetric_depth && device.capabilities.extensions.depth_clip_control,
            last_provokes: raster.last_provokes,
            line_stipple: raster.line_stipple.filter(|_| drawn == Fill::Lines),
        }
    }
}

/// Rewrites a blend for an attachment whose alpha is missing, or is kept in its red.
fn adapt(mut blend: Blend, bound: &BoundColor, opaque: bool) -> Blend {
    use BlendFactor::*;
    let alpha_only = bound.components == 1 && bound.swizzle[0] == 3;
    let factor = |factor: BlendFactor| match factor {
        TargetAlpha if alpha_only => TargetColor,
        InverseTargetAlpha if alpha_only => InverseTargetColor,
        SourceAlphaSaturate if alpha_only => One,
        ConstantColor if alpha_only => ConstantAlpha,
        InverseConstantColor if alpha_only => InverseConstantAlpha,
        TargetAlpha if opaque => One,
        InverseTargetAlpha | SourceAlphaSaturate if opaque => Zero,
        other => other,
    };
    let color = if alpha_only { blend.alpha } else { blend.color };
    blend.color = BlendFormula { source: factor(color.source), target: factor(color.target), ..color };
    blend
}

fn formula(formula: BlendFormula) -> (vk::BlendFactor, vk::BlendFactor, vk::BlendOp) {
    use vk::BlendFactor as Vk;
    let factor = |factor: BlendFactor| match factor {
        BlendFactor::Zero => Vk::ZERO,
        BlendFactor::One => Vk::ONE,
        BlendFactor::SourceColor => Vk::SRC_COLOR,
        BlendFactor::InverseSourceColor => Vk::ONE_MINUS_SRC_COLOR,
        BlendFactor::SourceAlpha => Vk::SRC_ALPHA,
        BlendFactor::InverseSourceAlpha => Vk::ONE_MINUS_SRC_ALPHA,
        BlendFactor::TargetAlpha => Vk::DST_ALPHA,
        BlendFactor::InverseTargetAlpha => Vk::ONE_MINUS_DST_ALPHA,
        BlendFactor::TargetColor => Vk::DST_COLOR,
        BlendFactor::InverseTargetColor => Vk::ONE_MINUS_DST_COLOR,
        BlendFactor::SourceAlphaSaturate => Vk::SRC_ALPHA_SATURATE,
        BlendFactor::ConstantColor => Vk::CONSTANT_COLOR,
        BlendFactor::InverseConstantColor => Vk::ONE_MINUS_CONSTANT_COLOR,
        BlendFactor::SecondColor => Vk::SRC1_COLOR,
        BlendFactor::InverseSecondColor => Vk::ONE_MINUS_SRC1_COLOR,
        BlendFactor::SecondAlpha => Vk::SRC1_ALPHA,
        BlendFactor::InverseSecondAlpha => Vk::ONE_MINUS_SRC1_ALPHA,
        BlendFactor::ConstantAlpha => Vk::CONSTANT_ALPHA,
        BlendFactor::InverseConstantAlpha => Vk::ONE_MINUS_CONSTANT_ALPHA,
    };
    let operation = match formula.operation {
        BlendOperation::Add => vk::BlendOp::ADD,
        BlendOperation::Subtract => vk::BlendOp::SUBTRACT,
        BlendOperation::Min => vk::BlendOp::MIN,
        BlendOperation::Max => vk::BlendOp::MAX,
        BlendOperation::ReverseSubtract => vk::BlendOp::REVERSE_SUBTRACT,
    };
    (factor(formula.source), factor(formula.target), operation)
}

impl ColorKey {
    fn state(&self) -> vk::PipelineColorBlendAttachmentState {
        let mut state = vk::PipelineColorBlendAttachmentState::default().blend_enable(self.blend.is_some());
        if let Some(blend) = self.blend {
            (state.src_color_blend_factor, state.dst_color_blend_factor, state.color_blend_op) = formula(blend.color);
            (state.src_alpha_blend_factor, state.dst_alpha_blend_factor, state.alpha_blend_op) = formula(blend.alpha);
        }
        state.color_write_mask(vk::ColorComponentFlags::from_raw(self.write_mask.into()))
    }
}

#[derive(Default)]
pub(super) struct Pipelines(FxHashMap<PipelineKey, Owned<vk::Pipeline>>);

impl Pipelines {
    /// The pipeline for a key. `topology` is any that makes the key's kind of primitive.
    pub fn find(
        &mut self,
        recorder: &mut Recorder,
        programs: &Programs,
        key: &PipelineKey,
        topology: vk::PrimitiveTopology,
    ) -> Result<vk::Pipeline> {
        if let Some(pipeline) = self.0.get(key) {
            return Ok(**pipeline);
        }
        let pipeline = create(recorder, programs, key, topology)?;
        recorder.stats.pipelines += 1;
        Ok(**self.0.entry(key.clone()).or_insert(pipeline))
    }
}

fn modules(
    recorder: &Recorder,
    programs: &Programs,
    key: &PipelineKey,
) -> Result<Vec<(vk::ShaderStageFlags, Owned<vk::ShaderModule>)>> {
    let (device, vertex) = (&recorder.device, programs.module(key.shaders.0));
    let (mut modules, mut words) = (Vec::new(), vertex.words.clone());
    let corners = key.shaders.1.and_then(|pixel| programs.module(pixel).interface.corners);
    if key.fixup != Fixup::default() || corners.is_some() {
        fixup::redirect_built_ins(&mut words, &vertex.interface);
        let sized = device.capabilities.features.shader_tessellation_and_geometry_point_size == vk::TRUE;
        let points = sized && key.primitives.min(key.polygon_fill) == Fill::Points;
        let geometry = fixup::shader(key.fixup, key.primitives, &vertex.interface, points, corners);
        modules.push((vk::ShaderStageFlags::GEOMETRY, device.new_shader(&geometry)?));
    }
    if let Some(tessellator) = vertex.interface.tessellator {
        modules.insert(0, (vk::ShaderStageFlags::TESSELLATION_EVALUATION, device.new_shader(&words)?));
        modules.insert(
            0,
            (vk::ShaderStageFlags::TESSELLATION_CONTROL, device.new_shader(&patches::control_shader(tessellator))?),
        );
        words = patches::vertex_shader();
    }
    modules.insert(0, (vk::ShaderStageFlags::VERTEX, device.new_shader(&words)?));
    if let Some(pixel) = key.shaders.1 {
        modules.push((vk::ShaderStageFlags::FRAGMENT, device.new_shader(&programs.module(pixel).words)?));
    }
    Ok(modules)
}

#[cold]
fn create(
    recorder: &mut Recorder,
    programs: &Programs,
    key: &PipelineKey,
    topology: vk::PrimitiveTopology,
) -> Result<Owned<vk::Pipeline>> {
    let extensions = recorder.device.capabilities.extensions;
    let modules = modules(recorder, programs, key)?;
    let stage = vk::PipelineShaderStageCreateInfo::default().name(c"main");
    let stages: Vec<_> = modules.iter().map(|(flags, module)| stage.stage(*flags).module(**module)).collect();

    let mut symmetric = vk::PipelineViewportDepthClipControlCreateInfoEXT::default().negative_one_to_one(true);
    let mut viewports = vk::PipelineViewportStateCreateInfo::default();
    if key.symmetric_depth {
        viewports = viewports.push_next(&mut symmetric);
    }

    let polygon_mode = match key.polygon_fill {
        Fill::Points => vk::PolygonMode::POINT,
        Fill::Lines => vk::PolygonMode::LINE,
        Fill::Solid => vk::PolygonMode::FILL,
    };
    let mut clip = vk::PipelineRasterizationDepthClipStateCreateInfoEXT::default().depth_clip_enable(key.depth_clip);
    let last = vk::ProvokingVertexModeEXT::LAST_VERTEX;
    let mut provoking =
        vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT::default().provoking_vertex_mode(last);
    let (pattern, factor) = key.line_stipple.unwrap_or((u16::MAX, 1));
    let mut lines = vk::PipelineRasterizationLineStateCreateInfoKHR::default()
        .line_rasterization_mode(vk::LineRasterizationModeKHR::BRESENHAM)
        .stippled_line_enable(key.line_stipple.is_some())
        .line_stipple_pattern(pattern)
        .line_stipple_factor(factor);
    let mut raster = vk::PipelineRasterizationStateCreateInfo::default()
        .depth_clamp_enable(!key.depth_clip)
        .rasterizer_discard_enable(key.discard)
        .polygon_mode(polygon_mode);
    if extensions.depth_clip_enable {
        raster = raster.depth_clamp_enable(true).push_next(&mut clip);
    }
    match key.last_provokes {
        true if extensions.provoking_vertex => raster = raster.push_next(&mut provoking),
        true => recorder.stats.warn("the device takes flat inputs from the first vertex only"),
        false => {}
    }
    if key.primitives.min(key.polygon_fill) == Fill::Lines
        && key.samples == 1
        && !key.alpha_to_coverage
        && extensions.line_rasterization
    {
        raster = raster.push_next(&mut lines);
    } else if key.line_stipple.is_some() {
        recorder.stats.warn("a line was drawn without its stipple");
    }

    let sample_mask = [key.sample_mask];
    let multisample = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::from_raw(key.samples))
        .sample_shading_enable(key.shaded_samples > 1)
        .min_sample_shading(key.shaded_samples as f32 / key.samples as f32)
        .sample_mask(&sample_mask)
        .alpha_to_coverage_enable(
            key.alpha_to_coverage && key.shaders.1.is_some_and(|it| programs.module(it).interface.outputs & 1 != 0),
        );

    // A target that no shader writes keeps its value.
    let written = key.shaders.1.map_or(0, |pixel| programs.module(pixel).interface.outputs);
    let color =
        |(slot, color): (usize, &ColorKey)| if written >> slot & 1 != 0 { color.state() } else { Default::default() };
    let blends: Vec<_> = key.colors.iter().enumerate().map(color).collect();
    // Vulkan numbers its logic operations by the same truth table, read from the other end.
    let logic = vk::LogicOp::from_raw((key.logic.unwrap_or(0).reverse_bits() >> 4).into());
    let blending =
        vk::PipelineColorBlendStateCreateInfo::default().logic_op_enable(key.logic.is_some()).logic_op(logic);
    let formats: Vec<_> = key.colors.iter().map(|color| color.format).collect();
    let mut rendering = vk::PipelineRenderingCreateInfo::default()
        .color_attachment_formats(&formats)
        .depth_attachment_format(key.depth_format)
        .stencil_attachment_format(key.stencil_format);

    recorder.device.new_graphics_pipeline(
        vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&Default::default())
            .input_assembly_state(&vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology))
            .tessellation_state(&vk::PipelineTessellationStateCreateInfo::default().patch_control_points(1))
            .viewport_state(&viewports)
            .rasterization_state(&raster)
            .multisample_state(&multisample)
            .depth_stencil_state(&Default::default())
            .color_blend_state(&blending.attachments(&blends))
            .dynamic_state(&vk::PipelineDynamicStateCreateInfo::default().dynamic_states(super::dynamic::STATES))
            .layout(*recorder.heap.layout)
            .push_next(&mut rendering),
    )
}
