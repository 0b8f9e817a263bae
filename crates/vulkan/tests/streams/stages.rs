//! Geometry shaders, tessellation and stream output.

use setebos_gpu::pm4::Opcode;
use setebos_gpu::registers::*;
use setebos_vulkan::Options;

use crate::draws::{GREEN, RED, assert_pixels, inside, start};
use crate::machine::{DATA, Machine, Stream, halves};
use crate::scene::{EXPORT, FETCH, NGG, PASS_THROUGH, PROLOGUE, buffer, vertex};

/// How the front half of a fused shader ends.
const TO_BACK_HALF: &str = "s_setpc_b64 s[6:7]";

/// With primitive shaders sliced where they can be, and always whole; assembled by the CPU, and by the GPU.
fn all_paths() -> impl Iterator<Item = Machine> {
    let machine = |names: &str| {
        Machine::with(Options { without: names.split_whitespace().map(str::to_owned).collect(), ..Options::default() })
    };
    ["", "slicing", "cpu_assembly", "slicing cpu_assembly"].into_iter().map(machine)
}

#[test]
fn a_front_half_goes_on_in_whichever_back_half_is_set() {
    for mut machine in all_paths() {
        let mut stream = start(&mut machine);
        stream.program(SPI_SHADER_PGM_LO_ES, machine.shader(&[PROLOGUE, FETCH, TO_BACK_HALF]));
        let backs = ["", "v_mov_b32 v14, 0; v_mov_b32 v15, 1.0"].map(|change| machine.shader(&[change, EXPORT]));
        for (left, back) in [0, 8, 16].into_iter().zip([backs[0], backs[1], backs[0]]) {
            machine.rectangle(stream.program(SPI_SHADER_PGM_LO_GS, back), [left, 0, left + 8, 8], 0.0, RED);
        }
        machine.run(&stream);
        assert_pixels(&machine, |x, y| inside(x, y, [0, 0, 24, 8], if x / 8 == 1 { GREEN } else { RED }));
    }
}

#[test]
fn a_geometry_shader_makes_a_square_of_each_point() {
    let mut machine = Machine::new();
    let mut stream = start(&mut machine);
    // A group is one wave. Four threads take each point from LDS, and the first two of them export a triangle.
    let expand = "v_lshlrev_b32 v2, 5, v1; ds_write_b128 v2, v[10:13]; ds_write_b128 v2, v[14:17] offset:16
        s_mov_b32 exec_lo, -1; s_barrier; s_bfe_u32 s0, s2, 0x9000c; v_cmpx_gt_u32 s0, v1
        v_lshrrev_b32 v2, 2, v1; v_lshlrev_b32 v2, 5, v2; ds_read_b128 v[10:13], v2; ds_read_b128 v[14:17], v2 offset:16
        v_bfe_u32 v2, v1, 0, 1; v_cvt_f32_u32 v2, v2; v_fmac_f32 v10, 0x3c800000, v2
        v_bfe_u32 v3, v1, 1, 1; v_cvt_f32_u32 v2, v3; v_fmac_f32 v11, 0x3c800000, v2
        v_mul_lo_u32 v2, 0x100401, v1; v_add_nc_u32 v2, 0x200400, v2; v_lshl_or_b32 v2, v3, 31, v2
        exp prim v2, off, off, off done";
    let first = "v_mbcnt_lo_u32_b32 v1, -1, 0; s_and_b32 s0, s3, 0xff; v_cmpx_gt_u32 s0, v1";
    stream.program(SPI_SHADER_PGM_LO_ES, machine.shader(&[first, FETCH, TO_BACK_HALF]));
    stream.program(SPI_SHADER_PGM_LO_GS, machine.shader(&[expand, EXPORT]));
    stream.set(VGT_SHADER_STAGES_EN, NGG | 1 << 5).set(VGT_GS_OUT_PRIM_TYPE, 2).set(VGT_GS_MAX_VERT_OUT, 4);
    let points: Vec<_> = (0..20).map(|number| vertex([3 * number, 0], 0.0, 0xff00_0000 | number)).collect();
    stream.set(VGT_GS_ONCHIP_CNTL, 8 | 8 << 11).set_all(SPI_SHADER_USER_DATA_GS.at(0), &machine.vertices(&points));
    machine.run(stream.draw(1, 20));
    // The squares overlap, so they show their order, across three groups.
    assert_pixels(&machine, |x, y| inside(x, y, [0, 0, 61, 4], 0xff00_0000 | (x / 3).min(19)));
}

