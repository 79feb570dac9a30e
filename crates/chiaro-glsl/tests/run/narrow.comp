#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#include "check.glsl"

void main() {
    bool yes = tally.zero == 0;
    int16_t minus = int16_t(tally.zero - 3);
    uint8_t byte = uint8_t(tally.zero + 201);
    float16_t fraction = float16_t(tally.zero) + 1.5hf;
    CHECK((yes ? minus : 7u) == 0xfffffffdu)
    CHECK((yes ? byte : -1) == 201)
    CHECK((!yes ? 2.0lf : fraction) == 1.5lf)
    CHECK((yes ? minus : byte) == -3s)
    CHECK((yes ? minus : 1.5) == -3.0)
    CHECK((yes ? i16vec2(minus) : uvec2(1)).y >> 16 == 0xffffu)
    CHECK((yes ? minus : 1ul) >> 48 == 0xfffful)
}
