//! The state that Vulkan bakes into a graphics pipeline, divided as its libraries divide it.

use ash::vk;
use serde::{Deserialize, Serialize};
use setebos_gpu::state::{Blend, BlendFactor, BlendFormula, BlendOperation, Fill};

use crate::helpers::fixup::Fixup;

/// What the stages up to the rasteriser need.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub(crate) struct Front {
    pub fixup: Fixup,
    pub primitives: Fill,
    pub polygon_fill: Fill,
    pub discard: bool,
    pub clamps_depth: bool,
    pub symmetric_depth: bool,
    pub last_provokes: bool,
    /// Whether lines follow Bresenham's rule, which only the extension for it allows.
    pub thin_lines: bool,
    pub line_stipple: Option<(u16, u32)>,
}

/// What the pixel shader and the targets both need.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub(crate) struct Coverage {
    pub samples: u32,
    pub sample_mask: u32,
    pub shaded_samples: u32,
    pub alpha_to_coverage: bool,
}

/// Formats are Vulkan's numbers, and 0 where there is no attachment.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub(crate) struct ColorState {
    pub format: i32,
    pub write_mask: u8,
    pub blend: Option<Blend>,
}

/// What the targets need.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub(crate) struct Output {
    /// With no gaps.
    pub colors: [ColorState; 8],
    pub depth_format: i32,
    pub stencil_format: i32,
    pub logic: Option<u8>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub(crate) struct Fixed {
    pub front: Front,
    pub coverage: Coverage,
    pub output: Output,
}

impl Default for Coverage {
    fn default() -> Self {
        Self { samples: 1, sample_mask: 1, shaded_samples: 1, alpha_to_coverage: false }
    }
}

impl Fixed {
    /// The state for a pixel shader that writes these locations. A target that it does not write keeps its value.
    pub fn for_outputs(mut self, written: u32) -> Self {
        for (_, color) in (0..).zip(&mut self.output.colors).filter(|(location, _)| written >> location & 1 == 0) {
            (color.write_mask, color.blend) = (0, None);
        }
        self.coverage.alpha_to_coverage &= written & 1 != 0;
        self
    }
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

impl ColorState {
    pub(super) fn state(&self) -> vk::PipelineColorBlendAttachmentState {
        let mut state = vk::PipelineColorBlendAttachmentState::default().blend_enable(self.blend.is_some());
        if let Some(blend) = self.blend {
            (state.src_color_blend_factor, state.dst_color_blend_factor, state.color_blend_op) = formula(blend.color);
            (state.src_alpha_blend_factor, state.dst_alpha_blend_factor, state.alpha_blend_op) = formula(blend.alpha);
        }
        state.color_write_mask(vk::ColorComponentFlags::from_raw(self.write_mask.into()))
    }
}
