//! Images and samplers.

use serde_json::{Value, json};

use crate::tools::{Outcome, compile, compute, run, zeros};

fn run_with(declaration: &str, body: &str, texels: Value, mut binding: Value) -> Outcome {
    let module = compute(&format!(
        "layout(binding = 0) buffer Memory {{ float results[]; }}; {declaration} picture; uint next = 0;
        void put(float value) {{ results[next++] = value; }}
        void put(vec4 value) {{ for (int at = 0; at < 4; at++) put(value[at]); }}
        void main() {{ {body} }}"
    ));
    let mut script = zeros(1);
    script["buffers"]["texels"] = json!({"data": [texels]});
    (binding["binding"], binding["buffer"]) = (json!(1), json!("texels"));
    script["dispatches"][0]["bindings"].as_array_mut().unwrap().push(binding);
    run(&module, script)
}

/// Evaluates an expression over a 2×2 image of 1, 2, 3 and 4, whose second level is 10.
fn sample(kind: &str, sampler: Value, expression: &str, count: usize) -> Vec<f32> {
    let binding = json!({"image": {"format": "r32_float", "size": [2, 2], "levels": 2}, "sampler": sampler});
    let (declaration, body) = (format!("layout(binding = 1) uniform {kind}"), format!("put({expression});"));
    run_with(&declaration, &body, json!({"f32": [1, 2, 3, 4, 10]}), binding).floats("memory", count)
}

#[test]
fn samplers_filter_wrap_and_compare() {
    let linear = json!({"magnify": "linear", "minify": "linear", "mipmap": "linear"});
    let wrap = |mode: &str| json!({"wrap": [mode, mode, mode], "border": [9, 9, 9, 9]});
    let row = "vec4(textureLod(picture, vec2(-0.7, 0.2), 0).x, textureLod(picture, vec2(1.2, 0.2), 0).x, 0, 0)";
    let cases: [(Value, &str, &[f32]); 12] = [
        (json!({}), "textureLod(picture, vec2(0.7, 0.2), 0)", &[2.0, 0.0, 0.0, 1.0]),
        (linear.clone(), "textureLod(picture, vec2(0.375, 0.5), 0)", &[2.25]),
        (linear.clone(), "textureLod(picture, vec2(0.25), 0.5)", &[5.5]),
        (linear, "textureGrad(picture, vec2(0.25), vec2(1, 0), vec2(0))", &[10.0]),
        (wrap("repeat"), row, &[1.0, 1.0]),
        (wrap("mirrored_repeat"), row, &[2.0, 2.0]),
        (wrap("clamp_to_edge"), row, &[1.0, 2.0]),
        (wrap("clamp_to_border"), row, &[9.0, 9.0]),
        (json!({}), "textureGather(picture, vec2(0.5))", &[3.0, 4.0, 2.0, 1.0]),
        (json!({}), "textureProjLodOffset(picture, vec3(0.5, 0.5, 2), 0, ivec2(0, 1))", &[3.0]),
        (json!({}), "vec4(textureSize(picture, 1), textureQueryLevels(picture), 0)", &[1.0, 1.0, 2.0]),
        (
            json!({}),
            "vec4(texelFetch(picture, ivec2(0), 1).x, texelFetch(picture, ivec2(2, 0), 0).x, 0, 0)",
            &[10.0, 0.0],
        ),
    ];
    for (sampler, expression, expected) in cases {
        assert_eq!(sample("sampler2D", sampler, expression, expected.len()), expected, "{expression}");
    }
    let shadow = json!({"magnify": "linear", "compare": "less"});
    assert_eq!(sample("sampler2DShadow", shadow, "textureLod(picture, vec3(0.5, 0.5, 1.5), 0)", 1), [0.75]);
}

