//! What the registers hold when a wave starts.

use setebos_rdna2::micro::{Register, Val, Wave};

use crate::ir::{Builder, Input, Interpolation, Op, Sampling, Type};
use crate::lower::FAR_CORNERS;
use crate::{ComputeStage, PixelStage, Stage, VertexStage};

pub(super) type Set<'a, 'm> = &'a mut dyn FnMut(Register, Val<'m>);

pub(super) fn registers<'m>(builder: &'m Builder, stage: &Stage, set: Set<'_, 'm>) {
    for (number, index) in stage.user_registers() {
        set(Register::scalar(number), builder.input(Input::UserData(index)));
    }
    set(Register::MODE, builder.word(setebos_rdna2::initial_mode(stage.rsrc1())));
    let active = match stage {
        Stage::Compute(group) if !stage.is_dispatched() => super::launch::registers(builder, group, stage, set),
        Stage::Compute(compute) => self::compute(builder, compute, stage, set),
        Stage::Vertex(vertex) => self::vertex(builder, vertex, set),
        Stage::Pixel(pixel) => self::pixel(builder, pixel, stage, set),
    };
    let ballot = |half| builder.op(Op::Wave(Wave::Ballot(half)), Type::B32, &[active]);
    set(Register::EXEC_LO, ballot(0));
    set(Register::EXEC_HI, if stage.is_wave64() { ballot(1) } else { builder.word(0) });
}

fn compute<'m>(builder: &'m Builder, compute: &ComputeStage, stage: &Stage, set: Set<'_, 'm>) -> Val<'m> {
    let waves = compute.thread_count().div_ceil(stage.lanes());
    let wave = if waves == 1 { builder.word(0) } else { builder.input(Input::WaveInGroup) };
    let [x, y, z] = [0, 1, 2].map(|axis| super::launch::group_id(builder, compute, axis));
    // The term for ordered appends counts a group's waves, and compilers take it for the wave's number.
    let group_size = wave.eq(0).select(1u32 << 31, 0) | wave << 6 | waves;
    // The last is the wave's offset in the scratch ring, of which it has a private copy.
    let system = [(7, x), (8, y), (9, z), (10, group_size), (0, builder.word(0))];
    let enabled = system.into_iter().filter(|(bit, _)| compute.rsrc2 >> bit & 1 != 0);
    (stage.user_data_count()..).zip(enabled).for_each(|(number, (_, value))| set(Register::scalar(number), value));
    for (axis, id) in (0..=compute.rsrc2 >> 11 & 3).zip(compute.local_id(builder.input(Input::LocalIndex))) {
        set(Register::vector(axis), id);
    }
    let full = compute.thread_count().is_multiple_of(stage.lanes()) && !compute.partial_groups;
    if full { builder.always() } else { builder.input(Input::Launched) }
}

/// The wave is the only one of its group, and has one vertex and one primitive. See [`FAR_CORNERS`].
fn vertex<'m>(builder: &'m Builder, vertex: &VertexStage, set: Set<'_, 'm>) -> Val<'m> {
    for (number, bits) in (2..).zip([1 << 12 | 1 << 22, 1 | 1 << 8 | 1 << 28, 0, 0]) {
        set(Register::scalar(number), builder.word(bits));
    }
    (0..8).for_each(|number| set(Register::vector(number), builder.word(0)));
    set(Register::vector(0), builder.word(FAR_CORNERS[0] << 16));
    set(Register::vector(1), builder.word(FAR_CORNERS[1]));
    if vertex.tessellator.is_some() {
        set(Register::scalar(4), builder.input(Input::Patch(0)));
        set(Register::vector(2), builder.input(Input::Patch(2)));
        let inputs = [Input::TessCoord(0), Input::TessCoord(1), Input::Patch(1), Input::Patch(2)];
        (5..).zip(inputs).for_each(|(number, input)| set(Register::vector(number), builder.input(input)));
        return builder.always();
    }
    let indirect = vertex.indirect;
    let patched = [
        (indirect.base_vertex, Input::BaseVertex),
        (indirect.start_instance, Input::BaseInstance),
        (indirect.draw_index, Input::DrawIndex),
    ];
    for (index, input) in patched.into_iter().filter_map(|(index, input)| Some((index?, input))) {
        set(Register::scalar(8 + u32::from(index & 31)), builder.input(input));
    }
    let base = indirect.base_vertex.map_or(builder.word(0), |_| builder.input(Input::BaseVertex));
    set(Register::vector(5), builder.input(Input::VertexIndex) - base);
    set(Register::vector(8), builder.input(Input::InstanceIndex) - builder.input(Input::BaseInstance));
    builder.always()
}

/// The bit of `SPI_BARYC_CNTL` that makes the facing an integer rather than a sign.
const FRONT_FACE_ALL_BITS: u32 = 1 << 24;

fn pixel<'m>(builder: &'m Builder, pixel: &PixelStage, stage: &Stage, set: Set<'_, 'm>) -> Val<'m> {
    // The primitive mask, then the scratch offset.
    (0..2).for_each(|index| set(Register::scalar(stage.user_data_count() + index), builder.word(0)));
    let input = |input| builder.input(input);
    let coordinate = |axis| input(Input::FragCoord(axis));
    let mut number = 0;
    for bit in (0..16).filter(|bit| (pixel.input_addr | pixel.input_ena) >> bit & 1 != 0) {
        let sampling = [Sampling::Sample, Sampling::Center, Sampling::Centroid, Sampling::Center][bit & 3];
        let pair = |interpolation| [0, 1].map(|axis| input(Input::Barycentric(interpolation, axis))).to_vec();
        let values = match bit {
            0..=2 => pair(Interpolation::Perspective(sampling)),
            3 => {
                let [i, j] = [0, 1].map(|axis| coordinate(axis).fmul(coordinate(3)));
                vec![i, j, coordinate(3)]
            }
            4..=6 => pair(Interpolation::Linear(sampling)),
            7 => vec![builder.word(0)],
            8..=10 => vec![coordinate(bit as u8 - 8)],
            11 => vec![coordinate(3).rcp()],
            12 if pixel.baryc_cntl & FRONT_FACE_ALL_BITS != 0 => vec![input(Input::FrontFacing).number()],
            12 => vec![input(Input::FrontFacing).select(1.0, -1.0)],
            13 => vec![(input(Input::SampleId) & ((1 << pixel.sample_bits) - 1)) << 8 | input(Input::Layer) << 16],
            14 => vec![input(Input::SampleMask)],
            _ => vec![coordinate(0).u32_from_float().pack16(coordinate(1).u32_from_float())],
        };
        for value in values {
            set(Register::vector(number), value);
            number += 1;
        }
    }
    !input(Input::Helper)
}
