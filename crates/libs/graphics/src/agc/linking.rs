//! The registers that join shaders to each other, and to a kind of primitive.

use setebos_abi::{Out, Ptr, SceResult, export};
use setebos_gpu::registers::{
    GE_PC_ALLOC, SPI_PS_INPUT_CNTL, SPI_SHADER_PGM_RSRC4_GS, VGT_GS_OUT_PRIM_TYPE, VGT_PRIMITIVE_TYPE,
};
use setebos_gpu::{field, flag};

use super::shader::Shader;
use super::{INVALID_SHADER, LIBRARY, Pair};

const INTERPOLANTS: usize = 32;
/// Bits of `VGT_SHADER_STAGES_EN`.
const HAS_HULL: u32 = 1 << 2;
const HAS_GEOMETRY: u32 = 1 << 5;

/// What the rasteriser receives from a topology.
fn output_primitive(topology: u32) -> u32 {
    match topology {
        1 => 0,
        2 | 3 | 10 | 11 | 18 => 1,
        7 => 3,
        17 => 4,
        _ => 2,
    }
}

/// The context registers and the user configuration registers of a pipeline's primitives.
fn primitive_state(hull: Ptr<Shader>, geometry: Ptr<Shader>, topology: u32) -> SceResult<([Pair; 2], [Pair; 3])> {
    let geometry = Shader::at(geometry)?.specials()?;
    let hull = (!hull.is_null()).then(|| Shader::at(hull)?.specials()).transpose()?;
    let stages = Pair { value: geometry.stages.value | hull.map_or(0, |it| it.stages.value), ..geometry.stages };
    let output = match hull {
        _ if geometry.stages.value & HAS_GEOMETRY != 0 => geometry.output_primitive,
        Some(hull) => hull.output_primitive,
        None => Pair::of(VGT_GS_OUT_PRIM_TYPE, output_primitive(topology)),
    };
    let user_vgprs = hull.unwrap_or(geometry).user_vgprs;
    Ok(([stages, output], [geometry.geometry_engine, user_vgprs, Pair::of(VGT_PRIMITIVE_TYPE, topology)]))
}

#[export]
fn sceAgcCreatePrimState(
    context: Out<[Pair; 2]>,
    config: Out<[Pair; 3]>,
    hull: Ptr<Shader>,
    geometry: Ptr<Shader>,
    topology: u32,
) -> SceResult {
    let state = primitive_state(hull, geometry, topology)?;
    Ok(context.write_optional(state.0).and(config.write_optional(state.1))?)
}

#[export]
fn sceAgcUpdatePrimState(context: Ptr<[Pair; 2]>, config: Ptr<[Pair; 3]>, topology: u32) -> SceResult {
    if context.read_optional()?.is_some_and(|[stages, _]| stages.value & (HAS_HULL | HAS_GEOMETRY) == 0) {
        context.update(|[_, output]| output.value = output.value & !7 | output_primitive(topology))?;
    }
    if !config.is_null() {
        config.update(|[.., kind]| kind.value = kind.value & !0x1f | topology)?;
    }
    Ok(())
}

/// One input or output of a shader.
#[derive(Clone, Copy)]
struct Semantic(u32);

impl Semantic {
    /// One bit for each 16-bit half that is used, or 0 for 32-bit values.
    fn halves(self) -> u32 {
        field(self.0, 20, 2)
    }

    /// The `SPI_PS_INPUT_CNTL` that reads this input from `output`. With `high_leads`, an input that has only its high
    /// half takes its default from that.
    fn control(self, output: Option<Self>, high_leads: bool) -> u32 {
        let (flat, custom) = (flag(self.0, 22), flag(self.0, 24));
        let (mut default, default_high) = (field(self.0, 28, 2), field(self.0, 30, 2));
        let source = output.map_or(0, |output| field(output.0, 8, 5) | u32::from(flat || custom) << 10);
        if self.halves() == 0 {
            return source | u32::from(custom || output.is_none()) << 5 | default << 8;
        }
        let missing = !(self.halves() & output.map_or(0, Self::halves));
        let (mut no_first, mut no_second) = (missing & 1, missing >> 1 & 1);
        if high_leads && self.halves() == 2 {
            (no_first, no_second, default) = (no_second, 0, default_high);
        }
        source | no_first << 5 | default << 8 | 1 << 19 | no_second << 20 | default_high << 21 | self.halves() << 24
    }
}

