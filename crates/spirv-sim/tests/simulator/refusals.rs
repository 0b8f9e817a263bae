//! Bad modules and bad inputs.

use serde_json::{Value, json};
use setebos_spirv_sim::Module;

use crate::tools::{Level, assembly, compile, compute, try_run, zeros};

#[track_caller]
fn refused(text: &[u8], script: Value, parts: &[&str]) {
    let error = Module::parse(text).and_then(|module| try_run(&[&module], script)).err().expect("an error").to_string();
    assert!(parts.iter().all(|part| error.contains(part)), "{error}");
}

#[track_caller]
fn body_refused(declarations: &str, body: &str, parts: &[&str]) {
    let mut script = zeros(1);
    script["limits"] = json!({"steps": 100_000});
    refused(assembly("", declarations, body).as_bytes(), script, parts);
}

#[test]
fn a_malformed_module_names_its_instruction() {
    body_refused(
        "",
        "%x = OpIAdd %uint %one %nothing",
        &["`%x = OpIAdd %uint %one %nothing` at line 25", "%nothing is not"],
    );
    body_refused("", "%x = OpIAdd %uint %one", &["`OpIAdd` at line 25", "operand is missing"]);
    body_refused("", "%x = OpFrobnicate %uint", &["`OpFrobnicate` at line 25", "no such instruction"]);
    body_refused("", "%one = OpIAdd %uint %two %two", &["defined twice"]);
    body_refused("", "OpBranch %one\n%next = OpLabel", &["`OpBranch %one`", "not a block"]);
    body_refused("", "%x = OpFunctionCall %void %main", &["OpFunctionCall", "calls itself"]);
    body_refused("%x = OpConstant %uint 4294967296", "", &["`OpConstant` at line 21", "4294967296"]);
    body_refused("%x = OpString \"open", "", &["string has no end"]);
    let forged = "%own = OpTypePointer Private %uint\n%forged = OpConstantComposite %own %two %one";
    body_refused(forged, "OpStore %forged %one", &["`OpStore %forged %one`", "variable pointer"]);
    body_refused("%pipe = OpTypePipe ReadOnly", "", &["OpTypePipe", "not supported"]);
    let bytes: Vec<u8> = compute("void main() {}").words().iter().flat_map(|word| word.to_le_bytes()).collect();
    refused(&bytes[..24], zeros(1), &["`OpCapability` at word 5", "past the end"]);
    refused(&bytes[..23], zeros(1), &["multiple of four"]);
    refused(&bytes[4..], zeros(1), &["magic number"]);
    refused(b"", zeros(1), &["no entry point"]);
}

#[test]
fn a_fault_names_its_instruction_and_invocation() {
    let physical =
        "%long = OpTypeInt 64 0\n%to = OpTypePointer PhysicalStorageBuffer %uint\n%far = OpConstant %long 0xdead0";
    let wild = "%p = OpConvertUToPtr %to %far\n%x = OpLoad %uint %p Aligned 4";
    body_refused(
        physical,
        wild,
        &["`%x = OpLoad %uint %p 2 4`", "invocation 0 of group [0, 0, 0]", "wild pointer", "0xdead0"],
    );
    let beyond = "%p = OpAccessChain %to_word %buffer %zero %far\nOpStore %p %one";
    body_refused("%far = OpConstant %uint 16384", beyond, &["`OpStore %p %one`", "65536 is outside set 0, binding 0"]);
    let array =
        "%array = OpTypeArray %uint %two\n%own = OpTypePointer Private %array\n%element = OpTypePointer Private %uint
        %v = OpVariable %own Private";
    body_refused(array, "%p = OpAccessChain %element %v %two\nOpStore %p %one", &["OpStore", "outside the variable"]);
    body_refused("", "OpUnreachable\n%next = OpLabel", &["`OpUnreachable`", "was reached"]);
    refused(
        assembly("", "", "OpStore %first %one").as_bytes(),
        json!({}),
        &["`OpStore %first %one`", "nothing is given for set 0, binding 0"],
    );
}