#[test]
fn patches_pass_through_the_rings_to_either_tessellator() {
    for mut machine in all_paths() {
        let (mut stream, factors, ring) = (start(&mut machine), DATA + (2 << 20), DATA + (3 << 20));
        // A patch has one control point. Its depth is all six of its factors.
        let hull = "v_mbcnt_lo_u32_b32 v6, -1, 0; s_and_b32 s0, s3, 0xff; v_cmpx_gt_u32 s0, v6; v_mov_b32 v5, v2";
        let store = "v_and_b32 v1, 0xff, v1; v_mul_u32_u24 v2, 24, v1; v_mov_b32 v6, v12; v_mov_b32 v7, v12
            v_mov_b32 v8, v12; buffer_store_dwordx3 v[6:8], v2, s[12:15], s4 offen
            buffer_store_dwordx3 v[6:8], v2, s[12:15], s4 offen offset:12; v_lshlrev_b32 v2, 5, v1; v_mov_b32 v12, 0
            buffer_store_dwordx4 v[10:13], v2, s[16:19], s2 offen; buffer_store_dwordx4 v[14:17], v2, s[16:19], s2 offen offset:16";
        let domain = "v_lshlrev_b32 v2, 5, v7; buffer_load_dwordx4 v[10:13], v2, s[8:11], s4 offen
            buffer_load_dwordx4 v[14:17], v2, s[8:11], s4 offen offset:16
            v_fmac_f32 v10, 0x3d000000, v5; v_fmac_f32 v11, 0x3d000000, v6";
        stream.program(SPI_SHADER_PGM_LO_LS, machine.shader(&[hull, FETCH, TO_BACK_HALF]));
        stream.program(SPI_SHADER_PGM_LO_HS, machine.shader(&[store]));
        stream.program(SPI_SHADER_PGM_LO_ES, machine.shader(&[PROLOGUE, domain, EXPORT]));
        let patches: Vec<_> =
            (0..8).map(|number| vertex([8 * number, 0], (number % 4) as f32 * 1.5, GREEN | number)).collect();
        let (points, ring) = (machine.vertices(&patches), buffer(ring, 0, 1 << 16));
        stream.set_all(SPI_SHADER_USER_DATA_HS.at(0), &[points, buffer(factors, 0, 4096), ring].concat());
        stream.set_all(SPI_SHADER_USER_DATA_GS.at(0), &ring).set(VGT_SHADER_STAGES_EN, NGG | PASS_THROUGH | 1 << 2);
        // The rings hold two groups of three patches, so the last two patches take a second pass.
        stream.set(VGT_LS_HS_CONFIG, 3 | 1 << 8 | 1 << 14).set(VGT_HS_OFFCHIP_PARAM, 1).set(VGT_TF_RING_SIZE, 1024);
        stream.set(VGT_TF_MEMORY_BASE, (factors.0 >> 8) as u32).set(VGT_TF_PARAM, 2 | 2 << 2 | 2 << 5);
        // Both tessellators must turn their triangles the same way.
        machine.run(stream.set(PA_SU_SC_MODE_CNTL, 1).draw(9, 8));
        assert_pixels(&machine, |x, y| if x / 8 % 4 == 0 { 0 } else { inside(x, y, [0, 0, 64, 8], GREEN | (x / 8)) });
    }
}

#[test]
fn stream_output_keeps_the_order_of_groups_and_counts_the_next_draw() {
    all_paths().for_each(|mut machine| stream_and_draw(&mut machine));
}

