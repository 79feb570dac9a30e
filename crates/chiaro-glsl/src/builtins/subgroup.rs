//! Subgroup operations. Those that Direct3D has too are the IR's own.

use chiaro_ir::immediate::{Combine, QuadDirection};
use chiaro_ir::{Op, Scalar, Type, Value};
use chiaro_source::Result;
use chiaro_spirv_words::{amd_shader_ballot, capability, op as opcode};

use super::signature::Lowering::{self, Extended, Spirv, With};
use super::signature::{Overload, op, spirv};
use super::{Call, Overloads};
use crate::profile::{NEVER, Needs};
use crate::shader::Parser;

const AMD: &str = "SPV_AMD_shader_ballot";
const MASK: Type = Type::vector(Scalar::U32, 4);

const fn across(direction: QuadDirection) -> Lowering {
    Lowering::Op(Op::QuadReadAcross, direction as u32)
}

functions! {
    Needs::extension("KHR_shader_subgroup_* NV_shader_subgroup_partitioned") => {
        "subgroupElect": "bool" => op(Op::WaveIsFirstLane);
        "subgroupBarrier": "void" => spirv(opcode::ControlBarrier, "3 3 2376");
        "subgroupMemoryBarrier": "void" => spirv(opcode::MemoryBarrier, "3 2376");
        "subgroupMemoryBarrierBuffer": "void" => spirv(opcode::MemoryBarrier, "3 72");
        "subgroupMemoryBarrierShared": "void" => spirv(opcode::MemoryBarrier, "3 264");
        "subgroupMemoryBarrierImage": "void" => spirv(opcode::MemoryBarrier, "3 2056");
    }
    Needs::extension("KHR_shader_subgroup_vote") => {
        "subgroupAll": "bool bool" => op(Op::WaveAll);
        "subgroupAny": "bool bool" => op(Op::WaveAny);
        "subgroupAllEqual": "a: B T" => With(all_equal);
    }
    Needs::extension("KHR_shader_subgroup_ballot") => {
        "subgroupBroadcast": "a: T T uint" => op(Op::WaveReadLane);
        "subgroupBroadcastFirst": "a: T T" => op(Op::WaveReadFirst);
        "subgroupBallot": "uvec4 bool" => op(Op::WaveBallot);
        "subgroupInverseBallot": "bool uvec4" => spirv(opcode::GroupNonUniformInverseBallot, "3 $0");
        "subgroupBallotBitExtract": "bool uvec4 uint" => spirv(opcode::GroupNonUniformBallotBitExtract, "3 $0 $1");
        "subgroupBallotBitCount": "uint uvec4" => spirv(opcode::GroupNonUniformBallotBitCount, "3 #0 $0");
        "subgroupBallotInclusiveBitCount": "uint uvec4" => spirv(opcode::GroupNonUniformBallotBitCount, "3 #1 $0");
        "subgroupBallotExclusiveBitCount": "uint uvec4" => spirv(opcode::GroupNonUniformBallotBitCount, "3 #2 $0");
        "subgroupBallotFindLSB": "uint uvec4" => spirv(opcode::GroupNonUniformBallotFindLSB, "3 $0");
        "subgroupBallotFindMSB": "uint uvec4" => spirv(opcode::GroupNonUniformBallotFindMSB, "3 $0");
    }
    Needs::extension("KHR_shader_subgroup_shuffle") => {
        "subgroupShuffle": "a: T T uint" => op(Op::WaveReadLane);
        "subgroupShuffleXor": "a: T T uint" => spirv(opcode::GroupNonUniformShuffleXor, "3 $0 $1");
    }
    Needs::extension("KHR_shader_subgroup_shuffle_relative") => {
        "subgroupShuffleUp": "a: T T uint" => spirv(opcode::GroupNonUniformShuffleUp, "3 $0 $1");
        "subgroupShuffleDown": "a: T T uint" => spirv(opcode::GroupNonUniformShuffleDown, "3 $0 $1");
    }
    Needs::extension("KHR_shader_subgroup_rotate") => {
        "subgroupRotate": "a: T T uint" => spirv(opcode::GroupNonUniformRotateKHR, "3 $0 $1");
        "subgroupClusteredRotate": "a: T T uint #uint" => spirv(opcode::GroupNonUniformRotateKHR, "3 $0 $1 $2");
    }
    Needs::extension("KHR_shader_subgroup_quad") => {
        "subgroupQuadBroadcast": "a: T T uint" => op(Op::QuadReadLane);
        "subgroupQuadSwapHorizontal": "a: T T" => across(QuadDirection::X);
        "subgroupQuadSwapVertical": "a: T T" => across(QuadDirection::Y);
        "subgroupQuadSwapDiagonal": "a: T T" => across(QuadDirection::Diagonal);
    }
    Needs::extension("EXT_shader_quad_control") => {
        "subgroupQuadAll": "bool bool" => spirv(opcode::GroupNonUniformQuadAllKHR, "$0");
        "subgroupQuadAny": "bool bool" => spirv(opcode::GroupNonUniformQuadAnyKHR, "$0");
    }
    Needs::version(460, NEVER).or("ARB_shader_group_vote") => {
        "anyInvocation" | "anyInvocationARB": "bool bool" => spirv(opcode::SubgroupAnyKHR, "$0");
        "allInvocations" | "allInvocationsARB": "bool bool" => spirv(opcode::SubgroupAllKHR, "$0");
        "allInvocationsEqual" | "allInvocationsEqualARB": "bool bool" => spirv(opcode::SubgroupAllEqualKHR, "$0");
    }
    Needs::extension("NV_shader_subgroup_partitioned") => {
        "subgroupPartitionNV": "a: uvec4 T" => spirv(opcode::GroupNonUniformPartitionNV, "$0");
    }
    Needs::extension("AMD_shader_ballot") => {
        "swizzleInvocationsAMD": "x: T T #uvec4" => Extended(AMD, [amd_shader_ballot::SwizzleInvocationsAMD; 3]);
        "swizzleInvocationsMaskedAMD": "x: T T #uvec3" => Extended(AMD, [amd_shader_ballot::SwizzleInvocationsMaskedAMD; 3]);
        "writeInvocationAMD": "x: T T T uint" => Extended(AMD, [amd_shader_ballot::WriteInvocationAMD; 3]);
        "mbcntAMD": "uint uint64_t" => Extended(AMD, [amd_shader_ballot::MbcntAMD; 3]);
    }
    Needs::extension("ARB_shader_ballot") => {
        "ballotARB": "uint64_t bool" => With(|p, call| {
            let mask = p.spirv(opcode::SubgroupBallotKHR, MASK, call.args, 0);
            let low = p.b.swizzle(mask, &[0, 1]);
            Ok(p.b.op(Op::Repack, call.ty, &[low]))
        });
        "readInvocationARB": "x: T T uint" => spirv(opcode::SubgroupReadInvocationKHR, "$0 $1");
        "readFirstInvocationARB": "x: T T" => spirv(opcode::SubgroupFirstInvocationKHR, "$0");
    }
}

