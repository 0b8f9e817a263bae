//! Draws and dispatches whose indices and arguments only the GPU knows.

use setebos_abi::GuestAddr;
use setebos_gpu::pm4::Opcode;
use setebos_gpu::registers::*;
use setebos_vulkan::Options;
use zerocopy::IntoBytes;

use crate::draws::{RED, TARGET, assert_pixels, inside, start};
use crate::machine::{DATA, Machine, Random, Stream, halves};
use crate::scene::{EXPORT, FETCH, NGG, PASS_THROUGH, PROLOGUE, buffer, vertex};

const SEEN: GuestAddr = GuestAddr(DATA.0 + (4 << 20));
const SEEN_BYTES: u32 = 4 << 20;

impl Machine {
    /// Has the GPU put dwords somewhere, so that the CPU cannot read them without waiting.
    pub fn write_on_gpu(&mut self, stream: &mut Stream, to: GuestAddr, words: &[u32]) {
        let mut padded = words.to_vec();
        padded.resize(words.len().max(512), 0);
        stream.copy(to, self.place(padded.as_bytes()), 4 * padded.len() as u64);
    }
}

/// What each thread starts with, for seeded draws of every topology.
fn launches(without: &[&str]) -> Vec<Vec<u8>> {
    let without = without.iter().map(|&name| name.to_owned()).collect();
    let (mut machine, mut random) = (Machine::with(Options { without, ..Options::default() }), Random(5));
    let dump =
        "v_mov_b32 v9, s2; v_mov_b32 v10, s3; v_mov_b32 v11, s4; s_and_b32 s0, s2, 0xfff; s_bfe_u32 s1, s3, 0x40018
        s_lshl3_add_u32 s0, s0, s1; v_mbcnt_lo_u32_b32 v12, -1, 0; v_lshl_add_u32 v12, s0, 5, v12
        buffer_store_dwordx4 v[0:3], v12, s[8:11], 0 idxen; buffer_store_dwordx4 v[4:7], v12, s[8:11], 0 idxen offset:16
        buffer_store_dwordx4 v[8:11], v12, s[8:11], 0 idxen offset:32";
    let mut stream = start(&mut machine);
    stream.program(SPI_SHADER_PGM_LO_ES, machine.shader(&[dump])).set(VGT_PRIMITIVEID_EN, 1);
    stream.set_all(SPI_SHADER_USER_DATA_GS.at(0), &buffer(SEEN, 48, SEEN_BYTES / 48)).set(VGT_GS_MAX_VERT_OUT, 3);
    stream.set(VGT_GS_ONCHIP_CNTL, 90 | 17 << 11).set(VGT_MULTI_PRIM_IB_RESET_INDX, 7).set(VGT_ESGS_RING_ITEMSIZE, 3);
    let cases = [1, 2, 3, 4, 5, 6, 10, 11, 12, 13, 13, 18, 19, 20, 21, 21].into_iter().enumerate();
    let launch = |(number, topology): (usize, u32)| {
        let (mut stream, kind) = (stream.clone(), random.within(0..3) as usize);
        let geometry = (10..=13).contains(&topology) || random.within(0..2) == 0;
        stream.set(VGT_SHADER_STAGES_EN, NGG | if geometry { 1 << 5 } else { PASS_THROUGH * (number as u32 % 2) });
        stream.set(VGT_GS_INSTANCE_CNT, 1 | 2 << 2 | (random.within(0..2) as u32) << 31);
        stream.set(PA_SU_SC_MODE_CNTL, (number as u32 % 2) << 19).set(VGT_PRIMITIVE_TYPE, topology);
        stream.set(GE_MULTI_PRIM_IB_RESET_EN, 1).set(VGT_INDEX_TYPE, kind as u32).set(GE_INDX_OFFSET, 1000);
        // Runs of every length: some within a chunk, and one that spans several.
        let range = |at: u32| if (200..560).contains(&at) { 8..200 } else { 0..12 };
        let indices = (0..700).flat_map(|at| random.within(range(at)).to_le_bytes().into_iter().take([2, 4, 1][kind]));
        let indices = halves(machine.place(&indices.collect::<Vec<_>>()));
        stream.set(VGT_NUM_INSTANCES, 2).packet(Opcode::DRAW_INDEX_2, &[&[690], &indices, &[700, 0]]);
        machine.write(SEEN, &vec![0; SEEN_BYTES as usize]);
        machine.run(&stream);
        machine.read(SEEN, SEEN_BYTES as usize)
    };
    cases.map(launch).collect()
}

#[test]
fn the_gpu_launches_every_topology_as_the_cpu_does() {
    for (number, (cpu, gpu)) in launches(&[]).into_iter().zip(launches(&["cpu_assembly"])).enumerate() {
        assert!(cpu.iter().any(|&byte| byte != 0));
        assert_eq!(
            cpu.iter().zip(&gpu).position(|(a, b)| a != b).map(|at| [at / 48, at % 48 / 4]),
            None,
            "case {number}"
        );
    }
}