fn stream_and_draw(machine: &mut Machine) {
    let (mut stream, streamed) = (start(machine), DATA + (2 << 20));
    let reserve = "s_bfe_u32 s0, s2, 0x9000c; s_lshl_b32 s0, s0, 5; v_mov_b32 v2, s0; s_and_b32 m0, s2, 0xfff
        s_mov_b32 exec_lo, 1; ds_ordered_count v3, v2 offset:0x300 gds; s_mov_b32 exec_lo, -1; v_readfirstlane_b32 s20, v3";
    let store = "v_lshlrev_b32 v2, 5, v1; buffer_store_dwordx4 v[10:13], v2, s[12:15], s20 offen
        buffer_store_dwordx4 v[14:17], v2, s[12:15], s20 offen offset:16";
    let mut capture = stream.clone();
    capture.program(SPI_SHADER_PGM_LO_ES, machine.shader(&[reserve, PROLOGUE, FETCH, store, EXPORT]));
    // 25 rectangles take two draws of two groups. Each hides all but one column of the one before it.
    let corners =
        |number: u32| [[number, 0], [40, 0], [number, 4]].map(|corner| vertex(corner, 0.0, RED | number << 8));
    let vertices = machine.vertices(&(0..25).flat_map(corners).collect::<Vec<_>>());
    capture.set_all(SPI_SHADER_USER_DATA_GS.at(0), &[vertices, buffer(streamed, 0, 4096)].concat());
    capture.set(VGT_SHADER_STAGES_EN, NGG | PASS_THROUGH | 1 << 24).set(PA_CL_CLIP_CNTL, 1 << 22).draw(4, 36);
    // The GPU wrote the arguments of the rest.
    machine.write_on_gpu(&mut capture, DATA + 4096, &[39, 1, 36, 0]);
    capture.packet(Opcode::SET_BASE, &[&[1], &halves(DATA)]).packet(Opcode::DRAW_INDIRECT, &[&[4096, 0x280, 0x280, 2]]);
    machine.run(capture.packet(Opcode::DMA_DATA, &[&[1 << 29, 0, 0], &halves(DATA), &[4]]));

    stream.packet(Opcode::COPY_DATA, &[&[1], &halves(DATA), &[VGT_STRMOUT_DRAW_OPAQUE_BUFFER_FILLED_SIZE.0, 0]]);
    stream
        .set(VGT_STRMOUT_DRAW_OPAQUE_VERTEX_STRIDE, 8)
        .set_all(SPI_SHADER_USER_DATA_GS.at(0), &buffer(streamed, 32, 128));
    machine.run(stream.set(VGT_PRIMITIVE_TYPE, 17).packet(Opcode::DRAW_INDEX_AUTO, &[&[0, 1 << 6 | 2]]));
    assert_eq!(machine.count("stalls"), 0);
    assert_pixels(machine, |x, y| inside(x, y, [0, 0, 40, 4], RED | x.min(24) << 8));

    let register = VGT_STRMOUT_DRAW_OPAQUE_BUFFER_FILLED_SIZE.0;
    machine.run(Stream::default().packet(Opcode::COPY_DATA, &[&[5 << 8, register, 0], &halves(DATA + 8)]));
    assert_eq!(machine.dwords(DATA + 8), [75 * 32]);
}

#[test]
fn thousands_of_groups_append_in_order() {
    let mut machine = Machine::new();
    let (mut stream, streamed) = (start(&mut machine), DATA + (2 << 20));
    let append =
        "v_mov_b32 v2, 4; s_and_b32 m0, s2, 0xfff; s_mov_b32 exec_lo, 1; ds_ordered_count v3, v2 offset:0x300 gds
        s_waitcnt lgkmcnt(0); buffer_store_dword v5, v3, s[8:11], 0 offen";
    stream
        .program(SPI_SHADER_PGM_LO_ES, machine.shader(&[append]))
        .set(VGT_SHADER_STAGES_EN, NGG | PASS_THROUGH | 1 << 24);
    // A group takes ten points, and a pass 4,096 groups.
    machine.run(stream.set_all(SPI_SHADER_USER_DATA_GS.at(0), &buffer(streamed, 0, 1 << 16)).draw(1, 50_000));
    assert_eq!(machine.dwords::<5000>(streamed), std::array::from_fn(|group| 10 * group as u32));
}

#[test]
fn a_vertex_that_reads_another_lane_runs_whole() {
    let mut machine = Machine::new();
    let mut stream = start(&mut machine);
    let borrow = "v_readlane_b32 s0, v15, 2; v_mov_b32 v15, s0";
    stream.program(SPI_SHADER_PGM_LO_ES, machine.shader(&[PROLOGUE, FETCH, borrow, EXPORT]));
    let corners = [vertex([0, 0], 0.0, RED), vertex([8, 0], 0.0, RED), vertex([0, 8], 0.0, RED | GREEN)];
    stream.set_all(SPI_SHADER_USER_DATA_GS.at(0), &machine.vertices(&corners));
    machine.run(stream.draw(17, 3));
    assert_pixels(&machine, |x, y| inside(x, y, [0, 0, 8, 8], RED | GREEN));
}
