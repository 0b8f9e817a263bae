//! Times the simulator on one core, beside the same loop as native code.
//!
//! One invocation runs a loop, so nothing is shared between lanes. Every value in it derives from an input, so with
//! provenance on every operation has sources to carry.

use std::hint::black_box;
use std::time::Instant;

use setebos_spirv_sim::{Contents, Device, Dispatch, Module, Program, Settings};

const TURNS: u32 = 20_000;
const RUNS: u32 = 50;
const ADDRESS: u64 = 1 << 36;
const WORDS: u32 = 1 << 12;
/// The instructions of the loop beside its body: two phis, a sum, a comparison and a branch.
const LOOP_INSTRUCTIONS: usize = 5;

struct Case {
    name: &'static str,
    /// Makes `%next` from `%value` and `%turn`, with an instruction on each line.
    body: &'static str,
    native: fn(value: u32, turn: u32, key: u32, memory: &mut [u32]) -> u32,
}

const CASES: [Case; 2] = [
    Case {
        name: "arithmetic",
        body: "%a = OpIAdd %uint %value %key
            %b = OpShiftLeftLogical %uint %a %three
            %c = OpBitwiseXor %uint %a %b
            %d = OpIMul %uint %c %three
            %e = OpShiftRightLogical %uint %d %three
            %f = OpISub %uint %d %e
            %g = OpULessThan %bool %f %a
            %h = OpSelect %uint %g %f %c
            %i = OpBitwiseAnd %uint %h %mask
            %j = OpBitwiseOr %uint %i %turn
            %next = OpIAdd %uint %j %f",
        native: |value, turn, key, _| {
            let a = value.wrapping_add(key);
            let c = a ^ a << 3;
            let f = c.wrapping_mul(3).wrapping_sub(c.wrapping_mul(3) >> 3);
            ((if f < a { f } else { c }) & (WORDS - 1) | turn).wrapping_add(f)
        },
    },
    Case {
        name: "pointers",
        body: "%a = OpBitwiseAnd %uint %turn %mask
            %b = OpPtrAccessChain %pointer %base %a
            %c = OpLoad %uint %b Aligned 4
            %d = OpBitwiseXor %uint %c %value
            %next = OpIAdd %uint %d %key
            OpStore %b %next Aligned 4",
        native: |value, turn, key, memory| {
            let word = &mut memory[(turn % WORDS) as usize];
            *word = (*word ^ value).wrapping_add(key);
            *word
        },
    },
];

fn module(body: &str) -> Module {
    let text = format!(
        "OpMemoryModel PhysicalStorageBuffer64 Vulkan\nOpEntryPoint GLCompute %main \"main\"
        OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid\n%function = OpTypeFunction %void\n%bool = OpTypeBool\n%uint = OpTypeInt 32 0
        %pointer = OpTypePointer PhysicalStorageBuffer %uint\n%block = OpTypeStruct %pointer %uint %uint
        %to_block = OpTypePointer PushConstant %block\n%constants = OpVariable %to_block PushConstant
        %zero = OpConstant %uint 0\n%one = OpConstant %uint 1\n%three = OpConstant %uint 3\n%mask = OpConstant %uint {}
        %main = OpFunction %void None %function\n%start = OpLabel\n%all = OpLoad %block %constants
        %base = OpCompositeExtract %pointer %all 0\n%key = OpCompositeExtract %uint %all 1
        %turns = OpCompositeExtract %uint %all 2\nOpBranch %top\n%top = OpLabel
        %turn = OpPhi %uint %zero %start %later %top\n%value = OpPhi %uint %key %start %next %top
        {body}
        %later = OpIAdd %uint %turn %one\n%more = OpULessThan %bool %later %turns
        OpLoopMerge %end %top None\nOpBranchConditional %more %top %end
        %end = OpLabel\nOpStore %base %next Aligned 4\nOpReturn\nOpFunctionEnd",
        WORDS - 1
    );
    Module::parse(text.as_bytes()).unwrap()
}

/// The least seconds of many short runs, and what the last gave.
fn time<T>(mut run: impl FnMut() -> T) -> (f64, T) {
    let mut timed = || {
        let start = Instant::now();
        let result = run();
        (start.elapsed().as_secs_f64(), result)
    };
    (1..RUNS).fold(timed(), |(least, _), _| {
        let (seconds, result) = timed();
        (least.min(seconds), result)
    })
}

/// The result, and the bytes held.
fn simulate(case: &Case, key: u32, turns: u32, provenance: bool, races: bool) -> (u32, u64) {
    let mut device = Device::default();
    let memory = device.add_buffer("memory", 4 * u64::from(WORDS), Contents::Zeros).unwrap();
    device.map(ADDRESS, 4 * u64::from(WORDS), memory.at(0)).unwrap();
    let constants = [&ADDRESS.to_le_bytes()[..], &key.to_le_bytes(), &turns.to_le_bytes()].concat();
    let push_constants = Some(device.add_buffer("constants", 16, Contents::Bytes(constants)).unwrap().at(0));
    let program = Program::new(module(case.body), &Settings::default(), &device).unwrap();
    let report = device.run(&program, &Dispatch { push_constants, provenance, races, ..Dispatch::default() }).unwrap();
    let mut result = [0; 4];
    device.read(memory.at(0), &mut result).unwrap();
    (u32::from_le_bytes(result), report.memory)
}

fn main() {
    let key = black_box(0x9e37_79b9);
    println!(
        "{:12}{:22}{:>20}{:>12}{:>30}",
        "loop", "tracking", "M instructions/s", "x native", "KiB held; in 100x the steps"
    );
    for case in &CASES {
        let instructions = (case.body.lines().count() + LOOP_INSTRUCTIONS) as f64 * f64::from(TURNS);
        let (native, expected) = time(|| {
            let mut memory = vec![0; WORDS as usize];
            black_box((0..black_box(TURNS)).fold(key, |value, turn| (case.native)(value, turn, key, &mut memory)))
        });
        for (name, provenance, races) in
            [("off", false, false), ("provenance", true, false), ("provenance and races", true, true)]
        {
            let (seconds, (result, held)) = time(|| simulate(case, key, TURNS, provenance, races));
            assert_eq!(result, expected);
            let held = format!("{}; {}", held >> 10, simulate(case, key, 100 * TURNS, provenance, races).1 >> 10);
            println!(
                "{:12}{name:22}{:20.0}{:12.0}{held:>30}",
                case.name,
                instructions / seconds / 1e6,
                seconds / native
            );
        }
    }
}
