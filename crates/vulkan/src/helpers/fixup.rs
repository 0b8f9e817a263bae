//! A geometry shader for what the guest's fixed function does and Vulkan's does not: rectangle lists, positions in
//! pixels, mirrored viewports, clip planes and barycentrics.

use std::mem::offset_of;

use rspirv::spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op};
use serde::{Deserialize, Serialize};
use setebos_gpu::state::Fill;
use setebos_shader::layout::PushConstants;
use setebos_shader::{Corners, Interface};

use super::builder::{Port, Shader, Type, Value, Variable};
use crate::Scale;

/// The side of the viewport with which positions in pixels are drawn.
pub(crate) const WINDOW_SIDE: f32 = 16384.0;

/// What the shader does. The default is nothing, and needs no shader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub(crate) struct Fixup {
    /// Completes each triangle to a rectangle.
    pub rectangles: bool,
    /// Maps the guest's pixels to a viewport of [`WINDOW_SIDE`] of the host's, in a pass of this scale.
    pub window_space: Option<Scale>,
    /// Negates x, for a viewport whose width is negative.
    pub mirror: bool,
    /// Which of the planes at [`PushConstants::lds`] clip.
    pub clip_planes: u8,
}

/// The locations through which the layer and the viewport index pass, since a geometry shader cannot read them.
fn spare_locations(interface: &Interface) -> [u32; 2] {
    let first = interface.outputs.trailing_ones();
    [first, (interface.outputs | 1_u32.checked_shl(first).unwrap_or(0)).trailing_ones()]
}

/// Makes a vertex shader pass its layer and viewport index as [`shader`] expects them.
pub(crate) fn redirect_built_ins(words: &mut [u32], interface: &Interface) {
    const HEADER_WORDS: usize = 5;
    let mut rest = &mut words[HEADER_WORDS..];
    while let Some(length) = rest.first().map(|word| (word >> 16).max(1)) {
        let Some(instruction) = rest.split_off_mut(..length as usize) else { return };
        if let [head, _, decoration, operand] = instruction
            && *head & 0xffff == Op::Decorate as u32
            && *decoration == Decoration::BuiltIn as u32
            && let Some(which) = [BuiltIn::Layer, BuiltIn::ViewportIndex].iter().position(|&it| it as u32 == *operand)
        {
            (*decoration, *operand) = (Decoration::Location as u32, spare_locations(interface)[which]);
        }
    }
}

/// Something that each vertex carries: its input, its output, and its index if they are arrays.
struct Varying<'a>(Variable<'a>, Variable<'a>, Option<u32>);

/// The shader for primitives of `kind` from a vertex shader with this interface.
pub(crate) fn shader(
    fixup: Fixup,
    kind: Fill,
    interface: &Interface,
    point_size: bool,
    corners: Option<Corners>,
) -> Vec<u32> {
    let s = Shader::new(ExecutionModel::Geometry);
    s.require(&[Capability::Geometry, Capability::ClipDistance, Capability::CullDistance, Capability::MultiViewport]);
    let (inputs, input_mode, output_mode) = match kind {
        Fill::Points => (1, ExecutionMode::InputPoints, ExecutionMode::OutputPoints),
        Fill::Lines => (2, ExecutionMode::InputLines, ExecutionMode::OutputLineStrip),
        Fill::Solid => (3, ExecutionMode::Triangles, ExecutionMode::OutputTriangleStrip),
    };
    let outputs = inputs + u32::from(fixup.rectangles);
    s.mode(input_mode, &[]);
    s.mode(output_mode, &[]);
    s.mode(ExecutionMode::Invocations, &[1]);
    s.mode(ExecutionMode::OutputVertices, &[outputs]);

    let through = |port: Port, ty: Type| Varying(s.input(port, ty, &[inputs]), s.output(port, ty, &[]), None);
    let position = through(Port::BuiltIn(BuiltIn::Position), Type::VEC4);
    let locations = (0..32).filter(|location| interface.outputs >> location & 1 != 0);
    let locations: Vec<u32> =
        locations.filter(|location| corners.is_none_or(|it| it.spare >> location & 1 == 0)).collect();
    let mut varyings: Vec<_> =
        locations.iter().map(|&location| through(Port::Location(location), Type::VEC4)).collect();
    let output = |location: u8| s.output(Port::Location(location.into()), Type::VEC4, &[]);
    let weights = corners.map(|corners| [false, true].map(|linear| output(corners.barycentrics(linear))));
    let mut per_primitive = Vec::new();
    for (&location, varying) in locations.iter().zip(&varyings) {
        for (vertex, to) in (0..).zip(corners.and_then(|corners| corners.of(location)).into_iter().flatten()) {
            per_primitive.push((output(to), varying.0.load(&[s.uint(vertex % inputs)])));
        }
    }
    if point_size {
        s.require(&[Capability::GeometryPointSize]);
        varyings.push(through(Port::BuiltIn(BuiltIn::PointSize), Type::F32));
    }
    for (built_in, count) in
        [(BuiltIn::ClipDistance, interface.clip_distances), (BuiltIn::CullDistance, interface.cull_distances)]
    {
        if let (port, count @ 1..) = (Port::BuiltIn(built_in), count.into()) {
            let (from, to) = (s.input(port, Type::F32, &[inputs, count]), s.output(port, Type::F32, &[count]));
            varyings.extend((0..count).map(|index| Varying(from, to, Some(index))));
        }
    }
    let routed = [(interface.layer, BuiltIn::Layer), (interface.viewport, BuiltIn::ViewportIndex)];
    for ((_, built_in), location) in routed.into_iter().zip(spare_locations(interface)).filter(|((used, _), _)| *used) {
        let value = s.input(Port::Location(location), Type::U32, &[inputs]).load(&[s.uint(0)]);
        per_primitive.push((s.output(Port::BuiltIn(built_in), Type::U32, &[]), value));
    }
    let primitive = Port::BuiltIn(BuiltIn::PrimitiveId);
    per_primitive.push((s.output(primitive, Type::U32, &[]), s.input(primitive, Type::U32, &[]).load(&[])));
    let planes = clip_planes(&s, fixup.clip_planes);
    let distances =
        (!planes.is_empty()).then(|| s.output(Port::BuiltIn(BuiltIn::ClipDistance), Type::F32, &[planes.len() as u32]));

    let corner = fixup.rectangles.then(|| right_angle(&s, position.0));
    for vertex in 0..outputs {
        let place = position.at(&s, vertex, corner);
        for (index, &plane) in (0..).zip(&planes) {
            distances.inspect(|it| it.store(&[s.uint(index)], s.op(Op::Dot, Type::F32, &[place, plane])));
        }
        position.1.store(&[], transform(&s, fixup, place));
        for varying in &varyings {
            varying.1.store(varying.2.map(|index| s.uint(index)).as_slice(), varying.at(&s, vertex, corner));
        }
        weights.iter().flatten().for_each(|weights| weights.store(&[], corner_weights(&s, vertex, corner)));
        per_primitive.iter().for_each(|&(output, value)| output.store(&[], value));
        s.statement(Op::EmitVertex, Vec::new());
    }
    s.finish()
}

