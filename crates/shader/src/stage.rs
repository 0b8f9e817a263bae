//! The register state that a translation depends on. Fields named after a register hold its raw value.

use serde::{Deserialize, Serialize};
use setebos_rdna2::micro::Val;

use crate::NumberType;
use crate::layout::{ADDRESS_REGISTERS, OWN_USER_DATA};

/// How many lanes a guest wave has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub enum WaveSize {
    /// 32 lanes.
    Wave32,
    /// 64 lanes.
    #[default]
    Wave64,
}

/// A stage and its state. With the code, this identifies a [`Program`](crate::Program).
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub enum Stage {
    /// A shader that runs as whole groups: a compute shader, or a graphics stage that the host has no match for.
    Compute(ComputeStage),
    /// An NGG primitive shader with no geometry stage, sliced down to a vertex or tessellation evaluation shader.
    Vertex(VertexStage),
    /// A pixel shader.
    Pixel(PixelStage),
}

/// The state of a dispatch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct ComputeStage {
    /// From `CS_W32_EN` in the dispatch initiator.
    pub wave: WaveSize,
    /// `COMPUTE_PGM_RSRC1`.
    pub rsrc1: u32,
    /// `COMPUTE_PGM_RSRC2`.
    pub rsrc2: u32,
    /// `COMPUTE_TMPRING_SIZE`. Scratch becomes private memory, so the ring itself is never touched.
    pub tmpring_size: u32,
    /// Threads in a full group.
    pub threads: [u32; 3],
    /// Whether the last groups are partial: threads from [`PushConstants::thread_limit`] on then do not run.
    ///
    /// [`PushConstants::thread_limit`]: crate::layout::PushConstants::thread_limit
    pub partial_groups: bool,
    /// Whether that limit is not pushed, but lies where [`PushConstants::launch`] points. The first group's id follows it
    /// there, since an indirect dispatch cannot start past 0.
    ///
    /// [`PushConstants::launch`]: crate::layout::PushConstants::launch
    pub limit_in_memory: bool,
    /// Whether each of the host's groups runs many of the guest's, one after the other. The host's then lie along one
    /// axis, and [`PushConstants::pixel_table`] points to three dwords that count the guest's.
    ///
    /// [`PushConstants::pixel_table`]: crate::layout::PushConstants::pixel_table
    pub takes_turns: bool,
    /// What launches the groups. For a graphics stage, the registers above are that stage's own.
    pub role: Role,
    /// For a graphics stage, the user data that comes from each wave's record.
    pub indirect: IndirectUserData,
}

/// What launches a group. A graphics stage's first registers come from a [`Launch`](crate::layout::Launch).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub enum Role {
    /// A dispatch.
    #[default]
    Compute,
    /// A draw, for the vertices and control points of some patches.
    Hull,
    /// A draw, for some vertices and the primitives between them. The exports go to memory.
    Primitive,
}

/// The state of the fixed-function tessellator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Tessellator {
    /// What is divided.
    pub domain: Domain,
    /// How a factor becomes segments.
    pub spacing: Spacing,
    /// Whether each vertex is drawn as a point.
    pub points: bool,
    /// Whether triangles turn clockwise, with the origin at the top left.
    pub clockwise: bool,
}

/// The shape of a patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[allow(missing_docs, reason = "the names are the definitions")]
pub enum Domain {
    Isolines,
    Triangle,
    Quad,
}

/// How the tessellator rounds a factor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[allow(missing_docs, reason = "the names are the definitions")]
pub enum Spacing {
    Integer,
    PowerOfTwo,
    FractionalOdd,
    FractionalEven,
}

impl Domain {
    /// How many outer and inner factors a patch has.
    pub fn factors(self) -> [u32; 2] {
        match self {
            Self::Isolines => [2, 0],
            Self::Triangle => [3, 1],
            Self::Quad => [4, 2],
        }
    }
}

/// The user data that an indirect draw overwrites, as indices from the first user-data register.
///
/// A vertex shader takes these from Vulkan's draw parameters, so the guest's argument buffer is used as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct IndirectUserData {
    /// Receives `vertexOffset` or `firstVertex`, which the vertex id then leaves out.
    pub base_vertex: Option<u8>,
    /// Receives `firstInstance`.
    pub start_instance: Option<u8>,
    /// Receives the number of the draw within a multi-draw.
    pub draw_index: Option<u8>,
}

