// What is stored in a structured buffer, in either major order, is loaded again.
RWByteAddressBuffer Data;

struct Item { uint2x3 columns; row_major uint2x3 rows; bool flag; uint3 list[2]; };
RWStructuredBuffer<Item> Items;

[numthreads(4, 1, 1)]
void main(uint id : SV_GroupIndex) {
    uint3 a = Data.Load3(id * 12), b = Data.Load3(64 + id * 12);
    Item item = { a, b, b, a, a.x & 1, a + 1, b + 1 };
    Items[id] = item;
    Items[id].columns[a.y & 1] = a ^ b;
    DeviceMemoryBarrierWithGroupSync();
    uint other = 3 - id, at = 256 + id * 64;
    Data.Store3(at, Items[other].columns[b.x & 1]);
    Data.Store3(at + 16, Items[other].rows[b.y & 1]);
    Data.Store4(at + 32, uint4(Items[other].list[b.z & 1], Items[other].flag));
}
