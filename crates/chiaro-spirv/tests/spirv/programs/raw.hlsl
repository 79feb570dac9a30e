// dxc -T cs_6_6 -enable-16bit-types
RWByteAddressBuffer data;
struct Record { uint16_t tag; uint16_t3 small; uint64_t wide; int2x3 cells; bool on; };

[numthreads(1, 1, 1)]
void main() {
    uint offset = data.Load(0) % 4 * 8;
    Record record = data.Load<Record>(offset);
    record.small = record.small.zxy + record.tag;
    record.wide = record.wide * 3 + record.cells[1][offset % 3];
    data.Store<Record>(128 + offset, record);
    data.Store<uint16_t>(258, record.small.y);
    uint old;
    data.InterlockedCompareExchange(300, data.Load(300), 7, old);
    data.InterlockedMax(304, old);
}
