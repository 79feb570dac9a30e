#include "check.hlsli"

int pick(int) { return 1; }
int pick(uint) { return 2; }
int pick(float) { return 3; }
int pick(float2) { return 4; }
int widen(half) { return 1; }
int widen(double) { return 2; }

[numthreads(1, 1, 1)]
void main() {
    int negative = -7;
    uint big = 0x80000000;
    float half_one = 0.5;
    bool yes = true;
    CHECK(negative / 2 == -3 && negative % 2 == -1);
    CHECK(negative >> 1 == -4 && big >> 31 == 1);
    CHECK(-1 >> (big >> 31) == 0x7FFFFFFF);
    CHECK(1u << (negative + 40) == 2);
    CHECK(negative > big);
    CHECK((yes ? 1 : 2) / 4 == 0 && (yes ? 1.0 : 2) / 4 == 0.25);
    CHECK(yes + yes == 2 && -yes == -1 && ~yes == -2);
    CHECK((int)-1.9 == -1 && (uint)half_one == 0 && (bool)half_one);
    CHECK(-5.5 % (half_one * 4) == -1.5);
    CHECK(010 == 8 && 0x1.8p1 == 3 && 1e2 == 100 && 'a' == 97);
    CHECK(1.xxx == int3(1, 1, 1));
    CHECK(pick(negative) == 1 && pick(big) == 2 && pick(half_one) == 3 && pick(half_one.xx) == 4);
    CHECK(widen(half_one) == 2);
    CHECK((float)(yes ? 0xFFFFFFFF : 1) > 4e9 && 1 << (int64_t)(negative + 40) == 2);
    enum Unsigned : uint { Two = 2 };
    CHECK(negative / Two == -3);

    int count = 5;
    count *= 1.5;
    CHECK(count == 7);
    CHECK(count++ == 7 && --count == 7);
    (count += 1) += 2;
    CHECK(count == 10);

    count = 0;
    bool skipped = yes || ++count > 0;
    int chosen = yes ? 1 : ++count;
    CHECK(skipped && chosen == 1 && count == 0);
}
