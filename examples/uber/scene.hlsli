#pragma once
#include "lighting.hlsli"

cbuffer Scene : register(b0) {
    float3 eye;
    float exposure;
    float3 ambient;
    float fog_density;
    float3 fog_colour;
    float fog_falloff;
    float2 shadow_texel;
    float environment_levels;
    Light lights[8];
};

Texture2DArray<float> shadow_maps : register(t8);
TextureCube<float3> irradiance_map : register(t9);
TextureCube<float3> reflection_map : register(t10);
Texture2D<float2> split_sum : register(t11);
SamplerState clamping : register(s1);
SamplerComparisonState nearer : register(s2);

float unshadowed(float4x4 to_shadow, uint layer, float3 position, uint taps) {
    float4 projected = mul(to_shadow, float4(position, 1));
    projected.xyz /= projected.w;
    uint side = taps == 9 ? 3 : taps == 4 ? 2 : 1;
    float sum = 0;
    [unroll] for (uint tap = 0; tap < taps; tap++) {
        float2 offset = (float2(tap % side, tap / side) - (side - 1) * 0.5) * shadow_texel;
        sum += shadow_maps.SampleCmpLevelZero(nearer, float3(projected.xy + offset, layer), projected.z);
    }
    return sum / taps;
}

float3 from_environment(Surface surface, float3 view) {
    float2 terms = split_sum.SampleLevel(clamping, float2(saturate(dot(surface.normal, view)), surface.roughness), 0);
    float3 mirrored = reflect(-view, surface.normal);
    float3 glossy = reflection_map.SampleLevel(clamping, mirrored, surface.roughness * environment_levels);
    float3 matte = irradiance_map.SampleLevel(clamping, surface.normal, 0);
    return (matte * surface.diffuse + glossy * (surface.specular * terms.x + terms.y)) * surface.occlusion;
}

// How much of a point's light reaches the eye through the fog.
float visibility(float3 position) {
#if FOG == 1
    return exp(-fog_density * distance(eye, position));
#elif FOG == 2
    float rise = (position.y - eye.y) * fog_falloff;
    float thinning = abs(rise) > 0.01 ? (1 - exp(-rise)) / rise : 1;
    return exp(-fog_density * exp(-eye.y * fog_falloff) * thinning * distance(eye, position));
#else
    return 1;
#endif
}
