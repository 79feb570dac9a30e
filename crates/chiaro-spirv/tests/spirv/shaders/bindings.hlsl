// dxc -T ps_6_0
// dxc -T ps_6_0 -fvk-t-shift 10 all -fvk-u-shift 20 1 -fvk-auto-shift-bindings -fspv-flatten-resource-arrays -fspv-reflect
[[vk::binding(1, 1), vk::counter_binding(7)]] AppendStructuredBuffer<uint> stated;
Texture2D<float> pair[2] : register(t1);
Texture2D<float> unused;
float loose;
RWStructuredBuffer<uint> counted : register(u0, space1);
struct Material { Texture2D<float> map; SamplerState wrap; };
Material materials[2];
[[vk::combinedImageSampler]] Texture2D<float> both : register(t8);
[[vk::combinedImageSampler]] SamplerState its : register(s8);
[[vk::image_format("rgba8")]] RWTexture2D<float4> picture;
struct Push { float scale; };
[[vk::push_constant]] Push push;
[[vk::constant_id(3)]] const int steps = 2;

float main(float2 uv : UV) : SV_Target {
    stated.Append(counted.IncrementCounter());
    picture[uv] = both.Sample(its, uv);
    return pair[1][uv] + loose * push.scale * steps + materials[1].map.Sample(materials[0].wrap, uv);
}
