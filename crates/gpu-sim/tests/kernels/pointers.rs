//! The pointers that kernels follow.

use setebos_abi::GuestAddr;
use setebos_gpu_sim::{Kind, Store, Trace};

use crate::kernel::{DATA, Kernel, address, image};

type Listed = (Kind, u64, Vec<(Store, u8)>, u64);

/// Each pointer's kind, its offset in the memory, where it is stored, and how many bytes it reaches.
fn listed(trace: &Trace) -> Vec<Listed> {
    assert!(trace.pointers.iter().all(|it| it.mapped && !it.uncertain));
    let stored = |it: &setebos_gpu_sim::Pointer| it.stored.iter().map(|part| (part.store, part.bytes)).collect();
    trace
        .pointers
        .iter()
        .map(|it| (it.kind, it.value.0 - DATA, stored(it), it.reached.end - it.reached.start))
        .collect()
}

fn memory(offset: u64, bytes: u8) -> Vec<(Store, u8)> {
    vec![(Store::Memory(GuestAddr(DATA + offset)), bytes)]
}

fn user_data(register: u32, bytes: u8) -> Vec<(Store, u8)> {
    vec![(Store::UserData { trace: 0, offset: 4 * register }, bytes)]
}

#[test]
fn a_linked_list_gives_every_node_and_nothing_else() {
    let vector = "v_mov_b32 v4, s4; v_mov_b32 v5, s5; v_mov_b32 v2, 0; s_mov_bW s8, EXEC
        again: global_load_dwordx3 v[4:6], v[4:5], off; s_waitcnt vmcnt(0); v_add_nc_u32 v2, v2, v6
        v_cmp_ne_u64 VCC, 0, v[4:5]; s_and_bW EXEC, EXEC, VCC; s_cbranch_execnz again
        s_mov_bW EXEC, s8; buffer_store_dword v2, off, s[0:3], 0 offset:16; s_endpgm";
    let scalar = "s_mov_b32 s7, 0
        again: s_load_dword s8, s[4:5], 8; s_load_dwordx2 s[4:5], s[4:5], 0; s_waitcnt lgkmcnt(0); s_add_u32 s7, s7, s8
        s_cmp_lg_u64 s[4:5], 0; s_cbranch_scc1 again
        v_mov_b32 v2, s7; buffer_store_dword v2, off, s[0:3], 0 offset:16; s_endpgm";
    let nodes: Vec<u64> = (0..100).map(|node| node * 7919 % 1021 * 64).collect();
    // A scalar load, like a V#, takes 48 bits of an address.
    for (shader, bytes) in [(vector, 8), (scalar, 6)] {
        let mut kernel = Kernel::new(shader, 32, 1);
        for pair in nodes.windows(2) {
            // A node's value, and what follows it, only look like a pointer.
            kernel.put(pair[0], &[address(pair[1]), address(pair[1] + 32)].concat());
        }
        let links = nodes.windows(2).map(|pair| (Kind::Memory, pair[1], memory(pair[0], bytes), 12));
        let ends = [(Kind::Memory, 0, user_data(4, bytes), 12), (Kind::Memory, 0, user_data(0, 6), 4)];
        let expected: Vec<_> = [ends[0].clone()].into_iter().chain(links).chain([ends[1].clone()]).collect();
        assert_eq!(listed(&kernel.trace()[0]), expected);
    }
}

#[test]
fn descriptors_in_memory_are_found_only_if_they_are_used() {
    let shader = "s_load_dwordx8 s[8:15], s[4:5], 0; s_load_dwordx8 s[16:23], s[4:5], 32; s_waitcnt lgkmcnt(0)
        v_mov_b32 v1, 0; image_load v2, v[0:1], s[8:15] dmask:1 dim:SQ_RSRC_IMG_2D unorm; s_waitcnt vmcnt(0)
        v_lshlrev_b32 v1, 2, v0; buffer_store_dword v2, v1, s[16:19], 0 offen
        s_cmp_eq_u32 s6, 0; s_cbranch_scc1 end; buffer_store_dword v2, v1, s[20:23], 0 offen; end: s_endpgm";
    let mut kernel = Kernel::new(shader, 64, 16);
    let buffer = |offset| [address(offset), [256, 0x3101_4fac]].concat();
    kernel.put(0, &[&image(0x1000)[..], &buffer(0x200), &buffer(0x300)].concat());
    kernel.put(0x1000, &[0x55; 1024]);
    let found = listed(&kernel.trace()[0]);
    assert_eq!((found[0].0, &found[0].2), (Kind::Memory, &user_data(4, 6)));
    assert_eq!(found[1..], [(Kind::Image, 0x1000, memory(0, 5), 4096), (Kind::Memory, 0x200, memory(32, 6), 64)]);
}

#[test]
fn a_pointer_that_an_earlier_dispatch_copied_is_traced_to_its_first_place() {
    let copy = "buffer_load_dwordx2 v[2:3], off, s[0:3], 0 offset:8; s_waitcnt vmcnt(0)
        v_add_co_u32 v2, VCC, 16, v2; v_add_co_ci_u32 v3, VCC, 0, v3, VCC; v_mov_b32 v1, 0; ds_write_b64 v1, v[2:3]
        ds_read_b64 v[4:5], v1; s_waitcnt lgkmcnt(0); buffer_store_dwordx2 v[4:5], off, s[0:3], 0 offset:64; s_endpgm";
    let follow = "buffer_load_dwordx2 v[2:3], off, s[0:3], 0 offset:64; s_waitcnt vmcnt(0)
        global_store_dword v[2:3], v3, off; s_endpgm";
    let mut kernel = Kernel { shaders: vec![copy, follow], ..Kernel::new("", 64, 1) };
    kernel.put(8, &address(0x8000));
    let traces = kernel.trace();
    assert_eq!(listed(&traces[1])[1], (Kind::Memory, 0x8000, memory(8, 8), 4));
    assert_eq!((traces[1].pointers[1].reached.start, traces[1].pointers[1].written), (GuestAddr(DATA + 0x8010), true));
}
