//! For every opcode, the translation agrees with the interpreter on edge and random operands under a partial EXEC.

use std::collections::BTreeMap;
use std::fmt::Write;

use fastrand::Rng;
use setebos_rdna2::{Family, Opcode, decode};
use setebos_shader::WaveSize;

use crate::images::compared;
use crate::machine::{Backend, Kernel, run};
use crate::modules::graphics_case;
use crate::opcode_cases::{Case, Slack, case};
use crate::tools::{assemble, lanes};

const THREADS: usize = 256;
/// Each thread's inputs take 16 dwords. Then each case has 8 for its own memory, 8 for vectors and 1 for scalars.
const INPUTS: usize = 16 * THREADS;
const PER_CASE: usize = 17 * THREADS;

#[rustfmt::skip]
const EDGES: [u32; 40] = [
    0, 1, 2, 7, 16, 31, 32, 33, 63, 64, 0xff, 0x7fff, 0x8000, 0xffff, 0x7f_ffff, 0x80_0000, 0x7fff_ffff, 0x8000_0000,
    0xffff_ffff, 0xffff_fff0, 0x3f00_0000, 0x3f80_0000, 0xbfc0_0000, 0x4020_0000, 0x4f00_0000, 0x4f80_0000, 0xcf00_0001,
    0x7f7f_ffff, 0x7f80_0000, 0xff80_0000, 0x7fc0_0000, 0x477f_f000, 0x3c00_3800, 0x7c00_fc00, 0x7e00_0001, 0x7bff_c100,
    0x3ff0_0000, 0x7ff0_0000, 0xfff8_0000, 0xc1e0_0000,
];

fn operand(rng: &mut Rng) -> u32 {
    match rng.u32(..8) {
        0..4 => EDGES[rng.usize(..EDGES.len())],
        4 => (rng.f32() * 8.0 - 4.0).to_bits(),
        5 => rng.u32(..) & 0x807f_00ff | 0x4000_0000,
        _ => rng.u32(..),
    }
}

fn kernel(cases: &[Case], wave: WaveSize, rng: &mut Rng) -> Kernel {
    let lanes = lanes(wave);
    let mut text = format!(
        "v_lshlrev_b32 v21, 5, v0; v_mad_u32_u24 v24, s6, {lanes}, v0; v_lshlrev_b32 v20, 5, v24; v_lshlrev_b32 v22, 6, v24
         v_lshlrev_b32 v24, 2, v24; s_lshl_b32 s14, s6, 6; s_mul_i32 s15, s14, {lanes}; s_setreg_imm32_b32 hwreg(HW_REG_FLAT_SCR_LO), 0
         buffer_load_dwordx4 v[0:3], v22, s[0:3], 0 offen; buffer_load_dwordx4 v[4:7], v22, s[0:3], 0 offen offset:16
         buffer_load_dwordx4 v[8:11], v22, s[0:3], 0 offen offset:32; s_buffer_load_dwordx16 s[64:79], s[0:3], s15
         s_mov_b32 s35, 0; s_mov_b32 s43, 0; s_mov_b32 s45, s5\n"
    );
    for (index, case) in cases.iter().enumerate() {
        let first = 4 * (INPUTS + index * PER_CASE);
        // Barriers keep a case on the fast path if it can take it, and so keep the driver's work small.
        text += "s_barrier;";
        (0..6).for_each(|pair| {
            write!(text, "s_mov_b64 s[{}:{}], s[{}:{}];", 16 + 2 * pair, 17 + 2 * pair, 64 + 2 * pair, 65 + 2 * pair)
                .unwrap()
        });
        (0..8).for_each(|n| write!(text, "v_mov_b32 v{}, v{};", 12 + n, 11 - n).unwrap());
        let words: Vec<_> = case.words.iter().map(|word| format!("{word:#x}")).collect();
        writeln!(
            text,
            "s_mov_b32 s13, {first}; s_add_u32 s44, s4, s13; s_mov_b64 s[28:29], s[76:77]; s_mov_b64 vcc, s[78:79]
             s_and_b32 m0, s79, 0x10001; s_or_b32 s46, s76, 0x5a5a0ff0; s_or_b32 s47, s77, 0x0ff05a5a; s_mov_bW EXEC, {mask}
             s_bitcmp1_b32 s78, 0; {}; s_barrier; .long {}; {}
             s_cselect_b32 s46, 0x100, 0; v_mov_b32 v25, 0; s_mov_b64 s[48:49], exec; s_mov_bW EXEC, -1
             v_cndmask_b32 v25, 0, 1, VCC; v_cndmask_b32 v26, 0, 2, {saved}; s_mul_i32 s47, s29, 0x9e3779b1
             s_xor_b32 s47, s47, s28; s_add_u32 s47, s47, s46; v_add3_u32 v25, v25, v26, s47",
            case.before,
            words.join(", "),
            case.after,
            mask = if lanes == 64 { "s[46:47]" } else { "s46" },
            saved = if lanes == 64 { "s[48:49]" } else { "s48" },
        )
        .unwrap();
        for (row, register) in (0..case.vectors as usize).map(|n| (8 + n, 12 + n)).chain([(16, 25)]) {
            writeln!(
                text,
                "s_mov_b32 s13, {}; buffer_store_dword v{register}, v24, s[0:3], s13 offen",
                first + 4 * row * THREADS
            )
            .unwrap();
        }
    }
    let memory = std::iter::repeat_with(|| operand(rng)).take(INPUTS + cases.len() * PER_CASE).collect();
    Kernel {
        code: assemble(&(text + "s_endpgm"), wave),
        wave,
        threads: lanes,
        groups: THREADS as u32 / lanes,
        lds_bytes: 2048,
        memory,
    }
}

