#include "../colour.hlsli"

Texture2D<float3> scene : register(t0);
RWStructuredBuffer<uint> bins : register(u1);

[numthreads(8, 8, 1)]
void main(uint2 texel : SV_DispatchThreadID) { InterlockedAdd(bins[saturate(luminance(tone_map(scene[texel]))) * 63], 1); }