fn semantics(list: Ptr<u32>, count: u32) -> SceResult<Vec<Semantic>> {
    match count {
        0 => Ok(Vec::new()),
        _ => Ok(list.iter(count.into()).map_err(|_| INVALID_SHADER)?.map(Semantic).collect()),
    }
}

/// Matches a pixel shader's inputs to outputs by their semantics. Beyond its inputs, the mapping is the identity.
fn interpolants(geometry: Ptr<Shader>, pixel: Ptr<Shader>, high_leads: bool) -> SceResult<[Pair; INTERPOLANTS]> {
    let optional = |shader: Ptr<Shader>| (!shader.is_null()).then(|| Shader::at(shader)).transpose();
    let outputs = optional(geometry)?.map_or(Ok(Vec::new()), |it| semantics(it.outputs, it.output_count.into()))?;
    let inputs = match optional(pixel)? {
        Some(pixel) if pixel.input_count as usize > INTERPOLANTS => return Err(INVALID_SHADER),
        Some(pixel) => semantics(pixel.inputs, pixel.input_count)?,
        None => Vec::new(),
    };
    let control =
        |input: &Semantic| input.control(outputs.iter().copied().find(|it| it.0 as u8 == input.0 as u8), high_leads);
    let mapping = std::array::from_fn(|index| {
        Pair::of(SPI_PS_INPUT_CNTL.at(index), inputs.get(index).map_or(index as u32, control))
    });
    optional(pixel)?.inspect(|pixel| super::forecast::announce(pixel, &mapping[..inputs.len()]));
    Ok(mapping)
}

/// The mapping of a shader's inputs if the stage before it exports just those, in their order.
pub(super) fn plain_interpolants(shader: &Shader) -> Vec<Pair> {
    let inputs = semantics(shader.inputs, shader.input_count.min(INTERPOLANTS as u32)).unwrap_or_default();
    let pair = |(index, input): (usize, &Semantic)| {
        let output = Semantic(input.halves() << 20 | (index as u32) << 8);
        Pair::of(SPI_PS_INPUT_CNTL.at(index), input.control(Some(output), true))
    };
    inputs.iter().enumerate().map(pair).collect()
}

#[export(nid = "HV4j+E0MBHE")]
fn sceAgcCreateInterpolantMapping(
    out: Out<[Pair; INTERPOLANTS]>,
    geometry: Ptr<Shader>,
    pixel: Ptr<Shader>,
) -> SceResult {
    Ok(out.write(interpolants(geometry, pixel, false)?)?)
}

#[export(nid = "dbOlWdppb4o")]
fn sceAgcCreateInterpolantMapping2(
    out: Out<[Pair; INTERPOLANTS]>,
    geometry: Ptr<Shader>,
    pixel: Ptr<Shader>,
) -> SceResult {
    Ok(out.write(interpolants(geometry, pixel, true)?)?)
}

/// Writes the interpolant mapping and the primitive state: 34 context registers, and 3 of user configuration.
#[export]
fn sceAgcLinkShaders(
    context: Ptr<Pair>,
    config: Out<[Pair; 3]>,
    hull: Ptr<Shader>,
    geometry: Ptr<Shader>,
    pixel: Ptr<Shader>,
    topology: u32,
) -> SceResult {
    let (mapping, state) = (interpolants(geometry, pixel, true)?, primitive_state(hull, geometry, topology)?);
    context.write_slice(&[mapping.as_slice(), &state.0].concat())?;
    Ok(config.write(state.1)?)
}

/// These registers only tune how many waves run at once.
#[export(partial = "any budget but none allows all the oversubscription that there is")]
fn sceAgcGetGsOversubscription(out: Out<[Pair; 2]>, _geometry: Ptr<Shader>, budget: u32) -> SceResult {
    let allowed = u32::from(budget != 0);
    Ok(out.write([Pair::of(GE_PC_ALLOC, 0x7ff * allowed), Pair::of(SPI_SHADER_PGM_RSRC4_GS, 0x7f_0000 * allowed)])?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inputs_find_their_outputs_or_take_defaults() {
        let (flat, default_one, low_half) = (1 << 22, 3 << 28, 1 << 20);
        assert_eq!(Semantic(flat | 9).control(Some(Semantic(0x0509)), false), 0x405);
        assert_eq!(Semantic(default_one | 9).control(None, false), 0x320);
        assert_eq!(Semantic(low_half).control(Some(Semantic(low_half | 0x200)), false), 0x0118_0002);
    }
}
