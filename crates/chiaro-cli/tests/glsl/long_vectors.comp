#extension GL_EXT_long_vector : require
#extension GL_EXT_integer_dot_product : require
#extension GL_EXT_abort : require

layout(constant_id = 0) const int WIDTH = 5;
shared vector<float, WIDTH> lanes;                                     // spirv: OpTypeVectorIdEXT
layout(binding = 0) buffer Data { float size; ivec2 pair; };

void main() {
    vector<float, WIDTH> whole, part = modf(lanes * 2.0 + vector<float, WIDTH>(size), whole);
    size = length(part) + whole[1];
    if (any(lessThan(part, whole))) {
        abortEXT("%d", dotEXT(pair, uvec2(pair)));                     // spirv: OpSUDot
    }                                                                  // spirv: OpAbortKHR
}
