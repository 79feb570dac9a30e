// dxc -T cs_6_0
// dxc -T cs_6_0 -fvk-use-gl-layout
// dxc -T cs_6_0 -fvk-use-dx-layout
// dxc -T cs_6_0 -fvk-use-scalar-layout -fspv-target-env=vulkan1.2 -fspv-use-vulkan-memory-model
// Direct3D has all of this.
struct Mixed { float a; float3 b; float1x2 c; bool d; float2x3 e; float f; };
ConstantBuffer<Mixed> source;
globallycoherent RWStructuredBuffer<Mixed> target;
groupshared uint count;

[numthreads(4, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
    InterlockedAdd(count, 1);
    GroupMemoryBarrierWithGroupSync();
    target[id + count] = source;
}
