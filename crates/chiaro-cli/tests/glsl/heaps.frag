#extension GL_EXT_descriptor_heap : require
#extension GL_EXT_structured_descriptor_heap : require
#extension GL_EXT_nonuniform_qualifier : require

layout(descriptor_heap, descriptor_stride = 64) uniform texture2D pictures[]; // spirv: ArrayStrideIdEXT %uint_64
layout(descriptor_heap, r32ui) uniform uimage2D counters[];                   // spirv: OpUntypedImageTexelPointerEXT
layout(buffer_type) buffer Tally { uint counts[]; };                          // spirv: OpBufferPointerEXT
struct Material { vec3 tint; texture2D picture; Tally tally; };               // spirv: OpConstantSizeOfEXT
layout(push_constant) uniform Offsets { uint materials; } offsets;
layout(heap_offset = offsets.materials) resourceheap Scene { mat2 turn; Material materials[]; } scene;
samplerheap Samplers { sampler all[]; } samplers;                             // spirv: BuiltIn SamplerHeapEXT
layout(location = 0) flat in int chosen;
layout(location = 0) out vec4 colour;

vec4 read(texture2D picture) { return texture(sampler2D(picture, samplers.all[1]), scene.turn[0]); }

void main() {
    colour = read(pictures[chosen]) + read(scene.materials[nonuniformEXT(chosen)].picture);
    colour.rgb *= scene.materials[chosen].tint;
    scene.materials[0].tally.counts[1] = imageAtomicAdd(counters[2], ivec2(0), 1u);
}
