//! What draws can do that OpenGL's drivers never ask of them.

use setebos_abi::GuestAddr;
use setebos_gpu::QueueId;
use setebos_gpu::job::{Region, Step};
use setebos_gpu::pm4::Opcode;
use setebos_gpu::registers::*;
use setebos_tiling::{Surface, TileMode};
use setebos_vulkan::Options;
use zerocopy::IntoBytes;

use crate::machine::{DATA, Machine, Stream, halves};
use crate::scene::{EXPORT, FETCH, PROLOGUE, buffer, texture, vertex};

pub const TARGET: GuestAddr = GuestAddr(DATA.0 + (1 << 20));
pub const RED: u32 = 0xff00_00ff;
pub const GREEN: u32 = 0xff00_ff00;

/// A stream that draws to a linear target of 64 by 64.
pub fn start(machine: &mut Machine) -> Stream {
    machine.scene().target(0, TARGET, &Surface::flat(TileMode::Linear, 4, 64, 64), 0, 0).clone()
}

/// Checks each pixel of that target.
#[track_caller]
pub fn assert_pixels(machine: &Machine, expected: impl Fn(u32, u32) -> u32) {
    for (index, pixel) in (0..).zip(machine.dwords::<4096>(TARGET)) {
        let (x, y) = (index % 64, index / 64);
        assert!(pixel == expected(x, y), "{x}, {y} is {pixel:#x} and should be {:#x}", expected(x, y));
    }
}

/// The colour where a pixel lies in a rectangle, and else zero.
pub fn inside(x: u32, y: u32, [left, top, right, bottom]: [u32; 4], color: u32) -> u32 {
    if (left..right).contains(&x) && (top..bottom).contains(&y) { color } else { 0 }
}

fn square(machine: &mut Machine, stream: &mut Stream) {
    let corners = [[0, 0], [8, 0], [0, 8], [8, 8]].map(|corner| vertex(corner, 0.0, RED));
    stream.set_all(SPI_SHADER_USER_DATA_GS.at(0), &machine.vertices(&corners)).set(VGT_PRIMITIVE_TYPE, 6);
}

#[test]
fn the_window_offset_moves_vertices_and_scissors() {
    let mut machine = Machine::new();
    let mut stream = start(&mut machine);
    stream.set(PA_SC_WINDOW_OFFSET, 5 | 7 << 16).set(PA_SU_SC_MODE_CNTL, 1 << 16);
    stream.set_all(PA_SC_WINDOW_SCISSOR_TL, &[0, 10 | 40 << 16]);
    machine.rectangle(&mut stream, [2, 2, 20, 20], 0.0, RED);
    machine.run(&stream);
    assert_pixels(&machine, |x, y| inside(x, y, [7, 9, 15, 27], RED));
}

#[test]
fn a_fetch_shader_feeds_indices_of_one_byte_with_restart() {
    let mut machine = Machine::new();
    let mut stream = start(&mut machine);
    let fetch = machine.shader(&[FETCH, "s_setpc_b64 s[30:31]"]);
    stream.program(SPI_SHADER_PGM_LO_ES, machine.shader(&[PROLOGUE, "s_swappc_b64 s[30:31], s[12:13]", EXPORT]));
    let corners = [0, 16].map(|left| [[0, 0], [8, 0], [0, 8], [8, 8]].map(|[x, y]| vertex([left + x, y], 0.0, RED)));
    let user_data = [&machine.vertices(corners.as_flattened())[..], &halves(fetch)].concat();
    stream.set_all(SPI_SHADER_USER_DATA_GS.at(0), &user_data).set(VGT_PRIMITIVE_TYPE, 6).set(VGT_INDEX_TYPE, 2);
    stream.set(GE_MULTI_PRIM_IB_RESET_EN, 1).set(VGT_MULTI_PRIM_IB_RESET_INDX, 9);
    let indices = halves(machine.place(&[0, 1, 2, 3, 9, 4, 5, 6, 7]));
    machine.run(stream.packet(Opcode::DRAW_INDEX_2, &[&[9], &indices, &[9, 0]]));
    assert_pixels(&machine, |x, y| inside(x, y, [0, 0, 8, 8], RED) | inside(x, y, [16, 0, 24, 8], RED));
}

