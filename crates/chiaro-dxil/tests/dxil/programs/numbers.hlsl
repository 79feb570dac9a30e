// Arithmetic that DXIL lacks, shifts, and 64-bit values that travel as words.
RWByteAddressBuffer Data;

[numthreads(4, 1, 1)]
void main(uint id : SV_GroupIndex) {
    uint4 a = Data.Load4(id * 16);
    uint64_t wide = Data.Load<uint64_t>(id * 8);
    uint at = 256 + id * 128;
    Data.Store4(at, uint4(firstbithigh(a.x), firstbithigh(-int(a.y)), firstbitlow(a.z), firstbithigh(wide)));
    Data.Store4(at + 16, uint4(a.x << a.y, int(a.z) >> a.w, countbits(wide), sign(int(a.w))));
    Data.Store<uint64_t3>(at + 32, uint64_t3(wide << a.x, wide * a.y, wide >> 40));
    Data.Store<double>(at + 56, asdouble(a.x, 0x40000000) * 3);
    float3x3 m = float3x3(a.xyz & 7, a.yzw & 3, a.zwx & 15);
    Data.Store3(at + 64, int3(mul(m, float3(a.wzy & 7)) + cross(m[0], m[1]) + determinant(m)));
    Data.Store4(at + 80, uint4(any(a & 1), all(a), !(m[0].x < m[1].y), m[a.x % 3][a.y % 3]));
}
