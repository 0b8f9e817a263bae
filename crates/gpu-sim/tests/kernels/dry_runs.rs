//! The pointers of one dispatch or draw, from its registers.

use setebos_abi::GuestAddr;
use setebos_gpu::registers::*;
use setebos_gpu::{Dispatch, DispatchSize, Draw, DrawArguments};
use setebos_gpu_sim::{Pointer, reach, reach_of_draw};
use setebos_memory::AddressSpace;
use zerocopy::IntoBytes;

use crate::kernel::{DATA, Kernel, address};

/// The shaders lie 256 bytes apart from here, in the memory.
const CODE: u64 = 0x8000;

/// Gives each pointer's offset in the memory, and whether it is uncertain. The memory starts with four pointers.
fn find(
    shaders: &[&str],
    values: &[(Register, u32)],
    run: impl FnOnce(&AddressSpace, setebos_gpu_sim::Read<'_>, &Registers) -> Vec<Pointer>,
) -> Vec<(u64, bool)> {
    let mut kernel = Kernel::new("", 64, 1);
    kernel.put(0, &[0x100, 0x200, 0x300, 0x400].map(address).concat());
    for (offset, shader) in (CODE as usize..).step_by(256).zip(shaders) {
        let code = kernel.assemble(shader);
        kernel.memory.as_mut_bytes()[offset..][..code.len()].copy_from_slice(&code);
    }
    let mut registers = Registers::default();
    values.iter().for_each(|&(register, value)| registers.set(register, value).unwrap());
    let mut read = |at: GuestAddr, bytes: &mut [u8]| {
        let rest = kernel.memory.as_bytes().get(at.0.wrapping_sub(DATA) as usize..);
        rest.and_then(|rest| rest.get(..bytes.len())).map(|found| bytes.copy_from_slice(found)).is_some()
    };
    let pointers = run(AddressSpace::get().unwrap(), &mut read, &registers);
    pointers.iter().map(|it| (it.value.0 - DATA, it.uncertain)).collect()
}

fn code(number: u32) -> u32 {
    ((DATA + CODE) >> 8) as u32 + number
}

#[test]
fn a_dispatch_gives_its_pointers() {
    let shader = "s_load_dwordx2 s[0:1], s[0:1], 8; global_store_dword v0, v0, s[0:1]; s_endpgm";
    let [low, high] = address(0);
    let values = [
        (COMPUTE_PGM_LO, code(0)),
        (COMPUTE_PGM_RSRC2, 2 << 1),
        (COMPUTE_USER_DATA.at(0), low),
        (COMPUTE_USER_DATA.at(1), high),
    ];
    let dispatch = Dispatch { size: DispatchSize::Direct([1; 3]), initiator: 5 };
    let found = find(&[shader], &values, |space, read, registers| reach(space, read, registers, &dispatch).unwrap());
    assert_eq!(found, [(0, false), (0x200, false)]);
}

#[test]
fn a_draw_gives_each_vertexs_pointers_and_both_of_a_pixels() {
    let vertex = "v_lshlrev_b32 v1, 3, v5; global_load_dwordx2 v[2:3], v1, s[8:9]; global_load_dword v1, v[2:3], off
        exp pos0 v1, v1, v1, v1 done; s_endpgm";
    let pixel = "v_cmp_gt_f32 vcc, v2, 0
        s_load_dwordx4 s[4:7], s[0:1], 16; v_mov_b32 v4, s4; v_mov_b32 v5, s5; v_mov_b32 v6, s6; v_mov_b32 v7, s7
        v_cndmask_b32 v4, v4, v6, vcc; v_cndmask_b32 v5, v5, v7, vcc; global_load_dword v1, v[4:5], off
        exp mrt0 v1, v1, v1, v1 done vm; s_endpgm";
    let [low, high] = address(0);
    let values = [
        (VGT_SHADER_STAGES_EN, 1 << 13),
        (VGT_PRIMITIVE_TYPE, 2),
        (SPI_SHADER_PGM_LO_ES, code(0)),
        (SPI_SHADER_PGM_RSRC1_GS, 3),
        (SPI_SHADER_PGM_RSRC2_GS, 2 << 1),
        (SPI_SHADER_USER_DATA_GS.at(0), low),
        (SPI_SHADER_USER_DATA_GS.at(1), high),
        (SPI_SHADER_PGM_LO_PS, code(1)),
        (SPI_SHADER_PGM_RSRC1_PS, 3),
        (SPI_SHADER_PGM_RSRC2_PS, 2 << 1),
        (SPI_SHADER_USER_DATA_PS.at(0), low),
        (SPI_SHADER_USER_DATA_PS.at(1), high),
        (SPI_PS_INPUT_ENA, 0x102),
        (SPI_PS_INPUT_ADDR, 0x102),
        (SPI_SHADER_COL_FORMAT, 9),
    ];
    let draw = Draw { indices: None, arguments: DrawArguments::Direct { count: 2, instances: 1 } };
    let mut found =
        find(&[vertex, pixel], &values, |space, read, registers| reach_of_draw(space, read, registers, &draw).unwrap());
    found.sort_unstable();
    assert_eq!(found, [(0, false), (0, false), (0x100, false), (0x200, false), (0x300, true), (0x400, true)]);
}
