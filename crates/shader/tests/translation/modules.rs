//! What the emitted modules hold, and that each is valid.

use fastrand::Rng;
use setebos_rdna2::opcode::{ImageForm, Meaning, ScalarMemory, VectorForm};
use setebos_rdna2::{Control, Opcode, decode};
use setebos_shader::{Error, Features, Module, Program, Stage, WavePath, WaveSize, limits};

use crate::tools::{self, assemble, validate};

const WAVE: WaveSize = WaveSize::Wave32;
const END: u32 = 0xbf81_0000;

fn translate(code: &[u32], stage: &Stage, features: &Features) -> Result<Module, Error> {
    let program = Program::from_words(code, stage)?;
    let module = program.translate(&program.likely_key(), features)?;
    validate(&module).unwrap_or_else(|problem| panic!("{problem}\nfrom {code:08x?} as {stage:?}"));
    Ok(module)
}

fn compute(text: &str) -> Module {
    translate(&assemble(text, WAVE), &Stage::roomy_compute(WAVE), &Features::default()).unwrap()
}

fn pixel(text: &str) -> Module {
    translate(&assemble(text, WAVE), &Stage::roomy_pixel(WAVE), &Features::default()).unwrap()
}

/// The operands of each instruction with an opcode.
fn instructions(module: &Module, op: spirv::Op) -> Vec<&[u32]> {
    tools::instructions(module).filter(|&(code, _)| code == op as u32).map(|(_, operands)| operands).collect()
}

/// The scopes and semantics of each barrier.
fn barriers(module: &Module) -> Vec<Vec<u32>> {
    let constant =
        |id: &u32| instructions(module, spirv::Op::Constant).iter().find(|constant| constant[1] == *id).unwrap()[2];
    instructions(module, spirv::Op::ControlBarrier)
        .iter()
        .map(|operands| operands.iter().map(constant).collect())
        .collect()
}

const EXCHANGE: &str = "v_lshlrev_b32 v1, 2, v0; v_xor_b32 v2, 252, v1; buffer_store_dword v0, v1, s[0:3], 0 offen
    s_waitcnt_vscnt null, 0; s_barrier; buffer_gl0_inv; buffer_load_dword v3, v2, s[0:3], 0 offen
    buffer_store_dword v3, v1, s[4:7], 0 offen; s_endpgm";

#[test]
fn a_barrier_orders_buffers_and_images_where_they_are_stored_to() {
    let module = compute(EXCHANGE);
    assert_eq!(barriers(&module), [[2, 2, 0x948]]);
    // Plain accesses to device memory are aligned, non-private, and available or visible.
    let flagged = |op, at: usize, flags| {
        instructions(&module, op).iter().filter(|operands| operands.get(at) == Some(&flags)).count()
    };
    assert_eq!((flagged(spirv::Op::Store, 2, 0x2a), flagged(spirv::Op::Load, 3, 0x32)), (1, 1));
    // No barrier follows the last store, so it need not be made available.
    assert_eq!(flagged(spirv::Op::Store, 2, 0x22), 1);
}

#[test]
fn a_fence_orders_plain_accesses_for_other_groups() {
    let module = compute(
        "buffer_store_dword v0, v0, s[0:3], 0 offen; s_waitcnt_vscnt null, 0; buffer_atomic_add v1, off, s[4:7], 0 glc
         buffer_gl1_inv; buffer_gl0_inv; buffer_load_dword v3, v1, s[0:3], 0 offen; buffer_store_dword v3, v0, s[8:11], 0 offen
         s_endpgm",
    );
    let constant = |id: u32| instructions(&module, spirv::Op::Constant).iter().find(|it| it[1] == id).unwrap()[2];
    let fences = instructions(&module, spirv::Op::MemoryBarrier);
    // Each has the scope of the queue family, and makes available and visible what is not private.
    assert!(!fences.is_empty() && fences.iter().all(|fence| [constant(fence[0]), constant(fence[1])] == [5, 0x6948]));
    let flagged = |op, at: usize| {
        instructions(&module, op).iter().filter(|it| it.get(at).is_some_and(|flags| flags & 0x22 == 0x22)).count()
    };
    assert_eq!((flagged(spirv::Op::Store, 2), flagged(spirv::Op::Load, 3)), (2, 1));
}