fn all_equal(p: &mut Parser<'_, '_, '_>, call: &Call<'_>) -> Result<Value> {
    let lanes = p.b.op(Op::WaveAllEqual, call.ty, call.args);
    Ok(if call.ty.is_scalar() { lanes } else { p.b.op(Op::All, Type::BOOL, &[lanes]) })
}

/// `subgroupAdd`, `subgroupInclusiveMin`, `subgroupClusteredXor` and their kin.
pub fn arithmetic(name: &str) -> Overloads {
    use {Combine::*, opcode::*};
    let scans = [
        ("PartitionedInclusive", "3 #7 $0 $1"),
        ("PartitionedExclusive", "3 #8 $0 $1"),
        ("Partitioned", "3 #6 $0 $1"),
        ("Inclusive", "3 #1 $0"),
        ("Exclusive", "3 #2 $0"),
        ("Clustered", "3 #3 $0 $1"),
        ("", "3 #0 $0"),
    ];
    let found = scans.into_iter().find_map(|(scan, operands)| {
        let operation = name.strip_prefix("subgroup")?.strip_prefix(scan)?;
        Some((scan, operands, if scan.starts_with('P') { operation.strip_suffix("NV")? } else { operation }))
    });
    let Some((scan, operands, operation)) = found else { return Overloads::new() };
    let bits = |combine, integer, logical| ([combine; 3], [integer, integer, integer, logical]);
    let (combines, opcodes) = match operation {
        "Add" => ([Add; 3], [GroupNonUniformFAdd, GroupNonUniformIAdd, GroupNonUniformIAdd, 0]),
        "Mul" => ([Mul; 3], [GroupNonUniformFMul, GroupNonUniformIMul, GroupNonUniformIMul, 0]),
        "Min" => ([FMin, SMin, UMin], [GroupNonUniformFMin, GroupNonUniformSMin, GroupNonUniformUMin, 0]),
        "Max" => ([FMax, SMax, UMax], [GroupNonUniformFMax, GroupNonUniformSMax, GroupNonUniformUMax, 0]),
        "And" => bits(Combine::And, GroupNonUniformBitwiseAnd, GroupNonUniformLogicalAnd),
        "Or" => bits(Combine::Or, GroupNonUniformBitwiseOr, GroupNonUniformLogicalOr),
        "Xor" => bits(Combine::Xor, GroupNonUniformBitwiseXor, GroupNonUniformLogicalXor),
        _ => return Overloads::new(),
    };
    let (extension, needed, signatures) = match scan {
        "Clustered" => (
            "KHR_shader_subgroup_clustered",
            capability::GroupNonUniformClustered,
            ["f: T T #uint", "i: T T #uint", "u: T T #uint", "B B #uint"],
        ),
        _ if scan.starts_with('P') => (
            "NV_shader_subgroup_partitioned",
            capability::GroupNonUniformPartitionedNV,
            ["f: T T uvec4", "i: T T uvec4", "u: T T uvec4", "B B uvec4"],
        ),
        _ => (
            "KHR_shader_subgroup_arithmetic",
            capability::GroupNonUniformArithmetic,
            ["f: T T", "i: T T", "u: T T", "B B"],
        ),
    };
    let kinds = if opcodes[3] == 0 { 0..3 } else { 1..4 };
    let overload = |kind: usize| {
        let lowering = match (scan, combines.get(kind)) {
            ("", Some(&combine)) => Lowering::Op(Op::WaveReduce, combine as u32),
            ("Exclusive", Some(&combine @ (Add | Mul))) => Lowering::Op(Op::WavePrefix, combine as u32),
            _ => Spirv(opcodes, operands, Some(needed)),
        };
        (Needs::extension(extension), Overload { signature: signatures[kind], lowering })
    };
    kinds.map(overload).collect()
}

