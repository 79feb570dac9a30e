#version 450
int demote;
int64_t early;                                           // error: unknown type name
#extension GL_ARB_gpu_shader_int64 : enable
int64_t timely;
#extension GL_ARB_gpu_shader_int64 : disable
int64_t late;                                            // error: unknown type name
#extension GL_EXT_bfloat16 : enable
#extension GL_EXT_descriptor_heap : enable
layout(descriptor_heap) uniform texture2D single;        // error: a heap holds arrays
layout(descriptor_heap, descriptor_stride = 3) uniform sampler odd[]; // error: a power of two
#extension GL_EXT_descriptor_heap : disable
layout(binding = 0) uniform sampler2D open[];
layout(binding = 1, rgba8) uniform image2D colours;
layout(local_size_z = 65) in;                            // error: gl_MaxComputeWorkGroupSize
void main() {
    bfloat16_t small = bfloat16_t(1.5);
    float wide = small;
    small = wide;                                        // error: cannot convert
    small + small;                                       // error: does not apply
    texture(open[demote], vec2(0));                      // error: GL_EXT_nonuniform_qualifier
    imageAtomicExchange(colours, ivec2(0), 1.0);         // error: format
}
