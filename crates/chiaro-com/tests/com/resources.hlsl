struct Inner { float2 a; double b; int c[3]; };
struct Outer { bool flag; Inner inner[2]; row_major float2x3 m; min16float small; half2 pair; uint2 mask; };

cbuffer Frame : register(b2, space1) { float3 tint; uint unused; float4x3 bones[2]; Outer outer; vector<float, 1> lone; };
ConstantBuffer<Inner> inners[2];
tbuffer Table { float4 rows[4]; };
float loose;

SamplerState plain;
SamplerComparisonState shadow;
Texture2D<float2> maps[] : register(t0, space3);
Texture2DMS<int4, 4> samples;
TextureCubeArray<float> depths;
Buffer<uint3> typed;
ByteAddressBuffer raw;
StructuredBuffer<Outer> outers;
StructuredBuffer<float3x4> matrices[2];
RWStructuredBuffer<uint> counted : register(u1);
RWTexture3D<unorm float4> volume : register(u2);
RWByteAddressBuffer written : register(u3);

struct Vertex { float4 position : SV_Position; float2 uv[2] : TexCoord3; nointerpolation uint id : ID; };

[shader("pixel")]
float4 main(Vertex v, uint sample : SV_SampleIndex, out float depth : SV_Depth) : SV_Target {
    depth = depths.SampleCmpLevelZero(shadow, v.position, loose) + inners[1].a.x + rows[v.id].x;
#if __SHADER_TARGET_STAGE != __SHADER_STAGE_LIBRARY // There, DXC omits the layouts of these two buffers.
    counted[counted.IncrementCounter()] = mul(tint, matrices[1][0]).x;
#endif
    volume[v.position.xyz] = raw.Load(typed[0].z) + samples.Load(v.uv[0], sample).x;
    volume[v.id.xxx] = tint.xyzz + outers[v.id].inner[1].c[2];
    written.Store(0, outer.mask.y);
    return maps[v.id].Sample(plain, v.uv[1]).xyxy + bones[1][2].xyzz;
}

[shader("geometry")] [maxvertexcount(3)] [instance(2)]
void geometry(triangle Vertex v[3], inout LineStream<Vertex> lines) { lines.Append(v[loose]); }

struct Factors { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
Factors factors() { return (Factors)tint.x; }

[shader("hull")] [domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")]
[outputcontrolpoints(3)] [patchconstantfunc("factors")]
Vertex hull(InputPatch<Vertex, 4> v, uint id : SV_OutputControlPointID) { return v[id]; }
