#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_ARB_gpu_shader_int64 : require
#include "check.glsl"

void main() {
    int64_t negative = int64_t(tally.zero) - 0x700000001l;
    uint64_t large = uint64_t(negative);
    CHECK(negative / 2l == -0x380000000l)
    CHECK(large / 0x100000000ul == 0xfffffff8ul && large % 0x100000000ul == 0xfffffffful)
    CHECK(negative < 0l && large > 0ul)
    CHECK(min(negative, 1l) == negative && min(large, 1ul) == 1ul && max(large, 1ul) == large)
    CHECK(negative >> 33 == -4l && large >> 60u == 15ul && 1 << (negative & 3l) == 8)
    CHECK(abs(negative) == -negative && ~negative == 0x700000000l && sign(negative) == -1l)
    CHECK(unpackUint2x32(large) == uvec2(0xffffffffu, 0xfffffff8u))
}
