//! Stages other than compute.

use serde_json::{Value, json};

use crate::tools::{Level, Outcome, compile, run};

fn simulate(stage: &str, source: &str, dispatch: Value) -> Outcome {
    let buffers = json!({"target": {"address": "0x700000000", "data": [{"f32": [1.5, 2.5]}]}});
    run(
        &compile(stage, source, Level::Plain),
        json!({"buffers": buffers, "dispatches": [dispatch], "assume_unknown": true}),
    )
}

/// The values of one output, for each invocation or vertex.
fn output(outcome: &Outcome, slot: &str) -> Value {
    outcome.reports[0].outputs.iter().filter(|it| it.slot.to_string() == slot).map(|it| json!(it.values)).collect()
}

#[test]
fn a_vertex_attribute_may_be_a_pointer() {
    let source = "#extension GL_EXT_debug_printf : require
        layout(location = 3) in uvec2 address;
        void main() {
            gl_Position = vec4(uintBitsToFloat(Words(address).at[0]), gl_VertexIndex, 0, 1);
            debugPrintfEXT(\"%d%%: %v2f\", gl_VertexIndex, gl_Position.xy);
        }";
    let inputs = json!({"3": {"data": [{"u64": ["0x700000004", "0x700000000"]}], "stride": 8}});
    let outcome = simulate("vert", source, json!({"inputs": inputs, "invocations": 2}));
    assert_eq!(output(&outcome, "Position"), json!([[2.5, 0.0, 0.0, 1.0], [1.5, 1.0, 0.0, 1.0]]));
    assert_eq!(outcome.pointers(), ["0x700000000 from input 3 8..16", "0x700000004 from input 3 0..8"]);
    assert_eq!(outcome.reports[0].printed, ["0%: 2.5, 0.0", "1%: 1.5, 1.0"]);
}

#[test]
fn a_discarded_fragment_gives_nothing_and_stores_nothing() {
    let source = "#extension GL_EXT_demote_to_helper_invocation : require
        layout(location = 0) flat in int kind; layout(location = 1) out int result;
        void main() { if (kind == 1) discard; if (kind == 2) demote; result = -kind;
            Words target = Words(0x700000000ul); target.at[0] = kind; }";
    let outcome = simulate(
        "frag",
        source,
        json!({"inputs": {"0": {"data": [{"u32": [3, 1, 2]}], "stride": 4}}, "invocations": 3}),
    );
    assert_eq!((output(&outcome, "1"), outcome.words("target", 1)), (json!([[-3]]), vec![3]));
}

#[test]
fn a_geometry_shader_gives_each_vertex() {
    let source = "layout(lines) in; layout(points, max_vertices = 2) out; layout(location = 0) out float result;
        void main() { for (int at = 1; at >= 0; at--) { result = gl_in[at].gl_Position.y; EmitVertex(); } }";
    let outcome =
        simulate("geom", source, json!({"inputs": {"Position": {"data": [{"f32": [0, 5, 0, 0, 0, 6, 0, 0]}]}}}));
    assert_eq!(output(&outcome, "0"), json!([[6.0], [5.0]]));
}

#[test]
fn control_points_and_meshes_share_their_outputs() {
    let source = "layout(vertices = 3) out; layout(location = 0) out int own[]; layout(location = 1) out int next[];
        void main() { own[gl_InvocationID] = gl_InvocationID + 7; barrier();
            next[gl_InvocationID] = own[(gl_InvocationID + 1) % 3]; }";
    let outcome = simulate("tesc", source, json!({}));
    assert_eq!((output(&outcome, "1"), outcome.reports[0].races.len()), (json!([[8, 9, 7]]), 0));
    assert_eq!(simulate("tesc", &source.replace("barrier();", ""), json!({})).reports[0].races.len(), 1);

    let source = "#extension GL_EXT_mesh_shader : require
        layout(local_size_x = 2) in; layout(points, max_vertices = 2, max_primitives = 1) out;
        taskPayloadSharedEXT uint given; layout(location = 0) out uint result[];
        void main() { SetMeshOutputsEXT(2, 1); result[gl_LocalInvocationIndex] = given + gl_LocalInvocationIndex; }";
    let outcome = simulate("mesh", source, json!({"inputs": {"Payload": {"data": [{"u32": [40]}]}}}));
    assert_eq!(output(&outcome, "0"), json!([[40, 41]]));
}

#[test]
fn what_a_ray_finds_is_unknown() {
    let source = "#extension GL_EXT_ray_tracing : require
        layout(shaderRecordEXT) buffer Record { uvec2 scene; Words on_hit; };
        layout(location = 0) rayPayloadEXT bool hit;
        void main() {
            hit = false;
            traceRayEXT(accelerationStructureEXT(scene), 0, 255, 0, 0, 0, vec3(0), 0, vec3(1), 9, 0);
            if (hit) on_hit.at[0] = 1;
        }";
    let outcome =
        simulate("rgen", source, json!({"shader_record": {"data": [{"u64": ["0x700000000", "0x700000004"]}]}}));
    assert_eq!(outcome.pointers(), ["0x700000000 from shader record 0..8", "0x700000004 from shader record 8..16"]);
    assert!(outcome.reports[0].warnings.keys().any(|warning| warning.contains("rays are not traced")));
}
