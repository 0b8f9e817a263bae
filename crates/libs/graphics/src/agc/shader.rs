//! Shader headers: making them usable, and fusing the two halves of a merged stage.

use std::mem::offset_of;

use setebos_abi::{GuestAddr, Out, Ptr, SceResult, assert_size, export};
use setebos_gpu::registers::{self, Register};
use setebos_gpu::{Forecast, ShaderKind};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::{INVALID_SHADER, INVALID_SHADER_HALVES, LIBRARY, Pair};

const MAGIC: u32 = u32::from_le_bytes(*b"1234");
const VERSION: u32 = 0x18;
/// How many pointers the description of user data starts with.
const USER_DATA_POINTERS: u64 = 5;

const COMPUTE: u8 = 0;
const PIXEL: u8 = 1;
const GEOMETRY: u8 = 2;
const HULL: u8 = 3;
const GEOMETRY_FRONT: u8 = 4;
const HULL_FRONT: u8 = 5;
const GEOMETRY_BACK: u8 = 6;
const HULL_BACK: u8 = 7;
const FETCH: u8 = 8;

/// A shader's header. In a file, each pointer is relative to its own field.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(super) struct Shader {
    magic: u32,
    version: u32,
    user_data: GuestAddr,
    code: GuestAddr,
    context_registers: Ptr<Pair>,
    shader_registers: Ptr<Pair>,
    specials: Ptr<Specials>,
    pub inputs: Ptr<u32>,
    pub outputs: Ptr<u32>,
    header_bytes: u32,
    code_bytes: u32,
    embedded_constants: u32,
    target: u32,
    pub input_count: u32,
    scratch_dwords: u16,
    pub output_count: u16,
    specials_bytes: u16,
    kind: u8,
    context_register_count: u8,
    shader_register_count: u8,
    padding: [u8; 3],
}

/// The registers that depend on how a shader is combined with others.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(super) struct Specials {
    pub geometry_engine: Pair,
    pub stages: Pair,
    dispatch_modifier: u32,
    user_data_range: [u16; 2],
    draw_modifier: u64,
    pub output_primitive: Pair,
    pub user_vgprs: Pair,
}

assert_size!(Shader, 0x60);
assert_size!(Specials, 0x30);

impl Shader {
    pub fn at(header: Ptr<Self>) -> SceResult<Self> {
        header
            .read()
            .ok()
            .filter(|it| (it.magic, it.version) == (MAGIC, VERSION) && it.kind <= FETCH)
            .ok_or(INVALID_SHADER)
    }

    pub fn specials(&self) -> SceResult<Specials> {
        self.specials.read().map_err(|_| INVALID_SHADER)
    }

    /// What the header says of its shader's state, if that shader can run by itself.
    pub fn forecast(&self) -> Option<Forecast> {
        let table = |space: Register, pairs: Ptr<Pair>, count: u8| {
            let pairs = (0..count.into()).filter_map(move |index| pairs.at(index).read().ok());
            pairs.map(move |pair| (space + (pair.offset & 0xffff), pair.value))
        };
        let mut registers: Vec<_> = table(Register::CONTEXT, self.context_registers, self.context_register_count)
            .chain(table(Register::SHADER, self.shader_registers, self.shader_register_count))
            .collect();
        let kind = match self.kind {
            COMPUTE => ShaderKind::Compute(self.specials().map_or(0, |it| it.dispatch_modifier)),
            PIXEL => ShaderKind::Pixel,
            GEOMETRY => {
                registers.push((registers::VGT_SHADER_STAGES_EN, self.specials().ok()?.stages.value));
                ShaderKind::Primitive
            }
            _ => return None,
        };
        Some(Forecast { kind, code_bytes: self.code_bytes, registers })
    }

    /// Each place at which the shader's table sets a register.
    fn entries(&self, register: Register) -> impl Iterator<Item = Ptr<Pair>> + use<> {
        let (table, offset) = (self.shader_registers, Pair::of(register, 0).offset);
        let entries = (0..self.shader_register_count.into()).map(move |index| table.at(index));
        entries.filter(move |entry| entry.read().is_ok_and(|pair| pair.offset == offset))
    }

