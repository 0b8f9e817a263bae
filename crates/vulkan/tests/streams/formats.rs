//! Formats and views that Vulkan has no plain match for.

use setebos_gpu::registers::*;
use setebos_tiling::{Layout, Surface, TileMode};
use zerocopy::IntoBytes;

use crate::draws::{TARGET, assert_pixels, start};
use crate::machine::{DATA, Machine};
use crate::scene::{buffer, texture, vertex};

#[test]
fn formats_whose_bits_the_host_orders_otherwise_keep_them() {
    let mut machine = Machine::new();
    let mut stream = start(&mut machine);
    // Opaque red as floats of 10, 11 and 11 bits, and then in 2, 10, 10 and 10 normalised bits.
    for (top, info) in [(0, 7 << 2 | 7 << 8), (1, 8 << 2)] {
        let corners = [[0, top], [64, top], [0, top + 1]].map(|corner| vertex(corner, 0.0, 0xff00_00ff));
        stream
            .set_all(SPI_SHADER_USER_DATA_GS.at(0), &machine.vertices(&corners))
            .set(CB_COLOR_INFO.at(0), info)
            .draw(17, 3);
    }
    machine.run(&stream);
    assert_pixels(&machine, |_, y| [15 << 5, 3 | 0x3ff << 22, 0][y.min(2) as usize]);
}

#[test]
fn alpha_is_blended_as_alpha_wherever_it_is_stored() {
    // Alpha, red, green and blue in bytes; then red and alpha in halves.
    for (info, before, after) in
        [(10 << 2 | 3 << 11, 0xff00_ff33_u32, 0x3300_3399), (5 << 2 | 1 << 11, 0x3333_ffff, 0x9999_3333)]
    {
        let mut machine = Machine::new();
        let mut stream = start(&mut machine);
        machine.write(TARGET, [before; 4096].as_bytes());
        // Colour is multiplied by the target's alpha, and the alphas are added.
        stream.set(CB_COLOR_INFO.at(0), info).set(CB_BLEND_CONTROL.at(0), 3 << 29 | 0x0101 << 16 | 6 << 8);
        machine.rectangle(&mut stream, [0, 0, 64, 8], 0.0, 0x66ff_ffff);
        machine.run(&stream);
        assert_pixels(&machine, |_, y| if y < 8 { after } else { before });
    }
}

#[test]
fn a_texel_of_96_bits_is_three_dwords_of_a_linear_row() {
    let mut machine = Machine::new();
    let (mut stream, loaded) = (machine.scene(), DATA + (1 << 20));
    // Thirty texels take 360 bytes, so the rows are 512 apart.
    machine.write(DATA, (0..3 * 128).collect::<Vec<u32>>().as_bytes());
    let load = "image_load v[4:7], v[0:1], s[0:7] dmask:0xf dim:SQ_RSRC_IMG_2D unorm
        v_mad_u32_u24 v0, v1, 30, v0; buffer_store_dwordx4 v[4:7], v0, s[8:11], 0 idxen";
    let image = texture(DATA, &Surface::flat(TileMode::Linear, 4, 30, 3), 72);
    let load = machine.shader(&[load]);
    machine.run(stream.dispatch(load, [30, 3], &[&image, &buffer(loaded, 16, 90)]));
    for (number, texel) in (0..).zip(machine.dwords::<360>(loaded).chunks(4)) {
        let first = number / 30 * 128 + number % 30 * 3;
        assert_eq!(texel, [first, first + 1, first + 2, 1]);
    }
}

