// dxc -T hs_6_0
// Direct3D has all of this.
struct Point { float4 position : SV_Position; float z : Z; float a : A; };
struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float sum : M; };

Patch constants(OutputPatch<Point, 3> points, uint id : SV_PrimitiveID) {
    Patch patch = (Patch)1;
    if (id == 0) return patch;
    patch.sum = points[0].z + points[2].a;
    return patch;
}

[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)]
[patchconstantfunc("constants")]
Point main(InputPatch<Point, 4> points, uint id : SV_OutputControlPointID) { return points[id]; }