/// Draws up to four of eight squares in a row, through indices, arguments and a count that the GPU writes.
fn draw_squares(machine: &mut Machine, stream: &Stream, arguments: &[[u32; 5]]) {
    let (mut stream, indices) = (stream.clone(), DATA + 4096);
    let corners = |number: u32| [[0, 0], [8, 0], [8, 8], [0, 8]].map(|[x, y]| vertex([8 * number + x, y], 0.0, RED));
    let vertices = machine.vertices(&(0..8).flat_map(corners).collect::<Vec<_>>());
    stream.fill(TARGET, 0, 4 * 4096).set_all(SPI_SHADER_USER_DATA_GS.at(0), &vertices);
    machine.write_on_gpu(&mut stream, DATA, &[&[arguments.len() as u32], arguments.as_flattened()].concat());
    machine.write_on_gpu(&mut stream, indices, &(0..32).collect::<Vec<_>>());
    stream.set(VGT_PRIMITIVE_TYPE, 19).set(VGT_INDEX_TYPE, 1).packet(Opcode::SET_BASE, &[&[1], &halves(DATA)]);
    stream.packet(Opcode::INDEX_BASE, &[&halves(indices)]).packet(Opcode::INDEX_BUFFER_SIZE, &[&[32]]);
    // The vertex offset goes to the fifth dword of user data.
    let body = [4, 0x90, 0x280, 1 << 30, 4];
    machine.run(stream.packet(Opcode::DRAW_INDEX_INDIRECT_MULTI, &[&body, &halves(DATA), &[20, 0]]));
}

#[test]
fn no_draw_reads_its_arguments_back_and_an_absurd_one_is_cut_short() {
    for without in [vec![], vec!["slicing".to_owned()]] {
        let mut machine = Machine::with(Options { without, ..Options::default() });
        let mut stream = start(&mut machine);
        stream.program(SPI_SHADER_PGM_LO_ES, machine.shader(&[PROLOGUE, "v_add_nc_u32 v5, s12, v5", FETCH, EXPORT]));
        // The only square that shows is the last of more than later draws are sure to have room for.
        draw_squares(&mut machine, &stream, &[[4, 30_000, 0, 32, 0], [4, 1, 0, 0, 0]]);
        assert_eq!(machine.count("stalls"), 0);
        assert_pixels(&machine, |x, y| inside(x, y, [0, 0, 8, 8], RED));

        let stalls = machine.count("stalls");
        draw_squares(&mut machine, &stream, &[[9, 1, 4, 0, 0], [4, 0, 0, 0, 0], [4, 3, 8, 16, 0]]);
        assert_eq!(machine.count("stalls"), stalls);
        assert_pixels(&machine, |x, y| inside(x, y, [8, 0, 24, 8], RED) | inside(x, y, [48, 0, 56, 8], RED));

        draw_squares(&mut machine, &stream, &[[4, u32::MAX, 32, 0, 0]]);
        assert_eq!(
            machine.count("warning: a draw whose arguments the GPU wrote outgrew its room, and was cut short"),
            1
        );
    }
}

#[test]
fn a_dispatch_takes_its_size_in_threads_from_the_gpu_unless_that_is_absurd() {
    let mut machine = Machine::new();
    let mut stream = machine.scene();
    let mark =
        machine.shader(&["v_lshl_add_u32 v0, s16, 4, v0; v_mov_b32 v1, 1; buffer_store_dword v1, v0, s[0:3], 0 idxen"]);
    stream.program(COMPUTE_PGM_LO, mark).set(COMPUTE_PGM_RSRC2, 16 << 1 | 1 << 7);
    stream.set_all(COMPUTE_NUM_THREAD.at(0), &[16, 1, 1]).set_all(COMPUTE_USER_DATA.at(0), &buffer(SEEN, 4, 64));
    stream.packet(Opcode::SET_BASE, &[&[1], &halves(DATA)]);
    for size in [[37, 1, 1], [u32::MAX; 3]] {
        machine.write_on_gpu(&mut stream, DATA, &size);
        stream.packet(Opcode::DISPATCH_INDIRECT, &[&[0, 1 << 15 | 1 << 5 | 1]]);
    }
    machine.run(&stream);
    assert_eq!(machine.count("stalls"), 0);
    assert_eq!(machine.count("warning: a dispatch whose size the GPU wrote passed a limit, and was left out"), 1);
    assert_eq!(machine.dwords::<64>(SEEN), std::array::from_fn(|thread| u32::from(thread < 37)));
}

