#include "check.hlsli"

struct Mixed {
    int first;
    struct { int second; struct { int third; }; };
    int sum() { return first + second + third; }
    operator float() { return 0.5; }
};

template <typename T> struct Box { T value; };
template <template <typename> class Holder, typename T> T unpack(Holder<T> holder) { return holder.value; }

namespace Widths { static const int low = 3; }
struct Computed { uint low : Widths::low; uint high : sizeof(int); };

int (twice)(int (x)) { return 2 * x; }

template <int N> int factorial() { return N * factorial<N - 1>(); }
template <> int factorial<0>() { return 1; }

int jump(int to, bool taken) {
    int trace = 0;
    switch (to++) {
    case 0:
        trace += 1;
        if (trace += 2, taken) {
            int step = 4;
            trace += step;
    case 1:
            step = 8;
            trace += step;
            break;
        } else {
            trace += 16;
    default:
            trace += 32;
        }
    case 2:
        trace += 64;
    }
    return trace;
}

[numthreads(1, 1, 1)]
void main() {
    Mixed mixed = { 1, 2, 3 };
    mixed.third += mixed.second;
    CHECK(mixed.sum() == 8 && sizeof(Mixed) == 12);
    CHECK(mixed.operator float() == 0.5 && (float)mixed == 1);

    CHECK(jump(0, true) == 15 && jump(0, false) == 115);
    CHECK(jump(1, false) == 8 && jump(2, true) == 64 && jump(7, true) == 96);

    CHECK(factorial<4>() == 24);

    bool yes = mixed.first;
    CHECK((uint64_t)select(yes, 0x100000000, 0) >> 32 == 1);
    int (enclosed)[2] = { 1, 2 };
    CHECK(twice(enclosed[1]) == 4);
Box<float> box = { 1.5 };
    CHECK(unpack(box) == 1.5);
Computed computed = { 15, 31 };
    CHECK(computed.low == 7 && computed.high == 15);
float1 lone = 3;
    CHECK((lone + 1)[0] == 4);
}
