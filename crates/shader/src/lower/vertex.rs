//! The exports of a vertex.

use setebos_rdna2::micro::{Export, Val};

use crate::ir::{Builder, Op, Output, Type};
use crate::{NumberType, VertexStage};

/// Bits of `PA_CL_VS_OUT_CNTL`. The low byte enables clip distances, and the next cull distances.
const USE_POINT_SIZE: u32 = 16;
const USE_LAYER: u32 = 18;
const USE_VIEWPORT: u32 = 19;
/// This and the next two say which position exports follow the first: miscellany, and two of distances.
const MISC_VECTOR: u32 = 21;

/// The numbers of the other two vertices of the primitive that a vertex's wave has.
///
/// A shader that culls reads their positions from LDS, at their numbers times some stride. They lie beyond its end,
/// and read as opposite infinities, so that no sound test can reject the primitive. The host then does the culling.
pub(crate) const FAR_CORNERS: [u32; 2] = [0x800, 0xffff];

/// What a dword beyond the end of a vertex's LDS holds. This tells the corners apart for strides of 12 to 256 bytes.
pub(super) fn far_corner(address: Val<'_>) -> Val<'_> {
    address.ult(FAR_CORNERS[0] * 320).select(f64::INFINITY, f64::NEG_INFINITY)
}

pub(super) fn export<'m>(builder: &'m Builder, stage: &VertexStage, export: Export, args: &[Val<'m>]) -> Val<'m> {
    let (active, control) = (args[0], stage.vs_out_cntl);
    let write =
        |output, component: u32, value| builder.op(Op::Output(output, component as u8), Type::Void, &[active, value]);
    let has = |bit: u32| control >> bit & 1 != 0;
    let enabled = |component: u32| export.enabled >> component & 1 != 0;
    let mut data = [args[1], args[2], args[3], args[4]];
    if export.compressed {
        data = [0, 1, 2, 3].map(|n| (data[n as usize / 2] >> (16 * (n % 2))).f32_from_f16());
    }
    let components =
        || (0..4).filter(|&component| enabled(component)).map(|component| (component, data[component as usize]));
    match export.target {
        12 => {
            let [x, y, z, w] = [0, 1, 2, 3]
                .map(|n| if enabled(n) { data[n as usize] } else { builder.word(0).like(f64::from(n / 3)) });
            let z = if stage.remap_depth { z.fadd(w).fmul(0.5) } else { z };
            (0..).zip([x, y, z, w]).for_each(|(component, value)| _ = write(Output::Position, component, value));
        }
        13..=15 => match (0..3).filter(|&vector| has(MISC_VECTOR + vector)).nth(usize::from(export.target) - 13) {
            Some(0) => {
                let misc = [
                    (has(USE_POINT_SIZE) && enabled(0), Output::PointSize, data[0]),
                    (has(USE_LAYER) && enabled(2), Output::Layer, data[2] & 0x1fff),
                    (has(USE_VIEWPORT) && enabled(2), Output::Viewport, data[2].bits(16, 4)),
                ];
                misc.into_iter().filter(|(used, ..)| *used).for_each(|(_, output, value)| _ = write(output, 0, value));
            }
            Some(vector) => {
                // A distance that clips also culls, so each is written once, and eight are enough.
                let (clip, cull) = (control & 0xff, control >> 8 & 0xff & !control);
                for (component, value) in components() {
                    let bit = 1 << (4 * (vector - 1) + component);
                    for (mask, output) in [(clip, Output::ClipDistance), (cull, Output::CullDistance)] {
                        if mask & bit != 0 {
                            write(output, (mask & (bit - 1)).count_ones(), value);
                        }
                    }
                }
            }
            None => {}
        },
        32.. => {
            let output = Output::Location { location: export.target - 32, index: 0, number: NumberType::Float };
            components().for_each(|(component, value)| _ = write(output, component, value));
        }
        // The primitive is the host's to assemble.
        _ => {}
    }
    active
}
