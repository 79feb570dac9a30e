// dxc -T cs_6_0
RWByteAddressBuffer data;
struct Pair { uint a; uint2 b[2]; };
groupshared Pair pairs[2];
groupshared uint list[3], other[3];

[numthreads(1, 1, 1)]
void main() {
    uint4 w = data.Load4(0);
    pairs[w.x % 2] = data.Load<Pair>(16);
    pairs[1 - w.x % 2] = pairs[w.x % 2];
    // Each of these reads or changes what a whole store would move past.
    list[0] = w.x; list[1] = list[w.y & 0x100 ? 0 : w.y % 1] + 1; list[2] = w.z;
    uint first = list[0];
    list[w.w % 3] = 5; list[w.z % 3] += 7;
    other[0] = first; other[1] = list[1]; other[2] = list[2];
    GroupMemoryBarrierWithGroupSync();
    data.Store<Pair>(64, pairs[w.y % 2]);
    data.Store3(96, uint3(other[0], other[1], other[2]));
}
