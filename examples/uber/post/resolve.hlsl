#include "../colour.hlsli"

Texture2D<float3> scene : register(t0);
RWTexture2D<float4> display : register(u1);

[numthreads(8, 8, 1)]
void main(uint2 texel : SV_DispatchThreadID) { display[texel] = float4(to_srgb(tone_map(scene[texel])), 1); }