#[test]
fn a_dispatch_whose_size_the_gpu_wrote_may_start_past_its_first_group() {
    let mut machine = Machine::new();
    let mut stream = machine.scene();
    let mark =
        machine.shader(&["v_lshl_add_u32 v0, s16, 4, v0; v_mov_b32 v1, 1; buffer_store_dword v1, v0, s[0:3], 0 idxen"]);
    stream.program(COMPUTE_PGM_LO, mark).set(COMPUTE_PGM_RSRC2, 16 << 1 | 1 << 7).set(COMPUTE_START.at(0), 1);
    stream.set_all(COMPUTE_NUM_THREAD.at(0), &[16, 1, 1]).set_all(COMPUTE_USER_DATA.at(0), &buffer(SEEN, 4, 64));
    machine.write_on_gpu(stream.packet(Opcode::SET_BASE, &[&[1], &halves(DATA)]), DATA, &[3, 1, 1]);
    machine.run(stream.packet(Opcode::DISPATCH_INDIRECT, &[&[0, 1 << 15 | 1]]));
    assert_eq!(machine.count("stalls"), 0);
    assert_eq!(machine.dwords::<64>(SEEN), std::array::from_fn(|thread| u32::from((16..48).contains(&thread))));
}

#[test]
fn the_gpu_leaves_out_an_absurd_plain_draw_and_keeps_the_others_in_one_pass() {
    let mut machine = Machine::new();
    let mut stream = start(&mut machine);
    let corners = |number: u32| [[0, 0], [8, 0], [0, 8], [8, 8]].map(|[x, y]| vertex([8 * number + x, y], 0.0, RED));
    stream.set_all(SPI_SHADER_USER_DATA_GS.at(0), &machine.vertices(&(0..8).flat_map(corners).collect::<Vec<_>>()));
    // A count of three, and then four draws, of which the last lies past the count.
    let arguments =
        [[3, 0, 0, 0], [4, 1, 0, 0], [u32::MAX, u32::MAX, 4, 0], [4, 1, 8, 0], [u32::MAX, 9, 0, 0], [4, 1, 20, 0]];
    machine.write_on_gpu(&mut stream, DATA, arguments.as_flattened());
    stream.set(VGT_PRIMITIVE_TYPE, 6).packet(Opcode::SET_BASE, &[&[1], &halves(DATA)]);
    stream.packet(Opcode::DRAW_INDIRECT_MULTI, &[&[16, 0x280, 0x280, 1 << 30, 4], &halves(DATA), &[16, 2]]);
    machine.run(stream.packet(Opcode::DRAW_INDIRECT, &[&[80, 0x280, 0x280, 2]]));
    assert_eq!(["stalls", "render_passes"].map(|name| machine.count(name)), [0, 1]);
    assert_eq!(machine.count("warning: a draw whose size the GPU wrote passed a limit, and was left out"), 1);
    assert_pixels(&machine, |x, y| if matches!(x / 8, 0 | 2 | 5) && y < 8 { RED } else { 0 });
}

#[test]
fn groups_take_turns_at_the_memory_that_stands_in_for_lds() {
    let mut machine = Machine::new();
    let mut stream = machine.scene();
    // An atomic of 64 bits puts LDS in memory on any device. Each group adds its number to it from 64 threads.
    let sum = machine.shader(&["s_mul_i32 s4, s17, 60; s_add_u32 s4, s4, s16; v_mov_b32 v1, 0; v_mov_b32 v2, 0; v_mov_b32 v3, 0
        ds_write_b64 v1, v[2:3]; s_waitcnt lgkmcnt(0); s_barrier; v_mov_b32 v2, s4; ds_add_u64 v1, v[2:3]
        s_waitcnt lgkmcnt(0); s_barrier; ds_read_b32 v3, v1; s_waitcnt lgkmcnt(0); buffer_store_dword v3, v2, s[0:3], 0 idxen"]);
    stream.program(COMPUTE_PGM_LO, sum).set(COMPUTE_PGM_RSRC2, 16 << 1 | 3 << 7 | 1 << 15);
    stream.set_all(COMPUTE_NUM_THREAD.at(0), &[64, 1, 1]).set_all(COMPUTE_USER_DATA.at(0), &buffer(SEEN, 4, 3000));
    for (first, size, on_gpu) in [(0, [60, 50, 1], true), (0, [60, 50, 1], false), (7, [60, 2, 1], false)] {
        let (mut stream, stalls) = (stream.clone(), machine.count("stalls"));
        stream.fill(SEEN, 0, 12_000).set(COMPUTE_START.at(0), first).packet(Opcode::SET_BASE, &[&[1], &halves(DATA)]);
        if on_gpu {
            machine.write_on_gpu(&mut stream, DATA, &size);
            machine.run(stream.packet(Opcode::DISPATCH_INDIRECT, &[&[0, 1 << 15 | 1]]));
        } else {
            machine.run(stream.packet(Opcode::DISPATCH_DIRECT, &[&size, &[1 << 15 | 1]]));
        }
        assert_eq!(machine.count("stalls"), stalls);
        let expected = |group: u32| if group % 60 >= first && group / 60 < size[1] { 64 * group } else { 0 };
        assert_eq!(machine.dwords::<3000>(SEEN), std::array::from_fn(|group| expected(group as u32)));
    }
}
