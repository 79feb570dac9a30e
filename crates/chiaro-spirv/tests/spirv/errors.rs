//! What SPIR-V lacks is an error at its line.

use crate::compile;

/// The error must be on the source's second line.
#[track_caller]
fn check(flags: &str, first: &str, second: &str, message: &str) {
    let messages = compile(&format!("{first}\n{second}\n"), flags).messages();
    let headline = messages.lines().next().unwrap_or_default();
    assert!(headline.starts_with("test.hlsl:2:") && headline.contains(message), "{messages}");
}

#[test]
fn what_the_target_lacks() {
    let pixel = "float main(float x : X) : SV_Target {";
    check("-T ps_6_0", pixel, "return WaveActiveSum(x); }", "needs SPIR-V 1.3");
    check("-T ps_6_0", pixel, "return GetRenderTargetSampleCount(); }", "cannot be written as SPIR-V");
    check("-T vs_6_0", "float main(float x : X) : Y {", "return ddx(x); }", "derivatives");
    check(
        "-T ps_6_1 -fspv-extension=SPV_KHR_ray_query",
        "uint main(",
        "uint view : SV_ViewID) : SV_Target { return view; }",
        "SPV_KHR_multiview",
    );
    let texture = "Texture2D t; SamplerState s; float4 main(int2 x : X) : SV_Target {";
    check("-T ps_6_7", texture, "return t.Sample(s, 0, x); }", "must be a constant");
}

#[test]
fn places_that_clash() {
    check(
        "-T vs_6_0",
        "float main([[vk::location(1)]] float2x2 a : A,",
        "[[vk::location(2)]] float b : B) : C { return b; }",
        "location 2",
    );
    check(
        "-T vs_6_0",
        "float4 a : register(c1);",
        "float b : register(c1); float main() : C { return b; }",
        "overlaps",
    );
    check(
        "-T vs_6_0 -fvk-bind-register t0 0 1 1",
        "Buffer<float> a : register(t0);",
        "Buffer<float> b; void main() {}",
        "no -fvk-bind-register",
    );
    let array = "Buffer<float> all[2]; float main(int i : I) : C {";
    check("-T vs_6_0 -fspv-flatten-resource-arrays", array, "return all[i][0]; }", "must be a constant");
}
