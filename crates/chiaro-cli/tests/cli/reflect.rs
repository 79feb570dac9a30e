use serde_json::{Value, json};

use crate::Folder;

const SOURCE: &str = "
struct Light { float3 colour; float2x3 frame; };
cbuffer Scene : register(b1, space2) { float4 tint; float unused[2]; row_major float3x4 pose; };
StructuredBuffer<Light> lights : register(t3);
RWTexture2DArray<float4> layers[2] : register(u4);
float4 main(float4 position : SV_Position, float2 uv : UV1) : SV_Target0 {
    layers[1][position.xyz] = pose[1];
    return tint * lights[uv.x].frame[0].xyzz;
}";

/// Whether `actual` has all that `expected` has.
fn includes(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => {
            expected.iter().all(|(key, value)| actual.get(key).is_some_and(|found| includes(found, value)))
        }
        (Value::Array(actual), Value::Array(expected)) => {
            expected.iter().all(|value| actual.iter().any(|found| includes(found, value)))
        }
        _ => actual == expected,
    }
}

#[test]
fn both_targets_have_one_description() {
    let folder = Folder::with(&[("a.hlsl", SOURCE)]);
    folder.ok("compile a.hlsl -T ps_6_0 -o a.dxil -o a.spv -- -fvk-use-dx-layout -fspv-reflect");
    let expected = json!({
        "entries": [{
            "name": "main",
            "stage": "pixel",
            "inputs": [{ "name": "UV1", "type": "float2", "system_value": false, "used": true }],
            "outputs": [{ "name": "SV_Target0", "type": "float4", "location": 0 }],
        }],
        "resources": [
            {
                "name": "Scene", "kind": "ConstantBuffer", "space": 2, "binding": 1, "size": 96,
                "members": [
                    { "name": "tint", "offset": 0, "used": true },
                    { "name": "unused", "offset": 16, "lengths": [2], "strides": [16], "size": 20, "used": false },
                    { "name": "pose", "offset": 48, "type": "float3x4", "row_major": true, "size": 48 },
                ],
            },
            {
                "name": "lights", "kind": "StructuredBuffer", "binding": 3, "writable": false, "stride": 36, "type": "Light",
                "members": [{ "name": "frame", "offset": 12, "type": "float2x3", "row_major": false, "size": 24 }],
            },
            { "name": "layers", "kind": "Texture", "dimension": "2DArray", "count": 2, "writable": true, "type": "float4" },
        ],
    });
    for binary in ["a.dxil", "a.spv"] {
        let text = folder.ok(&format!("reflect {binary}"));
        assert!(includes(&serde_json::from_str(&text).unwrap(), &expected), "{binary}: {text}");
        let whole = folder.read(binary);
        for length in (0..whole.len()).step_by(whole.len() / 7) {
            folder.write("cut", &whole[..length]);
            folder.run("reflect cut");
        }
    }
    folder.fails("reflect a.hlsl", "a.hlsl:");
}

#[test]
fn spec_constants_and_thread_counts() {
    let source = "[[vk::constant_id(7)]] const int level = 3; RWBuffer<int> data; [numthreads(2, 3, 4)] void main() { data[0] = level; }";
    let folder = Folder::with(&[
        ("a.hlsl", source),
        ("shaders.toml", "shader = { files = 'a.hlsl', profiles = 'cs_6_0', targets = 'spirv' }"),
    ]);
    folder.ok("build --reflect");
    let index: Value = serde_json::from_str(&folder.text("out/index.json")).unwrap();
    let text = folder.text(&format!("out/{}", index[0]["reflection"].as_str().unwrap()));
    let expected = json!({ "entries": [{ "threads": [2, 3, 4] }], "spec_constants": [{ "name": "level", "id": 7, "default_bits": 3 }] });
    assert!(includes(&serde_json::from_str(&text).unwrap(), &expected), "{text}");
}

#[test]
fn a_half_matrix_takes_the_room_that_dxc_gives_it() {
    let source = "cbuffer C { row_major half4x3 wide; half a; half2x1 thin; half b; };
        float main() : SV_Target { return wide[3][2] + a + thin[1][0] + b; }";
    let folder = Folder::with(&[("a.hlsl", source)]);
    folder.ok("dxc -T ps_6_2 -enable-16bit-types -Fo a.dxil a.hlsl");
    let found: Value = serde_json::from_str(&folder.ok("reflect a.dxil")).unwrap();
    let members = [("a", 60), ("thin", 64), ("b", 72)].map(|(name, offset)| json!({ "name": name, "offset": offset }));
    assert!(includes(&found, &json!({ "resources": [{ "members": members }] })), "{found}");
}
