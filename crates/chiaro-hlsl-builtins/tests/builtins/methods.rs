//! The instructions that methods become.

use chiaro_hlsl::Options;
use chiaro_ir::immediate::Combine;
use chiaro_ir::{Op, Value};

use crate::compile::{compile, refuses};
use crate::library;

const RESOURCES: &str = "Texture2D flat; TextureCube cube; Texture2DMS<float> many; RWTexture2DArray<uint> image;
    Texture2D<uint> whole; SamplerState s; SamplerComparisonState c; RWByteAddressBuffer raw;";

fn source(statement: &str) -> String {
    format!("{RESOURCES} export void f(int i, uint u) {{ uint a, b, d, status;\n{statement}\n}}")
}

/// The names of the optional operands that a statement's `op` has, and its immediate.
fn instruction(statement: &str, op: Op) -> (String, u32) {
    let module = compile(&source(statement), &library());
    let function = &module.functions[0];
    let value = function.values().find(|&value| function.inst(value).op == op).expect(statement);
    let operands = op.operands().iter().zip(function.args(value));
    let given = operands.filter(|(name, arg)| name.starts_with('[') && **arg != Value::ABSENT);
    (given.map(|(name, _)| name.trim_matches(['[', ']'])).collect::<Vec<_>>().join(" "), function.inst(value).imm)
}

#[test]
fn trailing_arguments_find_their_operands() {
    for (statement, op, operands) in [
        ("flat.Sample(s, 0, 1);", Op::Sample, "sampler offset"),
        ("cube.Sample(s, 0, 1);", Op::Sample, "sampler clamp"),
        ("flat.SampleCmpBias(c, 0, 0, 0, 0, 0, status);", Op::Sample, "sampler compare bias offset clamp"),
        ("flat.SampleCmpLevelZero(c, 0, 0);", Op::SampleLevel, "sampler compare lod"),
        ("cube.SampleGrad(s, 0, 0, 0, 0, status);", Op::SampleLevel, "sampler ddx ddy clamp"),
        ("flat.GatherBlue(s, 0, 0, status);", Op::Gather, "sampler offset"),
        ("flat.GatherCmpRed(c, 0, 0, 1, 2, 3, 4);", Op::Gather, "sampler compare offset offset1 offset2 offset3"),
        ("many.Load(0, 1, 2);", Op::TexelLoad, "coordinate lod_or_sample offset"),
        ("image.Load(0, status);", Op::TexelLoad, "coordinate"),
        ("flat.GetDimensions(1, a, b, d);", Op::TextureSize, "lod"),
        ("many.GetDimensions(a, b, d);", Op::TextureSize, ""),
    ] {
        assert_eq!(instruction(statement, op).0, operands, "{statement}");
    }
}

#[test]
fn an_atomic_takes_its_sign_from_its_destination_or_else_its_operand() {
    for (statement, how) in [
        ("InterlockedMin(image[(uint3)0], i);", Combine::UMin),
        ("raw.InterlockedMin(0, i);", Combine::SMin),
        ("raw.InterlockedMax(0, u);", Combine::UMax),
        ("raw.InterlockedMax(0, 5);", Combine::UMax),
        ("raw.InterlockedMax(0, -5, a);", Combine::SMax),
    ] {
        assert_eq!(instruction(statement, Op::Atomic).1, how as u32, "{statement}");
    }
}

#[test]
fn faulty_methods() {
    for statement in [
        "flat.Sample(c, 0); // must be 'SamplerState'",
        "cube.Load(0); // Load",
        "flat.GetDimensions(a, b, d); // wrong number of arguments",
        "whole.Sample(s, 0); // before Shader Model 6.7",
        "flat.GatherRaw(s, 0); // one unsigned integer",
        "raw.Load<Texture2D>(0); // numeric values only",
    ] {
        refuses(&source(statement), &Options { shader_model: 6, ..library() });
    }
}