/// The state of the NGG stage.
///
/// The vertex id is Vulkan's `VertexIndex`, so a direct draw passes `GE_INDX_OFFSET` as its vertex offset. Parameter
/// export N is location N.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct VertexStage {
    /// From `GS_W32_EN` in `VGT_SHADER_STAGES_EN`.
    pub wave: WaveSize,
    /// `SPI_SHADER_PGM_RSRC1_GS`.
    pub rsrc1: u32,
    /// `SPI_SHADER_PGM_RSRC2_GS`.
    pub rsrc2: u32,
    /// `SPI_TMPRING_SIZE`.
    pub tmpring_size: u32,
    /// `PA_CL_VS_OUT_CNTL`: what the position exports after the first hold.
    pub vs_out_cntl: u32,
    /// One bit for each location to declare even if it is not exported, because the pixel shader reads it.
    pub required_parameters: u32,
    /// Whether points are drawn. Vulkan then needs a size: this is the bits of the one to use if none is exported.
    pub point_size: Option<u32>,
    /// Whether to map depth from -W..W to 0..W, for a device without `depthClipControl`.
    pub remap_depth: bool,
    /// All `None` for a direct draw.
    pub indirect: IndirectUserData,
    /// Set if the vertices come from the tessellator. The module then takes a [`Patch`](crate::layout::Patch) at
    /// location 0.
    pub tessellator: Option<Tessellator>,
}

/// The state of the pixel stage.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct PixelStage {
    /// From `PS_W32_EN` in `SPI_PS_IN_CONTROL`.
    pub wave: WaveSize,
    /// `SPI_SHADER_PGM_RSRC1_PS`.
    pub rsrc1: u32,
    /// `SPI_SHADER_PGM_RSRC2_PS`.
    pub rsrc2: u32,
    /// `SPI_TMPRING_SIZE`.
    pub tmpring_size: u32,
    /// `SPI_PS_INPUT_ENA`.
    pub input_ena: u32,
    /// `SPI_PS_INPUT_ADDR`.
    pub input_addr: u32,
    /// `SPI_PS_INPUT_CNTL_0` to `_31`. Zero those from `NUM_INTERP` on, so that stale ones make no new program.
    pub input_cntl: [u32; 32],
    /// `SPI_BARYC_CNTL`.
    pub baryc_cntl: u32,
    /// `SPI_SHADER_COL_FORMAT`.
    pub col_format: u32,
    /// `SPI_SHADER_Z_FORMAT`.
    pub z_format: u32,
    /// `DB_SHADER_CONTROL`.
    pub db_shader_control: u32,
    /// The log2 of the guest's samples per pixel. A host that has more repeats their numbers.
    pub sample_bits: u8,
    /// Where each colour export goes. An export with no target is dropped.
    pub targets: [Option<ColorTarget>; 8],
    /// Whether `mrt1` is the second source of target 0.
    pub dual_source: bool,
    /// Whether point sprites are drawn, so that inputs marked `PT_SPRITE_TEX` take the point coordinate.
    pub point_sprites: bool,
    /// `PNT_SPRITE_TOP_1` of `SPI_INTERP_CONTROL_0`: whether that coordinate runs upwards.
    pub point_sprites_upward: bool,
}

/// What a colour export is written to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct ColorTarget {
    /// The attachment's location.
    pub location: u8,
    /// The attachment's number type.
    pub number: NumberType,
    /// For each component of the attachment, the exported component that it takes.
    pub swizzle: [u8; 4],
}

/// All 256 vector registers, denormals kept for 16 and 64 bits, and NaNs clamped to zero.
const ROOMY_RSRC1: u32 = 0x2c_003f;
/// Scratch, and 16 dwords of user data.
const ROOMY_RSRC2: u32 = 1 | 16 << 1;
/// 64 KiB of scratch for a wave.
const ROOMY_TMPRING_SIZE: u32 = 64 << 12;

impl Stage {
    /// A state for code whose own is unknown: groups of 64 threads, with all their ids and 32 KiB of LDS.
    pub fn roomy_compute(wave: WaveSize) -> Self {
        let rsrc2 = ROOMY_RSRC2 | 7 << 7 | 2 << 11 | 64 << 15;
        let (rsrc1, tmpring_size) = (ROOMY_RSRC1, ROOMY_TMPRING_SIZE);
        Self::Compute(ComputeStage { wave, rsrc1, rsrc2, tmpring_size, threads: [64, 1, 1], ..ComputeStage::default() })
    }

    /// A state for code whose own is unknown: one position, and 1 KiB of LDS.
    pub fn roomy_vertex(wave: WaveSize) -> Self {
        let (rsrc1, rsrc2, tmpring_size) = (ROOMY_RSRC1, ROOMY_RSRC2 | 2 << 19, ROOMY_TMPRING_SIZE);
        Self::Vertex(VertexStage { wave, rsrc1, rsrc2, tmpring_size, ..VertexStage::default() })
    }

