#version 450
#include "check.glsl"
const int LAST = 2;
int early[];
int first() { return early[LAST - 2]; }
int early[5];
int computed[];

void main() {
    early[tally.zero] = 7;
    computed[LAST + 1] = 9;
    CHECK(first() == 7 && early.length() == 5)
    CHECK(computed[3] == 9)
}
