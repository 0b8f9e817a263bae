//! Colour and depth targets.

use std::ops::Range;

use setebos_abi::GuestAddr;
use setebos_tiling::{Format, Surface, TileMode};

use crate::registers::*;
use crate::{Error, field, flag};

/// A surface and where it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Plane {
    /// The first byte.
    pub address: GuestAddr,
    /// The arrangement.
    pub surface: Surface,
}

impl Plane {
    fn new(address: GuestAddr, surface: Surface) -> Self {
        let (address, xor) = surface.mode.split_address(address.0);
        Self { address: GuestAddr(address), surface: Surface { xor, ..surface } }
    }
}

/// What a draw does to its colour targets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ColorMode {
    /// It draws.
    #[default]
    Normal,
    /// It averages the samples of target 0 into target 1.
    Resolve,
    /// It writes out what the metadata stands for, and changes no colour.
    Decompress,
    /// It copies from the depth target into target 0.
    CopyDepth(DepthCopy),
}

/// What a draw copies from its depth target. Depth is the red of the colour target, and stencil its green.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DepthCopy {
    /// Whether depth is copied, and whether stencil is.
    pub planes: [bool; 2],
    /// The one sample that is copied.
    pub sample: u32,
}

/// One colour target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColorTarget {
    /// The pixels.
    pub plane: Plane,
    /// Their format.
    pub format: Format,
    /// For each stored component, the exported channel that it takes.
    pub channels: [u8; 4],
    /// The mip level that is drawn.
    pub level: u32,
    /// The layers that are drawn.
    pub layers: Range<u32>,
    /// One bit for each exported channel that is written.
    pub write_mask: u8,
    /// Whether blending is ruled out.
    pub bypass_blend: bool,
    /// Whether blending takes the target's alpha to be 1.
    pub opaque: bool,
    /// The CMASK, if it can hold fast clears. The address still holds its pipe XOR.
    pub cmask: Option<GuestAddr>,
    /// The DCC, if it is enabled. The address still holds its pipe XOR.
    pub dcc: Option<GuestAddr>,
    /// The bits of a pixel that a fast clear stands for.
    pub clear_words: [u32; 2],
}

/// How depth is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DepthFormat {
    /// 16 bits, normalised.
    Unorm16,
    /// The low 24 bits of 32, normalised.
    Unorm24,
    /// A float.
    Float32,
}

/// The depth and stencil target. It has at least one of the two.
#[derive(Clone, Debug, PartialEq)]
pub struct DepthTarget {
    /// The depths.
    pub depth: Option<(Plane, DepthFormat)>,
    /// The stencil values, a byte each.
    pub stencil: Option<Plane>,
    /// The mip level that is drawn.
    pub level: u32,
    /// The layers that are drawn.
    pub layers: Range<u32>,
    /// The HTILE, if it is enabled.
    pub htile: Option<GuestAddr>,
    /// Whether the HTILE describes stencil too.
    pub htile_has_stencil: bool,
    /// The depth that a fast clear stands for.
    pub clear_depth: f32,
    /// The stencil value that a fast clear stands for.
    pub clear_stencil: u8,
}

/// The targets that a draw touches. Those that are bound but unused are left out, for their registers may be stale.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Targets {
    /// What happens to the colour targets.
    pub mode: ColorMode,
    /// The colour targets, by slot.
    pub colors: [Option<ColorTarget>; 8],
    /// The depth target.
    pub depth: Option<DepthTarget>,
    /// The samples per pixel that the rasteriser covers.
    pub samples: u32,
}

impl Targets {
    /// Reads the registers.
    pub fn read(registers: &Registers) -> Result<Self, Error> {
        let control = registers[DB_RENDER_CONTROL];
        let copy = DepthCopy { planes: [2, 3].map(|bit| flag(control, bit)), sample: field(control, 8, 4) };
        let (mode, masks) = match field(registers[CB_COLOR_CONTROL], 4, 3) {
            0 => (ColorMode::Normal, 0),
            1 if copy.planes.contains(&true) => (ColorMode::CopyDepth(copy), 0xf),
            1 => (ColorMode::Normal, registers[CB_TARGET_MASK] & registers[CB_SHADER_MASK]),
            3 => (ColorMode::Resolve, 0xff),
            2 | 4..=6 => (ColorMode::Decompress, 0xf),
            other => return Err(Error::Reserved("colour mode", other)),
        };
        let mut colors: [Option<ColorTarget>; 8] = Default::default();
        for (slot, color) in colors.iter_mut().enumerate() {
            let write_mask = field(masks, 4 * slot as u32, 4) as u8;
            if write_mask != 0 && field(registers[CB_COLOR_INFO.at(slot)], 2, 5) != 0 {
                *color = Some(ColorTarget::read(registers, slot, write_mask)?);
            }
        }
        // Tests, clears, copies and decompression all use the depth target.
        let uses_depth = registers[DB_DEPTH_CONTROL] & 0b1011 != 0 || registers[DB_RENDER_CONTROL] & 0x107f != 0;
        let depth = if uses_depth { DepthTarget::read(registers)? } else { None };
        Ok(Self { mode, colors, depth, samples: 1 << field(registers[PA_SC_AA_CONFIG], 0, 3) })
    }
}

fn tile_mode(value: u32) -> Result<TileMode, Error> {
    TileMode::from_field(value).ok_or(Error::Reserved("tile mode", value))
}

