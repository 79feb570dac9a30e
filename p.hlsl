struct X{int a,b;}; void main(){ float f; float1 f1; float3 f3; float4 f4; float2x2 f22; float1x1 f11; float1x4 f14; int i; uint u; bool b; min16int mi; min16uint mu; min16float mf; half h; double d; int64_t l;
{X x = WaveMatch(b);}
{X x = dst(i,i);}
{X x = pack_u8(f4);}
{X x = pack_clamp_u8(u);}
{X x = unpack_u8u32(u);}
{X x = unpack_u8u32(i);}
{X x = AddUint64(u,u);}
}