#[test]
fn a_direction_picks_a_face_and_a_texel_of_a_cube() {
    let binding = json!({"image": {"format": "r8_uscaled", "size": [2, 2], "layers": 12}, "sampler": {}});
    let body =
        "put(textureLod(picture, vec4(1, 0.5, 0.5, 0), 0).x); put(textureLod(picture, vec4(0.5, -1, 0.5, 0), 0).x);
        put(textureLod(picture, vec4(0.5, -0.5, -1, 1), 0).x); put(textureSize(picture, 0).z);";
    let texels = json!({"u8": (0..48).collect::<Vec<_>>()});
    assert_eq!(
        run_with("layout(binding = 1) uniform samplerCubeArray", body, texels, binding).floats("memory", 4),
        [0.0, 13.0, 46.0, 2.0]
    );
}

#[test]
fn stores_and_loads_convert_formats() {
    for (format, stored, loaded) in [
        ("rgba8_unorm", 0xff00_4080, [128.0 / 255.0, 64.0 / 255.0, 0.0, 1.0]),
        ("rgba8_snorm", 0x7f81_2040, [64.0 / 127.0, 32.0 / 127.0, -1.0, 1.0]),
        ("rg16_float", 0x3400_3800, [0.5, 0.25, 0.0, 1.0]),
        ("rg11b10_float", 0x340 << 11 | 0x380, [0.5, 0.25, 0.0, 1.0]),
        ("rgb10a2_unorm", 3 << 30 | 256 << 10 | 512, [512.0 / 1023.0, 256.0 / 1023.0, 0.0, 1.0]),
    ] {
        let body = "imageStore(picture, 1, vec4(0.5, 0.25, -3, 7));
            imageStore(picture, 2, vec4(1)); put(imageLoad(picture, 1));";
        let binding = json!({"image": {"format": format, "size": [2]}});
        let outcome =
            run_with("layout(binding = 1, rgba8) uniform imageBuffer", body, json!({"u32": [0, 0, 0]}), binding);
        assert_eq!(
            (outcome.words("texels", 3), outcome.floats("memory", 4)),
            (vec![0, stored, 0], loaded.to_vec()),
            "{format}"
        );
    }
}

#[test]
fn atomics_reach_a_texel_of_a_volume() {
    let body = "imageAtomicAdd(picture, ivec3(1, 0, 1), 5); put(imageAtomicMax(picture, ivec3(1, 0, 1), 20));
        imageAtomicAdd(picture, ivec3(2, 0, 0), 5);";
    let binding = json!({"image": {"format": "r32_uint", "size": [2, 1, 2]}});
    let outcome = run_with("layout(binding = 1, r32ui) uniform uimage3D", body, json!({"u32": [1, 2, 3, 4]}), binding);
    assert_eq!((outcome.words("texels", 4), outcome.floats("memory", 1)), (vec![1, 2, 3, 20], vec![9.0]));
}

#[test]
fn a_quad_gives_derivatives_and_a_level() {
    let source = "layout(binding = 0) uniform texture2D picture; layout(binding = 1) uniform sampler nearest;
        layout(location = 0) in vec2 at; layout(location = 0) out vec3 result;
        void main() { result = vec3(texture(sampler2D(picture, nearest), at).x, dFdx(at.x), fwidth(at.y)); }";
    let script = json!({
        "buffers": {"texels": {"data": [{"f32": [1, 2, 3, 4, 10]}]}},
        "dispatches": [{
            "bindings": [
                {"buffer": "texels", "image": {"format": "r32_float", "size": [2, 2], "levels": 2}},
                {"binding": 1, "sampler": {}},
            ],
            "inputs": {"0": {"data": [{"f32": [0, 0, 1, 0, 0, 0.25, 1, 0.25]}], "stride": 8}},
            "invocations": 4,
        }],
    });
    let outcome = run(&compile("frag", source, crate::tools::Level::Plain), script);
    assert_eq!(json!(outcome.reports[0].outputs[3].values), json!([10.0, 1.0, 0.25]));
}
