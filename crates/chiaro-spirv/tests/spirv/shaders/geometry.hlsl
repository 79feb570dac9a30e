// dxc -T gs_6_0 -fvk-invert-y
struct Vertex { float4 position : SV_Position; float2 cut : SV_CullDistance; };
struct Record { uint id : ID; };

[maxvertexcount(2)] [instance(2)]
void main(line Vertex ends[2], uint id : SV_GSInstanceID, inout PointStream<Vertex> drawn, inout PointStream<Record> kept) {
    drawn.Append(ends[id]);
    kept.Append((Record)id);
}