fn floats_agree(width: u32, steps: u64, a: u64, b: u64) -> bool {
    let (sign, infinity) = (1 << (width - 1), [0x7c00, 0x7f80_0000, 0x7ff0 << 48][width as usize / 32]);
    let ordered = |bits: u64| if bits & sign == 0 { i128::from(bits) } else { -i128::from(bits & !sign) };
    let nans = [a, b].map(|bits| bits & !sign > infinity);
    nans == [true; 2] || nans == [false; 2] && ordered(a).abs_diff(ordered(b)) <= steps.into()
}

/// Compares a dword, given with the other half of the double that it may be part of.
fn agree(slack: Slack, dwords: [u32; 2], doubles: [u64; 2]) -> bool {
    let [a, b] = dwords.map(u64::from);
    match slack {
        _ if a == b => true,
        Slack::None => false,
        Slack::Float(16, steps) => [0, 16].iter().all(|at| floats_agree(16, steps, a >> at & 0xffff, b >> at & 0xffff)),
        Slack::Float(32, steps) => floats_agree(32, steps, a, b),
        Slack::Float(_, steps) => floats_agree(64, steps, doubles[0], doubles[1]),
        Slack::AnyNan => [16, 32, 64].iter().any(|&width| agree(Slack::Float(width, 0), dwords, doubles)),
    }
}