#[test]
fn arguments_that_the_gpu_wrote_are_not_read_back_and_absurd_ones_from_the_cpu_are_refused() {
    let mut machine = Machine::new();
    let mut stream = start(&mut machine);
    let write = machine.shader(&["v_mov_b32 v0, 4; v_mov_b32 v1, 1; buffer_store_dwordx2 v[0:1], off, s[0:3], 0"]);
    square(&mut machine, stream.dispatch(write, [1, 1], &[&buffer(DATA, 0, 16)]));
    stream.packet(Opcode::SET_BASE, &[&[1], &halves(DATA)]).packet(Opcode::DRAW_INDIRECT, &[&[0, 0x280, 0x280, 2]]);
    machine.run(&stream);
    assert_eq!(machine.count("stalls"), 0);
    assert_pixels(&machine, |x, y| inside(x, y, [0, 0, 8, 8], RED));

    machine.write(DATA, [u32::MAX; 2].as_bytes());
    let errors =
        machine.try_run(&[(QueueId::Graphics, Stream::default().packet(Opcode::DRAW_INDIRECT, &[&[0, 0, 0, 2]]))]);
    assert!(errors[0].to_string().contains("DRAW_INDIRECT: the number of vertices"), "{errors:?}");
}

#[test]
fn samples_are_counted_without_waiting_until_a_predicate_needs_them() {
    let mut machine = Machine::new();
    let mut stream = start(&mut machine);
    let report = |stream: &mut Stream, address| _ = stream.packet(Opcode::EVENT_WRITE, &[&[0x115], &halves(address)]);
    report(stream.set(DB_COUNT_CONTROL, 1 << 8), DATA);
    machine.rectangle(&mut stream, [0, 0, 10, 7], 0.0, RED);
    report(&mut stream, DATA + 8);
    machine.run(&stream);
    assert_eq!(machine.dwords::<64>(DATA).chunks(4).map(|counts| counts[2] - counts[0]).sum::<u32>(), 70);
    assert_eq!(machine.count("stalls"), 0);

    for (right, visible) in [(0, 0), (3, 1)] {
        let mut stream = Stream::default();
        report(&mut stream, DATA);
        machine.rectangle(&mut stream, [0, 0, right, 7], 0.0, RED);
        report(&mut stream, DATA + 8);
        let header = stream.packet(Opcode::SET_PREDICATION, &[&[1 << 16 | 1 << 8], &halves(DATA)]).0.len();
        stream.write(DATA + 512, &[1]).0[header] |= 1;
        machine.run(&stream);
        assert_eq!(machine.dwords(DATA + 512), [visible]);
    }
}

#[test]
fn a_compute_shader_clears_targets_through_their_metadata() {
    for (without, stalls) in [(vec![], false), (vec!["conditional_rendering".to_owned()], true)] {
        let mut machine = Machine::with(Options { without, ..Options::default() });
        let (mut stream, htile, dcc) = (machine.scene(), DATA + (3 << 20), DATA + (4 << 20));
        let surface = Surface::flat(TileMode::RenderTarget, 4, 64, 64);
        stream.target(0, TARGET, &surface, 0, 1 << 28).set(CB_COLOR_DCC_BASE.at(0), (dcc.0 >> 8) as u32);
        stream
            .depth_target(DATA + (2 << 20), &Surface::flat(TileMode::Depth, 2, 64, 64))
            .set(DB_Z_INFO, 1 | 24 << 4 | 1 << 29);
        stream
            .set(DB_HTILE_DATA_BASE, (htile.0 >> 8) as u32)
            .set(DB_DEPTH_CLEAR, 0.5_f32.to_bits())
            .set(DB_DEPTH_CONTROL, 0x12);
        let fill = machine.shader(&["v_mov_b32 v2, s4; buffer_store_dword v2, v0, s[0:3], 0 idxen"]);
        // White and a depth of a half; then metadata that asks for nothing.
        for (entries, left) in [([0xfff0, 0xc0c0_c0c0], 0), ([u32::MAX; 2], 32)] {
            for (address, entry) in [htile, dcc].into_iter().zip(entries) {
                stream.dispatch(fill, [1024, 1], &[&buffer(address, 4, 1024), &[entry]]);
            }
            machine.rectangle(&mut stream, [left, 0, left + 8, 8], 0.4, GREEN);
            machine.rectangle(&mut stream, [left, 0, left + 16, 16], 0.6, RED);
        }
        machine.run(&stream);
        assert_eq!(machine.count("stalls") > 0, stalls);
        let expected: Vec<_> = (0..4096).map(|at| if at % 32 < 8 && at < 512 { GREEN } else { u32::MAX }).collect();
        assert!(machine.picture(TARGET, surface) == expected.as_bytes());
    }
}

