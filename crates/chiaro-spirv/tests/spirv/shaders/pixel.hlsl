// dxc -T ps_6_0 -fvk-use-dx-position-w
// dxc -T ps_6_0 -fspv-target-env=vulkan1.3 -fvk-stage-io-order=alpha
// Direct3D has all of this.
Texture2D maps[];
Texture2DMS<float> samples;
SamplerState wrap;
SamplerComparisonState shadow;
struct Input {
    float4 position : SV_Position;
    centroid float2 uv : UV;
    bool on : ON;
    min16float2x2 turn : M;
    float2 near : SV_ClipDistance1;
    float far : SV_ClipDistance0;
    bool front : SV_IsFrontFace;
};

float4 main(Input i, out float depth : SV_DepthLessEqual, out uint coverage : SV_Coverage) : SV_Target1 {
    clip(i.near.y - i.far);
    depth = i.position.w + samples.GetSamplePosition(i.on).x;
    coverage = i.front;
    Texture2D map = maps[NonUniformResourceIndex(i.on)];
    float2 uv = mul(i.turn, EvaluateAttributeSnapped(i.uv, int2(1, 2)));
    return map.Gather(wrap, uv, int2(1, 0)) * maps[0].SampleCmpLevelZero(shadow, ddx_fine(uv), 0.5);
}
