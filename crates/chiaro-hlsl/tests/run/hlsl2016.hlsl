// version: 2016
#include "check.hlsli"

// For DXIL the attribute means nothing, and this is a plain static.
[[vk::ext_builtin_input(24)]] static const uint3 groups;

[numthreads(1, 1, 1)]
void main() {
    float base = Out[0] - 2.0;
    float2 exponent = 11;
    CHECK(pow(base, 3) == -8 && pow(base, -2) == 0.25 && pow(base, 0) == 1);
    CHECK(pow(base.xx, exponent) == -2048);
    CHECK(groups == 0);
}
