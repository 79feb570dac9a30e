#version 450
#define WAVES 3

layout(location = 0) in vec3 position;
layout(location = 1) in vec2 uv;
layout(set = 0, binding = 0) uniform Frame { mat4 projection; mat4 view; vec4 waves[WAVES]; } frame;
layout(binding = 1) uniform sampler2D heights;
layout(push_constant) uniform Tile { vec2 origin; float time; } tile;
layout(location = 0) out Surface { vec3 normal; vec2 uv; flat int layer; } surface;

float height(vec2 at) {
    float sum = textureLod(heights, at, 0.0).r;
    for (int wave = 0; wave < WAVES; wave++)
        sum += frame.waves[wave].w * sin(dot(frame.waves[wave].xy, at) + tile.time);
    return sum;
}

void main() {
    vec2 at = position.xz + tile.origin;
    float here = height(at);
    surface.normal = mat3(transpose(inverse(frame.view))) * normalize(vec3(here - height(at + vec2(0.1, 0)), 0.1, 0));
    surface.uv = uv;
    surface.layer = gl_InstanceIndex % 4;
    gl_Position = frame.projection * frame.view * vec4(at.x, here, at.y, 1.0);
}
