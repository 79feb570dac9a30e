// dxc -T vs_6_0 -E skin -HV 2021
#include "scene.hlsli"

struct Vertex { float3 position : POSITION; float3 normal : NORMAL; float2 uv : TEXCOORD; float4 weights : WEIGHTS; };
StructuredBuffer<float4x4> instances : register(t0);
Buffer<uint> materials : register(t1);

[RootSignature(LAYOUT)]
Surface skin(Vertex vertex, uint instance : SV_InstanceID) {
    float3x4 pose = 0;
    [unroll] for (int bone = 0; bone < 4; ++bone)
        pose += bones[bone] * vertex.weights[bone];
    Surface surface = (Surface)0;
    surface.world = mul(instances[instance], float4(mul(pose, float4(vertex.position, 1)), 1)).xyz;
    surface.clip = mul(float4(surface.world, 1), transpose(viewProjection));
    surface.normal = normalize(mul((float3x3)pose, vertex.normal));
    surface.uv = vertex.uv * float2(1, -1) + 0.5;
    surface.material = materials[instance] & 0xFFu;
    return surface;
}
