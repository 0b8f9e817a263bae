//! The state that is set by commands rather than baked into pipelines.

use ash::vk::{self, DynamicState};
use setebos_gpu::registers::Dirty;
use setebos_gpu::state::{DepthBias, DepthFormat, Raster, Rectangle, StencilFace, StencilOperation, Viewport};
use smallvec::SmallVec;

use super::{Drawing, Geometry};
use crate::Scale;
use crate::device::Capabilities;
use crate::helpers::fixup::WINDOW_SIDE;
use crate::recorder::Recorder;
use crate::stats::Stats;

pub(crate) const DYNAMIC_STATES: &[DynamicState] = &[
    DynamicState::VIEWPORT_WITH_COUNT,
    DynamicState::SCISSOR_WITH_COUNT,
    DynamicState::PRIMITIVE_TOPOLOGY,
    DynamicState::PRIMITIVE_RESTART_ENABLE,
    DynamicState::CULL_MODE,
    DynamicState::FRONT_FACE,
    DynamicState::LINE_WIDTH,
    DynamicState::DEPTH_BIAS_ENABLE,
    DynamicState::DEPTH_BIAS,
    DynamicState::BLEND_CONSTANTS,
    DynamicState::DEPTH_TEST_ENABLE,
    DynamicState::DEPTH_WRITE_ENABLE,
    DynamicState::DEPTH_COMPARE_OP,
    DynamicState::DEPTH_BOUNDS_TEST_ENABLE,
    DynamicState::DEPTH_BOUNDS,
    DynamicState::STENCIL_TEST_ENABLE,
    DynamicState::STENCIL_OP,
    DynamicState::STENCIL_COMPARE_MASK,
    DynamicState::STENCIL_WRITE_MASK,
    DynamicState::STENCIL_REFERENCE,
];

/// The part of a scissor that lies within a pass.
pub(super) fn scissor(guest: Rectangle, scale: Scale, area: vk::Extent2D) -> vk::Rect2D {
    let corner = |corner: [i32; 2]| corner.map(|it| scale.apply(it.max(0) as u32) as i32);
    let scissor = Rectangle { start: corner(guest.start), end: corner(guest.end) };
    let Rectangle { start: [x, y], end } =
        Rectangle { start: [0; 2], end: [area.width as i32, area.height as i32] }.intersect(scissor);
    let extent = vk::Extent2D { width: (end[0] - x) as u32, height: (end[1] - y) as u32 };
    if extent.width == 0 || extent.height == 0 {
        vk::Rect2D::default()
    } else {
        vk::Rect2D { offset: vk::Offset2D { x, y }, extent }
    }
}

fn unit(value: f32) -> f32 {
    if value >= 0.0 { value.min(1.0) } else { 0.0 }
}

/// Vulkan's form of a viewport, unless nothing can be drawn in it.
fn viewport(viewport: &Viewport, raster: &Raster, can: &Capabilities, stats: &mut Stats) -> Option<vk::Viewport> {
    let (Viewport { scale, offset, .. }, limits) = (viewport, &can.limits);
    let (mut start, mut size) =
        ([offset[0] - scale[0].abs(), offset[1] - scale[1]], [2.0 * scale[0].abs(), 2.0 * scale[1]]);
    if raster.window_space {
        (start, size) = ([offset[0], offset[1]], [WINDOW_SIDE; 2]);
    }
    if !scale.iter().chain(offset).all(|term| term.is_finite()) || size.contains(&0.0) {
        return None;
    }
    for axis in 0..2 {
        let ([least, most], longest) = (limits.viewport_bounds_range, limits.max_viewport_dimensions[axis] as f32);
        let length = size[axis].clamp(-longest, longest);
        let first = start[axis].clamp(least - length.min(0.0), most - length.max(0.0));
        if (first, length) != (start[axis], size[axis]) {
            stats.warn("a viewport was cut to the device's limits");
        }
        (start[axis], size[axis]) = (first, length);
    }
    let depths = [if raster.symmetric_depth { offset[2] - scale[2] } else { offset[2] }, offset[2] + scale[2]];
    let [min_depth, max_depth] = if can.extensions.depth_range_unrestricted { depths } else { depths.map(unit) };
    Some(vk::Viewport { x: start[0], y: start[1], width: size[0], height: size[1], min_depth, max_depth })
}

