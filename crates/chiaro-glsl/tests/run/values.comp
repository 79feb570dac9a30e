#version 450
#extension GL_GOOGLE_include_directive : require
#include "check.glsl"

struct Light { vec2 at; int tags[2]; };
layout(constant_id = 1) const int COUNT = 3;

void main() {
    float zero = float(tally.zero);
    mat2x3 m = mat2x3(1, 2, 3, 4, 5, 6) + zero;
    CHECK(m[1] == vec3(4, 5, 6))
    CHECK(m * vec2(1, 10) == vec3(41, 52, 63))
    CHECK(vec3(1, 10, 100) * m == vec2(321, 654))
    CHECK(transpose(m) * m == mat2(14, 32, 32, 77))
    CHECK(mat3(mat2(2.0)) == mat3(2, 0, 0, 0, 2, 0, 0, 0, 1))
    CHECK(outerProduct(vec3(1, 2, 3), vec2(1, 10))[1] == vec3(10, 20, 30))
    vec4 v = vec4(zero);
    v.wy = vec2(1, 2);
    v.zyx[tally.zero] = 5.0;
    CHECK(v == vec4(0, 2, 5, 1))
    Light light = { vec2(1, 2), { 3, 4 } }, other = light;
    other.tags[1] = 9;
    CHECK(light != other && light.tags[1] == 4)
    int sized[COUNT * 2];
    CHECK(sized.length() == 6)
    CHECK(mod(zero - 7.0, 2.0) == 1.0 && mix(1.0, 2.0, zero == 0.0) == 2.0)
    CHECK(packUnorm4x8(vec4(1, zero, 0.5, 2)) == 0xff8000ffu)
    CHECK(unpackHalf2x16(0x3c00c000u + uint(zero)) == vec2(-2, 1))
    CHECK(bitfieldExtract(tally.zero + 0xf0, 4, 4) == -1 && findMSB(tally.zero - 1) == -1)
    CHECK((tally.zero - 1) % 3 == 2 && (tally.zero + 2) % -3 == -1 && (tally.zero - 6) % 3 == 0 && -1 % 3 == -1)
}
