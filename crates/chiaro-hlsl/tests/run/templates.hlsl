#include "check.hlsli"

template <int N> struct Factorial { static const int value = N * Factorial<N - 1>::value; };
template <> struct Factorial<0> { static const int value = 1; };

template <typename T> struct Lanes { static const int value = 1; };
template <typename T, int N> struct Lanes<vector<T, N> > { static const int value = N; };
template <typename T, int N> struct Lanes<T[N]> { static const int value = N * Lanes<T>::value; };

template <bool B, typename T> struct OnlyIf {};
template <typename T> struct OnlyIf<true, T> { using type = T; };
template <typename T> typename OnlyIf<sizeof(T) == 4, int>::type size_class(T) { return 1; }
template <typename T> typename OnlyIf<(sizeof(T) > 4), int>::type size_class(T) { return 2; }

template <typename T, uint Count = 2>
struct Stack {
    T items[Count];
    uint height;
    void push(T item) { items[height++] = item; }
    T top();
    template <typename U> U top_as() { return (U)top(); }
    T never_called() { return items[0].no_such_member; }
};
template <typename V, uint Size> V Stack<V, Size>::top() { return items[height - 1]; }

template <typename T> T larger(T a, T b) { return a > b ? a : b; }
template <> bool larger<bool>(bool a, bool b) { return false; }
template <typename T> int kind(T) { return 0; }
template <typename T, uint N> int kind(Stack<T, N>) { return N; }
template <typename T> using Pair = vector<T, 2>;

template <typename T> T declared_first(T);
int calls_early() { return declared_first(4); }
template <typename U> U declared_first(U value) { return value + 1; }

int visible(int) { return 1; }
template <typename T> int looks_back(T value) { return visible(value); }
int visible(float) { return 2; }

template <typename T> struct Box { T item; template <typename U> U plus(U other); };
template <typename T> template <typename U> U Box<T>::plus(U other) { return item + other; }
template <template <typename> class Holder> struct OfInt { Holder<int> holder; };

template <typename T, uint N> uint with_end(T text[N]) { return N; }
template <typename T> uint digit(T letter) { return letter == '7' ? 7 : 0; }

// A struct's members are read only when something needs them.
template <int N> struct Step { int value; Step<N + 1> up() { Step<N + 1> next = { value + N }; return next; } };
template <typename T> struct Unusable { typename T::missing member; };
template <typename A, typename B> struct First { using type = A; };
template <typename T> struct Later;
typedef Later<int> LaterInt;
template <typename T> struct Later { T item; int plus(T other = 1) { return 1; } };
struct Colour {
    int value;
    static const Colour red;
    Later<Colour> boxed() { Later<Colour> box = { value }; return box; }
    static int second(Colour both[2]) { return both[1].value; }
};
const Colour Colour::red = { 6 };

template <typename A, typename B = int> int by_default() { return 1; }
template <> int by_default<int>();
int calls_declared() { return by_default<int>(); }
template <> int by_default<int>() { return 2; }

[numthreads(1, 1, 1)]
void main() {
    CHECK(Factorial<5>::value == 120);
    CHECK(Lanes<int>::value == 1 && Lanes<float3>::value == 3 && Lanes<int2[4]>::value == 8);
    CHECK(size_class(1.0f) == 1 && size_class(float2(1, 2)) == 2);

    Stack<float> stack = (Stack<float>)0;
    stack.push(1.5);
    stack.push(2.5);
    CHECK(stack.top() == 2.5 && stack.top_as<int>() == 2);
    CHECK(larger(2, 3) == 3 && larger<float>(2, 3.5) == 3.5 && !larger(true, true));
    Pair<int> pair = 0;
    CHECK(kind(1) == 0 && kind(pair) == 0 && kind(stack) == 2);

    CHECK(calls_early() == 5 && looks_back(1.0f) == 1);
    OfInt<Box> boxed = { 2.5 };
    CHECK(with_end("a7" "\n") == 4 && digit("a7"[stack.height - 1]) == 7 && "a"[1] == '\0');
    Step<1> step = { 0 };
    LaterInt later = { 2 };
    Colour colours[2] = { 1, Colour::red };
    CHECK(step.up().up().value == 3 && later.item == 2 && (First<int, Unusable<int> >::type)1.5 == 1);
    CHECK(colours[0].boxed().item.value == 1 && Colour::second(colours) == 6);
    CHECK(calls_declared() == 2 && (by_default<int, float>()) == 1);
    CHECK(boxed.holder.plus(0.25f) == 2.25);
}
