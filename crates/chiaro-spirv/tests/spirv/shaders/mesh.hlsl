// dxc -T lib_6_5 -fspv-target-env=vulkan1.2
struct Payload { uint first; float scale; };
struct Vertex { float4 position : SV_Position; };
struct Face { bool hidden : SV_CullPrimitive; float tint : TINT; };
groupshared Payload shared_payload;

[shader("amplification")] [numthreads(1, 1, 1)]
void task(uint id : SV_GroupID) {
    shared_payload = (Payload)id;
    DispatchMesh(2, 1, 1, shared_payload);
}

[shader("mesh")] [numthreads(3, 1, 1)] [outputtopology("triangle")]
void mesh(uint id : SV_GroupIndex, in payload Payload p, out vertices Vertex v[3], out indices uint3 t[1], out primitives Face f[1]) {
    SetMeshOutputCounts(3, 1);
    v[id].position = p.scale;
    t[0] = p.first;
    f[0] = (Face)id;
}
