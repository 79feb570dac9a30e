#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require

struct Padded { float wide; float16_t narrow; };
layout(binding = 0, scalar) buffer Data {
    Padded items[2];
    float16_t after;                                                   // spirv: 1 Offset 14
};
struct Surface { vec3 normal; };
layout(location = 0) invariant out Surface surface;                    // spirv: 0 Invariant

void main() {
    surface = Surface(vec3(after));
}
