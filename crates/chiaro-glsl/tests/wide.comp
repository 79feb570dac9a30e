#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Data { uvec4 words; uvec2 results[40]; } data;

struct Both { int64_t first; u64vec2 rest; };
const Both START = Both(-5l, u64vec2(1ul << 40, 7));
int count = 0;
void put(uint64_t value) { data.results[count++] = unpackUint2x32(value); }

void main() {
    uint64_t a = packUint2x32(data.words.xy), b = packUint2x32(data.words.zw);
    int64_t x = int64_t(a), y = int64_t(b);
    put(a + b); put(a - b); put(a * b); put(a / b); put(a % b); put(x / y); put(x % y);
    put(-x); put(~a ^ a & b | 9); put(abs(x)); put(sign(x));
    put(min(a, b)); put(max(x, y)); put(clamp(x, -9l, y));
    put(a << b); put(a >> uint(b)); put(x >> int16_t(y)); put(5u << b);
    put(a < b ? a : 3); put(uint(x <= y) + 2 * uint(a == b) + 4 * uint(x != y) + 8 * uint(a >= b));
    put(int(x)); put(uint16_t(a)); put(int8_t(x));
    put(doubleBitsToUint64(double(x))); put(int64_t(float(x >> 44) * 1048576.0)); put(uint64_t(double(a >> 12)));
    put(bitCount(a)); put(findLSB(a)); put(findMSB(a)); put(findMSB(x));
    Both both = START;
    both.rest += u64vec3(a, b, 2).zx;
    both.rest[count & 1] *= both.first;
    put(both.rest.x); put(mix(both.rest, u64vec2(b), lessThan(both.rest, u64vec2(a))).y);
}
