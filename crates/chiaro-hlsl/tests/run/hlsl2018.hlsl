// version: 2018
#include "check.hlsli"

struct A { int x; };
struct B { int y; };

[numthreads(1, 1, 1)]
void main() {
    int count = 0;
    bool no = false;
    bool both = no && ++count > 0;
    int chosen = !no ? 1 : ++count;
    CHECK(!both && chosen == 1 && count == 2);
    CHECK((true ? 1 : ++count) == 1 && count == 2);
    CHECK((bool2(true, false) ? int2(1, 2) : 7) == int2(1, 7));
    CHECK((int2(0, 3) || 0) == bool2(false, true));

    for (int i = 0; i < 3; i++) {}
    CHECK(i == 3);
    for (int i = 0; i < 5; i++) {}
    CHECK(i == 5);

    A a = { 4 };
    B b = a;
    CHECK(b.y == 4);
}