/// The constant of a bias in the host's units. A float's unit is that of depths from a half to one.
fn bias_constant(bias: &DepthBias, host_format: vk::Format, guest_format: Option<DepthFormat>) -> f32 {
    if bias.floating || guest_format == Some(DepthFormat::Float32) {
        return bias.constant;
    }
    // Drivers of this GPU multiply the constant by 4 for 16 bits and by 2 for 24, to get one step of the format.
    let steps = bias.constant / if guest_format == Some(DepthFormat::Unorm16) { 4.0 } else { 2.0 };
    let host_bits = if matches!(host_format, vk::Format::D16_UNORM | vk::Format::D16_UNORM_S8_UINT) { 16 } else { 24 };
    steps * 2_f32.powi(host_bits - if bias.bits == 0 { host_bits } else { bias.bits as i32 })
}

/// The operations and the one reference that stand for a face's, which may use two values.
fn stencil(face: &StencilFace, stats: &mut Stats) -> ([vk::StencilOp; 3], u8) {
    let replaced = face
        .operations
        .iter()
        .find_map(|it| if let StencilOperation::Replace(value @ 1..) = it { Some(*value) } else { None });
    let compared = if let 0 | 7 = face.comparison { 0 } else { face.compare_mask };
    let reference = replaced.map_or(face.reference, |value| face.reference & compared | value & !compared);
    let writes = |value: u8| (value ^ reference) & face.write_mask == 0;
    let operations = face.operations.map(|operation| match operation {
        StencilOperation::Keep | StencilOperation::AddClamped(0) | StencilOperation::AddWrapped(0) => {
            vk::StencilOp::KEEP
        }
        StencilOperation::Replace(0) => vk::StencilOp::ZERO,
        StencilOperation::Replace(value) if writes(value) => vk::StencilOp::REPLACE,
        StencilOperation::Reference if writes(face.reference) => vk::StencilOp::REPLACE,
        StencilOperation::Invert => vk::StencilOp::INVERT,
        StencilOperation::AddClamped(1) => vk::StencilOp::INCREMENT_AND_CLAMP,
        StencilOperation::AddClamped(-1) => vk::StencilOp::DECREMENT_AND_CLAMP,
        StencilOperation::AddWrapped(1 | -255) => vk::StencilOp::INCREMENT_AND_WRAP,
        StencilOperation::AddWrapped(-1 | 255) => vk::StencilOp::DECREMENT_AND_WRAP,
        _ => {
            stats.warn("a stencil operation that Vulkan lacks wrote the reference instead");
            vk::StencilOp::REPLACE
        }
    });
    (operations, reference)
}