fn clip_planes(s: &Shader, mask: u8) -> Vec<Value<'_>> {
    let table = (mask != 0).then(|| s.pushed_address(offset_of!(PushConstants, lds)));
    (0..6)
        .filter(|plane| mask >> plane & 1 != 0)
        .filter_map(|plane| Some(table?.field(plane * 16, Type::VEC4)))
        .collect()
}

/// Whether vertex 1, or else vertex 2, has the right angle. If neither, vertex 0 does.
fn right_angle<'a>(s: &'a Shader, positions: Variable<'a>) -> [Value<'a>; 2] {
    let corners = [0, 1, 2].map(|vertex| positions.load(&[s.uint(vertex)]));
    let level = |a: usize, b: usize, axis: u32| corners[a].component(axis).same(corners[b].component(axis));
    [(1, 0, 2), (2, 0, 1)].map(|(it, a, b)| level(it, a, 0) & level(it, b, 1) | level(it, a, 1) & level(it, b, 0))
}

/// The barycentrics at one output vertex. See [`Varying::at`].
fn corner_weights<'a>(s: &'a Shader, vertex: u32, corner: Option<[Value<'a>; 2]>) -> Value<'a> {
    let unit = |which: u32| s.vector(&[1, 2, 3, 3].map(|own| s.float(f32::from(which == own))));
    let Some([second, third]) = corner else { return unit(vertex) };
    let turned = |step: u32| second.select(unit((step + 1) % 3), third.select(unit((step + 2) % 3), unit(step)));
    if vertex < 3 { turned(vertex) } else { turned(1) + turned(2) - turned(0) }
}

impl<'a> Varying<'a> {
    /// The value at one output vertex. A rectangle's strip starts at the right angle, and ends opposite it.
    fn at(&self, s: &'a Shader, vertex: u32, corner: Option<[Value<'a>; 2]>) -> Value<'a> {
        let load =
            |which: u32| self.0.load(&[which].into_iter().chain(self.2).map(|index| s.uint(index)).collect::<Vec<_>>());
        let Some([second, third]) = corner else { return load(vertex) };
        let turned = |step: u32| second.select(load((step + 1) % 3), third.select(load((step + 2) % 3), load(step)));
        if vertex < 3 {
            return turned(vertex);
        }
        // Values that do not vary pass bit for bit, since they may be integers.
        let [origin, a, b] = [0, 1, 2].map(turned);
        a.same(origin).select(b, b.same(origin).select(a, a + b - origin))
    }
}

fn transform<'a>(s: &'a Shader, fixup: Fixup, position: Value<'a>) -> Value<'a> {
    let [mut x, mut y, z, mut w] = [0, 1, 2, 3].map(|axis| position.component(axis));
    if let Some(scale) = fixup.window_space {
        [x, y] = [x, y].map(|pixels| pixels * s.float(2.0 * scale.factor() / WINDOW_SIDE) - s.float(1.0));
        w = s.float(1.0);
    }
    if fixup.mirror {
        x = s.op(Op::FNegate, Type::F32, &[x]);
    }
    s.vector(&[x, y, z, w])
}
