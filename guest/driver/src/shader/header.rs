//! Writes the AGC header of a compiled shader. Its layout and register tables follow what homebrew runs on a console.

use anyhow::{Result, ensure};
use setebos_rdna2::opcode::{Meaning, VectorForm};
use setebos_rdna2::{Fields, decode};

use super::ShaderStage;

/// As `UserData` in `<setebos/shader.h>`.
const USER_DATA: u32 = 8;
const FIXED_DWORDS: usize = 0x60 / 4;
const FLAT_SHADED: u32 = 1 << 22;

/// What the code exports and reads.
#[derive(Default)]
struct Usage {
    /// One more than the highest parameter that is exported or read.
    parameters: u32,
    /// One bit for each parameter that is read without interpolation.
    flat: u32,
    /// The low bit of a nibble for each colour target.
    targets: u32,
    /// Whether it can end a pixel early.
    kills: bool,
}

impl Usage {
    fn of(stage: ShaderStage, mut code: &[u32]) -> Result<Self> {
        let mut usage = Self::default();
        while !code.is_empty() {
            let instruction = decode(code, stage.is_wave64())?;
            code = &code[instruction.dwords.into()..];
            match (instruction.opcode.meaning, instruction.fields) {
                (Meaning::Vector(VectorForm::Interpolate(step), ..), Fields::Vector(fields)) => {
                    let index = u32::from(fields.src[0].0 & 31);
                    usage.parameters = usage.parameters.max(index + 1);
                    usage.flat |= u32::from(step == 2) << index;
                }
                (_, Fields::Export(fields)) => match (u32::from(fields.export.target), fields.export.enabled) {
                    (0..10, 0) => usage.kills = true,
                    (target @ 0..8, _) => usage.targets |= 1 << (4 * target),
                    (target @ 32.., _) => usage.parameters = usage.parameters.max(target - 31),
                    _ => {}
                },
                _ => {}
            }
        }
        Ok(usage)
    }
}

/// The tables that a header points to. Registers come as pairs of offset and value.
#[derive(Default)]
struct Tables {
    context: Vec<[u32; 2]>,
    shader: Vec<[u32; 2]>,
    specials: Vec<u32>,
    inputs: Vec<u32>,
    outputs: Vec<u32>,
}

fn vertex_tables(usage: &Usage, rsrc1: u32) -> Tables {
    const NO_PARAMETERS: u32 = 1 << 7;
    // The vertex and instance ids are v5 and v8, so all nine input registers are asked for.
    let (rsrc1, rsrc2) = (rsrc1 | 3 << 29, USER_DATA << 1 | 3 << 16);
    Tables {
        context: vec![
            [0x1b1, usage.parameters.checked_sub(1).map_or(NO_PARAMETERS, |last| last << 1)], // SPI_VS_OUT_CONFIG
            [0x2a1, 0],                                                                       // VGT_PRIMITIVEID_EN
            [0x1c3, 4],                                                                       // SPI_SHADER_POS_FORMAT
            [0x1c2, 1],                                                                       // SPI_SHADER_IDX_FORMAT
            [0x207, 0],                                                                       // PA_CL_VS_OUT_CNTL
            [0x2d3, 1],                                                                       // GE_NGG_SUBGRP_CNTL
            [0x2e4, 4],                                                                       // VGT_GS_INSTANCE_CNT
            [0x291, 0x2004_0080],                                                             // VGT_GS_ONCHIP_CNTL
            [0x1ff, 0x80], // GE_MAX_OUTPUT_PER_SUBGROUP
            [0x2ab, 1],    // VGT_ESGS_RING_ITEMSIZE
            [0x2ce, 0],    // VGT_GS_MAX_VERT_OUT
        ],
        shader: vec![[0xc8, 0], [0xc9, 0], [0x8a, rsrc1], [0x8b, rsrc2], [0x87, 0x3f_ffff], [0x81, 0xffff]],
        // GE_CNTL, VGT_SHADER_STAGES_EN with pass-through on, the modifiers, VGT_GS_OUT_PRIM_TYPE, GE_USER_VGPR_EN.
        specials: vec![0x25b, 0x1_0080, 0x2d5, 0x201_2010, 0, 0, 0, 0, 0, 0, 0x262, 0],
        outputs: (0..usage.parameters).map(|location| location | location << 8).collect(),
        ..Tables::default()
    }
}

