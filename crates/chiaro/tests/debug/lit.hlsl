#include "twice.hlsli"
struct Light { float3 direction; float gains[2]; };
struct Pixel { float3 normal : NORMAL; float2 uv : TEXCOORD; };
cbuffer Frame { float4 tint; int count; float2x2 turn; };
Texture2D image; SamplerState smooth;
static float total = 2;

float shade(Light light, float3 normal) {
    float facing = dot(light.direction, normal);
    if (facing < 0) {
        float behind = -facing;
        return behind * light.gains[0];
    }
    return facing * light.gains[1];
}

void bump(inout float amount) { amount += 7; }

float4 main(Pixel pixel) : SV_Target {
    Light light;
    light.direction = tint.xyz;
    light.gains[0] = 11;
    light.gains[1] = pixel.uv.x;
    float2 places[3] = { pixel.uv, pixel.uv * 2, pixel.uv * 3 };
    float2x2 turned = turn * 2;
    float4 colour = image.Sample(smooth, places[count]);
    bump(colour.y);
    for (int i = 0; i < count; i++) {
        total += 1;
        colour.x += shade(light, pixel.normal) * twice(total);
    }
    return pixel.uv.x > 1 ? colour : turned._12;
}
