#pragma once

float luminance(float3 colour) { return dot(colour, float3(0.2126, 0.7152, 0.0722)); }

float3 tone_map(float3 colour) {
#if TONE_MAP == 1
    return colour / (1 + luminance(colour));
#elif TONE_MAP == 2
    return saturate(colour * (2.51 * colour + 0.03) / (colour * (2.43 * colour + 0.59) + 0.14));
#else
    return saturate(colour);
#endif
}

float3 to_srgb(float3 colour) { return select(colour < 0.0031308, colour * 12.92, 1.055 * pow(colour, 1 / 2.4) - 0.055); }
