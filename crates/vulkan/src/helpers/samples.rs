//! Moves one sample of one layer of a multisampled image to or from packed rows, which no copy command can do.

use std::collections::hash_map::Entry;
use std::mem::offset_of;

use ash::vk;
use rspirv::spirv::{BuiltIn, Capability, ExecutionMode, ExecutionModel, GlslStd450Op};
use setebos_shader::layout::PushConstants;
use zerocopy::{Immutable, IntoBytes};

use super::builder::{Port, Scalar, Shader, Type, Value};
use super::{GROUP, Helpers};
use crate::Result;
use crate::recorder::{Attachments, Recorder, Target, color_slots};

/// What packed rows hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Content {
    /// Elements of this size, which an integer view reaches.
    Bits(u32),
    Depth16,
    Depth32,
}

impl Content {
    fn bytes(self) -> u32 {
        match self {
            Self::Bits(bytes) => bytes,
            Self::Depth16 => 2,
            Self::Depth32 => 4,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    pub content: Content,
    /// Whether the image is written, as a storage image.
    pub into_image: bool,
}

#[derive(Clone, Copy, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Parameters {
    pub packed: u64,
    pub size: [u32; 2],
    /// The view's index in the heap.
    pub view: u32,
    pub sample: u32,
}

/// A pipeline that writes one sample of depth or, for [`Content::Bits`], of stencil.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct DepthWriter {
    pub content: Content,
    pub format: vk::Format,
    pub samples: u32,
    pub sample: u32,
}

fn element<'a>(s: &'a Shader, parameters: Value<'a>, content: Content, [x, y]: [Value<'a>; 2]) -> Value<'a> {
    let index = y * parameters.field(offset_of!(Parameters, size), Type::U32) + x;
    parameters.field(offset_of!(Parameters, packed), Type::U64) + index.wide() * s.uint(content.bytes()).wide()
}

pub(super) fn shader(Variant { content, into_image }: Variant) -> Vec<u32> {
    let s = Shader::new(ExecutionModel::GLCompute);
    let [x, y, _] = s.grid(GROUP);
    let parameters = s.pushed_address(0);
    let word = |offset: usize| parameters.field(offset, Type::U32);
    let (view, sample) = (word(offset_of!(Parameters, view)), Some(word(offset_of!(Parameters, sample))));
    let ty = Type::of_bytes(content.bytes());
    s.when(x.below(word(offset_of!(Parameters, size))) & y.below(word(offset_of!(Parameters, size) + 4)), || {
        let (address, position) = (element(&s, parameters, content, [x, y]), s.vector(&[x, y]));
        if into_image {
            s.require(&[Capability::StorageImageMultisample]);
            let bits = address.read(ty).to(Scalar::Uint(32));
            return s.write_texel(
                view,
                position,
                sample,
                s.vector(&[0, 1, 2, 3].map(|index| bits.component(index % ty.1))),
            );
        }
        let texel = s.fetch(
            if let Content::Bits(_) = content { Scalar::Uint(32) } else { Scalar::Float },
            view,
            position,
            sample,
        );
        address.write(match content {
            Content::Bits(_) => s.vector(&(0..ty.1).map(|index| texel.component(index)).collect::<Vec<_>>()).to(ty.0),
            Content::Depth16 => s.math(GlslStd450Op::RoundEven, &[texel.component(0) * s.float(65535.0)]).to(ty.0),
            Content::Depth32 => texel.component(0).bits_as(ty.0),
        });
    });
    s.finish()
}

fn covering_triangle() -> Vec<u32> {
    let s = Shader::new(ExecutionModel::Vertex);
    let index = s.input(Port::BuiltIn(BuiltIn::VertexIndex), Type::U32, &[]).load(&[]);
    let [x, y] = [1, 2].map(|far| index.same(s.uint(far)).select(s.float(3.0), s.float(-1.0)));
    s.output(Port::BuiltIn(BuiltIn::Position), Type::VEC4, &[])
        .store(&[], s.vector(&[x, y, s.float(0.0), s.float(1.0)]));
    s.finish()
}

