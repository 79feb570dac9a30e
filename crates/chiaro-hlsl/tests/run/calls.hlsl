#include "check.hlsli"

struct Counter {
    int value;
    static const int STEP = 2;
    void bump() { value += step(); }
    static int step() { return STEP; }
    int twice();
    Counter operator+(int more) { Counter sum = { value + more }; return sum; }
    int operator[](int scale) { return value * scale; }
};
int Counter::twice() { return value * 2; }

static int shared_value = 1;
static int derived_value = shared_value + 10;

void swap(inout int a, inout int b) { int old = a; a = b; b = old; }
void through_global(inout int a) { a += 1; shared_value = 50; a += shared_value; }
void truncate(out float a) { a = 2.75; }
int spoil(Counter copy) { copy.value = 99; return copy.value; }
int read_after_write(Counter copy, inout Counter target) { target.value = 0; return copy.value; }
int with_default(int a, int b = 4) { return a * b; }
int next() { static int calls = derived_value; return calls++; }

namespace space {
    struct Tag { int value; };
    int unwrap(Tag tag) { return tag.value; }
}

int mixed(int a, int b) { return 1; }
int mixed(float a, float b) { return 2; }
int signs(int a, int b) { return 1; }
int signs(uint a, uint b) { return 2; }
int width(uint a) { return 1; }
int width(uint64_t a) { return 2; }

struct Scratch {
    int value;
    void set(int to) { value = to; }
    int set_and_read() { set(7); return value; }
};
static const Scratch fixed = { 1 };

[numthreads(1, 1, 1)]
void main() {
    int2 pair = int2(1, 2);
    swap(pair.x, pair.y);
    CHECK(pair == int2(2, 1));
    int whole;
    truncate(whole);
    CHECK(whole == 2);
    through_global(shared_value);
    CHECK(shared_value == 52);

    Counter counter = { 3 };
    counter.bump();
    CHECK(counter.twice() == 10 && (counter + 1)[2] == 12);
    CHECK(spoil(counter) == 99 && counter.value == 5);
    CHECK(read_after_write(counter, counter) == 5 && counter.value == 0);
    CHECK(with_default(2) == 8 && with_default(2, 3) == 6);
    CHECK(next() == 11);
    CHECK(next() == 12);
    space::Tag tag = { 6 };
    CHECK(unwrap(tag) == 6);

    CHECK(mixed(whole, 1.0f) == 1 && mixed(1.0, 1.0f) == 2 && signs(1u, whole) == 1 && width(whole) == 2);
    CHECK(fixed.set_and_read() == 7 && fixed.value == 1);
}