fn compare(wave: WaveSize, modified: bool, wanted: impl Fn(&Opcode) -> bool) {
    let mut rng = Rng::with_seed(lanes(wave).into());
    let cases: Vec<_> = Opcode::all()
        .iter()
        .filter(|opcode| wanted(opcode))
        .filter_map(|opcode| case(opcode, &mut rng, modified))
        .collect();
    let batches: Vec<_> = cases.chunks(if wave == WaveSize::Wave64 { 4 } else { 8 }).collect();
    let kernels: Vec<_> = batches.iter().map(|cases| kernel(cases, wave, &mut rng)).collect();
    let results = [Backend::Interpreter, Backend::Vulkan].map(|backend| run(backend, &kernels));
    let mut report = String::new();
    for (number, cases) in batches.iter().enumerate() {
        for (index, case) in cases.iter().enumerate() {
            let memory = [0, 1].map(|side| &results[side][number][INPUTS + index * PER_CASE..][..PER_CASE]);
            let differs = |&at: &usize| {
                let low = if at < 8 * THREADS { at & !1 } else { at - at / THREADS % 2 * THREADS };
                let high = (low + if at < 8 * THREADS { 1 } else { THREADS }).min(PER_CASE - 1);
                !agree(
                    case.slack,
                    memory.map(|side| side[at]),
                    memory.map(|side| u64::from(side[high]) << 32 | u64::from(side[low])),
                )
            };
            if let Some(at) = (0..PER_CASE).find(differs) {
                let (text, thread) = (
                    decode(&case.words, wave == WaveSize::Wave64).unwrap(),
                    if at < 8 * THREADS { at / 8 } else { at % THREADS },
                );
                let inputs = [0, 1, 4, 5, 8, 9].map(|n| kernels[number].memory[16 * thread + n]);
                writeln!(
                    report,
                    "{text}: row {} is {:#x}, not {:#x}, from {inputs:x?}",
                    at / THREADS,
                    memory[1][at],
                    memory[0][at]
                )
                .unwrap();
            }
        }
    }
    assert!(report.is_empty(), "{report}");
}

#[test]
fn opcodes_agree() {
    compare(WaveSize::Wave32, false, |_| true);
}

/// The others differ from these only in their meanings, which the test above covers.
fn is_typical(opcode: &Opcode, one_in: u16) -> bool {
    opcode.number.is_multiple_of(one_in)
}

#[test]
fn modifiers_agree() {
    let is_alu = |opcode: &Opcode| matches!(opcode.family, Family::Vop1 | Family::Vop2 | Family::Vop3 | Family::Vop3p);
    compare(WaveSize::Wave32, true, |opcode| is_alu(opcode) || opcode.family >= Family::Smem && is_typical(opcode, 7));
}

#[test]
fn what_depends_on_the_wave_size_agrees_in_wave64() {
    let names = [
        "lane",
        "mbcnt",
        "_co_",
        "exec",
        "cndmask",
        "permute",
        "swizzle",
        "append",
        "addtid",
        "subvector",
        "cbranch_v",
    ];
    compare(WaveSize::Wave64, true, |opcode| {
        names.iter().any(|part| opcode.name.contains(part)) || is_typical(opcode, 53)
    });
}

/// Set `BLESS` to rewrite the page.
#[test]
fn the_documented_states_are_those_of_these_tests() {
    const STATES: [(&str, &str); 3] = [
        ("Compared", "On a Vulkan device, the translation gives the interpreter's results."),
        ("Validated", "The translation is a valid module. The interpreter cannot run it, or its result is the time."),
        ("Privileged", "Only a trap handler, a debugger or the kernel driver can use it. Reaching it is an error."),
    ];
    let mut table: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for opcode in Opcode::all() {
        let state = match () {
            _ if case(opcode, &mut Rng::with_seed(0), false).is_some() || compared(opcode).is_some() => 0,
            _ if opcode.is_privileged() => 2,
            _ => graphics_case(opcode, 1).map(|_| 1).unwrap(),
        };
        table
            .entry((state, format!("{:?}", opcode.family).to_uppercase()))
            .or_default()
            .push(format!("`{}`", opcode.name));
    }
    let mut page = "# Opcodes\n\nThe state of every gfx1013 mnemonic. `BLESS=1 cargo test -p setebos-shader documented` writes this page\nfrom the cases that the tests run.\n".to_owned();
    for (state, (name, meaning)) in STATES.iter().enumerate().rev() {
        let rows = || table.iter().filter(|((of, _), _)| *of == state);
        let count: usize = rows().map(|(_, names)| names.len()).sum();
        writeln!(page, "\n## {name}: {count}\n\n{meaning}\n\n| Family | Mnemonics |\n|---|---|").unwrap();
        rows().for_each(|((_, family), names)| writeln!(page, "| {family} | {} |", names.join(" ")).unwrap());
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/opcodes.md");
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap().replace('\r', "") == page, "{path} is out of date");
}
