//! What intrinsics compute, seen by folding calls on constants.

use chiaro_ir::constant::float_from_bits;
use chiaro_ir::{Constant, Module, Op, Scalar, Value};
use chiaro_source::{Budget, Diagnostics};

use crate::compile::compile;
use crate::library;

fn numbers(module: &Module, constant: Value) -> Vec<f64> {
    match module.cx.constants.get(constant) {
        Some(Constant::Scalar(bits)) => vec![float_from_bits(Scalar::F64, bits)],
        Some(Constant::Composite(parts)) => parts.iter().flat_map(|&part| numbers(module, part)).collect(),
        _ => Vec::new(),
    }
}

/// Checks what statements return, or the value of an expression.
#[track_caller]
fn check(code: &str, expected: &[f64]) {
    let body = if code.ends_with(';') { code.into() } else { format!("return {code};") };
    let mut module = compile(&format!("export vector<double, {}> f() {{ {body} }}", expected.len()), &library());
    chiaro_opt::optimise(&mut module, &Default::default(), &Budget::default(), &mut Diagnostics::default()).unwrap();
    let function = &module.functions[0];
    let found = numbers(&module, function.values().find_map(|value| function.args_of(Op::Return, value)).unwrap()[0]);
    let close = found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4);
    assert!(close, "{code} gives {found:?}, not {expected:?}");
}

#[test]
fn arithmetic() {
    check("degrees(radians(90.0f))", &[90.0]);
    check("log10(1000.0f)", &[3.0]);
    check("ldexp(3.0f, 4)", &[48.0]);
    check("rcp(4.0f)", &[0.25]);
    check("sign(float3(-2, 0, 5))", &[-1.0, 0.0, 1.0]);
    check("sign(uint2(0, 0x80000000))", &[0.0, 1.0]);
    check("abs(0xFFFFFFFFu)", &[4294967295.0]);
    check("max(int(-1), 1u)", &[4294967295.0]);
    check("round(float2(2.5, 3.5))", &[2.0, 4.0]);
    check("select(int2(0, 3), 1, float2(7, 8))", &[7.0, 1.0]);
    check("int2(any(float2x2(0, 0, 0, 2)), all(float2x2(1, 1, 0, 1)))", &[1.0, 0.0]);
}

#[test]
fn out_arguments() {
    check("float w; float f = modf(-2.25, w); return float2(f, w);", &[-0.25, -2.0]);
    check("float e; float m = frexp(12.0, e); return float2(m, e);", &[0.75, 4.0]);
    check("float e; float m = frexp(0.0, e); return float2(m, e);", &[0.0, 0.0]);
    check("float s, c; sincos(0.0, s, c); return float2(s, c);", &[0.0, 1.0]);
    check("uint low, high; asuint(asdouble(5u, 0x40000000u), low, high); return uint2(low, high >> 28);", &[5.0, 4.0]);
}

#[test]
fn products() {
    check("mul(float2(1, 2), float2x3(1, 2, 3, 4, 5, 6))", &[9.0, 12.0, 15.0]);
    check("mul(int2x3(1, 2, 3, 4, 5, 6), int3(1, 0, -1))", &[-2.0, -2.0]);
    check("mul(float3(1, 2, 100), float2x2(1, 2, 3, 4))", &[7.0, 10.0]);
    check("mul(2, float2x2(1, 2, 3, 4))[1]", &[6.0, 8.0]);
    check("mul(float2(1, 2), float2(3, 4))", &[11.0]);
    check("dot(float3(1, 2, 3), 2)", &[12.0]);
    check("dst(float4(1, 2, 3, 4), float4(5, 6, 7, 8))", &[1.0, 12.0, 3.0, 8.0]);
    check("lit(0.5f, 0.5f, 2.0f)", &[1.0, 0.5, 0.25, 1.0]);
    check("lit(-0.5f, 0.5f, 2.0f)", &[1.0, 0.0, 0.0, 1.0]);
}

#[test]
fn bits() {
    check("asfloat(0xBF800000)", &[-1.0]);
    check("uint2(firstbithigh(0x80000000), firstbithigh(-2))", &[31.0, 0.0]);
    check("countbits(-1)", &[32.0]);
    check("reversebits(1)", &[2147483648.0]);
    check("AddUint64(uint2(0xFFFFFFFF, 1), uint2(2, 3))", &[1.0, 5.0]);
    check("D3DCOLORtoUBYTE4(float4(1, 0.5, 0, 0.25))", &[0.0, 127.0, 255.0, 63.0]);
    check("msad4(0x01, uint2(0x04030201, 0), uint4(0, 0, 0, 10))", &[0.0, 1.0, 2.0, 13.0]);
    check("unpack_s8s32(pack_clamp_s8(int4(-300, -1, 5, 300)))", &[-128.0, -1.0, 5.0, 127.0]);
}
