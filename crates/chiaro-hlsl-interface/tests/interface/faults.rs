use chiaro_ir::Stage;

use crate::compile::refuses;
use crate::{library, shader, vulkan};

#[test]
fn faulty_signatures() {
    for source in [
        "void main(float a) {} // needs a semantic",
        "void main(float a[2] : A, float b : a1) {} // more than once with index 1",
        "void main(uint v : SV_VertexID) {} // cannot be an input of this pixel shader",
        "void main(uint v : SV_Nonsense) {} // not a system value",
        "float4 main() : COLOR { return 0; } // cannot be an output",
        "void main(double d : D) {} // at most 32 bits",
        "void main(Texture2D t : T) {} // cannot pass between stages",
        "void main(float a[1 << 20] : A) {} // more than 4096 scalars",
    ] {
        refuses(source, &shader(Stage::Pixel));
    }
}

#[test]
fn faulty_attributes_and_registers() {
    for source in [
        "void main() {} // needs the attribute 'numthreads'",
        "[numthreads(1, 1)] // too few arguments\nvoid main() {}",
        "[numthreads(1, 1, 1)] [WaveSize(12)] // powers of two\nvoid main() {}",
        "[shader(\"pixel\")] // the profile is for compute shaders\nvoid main() {}",
        "[numthreads(1, 1, 1)] [earlydepthstencil] // not for compute shaders\nvoid main() {}",
        "RWBuffer<float> b : register(t0); // needs a 'u' register",
        "Texture2D t : register(t0) : register(t1); // conflicts",
        "float x : packoffset(c0); // only allowed in a constant buffer",
        "cbuffer C { float3 x : packoffset(c0.z); } // cross a register",
    ] {
        refuses(source, &shader(Stage::Compute));
    }
}

#[test]
fn faulty_vulkan_attributes() {
    for source in [
        "[[vk::binding(1)]] float x; // goes in $Globals",
        "[[vk::constant_id(1)]] const int x; // needs a constant initialiser\nvoid main() {}",
        "[[vk::image_format(\"r32ui\")]] RWTexture2D<float> t; // of the format's kind",
        "struct S { int i; }; [[vk::push_constant]] S a;\n[[vk::push_constant]] S b; // only be used once\nvoid main() {}",
        "void main(linear int i : I) {} // can only be 'nointerpolation'",
    ] {
        refuses(source, &vulkan(Stage::Pixel));
    }
}

#[test]
fn faulty_library_entries() {
    for (stage, rest) in [
        ("miss", "void f(S s) {} // 'inout' struct"),
        ("miss", "void f(inout S s) {} // [raypayload]"),
        ("closesthit", "void f(inout S s) {} // a payload and the hit's attributes"),
        ("raygeneration", "int f() { return 0; } // must return void"),
        ("node", "[numthreads(1, 1, 1)] void f() {} // needs 'NodeDispatchGrid'"),
        ("node", "[NodeLaunch(\"thread\")] void f(GroupNodeInputRecords<S> r) {} // of a thread node"),
        ("geometry", "[maxvertexcount(1)] void f(triangle S s[2]) {} // array of 3 vertices"),
        ("mesh", "[numthreads(1, 1, 1)] [outputtopology(\"line\")] void f(out indices uint3 i[1]) {} // 2 of 'uint'"),
    ] {
        refuses(&format!("struct S {{ float x : X; }};\n[shader(\"{stage}\")] {rest}"), &library(8));
    }
}
