//! Seeded random C programs give the same results compiled for this machine and for gfx1013. Clang and the CPU are the
//! judges here, so this checks the meanings that the interpreter and the translation share.

use std::fmt::Write;
use std::process::Command;
use std::sync::LazyLock;

use fastrand::Rng;
use setebos_shader::WaveSize;

use crate::machine::{Backend, Kernel, assert_results};
use crate::tools::{self, assemble, bytes, pipe, words};

const PROGRAMS: usize = 6;
const THREADS: u32 = 80;
const GROUPS: u32 = 2;

/// Nothing here has undefined behaviour, or a result that IEEE 754 leaves open.
const PRELUDE: &str = "
typedef unsigned u32; typedef unsigned long long u64; typedef unsigned short u16; typedef unsigned char u8;
typedef u32 table __attribute__((ext_vector_type(16)));
typedef u16 pair __attribute__((ext_vector_type(2)));
#define F(x) ((float)(int)(x) / 4096)
#define D(x) ((double)(int)(x) / 3)
#define H(x) ((_Float16)((int)(x) >> 24))
#define P(x) __builtin_bit_cast(pair, (u32)(x))
#define B(x) __builtin_bit_cast(u32, (float)(x) + 0.0f)
#define W(x) ({ u64 w_ = (x); (u32)(w_ >> 32) ^ (u32)w_; })
";

/// `$` is an expression and `#` a constant.
#[rustfmt::skip]
const FORMS: [&str; 40] = [
    "$ + $", "$ - $", "$ * $", "$ & $", "$ | $", "$ ^ ~$", "$ << ($ & 31)", "$ >> ($ & 31)", "(int)$ >> ($ & 31)",
    "$ / ($ | 1)", "$ % (# | 1)", "(int)$ / (int)($ >> 9 | 2)", "$ < $ ? $ : $", "(int)$ < (int)$ ? $ : #", "(signed char)$ * (short)$",
    "(u16)((u16)$ + (u16)$)", "(u8)$ + ($ >> 8 & 255)", "__builtin_popcount($)", "__builtin_clz($ | 1)", "__builtin_ctz($ | 1u << 31)",
    "__builtin_bswap32($)", "__builtin_rotateleft32($, $)", "__builtin_bitreverse32($)", "__builtin_elementwise_add_sat($, $)",
    "__builtin_elementwise_sub_sat((int)$, (int)$)", "W((u64)$ * $ + ((u64)$ << ($ & 63)))", "W((long long)(int)$ * (int)$ >> ($ & 63))",
    "W(((u64)$ << 20 | $) / ($ | 1))", "B(F($) * F($) + F($))", "B(F($) / F($ | 1))", "B(__builtin_fmaf(F($), F($), F($)))",
    "(int)__builtin_floorf(F($))", "B(__builtin_fminf(F($), -__builtin_fabsf(F($))))", "B(__builtin_sqrtf(F($ >> 1)))",
    "W(__builtin_bit_cast(u64, D($) / D($ | 1) + 1))", "B(D($) * D($))", "B((_Float16)(H($) * H($)))",
    "__builtin_bit_cast(u32, P($) * P($) + __builtin_elementwise_max(P($), P($)))", "t[$ & 15]", "t[(s + #) & 15]",
];

fn expression(rng: &mut Rng, depth: u32) -> String {
    if depth == 0 || rng.u32(..8) == 0 {
        return ["a", "b", "c", "a", "b", "c", "s"][rng.usize(..7)].into();
    }
    let form = FORMS[rng.usize(..FORMS.len())].chars();
    let filled = form.map(|letter| match letter {
        '$' => expression(rng, depth - 1),
        '#' => format!("{}u", rng.u32(..) >> rng.u32(..32)),
        _ => letter.into(),
    });
    format!("((u32)({}))", filled.collect::<String>())
}

fn statements(rng: &mut Rng, depth: u32, in_loop: bool) -> String {
    let statement = |rng: &mut Rng| {
        let (value, variable) = (expression(rng, 2), ["a", "b", "c"][rng.usize(..3)]);
        let test = format!("{} % 5 < 2", if rng.u32(..4) == 0 { "s".into() } else { expression(rng, 1) });
        match rng.u32(..if depth == 0 { 6 } else { 10 }) {
            0 if in_loop => format!("if ({test}) {};", ["break", "continue", "return a"][rng.usize(..3)]),
            1 => format!("t[{variable} & 15] = {value};"),
            6 | 7 => format!(
                "if ({test}) {{ {} }} else {{ {} }}",
                statements(rng, depth - 1, in_loop),
                statements(rng, 0, in_loop)
            ),
            8 | 9 => format!(
                "for (u32 n = {} % 5; n; n--) {{ {variable} += n; {} }}",
                expression(rng, 1),
                statements(rng, depth - 1, true)
            ),
            _ => format!("{variable} += {value};"),
        }
    };
    (0..rng.u32(1..4)).map(|_| statement(rng) + "\n").collect()
}

