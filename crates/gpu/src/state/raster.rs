//! Primitives, clipping and rasterisation.

use serde::{Deserialize, Serialize};

use super::{Stages, tessellator};
use crate::registers::*;
use crate::{Error, field, flag};

/// How vertices form primitives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names are the definitions")]
pub enum Topology {
    Points,
    Lines,
    LineStrip,
    LineLoop,
    #[default]
    Triangles,
    TriangleStrip,
    TriangleFan,
    LinesAdjacent,
    LineStripAdjacent,
    TrianglesAdjacent,
    TriangleStripAdjacent,
    /// Three corners of each rectangle, from which the fourth follows.
    Rectangles,
    Quads,
    QuadStrip,
    Polygon,
    Patches,
}

impl Topology {
    fn read(registers: &Registers) -> Result<Self, Error> {
        Ok(match registers[VGT_PRIMITIVE_TYPE] & 0x3f {
            1 => Self::Points,
            2 => Self::Lines,
            3 => Self::LineStrip,
            4 => Self::Triangles,
            5 => Self::TriangleFan,
            6 => Self::TriangleStrip,
            7 | 17 => Self::Rectangles,
            9 => Self::Patches,
            10 => Self::LinesAdjacent,
            11 => Self::LineStripAdjacent,
            12 => Self::TrianglesAdjacent,
            13 => Self::TriangleStripAdjacent,
            18 => Self::LineLoop,
            19 => Self::Quads,
            20 => Self::QuadStrip,
            21 => Self::Polygon,
            other => return Err(Error::Reserved("primitive type", other)),
        })
    }

    /// What the last stage before the rasteriser makes of these primitives.
    fn after_stages(self, registers: &Registers) -> Result<Self, Error> {
        let stages = Stages::read(registers);
        Ok(match registers[VGT_GS_OUT_PRIM_TYPE] & 0x3f {
            0 if stages.geometry => Self::Points,
            1 if stages.geometry => Self::Lines,
            2 if stages.geometry => Self::Triangles,
            _ if stages.geometry => Self::Rectangles,
            _ if stages.tessellation => crate::geometry::tessellated(tessellator(registers)?),
            _ => self,
        })
    }

    /// What the rasteriser receives.
    pub fn fill(self) -> Fill {
        match self {
            Self::Points => Fill::Points,
            Self::Lines | Self::LineStrip | Self::LineLoop | Self::LinesAdjacent | Self::LineStripAdjacent => {
                Fill::Lines
            }
            _ => Fill::Solid,
        }
    }
}

/// What is drawn of a primitive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
pub enum Fill {
    /// Its corners.
    Points,
    /// Its edges.
    Lines,
    /// Its inside.
    #[default]
    Solid,
}

/// What is added to a polygon's depth.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DepthBias {
    /// A constant, in units of the last of `bits` bits.
    pub constant: f32,
    /// The bits of depth that the constant assumes: of the mantissa, if `floating`.
    pub bits: u32,
    /// Whether the unit follows the polygon's exponent.
    pub floating: bool,
    /// The factor of the depth's slope per pixel.
    pub slope: f32,
    /// The limit of the sum, or 0 for none.
    pub clamp: f32,
}

/// How primitives become samples.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Raster {
    /// How a draw's vertices form primitives.
    pub input: Topology,
    /// The same after tessellation and the geometry shader.
    pub topology: Topology,
    /// Whether nothing is rasterised.
    pub discard: bool,
    /// Whether front and back faces are dropped.
    pub cull: [bool; 2],
    /// Whether a front face turns clockwise on the screen.
    pub clockwise: bool,
    /// What is drawn of polygons.
    pub polygon_fill: Fill,
    /// Whether the front and the back are filled differently, of which `polygon_fill` is the front.
    pub two_fills: bool,
    /// Whether flat inputs come from a primitive's last vertex rather than its first.
    pub last_provokes: bool,
    /// The depth bias, if any.
    pub bias: Option<DepthBias>,
    /// The width of lines.
    pub line_width: f32,
    /// The pattern of lines, and how many pixels each of its bits covers.
    pub line_stipple: Option<(u16, u32)>,
    /// Whether primitives are clipped to the near and far planes.
    pub depth_clip: bool,
    /// Whether depth is clipped to -W..W rather than 0..W.
    pub symmetric_depth: bool,
    /// Whether positions are in pixels already.
    pub window_space: bool,
    /// One bit for each of the six planes in `PA_CL_UCP` that positions are clipped to.
    pub clip_planes: u8,
    /// One bit for each sample that may be covered.
    pub sample_mask: u16,
    /// How many times the pixel shader runs for each pixel.
    pub shaded_samples: u32,
    /// Whether alpha becomes coverage.
    pub alpha_to_coverage: bool,
}

