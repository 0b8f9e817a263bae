//! Shaders that a title has made ready, and has yet to use.

use setebos_abi::GuestAddr;
use setebos_shader::Stage;

use crate::registers::{Register, Registers};
use crate::state::{self, Raster};

/// The stage that a shader was written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ShaderKind {
    /// A compute shader, and the initiator of its dispatches.
    Compute(u32),
    /// A primitive shader.
    Primitive,
    /// A pixel shader.
    Pixel,
}

/// What is known of a shader before its first use.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Forecast {
    /// Its stage.
    pub kind: ShaderKind,
    /// The size of its code.
    pub code_bytes: u32,
    /// The registers that come with it.
    pub registers: Vec<(Register, u32)>,
}

impl Forecast {
    /// Its code and state in a plain draw of triangles, or a dispatch of whole groups. What depends on the targets is
    /// left at its default.
    pub fn stage(&self) -> Option<(GuestAddr, Stage)> {
        let (mut registers, raster) = (Registers::default(), Raster::default());
        self.registers.iter().try_for_each(|&(register, value)| registers.set(register, value)).ok()?;
        match self.kind {
            ShaderKind::Compute(initiator) => {
                state::compute_stage(&registers, initiator, false).ok().map(|(code, it)| (code, Stage::Compute(it)))
            }
            ShaderKind::Primitive => {
                let stages = state::Stages::read(&registers);
                let (code, stage) = state::vertex_stage(&registers, &raster).ok()?;
                (stages.can_slice() && !stages.tessellation).then_some((code, Stage::Vertex(stage)))
            }
            ShaderKind::Pixel => {
                state::pixel_stage(&registers, &raster, true).map(|(code, it)| (code, Stage::Pixel(it)))
            }
        }
    }
}