#[test]
fn a_pixel_shader_reduces_over_the_whole_wave_with_no_warning() {
    let steps: String =
        [1, 2, 4, 8].map(|by| format!("v_add_nc_u32_dpp v9, v9, v9 row_shr:{by} bound_ctrl:1;")).concat();
    let module = pixel(&format!(
        "s_or_saveexec_b32 s20, -1; v_cndmask_b32 v9, 0, v2, s20; {steps} v_permlanex16_b32 v8, v9, -1, -1
         v_add_nc_u32 v9, v9, v8; s_mov_b32 exec_lo, s20; v_readlane_b32 s21, v9, 31; v_mov_b32 v9, s21
         exp mrt0 v9, v9, v9, v9 done vm; s_endpgm"
    ));
    assert!(matches!(module.path, WavePath::General(_)) && module.warnings.is_empty(), "{:?}", module.warnings);
}

#[test]
fn a_barrier_stays_cheap_where_only_lds_is_stored_to() {
    assert_eq!(barriers(&compute("ds_write_b32 v0, v0; s_barrier; s_endpgm")), [[2, 2, 0x108]]);
}

#[test]
fn a_vertex_shader_has_no_barrier() {
    let module = translate(&assemble(EXCHANGE, WAVE), &Stage::roomy_vertex(WAVE), &Features::default()).unwrap();
    assert!(barriers(&module).is_empty());
}

#[test]
fn the_idioms_of_compilers_take_the_fast_path() {
    let store = "buffer_store_dword v1, v0, s[0:3], 0 offen; s_endpgm";
    let idioms = [
        "v_cmp_lt_u32 vcc_lo, 5, v0; s_and_saveexec_b32 s20, vcc_lo; s_cbranch_execz a; v_mov_b32 v1, 1; a: s_or_b32 exec_lo, exec_lo, s20",
        "s_mov_b32 s20, 0; v_mov_b32 v1, v0; a: v_lshrrev_b32 v1, 1, v1; v_cmp_gt_u32 vcc_lo, 3, v1; s_or_b32 s20, s20, vcc_lo
         s_andn2_b32 exec_lo, exec_lo, s20; s_cbranch_execnz a; s_or_b32 exec_lo, exec_lo, s20",
        "s_mov_b32 s21, exec_lo; a: v_readfirstlane_b32 s20, v0; v_cmp_eq_u32 vcc_lo, s20, v0; s_and_saveexec_b32 s22, vcc_lo
         s_load_dwordx4 s[24:27], s[4:5], s20; buffer_load_dword v1, off, s[24:27], 0; s_xor_b32 exec_lo, exec_lo, s22
         s_cbranch_execnz a; s_mov_b32 exec_lo, s21",
        "v_writelane_b32 v9, s4, 3; a: v_readlane_b32 s20, v9, 3; s_sub_u32 s20, s20, 1; v_writelane_b32 v9, s20, 3
         s_cbranch_scc0 a; v_mov_b32 v1, s20",
    ];
    for idiom in idioms {
        assert_eq!(compute(&format!("{idiom}; {store}")).path, WavePath::Fast, "{idiom}");
    }
    let sampled_then_killed = "s_mov_b32 s20, exec_lo; s_wqm_b32 exec_lo, exec_lo; v_interp_p1_f32 v5, v0, attr0.x
        v_interp_p2_f32 v5, v1, attr0.x; image_sample v6, v5, s[0:7], s[8:11] dmask:1 dim:SQ_RSRC_IMG_1D
        v_cmp_lt_f32 vcc_lo, 0.5, v6; s_andn2_b32 s20, s20, vcc_lo; s_cbranch_scc0 a; s_mov_b32 exec_lo, s20
        exp mrt0 v6, v6, v6, v6 done vm; s_endpgm; a: s_mov_b32 exec_lo, 0; exp null off, off, off, off done vm; s_endpgm";
    assert_eq!(pixel(sampled_then_killed).path, WavePath::Fast);
}

#[test]
fn a_vote_that_changes_a_result_takes_the_general_path() {
    for skipped in ["v_mov_b32 v1, 1", "s_mov_b32 s4, 1", "buffer_store_dword v0, off, s[0:3], 0"] {
        let text = format!(
            "v_mov_b32 v1, v0; v_cmp_eq_u32 vcc_lo, 5, v0; s_cbranch_vccz a; {skipped}
             a: buffer_store_dword v1, v0, s[0:3], s4 offen; s_endpgm"
        );
        assert!(matches!(compute(&text).path, WavePath::General(_)), "{skipped}");
    }
}

/// An instruction of a pixel shader whose result is in `v12`, for an opcode that the interpreter does not check.
pub fn graphics_case(opcode: &Opcode, dimension: u32) -> Option<Vec<u32>> {
    let number = u32::from(opcode.number);
    Some(match opcode.meaning {
        Meaning::Image(image) if !matches!(image.form, ImageForm::Intersect(_)) => {
            vec![0xf000_2100 | (number & 127) << 18 | number >> 7 | dimension << 3, 12 << 8 | 2 << 21]
        }
        Meaning::Vector(VectorForm::Interpolate(_), ..) => {
            let (_, number) = opcode.encodings().last()?;
            vec![0xd400_000c | u32::from(number) << 16, 3 | 258 << 9 | 259 << 18]
        }
        Meaning::ScalarMemory(ScalarMemory::Clock) => vec![0xf400_0000 | number << 18 | 20 << 6, 0, 0x7e18_0214],
        Meaning::Export => vec![0xf800_0081, 2],
        _ => return None,
    })
}