    fn value(&self, register: Register) -> Option<u32> {
        Some(self.entries(register).next()?.read().ok()?.value)
    }

    fn change(&self, register: Register, change: impl FnOnce(u32) -> u32) -> Option<()> {
        self.entries(register).next()?.update(|pair| pair.value = change(pair.value)).ok()
    }

    /// Sets the code address in a pair of registers, from the one that they hold.
    fn point(&self, low: Register, address: impl FnOnce(u64) -> GuestAddr) -> Option<()> {
        let address = address(u64::from(self.value(low)?) << 8 | u64::from(self.value(low + 1)? & 0xff) << 40).0;
        self.change(low, |_| (address >> 8) as u32)?;
        self.change(low + 1, |old| old & !0xff | (address >> 40) as u32 & 0xff)
    }
}

/// Makes the relative pointer in a field absolute.
fn relocate(field: GuestAddr) -> SceResult<GuestAddr> {
    let absolute = |pointer: &mut GuestAddr| {
        *pointer = if pointer.is_null() { *pointer } else { field + pointer.0 };
        *pointer
    };
    Ptr::new(field).update(absolute).map_err(|_| INVALID_SHADER)
}

/// The shader is the header itself, made ready in place.
#[export]
fn sceAgcCreateShader(out: Out<Ptr<Shader>>, header: Ptr<Shader>, code: GuestAddr) -> SceResult {
    let stored = Shader::at(header)?;
    out.check()?;
    // A header that is ready already holds its code's address, and its pointers must not move again.
    if !code.spans_guest_space(stored.code_bytes.into())
        || !code.is_aligned(256)
        || stored.code.spans_guest_space(0) && stored.code != code
    {
        return Err(INVALID_SHADER);
    } else if stored.code == code {
        return Ok(out.write(header)?);
    }
    let tables = (offset_of!(Shader, context_registers)..=offset_of!(Shader, outputs)).step_by(8);
    tables.map(|offset| header.addr() + offset as u64).try_for_each(|field| relocate(field).map(drop))?;
    let user_data = relocate(header.addr() + offset_of!(Shader, user_data) as u64)?;
    if !user_data.is_null() {
        (0..USER_DATA_POINTERS).try_for_each(|index| relocate(user_data + 8 * index).map(drop))?;
    }
    Ptr::new(header.addr() + offset_of!(Shader, code) as u64).write(code)?;
    let program = match stored.kind {
        COMPUTE => Some(registers::COMPUTE_PGM_LO),
        PIXEL => Some(registers::SPI_SHADER_PGM_LO_PS),
        GEOMETRY => Some(registers::SPI_SHADER_PGM_LO_ES),
        HULL => Some(registers::SPI_SHADER_PGM_LO_LS),
        GEOMETRY_BACK => Some(registers::SPI_SHADER_PGM_LO_GS),
        HULL_BACK => Some(registers::SPI_SHADER_PGM_LO_HS),
        _ => None,
    };
    if let Some(low) = program {
        let shader = Shader::at(header)?;
        shader.point(low, |offset| code + offset).ok_or(INVALID_SHADER)?;
        super::forecast::announce(&shader, &super::linking::plain_interpolants(&shader));
    }
    Ok(out.write(header)?)
}

/// Two halves that belong together, and whether they are a geometry shader's rather than a hull shader's.
fn halves(front: Ptr<Shader>, back: Ptr<Shader>) -> SceResult<(Shader, Shader, bool)> {
    let (front, back) = (Shader::at(front)?, Shader::at(back)?);
    let (geometry, wave32_bit) = match (front.kind, back.kind) {
        (GEOMETRY_FRONT, GEOMETRY_BACK) => (true, 22),
        (HULL_FRONT, HULL_BACK) => (false, 21),
        _ => return Err(INVALID_SHADER_HALVES),
    };
    match front.specials().and_then(|it| Ok(it.stages.value ^ back.specials()?.stages.value)) {
        Ok(difference) if difference >> wave32_bit & 1 != 0 => Err(INVALID_SHADER_HALVES),
        _ => Ok((front, back, geometry)),
    }
}

