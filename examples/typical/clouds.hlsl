// dxc -T cs_6_6 -DSTEPS=24 -Wno-conversion -fvk-u-shift 16 0
#include "scene.hlsli"

#pragma warning(disable : 3206)
#pragma pack_matrix(column_major)

#if (STEPS > 64) || defined(REFERENCE)
#error "Too many steps to unroll"
static const uint LAYERS = 4;
#elif !defined(FLAT)
static const uint LAYERS = 2;
#endif

#define MAP(n) Texture2D<float4> map##n;
#define MAPS(n) MAP(n##0) MAP(n##1) MAP(n##2) MAP(n##3) MAP(n##4) MAP(n##5)
MAPS(1) MAPS(2) MAPS(3) MAPS(4)

struct Cloud { float4x4 toLocal; float3 wind; float density; uint2 noise; };
StructuredBuffer<Cloud> clouds;
RWByteAddressBuffer covered;
RWTexture2D<float4> target;

static const float TURN = 6.283185307179586476925286766559;

float3 noise(uint index, float3 at) {
#ifdef __spirv__
    return map10.SampleLevel(smooth, at.xz, 0).rgb;
#else
    Texture3D<float3> volume = ResourceDescriptorHeap[index];
    return volume.SampleLevel(smooth, at, 0);
#endif
}

[numthreads(8, 8, 1)]
void main(uint2 id : SV_DispatchThreadID) {
    const Cloud cloud = clouds[id.y / 64];
    float3 at = mul(cloud.toLocal, float4(eye, 1)).xyz;
    float light = 1;
    [unroll] for (uint step = 0; step < STEPS && LAYERS > 1; step++) {
        at += cloud.wind * cos(TURN * step / STEPS);
        if (step % LAYERS == 0)
            light *= exp2(-cloud.density * noise(cloud.noise.x, at).r);
        else if (at.y < 0)
            light *= 0.5;
        else
            light += map45[id].a;
    }
    if (light < 0.5)
        covered.Store2(8 * id.x, uint2(asuint(light), firstbithigh(id.y)));
    target[id] = float4(light.xxx, atan2(at.x, at.z));
}