#[test]
fn every_graphics_opcode_gives_a_valid_module_in_every_dimension() {
    let accumulate = assemble("v_add_f32 v20, v20, v12", WAVE);
    for dimension in 0..8 {
        let cases = Opcode::all().iter().filter_map(|opcode| graphics_case(opcode, dimension));
        let mut code: Vec<_> = cases.flat_map(|case| [case, accumulate.clone()].concat()).collect();
        code.extend(assemble("exp mrt0 v20, v20, v20, v20 done vm; s_endpgm", WAVE));
        translate(&code, &Stage::roomy_pixel(WAVE), &Features::default()).unwrap();
    }
}

/// Random words that decode, with branches that mostly stay inside.
fn random_code(rng: &mut Rng, wave: WaveSize) -> Vec<u32> {
    let (mut code, length) = (Vec::new(), rng.usize(4..60));
    let mut starts = vec![0];
    while code.len() < length {
        // Low register numbers, so that instructions depend on each other.
        let words = [(); 5].map(|()| rng.u32(..) & [!0, 0xfff1_0f0f, 0xffff_f1ff][rng.usize(..3)]);
        if rng.u32(..8) == 0 {
            let distance = if rng.bool() {
                starts[rng.usize(..starts.len())] as i32 - code.len() as i32 - 1
            } else {
                rng.i32(0..4)
            };
            code.push(0xbf80_0000 | rng.u32(4..10) << 16 | distance as u32 & 0xffff);
        } else if let Ok(instruction) = decode(&words, wave == WaveSize::Wave64)
            && instruction.control() == Control::Next
            && (instruction.dwords == 1 && rng.u32(..4) == 0 || instruction.dwords > 1)
        {
            code.extend(&words[..instruction.dwords.into()]);
        }
        starts.push(code.len());
    }
    [code, vec![END; 8]].concat()
}

#[test]
fn any_code_gives_a_valid_module_or_an_error() {
    let mut rng = Rng::with_seed(1);
    let mut valid = 0;
    for _ in 0..tools::random_cases(400) {
        let wave = [WaveSize::Wave32, WaveSize::Wave64][rng.usize(..2)];
        let stage = [Stage::roomy_compute, Stage::roomy_vertex, Stage::roomy_pixel][rng.usize(..3)](wave);
        let size = 8 << rng.u32(..4);
        let features = Features {
            min_subgroup_size: size,
            max_subgroup_size: size,
            native_math: rng.bool(),
            pushed_buffers: rng.bool(),
            int64_image_atomics: rng.bool(),
            shared_memory_bytes: 16 << rng.u32(10..12),
            ..Features::default()
        };
        valid += usize::from(translate(&random_code(&mut rng, wave), &stage, &features).is_ok());
    }
    assert!(valid > 120, "only {valid} translated");
}

#[test]
fn an_error_names_the_offset_and_the_words() {
    let error = |code: &[u32]| Program::from_words(code, &Stage::roomy_compute(WAVE)).unwrap_err().to_string();
    assert_eq!(error(&[0xbf80_0000, 0xffff_ffff]), "at offset 0x4: unknown encoding in words [ffffffff]");
    assert!(
        error(&[0xbe80_2014]).starts_with("at offset 0x0: `s_setpc_b64 s[20:21]` in words [be802014] needs a target")
    );
    assert!(error(&[0xbf80_0000]).contains("unmapped memory at 0x4"));
    assert_eq!(error(&[0xbb00_ffff]), format!("the shader has more than {} nested calls", limits::MAX_CALL_DEPTH));
    assert!(error(&vec![0xbf80_0000; limits::MAX_INSTRUCTIONS + 1]).ends_with("instructions"));
}

#[test]
fn nesting_beyond_the_limit_is_an_error() {
    let depth = limits::MAX_NESTING + 1;
    let branches: String = (0..depth).map(|n| format!("s_cmp_eq_u32 s4, {n}; s_cbranch_scc1 end;")).collect();
    let code = assemble(&format!("{branches} ds_write_b32 v0, v0; end: s_endpgm"), WAVE);
    assert!(matches!(translate(&code, &Stage::roomy_compute(WAVE), &Features::default()), Err(Error::Limit { .. })));
}
