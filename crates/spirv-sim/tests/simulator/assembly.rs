//! The assembler, against SPIRV-Tools.

use setebos_spirv_sim::Module;

use crate::tools::{Level, assembly, compile_bytes, run, tool, words, zeros};

#[test]
fn what_spirv_dis_prints_assembles_to_the_same_module() {
    let odd_ones = "layout(binding = 0) buffer Memory { float a, b, c; double d; float16_t e; int16_t f; int64_t g; };
        layout(binding = 1) uniform sampler1D line; layout(binding = 2, r32f) uniform imageCube cube;
        void main() {
            a = 1.0 / 0.0; b = -1e-42; c = uintBitsToFloat(0x7fc00001); d = -0.1lf; e = 0.333hf; f = -2s; g = -5l;
            a = textureLodOffset(line, b, c, 1).x + imageLoad(cube, ivec3(0)).x;
        }";
    for source in [include_str!("../shaders/pointers.comp"), include_str!("../shaders/arithmetic.comp"), odd_ones] {
        for level in [Level::Plain, Level::Fast] {
            let binary = compile_bytes("comp", source, level);
            let numbered = Module::parse(&tool("spirv-dis", &["--raw-id"], &binary)).unwrap();
            assert!(numbered.words()[5..] == words(&binary)[5..], "{level:?}");
            let named = Module::parse(&tool("spirv-dis", &[], &binary)).unwrap();
            assert_eq!(named.words().len(), numbered.words().len());
        }
    }
}

#[test]
fn debug_information_of_any_version_is_passed_over() {
    let import = "%debug = OpExtInstImport \"OpenCL.DebugInfo.999\"";
    let text = assembly(import, "%type = OpExtInst %void %debug DebugTypeBasic %one %two Float", "OpStore %first %two");
    assert_eq!(run(&Module::parse(text.as_bytes()).unwrap(), zeros(1)).words("memory", 1), [2]);
}

#[test]
fn either_byte_order_is_read() {
    let binary = compile_bytes("comp", "void main() {}", Level::Plain);
    let swapped: Vec<u8> = words(&binary).into_iter().flat_map(u32::to_be_bytes).collect();
    assert_eq!(Module::parse(&swapped).unwrap().words(), words(&binary));
}
