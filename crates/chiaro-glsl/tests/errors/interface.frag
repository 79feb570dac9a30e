#version 450
layout(location = 0) in int id;                          // error: must be flat
layout(location = 1) in vec2 uv;
layout(location = 1, component = 1) in float again;      // error: location 1 is already in use
layout(location = 1, component = 2) flat in int kind;    // error: one basic type
layout(location = 2, component = 3) in vec2 over;        // error: does not fit
uniform float loose;                                     // error: a uniform outside a block
layout(binding = 0) uniform sampler2DArrayShadow shadows;
float plain;
void main() {
    uv = vec2(0);                                        // error: read-only
    interpolateAtCentroid(plain);                        // error: must be an input
    textureLod(shadows, vec4(0), 1.0);                   // error: GL_EXT_texture_shadow_lod
    int n = 1.5;                                         // error: cannot convert
    plain = uv.z;                                        // error: has no components
    break;                                               // error: nothing here to
}
