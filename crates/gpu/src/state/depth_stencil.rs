//! The depth and stencil tests.

use crate::registers::*;
use crate::{field, flag};

/// The comparison that always passes. Comparisons are numbered as in Vulkan.
const ALWAYS: u32 = 7;

/// What happens to a stencil value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StencilOperation {
    /// Nothing.
    #[default]
    Keep,
    /// It becomes this value.
    Replace(u8),
    /// It becomes the reference, which the shader may have exported.
    Reference,
    /// Its bits flip.
    Invert,
    /// This is added, and the sum saturates.
    AddClamped(i16),
    /// This is added, and the sum wraps.
    AddWrapped(i16),
    /// It is combined bit by bit with the operand.
    Bitwise,
}

/// The stencil state of one side of a polygon.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StencilFace {
    /// The comparison.
    pub comparison: u32,
    /// What the stored value is compared with.
    pub reference: u8,
    /// The bits that are compared.
    pub compare_mask: u8,
    /// The bits that are written.
    pub write_mask: u8,
    /// What happens when the stencil test fails, when both tests pass, and when the depth test fails.
    pub operations: [StencilOperation; 3],
}

impl StencilFace {
    fn read(comparison: u32, operations: u32, values: u32) -> Self {
        let [reference, compare_mask, write_mask, operand] = values.to_le_bytes();
        let operations = [0, 4, 8].map(|low| match field(operations, low, 4) {
            0 => StencilOperation::Keep,
            1 => StencilOperation::Replace(0),
            2 => StencilOperation::Replace(0xff),
            3 => StencilOperation::Reference,
            4 => StencilOperation::Replace(operand),
            5 => StencilOperation::AddClamped(operand.into()),
            6 => StencilOperation::AddClamped(-i16::from(operand)),
            7 => StencilOperation::Invert,
            8 => StencilOperation::AddWrapped(operand.into()),
            9 => StencilOperation::AddWrapped(-i16::from(operand)),
            12 if operand == 0xff => StencilOperation::Invert,
            _ => StencilOperation::Bitwise,
        });
        Self { comparison, reference, compare_mask, write_mask, operations }
    }
}

/// The depth and stencil state. A clear through `DB_RENDER_CONTROL` appears as tests that always pass and write.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DepthStencil {
    /// The depth comparison, if depth is tested.
    pub depth_test: Option<u32>,
    /// Whether depth is written.
    pub depth_write: bool,
    /// The range that the stored depth must lie in.
    pub bounds: Option<[f32; 2]>,
    /// The front and the back, if stencil is tested.
    pub stencil: Option<[StencilFace; 2]>,
}

impl DepthStencil {
    /// Reads the registers.
    pub fn read(registers: &Registers) -> Self {
        let [control, render, view, operations] =
            [DB_DEPTH_CONTROL, DB_RENDER_CONTROL, DB_DEPTH_VIEW, DB_STENCIL_CONTROL]
                .map(|register| registers[register]);
        let front = StencilFace::read(field(control, 8, 3), operations, registers[DB_STENCILREFMASK]);
        let back = StencilFace::read(field(control, 20, 3), operations >> 12, registers[DB_STENCILREFMASK_BF]);
        let mut state = Self {
            depth_test: flag(control, 1).then(|| field(control, 4, 3)),
            depth_write: flag(control, 1) && flag(control, 2),
            bounds: flag(control, 3).then(|| [DB_DEPTH_BOUNDS_MIN, DB_DEPTH_BOUNDS_MAX].map(|r| registers.float(r))),
            stencil: flag(control, 0).then_some([front, if flag(control, 7) { back } else { front }]),
        };
        if flag(render, 0) {
            (state.depth_test, state.depth_write) = (Some(ALWAYS), true);
        }
        if flag(render, 1) {
            let reference = registers[DB_STENCIL_CLEAR] as u8;
            let operations = [StencilOperation::Replace(reference); 3];
            state.stencil = Some(
                [StencilFace { comparison: ALWAYS, reference, compare_mask: 0xff, write_mask: 0xff, operations }; 2],
            );
        }
        state.depth_write &= !flag(view, 24);
        if flag(view, 25) {
            state.stencil.iter_mut().flatten().for_each(|face| face.write_mask = 0);
        }
        state
    }

    /// Whether a draw can change the stencil plane.
    pub fn writes_stencil(&self) -> bool {
        let writes = |face: &StencilFace| face.write_mask != 0 && face.operations != [StencilOperation::Keep; 3];
        self.stencil.iter().flatten().any(writes)
    }
}
