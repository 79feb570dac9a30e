#include "check.hlsli"

struct Random {
    int state;
    int next() { return ++state; }
    static int seed() { return 3; }
    static const int limit = 4;
};
int digits(int tens, int units) { return tens * 10 + units; }
int draws(inout Random random, int earlier) { return earlier * 10 + random.next(); }
static int made = 0;
Random make() { Random random = { made++ }; return random; }

struct Flags { bool first : 1; bool second : 1; int small : 3; uint count : 3; };
enum Mask : uint { One = 1 };

[numthreads(1, 1, 1)]
void main() {
    // DXIL takes arguments from right to left, and an output sees what the others did.
    Random random = { 0 };
    CHECK(digits(random.next(), random.next()) == 21 && mad(random.next(), 10, random.next()) == 43);
    CHECK(draws(random, random.next()) == 56 && random.state == 6);
    CHECK(make().seed() == 3 && make().limit == 4 && made == 2);

    Flags flags = { false, 5, 3, 7 };
    CHECK(!flags.first && flags.second && flags.small == 3 && flags.count == 7);
    flags.first = true;
    flags.second = false;
    CHECK(flags.first && !flags.second && (uint)flags == 0xed && sizeof(Flags) == 4);
    CHECK(++flags.count == 0 && (flags.small += 1) == -4 && ((Flags)2).second);

    CHECK(-One < 0 && 1.xx.y == 1);
}
