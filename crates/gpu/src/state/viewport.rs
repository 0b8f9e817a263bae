//! Viewports and scissors.

use super::raster::is_window_space;
use crate::registers::*;
use crate::{field, flag};

/// A rectangle of pixels. The second corner lies just outside it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rectangle {
    /// The left and the top.
    pub start: [i32; 2],
    /// The right and the bottom.
    pub end: [i32; 2],
}

impl Rectangle {
    /// The pixels that are in both.
    pub fn intersect(self, other: Self) -> Self {
        let start = [0, 1].map(|axis| self.start[axis].max(other.start[axis]));
        Self { start, end: [0, 1].map(|axis| self.end[axis].min(other.end[axis]).max(start[axis])) }
    }

    /// Reads a pair of scissor registers.
    fn read(registers: &Registers, top_left: Register, window_offset: [i32; 2]) -> Self {
        let offset = if flag(registers[top_left], 31) { [0; 2] } else { window_offset };
        let corner = |word: u32| [0, 1].map(|axis| field(word, 16 * axis as u32, 15) as i32 + offset[axis]);
        Self { start: corner(registers[top_left]), end: corner(registers[top_left + 1]) }
    }
}

/// A viewport, with the window offset and every scissor folded in.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Viewport {
    /// What x, y and z are multiplied by.
    pub scale: [f32; 3],
    /// What is then added.
    pub offset: [f32; 3],
    /// The pixels that may be drawn.
    pub scissor: Rectangle,
}

impl Viewport {
    /// How many viewports a draw can reach.
    pub fn count(registers: &Registers) -> usize {
        if flag(registers[PA_CL_VS_OUT_CNTL], 19) && !is_window_space(registers) { 16 } else { 1 }
    }

    /// Whether the clip rectangles remove pixels in a way that the scissor does not capture.
    pub fn has_clip_rule(registers: &Registers) -> bool {
        !matches!(registers[PA_SC_CLIPRECT_RULE] & 0xffff, 0xffff | 0xaaaa)
    }

    /// Reads the registers of one viewport.
    pub fn read(registers: &Registers, index: usize) -> Self {
        let window = [0, 16].map(|low| i32::from((registers[PA_SC_WINDOW_OFFSET] >> low) as i16));
        let term = |number: u32, neutral: f32| match flag(registers[PA_CL_VTE_CNTL], number) {
            true => registers.float(PA_CL_VPORT_XSCALE.at(index) + number),
            false => neutral,
        };
        let mut scale = [0, 2, 4].map(|number| term(number, 1.0));
        let mut offset = [1, 3, 5].map(|number| term(number, 0.0));
        for axis in 0..2 {
            if flag(registers[PA_SU_SC_MODE_CNTL], 16) {
                offset[axis] += window[axis] as f32;
            }
            // Pixel centres may lie on whole coordinates, as in Direct3D 9.
            if !flag(registers[PA_SU_VTX_CNTL], 0) {
                offset[axis] += 0.5;
            }
        }
        if flag(registers[DB_RENDER_CONTROL], 0) {
            (scale[2], offset[2]) = (0.0, registers.float(DB_DEPTH_CLEAR));
        }

        let mut scissor = Rectangle::read(registers, PA_SC_SCREEN_SCISSOR_TL, [0; 2])
            .intersect(Rectangle::read(registers, PA_SC_WINDOW_SCISSOR_TL, window))
            .intersect(Rectangle::read(registers, PA_SC_GENERIC_SCISSOR_TL, window));
        if flag(registers[PA_SC_MODE_CNTL_0], 1) {
            scissor = scissor.intersect(Rectangle::read(registers, PA_SC_VPORT_SCISSOR_TL.at(index), window));
        }
        if registers[PA_SC_CLIPRECT_RULE] & 0xffff == 0xaaaa {
            scissor = scissor.intersect(Rectangle::read(registers, PA_SC_CLIPRECT_TL.at(0), [0; 2]));
        }
        Self { scale, offset, scissor }
    }
}
