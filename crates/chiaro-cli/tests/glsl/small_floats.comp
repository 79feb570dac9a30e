#extension GL_EXT_bfloat16 : require
#extension GL_EXT_float_e4m3 : require
#extension GL_EXT_float_e2m1 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require

layout(constant_id = 0) const floate4m3_t LARGEST = floate4m3_t(1000); // spirv: 0x1.cp+8
layout(binding = 0) buffer Data {
    floate4m3_t single;
    fe4m3vec3 triple;                                                  // spirv: 1 Offset 4
    bf16vec2 pair;                                                     // spirv: 2 Offset 8
    float sum;
    uint8_t nibbles;
};

void main() {
    triple.zx = fe4m3vec2(LARGEST, single);
    saturatedConvertEXT(single, sum);                                  // spirv: SaturatedToLargestFloat8NormalConversionEXT
    sum = dot(pair, bf16vec2(1.999, sum));                             // spirv: 0x1.fep+0
    nibbles = packFloat2xfe2m1EXT(fe2m1vec2(-10.0, 0.5fe2m1));         // spirv: -0x1.8p+2
}
