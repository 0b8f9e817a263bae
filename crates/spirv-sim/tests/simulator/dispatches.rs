//! Whole dispatches: subgroups, barriers and atomics, and the choices that specialise a module.

use serde_json::json;
use setebos_spirv_sim::Module;

use crate::lavapipe::{BYTES, Lavapipe};
use crate::tools::{LEVELS, assembly, compile, compute, run, try_run, words, zeros};

/// What `subgroups.comp` must give one invocation.
fn model(size: u32, group: u32, id: u32) -> [u32; 11] {
    let value = |id: u32| id * id + group;
    let lanes = || (id / size * size..96).take(size as usize);
    let before = || lanes().take_while(|&lane| lane < id);
    let same_side = |lane: &u32| (lane % 3 == 1) == (id % 3 == 1);
    let counts = |lane: u32, turn: u32| turn < lane % 5 && !(turn == 1 && lane.is_multiple_of(2));
    let company = |turn| lanes().filter(|&lane| counts(lane, turn)).count() as u32;
    let (scan, first) = match id % 3 {
        1 => (before().filter(same_side).map(value).sum(), value(lanes().find(same_side).unwrap())),
        _ => (
            before().filter(same_side).fold(value(id), |all, it| all ^ value(it)),
            (lanes().find(same_side) == Some(id)).into(),
        ),
    };
    [
        lanes().map(value).sum(),
        value(id ^ 3),
        value(id | 3),
        value(id ^ 2),
        before().filter(|lane| lane % 3 == 0).count() as u32,
        scan,
        first,
        (0..5).filter(|&turn| counts(id, turn)).map(company).sum(),
        lanes().count() as u32,
        u32::from(size <= 8) + 2 * u32::from(lanes().any(|lane| lane == 40)),
        value(95 - id),
    ]
}

fn check(memory: &[u32], size: u32) {
    assert_eq!(memory[0], (0..96).map(|id| 2 * id * id + 1).sum::<u32>());
    for (number, results) in (0..192).zip(memory[1..].chunks(16)) {
        assert_eq!(results[..11], model(size, number / 96, number % 96), "invocation {number}, in subgroups of {size}");
    }
}

#[test]
fn subgroup_operations_work_at_every_size() {
    let modules = LEVELS.map(|level| compile("comp", include_str!("../shaders/subgroups.comp"), level));
    for (module, size) in modules.iter().flat_map(|module| [4, 8, 16, 32, 64].map(|size| (module, size))) {
        let mut script = zeros(2);
        script["subgroup"] = json!(size);
        let outcome = run(module, script);
        check(&outcome.words("memory", BYTES / 4), size);
        assert!(outcome.reports[0].races.is_empty() && outcome.reports[0].warnings.is_empty());
    }
}

#[test]
fn the_model_of_subgroups_is_lavapipes_too() {
    // Lavapipe has no clustered operations.
    let source = include_str!("../shaders/subgroups.comp")
        .replace("subgroupClusteredMax(value, 4)", "subgroupQuadBroadcast(value, 3)");
    let mut lavapipe = Lavapipe::get();
    // SAFETY: the buffer holds the results of two groups.
    let memory = unsafe { lavapipe.run(&compute(&source), &[0; BYTES], &[0; 16], &[], 2) };
    check(&words(&memory), lavapipe.subgroup_size);
}

#[test]
fn an_invocation_may_spin_on_a_later_one() {
    let module = compute(
        "layout(local_size_x = 40) in;
        layout(binding = 0) buffer Memory { uint turn; uint order[]; };
        void main() {
            uint id = gl_LocalInvocationIndex;
            if (id % 13 != 0) return;
            while (atomicAdd(turn, 0) != 3 - id / 13) {}
            order[id / 13] = atomicAdd(turn, 1);
        }",
    );
    assert_eq!(run(&module, zeros(1)).words("memory", 5), [4, 3, 2, 1, 0]);
}

#[test]
fn constants_size_groups_and_arrays_and_lengths_can_be_given() {
    let module = compute(
        "layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const int COUNT = 1;
        layout(constant_id = 2) const bool FLAG = false;
        layout(constant_id = 3) const float KEPT = 2.5;
        layout(binding = 0) buffer Memory { uint invocations, last, given, fitting; uint rest[]; };
        layout(binding = 1) buffer Other { uint head; uvec2 pairs[]; };
        void main() {
            uint own[COUNT * 2];
            for (int at = 0; at < own.length(); at++) own[at] = at;
            atomicAdd(invocations, 1);
            if (gl_GlobalInvocationID == uvec3(15, 3, 0) && FLAG) {
                last = own[COUNT * 2 - 1] + uint(2 * KEPT); given = rest.length(); fitting = pairs.length();
            }
        }",
    );
    let number = |value: u32| json!({"data": [{"u32": [value]}]});
    let mut script = zeros(1);
    script["dispatches"] = json!([{
        "constants": {"0": number(5), "1": number(4), "2": number(1)},
        "bindings": [
            {"buffer": "memory", "array_length": 9},
            {"binding": 1, "buffer": "memory", "offset": 64, "size": 52},
        ],
        "groups": [3, 2, 1],
        "first_group": [1, 2, 0],
    }]);
    assert_eq!(run(&module, script).words("memory", 4), [30, 12, 9, 5]);
}

#[test]
fn an_entry_point_is_chosen_by_name_or_id() {
    let other = "OpStore %first %one\nOpReturn\nOpFunctionEnd\n%77 = OpFunction %void None %function\n%label = OpLabel
        %again = OpAccessChain %to_word %buffer %zero %zero\nOpStore %again %two";
    let text = assembly("OpEntryPoint GLCompute %77 \"other\"\nOpExecutionMode %77 LocalSize 1 1 1", "", other);
    let module = Module::parse(text.as_bytes()).unwrap();
    for (entry, expected) in [(json!("main"), 1), (json!("other"), 2), (json!(77), 2)] {
        let mut script = zeros(1);
        script["dispatches"][0]["entry"] = entry;
        assert_eq!(run(&module, script).words("memory", 1), [expected]);
    }
    let error = try_run(&[&module], zeros(1)).err().unwrap().to_string();
    assert!(error.contains("several entry points") && error.contains("\"other\" (id 77)"), "{error}");
}

#[test]
fn hlsl_runs() {
    let source = "RWStructuredBuffer<uint> memory : register(u0); groupshared uint values[8];
        [numthreads(8, 1, 1)] void main(uint id : SV_GroupIndex) {
            values[id] = id * 3; GroupMemoryBarrierWithGroupSync(); memory[id] = values[7 - id] + WaveActiveSum(1u);
        }";
    let module = crate::tools::tool(
        "glslangValidator",
        &["-D", "-e", "main", "-S", "comp", "--target-env", "vulkan1.1"],
        source.as_bytes(),
    );
    let outcome = run(&Module::parse(&module).unwrap(), zeros(1));
    assert_eq!((outcome.words("memory", 3), outcome.reports[0].races.len()), (vec![29, 26, 23], 0));
}