/// The size and alignment of the memory that fusing needs.
#[export(nid = "dolOmWH+huQ")]
fn sceAgcGetFusedShaderSize(out: Out<[u64; 2]>, front: Ptr<Shader>, back: Ptr<Shader>) -> SceResult {
    let (_, back, _) = halves(front, back)?;
    Ok(out.write([u64::from(back.shader_register_count) * size_of::<Pair>() as u64, 4])?)
}

/// The back half, starting at the front half's code. Its registers are copied to `memory`, if there is any.
fn fuse(front: &Shader, back: &Shader, geometry: bool, memory: Ptr<Pair>) -> SceResult<Shader> {
    let mut fused = Shader { kind: if geometry { GEOMETRY } else { HULL }, user_data: GuestAddr::NULL, ..*back };
    if !memory.is_null() {
        let bytes = u64::from(back.shader_register_count) * size_of::<Pair>() as u64;
        memory.cast::<u8>().copy_from(back.shader_registers.cast(), bytes)?;
        fused.shader_registers = memory;
    }
    let (program, checksum) = match geometry {
        true => (registers::SPI_SHADER_PGM_LO_ES, registers::SPI_SHADER_PGM_CHKSUM_GS),
        false => (registers::SPI_SHADER_PGM_LO_LS, registers::SPI_SHADER_PGM_CHKSUM_HS),
    };
    fused.entries(checksum).zip(front.entries(checksum)).try_for_each(|(to, from)| to.write(from.read()?))?;
    fused.point(program, |_| front.code).ok_or(INVALID_SHADER_HALVES)?;
    Ok(fused)
}

#[export(nid = "fd5Bp5tGTgo")]
fn sceAgcJoinShaderHalves(out: Out<Shader>, front: Ptr<Shader>, back: Ptr<Shader>, memory: Ptr<Pair>) -> SceResult {
    let (front, back, geometry) = halves(front, back)?;
    Ok(out.write(fuse(&front, &back, geometry, memory)?)?)
}

/// This form also gives the whole the resources that either half needs, and the front half's user data.
#[export]
fn sceAgcFuseShaderHalves(out: Out<Shader>, front: Ptr<Shader>, back: Ptr<Shader>, memory: Ptr<Pair>) -> SceResult {
    const USER_SGPRS: u32 = 0x0800_003e;
    let (front, back, geometry) = halves(front, back)?;
    let fused = Shader { user_data: front.user_data, ..fuse(&front, &back, geometry, memory)? };
    // Each register's fields that take the greater value, and its bits that come from the front.
    let rules: [(Register, [u32; 2], u32); 2] = match geometry {
        true => [
            (registers::SPI_SHADER_PGM_RSRC1_GS, [0x3f, 3 << 29], 0),
            (registers::SPI_SHADER_PGM_RSRC2_GS, [0xf << 28, 3 << 16], USER_SGPRS | 1 << 18),
        ],
        false => [
            (registers::SPI_SHADER_PGM_RSRC1_HS, [0x3f, 3 << 28], 0),
            (registers::SPI_SHADER_PGM_RSRC2_HS, [0xf << 28, 0], USER_SGPRS),
        ],
    };
    for (register, greatest, taken) in rules {
        let first = front.value(register).ok_or(INVALID_SHADER_HALVES)?;
        let widen = |value: u32, field: u32| value & !field | (value & field).max(first & field);
        let merge = |second: u32| greatest.into_iter().fold(second & !taken | first & taken, widen);
        fused.change(register, merge).ok_or(INVALID_SHADER_HALVES)?;
    }
    Ok(out.write(fused)?)
}
