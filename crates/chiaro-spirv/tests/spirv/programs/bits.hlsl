// dxc -T cs_6_6 -enable-16bit-types
RWByteAddressBuffer data;

[numthreads(1, 1, 1)]
void main() {
    uint4 words = data.Load4(0);
    uint64_t wide = data.Load<uint64_t>(16);
    uint16_t narrow = uint16_t(words.x);
    data.Store4(64, uint4(countbits(wide), firstbitlow(wide << 40), firstbithigh(wide), firstbithigh(int64_t(wide) >> 40)));
    data.Store4(80, uint4(countbits(narrow), firstbitlow(narrow), firstbithigh(narrow), reversebits(narrow)));
    data.Store<uint64_t>(96, reversebits(wide));
    data.Store4(112, uint4(dot4add_u8packed(words.x, words.y, words.z), dot4add_i8packed(words.x, words.y, 5), words.xy << words.zw));
    data.Store4(128, unpack_s8s32(int8_t4_packed(words.x)));
    data.Store2(144, uint2(pack_clamp_u8(int4(words) >> 22), pack_s8(words)));
    data.Store4(160, msad4(words.x, words.yz, words));
    data.Store2(176, uint2(int(words.x) % 7, words.y / 7));
}
