struct S { float3 v; };
Texture2D<float4> texture2d;
float uniform_value;
void takes_out(out float a) { a = 1; }
void twice(int a, float b) {}
void twice(float a, int b) {}

float4 main() : SV_Target {
    S s = (S)0;
    const int fixed = 1;
    missing = 1;                          // error: use of undeclared identifier 'missing'
    s.w = 1;                              // error: no member named 'w' in 'S'
    s.v.w = 1;                            // error: 'float3' has no components 'w'
    s.v.xx = 1;                           // error: expression is not assignable
    s.v[3] = 1;                           // error: index 3 is out of bounds for 'float3'
    fixed = 2;                            // error: a read-only value is not assignable
    uniform_value = 2;                    // error: a read-only value is not assignable
    texture2d[uint2(0, 0)] = 1;           // error: a read-only value is not assignable
    float4 wide = s.v;                    // error: cannot convert from 'float3' to 'float4'
    float3 few = float3(1, 2);            // error: too few elements
    int bits = 1.5 << 2;                  // error: int or unsigned int type required
    bool3 each = s.v && s.v;              // error: use 'and'
    s + s;                                // error: expected a scalar, a vector or a matrix, not 'S'
    takes_out(1);                         // error: no matching function for call to 'takes_out(literal int)'
    twice(fixed, fixed);                  // error: the call to 'twice' is ambiguous
    float suffix = 1.0q;                  // error: invalid suffix
    if (s.v) {}                           // error: a condition must be a scalar
    break;                                // error: 'break' is not in a loop or a switch
    switch (fixed) { case 1: case 1: ; }  // error: duplicate case label
    return wide;
}
