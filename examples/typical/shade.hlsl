// dxc -T ps_6_0 -I . -DQUALITY=2 -O3
#include "scene.hlsli"

Texture2D albedo[2] : register(t0);
TextureCube<float3> sky : register(t2);
Texture2DArray<float> shadows : register(t3);

float shadow(float3 at, uint layer) {
    float sum = 0;
    for (uint tap = 0; tap < 2 * QUALITY; tap++)
        sum += shadows.SampleCmpLevelZero(shadowed, float3(at.xy + NEIGHBOURS[tap] * settings.texel, layer), at.z);
    return sum / (2 * QUALITY);
}

void main(Surface surface, bool front : SV_IsFrontFace, out float4 colour : SV_Target0, out half2 motion : SV_Target1) {
    float4 base = albedo[surface.material % 2].Sample(smooth, surface.uv);
    clip(base.a - 0.1);
    const float3 normal = front ? normalize(surface.normal) : -surface.normal, view = normalize(eye - surface.world);
    Colour lit = sky.SampleLevel(smooth, reflect(-view, normal), 4 * saturate(fwidth(surface.uv.x)));
    [loop] for (uint index = 0; index < lightCount; index++) {
        float3 towards = lights[index].towards(surface.world);
        if (dot(normal, towards) <= 0 || !any(lights[index].colour.rgb))
            continue;
        float highlight = pow(saturate(dot(normal, normalize(view + towards))), 32) / PI;
        lit += lerp(base.rgb, 1.0.xxx, highlight) * lights[index].colour.rgb * shadow(surface.world, index);
    }
    switch (surface.material >> 4) {
    case 0: lit = sqrt(abs(lit)); break;
    case 1: lit *= smoothstep(0, 1, exp(-length(cross(view, normal)))); break;
    default: if (luminance(lit) < 0.01) discard;
    }
    colour = float4(settings.dither ? lit + frac(sin(surface.clip.x) * 43.5) / 255 : lit, base.a);
    motion = ddx(surface.uv);
}
