#include "colour.hlsli"
#include "lighting.hlsli"
#include "scene.hlsli"

struct Material {
    float4 base_colour;
    float3 emission;
    float metalness;
    float roughness, normal_scale, height_scale, alpha_cutoff;
    float coat, coat_roughness;
};

ConstantBuffer<Material> material : register(b1);
Texture2D colour_map : register(t0);
Texture2D surface_map : register(t1);
Texture2D normal_map : register(t2);
Texture2D<float> height_map : register(t3);
Texture2D<float3> emission_map : register(t4);
SamplerState repeating : register(s0);

struct Pixel {
    float4 screen : SV_Position;
    float3 position : POSITION;
    float3 normal : NORMAL;
    float4 tangent : TANGENT;
    float2 uv : TEXCOORD;
};

float3x3 tangent_frame(Pixel pixel) {
    float3 n = normalize(pixel.normal);
    float3 t = normalize(pixel.tangent.xyz - n * dot(n, pixel.tangent.xyz));
    return float3x3(t, cross(n, t) * pixel.tangent.w, n);
}

// Steps along the view ray until it is under the height field.
float2 displace(float2 uv, float3 view) {
    float2 dx = ddx(uv), dy = ddy(uv);
    float steps = lerp(24, 6, saturate(view.z));
    float2 stride = view.xy / max(view.z, 0.1) * material.height_scale / steps;
    float depth = 0, above = 0, gap = 0;
    [loop] for (int step = 0; step < steps; step++) {
        gap = 1 - height_map.SampleGrad(repeating, uv, dx, dy) - depth;
        if (gap <= 0) break;
        above = gap;
        uv -= stride;
        depth += 1 / steps;
    }
    return uv + stride * gap / min(gap - above, -1e-5);
}

Surface read_surface(Pixel pixel, float3 view, inout float2 uv) {
    float3x3 frame = tangent_frame(pixel);
#ifdef PARALLAX
    uv = displace(uv, mul(frame, view));
#endif
    float4 colour = colour_map.Sample(repeating, uv) * material.base_colour;
#ifdef ALPHA_TEST
    clip(colour.a - material.alpha_cutoff);
#endif
    float3 packed = surface_map.Sample(repeating, uv).rgb;
    float metalness = packed.b * material.metalness;

    Surface surface;
    surface.normal = frame[2];
#ifdef NORMAL_MAP
    float2 slope = (normal_map.Sample(repeating, uv).xy * 2 - 1) * material.normal_scale;
    surface.normal = normalize(mul(float3(slope, sqrt(saturate(1 - dot(slope, slope)))), frame));
#endif
    surface.diffuse = colour.rgb * (1 - metalness);
    surface.specular = lerp(0.04, colour.rgb, metalness);
    surface.roughness = clamp(packed.g * material.roughness, 0.03, 1);
    surface.occlusion = packed.r;
    surface.alpha = colour.a;
    return surface;
}

float4 main(Pixel pixel) : SV_Target {
    float3 view = normalize(eye - pixel.position);
    float2 uv = pixel.uv;
    Surface surface = read_surface(pixel, view, uv);
#ifdef CLEAR_COAT
    Surface coat = {normalize(pixel.normal), (float3)0, (float3)0.04, material.coat_roughness, 1, 1};
#endif

    float3 colour = 0;
    [unroll] for (uint index = 0; index < LIGHTS; index++) {
        float3 direction;
        float3 radiance = arriving(lights[index], pixel.position, direction);
#ifdef SHADOWS
        radiance *= unshadowed(lights[index].to_shadow, index, pixel.position, SHADOW_TAPS);
#endif
        float3 reflected = reflectance(surface, view, direction);
#ifdef CLEAR_COAT
        float through = 1 - material.coat * fresnel(0.04, saturate(dot(coat.normal, view))).x;
        reflected = reflected * through + material.coat * reflectance(coat, view, direction);
#endif
        colour += radiance * reflected;
    }

#ifdef ENVIRONMENT
    colour += from_environment(surface, view);
#else
    colour += ambient * surface.diffuse * surface.occlusion;
#endif
#ifdef EMISSIVE
    colour += material.emission * emission_map.Sample(repeating, uv);
#endif
    colour = lerp(fog_colour, colour, visibility(pixel.position));
    return float4(to_srgb(tone_map(colour * exposure)), surface.alpha);
}