fn pixel_tables(usage: &Usage, rsrc1: u32, input_ena: u32, input_addr: u32) -> Tables {
    const FORMAT_32_ABGR: u32 = 9;
    const WAVE_32: u32 = 1 << 15;
    Tables {
        context: vec![
            [0x1c4, 0],                                  // SPI_SHADER_Z_FORMAT
            [0x1c5, usage.targets * FORMAT_32_ABGR],     // SPI_SHADER_COL_FORMAT
            [0x1b3, input_ena],                          // SPI_PS_INPUT_ENA
            [0x1b4, input_addr],                         // SPI_PS_INPUT_ADDR
            [0x1b6, WAVE_32 | usage.parameters],         // SPI_PS_IN_CONTROL
            [0x1b8, 0],                                  // SPI_BARYC_CNTL
            [0x203, 0x10 | u32::from(usage.kills) << 6], // DB_SHADER_CONTROL
            [0x08f, usage.targets * 15],                 // CB_SHADER_MASK
            [0x310, 0],                                  // PA_SC_SHADER_CONTROL
        ],
        shader: vec![[0x08, 0], [0x09, 0], [0x0a, rsrc1], [0x0b, USER_DATA << 1]],
        inputs: (0..usage.parameters).map(|location| location | ((usage.flat >> location & 1) * FLAT_SHADED)).collect(),
        ..Tables::default()
    }
}

fn compute_tables(rsrc1: u32) -> Tables {
    // The ids of the group and of the thread, along x and y.
    let rsrc2 = USER_DATA << 1 | 3 << 7 | 1 << 11;
    let shader = vec![[0x20c, 0], [0x20d, 0], [0x212, rsrc1], [0x213, rsrc2], [0x207, 8], [0x208, 8], [0x209, 1]];
    Tables { shader, ..Tables::default() }
}

/// `config` is LLVM's list of register addresses and values.
pub(super) fn wrap(stage: ShaderStage, code: &[u32], config: &[u32]) -> Result<Vec<u8>> {
    // These are the sizes of the scratch rings, for graphics and for compute.
    let scratch = [0x286e8, 0xb860];
    let register =
        |address| config.as_chunks().0.iter().find(|[key, _]| *key == address).map_or(0, |[_, value]| *value);
    ensure!(scratch.map(register) == [0, 0], "the shader needs a stack");
    let usage = Usage::of(stage, code)?;
    // Keep 16- and 64-bit denormals, and clamp NaNs to zero.
    let rsrc1 = |address| register(address) & 0x3ff | 0x2c_0000;
    let (kind, tables) = match stage {
        ShaderStage::Compute => (0, compute_tables(rsrc1(0xb848))),
        ShaderStage::Vertex => (2, vertex_tables(&usage, rsrc1(0xb228))),
        ShaderStage::Pixel => (1, pixel_tables(&usage, rsrc1(0xb028), register(0x286cc), register(0x286d0))),
    };

    let mut header = vec![0; FIXED_DWORDS];
    let empty_user_data = [0; 14];
    let (context, shader) = (tables.context.as_flattened(), tables.shader.as_flattened());
    let parts = [
        (2, &empty_user_data[..]),
        (6, context),
        (8, shader),
        (10, &tables.specials),
        (12, &tables.inputs),
        (14, &tables.outputs),
    ];
    for (field, words) in parts.into_iter().filter(|(_, words)| !words.is_empty()) {
        header.resize(header.len().next_multiple_of(2), 0);
        // A pointer is stored as the distance from its own field.
        header[field] = 4 * (header.len() - field) as u32;
        header.extend(words);
    }
    header.resize(header.len().next_multiple_of(64), 0);
    (header[0], header[1]) = (u32::from_le_bytes(*b"1234"), 0x18);
    (header[16], header[17]) = (4 * header.len() as u32, 4 * code.len() as u32);
    (header[20], header[21]) = (tables.inputs.len() as u32, (tables.outputs.len() as u32) << 16);
    (header[22], header[23]) = (kind << 16 | (tables.context.len() as u32) << 24, tables.shader.len() as u32);
    Ok(header.iter().chain(code).flat_map(|word| word.to_le_bytes()).collect())
}
