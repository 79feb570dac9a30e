#include "check.hlsli"

struct Empty {};
struct Pair { int a; float2 b; };
struct Outer : Pair { Empty nothing; uint list[2]; };
struct Bits { uint low : 3; int middle : 5; uint high : 24; uint next : 1; };
enum Way { NORTH, EAST, SOUTH, WEST };
struct Turn { Way to : 2; };
static const Pair TABLE[] = { 1, 2, 3, { 4, float2(5, 6) } };

[numthreads(1, 1, 1)]
void main() {
    uint one = 1;
    float4 v = float4(1, float2(2, 3), 4);
    v.wx = v.xy;
    v.zyx[one] = 9;
    CHECK(v == float4(2, 9, 3, 1));
    (float2)v = 0;
    CHECK(v == float4(0, 0, 3, 1));

    float2x3 m = { 1, 2, 3, 4, 5, 6 };
    CHECK(m[one] == float3(4, 5, 6));
    CHECK(m._m01_m10 == float2(2, 4));
    CHECK(m._23 == 6);
    CHECK((float2x2)m == float2x2(1, 2, 4, 5));
    m._11_22 = float2(7, 8);
    m._m02_m12[one] = 0;
    CHECK(m == float2x3(7, 2, 3, 4, 8, 0));
    CHECK((float4)float2x2(1, 2, 3, 4) == float4(1, 2, 3, 4));

    Outer outer = { TABLE[one], 7, 8 };
    CHECK(outer.a == 4 && outer.b.y == 6 && outer.list[one] == 8);
    Pair base = outer;
    outer.a = 0;
    CHECK(base.a == 4);
    int flat[5] = (int[5])outer;
    CHECK(flat[2] == 6 && flat[4] == 8);
    outer = (Outer)3;
    CHECK(outer.b.x == 3 && outer.list[0] == 3);
    CHECK(sizeof(Outer) == 20 && sizeof(Bits) == 8);

    Bits spread = (Bits)(0x1F9 * one);
    CHECK(spread.low == 1 && spread.middle == -1 && spread.high == 1 && spread.next == 1);
    CHECK((uint)spread == 0x1F9);
    Turn turn = { WEST };
    CHECK(turn.to == WEST && WEST - 4 < 0 && -WEST == -3);

    Bits bits = { 9, -3, 5, 1 };
    CHECK(bits.low == 1 && bits.middle == -3 && bits.high == 5 && bits.next == 1);
    bits.middle += 20;
    CHECK(bits.low == 1 && bits.middle == -15 && bits.high == 5);
}