impl ColorTarget {
    fn read(registers: &Registers, slot: usize, write_mask: u8) -> Result<Self, Error> {
        let [info, view, attributes, size, shape] =
            [CB_COLOR_INFO, CB_COLOR_VIEW, CB_COLOR_ATTRIB, CB_COLOR_ATTRIB2, CB_COLOR_ATTRIB3]
                .map(|array| registers[array.at(slot)]);
        let address = |low: RegisterArray, high: RegisterArray| registers.address(low.at(slot), high.at(slot));
        let format = Format::from_target(field(info, 2, 5), field(info, 8, 3))
            .ok_or(Error::Reserved("target format", field(info, 2, 5)))?;
        let (first_layer, level) = (field(view, 0, 13), field(view, 26, 4));
        let volume = field(shape, 24, 2) == 2;
        let (width, height) = (field(size, 14, 14) + 1, field(size, 0, 14) + 1);
        let depth = field(shape, 0, 13) + 1;
        let last_layer = field(view, 13, 13).max(first_layer);
        let last_layer = if volume { last_layer.min((depth >> level).max(1) - 1) } else { last_layer };
        let surface = Surface {
            volume,
            depth: if volume { depth } else { depth.max(last_layer + 1) },
            levels: field(size, 28, 4) + 1,
            samples: 1 << field(attributes, 15, 2),
            ..Surface::flat(tile_mode(field(shape, 14, 5))?, format.components.bytes(), width, height)
        };
        if level >= surface.levels || first_layer > last_layer {
            return Err(Error::Malformed("a colour target's view lies outside it"));
        }
        Ok(Self {
            plane: Plane::new(address(CB_COLOR_BASE, CB_COLOR_BASE_EXT), surface),
            format,
            channels: channels(format.components.count(), field(info, 11, 2)),
            level,
            layers: first_layer..last_layer + 1,
            write_mask,
            bypass_blend: flag(info, 16),
            opaque: flag(attributes, 17),
            cmask: flag(info, 13).then(|| address(CB_COLOR_CMASK, CB_COLOR_CMASK_BASE_EXT)),
            dcc: flag(info, 28).then(|| address(CB_COLOR_DCC_BASE, CB_COLOR_DCC_BASE_EXT)),
            clear_words: [CB_COLOR_CLEAR_WORD0, CB_COLOR_CLEAR_WORD1].map(|array| registers[array.at(slot)]),
        })
    }
}

/// What `COMP_SWAP` means for a format of `count` components. Components that are not stored take alpha.
fn channels(count: u32, swap: u32) -> [u8; 4] {
    const R: u8 = 0;
    const G: u8 = 1;
    const B: u8 = 2;
    const A: u8 = 3;
    let swaps = match count {
        1 => [[R, A, A, A], [G, A, A, A], [B, A, A, A], [A, A, A, A]],
        2 => [[R, G, A, A], [R, A, A, A], [G, R, A, A], [A, R, A, A]],
        3 => [[R, G, B, A], [R, G, A, A], [B, G, R, A], [A, G, R, A]],
        _ => [[R, G, B, A], [B, G, R, A], [A, B, G, R], [A, R, G, B]],
    };
    swaps[swap as usize]
}

impl DepthTarget {
    fn read(registers: &Registers) -> Result<Option<Self>, Error> {
        let [info, stencil_info, view, size] =
            [DB_Z_INFO, DB_STENCIL_INFO, DB_DEPTH_VIEW, DB_DEPTH_SIZE_XY].map(|register| registers[register]);
        let first_layer = field(view, 0, 13);
        let last_layer = (field(view, 13, 11) | field(view, 30, 2) << 11).max(first_layer);
        let (level, levels) = (field(view, 26, 4), field(info, 16, 4) + 1);
        let plane = |info_of_plane: u32, bytes: u32, low: Register, high: Register| -> Result<Plane, Error> {
            let mode = tile_mode(field(info_of_plane, 4, 5))?;
            let flat = Surface::flat(mode, bytes, field(size, 0, 14) + 1, field(size, 16, 14) + 1);
            let surface = Surface { depth: last_layer + 1, levels, samples: 1 << field(info, 2, 2), ..flat };
            Ok(Plane::new(registers.address(low, high), surface))
        };
        let format = [None, Some(DepthFormat::Unorm16), Some(DepthFormat::Unorm24), Some(DepthFormat::Float32)];
        let depth = format[info as usize & 3].map(|format| {
            let bytes = if format == DepthFormat::Unorm16 { 2 } else { 4 };
            plane(info, bytes, DB_Z_READ_BASE, DB_Z_READ_BASE_HI).map(|plane| (plane, format))
        });
        let stencil =
            flag(stencil_info, 0).then(|| plane(stencil_info, 1, DB_STENCIL_READ_BASE, DB_STENCIL_READ_BASE_HI));
        if depth.is_none() && stencil.is_none() {
            return Ok(None);
        }
        if level >= levels {
            return Err(Error::Malformed("the depth target's view lies outside it"));
        }
        Ok(Some(Self {
            depth: depth.transpose()?,
            stencil: stencil.transpose()?,
            level,
            layers: first_layer..last_layer + 1,
            htile: flag(info, 29).then(|| registers.address(DB_HTILE_DATA_BASE, DB_HTILE_DATA_BASE_HI)),
            htile_has_stencil: !flag(stencil_info, 29),
            clear_depth: registers.float(DB_DEPTH_CLEAR),
            clear_stencil: registers[DB_STENCIL_CLEAR] as u8,
        }))
    }
}
