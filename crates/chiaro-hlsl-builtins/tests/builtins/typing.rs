//! The types that calls have, and the calls that are refused.

use crate::compile::{compile, refuses};
use crate::library;

const LOCALS: &str = "float f; float3 f3; float4 f4; float2x2 m; int i; uint u; bool b; min16float mf; double d;";

#[test]
fn arguments_meet_in_one_type() {
    let same = "template<typename A, typename B> struct Same; template<typename A> struct Same<A, A> {};
        template<typename A, typename B> void is(B b) { Same<A, B> same; }";
    for (expression, ty) in [
        ("max(f3, f4)", "float3"),
        ("max(i, u)", "uint"),
        ("max(b, b)", "float"),
        ("clamp(i, 0, 1.0)", "float"),
        ("pow(mf, 2)", "min16float"),
        ("sqrt(d)", "float"),
        ("rcp(d)", "double"),
        ("isnan(m)", "bool2x2"),
        ("mul(f3, m)", "float2"),
        ("transpose((float2x1)m)", "float1x2"),
        ("countbits(i)", "uint"),
        ("WaveActiveSum(1)", "int"),
    ] {
        compile(&format!("{same} void f() {{ {LOCALS} is<{ty}>({expression}); }}"), &library());
    }
}

#[test]
fn faulty_calls() {
    for call in [
        "max(f); // no overload takes 1 argument",
        "max(m, f4); // no common shape",
        "length(m); // a scalar or vector",
        "asuint(b); // 32 bits wide",
        "fma(f, f, f); // of type 'double'",
        "WaveActiveBitOr(i); // unsigned",
        "sincos(f, 1, f); // assigned to",
        "InterlockedAdd(f, 1); // an integer",
        "InterlockedAdd(u, 1); // groupshared",
        "asfloat16(1); // -enable-16bit-types",
        "AddUint64(u, u); // 'uint2' or 'uint4'",
        "Barrier(16, 0); // memory types",
        "abort(); // not supported",
    ] {
        refuses(&format!("export void g() {{ {LOCALS}\n{call}\n}}"), &library());
    }
}

#[test]
fn faulty_objects() {
    for source in [
        "RWTexture2D t; // needs a type",
        "Texture2D<float4x4> t; // one to four scalars",
        "Buffer<double4> t; // 16 bytes",
        "ConstantBuffer<int> c; // a struct or class",
        "StructuredBuffer<Texture2D> s; // not an object",
        "void f(InputPatch<float, 0> p); // 1 to 32",
    ] {
        refuses(source, &library());
    }
}