#[test]
fn a_pixel_shader_interpolates_by_itself() {
    let mut machine = Machine::new();
    let mut stream = start(&mut machine);
    let by_hand =
        "v_interp_mov_f32 v3, p0, attr0.x; v_interp_mov_f32 v4, p10, attr0.x; v_interp_mov_f32 v5, p20, attr0.x
        v_fmac_f32 v3, v0, v4; v_fmac_f32 v3, v1, v5; v_mov_b32 v6, 0; exp mrt0 v3, v6, v6, v6 done vm";
    stream.program(SPI_SHADER_PGM_LO_PS, machine.shader(&[by_hand]));
    // Red is 10 + 2x + 4y, and so a whole number at each pixel's centre.
    let corners = [[0, 0], [32, 0], [0, 32], [32, 32]].map(|[x, y]| vertex([x, y], 0.0, 10 + 2 * x + 4 * y));
    stream.set_all(SPI_SHADER_USER_DATA_GS.at(0), &machine.vertices(&corners));
    machine.run(stream.draw(6, 4));
    assert_pixels(&machine, |x, y| inside(x, y, [0, 0, 32, 32], 13 + 2 * x + 4 * y));
}

#[test]
fn a_texture_reads_zero_where_it_is_not_resident_and_sees_what_is_mapped_later() {
    let mut machine = Machine::new();
    let (mut stream, address) = (start(&mut machine), GuestAddr(0x30_0000_0000));
    // Each block of 64 KiB is 128 texels wide.
    let load = "v_and_b32 v3, 0xffff, v2; v_lshlrev_b32 v3, 2, v3; v_mov_b32 v4, 0
        image_load v[4:7], v[3:4], s[0:7] dmask:0xf dim:SQ_RSRC_IMG_2D unorm; exp mrt0 v4, v5, v6, v7 done vm";
    let sparse = texture(address, &Surface::flat(TileMode::Standard64K, 4, 256, 128), 56);
    stream.program(SPI_SHADER_PGM_LO_PS, machine.shader(&[load])).set_all(SPI_SHADER_USER_DATA_PS.at(0), &sparse);
    machine.rectangle(&mut stream, [0, 0, 64, 64], 0.0, 0);
    for (block, color, left) in [(1, RED, 0), (0, GREEN, GREEN)] {
        let region = Region { address: address + (block << 16), size: 1 << 16 };
        machine.runner.run(&[Step::Map(region)]).unwrap();
        machine.write(region.address, [color].repeat(1 << 14).as_bytes());
        machine.run(&stream);
        assert_pixels(&machine, |x, _| if x < 32 { left } else { RED });
    }
}

#[test]
fn a_list_restarts_with_or_without_the_extensions() {
    for without in [vec![], vec!["all".to_owned()]] {
        let mut machine = Machine::with(Options { without, ..Options::default() });
        let mut stream = start(&mut machine);
        square(&mut machine, stream.set(GE_MULTI_PRIM_IB_RESET_EN, 1).set(VGT_MULTI_PRIM_IB_RESET_INDX, u32::MAX));
        let indices = halves(machine.place(&[0, 1, 2, 3, 0xff, 2, 1, 3]));
        stream
            .set(VGT_PRIMITIVE_TYPE, 4)
            .set(VGT_INDEX_TYPE, 2)
            .packet(Opcode::DRAW_INDEX_2, &[&[8], &indices, &[8, 0]]);
        machine.run(&stream);
        assert_pixels(&machine, |x, y| inside(x, y, [0, 0, 8, 8], RED));
    }
}

#[test]
fn depth_bounds_test_the_stored_depth_or_are_reported_missing() {
    let mut machine = Machine::new();
    let mut stream = start(&mut machine);
    stream.depth_target(DATA + (2 << 20), &Surface::flat(TileMode::Depth, 2, 64, 64)).set(DB_DEPTH_CONTROL, 0x76);
    for (left, depth) in [(0, 0.2), (8, 0.5), (16, 0.8)] {
        machine.rectangle(&mut stream, [left, 0, left + 8, 8], depth, 0);
    }
    stream.set(DB_DEPTH_CONTROL, 8).set_all(DB_DEPTH_BOUNDS_MIN, &[0.4, 0.6].map(f32::to_bits));
    machine.rectangle(&mut stream, [0, 0, 64, 64], 0.9, RED);
    machine.run(&stream);
    // lavapipe has no such test, and then there must be a warning.
    let counters = machine.runner.gpu().with_renderer(|renderer| renderer.counters()).unwrap();
    let area = if counters.contains_key("warning: the device has no depth bounds test") {
        [0, 0, 64, 64]
    } else {
        [8, 0, 16, 8]
    };
    assert_pixels(&machine, |x, y| inside(x, y, area, RED));
}
