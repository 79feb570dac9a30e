#include "check.hlsli"

int fall(int selector) {
    int trail = 0;
    switch (selector) {
        case 0: trail = trail * 10 + 1;
        case 1: trail = trail * 10 + 2;
        default: trail = trail * 10 + 3;
        case 2: trail = trail * 10 + 4; break;
        case 3: int late; trail = 5;
        case 4: late = 6; return trail * 10 + late;
    }
    return trail;
}

int first_over(int limit) {
    for (int i = 0; ; i++) {
        switch (i % 3) {
            case 0: continue;
            case 1: break;
            default: if (i * i > limit) return i;
        }
    }
}

enum Level { Low, High = Low + 5, Top };
enum class Mode : uint { Off, On };

[numthreads(1, 1, 1)]
void main() {
    CHECK(fall(0) == 1234 && fall(1) == 234 && fall(9) == 34 && fall(2) == 4);
    CHECK(fall(3) == 56 && fall(4) == 6);
    CHECK(first_over(30) == 8);

    int sum = 0, turns = 0;
    do {
        if (++turns % 2) continue;
        sum += turns;
    } while (turns < 5);
    CHECK(sum == 6 && turns == 5);
    while (int left = 7 - turns) turns += left > 0;
    CHECK(turns == 7);
    CHECK(Top == 6 && (uint)Mode::On == 1);
}
