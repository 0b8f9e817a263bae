//! Pointer provenance.

use serde_json::json;
use setebos_spirv_sim::{Module, Source};

use crate::lavapipe::{BYTES, Lavapipe};
use crate::tools::{LEVELS, Outcome, compile, compute, run, try_run, words, zeros};

/// The targets are this far apart, from here on. A moved one lies half the buffer further.
const TARGET: usize = 1024;
const RESULTS: usize = 136;

/// The inputs of `pointers.comp`.
#[derive(Clone)]
struct Inputs {
    address: u64,
    memory: Vec<u8>,
    pushed: [u8; 16],
    constants: [u8; 8],
}

impl Inputs {
    fn new(address: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let memory = std::iter::repeat_with(|| random.u8(..)).take(BYTES).collect();
        let target = |number: usize| address + (number * TARGET) as u64;
        let mut inputs = Self { address, memory, pushed: [0; 16], constants: target(12).to_le_bytes() };
        inputs.pushed[0] = 2;
        inputs.pushed[8..].copy_from_slice(&target(1).to_le_bytes());
        let fields = [
            (0, 8, target(2)),
            (8, 8, 40),
            (16, 4, target(3) >> 32),
            (20, 4, 24),
            (24, 4, target(3)),
            (28, 4, 1),
            (32, 8, target(4)),
            (40, 8, target(5)),
            (5 * TARGET, 8, target(6)),
            (6 * TARGET, 8, 0),
            (64, 8, target(7)),
            (81, 8, target(8)),
            (96, 8, target(9)),
            (104, 8, target(10)),
            (112, 8, target(11) + 5),
            (120, 8, target(13)),
        ];
        for (offset, bytes, value) in fields {
            inputs.memory[offset..offset + bytes].copy_from_slice(&value.to_le_bytes()[..bytes]);
        }
        inputs
    }

    fn simulate(&self, module: &Module) -> Outcome {
        let script = json!({
            "buffers": {
                "memory": {"address": self.address, "data": [{"u32": words(&self.memory)}]},
                "constants": {"data": [{"u8": self.constants}]},
                "pushed": {"data": [{"u8": self.pushed}]},
            },
            "dispatches": [{
                "bindings": [{"buffer": "memory"}],
                "push_constants": {"buffer": "pushed"},
                "constants": {"0": {"buffer": "constants"}, "1": {"buffer": "constants", "offset": 4}},
            }],
        });
        run(module, script)
    }

    fn on_lavapipe(&self, lavapipe: &mut Lavapipe, module: &Module) -> Vec<u32> {
        // SAFETY: every pointer in the inputs leads into the buffer.
        words(&unsafe { lavapipe.run(module, &self.memory, &self.pushed, &self.constants, 1) })
    }

    fn overwrite(&mut self, buffer: &str, source: Source, value: u64) {
        let bytes = match buffer {
            "memory" => &mut self.memory[..],
            "pushed" => &mut self.pushed,
            _ => &mut self.constants,
        };
        let size = usize::from(source.bytes);
        bytes[source.place.offset as usize..][..size].copy_from_slice(&(value >> source.shift).to_le_bytes()[..size]);
    }
}

#[test]
fn buffer_references_give_lavapipes_results_and_the_known_pointers() {
    let mut lavapipe = Lavapipe::get();
    let inputs = Inputs::new(lavapipe.address);
    let sources = [
        "pushed 8..16",
        "memory 0..8",
        "memory 24..28, memory 16..20",
        "memory 32..40",
        "memory 40..48",
        "memory 5120..5128",
        "memory 64..72",
        "memory 81..89",
        "memory 96..104",
        "memory 104..112",
        "memory 112..120",
        "constants 0..8",
    ];
    let value = |number: u64| inputs.address + number * TARGET as u64 + if number == 11 { 5 } else { 0 };
    let known: Vec<_> =
        (1..).zip(sources).map(|(number, source)| format!("{:#x} from {source}", value(number))).collect();
    for level in LEVELS {
        let module = compile("comp", include_str!("../shaders/pointers.comp"), level);
        let outcome = inputs.simulate(&module);
        assert!(outcome.words("memory", BYTES / 4) == inputs.on_lavapipe(&mut lavapipe, &module), "{level:?}");
        assert_eq!(outcome.pointers(), known, "{level:?}");
        let pointers = &outcome.reports[0].pointers;
        assert_eq!(outcome.describe(&pointers[1].offsets), "memory 8..16", "{level:?}");
        assert_eq!(pointers[1].reached, value(2) + 40..value(2) + 56);
        assert!(
            pointers.iter().all(|it| !it.uncertain && !it.wild && !it.written) && outcome.reports[0].races.is_empty()
        );
    }
}

