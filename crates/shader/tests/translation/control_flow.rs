//! Random control-flow graphs, irreducible ones too, and other kernels that a compiler would not write.

use std::fmt::Write;

use fastrand::Rng;
use setebos_shader::WaveSize;

use crate::machine::{Backend, Kernel, assert_results, run};
use crate::tools::{assemble, random_cases};

const THREADS: u32 = 96;
const GROUPS: u32 = 3;

/// Runs `body` with a random `v1` and `s20`, and stores the `v1` that it leaves.
fn check(bodies: &[String], lds_bytes: u32) {
    let mut rng = Rng::with_seed(5);
    let kernel = |(number, body): (usize, &String)| {
        let wave = [WaveSize::Wave32, WaveSize::Wave64][number % 2];
        let text = format!(
            "v_mad_u32_u24 v9, s6, {THREADS}, v0; v_lshlrev_b32 v9, 2, v9; buffer_load_dword v1, v9, s[0:3], 0 offen
             s_mul_i32 s20, s6, 0x9e3779b1; s_mov_b64 s[30:31], exec; {body}
             end: s_mov_b64 exec, s[30:31]; buffer_store_dword v1, v9, s[0:3], 0 offen; s_endpgm"
        );
        let memory = (0..THREADS * GROUPS).map(|_| rng.u32(..)).collect();
        Kernel { code: assemble(&text, wave), wave, threads: THREADS, groups: GROUPS, lds_bytes, memory }
    };
    let kernels: Vec<_> = bodies.iter().enumerate().map(kernel).collect();
    let expected = run(Backend::Interpreter, &kernels);
    assert!(expected.iter().zip(&kernels).any(|(after, kernel)| *after != kernel.memory));
    assert_results(Backend::Vulkan, &kernels, &expected, bodies);
    assert_results(Backend::GeneralPath, &kernels[..kernels.len().min(16)], &expected, bodies);
}

fn random_graph(rng: &mut Rng) -> String {
    let (count, mut text) = (rng.u32(2..8), "s_mov_b32 s21, 20; s_mov_b64 s[32:33], exec\n".to_owned());
    for block in 0..count {
        write!(text, "b{block}: ").unwrap();
        for _ in 0..rng.u32(1..4) {
            let (factor, limit) = (rng.u32(..) | 1, rng.u32(..));
            text += &match rng.u32(..9) {
                0..3 => format!("v_mul_lo_u32 v1, v1, {factor}; v_add_nc_u32 v1, {block}, v1;"),
                3 => format!("s_mul_i32 s20, s20, {factor}; s_add_u32 s20, s20, 77;"),
                4 => "v_xor_b32 v1, s20, v1;".into(),
                5 | 6 => format!("v_cmpx_lt_u32 {limit}, v1;"),
                7 => "s_mov_b64 exec, s[32:33];".into(),
                _ => "s_andn2_b64 exec, s[30:31], exec;".into(),
            };
        }
        let target = rng.u32(..=count);
        if target <= block {
            text += "s_sub_u32 s21, s21, 1; s_cbranch_scc1 end;";
        }
        let vote = format!("v_cmp_gt_u32 VCC, {}, v1; s_cbranch_vccnz", rng.u32(..) >> 5);
        let branches = ["s_bitcmp1_b32 s20, 9; s_cbranch_scc1", "s_cbranch_execz", "s_cbranch_execnz", &vote];
        writeln!(text, "{} b{target}", branches[rng.usize(..4)]).unwrap();
    }
    text + &format!("b{count}:")
}

#[test]
fn random_graphs_agree_with_the_interpreter() {
    let mut rng = Rng::with_seed(3);
    check(&std::iter::repeat_with(|| random_graph(&mut rng)).take(random_cases(40)).collect::<Vec<_>>(), 0);
}

