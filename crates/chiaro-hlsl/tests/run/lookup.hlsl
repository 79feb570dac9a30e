#include "check.hlsli"

int which() { return 1; }
static const int level = 1;

// An unqualified name passes over a base that depends on the template's parameters.
template <typename T> struct Base {
    T held;
    static const int level = 2;
    int which() { return 2; }
    int max(int a, int b) { return -1; }
};
template <typename T> struct Dependent : Base<T> {
    int plain() { return which() * 100 + level * 10 + max(3, 4); }
    int qualified() { return this.which() * 10 + Base<T>::level; }
    int apart();
};
template <typename T> int Dependent<T>::apart() { return which(); }
template <typename T> struct Fixed : Base<int> { int plain() { return which(); } };
template <typename T> struct Brings : Base<T> {
    using Base<T>::which;
    using Base<T>::held;
    int plain() { return which() + held; }
};
struct Concrete : Dependent<int> { int again() { return which() * 10 + Base::level; } };

// A method hides an intrinsic, and an equal method that `using` brings in.
struct Shape {
    float length(float2 side) { return -1; }
    float measure() { return length(int2(3, 4)); }
    int pick(int) { return 1; }
    int pick(float) { return 2; }
};
struct Square : Shape { using Shape::pick; int pick(int) { return 3; } };
struct Late { int first(int a = level, int b = last()) { return a * 10 + b; } static int last() { return 5; } static const int level = 4; };
struct Table { static const int level = 3; static const int rows[level]; };
const int Table::rows[level] = { 7, 8, 9 };

// `using namespace` puts names in the namespace around both ends.
namespace ints { int size(int) { return 1; } static const int depth = 1; }
namespace floats { int size(float) { return 2; } }
namespace both { using namespace ints; using namespace floats; }
namespace near {
    static const int depth = 2;
    int size(float) { return 3; }
    int read() { using namespace ints; return depth * 10 + size(int(1)); }
}

// A template sees what stands before it, and later functions only through dependent arguments.
int of_pair(float2) { return 1; }
namespace early {
    template <typename T> int names() { return level * 10 + which(); }
    static const int level = 7;
    int which() { return 7; }
}
template <typename T> int pairs(T pair) {
    int2 fixed = 0;
    return of_pair(fixed) * 1000 + of_pair((int2)pair) * 100 + ::of_pair(pair) * 10 + of_pair(pair);
}
int of_pair(int2) { return 2; }

// Arguments bring the namespaces of their bases, elements and template arguments.
namespace home {
    struct Item { int value; };
    template <typename T> int found(T) { return 6; }
    template <typename T> struct Outer { struct Inner; int size(); };
}
template <typename U> struct home::Outer<U>::Inner { U value; };
template <typename U> int home::Outer<U>::size() { return sizeof(Inner); }
struct Heir : home::Item {};

template <typename T> int exact(T) { return 1; }
int exact(uint) { return 2; }
template <typename T> using Triple = vector<T, 3>;
template <typename T> int element_size(Triple<T>) { return sizeof(T); }
template <typename T> struct Is { static const int square = 0; };
template <> struct Is<float2x2> { static const int square = 1; };

[numthreads(1, 1, 1)]
void main() {
    Concrete concrete = { 5 };
    Fixed<int> fixed = { 5 };
    Brings<int> brings = { 5 };
    CHECK(concrete.plain() == 114 && concrete.qualified() == 22 && concrete.apart() == 1);
    CHECK(concrete.again() == 22 && concrete.Base<int>::which() == 2 && concrete.Base::held == 5);
    CHECK(fixed.plain() == 2 && brings.plain() == 7);

    Square square;
    Late late;
    CHECK(square.measure() == -1 && square.pick(int(1)) == 3 && square.pick(1.0f) == 2);
    CHECK(late.first() == 45 && Table::rows[2] == 9);

    CHECK(both::size(int(1)) == 1 && both::size(1.0f) == 2 && near::read() == 23);
    CHECK(early::names<int>() == 11 && pairs(int2(1, 2)) == 1112);

    Heir heirs[2] = { 1, 2 };
    Base<home::Item> wrapped = { 1 };
    home::Outer<double> outer;
    CHECK(found(heirs) == 6 && found(wrapped) == 6 && outer.size() == 8);
    CHECK(exact(1u) == 2 && exact<>(1u) == 1 && element_size((double3)0) == 8);
    CHECK(Is<row_major float2x2>::square == 1);
}
