#version 450
layout(local_size_x = 64) in;

struct Particle { vec4 position; vec4 velocity; };
layout(std140, binding = 0) buffer Particles { uint alive; Particle particles[]; };
layout(binding = 1, rgba8) uniform writeonly image2D trails;
shared vec4 near[64];

void main() {
    uint index = gl_GlobalInvocationID.x;
    Particle own = particles[min(index, uint(particles.length()) - 1u)];
    near[gl_LocalInvocationIndex] = own.position;
    barrier();
    for (uint other = 0u; other < gl_WorkGroupSize.x; other++) {
        vec3 apart = near[other].xyz - own.position.xyz;
        own.velocity.xyz += apart * inversesqrt(dot(apart, apart) + 0.01);
    }
    if (index >= particles.length() || any(greaterThan(abs(own.position.xy), vec2(1))))
        return;
    own.position += own.velocity * 0.016;
    particles[atomicAdd(alive, 1u)] = own;
    imageStore(trails, ivec2((own.position.xy * 0.5 + 0.5) * imageSize(trails)), vec4(length(own.velocity)));
}