#[test]
fn a_jump_or_a_call_may_have_several_targets() {
    let functions = "s_branch end; f: v_add_nc_u32 v1, 77, v1; s_setpc_b64 s[26:27]
        g: v_not_b32 v1, v1; s_setpc_b64 s[26:27]";
    let start = "s_getpc_b64 s[24:25]; here:";
    let add = |offset| format!("s_add_u32 s24, s24, {offset}; s_addc_u32 s25, s25, 0");
    let bodies = [
        // One of two functions.
        format!(
            "{start} s_mov_b32 s22, f - here; s_bitcmp1_b32 s6, 0; s_cbranch_scc1 a; s_mov_b32 s22, g - here
             a: {}; s_swappc_b64 s[26:27], s[24:25]; {functions}",
            add("s22")
        ),
        // A table of offsets, as for a switch.
        format!(
            "{start} s_min_u32 s22, s6, 2; s_lshl_b32 s22, s22, 2; s_add_u32 s22, s22, table - here
             s_load_dword s22, s[24:25], s22; {}; s_setpc_b64 s[24:25]; table: .long c - here, a - here, b - here
             a: v_not_b32 v1, v1; b: v_mul_lo_u32 v1, v1, 5; c: v_add_nc_u32 v1, 9, v1",
            add("s22")
        ),
        // A function for each lane.
        format!(
            "{start} v_mov_b32 v2, f - here; v_mov_b32 v3, g - here; v_cmp_lt_i32 VCC, 0, v1; v_cndmask_b32 v2, v2, v3, VCC
             v_add_nc_u32 v2, s24, v2; a: v_readfirstlane_b32 s24, v2; s_mov_b64 s[28:29], exec; v_cmpx_eq_u32 s24, v2
             s_swappc_b64 s[26:27], s[24:25]; s_andn2_b64 exec, s[28:29], exec; s_cbranch_execnz a; {functions}"
        ),
    ];
    check(&[bodies.clone(), bodies].concat(), 0);
}

#[test]
fn whole_vectors_and_single_dwords_share_lds() {
    let body = "v_lshlrev_b32 v2, 4, v0; v_not_b32 v5, v1; v_mov_b32 v4, v1; v_mov_b32 v6, v0; v_mov_b32 v7, s20
        ds_write_b128 v2, v[4:7]; s_barrier; ds_add_u32 v2, v1 offset:24; v_mov_b32 v8, 0; ds_max_u32 v8, v1 offset:4
        s_barrier; v_and_b32 v3, 0x7f0, v1; ds_read2_b64 v[4:7], v3 offset1:1; v_xor3_b32 v1, v4, v5, v6; v_add_nc_u32 v1, v1, v7";
    // The last thread's add, and a quarter of the reads, are out of range.
    check(&[body.into(), body.into()], 16 * THREADS);
}

#[test]
fn all_of_lds_works_where_the_host_has_less() {
    let body =
        "v_mul_u32_u24 v2, 680, v0; ds_write_b32 v2, v1; s_barrier; v_sub_nc_u32 v2, 64600, v2; ds_read_b32 v1, v2";
    check(&[body.into(), body.into()], 1 << 16);
}

#[test]
fn a_wave_may_end_before_the_others_meet_at_a_barrier() {
    let bodies = ["v_cmp_lt_u32 VCC, 63, v0", "v_cmp_gt_u32 VCC, 64, v0"].map(|leaves| {
        format!(
            "v_lshlrev_b32 v2, 2, v0; {leaves}; s_cbranch_vccnz end; ds_write_b32 v2, v1; s_barrier
             v_xor_b32 v3, 124, v2; ds_read_b32 v1, v3; s_barrier; ds_add_u32 v2, v1; s_barrier; ds_read_b32 v1, v3"
        )
    });
    check(&[bodies.clone(), [bodies[1].clone(), bodies[0].clone()]].concat(), 512);
}

#[test]
fn a_load_may_straddle_two_pages() {
    let text = "v_lshlrev_b32 v1, 2, v0; v_add_nc_u32 v2, 16370 & ~3, v1; global_load_dwordx4 v[4:7], v2, s[4:5]
        v_lshlrev_b32 v1, 4, v0; v_add_nc_u32 v1, 32760, v1; global_store_dwordx4 v1, v[4:7], s[4:5]; s_endpgm";
    let (wave, memory): (_, Vec<_>) = (WaveSize::Wave32, (0..9000).collect());
    let mut expected = memory.clone();
    (0..8).for_each(|thread| expected.copy_within(4092 + thread..4096 + thread, 8190 + 4 * thread));
    let kernel = Kernel { code: assemble(text, wave), wave, threads: 8, groups: 1, lds_bytes: 0, memory };
    assert_results(Backend::Vulkan, &[kernel], &[expected], &[text.into()]);
}
