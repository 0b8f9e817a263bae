//! Arithmetic and layouts, against lavapipe.

use serde_json::json;

use crate::lavapipe::{BYTES, Lavapipe};
use crate::tools::{Level, assembly, compile, run, words, zeros};

/// The dwords before the first case; in a case, before its integer results and its real ones; and in all.
const HEADER: usize = 8;
const INTEGERS: usize = 28;
const REALS: usize = INTEGERS + 96;
const CASE: usize = REALS + 128;

#[test]
fn operations_agree_with_lavapipe() {
    let mut random = fastrand::Rng::with_seed(2);
    let input = |at: usize| match at.checked_sub(HEADER).map(|at| at % CASE) {
        Some(..8) => random.u32(..),
        None | Some(..INTEGERS) => (8.0 * random.f32() - 4.0).to_bits(),
        _ => 0,
    };
    let memory: Vec<u32> = (0..BYTES / 4).map(input).collect();
    let (bytes, mut script) = (memory.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>(), zeros(4));
    script["buffers"]["memory"] = json!({"data": [{"u32": memory}]});
    let modules =
        [Level::Plain, Level::Fast].map(|level| compile("comp", include_str!("../shaders/arithmetic.comp"), level));
    // SAFETY: the buffer holds the cases of four groups.
    let expected = words(&unsafe { Lavapipe::get().run(&modules[0], &bytes, &[0; 16], &[], 4) });
    assert_ne!(expected[HEADER + 63 * CASE + REALS + 90], 0);
    for module in &modules {
        let found = run(module, script.clone()).words("memory", BYTES / 4);
        for (at, (&found, &expected)) in found[HEADER..].iter().zip(&expected[HEADER..]).enumerate() {
            let [x, y] = [found, expected].map(f32::from_bits);
            let is_close = at % CASE >= REALS && (x - y).abs() <= 1e-3 * y.abs().max(1.0);
            assert!(
                found == expected || is_close,
                "case {}, dword {}: {found:#x} {x}, not {expected:#x} {y}",
                at / CASE,
                at % CASE
            );
        }
    }
}

/// The bits of `%result`.
fn evaluate(annotations: &str, declarations: &str, body: &str) -> u32 {
    let text =
        assembly(annotations, declarations, &format!("{body}\n%bits = OpBitcast %uint %result\nOpStore %first %bits"));
    run(&setebos_spirv_sim::Module::parse(text.as_bytes()).unwrap(), zeros(1)).words("memory", 1)[0]
}

#[test]
fn float_controls_are_obeyed() {
    let (tiny, sum) = ("%tiny = OpConstant %float 0x1p-140", "%result = OpFAdd %float %tiny %tiny");
    assert_eq!(evaluate("", tiny, sum), 1 << 10);
    assert_eq!(evaluate("OpExecutionMode %main DenormFlushToZero 32", tiny, sum), 0);
    let nearly_two = "%half = OpTypeFloat 16\n%x = OpConstant %float 1.9999";
    let narrowed = "%narrow = OpFConvert %half %x\n%result = OpFConvert %float %narrow";
    assert_eq!(evaluate("", nearly_two, narrowed), 2.0_f32.to_bits());
    assert_eq!(evaluate("OpDecorate %narrow FPRoundingMode RTZ", nearly_two, narrowed), 0x3fff_e000);
}

#[test]
fn instructions_that_glsl_lacks_work() {
    let numbers = "%a = OpConstant %uint -7\n%b = OpConstant %uint 0x02ff0304\n%most = OpConstant %uint 0x7fffffff";
    for (instruction, expected) in [
        ("OpSRem %uint %a %two", -1),
        ("OpSMod %uint %a %two", 1),
        ("OpSDot %uint %a %b PackedVectorFormat4x8Bit", -28 - 3 + 1 - 2),
        ("OpUDot %uint %b %b PackedVectorFormat4x8Bit", 16 + 9 + 255 * 255 + 4),
        ("OpSDotAccSat %uint %b %b %most PackedVectorFormat4x8Bit", i32::MAX),
    ] {
        assert_eq!(evaluate("", numbers, &format!("%result = {instruction}")) as i32, expected, "{instruction}");
    }
}
