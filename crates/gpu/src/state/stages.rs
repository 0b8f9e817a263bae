//! The shader stages, as the compiler wants them described.

use setebos_abi::GuestAddr;
use setebos_shader::layout::{OWN_USER_DATA, UserData};
use setebos_shader::{ComputeStage, Domain, PixelStage, Role, Spacing, Tessellator, VertexStage, WaveSize};

use super::{Fill, Raster};
use crate::registers::*;
use crate::{Error, field, flag};

fn wave(is_32: bool) -> WaveSize {
    if is_32 { WaveSize::Wave32 } else { WaveSize::Wave64 }
}

/// The compute shader's code and state.
pub fn compute_stage(
    registers: &Registers,
    initiator: u32,
    partial_groups: bool,
) -> Result<(GuestAddr, ComputeStage), Error> {
    let threads: [u32; 3] = std::array::from_fn(|axis| field(registers[COMPUTE_NUM_THREAD.at(axis)], 0, 16).max(1));
    Error::check_limit("the number of threads in a group", threads.into_iter().map(u64::from).product(), 1024)?;
    let stage = ComputeStage {
        wave: wave(flag(initiator, 15)),
        rsrc1: registers[COMPUTE_PGM_RSRC1],
        rsrc2: registers[COMPUTE_PGM_RSRC2],
        tmpring_size: registers[COMPUTE_TMPRING_SIZE],
        threads,
        partial_groups,
        ..ComputeStage::default()
    };
    Ok((registers.address(COMPUTE_PGM_LO, COMPUTE_PGM_HI), stage))
}

/// What `VGT_SHADER_STAGES_EN` turns on before the rasteriser.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stages {
    /// The hull shader and the tessellator.
    pub tessellation: bool,
    /// Whether the primitive shader holds a geometry shader, and so may make more than it is given.
    pub geometry: bool,
    /// Whether the primitive shader is given its primitives ready to export.
    pub pass_through: bool,
    /// Whether groups are numbered so that they can append in order, as stream output does.
    pub ordered: bool,
    /// Whether vertices are to learn the number of a primitive.
    pub primitive_id: bool,
}

impl Stages {
    /// Reads the registers.
    #[inline]
    pub fn read(registers: &Registers) -> Self {
        let [tessellation, geometry, ordered, pass_through] =
            [2, 5, 24, 25].map(|bit| flag(registers[VGT_SHADER_STAGES_EN], bit));
        let primitive_id = flag(registers[VGT_PRIMITIVEID_EN], 0) && !tessellation;
        Self { tessellation, geometry, pass_through, ordered, primitive_id }
    }

    /// Whether what the primitive shader does for a vertex depends on nothing but that vertex.
    pub fn can_slice(self) -> bool {
        !(self.geometry || self.ordered || self.primitive_id)
    }
}

/// The user data of the hull shader, or else the primitive shader.
#[inline]
pub fn user_data(registers: &Registers, role: Role) -> UserData {
    let (bank, address, back) = match role {
        Role::Hull => (SPI_SHADER_USER_DATA_HS, SPI_SHADER_USER_DATA_ADDR_LO_HS, SPI_SHADER_PGM_LO_HS),
        _ => (SPI_SHADER_USER_DATA_GS, SPI_SHADER_USER_DATA_ADDR_LO_GS, SPI_SHADER_PGM_LO_GS),
    };
    let mut data: UserData = [0; _];
    let (own, rest) = data.split_at_mut(OWN_USER_DATA);
    own.copy_from_slice(registers.slice(bank));
    let back = registers.address(back, back + 1).0;
    rest.copy_from_slice(&[registers[address], registers[address + 1], back as u32, (back >> 32) as u32]);
    data
}

/// The state of the tessellator.
pub fn tessellator(registers: &Registers) -> Result<Tessellator, Error> {
    use Spacing::*;
    let [domain, spacing, output] =
        [(0, 2), (2, 3), (5, 3)].map(|(low, width)| field(registers[VGT_TF_PARAM], low, width));
    let domains = [Domain::Isolines, Domain::Triangle, Domain::Quad];
    let spacings = [Integer, PowerOfTwo, FractionalOdd, FractionalEven];
    Ok(Tessellator {
        domain: *domains.get(domain as usize).ok_or(Error::Reserved("tessellation domain", domain))?,
        spacing: *spacings.get(spacing as usize).ok_or(Error::Reserved("tessellation spacing", spacing))?,
        points: output == 0,
        clockwise: output == 2,
    })
}