impl Drawing {
    /// Records the pipeline and the state that have changed.
    #[inline]
    pub(super) fn record_state(&mut self, recorder: &mut Recorder, geometry: &Geometry) {
        let now @ (key, topology, restart) = (self.key, geometry.topology, geometry.restart);
        let before = self.recorded.replace(now);
        if before.is_none_or(|it| it.0 != key)
            && let Some(pipeline) = self.pipeline.clone()
        {
            // SAFETY: the pipeline outlives the batch.
            recorder.record(move |device, commands| unsafe {
                device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline.handle())
            });
        }
        if before.is_none_or(|it| (it.1, it.2) != (topology, restart)) {
            // SAFETY: the device has the topology, and can restart it if that is asked.
            recorder.record(move |device, commands| unsafe {
                device.cmd_set_primitive_topology(commands, topology);
                device.cmd_set_primitive_restart_enable(commands, restart);
            });
        }
        let changed = std::mem::replace(&mut self.unrecorded, Dirty::empty());
        if changed.contains(Dirty::VIEWPORTS) {
            self.record_viewports(recorder);
        }
        if changed.contains(Dirty::RASTER) {
            self.record_raster(recorder);
        }
        if changed.contains(Dirty::DEPTH_STENCIL) {
            self.record_depth_stencil(recorder);
        }
        if changed.contains(Dirty::BLEND) {
            let swizzle = self
                .targets
                .colors
                .iter()
                .flatten()
                .find(|color| color.swizzle != [3; 4])
                .map_or([0, 1, 2, 3], |color| color.swizzle);
            let constants = swizzle.map(|channel| self.state.blending.constant[usize::from(channel)]);
            // SAFETY: the buffer is recording.
            recorder.record(move |device, commands| unsafe { device.cmd_set_blend_constants(commands, &constants) });
        }
    }

    fn record_viewports(&self, recorder: &mut Recorder) {
        let Recorder { device, stats, .. } = recorder;
        let scale = self.targets.attachments.scale;
        let stretch = |[x, y, z]: [f32; 3]| [x * scale.factor(), y * scale.factor(), z];
        let scaled = |it: &Viewport| Viewport { scale: stretch(it.scale), offset: stretch(it.offset), ..*it };
        let (viewports, scissors): (SmallVec<[_; 1]>, SmallVec<[_; 1]>) = (self.state.viewports.iter())
            .map(|guest| match viewport(&scaled(guest), &self.state.raster, &device.capabilities, stats) {
                Some(host) => (host, scissor(guest.scissor, scale, self.targets.attachments.area.extent)),
                None => (vk::Viewport::default().width(1.0).height(1.0), vk::Rect2D::default()),
            })
            .unzip();
        // SAFETY: the buffer is recording, and the values are within the device's limits.
        recorder.record(move |device, commands| unsafe {
            device.cmd_set_viewport_with_count(commands, &viewports);
            device.cmd_set_scissor_with_count(commands, &scissors);
        });
    }

    fn record_raster(&self, recorder: &mut Recorder) {
        let Recorder { device, stats, .. } = recorder;
        let (raster, can) = (&self.state.raster, &device.capabilities);
        if raster.two_fills {
            stats.warn("back faces were filled as front faces are");
        }
        let cull = vk::CullModeFlags::from_raw(u32::from(raster.cull[0]) | u32::from(raster.cull[1]) << 1);
        let bias = raster.bias.unwrap_or_default();
        let constant = bias_constant(
            &bias,
            self.targets.depth.as_ref().map(|it| it.format).unwrap_or_default(),
            self.targets.depth_format,
        );
        let factor = self.targets.attachments.scale.factor();
        let width = if can.features.wide_lines == vk::TRUE { (raster.line_width * factor).max(1.0) } else { 1.0 };
        let front = if raster.clockwise { vk::FrontFace::CLOCKWISE } else { vk::FrontFace::COUNTER_CLOCKWISE };
        let has_bias = raster.bias.is_some();
        // SAFETY: the buffer is recording.
        recorder.record(move |device, commands| unsafe {
            device.cmd_set_cull_mode(commands, cull);
            device.cmd_set_front_face(commands, front);
            device.cmd_set_line_width(commands, width);
            device.cmd_set_depth_bias_enable(commands, has_bias);
            device.cmd_set_depth_bias(commands, constant, bias.clamp, bias.slope * factor);
        });
    }

    fn record_depth_stencil(&self, recorder: &mut Recorder) {
        let (state, attachments) = (&self.state.depth_stencil, &self.targets.attachments);
        let (has_depth, has_stencil) =
            (attachments.depth.exists(), attachments.stencil.exists() && state.stencil.is_some());
        let comparison = |value: u32| vk::CompareOp::from_raw(value as i32);
        let mut bounds = state.bounds.filter(|_| has_depth);
        if recorder.device.capabilities.features.depth_bounds == vk::FALSE && bounds.take().is_some() {
            recorder.stats.warn("the device has no depth bounds test");
        }
        let [least, most] = bounds.unwrap_or([0.0, 1.0]).map(unit);
        let (test, write) = (state.depth_test.filter(|_| has_depth), has_depth && state.depth_write);
        let faces = state.stencil.unwrap_or_default().map(|face| (stencil(&face, &mut recorder.stats), face));
        // SAFETY: the buffer is recording.
        recorder.record(move |device, commands| unsafe {
            device.cmd_set_depth_test_enable(commands, test.is_some());
            device.cmd_set_depth_write_enable(commands, write);
            device.cmd_set_depth_compare_op(commands, comparison(test.unwrap_or(0)));
            device.cmd_set_depth_bounds_test_enable(commands, bounds.is_some());
            device.cmd_set_depth_bounds(commands, least, most);
            device.cmd_set_stencil_test_enable(commands, has_stencil);
            let sides = [vk::StencilFaceFlags::FRONT, vk::StencilFaceFlags::BACK];
            for (side, (([fail, pass, depth_fail], reference), face)) in sides.into_iter().zip(faces) {
                device.cmd_set_stencil_op(commands, side, fail, pass, depth_fail, comparison(face.comparison));
                device.cmd_set_stencil_compare_mask(commands, side, face.compare_mask.into());
                device.cmd_set_stencil_write_mask(commands, side, face.write_mask.into());
                device.cmd_set_stencil_reference(commands, side, reference.into());
            }
        });
    }
}