    /// A state for code whose own is unknown: the perspective barycentrics and the position, input N at location N,
    /// and eight targets of floats.
    pub fn roomy_pixel(wave: WaveSize) -> Self {
        let target = |location| Some(ColorTarget { location, number: NumberType::Float, swizzle: [0, 1, 2, 3] });
        Self::Pixel(PixelStage {
            wave,
            rsrc1: ROOMY_RSRC1,
            rsrc2: ROOMY_RSRC2,
            tmpring_size: ROOMY_TMPRING_SIZE,
            input_ena: 0xf02,
            input_addr: 0xf02,
            input_cntl: std::array::from_fn(|index| index as u32),
            col_format: 0x9999_9999,
            db_shader_control: 1,
            sample_bits: 3,
            targets: std::array::from_fn(|index| target(index as u8)),
            ..PixelStage::default()
        })
    }

    /// The same, less the size of a scratch ring that the shader does not use. Titles change that at will.
    pub fn without_idle_scratch(mut self) -> Self {
        if self.rsrc2() & 1 == 0 {
            let (Self::Compute(ComputeStage { tmpring_size, .. })
            | Self::Vertex(VertexStage { tmpring_size, .. })
            | Self::Pixel(PixelStage { tmpring_size, .. })) = &mut self;
            *tmpring_size = 0;
        }
        self
    }

    fn common(&self) -> (WaveSize, u32, u32, u32) {
        match self {
            Self::Compute(stage) => (stage.wave, stage.rsrc1, stage.rsrc2, stage.tmpring_size),
            Self::Vertex(stage) => (stage.wave, stage.rsrc1, stage.rsrc2, stage.tmpring_size),
            Self::Pixel(stage) => (stage.wave, stage.rsrc1, stage.rsrc2, stage.tmpring_size),
        }
    }

    pub(crate) fn is_wave64(&self) -> bool {
        self.common().0 == WaveSize::Wave64
    }

    pub(crate) fn lanes(&self) -> u32 {
        if self.is_wave64() { 64 } else { 32 }
    }

    pub(crate) fn rsrc1(&self) -> u32 {
        self.common().1
    }

    fn rsrc2(&self) -> u32 {
        self.common().2
    }

    pub(crate) fn vector_count(&self) -> u32 {
        setebos_rdna2::vector_count(self.rsrc1(), self.is_wave64())
    }

    /// Whether a dispatch runs it, rather than a draw.
    pub(crate) fn is_dispatched(&self) -> bool {
        matches!(self, Self::Compute(ComputeStage { role: Role::Compute, .. }))
    }

    pub(crate) fn takes_turns(&self) -> bool {
        matches!(self, Self::Compute(ComputeStage { takes_turns: true, .. }))
    }

    /// Each scalar register that starts with user data, and the index of its dword.
    pub(crate) fn user_registers(&self) -> impl Iterator<Item = (u32, u8)> {
        let is_merged = !(self.is_dispatched() || matches!(self, Self::Pixel(_)));
        let (first, addresses) = if is_merged { (8, &ADDRESS_REGISTERS[..]) } else { (0, &[][..]) };
        (first..).zip(0..self.user_data_count() as u8).chain(addresses.iter().copied().zip(OWN_USER_DATA as u8..))
    }

    /// How many dwords of user data the shader starts with.
    pub fn user_data_count(&self) -> u32 {
        let all = !self.is_dispatched() && self.rsrc2() >> 27 & 1 != 0;
        if all { 32 } else { self.rsrc2() >> 1 & 31 }
    }

    /// The scratch of one lane.
    pub(crate) fn scratch_bytes(&self) -> u32 {
        if self.rsrc2() & 1 == 0 { 0 } else { (self.common().3 >> 12 & 0x1fff) * 1024 / self.lanes() }
    }

    pub(crate) fn lds_bytes(&self) -> u32 {
        let granules = match self {
            Self::Compute(ComputeStage { role: Role::Compute, .. }) => self.rsrc2() >> 15 & 0x1ff,
            Self::Compute(ComputeStage { role: Role::Hull, .. }) => self.rsrc2() >> 18 & 0x1ff,
            Self::Compute(_) | Self::Vertex(_) => self.rsrc2() >> 19 & 0xff,
            Self::Pixel(_) => self.rsrc2() >> 8 & 0xff,
        };
        granules.min(128) * 512
    }
}

impl ComputeStage {
    pub(crate) fn thread_count(&self) -> u32 {
        self.threads.into_iter().fold(1, u32::saturating_mul)
    }

    /// A thread's place in its group, from its number.
    pub(crate) fn local_id<'m>(&self, index: Val<'m>) -> [Val<'m>; 3] {
        let [x, y, z] = self.threads;
        let (row, plane) = (if y * z == 1 { index.word(0) } else { index.udiv(x) }, index.udiv(x * y));
        let plane = if z == 1 { index.word(0) } else { plane };
        [index - row * x, row - plane * y, plane]
    }
}
