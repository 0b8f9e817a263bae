//! Layouts and barriers by level and layer. The validation layer checks that each use finds the layout that it names.

use setebos_gpu::pm4::Opcode;
use setebos_gpu::registers::*;
use setebos_tiling::{Layout, Surface, TileMode};
use setebos_vulkan::Options;
use zerocopy::IntoBytes;

use crate::draws::{GREEN, RED, TARGET, assert_pixels, inside, start};
use crate::machine::{DATA, Machine, Stream};
use crate::scene::texture;

const RGBA8: u32 = 56;
/// Exports the first texel of the texture in the user data, with its red as green too.
const SPREAD: &str = "v_mov_b32 v2, 0; v_mov_b32 v3, 0
    image_load v[4:7], v[2:3], s[0:7] dmask:0xf dim:SQ_RSRC_IMG_2D unorm; exp mrt0 v4, v4, v6, v7 done vm";

fn flush(stream: &mut Stream) -> &mut Stream {
    stream.packet(Opcode::EVENT_WRITE, &[&[0x410]])
}

/// The barriers over all memory, and those of images, that the second run of a stream takes.
fn barriers(machine: &mut Machine, stream: &Stream) -> [u64; 2] {
    let count = |machine: &Machine| ["barriers", "image_barriers"].map(|name| machine.count(name));
    machine.run(stream);
    let before = count(machine);
    machine.run(stream);
    [0, 1].map(|kind| count(machine)[kind] - before[kind])
}

#[test]
fn each_level_is_drawn_from_the_one_before_with_barriers_of_those_levels_alone() {
    for without in [vec![], vec!["layouts".to_owned(), "recorder_thread".to_owned()]] {
        let mut machine = Machine::with(Options { without, ..Options::default() });
        let (mut stream, surface) =
            (machine.scene(), Surface { levels: 3, ..Surface::flat(TileMode::Standard4K, 4, 256, 256) });
        machine.rectangle(stream.target(0, TARGET, &surface, 0, 0), [0, 0, 256, 256], 0.0, RED);
        stream.program(SPI_SHADER_PGM_LO_PS, machine.shader(&[SPREAD]));
        for level in 1..3 {
            let mut above = texture(TARGET, &surface, RGBA8);
            (above[3], above[5]) = (above[3] | ((level - 1) * 0x11) << 12, 2 << 4);
            flush(&mut stream).target(0, TARGET, &surface, level, 0).set_all(SPI_SHADER_USER_DATA_PS.at(0), &above);
            machine.rectangle(&mut stream, [0, 0, 256, 256], 0.0, 0);
        }
        // Only the first pass and the end of the batch wait for all memory.
        let [all_memory, images] = barriers(&mut machine, &stream);
        assert!(all_memory == 2 && images >= 4, "{all_memory}, {images}");

        let (layout, mut last) = (Layout::new(surface).unwrap(), [0_u32; 64 * 64]);
        layout.detile(2, 0, &machine.read(TARGET, layout.total_bytes() as usize), last.as_mut_bytes());
        assert_eq!(last, [RED | GREEN; _]);
    }
}

#[test]
fn a_draw_may_sample_its_own_target() {
    let mut machine = Machine::new();
    let mut stream = start(&mut machine);
    machine.rectangle(&mut stream, [0, 0, 8, 8], 0.0, RED);
    let own = texture(TARGET, &Surface::flat(TileMode::Linear, 4, 64, 64), RGBA8);
    flush(&mut stream)
        .program(SPI_SHADER_PGM_LO_PS, machine.shader(&[SPREAD]))
        .set_all(SPI_SHADER_USER_DATA_PS.at(0), &own);
    machine.rectangle(&mut stream, [8, 0, 16, 8], 0.0, 0);
    machine.run(&stream);
    assert_pixels(&machine, |x, y| inside(x, y, [0, 0, 16, 8], RED) | inside(x, y, [8, 0, 16, 8], GREEN));
}

#[test]
fn a_texture_that_has_been_sampled_may_be_stored_to_and_sampled_again() {
    let mut machine = Machine::new();
    let (mut stream, image) =
        (start(&mut machine), texture(DATA, &Surface::flat(TileMode::Standard4K, 4, 8, 8), RGBA8));
    machine.write(DATA, 0xff00_0011_u32.as_bytes());
    stream.program(SPI_SHADER_PGM_LO_PS, machine.shader(&[SPREAD])).set_all(SPI_SHADER_USER_DATA_PS.at(0), &image);
    machine.rectangle(&mut stream, [0, 0, 64, 1], 0.0, 0);
    let whiten = "v_mov_b32 v4, 1.0; v_mov_b32 v5, 1.0; v_mov_b32 v6, 1.0; v_mov_b32 v7, 1.0
        image_store v[4:7], v[0:1], s[0:7] dmask:0xf dim:SQ_RSRC_IMG_2D unorm";
    flush(stream.dispatch(machine.shader(&[whiten]), [1, 1], &[&image]));
    machine.rectangle(&mut stream, [0, 1, 64, 64], 0.0, 0);
    machine.run(&stream);
    assert_pixels(&machine, |_, y| if y == 0 { 0xff00_1111 } else { u32::MAX });
}