#[test]
fn limits_end_what_would_not() {
    let forever = |body: &str| format!("OpBranch %top\n%top = OpLabel\n{body}\nOpBranch %top\n%end = OpLabel");
    body_refused("", &forever(""), &["`OpBranch %top`", "limit of 100000 steps"]);
    body_refused("", &forever("OpControlBarrier %two %two %zero"), &["limit of 100000 steps"]);
    body_refused(
        "%three = OpConstant %uint 3",
        &forever("OpControlBarrier %three %two %zero"),
        &["limit of 100000 steps"],
    );
    let huge =
        "%most = OpConstant %uint -1\n%a = OpTypeArray %uint %most\n%b = OpTypeArray %a %most\n%x = OpConstantNull %b";
    body_refused(huge, "", &["OpConstantNull", "scalars in a value"]);
    let nested: String = (1..80).map(|depth| format!("%t{depth} = OpTypeArray %t{} %one\n", depth - 1)).collect();
    body_refused(&format!("%t0 = OpTypeStruct\n{nested}"), "", &["64 nested types"]);

    let shapes: String = (0..20).map(|number| format!("%t{number} = OpTypeTensorARM %uint %one %shape\n")).collect();
    let shape = "%rank = OpConstant %uint 1048576\n%sides = OpTypeArray %uint %rank\n%shape = OpConstantNull %sides";
    body_refused(&format!("{shape}\n{shapes}"), "", &["OpTypeTensorARM", "instructions and scalars"]);
    let greedy = compute(
        "layout(binding = 0) buffer Memory { uint words[]; };
        void main() { for (uint at = 0;; at += 1024) words[at] = 1; }",
    );
    let mut script = zeros(1);
    (script["buffers"]["memory"]["size"], script["limits"]) = (json!("0x1000000000"), json!({"memory": 1 << 20}));
    let error = try_run(&[&greedy], script).err().unwrap().to_string();
    assert!(error.contains("OpStore") && error.contains("limit of 1048576 bytes of memory"), "{error}");
    let mut script = zeros(1);
    script["dispatches"][0]["groups"] = json!(vec![u32::MAX; 3]);
    refused(assembly("", "", "").as_bytes(), script, &["steps"]);
}

#[test]
fn a_bad_script_names_its_cause() {
    let module = assembly("", "", "OpStore %first %one");
    for (script, cause) in [
        (json!({"bufers": {}}), "unknown field `bufers`"),
        (json!({"subgroup": 12}), "not 12"),
        (json!({"buffers": {"a": {"data": [{"u8": [256]}]}}}), "0x100 does not fit in 8 bits"),
        (json!({"buffers": {"a": {"address": 0, "size": 8}, "b": {"address": 4, "size": 8}}}), "b overlaps"),
        (json!({"dispatches": [{"bindings": [{"buffer": "b"}]}]}), "no buffer \"b\""),
        (
            json!({"buffers": {"a": {"size": 8}}, "dispatches": [{"bindings": [{"buffer": "a", "size": 9}]}]}),
            "a has 8 bytes",
        ),
        (json!({"dispatches": [{"bindings": [{"image": {"format": "rgb7_unorm", "size": [1]}}]}]}), "is no format"),
        (json!({"dispatches": [{"inputs": {"Colour": {}}}]}), "names no input"),
    ] {
        refused(module.as_bytes(), script, &[cause]);
    }
}

/// `SETEBOS_MUTATIONS=N` tries more.
#[test]
fn a_mutated_module_runs_or_is_refused() {
    let textures =
        "layout(binding = 1) uniform samplerCubeArray cubes; layout(binding = 2, r32ui) uniform uimage2D flat_one;
        layout(location = 0) in Block { vec4 at; }; layout(location = 0) out vec4 result;
        void main() {
            result = texture(cubes, at) + textureGather(cubes, at, 1) + imageAtomicAdd(flat_one, ivec2(at), 1);
            imageStore(flat_one, ivec2(result), imageLoad(flat_one, imageSize(flat_one) - 1));
        }";
    let sources = [
        ("comp", include_str!("../shaders/pointers.comp")),
        ("comp", include_str!("../shaders/subgroups.comp")),
        ("comp", include_str!("../shaders/arithmetic.comp")),
        ("frag", textures),
    ];
    let modules = sources.map(|(stage, source)| compile(stage, source, Level::Fast));
    let mut script = zeros(1);
    let image = json!({"format": "rgba8_unorm", "size": [4, 4], "layers": 6, "levels": 2});
    let images = [1, 2].map(
        |binding| json!({"binding": binding, "buffer": "memory", "image": image, "sampler": {"minify": "linear"}}),
    );
    script["dispatches"][0]["bindings"].as_array_mut().unwrap().extend(images);
    (script["assume_unknown"], script["robust"]) = (json!(true), json!(true));
    script["limits"] = json!({"steps": 20_000, "memory": 1 << 24, "paths": 4, "path_steps": 1000});
    let (count, mut ran) = (std::env::var("SETEBOS_MUTATIONS").map_or(1200, |count| count.parse().unwrap()), 0);
    for seed in 0..count {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut words = modules[seed as usize % modules.len()].words().to_vec();
        for _ in 0..random.usize(1..4) {
            let [at, other] = [(); 2].map(|()| random.usize(5..words.len()));
            words[at] = match random.u8(..5) {
                0 => words[other] & 0xffff | words[at] & !0xffff,
                1 => words[at] ^ 1 << random.u32(..32),
                2 => words[at].wrapping_add_signed(random.i32(-3..4)),
                3 => [0, 1, 64, u32::MAX, 1 << 31][random.usize(..5)],
                _ => random.u32(..words[3]) | words[at] & !0xffff,
            };
        }
        ran += u64::from(Module::from_words(words).and_then(|module| try_run(&[&module], script.clone())).is_ok());
    }
    assert!((count / 20..count).contains(&ran), "{ran} of {count} ran");
}
