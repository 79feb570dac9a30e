#version 450
#extension GL_EXT_samplerless_texture_functions : enable

layout(constant_id = 0) const int LIGHTS = 2;
struct Light { vec4 direction; vec3 colour; float range; };
layout(std430, binding = 2) readonly buffer Lights { Light lights[]; };
layout(binding = 3) uniform sampler2DArray layers;
layout(binding = 4) uniform texture2D noise;
layout(location = 0) in Surface { vec3 normal; vec2 uv; flat int layer; } surface;
layout(location = 0) out vec4 colour;

const vec3 TINTS[2] = vec3[](vec3(1.0, 0.9, 0.8), vec3(0.7));

void add(inout vec3 sum, Light light, vec3 normal) {
    if (light.range <= 0.0 || dot(normal, light.direction.xyz) < 0.0)
        return;
    sum += light.colour * pow(max(reflect(-light.direction.xyz, normal).z, 0.0), 16.0);
}

void main() {
    vec4 base = texture(layers, vec3(surface.uv, surface.layer));
    if (base.a < 0.5)
        discard;
    vec3 lit = vec3(0.1);
    for (int index = 0; index < LIGHTS; ++index)
        add(lit, lights[index], normalize(surface.normal));
    switch (surface.layer) {
    case 0: lit *= TINTS[gl_FrontFacing ? 0 : 1]; break;
    default: lit += texelFetch(noise, ivec2(gl_FragCoord.xy) & 63, 0).rrr / 255.0;
    }
    colour = vec4(mix(base.rgb * lit, vec3(0.5), clamp(gl_FragCoord.z, 0.0, 1.0)), 1.0);
}
