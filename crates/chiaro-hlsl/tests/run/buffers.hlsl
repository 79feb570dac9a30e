#include "check.hlsli"

RWStructuredBuffer<int2x3> Matrices : register(u1);

[numthreads(1, 1, 1)]
void main() {
    Matrices[0] = int2x3(1, 2, 3, 4, 5, 6);
    CHECK(Matrices[0] == int2x3(1, 2, 3, 4, 5, 6));
    CHECK(Matrices.Load(0) == int2x3(1, 4, 2, 5, 3, 6));
}
