// dxc -T lib_6_5 -fspv-target-env=vulkan1.2
RaytracingAccelerationStructure scene;
RWStructuredBuffer<float> results;
struct Payload { float distance; };

[shader("raygeneration")]
void start() {
    RayDesc ray = { float3(DispatchRaysIndex()), 0, float3(0, 0, 1), 9 };
    Payload payload = { vk::RawBufferLoad<float>(uint64_t(results[1])) };
    TraceRay(scene, 0, 0xFF, 0, 1, 0, ray, payload);
    RayQuery<RAY_FLAG_FORCE_OPAQUE> query;
    query.TraceRayInline(scene, 0, 0xFF, ray);
    while (query.Proceed()) query.Abort();
    results[0] = WaveActiveMin(payload.distance) + query.CommittedObjectToWorld3x4()[2].w;
}

[shader("anyhit")]
void any(inout Payload payload, BuiltInTriangleIntersectionAttributes hit) {
    if (hit.barycentrics.x > WorldToObject3x4()[0].w) IgnoreHit();
    payload.distance = RayTCurrent();
}
