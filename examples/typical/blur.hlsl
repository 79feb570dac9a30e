// dxc -T cs_6_6 -fspv-target-env=vulkan1.1
#include "scene.hlsli"

Texture2D<float4> source : register(t0);
ByteAddressBuffer weights : register(t1);
RWTexture2D<float4> target : register(u0);
RWStructuredBuffer<uint> histogram : register(u1);
groupshared float4 tile[8][8];
groupshared uint brightest;
static float total;

[numthreads(8, 8, 1)]
void main(uint3 id : SV_DispatchThreadID, uint2 local : SV_GroupThreadID, uint flat : SV_GroupIndex) {
    uint width, height;
    source.GetDimensions(width, height);
    if (flat == 0) brightest = 0;
    tile[local.y][local.x] = source.Load(int3(min(id.xy, uint2(width, height) - 1), 0));
    GroupMemoryBarrierWithGroupSync();
    float4 sum = source.GatherRed(smooth, (id.xy + 0.5) * settings.texel);
    float seen[4];
    [unroll] for (int tap = 0; tap < 4; tap++) {
        int2 at = clamp((int2)local + NEIGHBOURS[tap], 0, 7);
        float weight = square(asfloat(weights.Load(4 * tap))) + f16tof32(weights.Load2(16).y);
        sum += tile[at.y][at.x] * weight;
        seen[tap] = luminance(sum);
        total += weight;
    }
    order(seen[0], seen[1]);
    uint level = (uint)floor(log2(seen[flat & 3] + 1) * 16), steps = 0;
    while (level > 63 && steps++ < 4) level >>= 1;
    InterlockedMax(brightest, WaveActiveMax(level));
    if (any(id.xy >= uint2(width, height))) return;
    InterlockedAdd(histogram[level], 1);
    target[id.xy] = sum * rcp(total) * step(0.5, settings.strength);
}
