#version 450
layout(xfb_buffer = 1) out;
layout(location = 0, xfb_offset = 4) out vec3 captured;  // ir: {number: 35, literals: [4]}, {number: 37, literals: [16]}
layout(location = 1, component = 1) out float low;
layout(location = 1, component = 2) out vec2 high;       // ir: location: 1, component: 2
layout(location = 2, xfb_buffer = 2) out Block { layout(xfb_stride = 32, xfb_offset = 0) float x; };  // ir: {number: 37, literals: [32]}
invariant gl_Position;                                   // ir: builtin: Position, flags: INVARIANT
void main() { gl_Position = vec4(captured, low) + high.x; }
