#ifndef LIGHTING_HLSLI
#define LIGHTING_HLSLI

static const float PI = 3.14159265;

struct Light {
    float4x4 to_shadow;
    float3 position;
    float range;
    float3 colour;
    float cone_scale;
    float3 axis;
    float cone_offset;
};

struct Surface {
    float3 normal, diffuse, specular;
    float roughness, occlusion, alpha;
};

float square(float x) { return x * x; }

// A light of no range is infinitely far away.
float3 arriving(Light light, float3 position, out float3 direction) {
    if (light.range == 0) {
        direction = -light.axis;
        return light.colour;
    }
    float3 offset = light.position - position;
    float squared = max(dot(offset, offset), 1e-4);
    direction = offset * rsqrt(squared);
    float window = square(saturate(1 - square(squared / square(light.range))));
    float cone = square(saturate(dot(-direction, light.axis) * light.cone_scale + light.cone_offset));
    return light.colour * window * cone / squared;
}

float3 fresnel(float3 head_on, float cosine) { return head_on + (1 - head_on) * pow(1 - cosine, 5); }

// Lambert and GGX, times the cosine of incidence.
float3 reflectance(Surface surface, float3 view, float3 light) {
    float3 halfway = normalize(view + light);
    float nl = saturate(dot(surface.normal, light)), nv = abs(dot(surface.normal, view)) + 1e-5;
    float alpha2 = square(square(surface.roughness));
    float facets = alpha2 / (PI * square(square(saturate(dot(surface.normal, halfway))) * (alpha2 - 1) + 1));
    float seen = 0.5 / (nl * sqrt(nv * nv * (1 - alpha2) + alpha2) + nv * sqrt(nl * nl * (1 - alpha2) + alpha2));
    float3 mirrored = fresnel(surface.specular, saturate(dot(view, halfway)));
    return (surface.diffuse / PI * (1 - mirrored) + mirrored * facets * seen) * nl;
}

#endif
