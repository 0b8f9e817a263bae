//! Our translations, at every subgroup size.

use setebos_gpu_sim::Options;

use crate::kernel::{Kernel, image};

/// The kernel gives what the interpreter does, and has no race, at each size and on both paths.
fn check(kernel: &Kernel, sizes: &[u32]) {
    let expected = kernel.interpret();
    assert!(expected.1.is_empty() && expected.0 != kernel.memory, "{:?}", expected.1);
    for (&subgroup_size, fast_path) in sizes.iter().flat_map(|size| [(size, true), (size, false)]) {
        let mut options = Options { subgroup_size, fast_path, races: true, ..Options::default() };
        options.limits.steps = 10_000_000;
        let found = kernel.simulate(options);
        assert!(found == expected, "wave{}, {options:?}: {:?}", kernel.lanes, found.1);
    }
}

#[test]
fn an_exchange_through_a_buffer_races_only_if_the_barrier_leaves_buffers_out() {
    let coherent = "v_lshlrev_b32 v1, 2, v0; v_xor_b32 v2, 0x1fc, v1; s_lshl_b32 s7, s6, 10; v_add_nc_u32 v3, s7, v0
        buffer_store_dword v3, v1, s[0:3], s7 offen glc; s_waitcnt_vscnt null, 0; s_barrier
        buffer_load_dword v4, v2, s[0:3], s7 offen glc; s_waitcnt vmcnt(0)
        buffer_store_dword v4, v1, s[0:3], s7 offen offset:512; s_endpgm";
    for (shader, lanes) in [(coherent, 32), (coherent, 64), (coherent.replace(" glc", "").leak(), 64)] {
        let kernel = Kernel { groups: 3, ..Kernel::new(shader, lanes, 128) };
        check(&kernel, &[4, 8, 16, 32, 64]);
        let (memory, errors) =
            kernel.simulate(Options { races: true, barrier_semantics: Some(0x108), ..Options::default() });
        assert!(errors[0].contains("a race at 0x20010001fc in guest memory, between `OpStore"), "{errors:?}");
        assert!(memory == kernel.interpret().0);
    }
}

#[test]
fn idle_lanes_do_not_read_lds() {
    let shader = "v_lshlrev_b32 v1, 2, v0; v_lshlrev_b32 v2, 4, v0; v_and_b32 v2, 0x70, v2; ds_write_b32 v1, v0
        s_waitcnt lgkmcnt(0); s_barrier; v_cmp_eq_u32 VCC, 1, v0; s_mov_bW EXEC, VCC
        ds_read_b128 v[4:7], v2; ds_read_b32 v3, v1 offset:4; s_waitcnt lgkmcnt(0); v_add_nc_u32 v3, v3, v6
        ds_write_b32 v2, v3; buffer_store_dword v3, v1, s[0:3], 0 offen; s_endpgm";
    check(&Kernel::new(shader, 32, 128), &[8, 32, 64]);
}

#[test]
fn a_loop_on_an_atomic_ends_in_a_subgroup_wider_than_the_wave() {
    let shader = "v_mov_b32 v1, 0; v_mov_b32 v2, 1; s_mov_b32 s7, 0
        again: buffer_atomic_add v2, v1, s[0:3], 0 offen glc; s_waitcnt vmcnt(0); s_add_u32 s7, s7, 1
        v_cmp_gt_u32 VCC, 32, v2; v_mov_b32 v2, 1; s_cbranch_vccnz again
        v_mov_b32 v2, s7; v_lshlrev_b32 v1, 2, v0; buffer_store_dword v2, v1, s[0:3], 0 offen offset:4; s_endpgm";
    check(&Kernel::new(shader, 32, 32), &[32, 64]);
}

#[test]
fn images_are_sampled_and_stored_even_if_the_shader_picks_them() {
    let shader = "v_lshlrev_b32 v1, 5, v0; v_and_b32 v1, 32, v1; v_cvt_f32_u32 v2, v0; v_mul_f32 v2, 0x3c000000, v2
        v_mov_b32 v3, 0.5; v_and_b32 v8, 15, v0; v_lshrrev_b32 v9, 4, v0
        s_load_dwordx8 s[16:23], s[4:5], 64; s_load_dwordx4 s[24:27], s[4:5], 96; s_mov_bW s28, EXEC
        again: v_readfirstlane_b32 s7, v1; v_cmp_eq_u32 VCC, s7, v1; s_and_saveexec_bW s29, VCC
        s_load_dwordx8 s[8:15], s[4:5], s7; s_waitcnt lgkmcnt(0)
        image_sample_lz v[4:7], v[2:3], s[8:15], s[24:27] dmask:0xf dim:SQ_RSRC_IMG_2D
        s_xor_bW EXEC, EXEC, s29; s_cbranch_execnz again; s_mov_bW EXEC, s28; s_waitcnt vmcnt(0)
        image_store v[4:7], v[8:9], s[16:23] dmask:0xf dim:SQ_RSRC_IMG_2D unorm; s_endpgm";
    let mut kernel = Kernel::new(shader, 32, 128);
    kernel.put(0, &[image(0x1000), image(0x2000), image(0x3000)].concat());
    kernel.put(0x1000, &(0..2048_u32).map(|at| at.wrapping_mul(0x9e37_79b9)).collect::<Vec<_>>());
    check(&kernel, &[32, 64]);
}

#[test]
fn an_endless_loop_names_its_instruction() {
    let shader = "v_mov_b32 v1, 0; again: buffer_atomic_add v0, v1, s[0:3], 0 offen; s_branch again";
    let mut options = Options::default();
    options.limits.steps = 100_000;
    let (_, errors) = Kernel::new(shader, 32, 1).simulate(options);
    assert!(
        errors[0].contains("shader at 0x2000001000: `OpBranch") && errors[0].contains("limit of 100000 steps"),
        "{errors:?}"
    );
}
