//! Litmus tests of the memory model.

use serde_json::json;
use setebos_spirv_sim::Cause::{self, *};

use crate::tools::{compute, run, zeros};

const NAMES: &str = "
    #define SUBGROUP gl_ScopeSubgroup
    #define GROUP gl_ScopeWorkgroup
    #define DEVICE gl_ScopeDevice
    #define BUFFER gl_StorageSemanticsBuffer
    #define SHARED gl_StorageSemanticsShared
    #define IMAGE gl_StorageSemanticsImage
    #define ACQUIRE gl_SemanticsAcquire
    #define RELEASE gl_SemanticsRelease
    #define BOTH gl_SemanticsAcquireRelease
    #define AVAILABLE gl_SemanticsMakeAvailable
    #define VISIBLE gl_SemanticsMakeVisible
    #define MEET(scope, classes, more) controlBarrier(scope, scope, classes, BOTH | more)
    #define SIGNAL(flag, scope, classes, semantics) atomicStore(flag, 1u, scope, classes, semantics)
    #define AWAIT(flag, scope, classes, semantics) while (atomicLoad(flag, scope, classes, semantics) == 0) {}
    #define IS(who) if (gl_GlobalInvocationID.x == who)
    layout(local_size_x = 64) in;
    shared uint local;
    uint seen;
";

/// Runs two groups of two subgroups. `data` has the given qualifier.
fn causes(pragma: &str, qualifier: &str, body: &str) -> Vec<Cause> {
    let members = format!("{qualifier} uint data; uint flag, relay; uint8_t bytes[4];");
    let image = format!("layout(binding = 1, r32ui) {qualifier} uniform uimage2D picture;");
    let source = format!(
        "{pragma}\n{NAMES} layout(binding = 0) buffer Memory {{ {members} }}; {image} void main() {{\n{body}\n}}"
    );
    let mut script = zeros(2);
    let image =
        json!({"binding": 1, "buffer": "memory", "offset": 64, "image": {"format": "r32_uint", "size": [2, 2]}});
    script["dispatches"][0]["bindings"].as_array_mut().unwrap().push(image);
    run(&compute(&source), script).reports[0].races.iter().map(|race| race.cause).collect()
}

fn check(pragma: &str, cases: &[(&str, impl AsRef<str>, Option<Cause>)]) {
    for (qualifier, body, expected) in cases {
        assert_eq!(
            causes(pragma, qualifier, body.as_ref()),
            Vec::from_iter(*expected),
            "{qualifier}: {}",
            body.as_ref()
        );
    }
}

const VULKAN: &str = "#pragma use_vulkan_memory_model";

#[test]
fn a_barrier_orders_only_its_classes_within_its_scope() {
    let exchange = |barrier: &str, reader: u32| format!("IS(0) data = 1; {barrier}; IS({reader}) seen = data;");
    let image = |classes: &str| {
        format!(
            "IS(0) imageStore(picture, ivec2(1), uvec4(1)); MEET(GROUP, {classes}, 0);
            IS(9) seen = imageLoad(picture, ivec2(1)).x;"
        )
    };
    check(
        VULKAN,
        &[
            ("coherent", exchange("", 1), Some(Unordered)),
            ("coherent", exchange("", 0), None),
            ("coherent", exchange("MEET(GROUP, BUFFER, 0)", 40), None),
            ("coherent", exchange("MEET(GROUP, SHARED | IMAGE, 0)", 40), Some(Unordered)),
            ("coherent", exchange("MEET(GROUP, BUFFER, 0)", 64), Some(Unordered)),
            ("coherent", exchange("MEET(SUBGROUP, BUFFER, 0)", 31), None),
            ("coherent", exchange("MEET(SUBGROUP, BUFFER, 0)", 32), Some(Unordered)),
            ("coherent", exchange("controlBarrier(GROUP, SUBGROUP, BUFFER, BOTH)", 32), Some(Unordered)),
            ("coherent", exchange("memoryBarrier(GROUP, BUFFER, BOTH)", 1), Some(Unordered)),
            (
                "coherent",
                exchange("memoryBarrier(GROUP, BUFFER, RELEASE); barrier(); memoryBarrier(GROUP, BUFFER, ACQUIRE)", 40),
                None,
            ),
            ("coherent", image("IMAGE"), None),
            ("coherent", image("BUFFER"), Some(Unordered)),
        ],
    );
}

#[test]
fn a_write_must_be_non_private_available_and_visible() {
    let exchange = |more: &str| format!("IS(0) data = 1; MEET(GROUP, BUFFER, {more}); IS(40) seen = data;");
    let overwrite = "IS(0) seen = data; MEET(GROUP, BUFFER, 0); IS(40) data = 1;".to_owned();
    check(
        VULKAN,
        &[
            ("", exchange("AVAILABLE | VISIBLE"), Some(Private)),
            ("nonprivate", exchange("0"), Some(NotAvailable)),
            ("nonprivate", exchange("AVAILABLE"), Some(NotVisible)),
            ("nonprivate", exchange("AVAILABLE | VISIBLE"), None),
            ("subgroupcoherent", exchange("0"), Some(NotAvailable)),
            ("workgroupcoherent", exchange("0"), None),
            ("nonprivate", overwrite.clone(), None),
            ("", overwrite, Some(Private)),
        ],
    );
}