impl Raster {
    /// Reads the registers.
    pub fn read(registers: &Registers) -> Result<Self, Error> {
        let [mode, clip, stipple] = [PA_SU_SC_MODE_CNTL, PA_CL_CLIP_CNTL, PA_SC_LINE_STIPPLE].map(|r| registers[r]);
        let input = Topology::read(registers)?;
        let topology = input.after_stages(registers)?;
        let polygons = topology != Topology::Rectangles;
        let cull = [0, 1].map(|bit| polygons && flag(mode, bit));
        let fills = [5, 8].map(|low| match field(mode, low, 3) {
            0 if flag(mode, 3) && polygons => Fill::Points,
            1 if flag(mode, 3) && polygons => Fill::Lines,
            _ => Fill::Solid,
        });
        // Vulkan has one set of state for both faces, so take that of the face that shows.
        let face = usize::from(cull[0]);
        let biased = flag(mode, if topology.fill() == Fill::Solid { 11 + face as u32 } else { 13 });
        let exports_distances = registers[PA_CL_VS_OUT_CNTL] & 0xff != 0;
        Ok(Self {
            input,
            topology,
            discard: flag(clip, 22),
            cull,
            clockwise: flag(mode, 2),
            polygon_fill: fills[face],
            two_fills: fills[0] != fills[1] && cull == [false; 2],
            last_provokes: flag(mode, 19),
            bias: biased.then(|| DepthBias::read(registers, face)),
            line_width: field(registers[PA_SU_LINE_CNTL], 0, 16) as f32 / 8.0,
            line_stipple: flag(registers[PA_SC_MODE_CNTL_0], 2).then(|| (stipple as u16, field(stipple, 16, 8) + 1)),
            depth_clip: !(flag(clip, 16) || flag(clip, 26) || flag(clip, 27)),
            symmetric_depth: !flag(clip, 19) && !is_window_space(registers),
            window_space: is_window_space(registers),
            clip_planes: if exports_distances || flag(clip, 16) { 0 } else { clip as u8 & 0x3f },
            sample_mask: registers[PA_SC_AA_MASK.at(0)] as u16,
            shaded_samples: 1 << field(registers[DB_EQAA], 4, 3),
            alpha_to_coverage: flag(registers[DB_ALPHA_TO_MASK], 0) && !flag(registers[DB_SHADER_CONTROL], 11),
        })
    }
}

/// Whether the viewport transform of x and y is off.
pub(super) fn is_window_space(registers: &Registers) -> bool {
    registers[PA_CL_VTE_CNTL] & 0b101 == 0
}

impl Fill {
    /// How many vertices a primitive of this kind has.
    pub fn corners(self) -> u32 {
        self as u32 + 1
    }
}

impl DepthBias {
    fn read(registers: &Registers, face: usize) -> Self {
        let scale = [PA_SU_POLY_OFFSET_FRONT_SCALE, PA_SU_POLY_OFFSET_BACK_SCALE][face];
        let format = registers[PA_SU_POLY_OFFSET_DB_FMT_CNTL];
        Self {
            constant: registers.float(scale + 1),
            bits: (format as u8).wrapping_neg().into(),
            floating: flag(format, 8),
            // The register is per sixteenth of a pixel.
            slope: registers.float(scale) / 16.0,
            clamp: registers.float(PA_SU_POLY_OFFSET_CLAMP),
        }
    }
}
