//! Built-in variables, push constants, and the inputs and outputs of the graphics stages.

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, GLOp, Op as Spv, StorageClass};

use super::textures::scalar_of;
use super::{Emitted, Emitter, Id, Scalar, plain};
use crate::ir::{Input, Interpolation, Op, Output, Sampling, Value};
use crate::layout::{PUSHED_BUFFERS, PushConstants};
use crate::{Domain, NumberType, Spacing, Stage, Tessellator};

/// The offsets of the members of [`PushConstants`] that shaders read.
const PUSH_CONSTANTS: [u32; 9] = [0, 8, 16, 24, 32, 36, 40, 44, 48];

#[derive(Default)]
pub(super) struct Variables {
    built_ins: FxHashMap<u32, Id>,
    push_constants: Option<Id>,
    patch: Option<Id>,
    /// By location, with how each is declared.
    varyings: FxHashMap<u8, (Id, Interpolation)>,
    outputs: FxHashMap<Output, Id>,
}

impl Emitter<'_> {
    /// Declares what the next stage needs whether or not the shader writes it.
    pub(super) fn begin_interface(&mut self) {
        let Stage::Vertex(vertex) = self.target.stage else { return };
        for value in self.function.values().filter(|&value| self.live[value]) {
            let interface = &mut self.target.module.borrow_mut().interface;
            match self.function[value].op {
                Op::Output(Output::ClipDistance, index) => {
                    interface.clip_distances = interface.clip_distances.max(index + 1)
                }
                Op::Output(Output::CullDistance, index) => {
                    interface.cull_distances = interface.cull_distances.max(index + 1)
                }
                _ => {}
            }
        }
        self.output_variable(Output::Position);
        for location in (0..32).filter(|location| vertex.required_parameters >> location & 1 != 0) {
            self.output_variable(Output::Location { location, index: 0, number: NumberType::Float });
        }
        if let Some(tessellator) = vertex.tessellator {
            self.declare_tessellator(tessellator);
        }
        if let Some(bits) = vertex.point_size {
            let operands = [self.output_variable(Output::PointSize), self.writer.constant(Scalar::F32, bits.into())];
            self.writer.statement(Spv::Store, &operands);
        }
    }

    fn declare_tessellator(&mut self, tessellator: Tessellator) {
        self.target.module.borrow_mut().interface.tessellator = Some(tessellator);
        self.writer.require(Capability::Tessellation);
        let domain = match tessellator.domain {
            Domain::Isolines => ExecutionMode::Isolines,
            Domain::Triangle => ExecutionMode::Triangles,
            Domain::Quad => ExecutionMode::Quads,
        };
        let spacing = match tessellator.spacing {
            Spacing::Integer | Spacing::PowerOfTwo => ExecutionMode::SpacingEqual,
            Spacing::FractionalOdd => ExecutionMode::SpacingFractionalOdd,
            Spacing::FractionalEven => ExecutionMode::SpacingFractionalEven,
        };
        let order = if tessellator.clockwise { ExecutionMode::VertexOrderCw } else { ExecutionMode::VertexOrderCcw };
        for mode in [domain, spacing, order].into_iter().chain(tessellator.points.then_some(ExecutionMode::PointMode)) {
            self.writer.mode(mode, &[]);
        }
    }

    fn patch(&mut self, dword: u8) -> Emitted {
        let writer = &mut self.writer;
        let ty = writer.vector(Scalar::U32, 4);
        let variable = *self.interface.patch.get_or_insert_with(|| {
            let variable = writer.variable(StorageClass::Input, ty);
            writer.decorate(variable, Decoration::Location, &[0]);
            writer.decorate(variable, Decoration::Patch, &[]);
            variable
        });
        let whole = writer.op(Spv::Load, ty, &[variable]);
        Emitted::new(writer.make(Spv::CompositeExtract, Scalar::U32, &[whole, dword.into()]), Scalar::U32)
    }

    /// Reads one component of a built-in input. The sample mask is an array of one, given as no components.
    pub(super) fn built_in(&mut self, built_in: BuiltIn, scalar: Scalar, components: usize, component: u8) -> Id {
        let (writer, pixel) = (&mut self.writer, matches!(self.target.stage, Stage::Pixel(_)));
        let ty = if components == 0 { writer.array(scalar, 1) } else { writer.vector(scalar, components) };
        let variable = *self.interface.built_ins.entry(built_in as u32).or_insert_with(|| {
            let variable = writer.variable(StorageClass::Input, ty);
            writer.decorate(variable, Decoration::BuiltIn, &[built_in as u32]);
            if pixel && scalar == Scalar::U32 && components == 1 {
                writer.decorate(variable, Decoration::Flat, &[]);
            }
            variable
        });
        let whole = writer.op(Spv::Load, ty, &[variable]);
        if components == 1 { whole } else { writer.make(Spv::CompositeExtract, scalar, &[whole, component.into()]) }
    }

    pub(super) fn input(&mut self, input: Input, slot: u32) -> Emitted {
        use Capability::{DrawParameters, GroupNonUniform, SampleRateShading, Shader};
        use Scalar::{Bool, F32, U32};
        let (built_in, capability, scalar, components, component) = match input {
            Input::GroupId(axis) if self.target.stage.takes_turns() => return self.current_group(axis),
            Input::GroupId(axis) => (BuiltIn::WorkgroupId, Shader, U32, 3, axis),
            Input::HostGroup => (BuiltIn::WorkgroupId, Shader, U32, 3, 0),
            Input::GroupCount(axis) => (BuiltIn::NumWorkgroups, Shader, U32, 3, axis),
            Input::LocalIndex if self.subgroup.is_some() => {
                let wave = self.input(Input::WaveInGroup, slot).id;
                let operands = [self.with_word(Spv::IMul, wave, self.function.lanes()), self.lane_id(slot)];
                return Emitted::new(self.writer.make(Spv::IAdd, U32, &operands), U32);
            }
            Input::LocalIndex => (BuiltIn::LocalInvocationIndex, Shader, U32, 1, 0),
            Input::WaveInGroup => (BuiltIn::SubgroupId, GroupNonUniform, U32, 1, 0),
            Input::VertexIndex => (BuiltIn::VertexIndex, Shader, U32, 1, 0),
            Input::InstanceIndex => (BuiltIn::InstanceIndex, Shader, U32, 1, 0),
            Input::BaseVertex => (BuiltIn::BaseVertex, DrawParameters, U32, 1, 0),
            Input::BaseInstance => (BuiltIn::BaseInstance, DrawParameters, U32, 1, 0),
            Input::DrawIndex => (BuiltIn::DrawIndex, DrawParameters, U32, 1, 0),
            Input::TessCoord(axis) => (BuiltIn::TessCoord, Capability::Tessellation, F32, 3, axis),
            Input::Patch(dword) => return self.patch(dword),
            Input::FragCoord(axis) => (BuiltIn::FragCoord, Shader, F32, 4, axis),
            Input::PointCoord(axis) => (BuiltIn::PointCoord, Shader, F32, 2, axis),
            Input::FrontFacing => (BuiltIn::FrontFacing, Shader, Bool, 1, 0),
            Input::SampleId => (BuiltIn::SampleId, SampleRateShading, U32, 1, 0),
            Input::SampleMask => (BuiltIn::SampleMask, Shader, U32, 0, 0),
            Input::Layer => (BuiltIn::Layer, Capability::Geometry, U32, 1, 0),
            Input::Helper => {
                self.writer.require(Capability::DemoteToHelperInvocation);
                return Emitted::new(self.writer.make(Spv::IsHelperInvocationEXT, Bool, &[]), Bool);
            }
            Input::Varying { location, component, interpolation } => {
                return self.varying(location, component, interpolation);
            }
            Input::PushConstant(offset) => return self.push_constant(offset.into(), plain(input.ty())),
            Input::UserData(_) | Input::CodeAddress | Input::Launched | Input::Barycentric(..) => {
                unreachable!("lowering replaces {input:?}")
            }
        };
        self.writer.require(capability);
        Emitted::new(self.built_in(built_in, scalar, components, component), scalar)
    }

    fn push_constant(&mut self, offset: u32, scalar: Scalar) -> Emitted {
        let buffers = (size_of::<PushConstants>() as u32..)
            .step_by(4)
            .take(3 * PUSHED_BUFFERS)
            .filter(|_| !self.target.pushed_buffers().is_empty());
        let offsets: Vec<_> = PUSH_CONSTANTS.into_iter().chain(buffers).collect();
        let writer = &mut self.writer;
        let variable = *self.interface.push_constants.get_or_insert_with(|| {
            let members: Vec<_> =
                offsets.iter().map(|&offset| writer.scalar(plain(Input::PushConstant(offset as u8).ty()))).collect();
            let block = writer.block(&members, &offsets);
            writer.variable(StorageClass::PushConstant, block)
        });
        let member = writer.word(offsets.partition_point(|&other| other < offset) as u32);
        let pointer = writer.element(StorageClass::PushConstant, scalar, variable, member);
        Emitted::new(writer.make(Spv::Load, scalar, &[pointer]), scalar)
    }

    fn varying(&mut self, location: u8, component: u8, wanted: Interpolation) -> Emitted {
        let writer = &mut self.writer;
        let ty = writer.vector(Scalar::F32, 4);
        let (variable, declared) = *self.interface.varyings.entry(location).or_insert_with(|| {
            let variable = writer.variable(StorageClass::Input, ty);
            writer.decorate(variable, Decoration::Location, &[location.into()]);
            match wanted {
                Interpolation::Flat => writer.decorate(variable, Decoration::Flat, &[]),
                Interpolation::Linear(_) => writer.decorate(variable, Decoration::NoPerspective, &[]),
                Interpolation::Perspective(_) => {}
            }
            (variable, wanted)
        });
        self.target.module.borrow_mut().interface.inputs |= 1 << location;
        if std::mem::discriminant(&declared) != std::mem::discriminant(&wanted) {
            self.target.warn("an input is interpolated in two ways, and gets only the first");
        }
        let whole = match wanted {
            Interpolation::Perspective(sampling) | Interpolation::Linear(sampling) if sampling != Sampling::Center => {
                self.writer.require(Capability::InterpolationFunction);
                if sampling == Sampling::Sample {
                    let sample = self.input(Input::SampleId, 0).id;
                    self.writer.extended(GLOp::InterpolateAtSample, ty, &[variable, sample])
                } else {
                    self.writer.extended(GLOp::InterpolateAtCentroid, ty, &[variable])
                }
            }
            _ => self.writer.op(Spv::Load, ty, &[variable]),
        };
        Emitted::new(self.writer.make(Spv::CompositeExtract, Scalar::F32, &[whole, component.into()]), Scalar::F32)
    }

    fn output_variable(&mut self, output: Output) -> Id {
        if let Some(&variable) = self.interface.outputs.get(&output) {
            return variable;
        }
        let (writer, interface) = (&mut self.writer, &mut self.target.module.borrow_mut().interface);
        let scalar = output_scalar(output);
        let (built_in, capability, ty) = match output {
            Output::Location { .. } => (None, Capability::Shader, writer.vector(scalar, 4)),
            Output::Position => (Some(BuiltIn::Position), Capability::Shader, writer.vector(scalar, 4)),
            Output::PointSize if matches!(self.target.stage, Stage::Vertex(it) if it.tessellator.is_some()) => {
                (Some(BuiltIn::PointSize), Capability::TessellationPointSize, writer.scalar(scalar))
            }
            Output::PointSize => (Some(BuiltIn::PointSize), Capability::Shader, writer.scalar(scalar)),
            Output::Layer => (Some(BuiltIn::Layer), Capability::ShaderLayer, writer.scalar(scalar)),
            Output::Viewport => (Some(BuiltIn::ViewportIndex), Capability::ShaderViewportIndex, writer.scalar(scalar)),
            Output::ClipDistance => (
                Some(BuiltIn::ClipDistance),
                Capability::ClipDistance,
                writer.array(scalar, interface.clip_distances.into()),
            ),
            Output::CullDistance => (
                Some(BuiltIn::CullDistance),
                Capability::CullDistance,
                writer.array(scalar, interface.cull_distances.into()),
            ),
            Output::Depth => (Some(BuiltIn::FragDepth), Capability::Shader, writer.scalar(scalar)),
            Output::Stencil => (Some(BuiltIn::FragStencilRefEXT), Capability::StencilExportEXT, writer.scalar(scalar)),
            Output::SampleMask => (Some(BuiltIn::SampleMask), Capability::Shader, writer.array(scalar, 1)),
        };
        writer.require(capability);
        let variable = writer.variable(StorageClass::Output, ty);
        built_in.into_iter().for_each(|built_in| writer.decorate(variable, Decoration::BuiltIn, &[built_in as u32]));
        match output {
            Output::Location { location, index, .. } => {
                interface.outputs |= 1 << (location & 31);
                writer.decorate(variable, Decoration::Location, &[location.into()]);
                if index != 0 {
                    writer.decorate(variable, Decoration::Index, &[index.into()]);
                }
            }
            // Titles draw the same geometry in several passes and test for equal depth.
            Output::Position => writer.decorate(variable, Decoration::Invariant, &[]),
            Output::Layer => interface.layer = true,
            Output::Viewport => interface.viewport = true,
            Output::Depth => writer.mode(ExecutionMode::DepthReplacing, &[]),
            Output::Stencil => {
                writer.extension("SPV_EXT_shader_stencil_export");
                writer.mode(ExecutionMode::StencilRefReplacingEXT, &[]);
            }
            _ => {}
        }
        self.interface.outputs.insert(output, variable);
        variable
    }

    pub(super) fn output(&mut self, output: Output, component: u8, args: &[Value]) -> Option<Emitted> {
        let (variable, scalar) = (self.output_variable(output), output_scalar(output));
        self.predicated(args[0], 0, |emitter| {
            let pointer = match output {
                Output::PointSize | Output::Layer | Output::Viewport | Output::Depth | Output::Stencil => variable,
                _ => {
                    let index = emitter.writer.word(component.into());
                    emitter.writer.element(StorageClass::Output, scalar, variable, index)
                }
            };
            let value = emitter.get(args[1], 0, scalar);
            emitter.writer.statement(Spv::Store, &[pointer, value]);
            None
        })
    }
}

fn output_scalar(output: Output) -> Scalar {
    match output {
        Output::Location { number, .. } => scalar_of(number),
        Output::Layer | Output::Viewport | Output::Stencil | Output::SampleMask => Scalar::U32,
        _ => Scalar::F32,
    }
}