#[test]
fn atomics_pass_messages() {
    let pass = |signal: &str, wait: &str| format!("IS(0) {{ data = 1; {signal}; }} IS(64) {{ {wait}; seen = data; }}");
    let (release, acquire) = ("SIGNAL(flag, DEVICE, BUFFER, RELEASE)", "AWAIT(flag, DEVICE, BUFFER, ACQUIRE)");
    let (store, load) = ("SIGNAL(flag, DEVICE, 0, 0)", "AWAIT(flag, DEVICE, 0, 0)");
    let fence = "memoryBarrier(DEVICE, BUFFER, BOTH)";
    let relayed = |more: &str, other: &str| {
        format!(
            "IS(0) data = 1; MEET(GROUP, BUFFER, 0); IS(40) SIGNAL(flag, DEVICE, BUFFER, RELEASE | {more});
            IS(64) AWAIT(flag, DEVICE, BUFFER, ACQUIRE | {other}) MEET(GROUP, BUFFER, 0); IS(100) seen = data;"
        )
    };
    check(
        VULKAN,
        &[
            ("devicecoherent", pass(release, acquire), None),
            ("devicecoherent", pass(store, acquire), Some(Unordered)),
            ("devicecoherent", pass(release, load), Some(Unordered)),
            ("devicecoherent", pass(&format!("{fence}; {store}"), &format!("{load}; {fence}")), None),
            ("devicecoherent", pass(&format!("{store}; {fence}"), acquire), Some(Unordered)),
            ("devicecoherent", pass("SIGNAL(flag, DEVICE, SHARED, RELEASE)", acquire), Some(Unordered)),
            ("workgroupcoherent", pass(release, acquire), Some(NotAvailable)),
            // Only an atomic that also reads carries a release sequence on.
            ("devicecoherent", pass(release, acquire) + "IS(5) atomicAdd(flag, 1);", None),
            ("devicecoherent", pass(release, acquire) + "IS(5) SIGNAL(flag, DEVICE, 0, 0);", Some(Unordered)),
            ("devicecoherent", relayed("0", "0"), None),
            ("workgroupcoherent", relayed("AVAILABLE", "VISIBLE"), None),
            ("workgroupcoherent", relayed("AVAILABLE", "0"), Some(NotVisible)),
        ],
    );
}

#[test]
fn accesses_conflict_only_where_they_overlap_and_are_not_both_atomic() {
    check(
        VULKAN,
        &[
            ("", "atomicAdd(data, 1);", None),
            ("", "atomicAdd(data, 1u, GROUP, 0, 0);", Some(Scope)),
            ("", "IS(3) atomicAdd(data, 1); IS(70) seen = data;", Some(Unordered)),
            ("", "seen = data;", None),
            ("", "if (gl_GlobalInvocationID.x < 4) bytes[gl_GlobalInvocationID.x] = uint8_t(1);", None),
            ("", "if (gl_GlobalInvocationID.x < 5) bytes[gl_GlobalInvocationID.x & 3] = uint8_t(1);", Some(Unordered)),
            ("", "if (gl_LocalInvocationIndex == 0) local = 1;", None),
            // Among many readers, one that no barrier covers is still remembered.
            (
                "coherent",
                "if (gl_WorkGroupID.x == 0) seen = data; MEET(SUBGROUP, BUFFER, 0); IS(63) data = 1;",
                Some(Unordered),
            ),
        ],
    );
}

#[test]
fn decorations_stand_for_operands_in_glsls_model() {
    let exchange = |name: &str, barrier: &str| format!("IS(0) {name} = 1; {barrier}; IS(40) seen = {name};");
    check(
        "",
        &[
            ("", exchange("local", ""), Some(Unordered)),
            ("", exchange("local", "barrier()"), None),
            ("coherent", exchange("data", "barrier()"), Some(Unordered)),
            ("coherent", exchange("data", "memoryBarrierBuffer(); barrier()"), None),
            ("", exchange("data", "memoryBarrierBuffer(); barrier()"), Some(Private)),
        ],
    );
}

#[test]
fn a_race_names_its_memory_instructions_and_invocations() {
    let module = compute("layout(local_size_x = 3) in; shared uint table[4]; void main() { table[2] = 1; }");
    let outcome = run(&module, zeros(1));
    let race = &outcome.reports[0].races[0];
    assert_eq!((race.variable.as_deref(), race.place.offset, race.count), (Some("table"), 8, 2));
    assert_eq!(
        race.parties.each_ref().map(|it| (&it.site.text[..7], it.invocation.index)),
        [("OpStore", 0), ("OpStore", 1)]
    );
}
