Texture2D<float4> albedo : register(t0);
SamplerState linear_clamp : register(s0);
cbuffer Material : register(b1) { float3 tint; };

[shader("pixel")]
float4 main(float2 uv : TEXCOORD0) : SV_Target {
    const float4 colour = albedo.Sample(linear_clamp, uv);
    return float4(colour.rgb * tint, colour.a);
}