/// The code and state of the hull shader, or else the primitive shader, in groups of at least `threads`.
pub fn group_stage(registers: &Registers, role: Role, threads: u32) -> (GuestAddr, ComputeStage) {
    let (code, resources, is_32) = match role {
        Role::Hull => (SPI_SHADER_PGM_LO_LS, SPI_SHADER_PGM_RSRC1_HS, 21),
        _ => (SPI_SHADER_PGM_LO_ES, SPI_SHADER_PGM_RSRC1_GS, 22),
    };
    let is_32 = flag(registers[VGT_SHADER_STAGES_EN], is_32);
    let stage = ComputeStage {
        wave: wave(is_32),
        rsrc1: registers[resources],
        rsrc2: registers[resources + 1],
        tmpring_size: registers[SPI_TMPRING_SIZE],
        threads: [threads.next_multiple_of(if is_32 { 32 } else { 64 }), 1, 1],
        role,
        ..ComputeStage::default()
    };
    (registers.address(code, code + 1), stage)
}

/// Whether the rasteriser draws points.
fn draws_points(raster: &Raster) -> bool {
    raster.topology.fill() == Fill::Points || raster.polygon_fill == Fill::Points
}

/// The primitive shader's code and state. What depends on the renderer or the draw is left at its default.
pub fn vertex_stage(registers: &Registers, raster: &Raster) -> Result<(GuestAddr, VertexStage), Error> {
    let stages = registers[VGT_SHADER_STAGES_EN];
    if !flag(stages, 13) {
        return Err(Error::Unsupported("the legacy vertex stage"));
    } else if field(stages, 19, 2) != 0 {
        return Err(Error::Unsupported("the fast launch of primitive shaders"));
    }
    let point_size = field(registers[PA_SU_POINT_SIZE], 0, 16) as f32 / 8.0;
    let stage = VertexStage {
        wave: wave(flag(stages, 22)),
        rsrc1: registers[SPI_SHADER_PGM_RSRC1_GS],
        rsrc2: registers[SPI_SHADER_PGM_RSRC2_GS],
        tmpring_size: registers[SPI_TMPRING_SIZE],
        vs_out_cntl: registers[PA_CL_VS_OUT_CNTL],
        point_size: draws_points(raster).then_some(point_size.to_bits()),
        ..VertexStage::default()
    };
    Ok((registers.address(SPI_SHADER_PGM_LO_ES, SPI_SHADER_PGM_HI_ES), stage))
}

/// The pixel shader's code and state, unless it could have no effect. Its targets are left for the renderer to fill.
pub fn pixel_stage(registers: &Registers, raster: &Raster, has_color: bool) -> Option<(GuestAddr, PixelStage)> {
    let code = registers.address(SPI_SHADER_PGM_LO_PS, SPI_SHADER_PGM_HI_PS);
    let control = registers[DB_SHADER_CONTROL];
    // Exports of depth, stencil or coverage; kills; and the two bits that make it run for its stores.
    const HAS_EFFECT: u32 = 0b111_0100_0111;
    if code.is_null() || raster.discard || !(has_color || raster.alpha_to_coverage || control & HAS_EFFECT != 0) {
        return None;
    }
    let mut input_cntl = [0; 32];
    let inputs = field(registers[SPI_PS_IN_CONTROL], 0, 6).min(32) as usize;
    input_cntl[..inputs].copy_from_slice(&registers.slice(SPI_PS_INPUT_CNTL)[..inputs]);
    let stage = PixelStage {
        wave: wave(flag(registers[SPI_PS_IN_CONTROL], 15)),
        rsrc1: registers[SPI_SHADER_PGM_RSRC1_PS],
        rsrc2: registers[SPI_SHADER_PGM_RSRC2_PS],
        tmpring_size: registers[SPI_TMPRING_SIZE],
        input_ena: registers[SPI_PS_INPUT_ENA],
        input_addr: registers[SPI_PS_INPUT_ADDR],
        input_cntl,
        baryc_cntl: registers[SPI_BARYC_CNTL],
        col_format: registers[SPI_SHADER_COL_FORMAT],
        z_format: registers[SPI_SHADER_Z_FORMAT],
        db_shader_control: control,
        sample_bits: field(registers[PA_SC_AA_CONFIG], 0, 2) as u8,
        point_sprites: draws_points(raster) && flag(registers[SPI_INTERP_CONTROL_0], 1),
        point_sprites_upward: draws_points(raster) && flag(registers[SPI_INTERP_CONTROL_0], 14),
        ..PixelStage::default()
    };
    Some((code, stage))
}
