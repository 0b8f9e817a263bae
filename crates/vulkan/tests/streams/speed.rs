//! What keeps frames from waiting, and what another internal resolution must not change.

use setebos_gpu::pm4::Opcode;
use setebos_gpu::registers::*;
use setebos_gpu::{Forecast, ShaderKind};
use setebos_tiling::{Surface, TileMode};
use setebos_vulkan::{Options, Scale};
use zerocopy::IntoBytes;

use crate::draws::{GREEN, RED, TARGET, inside};
use crate::machine::{DATA, Machine, Stream, halves};
use crate::scene::{buffer, texture};

#[test]
fn shaders_that_pick_descriptors_stop_being_waited_for_and_a_late_miss_is_mended() {
    let mut machine = Machine::new();
    let pick = "v_readfirstlane_b32 s12, v0; s_add_u32 s12, s12, s2; s_load_dwordx8 s[16:23], s[0:1], s12
        image_load v2, v[0:1], s[16:23] dmask:1 dim:SQ_RSRC_IMG_2D unorm; buffer_store_dword v2, off, s[4:7], 0";
    let (pick, scene, surface) = (machine.shader(&[pick]), machine.scene(), Surface::flat(TileMode::Linear, 4, 64, 1));
    let textures = [7, 9].map(|texel: u32| texture(machine.place([texel; 64].as_bytes()), &surface, 20));
    let table = halves(machine.place(textures.as_bytes()));
    let run = |machine: &mut Machine, offset: u32, count: usize| {
        let mut stream = scene.clone();
        (0..count).for_each(|_| _ = stream.dispatch(pick, [1, 1], &[&table, &[offset, 0], &buffer(DATA, 0, 4)]));
        let before = machine.count("stalls");
        machine.run(&stream);
        (machine.count("stalls") - before, machine.dwords::<1>(DATA)[0])
    };
    assert_eq!(run(&mut machine, 0, 100), (9, 7));
    assert_eq!(run(&mut machine, 32, 100), (0, 0));
    assert_eq!(run(&mut machine, 32, 100), (9, 9));
    assert_eq!(machine.count("warning: a shader missed memory or a descriptor, and that was noticed a frame late"), 1);
}

#[test]
fn a_shader_that_is_announced_is_ready_for_its_first_dispatch() {
    let mut machine = Machine::new();
    let (code, mut stream) =
        (machine.shader(&["v_mov_b32 v2, 5; buffer_store_dword v2, off, s[0:3], 0"]), machine.scene());
    let registers =
        vec![(COMPUTE_PGM_LO, (code.0 >> 8) as u32), (COMPUTE_PGM_RSRC1, 3), (COMPUTE_PGM_RSRC2, 16 << 1 | 1 << 11)];
    machine.runner.gpu().expect(Forecast { kind: ShaderKind::Compute(1 << 15), code_bytes: 16, registers });
    let is_ready = |_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        machine.count("all_compiles") == 1
    };
    assert!((0..60_000).any(is_ready));
    // The count comes a moment before the pipeline is handed over, so only translations are sure to be none.
    machine.run(stream.dispatch(code, [1, 1], &[&buffer(DATA, 0, 4)]));
    assert_eq!((machine.dwords(DATA), ["translations", "all_compiles"].map(|it| machine.count(it))), ([5], [0, 1]));
}

#[test]
fn dispatches_store_to_one_image_together_until_the_stream_orders_them() {
    let mut machine = Machine::new();
    let store =
        "v_add_nc_u32 v0, s8, v0; v_mov_b32 v2, s9; image_store v2, v[0:1], s[0:7] dmask:1 dim:SQ_RSRC_IMG_2D unorm";
    let (store, image) = (machine.shader(&[store]), texture(TARGET, &Surface::flat(TileMode::Linear, 4, 64, 1), 20));
    let scene = machine.scene();
    let barriers = [false, false, true].map(|ordered| {
        let (mut stream, before) = (scene.clone(), machine.count("barriers"));
        for part in 0..8 {
            stream.dispatch(store, [8, 1], &[&image, &[8 * part, part]]);
            if ordered {
                stream.packet(Opcode::EVENT_WRITE, &[&[0x407]]);
            }
        }
        machine.run(&stream);
        machine.count("barriers") - before
    });
    assert_eq!(barriers[2], barriers[1] + 7);
    assert_eq!(machine.dwords::<64>(TARGET), std::array::from_fn(|x| x as u32 / 8));
}

#[test]
fn pixels_scissors_depths_and_sample_counts_keep_their_meaning_at_other_resolutions() {
    for percent in [50, 150, 200] {
        let mut machine = Machine::with(Options { scale: Scale::from_percent(percent).unwrap(), ..Options::default() });
        let (mut stream, surface, copy) =
            (machine.scene(), Surface::flat(TileMode::Linear, 4, 256, 256), DATA + (4 << 20));
        let report =
            |stream: &mut Stream, address| _ = stream.packet(Opcode::EVENT_WRITE, &[&[0x115], &halves(address)]);
        machine.write(TARGET, [GREEN].repeat(256 * 100).as_bytes());
        stream.target(0, TARGET, &surface, 0, 0).set_all(PA_SC_WINDOW_SCISSOR_TL, &[0, 200 | 256 << 16]);
        stream.depth_target(DATA + (2 << 20), &Surface::flat(TileMode::Depth, 2, 256, 256)).set(DB_DEPTH_CONTROL, 0x46);
        report(stream.set(DB_COUNT_CONTROL, 1 << 8), DATA);
        machine.rectangle(&mut stream, [20, 40, 240, 140], 0.5, RED);
        machine.rectangle(&mut stream, [20, 40, 240, 140], 0.25, u32::MAX);
        report(&mut stream, DATA + 8);
        // A second pass loads the texel that lies 10 to the right of each pixel.
        let shift = "v_and_b32 v3, 0xffff, v2; v_add_nc_u32 v3, 10, v3; v_lshrrev_b32 v4, 16, v2
            image_load v[4:7], v[3:4], s[0:7] dmask:0xf dim:SQ_RSRC_IMG_2D unorm; exp mrt0 v4, v5, v6, v7 done vm";
        stream.program(SPI_SHADER_PGM_LO_PS, machine.shader(&[shift])).target(0, copy, &surface, 0, 0);
        stream.set_all(SPI_SHADER_USER_DATA_PS.at(0), &texture(TARGET, &surface, 56)).set(DB_DEPTH_CONTROL, 0);
        machine.rectangle(&mut stream, [0, 0, 256, 256], 0.0, 0);
        machine.run(&stream);
        assert_eq!(machine.dwords::<64>(DATA).chunks(4).map(|counts| counts[2] - counts[0]).sum::<u32>(), 180 * 100);
        let expected = |x: u32, y: u32| match inside(x + 10, y, [20, 40, 200, 140], RED) {
            0 => inside(x, y, [0, 0, 200, 100], GREEN),
            red => red,
        };
        let expected: Vec<u32> = (0..256 * 256).map(|at| expected(at % 256, at / 256)).collect();
        assert!(machine.read(copy, 4 * 256 * 256) == expected.as_bytes(), "{percent}");
    }
}
