#version 450
layout(location = 0) in vec3 normal;
layout(location = 0) out vec4 colour;

float shade(vec3 direction, inout float spent) {
    float facing = dot(direction, normal);
    spent += facing;
    return max(facing, 0.0);
}

void main() {
    float spent = 3.0;
    mat2 turn = mat2(normal.xy, normal.yz);
    for (int i = 0; i < int(normal.z); i++) {
        colour.x += shade(vec3(turn[i], 1.0), spent);
    }
    colour.y = spent;
}
