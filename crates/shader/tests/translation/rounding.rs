//! The four rounding modes give what this machine's processor gives in them.

use std::fmt::Write;
use std::process::Command;

use fastrand::Rng;
use setebos_shader::WaveSize;

use crate::machine::{Backend, Kernel, assert_results};
use crate::tools::{assemble, bytes, pipe, words};

const THREADS: usize = 256;
/// Each thread has three singles, a pair of halves and three doubles, and then a double's room for each result.
const INPUTS: usize = 10;
const DWORDS: usize = INPUTS + 2 * CASES.len();

/// An instruction, and the same in C.
const CASES: [(&str, &str); 15] = [
    ("v_add_f32 v20, v4, v5", "a + b"),
    ("v_sub_f32 v20, v4, v4", "a - a"),
    ("v_mul_f32 v20, v4, v5", "a * b"),
    ("v_fma_f32 v20, v4, v5, v6", "__builtin_fmaf(a, b, c)"),
    ("v_ldexp_f32 v20, v4, 60", "a * 0x1p60f"),
    ("v_cvt_f32_i32 v20, v7", "(float)(int)in[3]"),
    ("v_cvt_f32_u32 v20, v7", "(float)(double)in[3]"),
    ("v_cvt_f32_f64 v20, v[8:9]", "(float)x"),
    ("v_cvt_f16_f32 v20, v4", "(_Float16)a"),
    ("v_add_f16 v20, v7, v14", "(_Float16)(g + h)"),
    ("v_mul_f16 v20, v7, v14", "(_Float16)(g * h)"),
    ("v_add_f64 v[20:21], v[8:9], v[10:11]", "x + y"),
    ("v_add_f64 v[20:21], v[8:9], -v[8:9]", "x - x"),
    ("v_mul_f64 v[20:21], v[8:9], v[10:11]", "x * y"),
    ("v_fma_f64 v[20:21], v[8:9], v[10:11], v[12:13]", "__builtin_fma(x, y, z)"),
];

/// Finite numbers, mostly near each other, and some large enough to overflow.
fn inputs(rng: &mut Rng) -> [u32; DWORDS] {
    let mut float = |fraction: u32, bias: u32| {
        let exponent = if rng.u32(..8) == 0 { 2 * bias - rng.u32(..3) } else { bias - 12 + rng.u32(..24) };
        rng.u32(..) & (1 << 31 | ((1 << fraction) - 1)) | exponent << fraction
    };
    let ([a, b, c], [x, y, z]) = ([(); 3].map(|()| float(23, 127)), [(); 3].map(|()| float(20, 1023)));
    let halves = rng.u32(..) & !0x0400_0400;
    let given = [a, b, c, halves, rng.u32(..), x, rng.u32(..), y, rng.u32(..), z];
    std::array::from_fn(|index| given.get(index).copied().unwrap_or(0))
}

/// The memory afterwards, in each mode by the guest's numbers.
fn native(memory: &[u32]) -> Vec<Vec<u32>> {
    let mut source = format!(
        "#include <fenv.h>\n#include <stdio.h>\n#include <string.h>\n unsigned m[{THREADS}][{DWORDS}];
         int main() {{ fread(m, 1, sizeof m, stdin); int modes[] = {{FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}};
         for (int mode = 0; mode < 4; mode++) {{ fesetround(modes[mode]); for (int n = 0; n < {THREADS}; n++) {{
         unsigned *in = m[n]; float *f = (float *)in, a = f[0], b = f[1], c = f[2];
         _Float16 *p = (_Float16 *)(in + 3); float g = p[0], h = p[1];
         double *d = (double *)(in + 4), x = d[0], y = d[1], z = d[2];"
    );
    for (index, (_, expression)) in CASES.iter().enumerate() {
        write!(source, "{{ __auto_type r = {expression}; memcpy(in + {}, &r, sizeof r); }}", INPUTS + 2 * index)
            .unwrap();
    }
    source += "} fwrite(m, 1, sizeof m, stdout); } }";
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("native");
    let mut clang = Command::new("clang-19");
    pipe(clang.args(["-w", "-frounding-math", "-mf16c", "-xc", "-", "-lm", "-o"]).arg(&program), source.as_bytes())
        .unwrap();
    words(&pipe(&mut Command::new(program), &bytes(memory)).unwrap()).chunks(memory.len()).map(Vec::from).collect()
}

#[test]
fn each_mode_gives_native_results() {
    let mut rng = Rng::with_seed(6);
    let memory: Vec<_> = (0..THREADS).flat_map(|_| inputs(&mut rng)).collect();
    let mut text = format!(
        "v_mul_u32_u24 v1, {}, v0; buffer_load_dwordx4 v[4:7], v1, s[0:3], 0 offen
         buffer_load_dwordx4 v[8:11], v1, s[0:3], 0 offen offset:16; buffer_load_dwordx2 v[12:13], v1, s[0:3], 0 offen offset:32
         v_lshrrev_b32 v14, 16, v7\n",
        4 * DWORDS
    );
    for (index, (instruction, _)) in CASES.iter().enumerate() {
        let store = format!("buffer_store_dwordx2 v[20:21], v1, s[0:3], 0 offen offset:{}", 4 * INPUTS + 8 * index);
        writeln!(text, "v_mov_b32 v20, 0; v_mov_b32 v21, 0; {instruction}; {store}").unwrap();
    }
    // The last mode is only known when the shader runs.
    let settings = [
        "s_round_mode 0",
        "s_round_mode 5",
        "s_round_mode 10",
        "s_xor_b32 s9, s6, 15; s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s9",
    ];
    let kernels = settings.map(|setting| {
        let (wave, memory) = (WaveSize::Wave32, memory.clone());
        let code = assemble(&format!("{setting}; {text} s_endpgm"), wave);
        Kernel { code, wave, threads: THREADS as u32, groups: 1, lds_bytes: 0, memory }
    });
    let expected = native(&memory);
    assert!(expected.windows(2).all(|pair| pair[0] != pair[1]));
    for backend in [Backend::Interpreter, Backend::Vulkan] {
        assert_results(backend, &kernels, &expected, &settings.map(String::from));
    }
}