/// `addInvocationsAMD`, `minInvocationsInclusiveScanNonUniformAMD` and their kin.
pub fn amd(name: &str) -> Overloads {
    use opcode::*;
    let Some((operation, rest)) = name.strip_suffix("AMD").and_then(|name| name.split_once("Invocations")) else {
        return Overloads::new();
    };
    let scan = rest.trim_end_matches("NonUniform");
    let operands = match scan {
        "" => "3 #0 $0",
        "InclusiveScan" => "3 #1 $0",
        "ExclusiveScan" => "3 #2 $0",
        _ => return Overloads::new(),
    };
    let opcodes = match (operation, scan == rest) {
        ("add", true) => [GroupFAdd, GroupIAdd, GroupIAdd, 0],
        ("min", true) => [GroupFMin, GroupSMin, GroupUMin, 0],
        ("max", true) => [GroupFMax, GroupSMax, GroupUMax, 0],
        ("add", false) => [GroupFAddNonUniformAMD, GroupIAddNonUniformAMD, GroupIAddNonUniformAMD, 0],
        ("min", false) => [GroupFMinNonUniformAMD, GroupSMinNonUniformAMD, GroupUMinNonUniformAMD, 0],
        ("max", false) => [GroupFMaxNonUniformAMD, GroupSMaxNonUniformAMD, GroupUMaxNonUniformAMD, 0],
        _ => return Overloads::new(),
    };
    let overload = Overload { signature: "x: T T", lowering: Spirv(opcodes, operands, Some(capability::Groups)) };
    smallvec::smallvec![(Needs::extension("AMD_shader_ballot"), overload)]
}
