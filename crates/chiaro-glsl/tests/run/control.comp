#version 450
#extension GL_GOOGLE_include_directive : require
#include "check.glsl"

int calls = 0;
bool counted(bool value) { calls++; return value; }
void swap(inout int a, inout int b) { int old = a; a = b; b = old; }
int[2] pair(int first) { return int[](first, first + 1); }
int pick(int) { return 1; }
int pick(float) { return 2; }

int falling(int key) {
    int sum = 0;
    switch (key) {
    case 0: sum += 1;
    default: sum += 10;
    case 1: sum += 100; break;
    case 2: return -1;
    }
    return sum;
}

void main() {
    int sum = tally.zero;
    for (int i = 0; i < 9; i++) {
        if (i == 2) continue;
        if (i == 5) break;
        sum += i;
    }
    CHECK(sum == 8)
    do { sum--; } while (sum > 20);
    CHECK(sum == 7)
    CHECK(falling(0) == 111 && falling(1) == 100 && falling(2) == -1 && falling(7) == 110)
    CHECK(!(counted(false) && counted(true)) && calls == 1)
    CHECK((sum > 0 ? 1 : 2.5) == 1.0)
    int a = 1, b = 2;
    swap(a, b);
    CHECK(a == 2 && b == 1)
    CHECK(a++ + 10 * ++b == 22 && a == 3)
    CHECK(pair(4)[1] == 5 && pair(4) == int[2](4, 5) && pair(0).length() == 2)
    CHECK(pick(1) == 1 && pick(1.0) == 2)
}