#[test]
fn a_view_for_stores_may_start_past_a_volumes_first_slice() {
    let mut machine = Machine::new();
    let (mut stream, surface) =
        (machine.scene(), Surface { volume: true, depth: 6, ..Surface::flat(TileMode::Standard4K, 4, 8, 8) });
    let mut image = texture(DATA, &surface, 20);
    (image[3], image[4], image[5]) = (image[3] + (1 << 28), 5 | 3 << 16, 1);
    let store = "v_mov_b32 v2, 1; v_mov_b32 v4, 9; image_store v4, v[0:2], s[0:7] dmask:1 dim:SQ_RSRC_IMG_3D unorm";
    let store = machine.shader(&[store]);
    machine.run(stream.dispatch(store, [8, 8], &[&image]));
    let layout = Layout::new(surface).unwrap();
    let mut packed = [0_u32; 6 * 64];
    layout.detile(0, 0, &machine.read(DATA, layout.total_bytes() as usize), packed.as_mut_bytes());
    assert_eq!(packed, std::array::from_fn(|at| if at / 64 == 4 { 9 } else { 0 }));
}

#[test]
fn formats_of_24_and_8_bits_are_drawn_to_and_sampled() {
    // Full red and a fifth of green, which as 24 bits is 0x333333.
    for (target, sampled, drawn) in [(20, 142, [0xff_ffff, 0x33]), (21, 144, [0xff, 0x33_3333])] {
        let mut machine = Machine::new();
        let (mut stream, loaded) = (start(&mut machine), DATA + (2 << 20));
        machine.rectangle(stream.set(CB_COLOR_INFO.at(0), target << 2), [0, 0, 64, 8], 0.0, 0x33ff);
        let load = "image_load v[4:5], v[0:1], s[0:7] dmask:3 dim:SQ_RSRC_IMG_2D unorm
            buffer_store_dwordx2 v[4:5], off, s[8:11], 0";
        let integers = texture(TARGET, &Surface::flat(TileMode::Linear, 4, 64, 64), sampled);
        let load = machine.shader(&[load]);
        machine.run(stream.dispatch(load, [1, 1], &[&integers, &buffer(loaded, 0, 8)]));
        assert_eq!(machine.dwords(loaded), drawn);
        assert_pixels(&machine, |_, y| if y < 8 { 0x3333_3333 | drawn[0] } else { 0 });
    }
}

#[test]
fn depth_and_stencil_are_copied_into_a_colour_target_within_the_scissor() {
    // The format with its swap, the planes that are copied, and the dwords of a pixel.
    let cases: [(u32, u32, &[u32]); 4] = [
        (4 << 2 | 7 << 8, 1, &[1.0_f32.to_bits()]),
        (20 << 2, 3, &[0x5aff_ffff]),
        (21 << 2 | 2 << 11, 2, &[0x5a]),
        (22 << 2 | 7 << 8, 3, &[1.0_f32.to_bits(), 0x5a]),
    ];
    for (info, planes, pixel) in cases {
        let mut machine = Machine::new();
        let (mut stream, depths, stencils) = (start(&mut machine), DATA + (2 << 20), DATA + (3 << 20));
        machine.write(depths, &[0xff; 1 << 16]);
        machine.write(stencils, &[0x5a; 1 << 16]);
        machine.write(TARGET, [7_u32; 8192].as_bytes());
        stream.depth_target(depths, &Surface::flat(TileMode::Depth, 2, 64, 64));
        stream.set(DB_STENCIL_INFO, 1 | 24 << 4).set(DB_STENCIL_READ_BASE, (stencils.0 >> 8) as u32);
        stream.set(CB_COLOR_INFO.at(0), info).set_all(PA_SC_WINDOW_SCISSOR_TL, &[2 | 3 << 16, 40 | 9 << 16]);
        machine.run(stream.set(DB_RENDER_CONTROL, planes << 2).pass(1));
        for (index, found) in machine.dwords::<8192>(TARGET).chunks(pixel.len()).take(4096).enumerate() {
            let is_inside = (2..40).contains(&(index % 64)) && (3..9).contains(&(index / 64));
            assert_eq!(found, if is_inside { pixel } else { &[7, 7][..pixel.len()] }, "{info:#x}, pixel {index}");
        }
    }
}