#[test]
fn overwriting_the_reported_bytes_moves_every_target() {
    let mut lavapipe = Lavapipe::get();
    let inputs = Inputs::new(lavapipe.address);
    let results = |words: Vec<u32>| words[RESULTS / 4..][..4].to_vec();
    for level in LEVELS {
        let module = compile("comp", include_str!("../shaders/pointers.comp"), level);
        let (before, mut moved) = (inputs.simulate(&module), inputs.clone());
        let relocate = |moved: &mut Inputs, address: u64| {
            for pointer in &before.reports[0].pointers {
                for &source in &pointer.sources {
                    let value = pointer.value - inputs.address + address + BYTES as u64 / 2;
                    moved.overwrite(before.device().name(source.place.buffer), source, value);
                }
            }
            moved.address = address;
            moved.memory.copy_within(TARGET..BYTES / 2, BYTES / 2 + TARGET);
        };
        // The simulator can move the whole buffer, so that the high halves change too.
        let mut far = inputs.clone();
        relocate(&mut far, 0x7654_ffff_0000);
        relocate(&mut moved, inputs.address);
        [&mut moved, &mut far].into_iter().for_each(|it| it.memory[TARGET..BYTES / 2].fill(0));
        let expected = results(before.words("memory", 64));
        assert_eq!(results(far.simulate(&module).words("memory", 64)), expected, "{level:?}");
        assert_eq!(results(moved.on_lavapipe(&mut lavapipe, &module)), expected, "{level:?}");
    }
}

#[test]
fn provenance_lasts_across_dispatches() {
    let block = "layout(binding = 0) buffer Memory { uint high, gap, low; };";
    let first = compute(&format!(
        "{block} layout(push_constant) uniform Constants {{ uint64_t given; }};
        void main() {{ uint64_t moved = given + 8; low = uint(moved); high = uint(moved >> 32); }}"
    ));
    let second = compute(&format!("{block} void main() {{ Words(uvec2(low, high)).at[1] = 7; }}"));
    let script = json!({
        "buffers": {"memory": {"size": 12}, "target": {"address": "0x5000001000", "size": 16}},
        "dispatches": [
            {"bindings": [{"buffer": "memory"}], "push_constants": {"data": [{"u64": ["0x5000001000"]}]}},
            {"bindings": [{"buffer": "memory"}]},
        ],
    });
    let outcome = try_run(&[&first, &second], script).unwrap();
    assert!(outcome.reports[0].pointers.is_empty());
    assert_eq!(outcome.pointers(), ["0x5000001000 from push constants of dispatch 0 0..8"]);
    assert_eq!(outcome.words("target", 4), [0, 0, 0, 7]);
}

#[test]
fn a_base_outlasts_many_offsets_shuffles_and_compression() {
    let module = compute(
        "layout(local_size_x = 4) in;
        layout(binding = 0) buffer Memory { uint64_t base; uint sixteenths; uint steps[20]; };
        void main() {
            uint64_t address = gl_LocalInvocationIndex == 2 ? base : 0;
            uvec2 halves = subgroupBroadcast(unpack32(address), 2);
            for (int step = 0; step < 20; step++) halves.x += steps[step];
            Words(halves).at[gl_LocalInvocationIndex] = Words(uint64_t(sixteenths) * 16).at[0];
        }",
    );
    let mut script = zeros(1);
    script["buffers"] = json!({
        "memory": {"data": [{"u64": ["0x100000000"]}, {"u32": ["0x10000080"]}, {"u32": vec![4; 20]}]},
        "target": {"address": "0x100000000", "size": 4096},
    });
    let outcome = run(&module, script);
    assert_eq!(outcome.pointers(), ["0x100000000 from memory 0..8", "0x100000800 from memory 8..12"]);
    assert_eq!(outcome.reports[0].pointers[0].sources[0].shift, 4);
}

#[test]
fn a_descriptor_that_an_input_picks_is_reported() {
    let module = compute(
        "#extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 0) buffer Memory { uint result, index; };
        layout(set = 1, binding = 2) buffer Heap { uint value; } heap[];
        void main() { result = heap[nonuniformEXT(index + 1)].value + heap[0].value; }",
    );
    let heap =
        |element, offset| json!({"set": 1, "binding": 2, "element": element, "buffer": "heap", "offset": offset});
    let script = json!({
        "buffers": {"memory": {"data": [{"u32": [0, 6]}]}, "heap": {"data": [{"u32": [100, 23]}]}},
        "dispatches": [{"bindings": [{"buffer": "memory"}, heap(0, 0), heap(7, 4)]}],
    });
    let outcome = run(&module, script);
    let [descriptor] = &outcome.reports[0].descriptors[..] else { panic!("{:?}", outcome.reports[0].descriptors) };
    assert_eq!(descriptor.point.to_string(), "set 1, binding 2, element 7");
    assert_eq!((&*outcome.describe(&descriptor.sources), outcome.words("memory", 1)[0]), ("memory 4..8", 123));
}

#[test]
fn memory_follows_the_bytes_touched_and_not_the_steps() {
    let module = compute(
        "layout(local_size_x = 2) in;
        layout(binding = 0) buffer Memory { Words words; uint turns; };
        void main() {
            for (uint turn = 0; turn < turns; turn++) {
                words.at[gl_LocalInvocationIndex << 28 | turn & 63] += words.at[1 << 20 | turn * 7 & 63] + turn;
                barrier();
            }
        }",
    );
    let [short, long] = [200, 20_000].map(|turns| {
        let mut script = zeros(1);
        script["buffers"] = json!({
            "memory": {"data": [{"u64": ["0x10000000000", turns]}]},
            "huge": {"address": "0x10000000000", "size": "0x10000000000"},
        });
        run(&module, script).reports.remove(0)
    });
    assert!(long.steps > 90 * short.steps && long.memory < 2 * short.memory && long.memory < 1 << 20, "{long:?}");
}