fn depth_exporter(content: Content) -> Vec<u32> {
    let s = Shader::new(ExecutionModel::Fragment);
    s.mode(ExecutionMode::OriginUpperLeft, &[]);
    let position = s.input(Port::BuiltIn(BuiltIn::FragCoord), Type::VEC4, &[]).load(&[]).to(Scalar::Uint(32));
    let address = element(&s, s.pushed_address(0), content, [0, 1].map(|axis| position.component(axis)));
    let bits = address.read(Type::of_bytes(content.bytes())).to(Scalar::Uint(32));
    if let Content::Bits(_) = content {
        s.extension("SPV_EXT_shader_stencil_export");
        s.require(&[Capability::StencilExportEXT]);
        s.mode(ExecutionMode::StencilRefReplacingEXT, &[]);
        s.output(Port::BuiltIn(BuiltIn::FragStencilRefEXT), Type::U32, &[]).store(&[], bits);
    } else {
        s.mode(ExecutionMode::DepthReplacing, &[]);
        let depth = if content == Content::Depth16 {
            bits.to(Scalar::Float) / s.float(65535.0)
        } else {
            bits.bits_as(Scalar::Float)
        };
        s.output(Port::BuiltIn(BuiltIn::FragDepth), Type::F32, &[]).store(&[], depth);
    }
    s.finish()
}

impl Helpers {
    /// Draws packed rows into one sample of the depth or stencil of `view`.
    pub fn write_depth(
        &mut self,
        recorder: &mut Recorder,
        writer: DepthWriter,
        view: Target,
        parameters: &Parameters,
    ) -> Result<()> {
        let stencil = matches!(writer.content, Content::Bits(_));
        let pipeline = match self.depth_writers.entry(writer) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let modules = [
                    recorder.device.new_shader(&covering_triangle())?,
                    recorder.device.new_shader(&depth_exporter(writer.content))?,
                ];
                let stages =
                    [(vk::ShaderStageFlags::VERTEX, &modules[0]), (vk::ShaderStageFlags::FRAGMENT, &modules[1])].map(
                        |(stage, module)| {
                            vk::PipelineShaderStageCreateInfo::default().stage(stage).module(**module).name(c"main")
                        },
                    );
                let (always, mask) = (vk::CompareOp::ALWAYS, [1 << writer.sample]);
                let face =
                    vk::StencilOpState::default().pass_op(vk::StencilOp::REPLACE).compare_op(always).write_mask(0xff);
                let tests = vk::PipelineDepthStencilStateCreateInfo::default()
                    .depth_test_enable(!stencil)
                    .depth_write_enable(!stencil);
                let tests = tests.depth_compare_op(always).stencil_test_enable(stencil).front(face).back(face);
                let (no_formats, no_blends) =
                    (vec![vk::Format::UNDEFINED; color_slots(0)], vec![Default::default(); color_slots(0)]);
                let mut formats = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&no_formats);
                *if stencil { &mut formats.stencil_attachment_format } else { &mut formats.depth_attachment_format } =
                    writer.format;
                let samples = vk::SampleCountFlags::from_raw(writer.samples);
                let dynamic = [vk::DynamicState::VIEWPORT_WITH_COUNT, vk::DynamicState::SCISSOR_WITH_COUNT];
                let triangles = vk::PrimitiveTopology::TRIANGLE_LIST;
                let pipeline = recorder.device.new_graphics_pipeline(
                    vk::GraphicsPipelineCreateInfo::default()
                        .stages(&stages)
                        .vertex_input_state(&Default::default())
                        .input_assembly_state(&vk::PipelineInputAssemblyStateCreateInfo::default().topology(triangles))
                        .viewport_state(&Default::default())
                        .rasterization_state(&vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0))
                        .multisample_state(
                            &vk::PipelineMultisampleStateCreateInfo::default()
                                .rasterization_samples(samples)
                                .sample_mask(&mask),
                        )
                        .depth_stencil_state(&tests)
                        .color_blend_state(&vk::PipelineColorBlendStateCreateInfo::default().attachments(&no_blends))
                        .dynamic_state(&vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic))
                        .layout(**recorder.heap.layout)
                        .push_next(&mut formats),
                );
                entry.insert(pipeline?)
            }
        };
        let [width, height] = parameters.size;
        let area = vk::Rect2D::from(vk::Extent2D { width, height });
        let mut attachments = Attachments { area, layers: 1, ..Attachments::default() };
        *if stencil { &mut attachments.stencil } else { &mut attachments.depth } = view;
        let table = recorder.stage(parameters.as_bytes())?.address.0;
        let pipeline = **pipeline;
        recorder.pass(&attachments);
        recorder.push(&PushConstants { table, ..PushConstants::default() });
        let viewport = vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0);
        // SAFETY: a pass is open whose attachments match the pipeline, and all its dynamic state is set here.
        recorder.record(move |device, commands| unsafe {
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
            device.cmd_set_viewport_with_count(commands, &[viewport]);
            device.cmd_set_scissor_with_count(commands, &[area]);
            device.cmd_draw(commands, 3, 1, 0, 0);
        });
        recorder.end_pass();
        Ok(())
    }
}
