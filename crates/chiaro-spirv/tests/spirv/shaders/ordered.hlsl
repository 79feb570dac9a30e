// dxc -T ps_6_1
RasterizerOrderedTexture2D<uint> layers;

void main(float4 position : SV_Position, nointerpolation float id : ID, float3 weights : SV_Barycentrics) {
    if (GetAttributeAtVertex(id, 2) > weights.x) return;
    layers[position.xy] += 1;
}
