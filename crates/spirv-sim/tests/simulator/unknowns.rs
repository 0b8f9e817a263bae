//! Branches on unknown inputs.

use serde_json::{Value, json};

use crate::tools::{LEVELS, compile, compute, run};

const BLOCKS: &str = "layout(binding = 0) buffer Memory { Words table[4]; };
    layout(binding = 1) buffer Unknown { uint unknown[]; };";

fn script() -> Value {
    json!({
        "buffers": {
            "memory": {"data": [{"u64": ["0x1000", "0x1010", "0x1020", "0x1030"]}]},
            "target": {"address": "0x1000", "size": 64},
            "unknown": {"size": 4096, "unknown": true},
        },
        "dispatches": [{"bindings": [{"buffer": "memory"}, {"binding": 1, "buffer": "unknown"}]}],
    })
}

#[test]
fn both_ways_are_followed_and_only_one_is_kept() {
    let source = "void main() {
        Words first = table[0], second = table[1], chosen = first;
        if (unknown[0] > 5) chosen = second;
        chosen.at[0] = 1;
        switch (unknown[1]) { case 3: table[0] = table[2]; table[0].at[0] = 2; }
    }";
    for level in LEVELS {
        let outcome = run(&compile("comp", &format!("{BLOCKS}{source}"), level), script());
        let known = ["0x1000 from memory 0..8", "0x1010 from memory 8..16", "0x1020 from memory 16..24"];
        assert_eq!(outcome.pointers(), known, "{level:?}");
        assert!(outcome.reports[0].pointers.iter().all(|it| it.uncertain));
        assert_eq!(outcome.words("target", 9), [1, 0, 0, 0, 0, 0, 0, 0, 0]);
        assert_eq!(outcome.words("memory", 1), [0x1000]);
    }
}

#[test]
fn a_known_branch_goes_one_way() {
    let source =
        "void main() { if (uvec2(table[0]).y != 0 && unknown[0] != 0) table[1].at[0] = 1; table[3].at[0] = 1; }";
    let outcome = run(&compute(&format!("{BLOCKS}{source}")), script());
    assert_eq!((outcome.pointers(), outcome.reports[0].paths), (vec!["0x1030 from memory 24..32".to_owned()], 0));
}

#[test]
fn a_loop_of_unknown_length_stays_within_the_budget() {
    let source = "void main() { for (uint at = 0; at < unknown[at & 7]; at++) table[at & 3].at[0] = 1; }";
    let (module, mut script) = (compute(&format!("{BLOCKS}{source}")), script());
    let outcome = run(&module, script.clone());
    assert_eq!(outcome.pointers().len(), 4);
    assert!(outcome.reports[0].warnings.keys().any(|warning| warning.contains("budget")));
    script["limits"] = json!({"paths": 2});
    let outcome = run(&module, script);
    assert_eq!((outcome.pointers().len(), outcome.reports[0].paths), (2, 2));
}

#[test]
fn with_no_inputs_at_all_the_place_of_a_pointer_is_still_found() {
    let module = compute(&format!("{BLOCKS} void main() {{ table[2].at[0] = 1; }}"));
    let outcome = run(&module, json!({"assume_unknown": true}));
    assert_eq!(outcome.pointers(), ["0x0 from set 0, binding 0 16..24"]);
    assert!(outcome.reports[0].pointers[0].wild);
}
