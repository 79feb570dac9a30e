// What the passes of a small renderer share.
#pragma once

#define MAX_LIGHTS 8
#define BINDING(kind, slot) register(kind##slot)
#define LAYOUT "RootFlags(ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT), CBV(b0), RootConstants(num32BitConstants = 4, b1), " \
    "DescriptorTable(SRV(t0, numDescriptors = 8), UAV(u0, numDescriptors = 4)), " \
    "StaticSampler(s0, filter = FILTER_MIN_MAG_MIP_LINEAR, addressU = TEXTURE_ADDRESS_CLAMP), StaticSampler(s1)"

#if defined(__spirv__) && __HLSL_VERSION >= 2021
#define SET(slot) [[vk::binding(slot, 1)]]
#else
#define SET(slot)
#endif

static const float PI = 3.14159265f;
static const int2 NEIGHBOURS[4] = { int2(-1, 0), int2(1, 0), int2(0, -1), int2(0, 1) };

namespace light {
enum Kind { Sun, Bulb };
struct Source {
    float3 position;
    uint kind;
    float4 colour;
    float3 towards(float3 at) { return kind == Sun ? position : normalize(position - at); }
};
}

cbuffer Frame : BINDING(b, 0) {
    float4x4 viewProjection;
    row_major float3x4 bones[4];
    float3 eye;
    uint lightCount;
    light::Source lights[MAX_LIGHTS];
};

struct Pass { float2 texel; float strength; bool dither; };
ConstantBuffer<Pass> settings : BINDING(b, 1);
SET(0) SamplerState smooth : BINDING(s, 0);
SamplerComparisonState shadowed : BINDING(s, 1);

struct Surface {
    float4 clip : SV_Position;
    float3 world : POSITION0;
    float3 normal : NORMAL;
    float2 uv : TEXCOORD0;
    nointerpolation uint material : TEXCOORD1;
};

typedef float3 Colour;
/* Rec. 709. */
inline float luminance(in Colour c) { return dot(c, Colour(0.2126, 0.7152, 0.0722)); }
float luminance(float4 c, float least = 1e-4) { return max(luminance(c.rgb), least); }
template <typename T> T square(T x) { return x * x; }
void order(inout float low, inout float high) { float least = min(low, high); high = max(low, high); low = least; }
