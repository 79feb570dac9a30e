// dxc -T cs_6_0
RWByteAddressBuffer data;

[numthreads(1, 1, 1)]
void main() {
    uint4 a = data.Load4(0) % 8, b = data.Load4(16) % 8;
    float2x3 wide = float2x3(a, b.xy);
    float3x2 tall = float3x2(b, a.zw);
    int2x2 whole = int2x2(a);
    float3x1 column = float3x1(b.xyz);
    float1x2 row = float1x2(a.yz);
    whole[b.x % 2][b.y % 2] = 9;
    data.Store4(64, uint4(mul(wide, tall)));
    data.Store3(80, uint3(mul(a.xy, wide) + mul(tall, b.zw)));
    data.Store4(96, uint4(mul(whole, transpose(whole))));
    data.Store2(112, uint2(mul(column, row)[a.x % 3]));
    data.Store2(120, uint2(mul(wide, column)));
}