pub struct Compiled {
    pub source: String,
    pub wave: WaveSize,
    /// Instructions and labels, which expect the thread's number in `v0` and the group's in `s6`.
    pub assembly: Vec<String>,
    pub expected: Vec<u32>,
}

fn inputs() -> Vec<u32> {
    let mut rng = Rng::with_seed(11);
    (0..3 * THREADS * GROUPS).map(|_| rng.u32(..) >> (rng.u32(..4) * 8 % 24)).collect()
}

const ENTRY: &str = "
define amdgpu_cs void @main(<4 x i32> inreg %buffer, ptr addrspace(1) inreg %memory, i32 inreg %group, i32 %thread) {
  call void @run(ptr addrspace(1) %memory, i32 %group, i32 %thread)
  ret void
}";

fn compile(source: String, wave: WaveSize) -> Compiled {
    let folder = tempfile::tempdir().unwrap();
    let clang = |arguments: &[&str], input: &str| {
        let mut clang = Command::new("clang-19");
        clang.current_dir(&folder).args(["-w", "-ffp-contract=off", "-fno-math-errno"]).args(arguments);
        pipe(&mut clang, input.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{source}"))
    };
    let count = 3 * THREADS * GROUPS;
    let main = format!(
        "#include <stdio.h>\n#define GLOBAL\n{source} int main() {{ u32 m[{count}]; fread(m, 4, {count}, stdin);
         for (u32 n = 0; n < {count} / 3; n++) run(m, n / {THREADS}, n % {THREADS}); fwrite(m, 4, {count}, stdout); }}"
    );
    clang(&["-mf16c", "-xc", "-", "-lm", "-onative"], &main);
    let expected = words(&pipe(&mut Command::new(folder.path().join("native")), &bytes(&inputs())).unwrap());

    let options = ["-ffp-contract=off", "-fno-math-errno", "-DGLOBAL=__attribute__((address_space(1)))"];
    let assembly = tools::compile(&source, ENTRY, wave, &options);
    Compiled { source, wave, assembly, expected }
}

pub static COMPILED: LazyLock<Vec<Compiled>> = LazyLock::new(|| {
    let mut rng = Rng::with_seed(2);
    let program = |number: usize| {
        let mut source = format!(
            "{PRELUDE} static inline __attribute__((always_inline)) u32 f(u32 a, u32 b, u32 c, u32 s) {{ table t = a; t[3] = b;\n"
        );
        (0..2).for_each(|_| source += &statements(&mut rng, 2, false));
        write!(
            source,
            "return a ^ b * 3 ^ c * 5 ^ t[c & 15]; }}
             __attribute__((always_inline)) void run(GLOBAL u32 *m, u32 group, u32 thread) {{
             m += 3 * (group * {THREADS} + thread); m[0] = f(m[0], m[1], m[2], group * 0x9e3779b1 + 7); }}"
        )
        .unwrap();
        compile(source, [WaveSize::Wave32, WaveSize::Wave64][number % 2])
    };
    (0..tools::random_cases(PROGRAMS)).map(program).collect()
});

/// Checks each program's assembly, as `change` leaves it, against the native results.
pub fn check(backends: &[Backend], mut change: impl FnMut(&Compiled) -> Vec<String>) {
    let kernel = |program: &Compiled| {
        let code = assemble(&change(program).join("\n"), program.wave);
        Kernel { code, wave: program.wave, threads: THREADS, groups: GROUPS, lds_bytes: 0, memory: inputs() }
    };
    let kernels: Vec<_> = COMPILED.iter().map(kernel).collect();
    let (expected, sources): (Vec<_>, Vec<_>) =
        COMPILED.iter().map(|program| (program.expected.clone(), program.source.clone())).unzip();
    backends.iter().for_each(|&backend| assert_results(backend, &kernels, &expected, &sources));
}

#[test]
fn random_c_programs_give_native_results() {
    check(&[Backend::Interpreter, Backend::Vulkan], |program| program.assembly.clone());
}
