//! The two stages that feed the host's tessellator with what the guest's hull shader has left in memory.

use std::mem::offset_of;

use rspirv::spirv::{BuiltIn, Capability, ExecutionMode, ExecutionModel, GlslStd450Op};
use setebos_shader::layout::{Patch, PushConstants};
use setebos_shader::{Domain, Spacing, Tessellator};
use zerocopy::{Immutable, IntoBytes};

use super::builder::{Port, Shader, Type, member};

/// The [`Patch::factor_offset`] of a place that holds no patch.
pub(crate) const NO_PATCH: u32 = u32::MAX;

/// What [`PushConstants::launch`] points to.
#[derive(Clone, Copy, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Parameters {
    /// A [`Patch`] for each vertex of the draw.
    pub patches: u64,
    /// The ring of factors.
    pub factors: u64,
    pub max_factor: f32,
    pub padding: u32,
}

pub(crate) fn vertex_shader() -> Vec<u32> {
    let s = Shader::new(ExecutionModel::Vertex);
    let index = s.input(Port::BuiltIn(BuiltIn::VertexIndex), Type::U32, &[]).load(&[]);
    let patch =
        member!(s.pushed_address(offset_of!(PushConstants, launch)), Parameters.patches).element::<Patch>(index);
    let ty = Type::of_bytes(size_of::<Patch>() as u32);
    s.output(Port::Location(0), ty, &[]).store(&[], patch.read(ty));
    s.finish()
}

pub(crate) fn control_shader(Tessellator { domain, spacing, .. }: Tessellator) -> Vec<u32> {
    let s = Shader::new(ExecutionModel::TessellationControl);
    s.require(&[Capability::Tessellation]);
    s.mode(ExecutionMode::OutputVertices, &[1]);
    let ty = Type::of_bytes(size_of::<Patch>() as u32);
    let patch = s.input(Port::Location(0), ty, &[32]).load(&[s.uint(0)]);
    s.output(Port::Location(0), ty, &[]).per_patch().store(&[], patch);
    let parameters = s.pushed_address(offset_of!(PushConstants, launch));
    let offset = patch.component(offset_of!(Patch, factor_offset) as u32 / 4);
    let missing = offset.same(s.uint(NO_PATCH));
    let factors = member!(parameters, Parameters.factors) + missing.select(s.uint(0), offset).wide();
    let most = parameters.field(offset_of!(Parameters, max_factor), Type::F32);
    let [outer, inner] = [(BuiltIn::TessLevelOuter, 4), (BuiltIn::TessLevelInner, 2)]
        .map(|(levels, count)| s.output(Port::BuiltIn(levels), Type::F32, &[count]).per_patch());
    let [edges, axes] = domain.factors();
    for index in 0..edges + axes {
        let mut factor = missing.select(s.float(0.0), factors.field(4 * index as usize, Type::F32));
        factor = most.below(factor).select(most, factor);
        if spacing == Spacing::PowerOfTwo && (domain, index) != (Domain::Isolines, 1) {
            let rounded = (factor.bits_as(Type::U32.0) + s.uint(0x7f_ffff)) & s.uint(0xff80_0000);
            let rounded = s.math(GlslStd450Op::NMax, &[rounded.bits_as(Type::F32.0), s.float(1.0)]);
            factor = s.float(0.0).below(factor).select(rounded, factor);
        }
        match index {
            // The ring has the number of segments first, and Vulkan the number of lines.
            _ if domain == Domain::Isolines => outer.store(&[s.uint(1 - index)], factor),
            _ if index < edges => outer.store(&[s.uint(index)], factor),
            _ => inner.store(&[s.uint(index - edges)], factor),
        }
    }
    s.finish()
}
