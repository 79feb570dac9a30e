// Every kind of plain memory, with variable indices into arrays, rows and lanes.
RWByteAddressBuffer Data;

struct Item { uint3 lanes; bool flag; int2x3 grid[2]; };
static const Item table[2] = { 1, 2, 3, true, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
                               16, 17, 18, false, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30 };
groupshared Item shared_items[4];
groupshared uint total;

[numthreads(4, 1, 1)]
void main(uint id : SV_GroupIndex) {
    uint seed = Data.Load(id * 4), two = seed & 1, three = seed % 3;
    Item local[2] = { table[two], table[1 - two] };
    local[two].lanes[three] = seed;
    local[1 - two].grid[two][1 - two][three] = id;
    local[0].flag = seed & 4;
    shared_items[id] = local[id & 1];
    shared_items[id].grid[1][two][three] += 100;
    if (id == 0) total = 0;
    GroupMemoryBarrierWithGroupSync();
    InterlockedAdd(total, seed);
    GroupMemoryBarrierWithGroupSync();
    Item other = shared_items[3 - id];
    Data.Store4(64 + id * 64, uint4(other.lanes, other.flag));
    Data.Store3(80 + id * 64, other.grid[1][two]);
    Data.Store4(96 + id * 64, uint4(other.grid[two][1], total + table[two].grid[1][two][three]));
}
